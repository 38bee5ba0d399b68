"""j2kcuda.Writer: the pixels that arrive, that they are not copied, lifetimes and errors."""

import subprocess
import sys
import weakref
from ctypes import c_void_p

import numpy as np
import pytest
import torch
from gst_calls import buffers, bytes_of, counters_of, element, times_of
from video import Video

import j2kcuda


def noise(backend, *shape, dtype=np.uint8):
    values = np.random.default_rng(1).integers(0, np.iinfo(dtype).max + 1, shape, dtype)
    return torch.from_numpy(values).to(backend)


def write(description, frames, **options):
    with j2kcuda.Writer(description, **options) as writer:
        for frame in frames:
            writer.write(frame)


def encoded_again(path, backend, frames, colours, **options):
    write(f"j2kcudaenc backend={backend} ! filesink location={path}", frames, **options)
    converter = f"cudatensorconvert backend=cpu dtype=int32 layout=nhwc color-format={colours}"
    batches = j2kcuda.tensors(f"filesrc location={path} ! j2kcudadec backend=cpu ! {converter}")
    return np.concatenate([np.asarray(batch) for batch in batches])


@pytest.mark.parametrize(
    ("channels", "dtype", "colours"),
    [(3, np.uint8, "rgb"), (4, np.uint8, "rgba"), (1, np.uint8, "gray"), (1, np.uint16, "gray")],
)
@pytest.mark.parametrize("window", [np.s_[:, :, :], np.s_[:, 3:40, 5:70]], ids=["whole", "slice"])
def test_arrays_are_encoded_exactly(tmp_path, backend, channels, dtype, colours, window):
    frames = noise(backend, 9, 48, 80, channels, dtype=dtype)[window]
    assert np.array_equal(encoded_again(tmp_path / "a.j2c", backend, frames, colours), frames.cpu().numpy())


def test_a_permuted_tensor_goes_as_planes(tmp_path, backend):
    frames = noise(backend, 3, 3, 45, 71).permute(0, 2, 3, 1)
    assert np.array_equal(encoded_again(tmp_path / "a.j2c", backend, frames, "rgb"), frames.cpu().numpy())


@pytest.mark.parametrize(
    "middle", ["", "videoconvert ! video/x-raw,format=BGR ! videoconvert ! video/x-raw,format=RGB !"]
)
@pytest.mark.parametrize("width", [64, 21])
def test_stock_elements_get_rows_as_they_expect_them(tmp_path, backend, middle, width):
    frames = noise(backend, 3, 10, 64, 3)[:, :, :width]
    write(f"{middle} filesink location={tmp_path}/a", frames)
    rows = np.fromfile(tmp_path / "a", np.uint8).reshape(3, 10, -1)
    assert rows.shape[2] == (3 * width + 3) // 4 * 4
    assert np.array_equal(rows[:, :, : 3 * width], frames.cpu().flatten(2))


def test_planes_formats_and_times_arrive(tmp_path, backend):
    luma, chroma = noise(backend, 16, 24), noise(backend, 8, 12, 2)
    options = {"format": "NV12", "colorimetry": "bt709", "framerate": "30000/1001"}
    with j2kcuda.Writer(
        f"appsrc ! j2kcudaenc backend={backend} ! mj2mux trak-timescale=30000 ! filesink location={tmp_path}/a",
        **options,
    ) as writer:
        for pts in (None, None, 10**9, None):
            writer.write([luma, chroma], pts)
    decoded = f"filesrc location={tmp_path}/a ! qtdemux ! j2kcudadec backend=cpu ! video/x-raw,format=NV12"
    found = [(times_of(buffer)[0], bytes_of(buffer), caps) for buffer, caps in buffers(decoded)]
    assert [pts for pts, _, _ in found] == [0, 33366666, 10**9, 10**9 + 33366666]
    assert found[3][1] == luma.cpu().numpy().tobytes() + chroma.cpu().numpy().tobytes()
    assert "bt709" in found[0][2]


@pytest.mark.parametrize("format", ["RGB", "NV12", "I422_10LE"])
def test_a_kept_frame_goes_on_with_what_was_drawn_on_it(tmp_path, backend, format):
    video = Video(tmp_path, format, frames=6)
    coded = f"{video.source()} ! j2kcudaenc backend=cpu"
    with j2kcuda.Writer(f"j2kcudaenc backend={backend} ! filesink location={tmp_path}/a") as writer:
        for batch in j2kcuda.tensors(
            f"{coded} ! j2kcudadec backend={backend} ! cudatensorconvert backend={backend} keep-frames=true"
        ):
            frame = batch.items[0].frame
            torch.from_dlpack(frame.planes[0]).view(torch.uint8)[:5] = 0
            writer.write(frame)
    for plane in video.planes if format == "RGB" else video.planes[:1]:
        plane[:, :5] = 0
    decoded = f"filesrc location={tmp_path}/a ! j2kcudadec backend=cpu ! video/x-raw,format={format}"
    assert [bytes_of(b) for b, _ in buffers(decoded)] == [bytes_of(b) for b, _ in buffers(video.source())]


