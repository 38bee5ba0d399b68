"""The command converts all of its input, with its samples and its meaning, or says what it cannot."""

import shutil
import struct
import zlib

import gstreamer
import pytest
from conftest import need
from jpylyzer import jpylyzer
from stills import j2kcuda, last_pixel, names, png, ppm, run
from video import launch

EXIF = b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0"
XMP = b"<x:xmpmeta xmlns:x='adobe:ns:meta/'/>"
METADATA = {"eXIf": EXIF, "pHYs": struct.pack(">IIB", 11811, 5906, 1), "iTXt": b"XML:com.adobe.xmp" + bytes(5) + XMP}
LINEAR = {"gAMA": struct.pack(">I", 100000)}


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def assert_valid(path):
    report = jpylyzer.checkOneFile(str(path), path.suffix[1:])
    assert report.findtext("isValid") == "True", [test.tag for test in report.find("tests").iter()]
    return report


@pytest.mark.parametrize(
    ("content", "pixel"),
    [
        (b"P6\r\n1 1\r\n255\r\n\x01\x02\x03", [1, 2, 3]),
        (b"P6\r1 1\r255\r\n\x02\x03", [10, 2, 3]),
        (b"P5 # remark\n1 1 1023\n\x01\xf4\n", [500]),
        (b"P5 1 1 15\n\x0b", [11]),
    ],
)
def test_pnm_samples_are_exact(tmp_path, backend, content, pixel):
    (tmp_path / "a.pnm").write_bytes(content)
    j2kcuda("encode", "a.pnm", "a.jp2", "--verify", backend=backend)
    assert last_pixel(tmp_path / "a.jp2") == pixel


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"P5 1 1 1000\n\x01\xf4", "maxval"),
        (b"P5 1 1 4095\n\xea\x60", "maxval"),
        (b"P5 1 1 255\n\x01" * 2, "more than one picture"),
        (b"P5 2 1 255\r\n\x07\n", "CR LF"),
        (b"P5\r\n2 1\r\n255\r\n\x07", "too short"),
    ],
)
def test_a_pnm_that_cannot_be_kept_is_refused_by_name(tmp_path, content, cause):
    (tmp_path / "a.pgm").write_bytes(content)
    assert cause in j2kcuda("encode", "a.pgm", "a.jp2", status=1)
    assert names(tmp_path) == ["a.pgm"]


def test_grey_of_four_bits_keeps_its_values(tmp_path):
    j2kcuda("encode", png(tmp_path / "a.png", b"\x3b"), "a.jp2", "--verify")
    assert last_pixel(tmp_path / "a.jp2") == [11]


def test_further_pictures_are_never_dropped_in_silence(tmp_path, examples):
    assert "animated PNG" in j2kcuda(
        "encode", png(tmp_path / "a.png", acTL=struct.pack(">II", 3, 0)), "a.jp2", status=1
    )
    for extension in ("j2c", "jp2"):
        j2kcuda("encode", ppm(tmp_path / "a.ppm"), f"one.{extension}")
        two = tmp_path / f"two.{extension}"
        two.write_bytes((tmp_path / f"one.{extension}").read_bytes() * 2)
        for verb, result in (("transcode", "b.jph"), ("transcode", "b.jpg"), ("decode", "b.png")):
            assert "more than one codestream" in j2kcuda(verb, two, result, status=1)
        assert run(examples / "to-png", two, "b.png").returncode == 1
    assert not list(tmp_path.glob("b.*"))


def test_linked_folders_are_followed_and_loops_refused(tmp_path):
    ppm(tmp_path / "in/a.ppm"), ppm(tmp_path / "disk/b.ppm")
    (tmp_path / "in/reel").symlink_to("../disk")
    (tmp_path / "disk/back").symlink_to("../in")
    assert "in/reel/back: it is a link" in j2kcuda("encode", "in", "out", status=1)
    assert [name for name in names(tmp_path / "out") if name.endswith("jp2")] == ["a.jp2", "reel/b.jp2"]


@pytest.mark.parametrize(
    ("chunks", "shown"),
    [({}, [60, 200, 80]), (LINEAR, [133, 229, 152]), ({"cICP": bytes([12, 13, 0, 1])}, [0, 203, 58])],
)
def test_the_colour_chunks_of_a_png_are_kept(tmp_path, backend, chunks, shown):
    for result in (tmp_path / "a.jp2", tmp_path / "a.jph"):
        j2kcuda("encode", png(tmp_path / "a.png", **chunks), result, "--verify", backend=backend)
        assert last_pixel(result) == [60, 200, 80]
        assert last_pixel(result, "--srgb") == pytest.approx(shown, abs=1)
        assert_valid(result)


