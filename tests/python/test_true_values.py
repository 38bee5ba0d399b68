"""Tensors hold what their pictures hold, and say where it came from, or there is an exception."""

import struct
import subprocess
import sys

import numpy as np
import pytest
import torch
from conftest import ROOT, need
from stills import j2kcuda as command
from stills import ppm, run
from video import Video, measure

import j2kcuda

pytestmark = pytest.mark.filterwarnings("ignore::j2kcuda.PipelineWarning")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def coded(tmp_path, samples, bits, is_signed=False, name="a.j2k"):
    """OpenJPEG's lossless picture of planes."""
    need(
        "openjpeg-tools", run("sh", "-c", "command -v opj_compress").returncode == 0, "opj_compress is not on the path"
    )
    bands, height, width = samples.shape
    samples.astype(f"<{'i' if is_signed else 'u'}{1 if bits <= 8 else 2}").tofile("a.rawl")
    shape = f"{width},{height},{bands},{bits},{'s' if is_signed else 'u'}"
    assert run("opj_compress", "-i", "a.rawl", "-o", name, "-F", shape, "-n", "2", "-mct", "0").returncode == 0
    return tmp_path / name


def first_batch(path, backend, decoder="", converter=""):
    decoded = f"filesrc location={path} ! j2kcudadec backend={backend} {decoder}"
    return next(j2kcuda.tensors(f"{decoded} ! cudatensorconvert backend={backend} {converter}"))


def values(*arguments):
    return torch.from_dlpack(first_batch(*arguments)).cpu().numpy()[0]


@pytest.mark.parametrize("bits", [8, 12, 16])
@pytest.mark.parametrize("dtype", ["float32", "int16", "int32"])
def test_signed_samples_keep_their_values(tmp_path, backend, bits, dtype):
    half = 1 << (bits - 1)
    samples = np.random.default_rng(1).integers(-half, half, (1, 16, 24))
    samples[0, 0, :2] = -half, half - 1
    path = coded(tmp_path, samples, bits, is_signed=True)
    got = values(path, backend, "", f"color-format=gray normalize=none dtype={dtype}")
    assert got.dtype == dtype
    assert np.array_equal(got, samples)
    assert np.array_equal(values(path, backend, "", "color-format=gray dtype=uint16"), samples + half)


