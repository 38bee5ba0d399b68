"""Arrays of other people's files, against OpenJPEG and the standard's references."""

import csv
import hashlib
import lzma
import re
import shutil
import subprocess
import warnings

import numpy as np
import pydicom
import pytest
from conftest import need
from pictures import host, noise
from pydicom.encaps import encapsulate, generate_frames
from pydicom.pixels import pixel_array

import j2kcuda
import j2kcuda.dicom


def rows_of(table):
    with table.open() as lines:
        return list(csv.DictReader(lines, delimiter="\t"))


def read_pgx(data):
    head = re.match(rb"PG\s+(ML|LM)\s*([+-]?)\s*(\d+)\s+(\d+)\s+(\d+)\s*?\n", data)
    size = 1 if int(head[3]) <= 8 else 2 if int(head[3]) <= 16 else 4
    kind = f"{'>' if head[1] == b'ML' else '<'}{'i' if head[2] == b'-' else 'u'}{size}"
    return np.frombuffer(data, kind, int(head[4]) * int(head[5]), head.end()).reshape(int(head[5]), -1).astype(int)


def planes_of(path, device, **options):
    count = len(j2kcuda.info(path).components)
    return [host(j2kcuda.decode(path, bands=c, color="as-coded", device=device, **options)) for c in range(count)]


def openjpeg(path, folder):
    need("openjpeg-tools", shutil.which("opj_decompress"), "no opj_decompress")
    source = shutil.copy(path, folder / ("in.jp2" if j2kcuda.info(path).container == "file" else "in.j2k"))
    for old in folder.glob("out_*.pgx"):
        old.unlink()
    subprocess.run(["opj_decompress", "-i", source, "-o", folder / "out.pgx"], check=True, capture_output=True)
    return [read_pgx(plane.read_bytes()) for plane in sorted(folder.glob("out_*.pgx"))]


def test_lossless_files_have_their_samples(data, backend):
    files = {data / "wild" / row["file"]: row["samples_sha256"] for row in rows_of(data / "wild/manifest.tsv")}
    files |= {
        data / "conformance" / row["file"]: row["samples_sha256"]
        for row in rows_of(data / "conformance/jp2_as_coded.tsv")
    }
    files = {path: digest for path, digest in files.items() if digest != "-"}
    assert len(files) > 20
    for path, digest in files.items():
        planes = planes_of(path, backend)
        assert hashlib.sha256(b"".join(plane.astype("<i4").tobytes() for plane in planes)).hexdigest() == digest, path
        if len({plane.shape for plane in planes}) == 1:
            whole = host(j2kcuda.decode(path, color="as-coded", device=backend))
            assert np.array_equal(np.atleast_3d(whole), np.stack(planes, -1)), path


def test_lossy_files_are_within_1_of_openjpeg(data, backend, tmp_path):
    rows = [row for row in rows_of(data / "wild/manifest.tsv") if row["reversible"] == "no"]
    assert len(rows) > 10
    for row in rows:
        # Without its boxes, so that OpenJPEG converts nothing.
        whole = (data / "wild" / row["file"]).read_bytes()
        (path := tmp_path / "bare").write_bytes(whole[whole.index(b"\xff\x4f\xff\x51") :])
        ours = planes_of(data / "wild" / row["file"], backend)
        # It takes subsampled chroma for sYCC, and converts that in any case.
        if row["subsampling"] == "1x1":
            for plane, theirs in zip(ours, openjpeg(path, tmp_path), strict=True):
                # At 16 bits and a high rate OpenJPEG's own error shows: FFmpeg differs from it by 5 too.
                assert np.abs(plane - theirs).max() <= (5 if row["file"] == "issue228.j2k" else 1), row["file"]


def test_conformance_files_are_within_their_limits(data, backend):
    rows = rows_of(data / "conformance/manifest.tsv")
    assert len(rows) > 100
    for row in rows:
        if row["file"].startswith("jp2"):
            continue
        options = {"bands": int(row["component"]), "reduce": int(row["reduce"]), "color": "as-coded", "device": backend}
        ours = host(j2kcuda.decode(data / "conformance" / row["file"], **options))
        error = ours - read_pgx(lzma.decompress((data / "conformance" / row["reference"]).read_bytes()))
        assert np.abs(error).max() <= float(row["peak_limit"]), row["file"]
        assert (error**2).mean() <= float(row["mse_limit"]), row["file"]


