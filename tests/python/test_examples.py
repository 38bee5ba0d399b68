"""The inference and statistics examples in pipelines/."""

import os
import subprocess
import sys

import pytest
from video import Video, launch


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)


def test_the_classifier_knows_the_mountains(tmp_path, examples, data, backend):
    pytest.importorskip("timm")
    (photo,) = (data / "photos").glob("mountains*")
    picture, broken = tmp_path / "photo.jph", tmp_path / "broken.jp2"
    encoder = f"j2kcudaenc backend={backend} coder=ht quality=70 ! image/jp2"
    assert launch(f"filesrc location={photo} ! jpegdec ! {encoder} ! filesink location={picture}").returncode == 0
    broken.write_bytes(picture.read_bytes()[:60])
    model = ["--model", os.environ["J2KCUDA_TEST_MODEL"]] if "J2KCUDA_TEST_MODEL" in os.environ else []
    outcome = run(sys.executable, examples / "classify.py", "--backend", backend, *model, picture, broken, picture)
    assert outcome.stdout.count(f"{picture}: alp (") == 2, outcome.stdout + outcome.stderr
    assert f"{broken}: " in outcome.stderr
    assert outcome.returncode == 1


@pytest.fixture
def clip(tmp_path):
    """Frame 2 is black, and frame 5 repeats frame 4."""
    video = Video(tmp_path, "NV12", frames=7)
    for plane, black in zip(video.planes, (16, 128, 128), strict=True):
        plane[2], plane[5] = black, plane[4]
    path = tmp_path / "clip.mj2"
    timed = f"{video.source().split('!')[0]} ! rawvideoparse format=nv12 width={video.width} height={video.height}"
    assert launch(f"{timed} ! j2kcudaenc backend=cpu ! mj2mux ! filesink location={path}").returncode == 0
    return path


def test_black_and_frozen_frames_are_found(examples, clip):
    outcome = run(examples / "black-and-frozen", clip)
    assert outcome.stdout.splitlines() == ["frame 2: black", "frame 5: frozen", "7 frames, 1 black, 1 frozen"], (
        outcome.stderr
    )


def test_an_encode_is_measured(examples, clip):
    assert run(examples / "measure-encode", clip).stdout.splitlines()[-2:] == [
        "frame 6: inf dB",
        "all 7 frames: inf dB",
    ]
    first = run(examples / "measure-encode", clip, "psnr=35").stdout.splitlines()[0]
    assert 34.5 < float(first.split()[2]) < 37
