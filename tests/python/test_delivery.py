"""j2kmxfmux, j2kpackagesink and their scripts, judged by other programs where those are installed."""

import importlib.util
import shutil
import struct
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conftest import need
from deliveries import (
    HD,
    SURROUND,
    check,
    decoded,
    launch,
    looped,
    pictures,
    playlist,
    read_back,
    run,
    text_of,
    tone,
    write,
)

PQ = (
    "format=GBR_12LE,width=128,height=72,colorimetry=1:1:14:11,content-light-level=(string)900:300,"
    "mastering-display-info=(string)34000:16000:13250:34500:7500:3000:15635:16450:40000000:50"
)
INTERLACED = HD + ",interlace-mode=interleaved,field-order="
SMALL = "width=128,height=72,colorimetry=bt709"
STEREO = "framerate=24/1,multiview-mode=frame-by-frame"


@pytest.fixture(scope="module")
def cinema_frames(tmp_path_factory):
    folder = tmp_path_factory.mktemp("frames")
    for name, size in {"2k": "width=2048,height=858", "4k": "width=4096,height=1716"}.items():
        source = pictures(1, f"format=RGB,{size}", f"profile=dci-{name}")
        launch(f"{source} ! filesink location={folder / name}")
    return folder


@pytest.mark.parametrize("kind", ["2k", "4k", "stereoscopic", "reels"])
def test_clairmeta_and_the_schemas_pass_a_dcp(tmp_path, cinema_frames, kind):
    clairmeta = importlib.util.find_spec("clairmeta")
    need("clairmeta", clairmeta and shutil.which("xmllint"), "ClairMeta or xmllint is not installed")
    frame = cinema_frames / ("4k" if kind == "4k" else "2k")
    video = looped(frame, 48, STEREO) if kind == "stereoscopic" else looped(frame, 60 if kind == "reels" else 24)
    out = tmp_path / "out"
    write(out, video, tone(48000, SURROUND), "standard=dcp reel-duration=1")
    # The last half second joins the second reel.
    assert len(list(out.glob("picture_*"))) == (2 if kind == "reels" else 1)
    run(sys.executable, "-m", "clairmeta.cli", "check", "-type", "dcp", out)
    schemas = Path(clairmeta.origin).parent / "xsd"
    for pattern, schema in {
        "CPL_*": "*429-7-2006-CPL*",
        "PKL_*": "*429-8-2006-PKL*",
        "ASSETMAP*": "*429-9*AM*",
    }.items():
        catalog = f"XML_CATALOG_FILES={schemas / 'catalog.xml'}"
        run("env", catalog, "xmllint", "--nonet", "--noout", "--schema", *schemas.glob(schema), *out.glob(pattern))
    if kind == "2k":
        check(out)
    assert read_back(out, "video", tmp_path) == frame.read_bytes() * {"stereoscopic": 48, "reels": 60}.get(kind, 24)


