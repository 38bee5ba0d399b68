"""DeepStream's surfaces, with a stand-in for its pool. test_deepstream.py has the real one."""

import functools
import os
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import gst_inspect
import pytest
from conftest import need
from video import Video, launch

HERE = Path(__file__).parent
NVMM = "video/x-raw(memory:NVMM)"
DECODER = "filesrc location=in.j2c ! j2kcudadec backend=cpu"
FORMATS = ["NV12", "I420", "RGBA"]
FRAMES = 30


@pytest.fixture(scope="module")
def build_mock(tmp_path_factory):
    found = shutil.which("cc") and subprocess.getstatusoutput("pkg-config --cflags --libs gstreamer-video-1.0")
    need("compiler", found and found[0] == 0, "no C compiler with GStreamer's headers")

    @functools.cache
    def build(surface_bytes):
        folder = tmp_path_factory.mktemp("deepstream")
        options = ["-shared", "-fPIC", f"-DSURFACE_BYTES={surface_bytes}", *found[1].split()]
        subprocess.run(["cc", HERE / "mock_deepstream.c", "-o", folder / "libnvdsbufferpool.so", *options], check=True)
        return folder

    return build


@pytest.fixture
def use_mock(build_mock, monkeypatch):
    def use(surface_bytes=72):
        monkeypatch.setenv("LD_LIBRARY_PATH", str(build_mock(surface_bytes)), prepend=os.pathsep)

    return use


@pytest.fixture(autouse=True)
def coded_video(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run(f"{Video(tmp_path, 'NV12', 200, 46, FRAMES).source()} ! j2kcudaenc backend=cpu ! filesink location=in.j2c")


def run(description):
    outcome = launch(description)
    assert outcome.returncode == 0, outcome.stderr
    assert "CRITICAL" not in outcome.stderr
    return outcome


def failure_of(description):
    """gst-launch-1.0 can miss an error that comes at once."""
    program = "import sys, j2kcuda; list(j2kcuda.tensors(sys.argv[1]))"
    command = [sys.executable, "-c", program, f"{description} ! appsink"]
    outcome = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert outcome.returncode == 1
    return outcome.stderr


def output_of(description):
    run(f"{description} ! filesink location=out")
    return Path("out").read_bytes()


def surfaces(description):
    """Returns the pixels, each surface's size, count of frames, kind and colour format, and how many were made."""
    command = [sys.executable, HERE / "nvmm_surfaces.py", description, "surfaces"]
    outcome = subprocess.run(command, capture_output=True, text=True, timeout=90, check=False)
    assert outcome.returncode == 0, outcome.stderr
    labels = {tuple(map(int, line.split())) for line in outcome.stdout.splitlines()}
    return Path("surfaces").read_bytes(), labels, outcome.stderr.count("new surface")


def test_nvmm_is_offered_only_with_deepstream(use_mock):
    elements = ["j2kcudadec", "j2kcudaenc", "cudatensorconvert", "cudaimagestats"]
    if gst_inspect.has("nvvideoconvert"):
        pytest.skip("DeepStream is installed")
    assert not any(NVMM in gst_inspect.inspect.__wrapped__(name) for name in elements)
    assert "can't handle caps" in launch(f"{DECODER} ! {NVMM} ! fakesink").stderr
    use_mock()
    assert all(NVMM in gst_inspect.inspect.__wrapped__(name) for name in elements)


@pytest.mark.parametrize("surface_bytes", [64, 72])
@pytest.mark.parametrize(("format", "code"), [("NV12", 33), ("I420", 31), ("RGBA", 19)])
def test_frames_are_decoded_into_surfaces_that_are_reused(use_mock, surface_bytes, format, code):
    use_mock(surface_bytes)
    pixels, labels, made = surfaces(f"{DECODER} max-frames-in-flight=2 ! {NVMM},format={format}")
    assert pixels == output_of(f"{DECODER} ! video/x-raw,format={format}")
    assert labels == {(surface_bytes, 1, 1, code)}
    assert 1 < made < FRAMES / 2


@pytest.mark.parametrize(("colorimetry", "code"), [("bt601", 6), ("1:4:5:1", 7), ("1:3:5:1", 34), ("bt2100-pq", 36)])
def test_a_surface_is_labelled_with_its_matrix_and_range(use_mock, colorimetry, code):
    use_mock()
    _, labels, _ = surfaces(f"{DECODER} ! {NVMM},format=NV12,colorimetry=(string){colorimetry}")
    assert labels == {(72, 1, 1, code)}


@pytest.mark.parametrize("obstacle", ["crop-width=99", "colorimetry=1:6:14:7"])
def test_what_deepstream_cannot_hold_as_ycbcr_comes_as_rgba(use_mock, obstacle):
    use_mock()
    assert surfaces(f"{DECODER} {obstacle} ! {NVMM}")[1] == {(72, 1, 1, 19)}
    assert "NVMM takes RGBA" in failure_of(f"{DECODER} {obstacle} ! {NVMM},format=NV12,width=99")


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    "reader", ["j2kcudaenc backend=cpu", "cudatensorconvert backend=cpu batch-size=7 keep-frames=true"]
)
def test_surfaces_are_read_as_system_memory_is(use_mock, format, reader):
    use_mock()
    through_nvmm = output_of(f"{DECODER} ! {NVMM},format={format} ! {reader}")
    assert through_nvmm == output_of(f"{DECODER} ! video/x-raw,format={format} ! {reader}")


def test_a_surface_that_two_branches_share_is_not_reused_under_one(use_mock):
    use_mock()
    fork = f"{DECODER} max-frames-in-flight=2 ! {NVMM},format=NV12 ! tee name=t ! queue ! fakesink t. ! queue"
    late = "cudaimagestats backend=cpu compare-previous=true ! queue min-threshold-buffers=20 ! j2kcudaenc backend=cpu"
    assert output_of(f"{fork} ! {late}") == output_of(f"{DECODER} ! video/x-raw,format=NV12 ! j2kcudaenc backend=cpu")


def test_our_own_elements_do_not_choose_nvmm(use_mock):
    use_mock()
    for reader in ("j2kcudaenc", "cudatensorconvert", "cudaimagestats"):
        assert "new surface" not in run(f"{DECODER} ! {reader} backend=cpu ! fakesink").stderr


@pytest.mark.parametrize(
    ("buffer", "message"),
    [
        (bytes(range(256)) * 64, "is no DeepStream surface"),
        (bytes(72), "is no DeepStream surface"),
        (struct.pack("<III4xI4xQ40x", 0, 4, 3, 2, 64), "a batch of 3 frames; split it with nvstreamdemux"),
    ],
    ids=["pixels", "zeros", "batch"],
)
@pytest.mark.parametrize("reader", ["j2kcudaenc", "cudatensorconvert"])
def test_a_buffer_that_is_not_one_surface_is_refused(use_mock, buffer, message, reader):
    use_mock()
    Path("buffer").write_bytes(buffer)
    caps = f"{NVMM},format=RGBA,width=64,height=64,framerate=1/1"
    assert message in failure_of(f"filesrc location=buffer blocksize={len(buffer)} ! {caps} ! {reader} backend=cpu")
