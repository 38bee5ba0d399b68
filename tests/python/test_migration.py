"""j2kcuda transcode, on IMF packages and tracks."""

import re
import shutil
import subprocess

import pytest
from deliveries import (
    HD,
    change_byte,
    check,
    decoded,
    hash_of,
    launch,
    make_stereoscopic,
    pictures,
    playlist,
    read_back,
    run,
    text_of,
    tone,
    write,
)


def transcode(source, result, *options, backend="cpu", status=0):
    return run("j2kcuda", "transcode", source, result, "--backend", backend, *options, status=status)


@pytest.mark.parametrize(
    "video",
    [
        pictures(50),
        pictures(3, "format=GBR_12LE,colorimetry=1:1:14:11,width=128,height=72"),
        pictures(5, HD + ",interlace-mode=interleaved", rate="25/1"),
    ],
    ids=["ycbcr", "pq", "interlaced"],
)
def test_a_package_goes_to_ht_and_back(tmp_path, backend, video):
    source, ht, back = (tmp_path / name for name in ("source", "ht", "back"))
    write(source, video, tone(8000), "standard=imf reel-duration=1")
    (source / "notes.txt").write_text("kept")
    assert "the same samples" in transcode(source, ht, "--verify", backend=backend).stdout
    transcode(ht, back, "--coder", "classic", backend=backend)
    for folder, profile in {ht: "imf-ht", back: "imf"}.items():
        assert check(folder, backend=backend)["files"][0]["picture"]["profile"] == profile
        for name in ("sound_1.mxf", "notes.txt"):
            assert (folder / name).read_bytes() == (source / name).read_bytes()
        assert not {path.name for path in folder.glob("*_*.xml")} & {path.name for path in source.iterdir()}
    frames = read_back(ht, "video", tmp_path)
    assert frames[frames.index(b"\xff\x52") + 5] == 2  # RPCL.
    assert decoded(back, tmp_path) == decoded(source, tmp_path)
    assert "1 skipped as done" in transcode(source, ht).stdout
    assert "is not empty" in transcode(source, back, "--overwrite", status=1).stderr


def test_ffmpeg_reads_another_makers_package_alike_after_migration(tmp_path, data, ffmpeg_9):
    """Its playlist jumps about in the track, so the index counts."""
    source = shutil.copytree(data / "packages/imf_countdown", tmp_path / "source", copy_function=shutil.copyfile)
    # The playlist was edited after it was packed.
    (packing,) = source.glob("PKL*")
    listed = re.search(r"(?s)<Hash>([^<]*)</Hash>\s*<Size>(\d+)</Size>\s*<Type>text/xml", packing.read_text())
    actual = playlist(source).read_bytes()
    packing.write_text(packing.read_text().replace(listed[1], hash_of(actual)).replace(listed[2], str(len(actual))))
    transcode(source, tmp_path / "ht", "--verify")
    check(tmp_path / "ht")
    reading = ("-v", "error", "-f", "imf", "-i")
    before, after = (
        run(ffmpeg_9, *reading, playlist(each), "-f", "framemd5", "-").stdout for each in (source, tmp_path / "ht")
    )
    assert before == after and before.count("\n0,") == 41
    said = [
        text_of(playlist(tmp_path / "ht"), name) for name in ("ApplicationIdentification", "Rsiz", "PictureCompression")
    ]
    assert said[0].endswith("/2067-21/2021") and int(said[1]) & 0x4000 and said[2].endswith("03010801")


def test_both_eyes_and_a_sidecar_map_get_the_new_ids(tmp_path):
    source, ht = tmp_path / "source", tmp_path / "ht"
    write(source, pictures(48), options="standard=imf reel-duration=1")
    make_stereoscopic(source)
    own = "urn:uuid:12345678-1234-1234-1234-123456789012"
    (source / "map.xml").write_text(
        f"<SidecarCompositionMap><Id>{own}</Id><CPLId>{text_of(playlist(source), 'Id')}</CPLId></SidecarCompositionMap>"
    )
    entry = f"<Asset><Id>{own}</Id><ChunkList><Chunk><Path>map.xml</Path></Chunk></ChunkList></Asset></AssetList>"
    (source / "ASSETMAP.xml").write_text((source / "ASSETMAP.xml").read_text().replace("</AssetList>", entry))
    transcode(source, ht)
    check(ht)
    assert playlist(ht).read_text().count("<HashAlgorithm") == 2
    assert text_of(ht / "map.xml", "CPLId") == text_of(playlist(ht), "Id") != text_of(playlist(source), "Id")