def test_an_array_is_read_where_it_lies_and_then_released(tmp_path):
    array = np.zeros((8, 8), np.uint8)
    watched = weakref.ref(array)
    with j2kcuda.Writer(f"queue min-threshold-buffers=2 ! filesink location={tmp_path}/a") as writer:
        writer.write(array)
        array[:] = 7
        del array
        assert watched() is not None
    assert watched() is None
    assert (tmp_path / "a").read_bytes() == bytes([7] * 64)


@pytest.mark.parametrize("reader", ["j2kcudaenc", "cudatensorconvert"])
def test_our_elements_upload_no_device_array(gpu, reader):
    def uploaded(device):
        with j2kcuda.Writer(f"{reader} name=reader backend=cuda ! fakesink") as writer:
            writer.write(noise(device, 1024, 1024, 3))
            ours = element(c_void_p.from_address(writer._writer), "reader")  # A writer starts with its pipeline.
        return counters_of(ours)["bytes-to-device"]

    assert uploaded("cpu") - uploaded("cuda") >= 3 << 20


@pytest.mark.parametrize("has_own_stream", [False, True])
def test_a_frame_is_read_after_the_kernels_that_write_it(tmp_path, gpu, has_own_stream):
    def late_frames():
        for number in range(12):
            frame = torch.zeros(64, 64, dtype=torch.uint8, device="cuda")
            torch.cuda._sleep(40_000_000)
            yield frame.fill_(number + 1)

    with torch.cuda.stream(torch.cuda.Stream() if has_own_stream else None):
        frames = encoded_again(tmp_path / "a.j2c", "cuda", late_frames(), "gray")
    assert [np.unique(frame).tolist() for frame in frames] == [[number + 1] for number in range(12)]


def test_cupy_arrays_are_taken(tmp_path, gpu):
    cupy = pytest.importorskip("cupy")
    frames = noise("cpu", 3, 20, 30, 3).numpy()
    assert np.array_equal(encoded_again(tmp_path / "a.j2c", "cuda", map(cupy.asarray, frames), "rgb"), frames)


def test_a_slow_pipeline_holds_the_writer_back():
    alive = weakref.WeakValueDictionary()
    with j2kcuda.Writer("identity sleep-time=5000 ! fakesink") as writer:
        for number in range(40):
            array = alive[number] = np.frombuffer(bytes(64), np.uint8).reshape(8, 8)  # It is read-only.
            writer.write(array)
            assert len(alive) <= 8


@pytest.mark.parametrize(
    ("array", "options", "message"),
    [
        (np.zeros((4, 4, 3), np.float32), {}, "uint8 or uint16"),
        (np.zeros((1, 4, 4, 3), np.uint8), {}, "4 dimensions"),
        (np.zeros((3, 8, 8), np.uint8), {}, "last dimension"),
        (np.zeros((0, 4), np.uint8), {}, "each side"),
        (np.zeros((4, 4, 3), np.uint16), {}, "planar format"),
        (np.zeros((4, 4), np.uint8)[::-1], {}, "contiguous"),
        (np.zeros((4, 4, 3), np.uint8)[..., ::-1], {}, "contiguous"),
        (np.zeros((4, 4, 3), np.uint8), {"format": "RGBA"}, "must be 4x4x4 of uint8"),
        (np.zeros((4, 4), np.uint8), {"format": "NV12"}, "2 planes"),
        (np.zeros((4, 4), np.uint8), {"format": "YUY2"}, "whole pixels"),
        (np.zeros((4, 4), np.uint8), {"format": "a, b"}, "no video format named"),
        (np.zeros((4, 4), np.uint8), {"colorimetry": "pink"}, "no colorimetry named"),
        ([np.zeros((4, 4), np.uint8)] * 3, {}, "name the format"),
        ([], {}, "needs an array"),
    ],
)
def test_an_array_that_is_no_frame_is_refused(array, options, message):
    with j2kcuda.Writer("fakesink", **options) as writer, pytest.raises(ValueError, match=message):
        writer.write(array)


@pytest.mark.parametrize(
    ("description", "message"),
    [
        ("nosuchelement ! fakesink", "nosuchelement"),
        ("videoconvert", "must end in a sink"),
        ("appsink", "must end in a sink"),
        ("filesink location=/no/such/folder/a", "/no/such/folder"),
        ("identity error-after=3 ! fakesink", "identity"),
        ("identity eos-after=3 ! fakesink", "has ended"),
        ("video/x-raw,format=NV12 ! fakesink", "not-negotiated"),
    ],
)
def test_a_pipelines_errors_become_exceptions(description, message):
    with pytest.raises(j2kcuda.PipelineError, match=message):
        write(description, np.zeros((50, 4, 4), np.uint8))


def test_misuse_is_an_exception():
    with j2kcuda.Writer("fakesink") as writer, pytest.raises(TypeError, match="__dlpack__"):
        writer.write(b"pixels")
    with pytest.raises(j2kcuda.PipelineError, match="closed"):
        writer.write(np.zeros((4, 4), np.uint8))


def test_a_program_may_end_with_a_writer_open():
    program = """
import j2kcuda, numpy
writer = j2kcuda.Writer("identity sleep-time=100000 ! fakesink")
for _ in range(4):
    writer.write(numpy.zeros((4, 4), "u1"))
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=60, check=False)
    assert (run.returncode, "never closed" in run.stderr) == (0, True)
