"""Each test runs on both backends. J2KCUDA_REQUIRE turns a skip for lack of something into a failure."""

import os
from pathlib import Path

import pytest
import torch

ROOT = Path(__file__).resolve().parents[2]


def need(kind, is_present, reason):
    if not is_present:
        (pytest.fail if kind in os.environ.get("J2KCUDA_REQUIRE", "") else pytest.skip)(reason)


@pytest.fixture
def gpu():
    need("gpu", torch.cuda.is_available(), "no GPU: PyTorch finds none")


@pytest.fixture(params=["cpu", "cuda"])
def backend(request):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return request.param


@pytest.fixture
def data():
    folder = Path(os.environ.get("J2KCUDA_TEST_DATA", ROOT.parent / "shared/data"))
    need("data", folder.exists(), f"no test data in {folder}")
    return folder


@pytest.fixture
def ffmpeg_9():
    program = Path(os.environ.get("J2KCUDA_FFMPEG_9", ROOT / "build-tools/ffmpeg-9/bin/ffmpeg"))
    need("ffmpeg-9", program.exists(), f"no FFmpeg 9 at {program}")
    return program


@pytest.fixture
def examples():
    return ROOT / "pipelines"