def test_a_profile_is_judged_by_its_numbers_and_not_by_its_name(tmp_path):
    j2kcuda("encode", png(tmp_path / "a.png", **LINEAR), "a.jp2")
    made = (tmp_path / "a.jp2").read_bytes()
    at = made.index(b"colr") + 7
    profile = made[at : at + int.from_bytes(made[at : at + 4], "big")]
    source = png(tmp_path / "b.png", iCCP=b"sRGB IEC61966-2.1\0\0" + zlib.compress(profile))
    j2kcuda("encode", source, "b.jp2")
    assert profile in (tmp_path / "b.jp2").read_bytes()
    assert "cannot hold its ICC profile" in j2kcuda("encode", source, "b.j2c", status=1)


def test_metadata_comes_through_every_conversion(tmp_path, backend):
    j2kcuda("encode", png(tmp_path / "a.png", **METADATA), "a.jp2", backend=backend)
    j2kcuda("transcode", "a.jp2", "a.jph", backend=backend)
    report = assert_valid(tmp_path / "a.jph")
    assert float(report.findtext(".//hRescInPixelsPerInch")) == pytest.approx(300, abs=0.1)
    assert float(report.findtext(".//vRescInPixelsPerInch")) == pytest.approx(150, abs=0.1)
    j2kcuda("decode", "a.jph", "back.png", backend=backend)
    assert (tmp_path / "back.png").read_bytes().count(EXIF) == 1
    assert XMP in (tmp_path / "back.png").read_bytes()
    j2kcuda("transcode", "a.jph", "proxy.jpg", backend=backend)
    assert EXIF in (tmp_path / "proxy.jpg").read_bytes()
    assert XMP not in (tmp_path / "proxy.jpg").read_bytes()


def test_a_pngs_text_and_private_chunks_are_kept(tmp_path):
    title = b"Title\0\0\0fr\0Titre\0" + "Été <&>".encode()
    chunks = {"tEXt": b"Author\0Caf\xe9", "zTXt": b"Copyright\0\0" + zlib.compress(b"Ours"), "iTXt": title}
    source = png(tmp_path / "a.png", **chunks, prVt=b"private", sCAL=b"\x011\x002", iDOT=bytes(28))
    j2kcuda("encode", source, "a.jp2")
    j2kcuda("transcode", "a.jp2", "a.jph")
    assert_valid(tmp_path / "a.jph")
    result = (tmp_path / "a.jph").read_bytes()
    assert b"prVtprivate" in result
    assert b"sCAL\x011\x002" in result
    assert b"iDOT" not in result
    j2kcuda("decode", "a.jph", "back.png")
    for text in (b"tEXtAuthor\0Caf\xe9", b"tEXtCopyright\0Ours", b"iTXt" + title):
        assert text in (tmp_path / "back.png").read_bytes()
    assert "bare codestream cannot hold" in j2kcuda("encode", source, "a.j2c", status=1)
    j2kcuda("encode", png(tmp_path / "b.png", tEXt=b"Software\0Any", iDOT=bytes(28)), "b.j2c")


def test_metadata_takes_neither_the_cap_nor_endless_room(tmp_path):
    source = png(tmp_path / "a.png", prVt=bytes(4000), eXIf=EXIF)
    assert "quarter of the cap" in j2kcuda("encode", source, "a.jp2", "--max-bytes=4500", status=1)
    j2kcuda("encode", source, "a.jp2", "--max-bytes=4500", "--no-strict", status=3)
    assert EXIF in (tmp_path / "a.jp2").read_bytes()
    assert last_pixel(tmp_path / "a.jp2") == pytest.approx([60, 200, 80], abs=1)
    for mebibytes, cause in ((5, "4 MiB larger"), (65, "64 MiB of text")):
        source = png(tmp_path / "b.png", zTXt=b"Long\0\0" + zlib.compress(b"a" * (mebibytes << 20), 1))
        assert cause in j2kcuda("encode", source, "b.jp2", status=1)


def test_data_behind_a_picture_is_named(tmp_path):
    video = b"\0\0\0\x18ftypmp42" + bytes(12)
    jpeg, picture = jpeg_with(tmp_path / "a.jpg").read_bytes(), png(tmp_path / "a.png").read_bytes()
    for name, content, status, cause in (
        ("b.jpg", jpeg + video, 1, "a video follows"),
        ("c.jpg", jpeg + b"maker", 0, "5 bytes behind"),
        ("d.png", picture + video, 1, "24 bytes follow"),
        ("e.png", picture + bytes(9), 0, "1 written"),
    ):
        (tmp_path / name).write_bytes(content)
        assert cause in j2kcuda("encode", name, f"{name}.jp2", status=status)


