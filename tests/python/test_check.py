"""j2kcuda check, on packages and tracks."""

import html.parser
import re
import shutil

import pytest
from deliveries import change_byte, check, edit_playlist, faults, launch, make_stereoscopic, pictures, run, tone, write


@pytest.fixture
def film(tmp_path):
    write(tmp_path / "film", pictures(50), tone(100000), "standard=imf reel-duration=1 title=<script>&é")
    return tmp_path / "film"


def test_a_sound_package_passes_with_its_measures(film, backend):
    report = check(film, backend=backend)
    assert report["passed"] and not report["findings"]
    assert [file["picture"]["frames"] for file in report["files"][:2]] == [24, 26]
    # By BS.1770, this tone in two channels is as loud as its peak.
    assert report["files"][2]["sound"]["loudness_lufs"] == pytest.approx(-20, abs=0.1)


def test_one_changed_byte_is_found(film, examples):
    change_byte(film / "picture_2.mxf", 16000)
    assert faults(check(film, status=4)) == {("hash", "picture_2.mxf")}
    for path in (film, film / "picture_2.mxf"):
        assert "its hash is" in run(examples / "quality-report", path, status=1).stdout
    assert "No damage" in run(examples / "quality-report", film / "picture_1.mxf").stdout


def test_a_missing_asset_hides_no_other_fault(film):
    (film / "sound_1.mxf").unlink()
    track = film / "picture_1.mxf"
    track.write_bytes(track.read_bytes()[:20000])
    assert {(kind, track.name) for kind in ("size", "hash", "damage", "duration")} | {
        ("missing", "sound_1.mxf")
    } == faults(check(film, status=4))


def test_damage_is_found_by_decoding_and_has_its_timecode(film, backend):
    track = film / "picture_2.mxf"
    parts = track.read_bytes().split(b"\xff\x4f\xff\x51")
    body = parts[4].index(b"\xff\x93") + 2
    parts[4] = parts[4][:body] + b"\xfe" * 40 + parts[4][body + 40 :]
    track.write_bytes(b"\xff\x4f\xff\x51".join(parts))
    found = [each for each in check(film, backend=backend, status=4)["findings"] if each["kind"] == "damage"]
    assert [(each["frame"], each["timecode"]) for each in found] == [(3, "00:00:01:03")]


RGB = pictures(3, "format=GBR_12LE,colorimetry=1:1:5:1,width=128,height=72")
FIELDS = pictures(3, rate="25/1,interlace-mode=interleaved")
PARTITION = bytes.fromhex("060e2b34 02050101 0d010201 0103")


@pytest.mark.parametrize(
    ("video", "mark", "offset", "said"),
    [
        (RGB, b"\x32\x03\x00\x04", 7, "the descriptor says 129x72"),
        (RGB, b"\x34\x01\x00\x10", 5, "depth or subsampling"),
        (RGB, b"\x34\x06\x00\x04", 5, "depth or subsampling"),
        (RGB, b"\x32\x01\x00\x10", 18, "coding label"),
        (FIELDS, b"\x33\x01\x00\x04", 7, "depth or subsampling"),
        (FIELDS, b"\x3f\x0a\x00\x29", 33, "at 10:00:00:06 (1 frame, frame 1): its index does not lead"),
        (RGB, PARTITION, 35, "gives a wrong offset"),
        (RGB, PARTITION[:-1] + b"\x11", 43, "that is not there"),
    ],
    ids=["width", "layout", "white", "label", "depth", "index", "partition", "list"],
)
def test_a_wrong_descriptor_index_or_partition_is_found(tmp_path, video, mark, offset, said):
    track = tmp_path / "a.mxf"
    video = video.replace("! j2kcudaenc", "! timecodestamper set-internal-timecode=10:00:00:05 ! j2kcudaenc")
    launch(f"{video} ! j2kmxfmux standard=imf ! filesink location={track}")
    check(track)
    change_byte(track, track.read_bytes().index(mark) + offset)
    assert said in run("j2kcuda", "check", track, "--backend", "cpu", status=4).stdout


def test_subtitles_and_the_right_eye_must_be_there(tmp_path):
    film = tmp_path / "film"
    write(film, pictures(48), options="standard=imf reel-duration=1")
    make_stereoscopic(film)
    assert [file["picture"]["frames"] for file in check(film)["files"] if "picture" in file] == [24, 24]
    subtitles = "<Resource><TrackFileId>urn:uuid:12345678-1234-1234-1234-123456789012</TrackFileId></Resource>"
    sequence = f"<SubtitlesSequence><ResourceList>{subtitles}</ResourceList></SubtitlesSequence>"
    edit_playlist(film, "</SequenceList>", sequence + "</SequenceList>")
    assert faults(check(film, status=4)) == {("missing", "")}
    edit_playlist(film, "(<RightEye>.*?<Hash>)", r"\1A")
    assert ("hash", "picture_2.mxf") in faults(check(film, status=4))


