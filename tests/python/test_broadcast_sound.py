"""Transport streams whose sound is absent, late, or longer than their pictures."""

import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from broadcast import DECODER, PERIOD, TS, coded, data_of, demux, feeding, joined, looped, mux, noise, stored
from gstreamer import SECOND, Buffer, Pipeline, error_of, run, sink, source

RAW_PADS = "d. ! video/x-raw", "d. ! audio/x-raw"
SOUND = "audio/x-raw,format=S16LE,rate=48000,channels=2,layout=interleaved"


def launch(description):
    """Its sinks wait for each other at the start, as real ones do. Returns what it printed."""
    done = subprocess.run(["gst-launch-1.0", *description.split()], capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def silent():
    return joined(mux(coded(), buffers=looped(coded(), 80))[0])


@pytest.fixture(scope="module")
def with_sound():
    stream, samples = mux(coded(), sounds=[noise(160, "S16LE")], buffers=looped(coded(), 80))
    return joined(stream), samples


def play(folder, start, demuxer="j2ktsdemux", pads=("d.video", "d.audio_0")):
    said = launch(
        f"{start} ! {demuxer} name=d {pads[0]} ! queue ! filesink location={folder}/pictures "
        f"{pads[1]} ! queue ! filesink location={folder}/sound"
    )
    return (folder / "pictures").read_bytes(), (folder / "sound").read_bytes(), said


@pytest.mark.parametrize("pushed", ["", "! queue"])
def test_a_named_pad_holds_nothing_up_in_a_silent_stream(tmp_path, silent, pushed):
    pictures, sound, said = play(tmp_path, f"{stored(tmp_path, silent)} {pushed}")
    assert (pictures, sound) == (joined(looped(coded(), 80)), b"")
    assert "no SMPTE 302M sound for the pad audio_0" in said


@pytest.mark.parametrize("pushed", ["", "! queue"])
def test_a_named_pad_gets_sound_that_joins_later(tmp_path, silent, with_sound, pushed):
    pictures, sound, _ = play(tmp_path, f"{stored(tmp_path, silent + with_sound[0])} {pushed}")
    assert (pictures, sound) == (2 * joined(looped(coded(), 80)), with_sound[1])


def test_decodebin_plays_a_silent_file_that_is_joined_to_one_with_sound(tmp_path, silent, with_sound):
    file = stored(tmp_path, silent + with_sound[0])
    pictures, sound, _ = play(tmp_path, file, "decodebin", RAW_PADS)
    assert (len(pictures), sound) == (160 * 32 * 16 * 4, with_sound[1])
    said = launch(f"{file} ! queue ! decodebin ! video/x-raw ! filesink location={tmp_path}/pushed")
    assert (tmp_path / "pushed").read_bytes() == pictures and "name the pad audio_0" in said


def test_listed_sound_may_start_late(tmp_path):
    frames, late = coded(), Buffer(bytes(range(256)) * 30, 70 * PERIOD)
    with Pipeline(f"{feeding(frames)} ! j2ktsmux name=m ! {sink()} {source(SOUND, 'sound')} ! m.audio_0") as sender:
        sender.feed(looped(frames, 80))
        sender.feed([late], "sound")
        file = stored(tmp_path, joined(sender.pull()))
    _, sound, said = play(tmp_path, file)
    assert sound == late.data and "WARNING" not in said
    launch(f"{file} ! j2ktsdemux name=d d.audio_0 ! wavenc ! filesink location={tmp_path}/a.wav")
    assert late.data in (tmp_path / "a.wav").read_bytes()


def test_pictures_may_start_late(tmp_path):
    late = [Buffer(each.data, each.pts + 3 * SECOND) for each in coded()]
    stream, samples = mux(coded(), sounds=[noise(160, "S16LE")], buffers=late)
    file = stored(tmp_path, joined(stream))
    pictures = joined(run(f"{feeding(coded())} ! {DECODER}", late))
    for demuxer, pads in {"j2ktsdemux": ("d.video ! j2kcudadec", "d.audio_0"), "decodebin": RAW_PADS}.items():
        assert play(tmp_path, file, demuxer, pads)[:2] == (pictures, samples)


def test_a_stream_keeps_its_pad_when_another_goes(tmp_path):
    both, _, second = mux(coded(), sounds=[noise(8, "S16LE"), noise(8, "S24LE", 4)])
    only = run(f"{noise(8, 'S24LE', 4)} ! m.audio_1 {feeding(coded())} ! j2ktsmux name=m", coded())
    first, kept = demux(stored(tmp_path, joined(both + only)), ["audio_0", "audio_1"])
    assert (len(joined(first)), len(joined(kept))) == (8 * 960 * 4, 2 * len(second))


@pytest.mark.parametrize("ours_is_first", [False, True])
def test_files_of_two_muxers_may_be_joined(tmp_path, with_sound, ours_is_first):
    frames = coded("", "profile=broadcast bitrate=2000")
    theirs = joined(run(f"{feeding(frames)} ! mpegtsmux", looped(frames, 80)))
    file = stored(tmp_path, with_sound[0] + theirs if ours_is_first else theirs + with_sound[0])
    with Pipeline(f"{file} ! j2ktsdemux name=d d.video ! {sink()}") as playing:
        video = playing.pull()
        assert (len(video), video[0].pts) == (160, 0)
        assert playing.duration() == pytest.approx(video[-1].pts + PERIOD, abs=1000)
        assert video[-1].pts == pytest.approx(159 * PERIOD, abs=3 * PERIOD)
        assert playing.seek(video[140].pts, video[142].pts) and data_of(playing.pull()) == data_of(video[140:142])


def test_the_duration_and_seeks_cover_sound_that_outlasts_the_pictures(tmp_path):
    stream, samples = mux(coded(), sounds=[noise(51, "S16LE")])
    file = stored(tmp_path, joined(stream))
    with Pipeline(f"{file} ! j2ktsdemux name=d d.video ! {sink()} d.audio_0 ! {sink('s')}") as playing:
        assert len(playing.pull()) == 4 and joined(playing.pull("s")) == samples
        assert playing.duration() == 51 * SECOND // 50
        assert playing.seek(SECOND // 2, 2 * SECOND)
        assert joined(playing.pull("s")) == samples[24_000 * 4 :]


def test_the_muxer_names_a_pad_that_nothing_feeds():
    """At the other stream's end, and when too much of that waits."""
    frames = coded()
    with ThreadPoolExecutor(4) as threads:
        no_sound = f"identity ! m.audio_0 {feeding(frames)} ! j2ktsmux name=m"
        errors = [threads.submit(error_of, no_sound, looped(frames, count)) for count in (4, 80)]
        errors += [threads.submit(error_of, f"{noise(count)} ! m.audio_0 j2ktsmux name=m") for count in (4, 400)]
    named = [re.search(r"nothing feeds the pad (\w+)", each.result())[1] for each in errors]
    assert named == ["audio_0", "audio_0", "video", "video"]


def test_the_muxer_warns_of_sound_that_ends_empty():
    frames = coded()
    with Pipeline(f"{feeding(frames)} ! j2ktsmux name=m ! {sink()} {noise(0)} ! m.audio_0") as sender:
        sender.feed(frames)
        assert data_of(demux(source(TS), buffers=sender.pull())[0]) == data_of(frames)
        assert sender.warnings == ["No sound has come to the pad audio_0."]


def test_stamps_leave_room_for_live_sound_that_comes_in_long_buffers():
    def lead_of(samples):
        """From the first packet's time to the first frame's."""
        picture = "videotestsrc is-live=true num-buffers=8 ! video/x-raw,width=32,height=16,framerate=25/1"
        sound = f"audiotestsrc is-live=true num-buffers=1 samplesperbuffer={samples} ! {SOUND}"
        with Pipeline(f"{picture} ! j2kcudaenc backend=cpu ! j2ktsmux name=m ! {sink()} {sound} ! m.audio_0") as sender:
            stream = sender.pull()
        return demux(source(TS), buffers=stream)[0][0].pts - stream[0].pts

    assert lead_of(14_400) == pytest.approx(2 * PERIOD + 3 * SECOND // 10, abs=PERIOD // 4)