def jpeg_with(path, *segments):
    """Each segment is a marker and its body."""
    j2kcuda("encode", ppm(path.with_suffix(".ppm")), path.with_suffix(".j2c"))
    j2kcuda("transcode", path.with_suffix(".j2c"), path, "--overwrite")
    jpeg = path.read_bytes()
    added = b"".join(struct.pack(">HH", marker, len(body) + 2) + body for marker, body in segments)
    path.write_bytes(jpeg[:2] + added + jpeg[2:])
    return path


def test_a_jpegs_comments_iptc_and_other_segments_are_kept(tmp_path):
    path = b"8BIM\x07\xd0\x04Path\0\0\0\0\x01x\0"
    caption = b"\x1c\x02\x78\x00\x04Dawn"
    resources = path + b"8BIM\x04\x04\0\0" + struct.pack(">I", len(caption)) + caption
    halves = [(0xFFED, b"Photoshop 3.0\0" + part) for part in (resources[:25], resources[25:])]
    source = jpeg_with(
        tmp_path / "a.jpg", (0xFFFE, b"Reel 4\0"), (0xFFFE, b"Lavc, \xc3\xbc"), *halves, (0xFFE5, b"maker")
    )
    j2kcuda("transcode", source, "a.jph")
    assert_valid(tmp_path / "a.jph")
    result = (tmp_path / "a.jph").read_bytes()
    assert bytes.fromhex("33c7a4d2b81d4723a0baf1a3e097ad38") + caption in result
    assert b"APPD" + halves[0][1] in result
    assert b"APP5maker" in result
    assert b"COM Lavc, \xc3\xbc" in result
    j2kcuda("decode", "a.jph", "back.png")
    assert b"tEXtComment\0Reel 4" in (tmp_path / "back.png").read_bytes()
    j2kcuda("encode", "back.png", "again.jp2")
    assert bytes.fromhex("33c7a4d2b81d4723a0baf1a3e097ad38") + caption in (tmp_path / "again.jp2").read_bytes()
    assert "cannot hold its IPTC, text" in j2kcuda("transcode", source, "bare.j2c", status=1)
    j2kcuda("transcode", jpeg_with(tmp_path / "b.jpg", (0xFFFE, b"Lavc59.37.100\0")), "frame.j2c")


def test_a_bare_codestream_loses_metadata_only_as_video_or_when_asked(tmp_path):
    j2kcuda("encode", png(tmp_path / "a.png", **METADATA), "a.jp2")
    j2kcuda("transcode", "a.jp2", "a.jpg")
    for verb, source in (("encode", "a.png"), ("transcode", "a.jp2"), ("transcode", "a.jpg")):
        assert "bare codestream cannot hold" in j2kcuda(verb, source, f"{source}.j2c", status=1)
        j2kcuda(verb, source, f"{source}.j2c", "--no-strict", status=3)
    video = "filesrc location=a.jpg ! j2kcudatranscode backend=cpu ! image/x-jpc ! filesink location=video.j2c"
    assert launch(video).returncode == 0
    j2kcuda("decode", "video.j2c", "video.png")
    assert EXIF in (tmp_path / "video.png").read_bytes()


def test_merged_layers_get_a_note(tmp_path):
    j2kcuda("encode", ppm(tmp_path / "a.ppm"), "a.jp2", "--layers=5")
    assert "layers are merged" in j2kcuda("transcode", "a.jp2", "a.jph")


@pytest.mark.parametrize(
    "caps",
    [
        "RGB",
        "RGBA",
        "GRAY16_LE",
        "A420",
        "I422_10LE,colorimetry=bt709",
        "GBR_12LE,colorimetry=1:1:14:7",
        "I420,colorimetry=1:4:7:1",
    ],
)
@pytest.mark.parametrize(("coder", "own", "other"), [("classic", "jp2", "jph"), ("ht", "jph", "jp2")])
def test_the_files_of_the_encoder_and_their_transcodes_are_valid(tmp_path, caps, coder, own, other):
    source = f"videotestsrc num-buffers=1 ! video/x-raw,width=64,height=48,format={caps}"
    assert (
        launch(f"{source} ! j2kcudaenc backend=cpu coder={coder} ! image/jp2 ! filesink location=a.{own}").returncode
        == 0
    )
    assert_valid(tmp_path / f"a.{own}")
    j2kcuda("transcode", f"a.{own}", f"b.{other}")
    assert_valid(tmp_path / f"b.{other}")
    assert last_pixel(tmp_path / f"a.{own}", "--srgb") == last_pixel(tmp_path / f"b.{other}", "--srgb")


