"""The inference and statistics examples in pipelines/."""

import os
import subprocess
import sys

import pytest
import torch
from video import Video, launch

import j2kcuda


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


def detect(examples, backend, output, *arguments):
    """Returns what was printed, and the frames that were written."""
    outcome = run(sys.executable, examples / "detect.py", "--backend", backend, "-o", output, *arguments)
    assert outcome.returncode == 0, outcome.stderr
    decoded = f"filesrc location={output} ! qtdemux ! j2kcudadec backend={backend}"
    batches = j2kcuda.tensors(f"{decoded} ! cudatensorconvert backend={backend} dtype=uint8 layout=nhwc")
    return outcome.stdout, torch.cat([torch.from_dlpack(batch).cpu() for batch in batches]).int()


def test_the_detector_puts_each_video_in_its_tile(tmp_path, examples, backend):
    transformers = pytest.importorskip("transformers")
    torch.manual_seed(1)
    backbone = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[8] * 4, depths=[1] * 4, out_indices=[4])
    sizes = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 32, "decoder_ffn_dim": 32}
    config = transformers.DetrConfig(backbone_config=backbone, num_queries=2, id2label={0: "thing"}, **sizes)
    transformers.DetrForObjectDetection(config).save_pretrained(tmp_path / "model")
    for colour, frames in (("red", 5), ("blue", 3)):
        video = f"videotestsrc pattern={colour} num-buffers={frames} ! video/x-raw,format=RGB,width=320,height=180"
        assert (
            launch(f"{video} ! j2kcudaenc backend=cpu ! mxfmux ! filesink location={tmp_path}/{colour}").returncode == 0
        )
    options = ["--model", tmp_path / "model", "--size", "128", "--tile-width", "320", "--threshold", "0"]
    printed, frames = detect(examples, backend, tmp_path / "out.mj2", *options, tmp_path / "red", tmp_path / "blue")
    assert printed.splitlines() == [f"{tmp_path}/red: thing (10)", f"{tmp_path}/blue: thing (6)"]
    assert frames.shape == (5, 180, 640, 3)
    for tile, colour in zip(frames.split(320, dim=2), ([255, 0, 0], [0, 0, 255]), strict=True):
        drawn_on = ((tile - torch.tensor(colour)).abs().amax(dim=3) > 40).float().mean(dim=(1, 2))
        assert ((drawn_on > 0.01) & (drawn_on < 0.2)).all()


def test_the_detector_finds_the_wedding_guests(tmp_path, examples, data):
    pytest.importorskip("transformers")
    (picture,) = (data / "wild").glob("*STEM24*")
    printed, frames = detect(examples, "cpu", tmp_path / "out.mj2", "--size", "480", picture)
    assert printed.startswith(f"{picture}: person (")
    assert frames.shape == (1, 540, 960, 3)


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
