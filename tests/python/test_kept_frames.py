"""Frames that stay with their tensors: keep-frames, and GstTensorMeta."""

import ctypes
import gc
import subprocess
from ctypes import c_char_p, c_int, c_int64, c_size_t, c_uint32, c_uint64, c_void_p

import numpy as np
import pytest
import torch
from gst_calls import buffers, bytes_of, call, element, playing, times_of
from video import Video, convert

import j2kcuda

KEEPER = "cudatensorconvert keep-frames=true width=8 height=8"


def as_numpy(array):
    return torch.from_dlpack(array).cpu().numpy()


def decoded(video, backend, properties=""):
    """The decoder's own buffers, in CUDA memory if there is a GPU."""
    caps = f"video/x-raw{'(memory:CUDAMemory)' if backend == 'cuda' else ''},format={video.format}"
    decoder = f"j2kcudadec backend={backend} max-frames-in-flight=2 {properties}"
    return f"{video.source()} ! j2kcudaenc backend=cpu ! {decoder} ! {caps}"


def test_each_item_holds_its_own_frame_past_the_pipelines_end(tmp_path, backend):
    videos = {"sink_0": Video(tmp_path, "RGB", 76, 45, 9), "sink_1": Video(tmp_path, "RGBA", 40, 30, 5, seed=2)}
    sources = " ".join(f"{decoded(video, backend)} ! c.{pad}" for pad, video in videos.items())
    batches = j2kcuda.tensors(f"{sources} {KEEPER} name=c backend={backend} batch-size=4")
    items = [item for batch in batches for item in batch.items]
    gc.collect()
    for pad, video in videos.items():
        frames = [item.frame for item in items if item.source == pad]
        assert {(f.format, f.size, f.framerate, f.device.split(":")[0]) for f in frames} == {
            (video.format, (video.width, video.height), 25, backend)
        }
        assert np.array_equal([as_numpy(frame) for frame in frames], np.stack(video.planes, axis=-1))


def test_the_decoders_frames_are_not_copied_and_are_reused(tmp_path, backend):
    """A copy would lack the meta that the decoder gives a cropped frame."""
    source = decoded(Video(tmp_path, "RGB", frames=60), backend, "crop-x=8")
    places = set()
    for batch in j2kcuda.tensors(f"{source} ! {KEEPER} backend={backend} max-frames-in-flight=2"):
        frame = batch.items[0].frame
        buffer = call("gst_sample_get_buffer", c_void_p, frame._sample)
        assert call("gst_buffer_get_custom_meta", c_void_p, buffer, b"GstJ2kSourceMeta")
        places.add(torch.from_dlpack(frame).data_ptr())
    assert len(places) < 20