def test_a_released_file_becomes_valid_and_keeps_its_colours(tmp_path, data):
    sources = [path for path in (data / "released").rglob("*") if path.suffix in (".jp2", ".jph")]
    assert sources
    for source in sources:
        for result in (tmp_path / "a.jp2", tmp_path / "a.jph"):
            j2kcuda("transcode", source, result, "--overwrite", "--verify")
            assert_valid(result)
            j2kcuda("decode", source, "was.pgx", "--srgb")
            j2kcuda("decode", result, "is.pgx", "--srgb")
            assert (tmp_path / "was_0.pgx").read_bytes() == (tmp_path / "is_0.pgx").read_bytes()


def test_a_link_that_leads_nowhere_is_named(tmp_path):
    ppm(tmp_path / "in/a.ppm")
    (tmp_path / "in/reel2").symlink_to(tmp_path / "unmounted")
    assert "reel2: it is a link that leads nowhere" in j2kcuda("encode", "in", "out", status=1)


def test_a_png_chunk_that_is_longer_than_its_file_takes_no_memory(tmp_path):
    whole = png(tmp_path / "a.png").read_bytes()
    (tmp_path / "a.png").write_bytes(whole[:33] + struct.pack(">I4s", 2**31 - 1, b"eXIf") + whole[33:])
    assert "cut short in a chunk" in j2kcuda("encode", "a.png", "a.jp2", status=1)


def test_a_png_with_a_damaged_chunk_or_a_second_picture_fails(tmp_path):
    whole = png(tmp_path / "a.png", **METADATA).read_bytes()
    for content, cause in ((whole.replace(b"MM\0*", b"MM\0+"), "eXIf"), (whole * 2, "more than one picture")):
        (tmp_path / "a.png").write_bytes(content)
        assert cause in j2kcuda("encode", "a.png", "a.jp2", status=1)


def test_exif_in_a_text_chunk_is_kept(tmp_path):
    digits = (b"Exif\0\0" + EXIF).hex()
    png(tmp_path / "a.png", tEXt=f"Raw profile type exif\0\nexif\n      32\n{digits[:20]}\n{digits[20:]}\n".encode())
    j2kcuda("encode", "a.png", "a.jp2")
    assert EXIF in (tmp_path / "a.jp2").read_bytes()


def test_a_jpeg_that_holds_more_than_can_be_kept_fails(tmp_path):
    jpeg = jpeg_with(tmp_path / "a.jpg").read_bytes()

    def with_segment(marker, body):
        return jpeg_with(tmp_path / "a.jpg", (marker, body)).read_bytes()

    entries = b"".join(struct.pack(">HHII", 0xB000 + tag, 7, 1, value) for tag, value in enumerate((0, 2, 50)))
    stereo = b"MPF\0MM\0*\0\0\0\x08\0\x03" + entries + bytes(4) + struct.pack(">I12x", 0x20002) * 2
    for content, cause in (
        (jpeg + bytes(3) + jpeg, "more than one JPEG"),
        (with_segment(0xFFE2, stereo) + jpeg, "more than one JPEG"),
        (with_segment(0xFFE1, b"http://ns.adobe.com/xmp/extension/\0"), "extended XMP"),
        (jpeg[:2] + b"\xff\xfe\0\2" * 500000 + jpeg[2:], "more than 10000 comments"),
    ):
        (tmp_path / "b.jpg").write_bytes(content)
        assert cause in j2kcuda("transcode", "b.jpg", "b.jph", status=1)


def test_a_frame_whose_start_is_damaged_is_reported(tmp_path):
    j2kcuda("encode", ppm(tmp_path / "a.ppm"), "a.j2c")
    frame = (tmp_path / "a.j2c").read_bytes()
    (tmp_path / "two.j2c").write_bytes(frame + b"\0" + frame[1:])
    j2kcuda("transcode", "two.j2c", "two.jph", status=1)
    (tmp_path / "three.j2c").write_bytes(frame + b"\0" + frame[1:] + frame)
    for size in (100, 1001, 10000):
        outcome = launch(f"filesrc location=three.j2c blocksize={size} ! j2kcudadec backend=cpu ! fakesink")
        assert (outcome.stdout + outcome.stderr).count("Frame 1 cannot be decoded") == 1


