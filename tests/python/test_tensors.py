"""cudatensorconvert's values, against NumPy in float64 and PyTorch's interpolate."""

from ctypes import c_char_p, c_void_p

import numpy as np
import pytest
import torch
from gst_calls import call, element, playing, wait_for_end
from numpy.testing import assert_allclose, assert_array_equal
from video import COLORIMETRIES, FORMATS, SITES, Video, convert, launch, values

import j2kcuda

MODES = {
    "nearest": {"mode": "nearest-exact"},
    "bilinear": {"mode": "bilinear"},
    "antialias": {"mode": "bilinear", "antialias": True},
}


def assert_close(result, expected, limit=1e-5):
    assert result.shape == expected.shape
    assert_allclose(result, expected, rtol=0, atol=limit)


def assert_rounded(result, expected):
    """Exact, except that a value which float64 puts on a tie may go either way."""
    assert_close(result, expected, 0.5 + 1e-9)


def resize(planes, width, height, interpolation):
    return torch.nn.functional.interpolate(torch.from_numpy(planes), (height, width), **MODES[interpolation]).numpy()


@pytest.mark.parametrize("format", FORMATS)
def test_every_type_keeps_what_it_can_hold(tmp_path, backend, format):
    video = Video(tmp_path, format)
    source, rgb = video.source(), video.rgb()
    assert_close(convert(source, backend), rgb)
    assert_close(convert(source, backend, "dtype=float16"), rgb, 2**-12 + 1e-5)
    assert_close(convert(source, backend, "dtype=bfloat16"), rgb, 2**-9 + 1e-5)
    assert_rounded(convert(source, backend, "dtype=uint8"), rgb * 255)
    assert_rounded(convert(source, backend, "dtype=uint16"), rgb * video.largest)
    assert_close(convert(source, backend, "normalize=none") / video.largest, rgb, 1e-5 if video.model == "ycbcr" else 0)


@pytest.mark.parametrize("colorimetry", COLORIMETRIES)
def test_matrix_range_and_siting_follow_the_caps(tmp_path, backend, colorimetry):
    for site in SITES:
        video = Video(tmp_path, "NV12", colorimetry=colorimetry, site=site)
        assert_close(convert(video.source(), backend, "keep-colorimetry=true"), video.rgb())


def test_nv12_from_another_cuda_element(tmp_path, gpu):
    video = Video(tmp_path, "NV12", 1920, 1080)
    assert_close(convert(video.source() + " ! cudaupload ! video/x-raw(memory:CUDAMemory)", "cuda"), video.rgb())


@pytest.mark.parametrize("format", ["GBR_12LE", "GRAY16_LE", "GRAY8", "I422_10LE"])
def test_no_bit_is_lost_behind_the_decoder(tmp_path, backend, format):
    video = Video(tmp_path, format)
    source = f"{video.source()} ! j2kcudaenc backend={backend} ! j2kcudadec backend={backend}"
    assert_rounded(convert(source, backend, "dtype=uint16"), video.rgb() * video.largest)


def test_channels_and_layouts(tmp_path, backend):
    video = Video(tmp_path, "RGBA")
    source, rgba = video.source(), video.full_planes() / 255
    assert_close(convert(source, backend, "color-format=bgr layout=nhwc"), rgba[:, 2::-1].transpose(0, 2, 3, 1))
    assert_close(convert(source, backend, "color-format=rgba layout=nhwc"), rgba.transpose(0, 2, 3, 1))
    assert_close(
        convert(source, backend, "color-format=gray"), np.einsum("nchw,kc->nkhw", rgba, [[0.299, 0.587, 0.114, 0]])
    )
    video = Video(tmp_path, "NV12")
    assert_close(
        convert(video.source(), backend, "color-format=gray"), np.clip((video.full_planes()[:, :1] - 16) / 219, 0, 1)
    )