@pytest.mark.parametrize(("bands", "bits"), [(1, 8), (1, 12), (3, 8), (3, 12), (1, 16)])
@pytest.mark.parametrize("is_masked", [False, True])
def test_statistics_of_signed_samples_are_true(tmp_path, backend, bands, bits, is_masked):
    half = 1 << (bits - 1)
    samples = np.random.default_rng(4).integers(-half, half // 2, (bands, 46, 72))
    mask = Video(tmp_path, "GRAY8")
    mask.planes[0] %= 2
    (frame,), (total,) = measure(
        f"filesrc location={coded(tmp_path, samples, bits, is_signed=True)} ! j2kcudadec backend={backend} "
        f"! cudaimagestats name=s backend={backend} ! fakesink {f'{mask.source()} ! s.mask' if is_masked else ''}"
    )
    counted = samples[:, (mask.planes[0][0] != 0) | (not is_masked)]
    expected = {"sum": np.sum, "mean": np.mean, "min": np.min, "max": np.max, "stddev": np.std}
    for message in (frame, total):
        assert (message["signed"], message["depth"]) == ("true", bits)
        for field, function in expected.items():
            assert message[field] == pytest.approx(function(counted, axis=1), rel=1e-12), field
        for field, order in (("norm-inf", np.inf), ("norm-l1", 1), ("norm-l2", 2)):
            assert message[field] == pytest.approx(np.linalg.norm(counted, order, axis=1), rel=1e-12), field


def test_signed_and_unsigned_pictures_have_their_own_totals(tmp_path, backend):
    for index, value in enumerate((-2016, 32, -16)):
        coded(tmp_path, np.full((1, 8, 8), value), 12, is_signed=value < 0, name=f"{index}.j2k")
    frames, totals = measure(
        f"multifilesrc location=%d.j2k ! j2kcudadec backend={backend} "
        f"! cudaimagestats backend={backend} compare-previous=true ! fakesink"
    )
    assert [message["mean"] for message in frames] == [-2016, 32, -16]
    assert [(each["signed"], each["frames"], each["mean"]) for each in totals] == [("false", 1, 32), ("true", 2, -1016)]


@pytest.mark.parametrize("bits", [1, 4, 7])
@pytest.mark.parametrize("dtype", ["float32", "uint8", "int32"])
def test_a_masks_classes_keep_their_numbers(tmp_path, backend, bits, dtype):
    samples = np.random.default_rng(2).integers(0, 1 << bits, (1, 16, 24))
    assert np.array_equal(
        values(coded(tmp_path, samples, bits), backend, "", f"color-format=gray normalize=none dtype={dtype}"), samples
    )


def test_samples_that_a_signed_type_cannot_hold_are_scaled(tmp_path, backend):
    path = coded(tmp_path, np.full((1, 8, 8), 65535), 16)
    assert [values(path, backend, "", f"dtype={dtype}").max() for dtype in ("int16", "int32")] == [32767, 65535]


def test_many_bands_are_an_error_unless_some_are_picked(tmp_path, backend):
    samples = np.random.default_rng(3).integers(0, 1 << 16, (13, 16, 24))
    path = coded(tmp_path, samples, 16, name="a.jp2")
    data = bytearray(path.read_bytes())
    struct.pack_into(">I", data, data.index(b"colr") + 7, 0)
    path.write_bytes(data)
    with pytest.raises(j2kcuda.PipelineError, match=r"13 bands.*bands=3,2,1"):
        first_batch(path, backend)
    assert np.array_equal(values(path, backend, "bands=12,0,5", "normalize=none"), samples[[12, 0, 5]])
    assert np.array_equal(values(path, backend, "bands=7", "normalize=none color-format=gray"), samples[[7]])
    for bands, cause in (("13", "numbered 0 to 12"), ("1,", "commas"), ("1,2,3,4,5", "commas"), ("red", "commas")):
        with pytest.raises(j2kcuda.PipelineError, match=cause):
            first_batch(path, backend, f"bands={bands}")
    assert "colour        RGB" in command("info", path)


@pytest.mark.parametrize(
    "decoder",
    [
        "reduce=1",
        "crop-x=21 crop-y=9",
        "reduce=1 crop-x=21 crop-y=9 crop-width=90",
        "auto-reduce=true crop-x=20",
        "crop-y=8 ! capsfilter caps=video/x-raw,width=96,height=96,pixel-aspect-ratio=1/1",
    ],
)
def test_a_point_maps_back_through_the_decoders_crop_and_reduction(tmp_path, backend, decoder):
    samples = np.zeros((1, 96, 128))
    samples[0, 40:56, 64:80] = 255
    batch = first_batch(coded(tmp_path, samples, 8), backend, decoder, "width=40 height=40 interpolation=antialias")
    weights = torch.from_dlpack(batch).cpu().numpy()[0, 0]
    x, y = (np.average(np.arange(40) + 0.5, weights=weights.sum(axis)) for axis in (0, 1))
    assert batch.items[0].size == (128, 96)
    assert batch.items[0].to_picture(x, y) == pytest.approx((72, 48), abs=1)


def test_an_empty_file_is_an_exception(tmp_path, backend):
    for index in range(3):
        command("encode", ppm(tmp_path / "a.ppm"), f"{index}.j2c")
    (tmp_path / "1.j2c").write_bytes(b"")
    with pytest.raises(j2kcuda.PipelineError, match="empty"):
        first_batch("1.j2c", backend)
    batches = []
    with pytest.raises(j2kcuda.PipelineError, match="empty"):
        batches.extend(
            j2kcuda.tensors(
                f"multifilesrc location=%d.j2c ! j2kcudadec backend={backend} ! cudatensorconvert backend={backend}"
            )
        )
    assert len(batches) <= 1


def test_a_mean_on_the_scale_of_255_is_refused(tmp_path):
    command("encode", ppm(tmp_path / "a.ppm"), "a.j2c")
    with pytest.raises(j2kcuda.PipelineError, match="by 255"):
        first_batch("a.j2c", "cpu", "", "mean=123.675,116.28,103.53 std=58.395,57.12,57.375")


def test_numpy_takes_a_batch_or_says_why_not(tmp_path, backend):
    command("encode", ppm(tmp_path / "a.ppm"), "a.j2c")
    batch = first_batch("a.j2c", backend, "", "dtype=uint8 layout=nhwc ! other/tensors ! identity")
    assert np.asarray(batch).tobytes() == (tmp_path / "a.ppm").read_bytes()[-24 * 16 * 3 :]
    assert np.array(batch, dtype=float).shape == (1, 16, 24, 3)
    with pytest.raises(TypeError, match="from_dlpack"):
        np.asarray(first_batch("a.j2c", backend, "", "dtype=bfloat16" if backend == "cpu" else ""))


FORKING = """
import os, sys, j2kcuda
pipeline = "videotestsrc ! cudatensorconvert backend=cpu"
reader = j2kcuda.tensors(pipeline)
batch = next(reader)
if os.fork() == 0:
    for use in (lambda: next(reader), lambda: j2kcuda.tensors(pipeline)):
        try:
            use()
        except j2kcuda.PipelineError as error:
            print(error)
    sys.exit()
sys.exit(os.wait()[1] or next(reader).count - 1)
"""


def test_use_after_a_fork_is_an_exception():
    outcome = subprocess.run(
        [sys.executable, "-c", FORKING], capture_output=True, text=True, timeout=60, check=True, cwd=ROOT
    )
    assert outcome.stdout.count("was forked") == 2