def test_a_cinema_playlist_must_agree_with_its_tracks(data, tmp_path):
    film = shutil.copytree(data / "packages/made_smpte_3reel_ov", tmp_path / "film", copy_function=shutil.copyfile)
    (track,) = film.glob("sub/*sound*.mxf")
    change_byte(track, 20_000)
    assert faults(check(track, status=4)) == {("hash", track.name)}
    (path,) = (each for each in film.glob("*.xml") if "<ReelList" in each.read_text())
    text = path.read_text().replace("MainPicture>", "MainStereoscopicPicture>", 2)
    text = text.replace("<FrameRate>24", "<FrameRate>25").replace("2048 858<", "1998 1080<")
    path.write_text(re.sub("(<MainSound>.*?<EditRate>)24", r"\g<1>25", text, count=1, flags=re.DOTALL))
    said = str(check(film, status=4))
    assert all(each in said for each in ("one eye", "wrapped at 24 frames", "FrameRate is 25", "AspectRatio is 1.85"))


def test_an_oversized_frame_is_found(tmp_path):
    """It fits the cap of 24 frames a second, and the track is then made to say 60."""
    track = tmp_path / "a.mxf"
    source = pictures(1, "format=GBR_12LE,colorimetry=1:1:5:1,width=512,height=400", "profile=imf bitrate=190000")
    launch(f"{source.replace('ball', 'snow')} ! j2kmxfmux standard=imf ! filesink location={track}")
    check(track)
    track.write_bytes(track.read_bytes().replace(b"\0\x08\0\0\0\x18\0\0\0\1", b"\0\x08\0\0\0\x78\0\0\0\1"))
    report = check(track, status=4)
    assert "the frame may have 208333 bytes" in str(report["findings"])
    assert report["files"][0]["picture"]["peak_mbit_s"] > report["files"][0]["picture"]["cap_mbit_s"]


def test_black_and_frozen_runs_are_information(tmp_path, backend):
    for number, pattern in enumerate(["ball"] + ["black"] * 3 + ["smpte75"] * 24 + ["ball"]):
        if pattern != "smpte75" or number == 4:
            launch(f"{pictures(1, pattern=pattern)} ! filesink location={tmp_path / f'{number}.j2c'}")
        else:
            shutil.copy(tmp_path / "4.j2c", tmp_path / f"{number}.j2c")
    write(tmp_path / "film", f"multifilesrc location={tmp_path}/%d.j2c caps=image/x-jpc,framerate=24/1")
    findings = check(tmp_path / "film", backend=backend)["findings"]
    assert [(each["kind"], each["frame"], each["frames"]) for each in findings] == [("black", 1, 3), ("frozen", 4, 24)]


def test_the_page_is_self_contained_and_its_text_stays_text(film, tmp_path):
    check(film, "--html", tmp_path / "report.html")
    tags, texts = [], []
    parser = html.parser.HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed((tmp_path / "report.html").read_text())
    names = [tag for tag, _ in tags]
    assert "<script>&é" in texts and "Passed" in texts and "script" not in names and names.count("svg") == 2
    sources = [attributes.get("src", attributes.get("href")) for _, attributes in tags]
    assert {source[:26] for source in sources if source} == {"data:image/png;base64,iVBO"}
    assert "not replaced" in run("j2kcuda", "check", film, "--json", film / "ASSETMAP.xml", status=2).stderr


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("libdcp_interop", {"profile"}),
        ("made_smpte_3reel_vf", {"missing"}),
        ("made_smpte_encrypted", {"key"}),
        ("imf_countdown", {"hash", "size"}),  # Its playlist was edited after it was packed.
        ("made_imf_supplemental", {"missing"}),
    ],
)
def test_the_samples_get_their_known_verdicts(data, name, kinds):
    assert {kind for kind, _ in faults(check(data / "packages" / name, status=4))} == kinds


def test_good_samples_pass(data):
    packages = data / "packages"
    report = check(packages / "made_smpte_3reel_vf", "--base-packages", packages / "made_smpte_3reel_ov")
    assert sum(file["picture"]["frames"] for file in report["files"] if "picture" in file) == 84
    check(next((packages / "imf_photon_pq").glob("AUDIO*")))
    assert faults(check(next((packages / "libdcp_smpte_stereo").glob("audio*")), status=4)) == {("format", "audio.mxf")}


def test_an_encrypted_track_is_checked_with_its_key(data, tmp_path):
    (tmp_path / "keys").write_text("828b49f1-2e1c-41d7-b45a-0b86cf50d806 df600513dcd559e15acb14af9b04bc63")
    report = check(data / "packages/made_smpte_encrypted/sound1.mxf", "--key-file", tmp_path / "keys")
    assert report["files"][0]["sound"]["peaks_dbfs"] == pytest.approx([-20] * 6, abs=0.1)
