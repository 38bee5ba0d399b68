"""Patterns and lists as the input of the command, and frames as that of the scripts."""

import os
from pathlib import Path

import pytest
from stills import j2kcuda, last_pixel, names, png, run


@pytest.fixture(autouse=True)
def frames(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    """shot/f8.j2c to shot/f11.j2c, each as red as its number."""
    monkeypatch.chdir(tmp_path)
    for number in range(8, 12):
        png(tmp_path / f"png/f{number}.png", bytes([number, 0, 0]))
    j2kcuda("encode", "png/f%d.png", "shot", "--extension", "j2c")


def results(folder: str) -> list[str]:
    return [name for name in names(Path(folder)) if not Path(name).name.startswith(".")]


def test_a_pattern_takes_its_range_and_names_its_gaps(backend: str) -> None:
    os.remove("shot/f10.j2c")
    printed = j2kcuda("transcode", "shot/f%d.j2c", "out", "--first-number=9", "--verify", status=1, backend=backend)
    assert "shot/f10.j2c: it is missing" in printed
    assert "2 written, 0 skipped as done, 1 failed" in printed
    assert results("out") == ["f11.j2c", "f9.j2c"]
    assert last_pixel(Path("out/f11.j2c")) == [11, 0, 0]


@pytest.mark.parametrize(("verb", "lost"), [("transcode", "shot/f10.j2c"), ("encode", "png/f10.png")])
def test_a_gap_in_a_folder_fails_by_name(verb: str, lost: str) -> None:
    folder = Path(lost).parent
    assert "missing" not in j2kcuda(verb, folder, "whole")
    os.remove(lost)
    printed = j2kcuda(verb, folder, "out", status=1)
    assert f"{lost}: it is missing" in printed
    assert "3 written, 0 skipped as done, 1 failed" in printed
    assert "3 skipped as done, 0 failed" in j2kcuda(verb, folder, "out", "--allow-gaps")


def test_a_cameras_folder_is_no_sequence() -> None:
    for number in (1, 2, 3, 5):
        j2kcuda("transcode", "shot/f8.j2c", f"card/IMG_{number:04}.jpg")
        j2kcuda("transcode", "shot/f8.j2c", f"film/out_{number:04}.jpg")
    assert "4 written" in j2kcuda("transcode", "card", "out")
    assert "4 written" in j2kcuda("transcode", "out", "again")
    assert "out_0004.jpg: it is missing" in j2kcuda("transcode", "film", "frames", status=1)


def test_a_pipe_replaces_no_result_of_another_source() -> None:
    def through_pipe(source: str) -> int:
        return run("sh", "-c", f"cat {source} | j2kcuda transcode /dev/stdin out.jph --backend cpu").returncode

    assert [through_pipe(f"shot/f{number}.j2c") for number in (8, 8, 9)] == [0, 0, 1]
    assert last_pixel(Path("out.jph")) == [8, 0, 0]


def test_a_long_gap_is_one_failure() -> None:
    printed = j2kcuda("transcode", "shot/f%d.j2c", "out", "--last-number=2000000000", status=1)
    assert "shot/f12.j2c: it is missing, and so is each file up to shot/f2000000000.j2c (1999999989 in all)" in printed


def test_a_list_keeps_the_folders_that_tell_its_files_apart() -> None:
    j2kcuda("encode", "png/f9.png", "other/f8.j2c")
    os.mkfifo("shot/pipe.j2c")
    Path("list.txt").write_text("shot/f8.j2c\r\nshot/gone.j2c\r\nother/f8.j2c\r\n./shot/f8.j2c\r\nshot/pipe.j2c\r\n")
    printed = j2kcuda("transcode", "list.txt", "out", status=1)
    assert "shot/gone.j2c: cannot be read" in printed
    assert "shot/pipe.j2c: it is no regular file" in printed
    assert "2 written, 0 skipped as done, 2 failed" in printed
    assert results("out") == ["other/f8.j2c", "shot/f8.j2c"]


def test_a_list_that_lies_elsewhere_may_count_from_the_current_folder() -> None:
    Path("png/list.txt").write_text("shot/f8.j2c\nshot/f9.j2c\n")
    j2kcuda("transcode", "png/list.txt", "out")
    assert results("out") == ["f8.j2c", "f9.j2c"]


def test_a_sequence_replaces_no_source_and_needs_a_folder() -> None:
    before = Path("shot/f8.j2c").read_bytes()
    assert "would replace a source" in j2kcuda("transcode", "shot/f%d.j2c", "shot", "--overwrite", status=1)
    assert Path("shot/f8.j2c").read_bytes() == before
    for output in ("out.jph", "out/%04d.jph", "png/f8.png"):
        assert "must be a folder" in j2kcuda("transcode", "shot/f%d.j2c", output, status=2)
    assert "are for a pattern" in j2kcuda("transcode", "shot", "out", "--first-number=1", status=2)
    assert not Path("out").exists()
    assert "no file matches" in j2kcuda("transcode", "shot/g%d.j2c", "out", status=1)


@pytest.mark.parametrize("location", ["shot", "shot/f%d.j2c", "list.txt"])
def test_a_script_takes_frames(examples: Path, location: str) -> None:
    Path("list.txt").write_text("".join(f"shot/f{number}.j2c\n" for number in range(8, 12)))
    outcome = run(examples / "dcp-transcode", location, "out")
    assert outcome.returncode == 0, outcome.stderr
    assert [last_pixel(Path("out", name))[0] for name in results("out")] == [8, 9, 10, 11]
    assert "4 frames, 4 black" in run(examples / "black-and-frozen", location).stdout


def test_a_script_names_a_missing_frame_and_renumbers_nothing(examples: Path) -> None:
    os.remove("shot/f9.j2c")
    outcome = run(examples / "dcp-transcode", "shot", "out")
    assert outcome.returncode == 1
    assert "shot/f9.j2c: it is missing" in outcome.stderr
    assert results("out") == []
    assert "shot/f9.j2c: it is missing" in run(examples / "quality-report", "shot").stdout
    assert run(examples / "dcp-to-proxy", "shot", "out.mov").returncode == 3


def test_a_script_takes_the_rate_of_frames(examples: Path) -> None:
    outcome = run(examples / "video-to-dci", "shot/f1%d.j2c", "out", "--framerate", "25")
    assert "25 frames a second" in outcome.stdout
    assert len(results("out")) == 2
    assert "a rate of its own" in run(examples / "dcp-transcode", "png", "more", "--framerate=25").stderr