def test_metadata_makes_the_encoder_write_a_file(tmp_path):
    j2kcuda("encode", png(tmp_path / "a.png", **METADATA), "a.jp2")
    launch("filesrc location=a.jp2 ! j2kcudadec backend=cpu ! j2kcudaenc backend=cpu ! filesink location=b.jp2")
    assert_valid(tmp_path / "b.jp2")
    assert XMP in (tmp_path / "b.jp2").read_bytes()


def test_the_transcoder_pairs_fields_that_come_one_to_a_sample(tmp_path):
    source = "videotestsrc num-buffers=4 ! video/x-raw,format=GRAY8,width=64,height=24,framerate=50/1"
    track = "j2kcudaenc backend=cpu ! capssetter caps=image/x-jpc,height=48"
    decoded = "j2kcudadec backend=cpu ! video/x-raw,height=48,framerate=25/1 ! filesink location=out.raw"
    assert launch(f"{source} ! {track} ! j2kcudatranscode backend=cpu ! {decoded}").returncode == 0
    assert (tmp_path / "out.raw").stat().st_size == 2 * 64 * 48


def ffmpeg(options):
    need("ffmpeg", shutil.which("ffmpeg"), "ffmpeg is not on the path")
    bars = "-v error -f lavfi -i smptebars=s=64x48:r=25:d=0.12"
    assert run("ffmpeg", *bars.split(), *options.split()).returncode == 0


PQ = "-pix_fmt yuv422p -colorspace bt2020nc -color_primaries bt2020 -color_trc smpte2084 -c:v jpeg2000"


@pytest.mark.parametrize("form", ["jp2", "j2k"])
def test_a_tracks_colours_stay_with_its_transcoded_frames(examples, form):
    ffmpeg(f"{PQ} -format {form} t.mxf")
    assert run(examples / "dcp-transcode", "t.mxf", "out").returncode == 0
    assert "YCbCr, limited range, PQ" in j2kcuda("info", "out/000000.jph")
    launch("filesrc location=t.mxf ! j2kmxfdemux ! j2kcudatranscode ! image/x-jpc ! multifilesink location=%d.j2c")
    assert "YCbCr, limited range, PQ" in j2kcuda("info", "0.j2c")


def test_each_field_becomes_a_valid_file(tmp_path, examples):
    source = "videotestsrc num-buffers=2 ! video/x-raw,format=Y42B,width=64,height=48,interlace-mode=interleaved"
    launch(f"{source} ! j2kcudaenc backend=cpu fields=2 ! mxfmux ! filesink location=t.mxf")
    assert run(examples / "dcp-transcode", "t.mxf", "out").returncode == 0
    assert len([assert_valid(path) for path in tmp_path.glob("out/*")]) == 4
    assert "another kind" in run(examples / "to-png", "out/000000.jph", "out/000001.jph").stderr


def test_matroskas_labels_are_obeyed():
    ffmpeg(f"{PQ} -vf setfield=bff -field_order bb -aspect 16:9 t.mkv")
    caps = gstreamer.run("filesrc location=t.mkv ! decodebin")[0].caps
    for label in ("bt2100-pq", "pixel-aspect-ratio=(fraction)4/3", "bottom-field-first", "height=(int)48"):
        assert label in caps


def test_ffmpegs_op_atom_plays_with_no_warning(tmp_path, examples):
    ffmpeg("-pix_fmt yuv422p -c:v jpeg2000 -f mxf_opatom t.mxf")
    assert run(examples / "imf-to-frames", "t.mxf", "out").returncode == 0
    assert len(names(tmp_path / "out")) == 3


@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
def test_the_shape_of_pixels_is_kept(tmp_path, name):
    ffmpeg(f"-frames:v 1 -vf setsar=2/1 {name}")
    j2kcuda("encode", name, "a.jp2")
    j2kcuda("decode", "a.jp2", "b.png")
    across, down = struct.unpack_from(">II", (tmp_path / "b.png").read_bytes().split(b"pHYs")[1])
    assert across / down == pytest.approx(2, 0.001)


def test_a_jpeg_of_limited_range_is_labelled_so():
    ffmpeg("-frames:v 1 -pix_fmt yuv420p -strict -1 -color_range tv a.jpg")
    j2kcuda("encode", "a.jpg", "a.jph", "--verify")
    assert "limited range" in j2kcuda("info", "a.jph")


def test_files_of_other_kinds_are_counted(tmp_path):
    ppm(tmp_path / "in/a.ppm"), ppm(tmp_path / "in/b.tif")
    assert "1 named *.tif" in j2kcuda("encode", "in", "out")