# A palette, two sYCC pictures of which one is in reverse order, RGBA, and a palette in JPX.
@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("conformance/jp2/file9.jp2", 0),
        ("conformance/jp2/file2.jp2", 2),
        ("conformance/jp2/file3.jp2", 2),
        ("wild/basn6a08.jp2", 0),
        ("wild/issue104_jpxstream.jp2", 0),
    ],
)
def test_declared_colours_are_those_of_openjpeg(data, backend, tmp_path, name, limit):
    """It truncates where we round, in converting sYCC."""
    with warnings.catch_warnings(action="ignore"):
        ours = host(j2kcuda.decode(data / name, device=backend))
    assert ours.shape == j2kcuda.info(data / name).shape
    assert np.abs(ours - np.stack(openjpeg(data / name, tmp_path), -1)).max() <= limit


@pytest.mark.parametrize("region", [None, (3, 5, 20, 11), (0, 1, 1, 1)])
def test_undeclared_chroma_is_repeated(data, backend, region):
    path = data / "wild/simple_enc_rev53_64x64_yuv.j2c"
    luma, *chroma = planes_of(path, backend)
    expected = np.stack([luma, *(plane.repeat(2, 0).repeat(2, 1) for plane in chroma)], -1)
    x, y, width, height = region or (0, 0, 9999, 9999)
    assert np.array_equal(
        host(j2kcuda.decode(path, region=region, device=backend)), expected[y : y + height, x : x + width]
    )


def test_a_cut_file_is_an_error_unless_it_is_wanted(data, backend):
    path = data / "wild/made_cut_cthead1.j2k"
    with pytest.raises(j2kcuda.CodecError, match=r"made_cut_cthead1\.j2k: .*cut short"):
        j2kcuda.decode(path, device=backend)
    with pytest.warns(j2kcuda.CodecWarning, match="cut short"):
        assert j2kcuda.decode(path, device=backend, on_error="warn").shape == j2kcuda.info(path).shape


def sample_of_pydicom(name):
    return pydicom.dcmread(pydicom.data.get_testdata_file(name, download=False))


@pytest.mark.parametrize(
    "name",
    [
        "693_J2KI.dcm",
        "J2K_pixelrep_mismatch.dcm",
        "JPEG2000.dcm",
        "MR_small_jp2klossless.dcm",
        "examples_jpeg2k.dcm",
    ],
)
def test_pydicom_samples_decode_as_through_its_own_plugin(name):
    dataset = sample_of_pydicom(name)
    ours, theirs = (pixel_array(dataset, decoding_plugin=plugin) for plugin in ("j2kcuda", "pillow"))
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    assert np.abs(ours.astype(int) - theirs).max() <= (dataset.file_meta.TransferSyntaxUID == pydicom.uid.JPEG2000)


def test_the_pydicom_sample_with_boxes_decodes_as_in_openjpeg(tmp_path):
    dataset = sample_of_pydicom("GDCMJ2K_TextGBR.dcm")
    (tmp_path / "frame").write_bytes(next(generate_frames(dataset.PixelData, number_of_frames=1)))
    expected = np.stack(openjpeg(tmp_path / "frame", tmp_path), -1)
    assert np.array_equal(pixel_array(dataset, decoding_plugin="j2kcuda"), expected)


def test_the_pydicom_sample_with_an_overwritten_header_is_refused():
    """It is there to test pydicom's own parser, and OpenJPEG refuses it too."""
    with pytest.raises(RuntimeError, match="j2kcuda: .*Rsiz"):
        pixel_array(sample_of_pydicom("JPEG2000-embedded-sequence-delimiter.dcm"), decoding_plugin="j2kcuda")


@pytest.mark.parametrize("syntax", j2kcuda.dicom.SYNTAXES)
def test_every_transfer_syntax_has_the_plugin(syntax):
    frames = noise((3, 64, 64), 13, signed=True)
    dataset = sample_of_pydicom("MR_small_jp2klossless.dcm")
    dataset.file_meta.TransferSyntaxUID, dataset.NumberOfFrames, dataset.BitsStored = syntax, 3, 13
    coder = "ht" if "High-Throughput" in syntax.name else "classic"
    dataset.PixelData = encapsulate(j2kcuda.encode(list(frames), bits=13, coder=coder))
    assert np.array_equal(pixel_array(dataset, decoding_plugin="j2kcuda"), frames)