def test_normalisations(tmp_path, backend):
    video = Video(tmp_path, "GBR_12LE")
    source, rgb = video.source(), video.rgb()
    mean, std = np.reshape([0.485, 0.456, 0.406], (3, 1, 1)), np.reshape([0.229, 0.224, -0.225], (3, 1, 1))
    for mode in ("", "normalize=mean-std"):
        assert_close(
            convert(source, backend, f"{mode} mean=0.485,0.456,0.406 std=0.229,0.224,-0.225"), (rgb - mean) / std
        )
    result = convert(source, backend, 'color-format=bgr net-scale-factor=0.0175 offsets="103.9;116.8;123.7"')
    assert_close(result, 0.0175 * (255 * rgb[:, ::-1] - np.reshape([103.9, 116.8, 123.7], (3, 1, 1))))
    video = Video(tmp_path, "GRAY16_LE")
    video.planes[0][:] = 65535
    assert convert(video.source(), backend, "dtype=float16 normalize=none").max() == 65504


@pytest.mark.parametrize(
    ("properties", "message"),
    [
        ("std=1,0,1", "zero"),
        ("mean=0.5,0.5", "mean has 2 values, but the tensor has 3"),
        ("color-format=gray offsets=1,2,3", "offsets has 3 values"),
        ("mean=0.5,x,0.5", "must be numbers"),
        ("std=1,nan,1", "must be numbers"),
        ("normalize=mean-std", "needs mean or std"),
        ("normalize=unit mean=0,0,0", "need normalize=mean-std"),
        ("net-scale-factor=2 std=1,1,1", "only one kind"),
        ("dtype=uint8 normalize=unit", "integer dtype"),
        ("width=65536 height=65536", "at most 4000"),
        ("! other/tensors,types=uint8", "downstream does not accept"),
    ],
)
def test_bad_properties_are_named(properties, message):
    with pytest.raises(j2kcuda.PipelineError, match=message):
        convert("videotestsrc num-buffers=1", "cpu", properties + (" ! identity" if "!" in properties else ""))


def test_a_crop_outside_the_picture_is_named():
    with pytest.warns(j2kcuda.PipelineWarning), pytest.raises(j2kcuda.PipelineError, match="outside the 320x240"):
        convert("videotestsrc num-buffers=1", "cpu", "crop-x=320")


@pytest.mark.parametrize("interpolation", MODES)
@pytest.mark.parametrize("format", ["RGB", "NV12", "I422_10LE"])
def test_resizing_matches_pytorch(tmp_path, backend, format, interpolation):
    video = Video(tmp_path, format, 328, 190)
    source, planes = video.source(), video.full_planes()
    # With odd sizes no pixel's centre falls on a tie of `nearest`, which PyTorch settles in single precision.
    for width, height, crop in [(64, 32, 1), (512, 256, 1), (16, 256, 1), (1, 1, 1), (327, 189, 1), (41, 19, 8)]:
        properties = f"width={width} height={height} interpolation={interpolation} crop-x={crop} crop-y=1"
        properties += " crop-width=123 crop-height=57" if crop > 1 else ""
        cropped = planes[:, :, 1:58, 8:131] if crop > 1 else planes[:, :, 1:, 1:]
        assert_close(
            convert(source, backend, properties), video.rgb(resize(cropped.copy(), width, height, interpolation))
        )


@pytest.mark.parametrize(("symmetric", "top"), [("true", 16), ("false", 0)])
def test_padding_and_the_way_back(tmp_path, backend, symmetric, top):
    video = Video(tmp_path, "GBR_12LE", 168, 84)
    (batch,) = j2kcuda.tensors(
        f"{video.source()} ! cudatensorconvert backend={backend} width=64 height=64 crop-x=8 crop-y=4 "
        f"maintain-aspect-ratio=true symmetric-padding={symmetric} pad-value=114 mean=0.5,0.5,0.5"
    )
    expected = np.full((1, 3, 64, 64), 114 / 255)
    expected[:, :, top : top + 32] = resize(video.rgb()[:, :, 4:, 8:], 64, 32, "bilinear")
    assert_close(values(batch), expected - 0.5)
    (item,) = batch.items
    assert (item.size, item.crop, item.padding, item.scale) == ((168, 84), (8, 4, 160, 80), (0, top), (0.4, 0.4))
    assert item.to_picture(64, top + 32) == (168, 84)


