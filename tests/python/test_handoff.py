"""The Python package: lifetimes, errors, and no copy."""

import ctypes
import subprocess
import sys

import numpy as np
import pytest
import torch
from video import Video

import j2kcuda


def counting(tmp_path, backend, frames):
    """Every value of a batch is its number."""
    video = Video(tmp_path, "GRAY8", 256, 256, frames)
    video.planes[0][:] = np.arange(frames).reshape(-1, 1, 1)
    return j2kcuda.tensors(
        f"{video.source()} ! cudatensorconvert backend={backend} normalize=none max-frames-in-flight=2"
    )


def test_a_held_tensor_is_not_overwritten_and_others_are_reused(tmp_path, backend):
    held, places = {}, set()
    for number, batch in enumerate(counting(tmp_path, backend, 100)):
        tensor = torch.from_dlpack(batch)
        batch.__dlpack__()  # A capsule that nobody takes must let go of its buffer too.
        assert tensor.device.type == backend
        places.add(tensor.data_ptr())
        if number % 20 == 0:
            held[number] = tensor[0, 1]
    assert [(number, tensor.unique().tolist()) for number, tensor in held.items()] == [
        (n, [n]) for n in range(0, 100, 20)
    ]
    assert len(places) < 20


def test_pytorch_reads_the_pointer_that_the_element_wrote(tmp_path, backend):
    batch = next(counting(tmp_path, backend, 1))
    gstreamer = ctypes.CDLL("libgstreamer-1.0.so.0")
    gstreamer.gst_sample_get_buffer.restype = ctypes.c_void_p
    buffer = ctypes.c_void_p(gstreamer.gst_sample_get_buffer(batch._sample))
    map_info = (ctypes.c_uint64 * 13)()
    assert gstreamer.gst_buffer_map(buffer, map_info, 1 | (1 << 17 if backend == "cuda" else 0))
    assert torch.from_dlpack(batch).data_ptr() == map_info[2]
    assert map_info[2] % 256 == 0 or backend == "cpu"
    gstreamer.gst_buffer_unmap(buffer, map_info)


@pytest.mark.parametrize("has_own_stream", [False, True])
def test_a_released_tensor_is_kept_for_the_kernels_queued_on_it(tmp_path, gpu, has_own_stream):
    results = torch.zeros(60, device="cuda")
    with torch.cuda.stream(torch.cuda.Stream() if has_own_stream else None):
        for number, batch in enumerate(counting(tmp_path, "cuda", 60)):
            tensor = torch.from_dlpack(batch)
            torch.cuda._sleep(20_000_000)
            results[number] = tensor.max()
        assert results.tolist() == list(range(60))


def test_a_stream_may_be_destroyed_before_its_tensor_with_kernels_queued(tmp_path, gpu):
    cupy = pytest.importorskip("cupy")
    results = torch.zeros(60, device="cuda")
    torch.cuda.synchronize()
    for number, batch in enumerate(counting(tmp_path, "cuda", 60)):
        stream = cupy.cuda.runtime.streamCreateWithFlags(cupy.cuda.runtime.streamNonBlocking)
        with torch.cuda.stream(torch.cuda.ExternalStream(stream)):
            tensor = torch.from_dlpack(batch)
            torch.cuda._sleep(20_000_000)
            results[number].copy_(tensor[0, 2, -1, -1])
        cupy.cuda.runtime.streamDestroy(stream)
        del tensor
    torch.cuda.synchronize()
    assert results.tolist() == list(range(60))


def test_cupy_may_drop_its_stream_first(tmp_path, gpu):
    cupy = pytest.importorskip("cupy")
    for number, batch in enumerate(counting(tmp_path, "cuda", 40)):
        with cupy.cuda.Stream(non_blocking=True):
            array = cupy.from_dlpack(batch)
            assert array.get().max() == number
        del array


def test_numpy_takes_a_batch_in_system_memory(backend):
    (batch,) = j2kcuda.tensors(
        "videotestsrc num-buffers=1 pattern=blue timestamp-offset=5 ! video/x-raw,format=BGRx "
        f"! cudatensorconvert backend={backend} dtype=uint8 layout=nhwc ! other/tensors ! appsink"
    )
    assert (batch.device, batch.dtype, batch.layout, batch.items[0].pts) == ("cpu", "uint8", "nhwc", 5)
    assert np.from_dlpack(batch)[0, -1, -1].tolist() == [0, 0, 255]
    with pytest.raises(BufferError):
        batch.__dlpack__(copy=True)


@pytest.mark.parametrize(
    ("description", "message"),
    [
        ("nosuchelement ! cudatensorconvert", "nosuchelement"),
        ("videotestsrc ! cudatensorconvert nosuch=1", "nosuch"),
        ("filesrc location=/no/such/file ! j2kcudadec backend=cpu ! cudatensorconvert backend=cpu", "/no/such/file"),
        ("videotestsrc ! cudatensorconvert backend=cpu ! fakesink", "must end in"),
        ("videotestsrc", "no batch of cudatensorconvert"),
        ("videotestsrc ! identity error-after=3 ! cudatensorconvert backend=cpu", "identity"),
    ],
)
def test_errors_become_exceptions(description, message):
    with pytest.raises(j2kcuda.PipelineError, match=message):
        list(j2kcuda.tensors(description))


def test_any_file_name_can_be_quoted(tmp_path):
    path = tmp_path / 'a "b" ! c\\d é'
    path.write_bytes(bytes(16))
    source = f"filesrc location={j2kcuda.quote(path)} ! video/x-raw,format=GRAY8,width=4,height=4,framerate=1/1"
    assert len(list(j2kcuda.tensors(source + " ! cudatensorconvert backend=cpu"))) == 1


def test_a_program_may_end_with_pipelines_running(backend):
    program = f"""
import j2kcuda, numpy
endless = "videotestsrc ! cudatensorconvert backend={backend}"
with j2kcuda.tensors(endless) as closed:
    kept = next(closed)
assert next(closed, None) is None
running = j2kcuda.tensors(endless)
capsule = next(running).__dlpack__()
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=60, check=False)
    assert (run.returncode, run.stderr) == (0, "")


def test_items_know_their_files_past_a_bad_one(tmp_path, backend):
    for number in range(4):
        (tmp_path / f"{number}.j2c").write_bytes(j2kcuda.encode(np.full((8, 8), number, np.uint8)))
    (tmp_path / "1.j2c").write_bytes((tmp_path / "1.j2c").read_bytes()[:50])
    pipeline = f"""j2ksequencesrc location={tmp_path} ! j2kcudadec backend={backend} !
        cudatensorconvert backend={backend} normalize=none"""
    with pytest.warns(j2kcuda.PipelineWarning, match=r"1\.j2c cannot be decoded"):
        items = [(torch.from_dlpack(batch).max().item(), batch.items[0]) for batch in j2kcuda.tensors(pipeline)]
    assert [(value, item.file_index, item.file_name) for value, item in items] == [
        (n, n, str(tmp_path / f"{n}.j2c")) for n in (0, 2, 3)
    ]
