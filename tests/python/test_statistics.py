"""cudaimagestats' values, against NumPy and NPP."""

import numpy as np
import pytest
import torch
from npp import Npp
from numpy.testing import assert_allclose, assert_array_equal
from video import FORMATS, Video, launch, measure

EXACT = {"sum": np.sum, "norm-inf": np.max, "norm-l1": np.sum, "min": np.min, "max": np.max, "samples": np.size}
ROUNDED = {"mean": np.mean, "norm-l2": np.linalg.norm, "stddev": np.std}


def check(message, components):
    assert message["count"] == components[0].size
    for field, function in EXACT.items():
        assert_array_equal(message[field], [function(samples) for samples in components], field)
    for field, function in ROUNDED.items():
        assert_allclose(message[field], [function(samples.ravel()) for samples in components], 1e-12, err_msg=field)


def make_mask(folder, width=72, height=46):
    mask = Video(folder, "GRAY8", width, height, seed=5)
    mask.planes[0] %= 3
    return mask


def run(video, backend, **sides):
    pads = " ".join(f"{side.source()} ! s.{pad}" for pad, side in sides.items())
    return measure(f"{video.source()} ! cudaimagestats name=s backend={backend} ! fakesink {pads}")


@pytest.mark.parametrize("format", FORMATS)
def test_frames_and_totals(tmp_path, backend, format):
    video = Video(tmp_path, format, frames=3)
    frames, (total,) = run(video, backend)
    assert [message["frame"] for message in frames] == [0, 1, 2]
    for number, message in enumerate(frames):
        check(message, [plane[number] for plane in video.planes])
    check(total, video.planes)
    assert (total["frames"], total["depth"], total["components"]) == (3, video.depth, video.model)


def test_sums_stay_exact_on_a_large_bright_flat_picture(tmp_path, backend):
    video = Video(tmp_path, "GRAY16_LE", 4096, 2160)
    video.planes[0][:] = 65535
    video.planes[0][0, 7, 9] = 65534
    (message,), _ = run(video, backend)
    assert message["sum"] == 65535 * 4096 * 2160 - 1
    assert_allclose(message["stddev"], np.sqrt(4096 * 2160 - 1) / (4096 * 2160), 1e-12)


@pytest.mark.parametrize("format", ["RGBA", "NV12", "I422_10LE"])
def test_a_still_mask_and_a_reference(tmp_path, backend, format):
    video, reference, mask = (
        Video(tmp_path, format, frames=3),
        Video(tmp_path, format, frames=3, seed=2),
        make_mask(tmp_path),
    )
    frames, (total,) = run(video, backend, mask=mask, reference=reference)
    kept = [mask.planes[0][0, :: 46 // plane.shape[1], :: 72 // plane.shape[2]] != 0 for plane in video.planes]
    for message, chosen in zip([*frames, total], [[0], [1], [2], [0, 1, 2]], strict=True):
        ours, theirs = (
            [plane[chosen][:, keep] for plane, keep in zip(v.planes, kept, strict=True)] for v in (video, reference)
        )
        check(message, ours)
        errors = [np.abs(a - b).ravel() for a, b in zip(ours, theirs, strict=True)]
        for field, order in [("diff-norm-inf", np.inf), ("diff-norm-l1", 1), ("diff-norm-l2", 2)]:
            assert_allclose(message[field], [np.linalg.norm(error, order) for error in errors], 1e-12)
        psnr = [10 * np.log10(video.largest**2 / np.mean(error**2)) for error in [*errors, np.concatenate(errors)]]
        assert_allclose([*message["psnr"], message["psnr-all"]], psnr, 1e-12)


def test_an_empty_mask_gives_zeros(tmp_path, backend):
    video, mask = Video(tmp_path, "RGB"), make_mask(tmp_path)
    mask.planes[0][:] = 0
    (frame,), (total,) = run(video, backend, mask=mask, reference=video)
    for message in (frame, total):
        assert message["count"] == 0
        assert_array_equal([message[field] for field in EXACT | ROUNDED], 0)
        assert message["psnr-all"] == np.inf


def test_a_mixed_data_set_has_totals_for_each_kind(tmp_path, backend):
    videos = [Video(tmp_path, "RGB", 16, 8), Video(tmp_path, "GRAY8"), Video(tmp_path, "RGB", 8, 30, seed=2)]
    sources = " ".join(f"{video.source()} ! c." for video in videos)
    frames, (grey, rgb) = measure(
        f"{sources} concat name=c ! cudaimagestats backend={backend} post-messages=false ! fakesink"
    )
    assert not frames
    check(grey, videos[1].planes)
    check(rgb, [np.append(a, b) for a, b in zip(videos[0].planes, videos[2].planes, strict=True)])


@pytest.mark.parametrize(
    ("pad", "format", "width", "message"),
    [
        ("mask", "GRAY8", 64, "the mask is 64x46"),
        ("reference", "I422_10LE", 72, "the reference is 72x46 10-bit YCbCr 4:2:2, but the picture is 72x46 8-bit RGB"),
    ],
)
def test_a_side_picture_that_does_not_fit_is_named(tmp_path, pad, format, width, message):
    video, side = Video(tmp_path, "RGB"), Video(tmp_path, format, width)
    outcome = launch(f"{video.source()} ! cudaimagestats name=s backend=cpu ! fakesink {side.source()} ! s.{pad}")
    assert outcome.returncode != 0
    assert message in outcome.stderr


@pytest.mark.parametrize("format", ["NV12", "I422_10LE", "GRAY16_LE"])
@pytest.mark.parametrize("is_masked", [False, True])
def test_npp_agrees(tmp_path, gpu, format, is_masked):
    npp, video, mask = Npp(), Video(tmp_path, format, 1920, 1080), make_mask(tmp_path, 1920, 1080)
    (message,), _ = run(video, "cuda", **({"mask": mask} if is_masked else {}))
    for c, samples in enumerate(video.planes):
        plane = torch.from_numpy(samples[0].astype("u1" if video.depth == 8 else "u2")).cuda()
        kept = mask.planes[0][0, :: 1080 // plane.shape[0], :: 1920 // plane.shape[1]].astype("u1")
        for field in npp.FUNCTIONS:
            function = "norm-l1" if is_masked and field == "sum" else field
            expected = npp.measure(function, plane, torch.from_numpy(kept).cuda() if is_masked else None)
            assert message[field][c] == pytest.approx(expected, rel=1e-6), field
