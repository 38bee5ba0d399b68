"""What the command and the scripts do with files that are there already."""

import os
import shutil
import subprocess

import pytest
from stills import j2kcuda, last_pixel, names, png, ppm, run
from video import launch


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("content", [b"", b"a stranger's file"])
def test_an_unknown_file_is_replaced_only_when_asked(tmp_path, content):
    source, result = ppm(tmp_path / "a.ppm"), tmp_path / "a.jp2"
    result.write_bytes(content)
    for options in ([], ["--verify"]):
        assert "left alone" in j2kcuda("encode", source, result, *options, status=1)
        assert result.read_bytes() == content
    assert "1 written" in j2kcuda("encode", source, result, "--overwrite")


def test_done_means_made_from_this_source_with_these_options(tmp_path):
    source, result = ppm(tmp_path / "a.ppm"), tmp_path / "a.jp2"
    assert "1 written" in j2kcuda("encode", source, result, "--quality=5")
    assert "1 skipped" in j2kcuda("encode", source, result, "--quality=5")
    assert "1 written" in j2kcuda("encode", source, result, "--verify")
    os.utime(ppm(source, seed=1), (0, 0))
    assert "1 written" in j2kcuda("encode", source, result)
    assert "was made from" in j2kcuda("encode", ppm(tmp_path / "b.ppm", seed=2), result, status=1)
    result.write_bytes(result.read_bytes() + b"edited")
    assert "left alone" in j2kcuda("encode", source, result, status=1)


def test_the_record_has_its_documented_form(tmp_path):
    j2kcuda("encode", ppm(tmp_path / 'a "b".ppm'), "a.jph", "--quality=50")
    lines = (tmp_path / ".a.jph.j2kcuda").read_text().splitlines()
    assert lines[:2] == ["j2kcuda record 1", f'source "{tmp_path}/a \\"b\\".ppm"']
    assert [line.split()[0] for line in lines[2:]] == ["source-xxh128", "options", "result-xxh128", "exact"]
    assert "quality=50" in lines[3]


def test_a_result_with_no_record_is_accepted_only_when_verified(tmp_path):
    ppm(tmp_path / "in/a.ppm"), ppm(tmp_path / "in/b.ppm", seed=1)
    j2kcuda("encode", "in", "out")
    j2kcuda("encode", "in/b.ppm", "out/b.jp2", "--quality=90")
    for record in tmp_path.glob("out/.*"):
        record.unlink()
    before = [path.read_bytes() for path in sorted(tmp_path.glob("out/*.jp2"))]
    assert "0 skipped as done, 2 failed" in j2kcuda("encode", "in", "out", status=1)
    assert "1 skipped as done, 1 failed" in j2kcuda("encode", "in", "out", "--verify", status=1)
    assert "1 skipped as done, 1 failed" in j2kcuda("encode", "in", "out", status=1)
    assert before == [path.read_bytes() for path in sorted(tmp_path.glob("out/*.jp2"))]


def test_nothing_replaces_a_source(tmp_path):
    j2kcuda("encode", ppm(tmp_path / "a.ppm"), "p/s/f.j2c")
    j2kcuda("encode", ppm(tmp_path / "b.ppm", seed=1), "p/s/s/f.j2c")
    source = tmp_path / "p/s/f.j2c"
    before = source.read_bytes()
    (tmp_path / "link.png").symlink_to(source)
    assert "would replace a source" in j2kcuda("transcode", "p/s", "p", "--overwrite", status=1)
    assert "are the same" in j2kcuda("transcode", source, source, "--overwrite", status=2)
    assert "would replace" in j2kcuda("decode", source, "link.png", status=1)
    assert source.read_bytes() == before


def test_two_shots_are_not_mixed_in_a_folder(tmp_path):
    for index in range(3):
        ppm(tmp_path / f"long/{index}.ppm", seed=index)
    ppm(tmp_path / "short/0.ppm", seed=9)
    j2kcuda("encode", "long", "out")
    for options in ([], ["--overwrite"]):
        assert "would be mixed" in j2kcuda("encode", "short", "out", *options, status=1)
    (tmp_path / "long").rename(tmp_path / "moved")
    assert "3 skipped" in j2kcuda("encode", "moved", "out")