def test_sources_of_all_kinds_share_batches_and_the_last_is_kept(tmp_path, backend):
    videos = {"sink_0": Video(tmp_path, "NV12", 64, 48, 5), "sink_3": Video(tmp_path, "GRAY16_LE", 24, 90, 2)}
    sources = " ".join(f"{video.source()} ! t.{pad}" for pad, video in videos.items())
    batches = list(
        j2kcuda.tensors(f"{sources} cudatensorconvert name=t backend={backend} width=21 height=13 batch-size=4")
    )
    assert [(batch.shape, batch.count) for batch in batches] == [((4, 3, 13, 21), 4), ((4, 3, 13, 21), 3)]
    pads = np.array([item.source for batch in batches for item in batch.items] + ["none"])
    items = np.concatenate([values(batch) for batch in batches])
    for pad, video in videos.items():
        assert_close(items[pads == pad], video.rgb(resize(video.full_planes(), 21, 13, "bilinear")))
    assert_array_equal(items[-1], 0)


def test_a_size_change_ends_the_batch(tmp_path, backend):
    videos = [Video(tmp_path, "RGB", 16, 8, 3), Video(tmp_path, "GRAY8", 8, 6, 1), Video(tmp_path, "NV12", 8, 6, 1)]
    sources = " ".join(f"{video.source()} ! c." for video in videos)
    batches = list(j2kcuda.tensors(f"{sources} concat name=c ! cudatensorconvert backend={backend} batch-size=2"))
    assert [(batch.shape[2:], batch.count) for batch in batches] == [((8, 16), 2), ((8, 16), 1), ((6, 8), 2)]
    assert_close(values(batches[2]), np.concatenate([videos[1].rgb(), videos[2].rgb()]))


@pytest.fixture
def ramps(tmp_path):
    """The transforms keep a ramp of this slope as it is, so a misplaced pixel shows as a wrong value."""
    video = Video(tmp_path, "GBR_12LE", 520, 386)
    video.planes[2][0], video.planes[0][0] = 4 * np.mgrid[:386, :520]
    video.planes[1][:] = 1000
    assert launch(f"{video.source()} ! j2kcudaenc backend=cpu ! filesink location={tmp_path}/ramps.j2c").returncode == 0
    return f"filesrc location={tmp_path}/ramps.j2c ! image/x-jpc ! j2kcudadec name=decoder"


@pytest.mark.parametrize("window", ["", "crop-x=13 crop-y=7"])
def test_auto_reduce_keeps_the_geometry(ramps, backend, window):
    def run(decoder):
        (batch,) = j2kcuda.tensors(
            f"{ramps} backend={backend} {window} {decoder} ! queue ! cudatensorconvert backend={backend} "
            "normalize=none width=40 height=30 crop-x=51 crop-y=30 crop-width=411 crop-height=300"
        )
        return batch

    full, reduced = run(""), run("auto-reduce=true")
    assert reduced.items == full.items
    assert_close(values(reduced)[..., 1:-1, 1:-1], values(full)[..., 1:-1, 1:-1], 0.01)
    # No sample beyond the crop is read, so its edge may be off by a part of a reduced pixel.
    assert_close(values(reduced), values(full), 4 * 4)


@pytest.mark.parametrize(
    ("widths", "decoded"), [([65], 65), ([66], 130), ([600], 520), ([1], 17), ([30, 200, 60], 260)]
)
def test_auto_reduce_leaves_enough_for_every_branch(ramps, widths, decoded):
    branches = " ".join(
        f"t. ! queue ! cudatensorconvert backend=cpu width={width} height=1 ! fakesink" for width in widths
    )
    with playing(f"{ramps} backend=cpu auto-reduce=true ! tee name=t {branches}") as pipeline:
        wait_for_end(pipeline)
        pad = call("gst_element_get_static_pad", c_void_p, element(pipeline, "decoder"), b"src")
        caps = call("gst_caps_to_string", c_char_p, call("gst_pad_get_current_caps", c_void_p, pad))
    assert f"width=(int){decoded}," in caps.decode()
