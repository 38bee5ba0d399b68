"""Our elements beside NVIDIA's own nvvideoconvert. With the CPU backend, surfaces are pinned or downloaded."""

import gst_inspect
import numpy as np
import pytest
import torch
from conftest import need
from gst_calls import buffers, bytes_of, counters, new_cuda_context
from video import Video

import j2kcuda

NVMM = "video/x-raw(memory:NVMM)"
FORMATS = ["NV12", "I420", "RGBA"]
WIDTH, HEIGHT, FRAMES = 200, 120, 24


@pytest.fixture(autouse=True, scope="module")
def deepstream():
    need("deepstream", gst_inspect.has("nvvideoconvert"), "no DeepStream: GStreamer finds no nvvideoconvert")


@pytest.fixture
def decoder(tmp_path, backend):
    video = Video(tmp_path, "NV12", WIDTH, HEIGHT, FRAMES)
    counters(f"{video.source()} ! j2kcudaenc name=e backend=cpu coder=ht ! filesink location={tmp_path}/in.j2c", "e")
    return f"filesrc location={tmp_path}/in.j2c ! j2kcudadec name=decoder backend={backend} max-frames-in-flight=4"


def frames_of(description):
    return [bytes_of(buffer) for buffer, _ in buffers(description)]


def assert_same(frames, expected):
    assert [a == b for a, b in zip(frames, expected, strict=True)] == [True] * FRAMES


@pytest.mark.parametrize("format", FORMATS)
def test_nvvideoconvert_finds_the_decoders_pixels(decoder, format):
    plain = f"video/x-raw,format={format}"
    through_nvmm = frames_of(f"{decoder} ! {NVMM},format={format} ! nvvideoconvert ! {plain}")
    assert_same(through_nvmm, frames_of(f"{decoder} ! {plain}"))


@pytest.mark.parametrize("colorimetry", ["bt601", "bt709", "1:4:5:1", "1:3:5:1"])
def test_nvvideoconvert_reads_the_colours_as_they_are_meant(backend, colorimetry):
    source = "videotestsrc num-buffers=1 pattern=solid-color foreground-color=0xff30c050 ! video/x-raw,format=RGB"
    coded = f"{source} ! j2kcudaenc backend=cpu ! j2kcudadec backend={backend}"
    ycbcr = f"{NVMM},format=NV12,colorimetry=(string){colorimetry}"
    plain = f"video/x-raw,format=NV12,colorimetry=(string){colorimetry}"
    (theirs,) = frames_of(f"{coded} ! {ycbcr} ! nvvideoconvert ! video/x-raw,format=RGBA")
    (meant,) = frames_of(f"{coded} ! {plain} ! videoconvert ! video/x-raw,format=RGBA")
    assert np.abs(np.frombuffer(theirs, "u1").astype(int) - np.frombuffer(meant, "u1")).max() <= 4


def test_no_picture_crosses_the_bus_in_our_elements(decoder, backend):
    if backend == "cpu":
        pytest.skip("the CPU backend counts no transfers")
    a_frame = WIDTH * HEIGHT * 3 // 2
    decoded = counters(f"{decoder} ! nvvideoconvert ! video/x-raw,format=RGBA ! fakesink", "decoder")
    assert (decoded["frames"], decoded["bytes-from-device"] < a_frame) == (FRAMES, True)
    uploaded = f"{decoder} ! video/x-raw,format=NV12 ! nvvideoconvert ! {NVMM},format=NV12"
    for reader in ("j2kcudaenc", "cudatensorconvert"):
        ours = f"{reader} name=reader backend=cuda ! fakesink"
        from_host = counters(f"{decoder} ! video/x-raw,format=NV12 ! {ours}", "reader")
        in_place = counters(f"{uploaded} ! {ours}", "reader")
        assert from_host["bytes-to-device"] - in_place["bytes-to-device"] >= FRAMES * a_frame


@pytest.mark.parametrize("kind", ["device", "unified", "pinned"])
@pytest.mark.parametrize("format", FORMATS)
def test_the_encoder_reads_nvvideoconverts_surfaces(decoder, backend, format, kind):
    plain = f"video/x-raw,format={format}"
    surfaces = f"nvvideoconvert nvbuf-memory-type=nvbuf-mem-cuda-{kind} ! {NVMM},format={format}"
    again = f"j2kcudaenc backend={backend} coder=ht ! j2kcudadec backend={backend} ! {plain}"
    assert_same(frames_of(f"{decoder} ! {plain} ! {surfaces} ! {again}"), frames_of(f"{decoder} ! {plain}"))


def test_a_batch_keeps_more_frames_than_nvvideoconvert_has_surfaces(decoder, backend):
    plain = f"{decoder} ! video/x-raw,format=RGBA"
    converter = f"cudatensorconvert backend={backend} dtype=uint8 layout=nhwc color-format=rgba"
    (batch,) = j2kcuda.tensors(f"{plain} ! nvvideoconvert ! {NVMM} ! {converter} batch-size={FRAMES} keep-frames=true")
    assert {item.frame.device.split(":")[0] for item in batch.items} == {backend}
    for arrays in (torch.from_dlpack(batch), [torch.from_dlpack(item.frame) for item in batch.items]):
        assert_same([array.cpu().numpy().tobytes() for array in arrays], frames_of(plain))


def test_in_another_cuda_context_frames_pass_through_the_host(decoder, backend, tmp_path):
    if backend == "cpu":
        pytest.skip("the CPU backend has no context")
    plain, surfaces = "video/x-raw,format=NV12", f"{NVMM},format=NV12"
    again = f"j2kcudaenc backend=cuda coder=ht ! j2kcudadec backend=cuda ! {plain} ! filesink location={tmp_path}/out"
    pipeline = f"{decoder} ! {surfaces} ! nvvideoconvert disable-passthrough=true ! {surfaces} ! {again}"
    assert counters(pipeline, "decoder", new_cuda_context())["bytes-from-device"] >= FRAMES * WIDTH * HEIGHT
    assert (tmp_path / "out").read_bytes() == b"".join(frames_of(f"{decoder} ! {plain}"))