@pytest.mark.parametrize(
    ("caps", "encoder", "rate", "frames"),
    [
        (HD, "profile=imf", "24/1", 50),
        (PQ, "profile=imf-ht", "24000/1001", 12),
        (HD, "profile=imf bitrate=900", "25/1", 10),
    ],
)
def test_ffmpeg_reads_imf_to_the_frame_and_the_sample(tmp_path, ffmpeg_9, caps, encoder, rate, frames):
    numerator, denominator = map(int, rate.split("/"))
    video, sound = pictures(frames, caps, encoder, rate), tone(frames * 48000 * denominator // numerator, SURROUND)
    write(tmp_path / "out", video, sound, "standard=imf reel-duration=1")
    for stream, source in {"v": video, "a": sound}.items():
        launch(f"{source} ! filesink location={tmp_path / 'given'}")
        copy = ["-map", f"0:{stream}", "-c", "copy", "-f", "data", "-y", tmp_path / "read"]
        run(ffmpeg_9, "-v", "error", "-f", "imf", "-i", playlist(tmp_path / "out"), *copy)
        assert (tmp_path / "read").read_bytes() == (tmp_path / "given").read_bytes()


def test_mediainfo_shows_colour_hdr_data_and_timecode(tmp_path):
    need("mediainfo", shutil.which("mediainfo"), "mediainfo is not installed")
    stamper = "! timecodestamper set-internal-timecode=10:00:00:05 ! j2kcudaenc"
    write(tmp_path / "out", pictures(2, PQ).replace("! j2kcudaenc", stamper))
    said = run("mediainfo", tmp_path / "out/picture_1.mxf").stdout
    for fact in ["Display P3", ": PQ", "min: 0.0050 cd/m2, max: 4000 cd/m2", "12 bits", "10:00:00:05"]:
        assert fact in said
    assert text_of(playlist(tmp_path / "out"), "MaxCLL") == "900"
    assert text_of(playlist(tmp_path / "out"), "TimecodeStartAddress") == "10:00:00:05"


@pytest.mark.parametrize("order", ["top-field-first", "bottom-field-first"])
def test_the_muxer_writes_fields_apart_and_keeps_their_order(tmp_path, order):
    source, track = pictures(3, INTERLACED + order, rate="25/1"), tmp_path / "a.mxf"
    launch(f"{source} ! tee name=t ! queue ! j2kmxfmux standard=imf ! filesink location={track} "
           f"t. ! queue ! filesink location={tmp_path / 'given'}")  # fmt: skip
    said = launch(f"filesrc location={track} ! j2kmxfdemux ! filesink location={tmp_path / 'read'}", "-v")
    assert (tmp_path / "read").read_bytes() == (tmp_path / "given").read_bytes()
    assert order in said.stdout
    assert check(track)["files"][0]["picture"]["frames"] == 3


@pytest.mark.parametrize(
    ("standard", "channels", "silent"),
    [
        ("dcp", "channels=1", "XX-XXX"),
        ("dcp", "channels=2", "--XXXX"),
        ("dcp", "channels=8,channel-mask=(bitmask)0xc3f", "------XXXX--"),
        ("imf", "channels=8,channel-mask=(bitmask)0xc3f", "--------"),
    ],
)
def test_sound_goes_to_the_standards_channels(tmp_path, standard, channels, silent):
    track = tmp_path / "a.mxf"
    launch(f"{tone(8000, channels)} ! j2kmxfmux standard={standard} ! filesink location={track}")
    sound = check(track)["files"][0]["sound"]
    assert "".join("X" if peak is None else "-" for peak in sound["peaks_dbfs"]) == silent
    assert sound["samples"] == 8000


@pytest.mark.parametrize("standard", ["dcp", "imf"])
def test_each_loudspeaker_of_7_1_comes_back(tmp_path, standard):
    samples = b"".join(bytes([0, 0, channel + 1]) for channel in range(8)) * 4000
    (tmp_path / "given").write_bytes(samples)
    caps = "audio/x-raw,format=S24LE,layout=interleaved,rate=48000,channels=8,channel-mask=(bitmask)0xc3f"
    launch(f"filesrc location={tmp_path}/given blocksize={len(samples)} ! {caps} ! j2kmxfmux standard={standard} ! "
           f"filesink location={tmp_path}/a.mxf")  # fmt: skip
    launch(f"filesrc location={tmp_path}/a.mxf ! j2kmxfdemux ! {caps} ! filesink location={tmp_path}/read")
    assert (tmp_path / "read").read_bytes() == samples


def test_small_errors_of_time_do_not_add_up(tmp_path):
    faster = pictures(30, rate="25/1") + " ! capssetter caps=image/x-jpc,framerate=24/1"
    assert "so add videorate" in write(tmp_path / "a", faster, status=1).stderr
    # Each buffer of 100 ms has only the samples of 96.
    thin = (
        "audiotestsrc wave=square num-buffers=10 samplesperbuffer=4608 ! audio/x-raw,format=S24LE,rate=46080,channels=1"
    )
    write(tmp_path / "b", pictures(24), f"{thin} ! capssetter caps=audio/x-raw,rate=48000")
    assert any(read_back(tmp_path / "b", "audio_0", tmp_path)[3 * 47_200 :])
    write(tmp_path / "c", faster, options="standard=imf speed=0.96")


def test_a_sound_pad_that_nothing_feeds_is_an_error(tmp_path):
    assert "nothing feeds the pad audio_0" in write(tmp_path / "out", pictures(2), "identity", status=1).stderr


def test_late_sound_is_delayed_and_short_sound_is_filled(tmp_path):
    write(tmp_path / "out", pictures(24), tone(12000, more="timestamp-offset=500000000"))
    samples = read_back(tmp_path / "out", "audio_0", tmp_path)
    assert len(samples) == 6 * 48000
    assert not any(samples[: 6 * 24000]) and any(samples[6 * 24000 : 6 * 24010]) and not any(samples[6 * 36000 :])


def test_imf_ends_on_a_sample(tmp_path):
    said = write(tmp_path / "out", pictures(7, rate="30000/1001"), tone(8000))
    assert "shown 4 times" in said.stdout + said.stderr
    assert len(read_back(tmp_path / "out", "audio_0", tmp_path)) == 6 * 16016
    check(tmp_path / "out")


@pytest.mark.parametrize(
    ("video", "options", "advice"),
    [
        (pictures(2, encoder=""), "standard=imf", "profile=imf"),
        (pictures(2), "standard=dcp", "profile=dci-2k"),
        (pictures(2, "format=RGB,width=64,height=64", "profile=dci-2k"), "standard=dcp", "1998x1080"),
        (pictures(2, "format=RGB,width=64,height=64"), "standard=imf", "IMF's colour must be"),
        (pictures(2, rate="15/1"), "standard=imf", "change the frame rate"),
        (pictures(2, encoder="profile=imf quality=50"), "standard=imf", "bitrate"),
        (pictures(30) + " ! identity drop-probability=0.5", "standard=imf", "videorate"),
        (pictures(9) + " ! identity error-after=5", "standard=imf", "Failed after iterations"),
        (pictures(2), "standard=imf content-kind=film", "trailer"),
        (pictures(2), "standard=imf title=a\x01", "control characters"),
    ],
)
def test_what_is_forbidden_or_fails_leaves_nothing(tmp_path, video, options, advice):
    outcome = write(tmp_path / "out", video, tone(8000), options, status=None)
    assert outcome.returncode != 0 and advice in outcome.stderr
    assert not (tmp_path / "out").exists()


def test_a_short_dcp_and_a_full_folder_are_refused(tmp_path, cinema_frames):
    assert "a second" in write(tmp_path / "a", looped(cinema_frames / "2k", 23), options="", status=1).stderr
    (tmp_path / ".hidden").write_text("mine")
    assert "is not empty" in write(tmp_path, pictures(2), status=None).stderr
    assert [path.name for path in tmp_path.iterdir()] == [".hidden"]


def test_a_killed_run_leaves_no_package_and_an_unfinished_track(tmp_path):
    pipeline = f"{pictures(-1)} ! j2kpackagesink standard=imf location={tmp_path}"
    track = tmp_path / "picture_1.mxf"
    with subprocess.Popen(["gst-launch-1.0", "-q", *pipeline.split()]) as process:
        while process.poll() is None and not (track.exists() and track.stat().st_size > 20000):
            time.sleep(0.01)
        process.kill()
    assert list(tmp_path.iterdir()) == [track]
    assert "never finished" in str(check(track, status=4))


def test_stock_mxfmux_keeps_colour_in_our_comment(tmp_path, data):
    source = next((data / "packages/imf_photon_pq").glob("VIDEO*"))
    launch(f"filesrc location={source} ! j2kmxfdemux ! identity eos-after=2 ! j2kcudatranscode backend=cpu ! mxfmux ! "
           f"filesink location={tmp_path / 'a.mxf'}")  # fmt: skip
    assert b"j2kcuda colour: model=rgb primaries=12 transfer=16" in (tmp_path / "a.mxf").read_bytes()


def make_video(path, caps, frames, channels="channels=2", pattern="white"):
    sound = f"{tone(48048, channels).replace('S24LE', 'S16LE')} ! m." if channels else ""
    launch(f"videotestsrc num-buffers={frames} pattern={pattern} ! video/x-raw,{caps} ! matroskamux name=m ! "
           f"filesink location={path} {sound}")  # fmt: skip
    return path


@pytest.mark.parametrize(("colorimetry", "transfer"), [("bt601", "01020000"), ("bt2100-pq", "010a0000")])
def test_video_to_imf_keeps_frames_sound_and_the_title(tmp_path, examples, colorimetry, transfer):
    caps = f"format=I420,width=128,height=72,framerate=24000/1001,colorimetry={colorimetry}"
    title = '"A" <b> & \\ $(x) ! é'
    run(examples / "video-to-imf", make_video(tmp_path / "a.mkv", caps, 24), tmp_path / "out", "--ht", "--title", title)
    report = check(tmp_path / "out")
    picture, sound = report["files"][:2]
    assert (report["title"], picture["picture"]["frames"], picture["picture"]["profile"]) == (title, 24, "imf-ht")
    assert sound["sound"]["samples"] == 48048 and sound["sound"]["peaks_dbfs"] == pytest.approx([-20, -20], abs=0.1)
    assert text_of(playlist(tmp_path / "out"), "TransferCharacteristic").endswith(transfer)


def test_video_to_dcp_takes_hdr_scope_at_23_976(tmp_path, examples):
    caps = "format=I420,width=240,height=100,framerate=24000/1001,colorimetry=bt2100-pq"
    run(examples / "video-to-dcp", make_video(tmp_path / "a.mkv", caps, 24), tmp_path / "out")
    said = [text_of(playlist(tmp_path / "out"), name) for name in ("ScreenAspectRatio", "EditRate", "Duration")]
    assert said == ["2048 858", "24 1", "24"]
    assert check(tmp_path / "out/sound_1.mxf")["files"][0]["sound"]["peaks_dbfs"][0] == pytest.approx(-20, abs=1)


@pytest.mark.parametrize(
    ("caps", "said"),
    [
        ("format=YV12,framerate=2997/100", {"ComponentDepth": "10", "EditRate": "30000 1001"}),
        ("format=I420,framerate=25/1,interlace-mode=interleaved", {"FrameLayout": "SeparateFields"}),
    ],
)
def test_video_to_imf_follows_the_source(tmp_path, examples, caps, said):
    raw = f"width=128,height=72,colorimetry=bt709,{caps}"
    video = make_video(tmp_path / "a.mkv", raw, 25, channels=SURROUND)
    run(examples / "video-to-imf", video, tmp_path / "out")
    assert {name: text_of(playlist(tmp_path / "out"), name) for name in said} == said
    assert check(tmp_path / "out")["files"][1]["sound"]["peaks_dbfs"] == pytest.approx([-20] * 6, abs=0.1)


def test_video_to_imf_keeps_video_levels_and_takes_its_options(tmp_path, examples):
    video = make_video(
        tmp_path / "a.mkv", f"format=I420,{SMALL},framerate=30000/1001", 30, "channels=6,channel-mask=(bitmask)0"
    )
    options = "--speakers=5.1", "--timecode", "01:00:00;00", "--issuer", "A & B", "--content-kind=short"
    run(examples / "video-to-imf", video, tmp_path / "out", *options)
    assert set(memoryview(decoded(tmp_path / "out", tmp_path)).cast("H")) == {940, 512}
    said = [text_of(playlist(tmp_path / "out"), name) for name in ("TimecodeStartAddress", "Issuer", "ContentKind")]
    assert said == ["01:00:00;00", "A & B", "short"]


@pytest.mark.parametrize("script", ["video-to-dci", "video-to-dcp"])
def test_black_video_is_black_in_the_cinema(tmp_path, examples, script):
    frames = 24 if script == "video-to-dcp" else 1
    video = make_video(tmp_path / "a.mkv", f"format=I420,{SMALL},framerate=24/1", frames, None, "black")
    run(examples / script, video, tmp_path / "out")
    first = next((tmp_path / "out").glob("[0p]*"))
    launch(f"filesrc location={first} ! parsebin ! identity eos-after=2 ! j2kcudadec xyz-output=raw ! "
           f"filesink location={tmp_path}/raw")  # fmt: skip
    assert set((tmp_path / "raw").read_bytes()) == {0}


def test_the_scripts_name_a_missing_decoder_of_sound(tmp_path, examples):
    video = make_video(tmp_path / "a.mkv", f"format=I420,{SMALL},framerate=24/1", 24, "channels=1 ! flacenc")
    ranks = "GST_PLUGIN_FEATURE_RANK=flacdec:NONE,avdec_flac:NONE"
    said = run("env", ranks, examples / "video-to-imf", video, tmp_path / "out", status=1).stderr
    assert "no good Free Lossless Audio Codec" in said


def test_the_scripts_refuse_a_cut_file_and_a_second_sound_track(tmp_path, examples):
    video = make_video(tmp_path / "cut.mkv", f"format=I420,{SMALL},framerate=25/1", 25, channels=None)
    video.write_bytes(video.read_bytes()[:200_000])
    assert "lasts 1 s, and only 0.56 s" in run(examples / "video-to-imf", video, tmp_path / "out", status=1).stderr
    run(examples / "video-to-imf", video, tmp_path / "out", "--no-strict")
    video = make_video(
        tmp_path / "two.mkv", f"format=I420,{SMALL},framerate=25/1", 25, f"channels=1 ! m. {tone(48000)}"
    )
    assert "more than one sound track" in run(examples / "video-to-imf", video, tmp_path / "two", status=1).stderr


def test_a_package_as_the_source_keeps_its_light_level(tmp_path, examples):
    write(tmp_path / "a", pictures(2, PQ))
    run(examples / "video-to-imf", tmp_path / "a", tmp_path / "b")
    assert [text_of(playlist(tmp_path / "b"), name) for name in ("MaxCLL", "MaxFALL")] == ["900", "300"]


def test_ffmpeg_seeks_in_a_dcp_without_complaint(tmp_path, cinema_frames, ffmpeg_9):
    write(tmp_path / "out", looped(cinema_frames / "2k", 24), options="standard=dcp")
    for name in ("picture_1.mxf", "sound_1.mxf"):
        said = run(
            ffmpeg_9, "-v", "error", "-ss", "0.5", "-i", tmp_path / "out" / name, "-c", "copy", "-f", "framecrc", "-"
        )
        assert (said.stdout.count("\n0,"), said.stderr) == (12, "")


def test_a_turned_video_is_written_upright(tmp_path, examples):
    launch(
        "videotestsrc num-buffers=5 ! video/x-raw,format=UYVY,width=128,height=72,framerate=25/1 ! "
        f"qtmux ! filesink location={tmp_path / 'a.mov'}"
    )
    movie = bytearray((tmp_path / "a.mov").read_bytes())
    struct.pack_into(">5i", movie, movie.index(b"tkhd") + 44, 0, 65536, 0, -65536, 0)  # The track's matrix.
    (tmp_path / "a.mov").write_bytes(movie)
    run(examples / "video-to-imf", tmp_path / "a.mov", tmp_path / "out")
    assert check(tmp_path / "out")["files"][0]["picture"]["height"] == 128


def test_the_scripts_drop_no_frame_unasked(tmp_path, examples):
    video = make_video(tmp_path / "a.mkv", "format=I420,width=128,height=72,framerate=12/1", 3, channels=None)
    for script in ("video-to-dcp", "video-to-imf"):
        assert "--rate" in run(examples / script, video, tmp_path / "out", status=1).stderr
    run(examples / "video-to-imf", video, tmp_path / "out", "--rate", "24")
    assert check(tmp_path / "out")["files"][0]["picture"]["frames"] in (5, 6)