def test_a_timeline_with_repeats_is_kept(tmp_path, backend):
    source = tmp_path / "source"
    write(source, pictures(2, rate="30000/1001"), tone(4000))
    assert "<RepeatCount>3<" in next(source.glob("CPL*")).read_text()
    transcode(source, tmp_path / "ht", "--verify", backend=backend)
    assert decoded(tmp_path / "ht", tmp_path) == decoded(source, tmp_path)


def test_a_track_is_replaced_only_when_asked(tmp_path):
    source, result = tmp_path / "a.mxf", tmp_path / "b.mxf"
    launch(f"{pictures(3)} ! j2kmxfmux standard=imf ! filesink location={source}")
    result.write_text("mine")
    assert "left alone" in transcode(source, result, status=1).stderr
    assert "would replace it" in transcode(source, source, "--overwrite", status=1).stderr
    assert "only --coder" in transcode(source, result, "--quality", "50", status=2).stderr
    assert result.read_text() == "mine"
    transcode(source, result, "--overwrite")
    assert check(result)["files"][0]["picture"]["profile"] == "imf-ht"


@pytest.mark.parametrize(
    ("encoder", "options", "rule"),
    [("profile=imf bitrate=50000", [], "bound on magnitudes"), ("profile=imf-ht", ["--coder", "classic"], "32x32")],
)
def test_a_profile_that_cannot_be_met_is_an_error(tmp_path, encoder, options, rule):
    write(tmp_path / "a", pictures(2, encoder=encoder))
    assert rule in transcode(tmp_path / "a", tmp_path / "b", *options, status=1).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["a"]


def test_new_hashes_do_not_hide_damage(tmp_path):
    write(tmp_path / "a", pictures(2), tone(4000))
    change_byte(tmp_path / "a/sound_1.mxf", 17000)
    assert "sound_1.mxf: its hash" in transcode(tmp_path / "a", tmp_path / "b", status=1).stderr
    change_byte(tmp_path / "a/picture_1.mxf", 16000)
    assert "its hash" in transcode(tmp_path / "a/picture_1.mxf", tmp_path / "b.mxf", status=1).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["a"]


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("libdcp_smpte", "it is a DCP"),
        ("made_smpte_3reel_ov/a_picture.mxf", "a DCP's track"),
        ("made_smpte_encrypted/picture1.mxf", "encrypted"),
        ("made_imf_supplemental", "supplemental"),
    ],
)
def test_refusals_give_the_reason(tmp_path, data, name, reason):
    assert reason in transcode(data / "packages" / name, tmp_path / "out.mxf", status=1).stderr
    assert not list(tmp_path.iterdir())


def test_a_worker_of_the_farm_takes_packages_and_tracks_among_pictures(tmp_path):
    write(tmp_path / "in/film", pictures(2))
    launch(f"{pictures(1)} ! filesink location={tmp_path / 'in/a.j2c'}")
    launch(f"{pictures(1)} ! j2kmxfmux standard=imf ! filesink location={tmp_path / 'in/b.mxf'}")
    command = ["j2kcuda", "transcode", tmp_path / "in", tmp_path / "out", "--backend", "cpu", "--worker"]
    batches = b"resume\0film\0absent.j2c\0b.mxf\0a.j2c\0\0resume\0film/ASSETMAP.xml\0\0"
    answers = subprocess.run(command, input=batches, capture_output=True, check=True).stdout.split(b"\0")
    assert answers[1:-1:4] == [b"written", b"failed", b"written", b"written", b"skipped"]
    check(tmp_path / "out/film")