def test_a_shorter_render_is_not_mixed_with_the_longer_one(tmp_path):
    frames = [ppm(tmp_path / f"shot/{index}.ppm", seed=index) for index in range(3)]
    j2kcuda("encode", "shot", "out")
    ppm(frames[0], seed=8)
    assert "1 written, 2 skipped" in j2kcuda("encode", "shot", "out")
    frames[2].unlink()
    assert "2 skipped" in j2kcuda("encode", "shot", "out")
    ppm(frames[0], seed=9)
    assert "2.jp2 would stay" in j2kcuda("encode", "shot", "out", status=1)
    for record in tmp_path.glob("out/.*"):
        record.unlink()
    assert "2.jp2 would stay" in j2kcuda("encode", "shot", "out", "--overwrite", status=1)


def test_two_shots_at_once_are_not_mixed(tmp_path):
    for index in range(60):
        ppm(tmp_path / f"a/{index}.ppm", seed=index), ppm(tmp_path / f"b/{index}.ppm", seed=-1 - index)
    runs = [subprocess.Popen(["j2kcuda", "encode", shot, "out", "--backend=cpu"]) for shot in "ab"]
    assert sorted(process.wait(120) for process in runs) == [0, 1]
    assert len({record.read_text().split("/")[-2] for record in tmp_path.glob("out/.*")}) == 1


def test_decode_leaves_other_numbered_files(tmp_path):
    j2kcuda("encode", ppm(tmp_path / "a.ppm"), "a.jp2")
    (tmp_path / "scan_3.pgx").write_text("mine")
    assert "scan_3.pgx was there before" in j2kcuda("decode", "a.jp2", "scan.pgx")
    assert (tmp_path / "scan_3.pgx").read_text() == "mine"


def test_two_runs_at_once_leave_every_result(tmp_path):
    j2kcuda("encode", ppm(tmp_path / "a.ppm"), "in/0.j2c")
    for index in range(1, 100):
        shutil.copy("in/0.j2c", f"in/{index}.j2c")
    runs = [subprocess.Popen(["j2kcuda", "transcode", "in", "out", "--backend=cpu"]) for _ in range(2)]
    assert [process.wait(120) for process in runs] == [0, 0]
    assert len(names(tmp_path / "out")) == 200
    assert "100 skipped" in j2kcuda("transcode", "in", "out", "--verify")


def test_a_script_leaves_whole_outputs_or_none(tmp_path, examples):
    assert (
        launch("videotestsrc num-buffers=3 ! j2kcudaenc backend=cpu ! mxfmux ! filesink location=t.mxf").returncode == 0
    )
    assert run(examples / "dcp-transcode", "t.mxf", "100% out").returncode == 0
    assert names(tmp_path / "100% out") == ["000000.jph", "000001.jph", "000002.jph"]
    assert "holds frames already" in run(examples / "dcp-transcode", "t.mxf", "100% out").stderr
    (tmp_path / "bad.mxf").write_bytes(bytes(100000))
    (tmp_path / "old.mov").write_bytes(b"old")
    assert run(examples / "dcp-to-proxy", "bad.mxf", "old.mov").returncode == 1
    assert (tmp_path / "old.mov").read_bytes() == b"old"
    assert not list(tmp_path.rglob(".part*"))


def test_a_sequence_keeps_its_numbers_and_its_16_bits(tmp_path, examples):
    for index in (8, 9, 10):
        png(tmp_path / f"50% shot/f{index:03}.png", bytes([192, index, 64, 1, 16, 2]))
    assert run(examples / "sequence-to-ht", "50%% shot/f%03d.png", "out", 8).returncode == 0
    assert names(tmp_path / "out") == ["000008.jph", "000009.jph", "000010.jph"]
    assert last_pixel(tmp_path / "out/000010.jph") == [0xC00A, 0x4001, 0x1002]


@pytest.mark.parametrize("fault", [os.remove, lambda path: os.truncate(path, 400)])
def test_a_gap_or_a_cut_file_in_a_sequence_is_named(tmp_path, examples, fault):
    for index in range(4):
        png(tmp_path / f"in/{index}.png")
    fault("in/2.png")
    outcome = run(examples / "sequence-to-ht", "in/%d.png", "out")
    assert outcome.returncode == 1
    assert "in/2.png" in outcome.stderr
    assert names(tmp_path / "out") == []


def test_video_to_dci_keeps_every_frame(tmp_path, examples):
    video = "videotestsrc num-buffers=4 pattern=black ! video/x-raw,width=64,height=48,framerate=60/1"
    assert launch(f"{video} ! jpegenc ! qtmux ! filesink location=in.mov").returncode == 0
    assert "60 frames a second" in run(examples / "video-to-dci", "in.mov", "out").stdout
    assert len(names(tmp_path / "out")) == 4