def test_a_released_frame_is_kept_for_the_kernels_queued_on_it(tmp_path, gpu):
    video = Video(tmp_path, "RGB", frames=40)
    results = torch.zeros(40, 46, 72, 3, dtype=torch.uint8, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        for number, batch in enumerate(j2kcuda.tensors(f"{decoded(video, 'cuda')} ! {KEEPER} max-frames-in-flight=2")):
            frame = torch.from_dlpack(batch.items[0].frame)
            torch.cuda._sleep(20_000_000)
            results[number] = frame
        assert np.array_equal(results.cpu().numpy(), np.stack(video.planes, axis=-1))


def test_planes_of_one_size_are_channels_and_others_come_one_by_one(tmp_path, backend):
    def frame_of(video):
        return next(j2kcuda.tensors(f"{video.source()} ! {KEEPER} backend={backend}")).items[0].frame

    deep, grey, nv12 = (Video(tmp_path, format) for format in ("Y444_16LE", "GRAY16_LE", "NV12"))
    assert np.array_equal(frame_of(deep), np.stack(deep.planes, axis=-1)[0])
    assert np.array_equal(frame_of(grey), grey.planes[0][0])
    luma, chroma = frame_of(nv12).planes
    assert np.array_equal(luma, nv12.planes[0][0])
    assert np.array_equal(chroma, np.stack(nv12.planes[1:], axis=-1)[0])
    with pytest.raises(BufferError, match="format=RGB"):
        np.asarray(frame_of(nv12))


def test_drawing_on_a_frame_changes_no_other(tmp_path, backend):
    video = Video(tmp_path, "RGB")
    frozen = f"{decoded(video, 'cpu')} ! imagefreeze num-buffers=3"
    batch = next(j2kcuda.tensors(f"{frozen} ! {KEEPER} backend={backend} batch-size=3"))
    first, second, _ = (np.asarray(item.frame) for item in batch.items)
    first[:] = 0
    assert not np.asarray(batch.items[0].frame).any()
    assert np.array_equal(second, np.stack(video.planes, axis=-1)[0])


def test_a_kept_frame_is_not_reduced(tmp_path, backend):
    coded = f"{Video(tmp_path, 'RGB', 128, 96).source()} ! j2kcudaenc backend=cpu"
    (batch,) = j2kcuda.tensors(f"{coded} ! j2kcudadec backend={backend} auto-reduce=true ! {KEEPER} backend={backend}")
    assert batch.items[0].frame.size == batch.items[0].size == (128, 96)
    assert next(j2kcuda.tensors("videotestsrc ! cudatensorconvert backend=cpu")).items[0].frame is None


class GstTensor(ctypes.Structure):
    _fields_ = (
        ("id", c_uint32),
        ("layout", c_int),
        ("type", c_int),
        ("data", c_void_p),
        ("order", c_int),
        ("rank", c_size_t),
        ("dimensions", c_size_t * 4),
    )


def has_tensor_meta():
    version = subprocess.check_output(["gst-inspect-1.0", "--version"], text=True).split()[2]
    return tuple(map(int, version.split(".")[:2])) >= (1, 26)


@pytest.fixture
def tensor_meta():
    if not has_tensor_meta():
        pytest.skip("GstTensorMeta needs GStreamer 1.26")


@pytest.mark.parametrize(
    ("properties", "type_code", "shape"),
    [("dtype=float32", 11, [1, 3, 10, 20]), ("dtype=uint8 layout=nhwc", 6, [1, 10, 20, 3])],
)
def test_video_goes_on_with_its_tensor(tensor_meta, backend, properties, type_code, shape):
    source = (
        "videotestsrc num-buffers=5 pattern=ball timestamp-offset=7000 ! video/x-raw,format=NV12,width=64,height=48"
    )
    properties += " width=20 height=10"
    expected = convert(source, backend, f"{properties} batch-size=5")
    video, tensors = [], []
    for buffer, caps in buffers(
        f"{source} ! cudatensorconvert backend={backend} {properties} attach-tensors=true tensor-id=picture"
    ):
        video.append((bytes_of(buffer), times_of(buffer), caps))
        analytics = {"library": "libgstanalytics-1.0.so.0"}
        meta = call("gst_buffer_get_tensor_meta", c_void_p, buffer, **analytics)
        tensor = GstTensor.from_address(call("gst_tensor_meta_get", c_void_p, meta, 0, **analytics))
        assert call("g_quark_to_string", c_char_p, tensor.id) == b"picture"
        assert (tensor.type, tensor.order, tensor.rank, list(tensor.dimensions)) == (type_code, 0, 4, shape)
        tensors.append(np.frombuffer(bytes_of(tensor.data), "f4" if type_code == 11 else "u1").reshape(shape))
    assert video == [(bytes_of(buffer), times_of(buffer), caps) for buffer, caps in buffers(source)]
    assert np.array_equal(np.concatenate(tensors), expected)


def test_passed_video_is_what_downstream_asks_of_the_decoder(tensor_meta, tmp_path, backend):
    coded = " ".join(f"{Video(tmp_path, 'RGB', width, 32, 3).source()} ! c." for width in (64, 48))
    decoder = f"{coded} concat name=c ! j2kcudaenc backend=cpu ! j2kcudadec backend={backend} auto-reduce=true"
    converter = f"cudatensorconvert backend={backend} attach-tensors=true width=4 height=4"
    passed, direct = (
        [(bytes_of(buffer), caps) for buffer, caps in buffers(f"{decoder} {middle} ! video/x-raw,format=BGRx")]
        for middle in (f"! {converter}", "")
    )
    assert len(passed) == 6
    assert passed == direct


def test_passed_video_follows_a_seek(tensor_meta, backend):
    converter = f"cudatensorconvert backend={backend} attach-tensors=true width=4 height=4"
    source = "videotestsrc ! video/x-raw,width=32,height=32,framerate=10/1"
    with playing(f"{source} ! {converter} ! appsink name=end sync=false max-buffers=1") as pipeline:

        def next_time():
            sample = call("gst_app_sink_try_pull_sample", c_void_p, element(pipeline, "end"), c_uint64(10**10))
            return times_of(call("gst_sample_get_buffer", c_void_p, sample))[0]

        assert next_time() == 0
        in_time, flushing = c_int(3), c_int(1)
        assert call("gst_element_seek_simple", c_int, pipeline, in_time, flushing, c_int64(60 * 10**9))
        assert [next_time(), next_time()] == [60 * 10**9, 601 * 10**8]


@pytest.mark.parametrize(
    ("rest", "message"),
    [("batch-size=2", "needs batch-size=1"), ("videotestsrc ! c.sink_0 c.", "only one pad")],
)
def test_attaching_that_cannot_be_done_is_refused(rest, message):
    pipeline = f"videotestsrc ! cudatensorconvert name=c backend=cpu attach-tensors=true {rest} ! appsink"
    with pytest.raises(j2kcuda.PipelineError, match=message if has_tensor_meta() else r"GStreamer 1\.26"):
        next(j2kcuda.tensors(pipeline))
