"""contribution-send and contribution-receive, on loopback."""

import contextlib
import signal
import socket
import subprocess
import time

import gst_inspect
import pytest

PICTURE = (
    "video/x-raw,width=64,height=32,framerate=30000/1001,interlace-mode=interleaved,field-order=bottom-field-first"
)


def free_port():
    """With the next but one free too."""
    while True:
        with socket.socket(type=socket.SOCK_DGRAM) as first, socket.socket(type=socket.SOCK_DGRAM) as second:
            first.bind(("127.0.0.1", 0))
            with contextlib.suppress(OSError, OverflowError):
                second.bind(("127.0.0.1", first.getsockname()[1] + 2))
                return str(first.getsockname()[1])


@contextlib.contextmanager
def running(*command):
    with subprocess.Popen(command) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for_data(files, *processes):
    deadline = time.monotonic() + 60
    while not all(each.exists() and each.stat().st_size > 60_000 for each in files):
        assert all(each.poll() is None for each in processes) and time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("transport", ["rtp", "ts", "srt"])
def test_interlace_the_frame_rate_and_sound_arrive(tmp_path, examples, transport):
    if transport == "srt" and not gst_inspect.has("srtsrc"):
        pytest.skip("GStreamer's SRT plugin is not installed")
    link = transport, "127.0.0.1", free_port()
    pictures, sound = tmp_path / "pictures", tmp_path / "sound"
    # A frame with other caps would stop the receiver.
    sinks = f"{PICTURE} ! filesink location={pictures} --sound audio/x-raw,format=S16LE ! filesink location={sound}"
    sources = f"videotestsrc is-live=true ! {PICTURE} --sound audiotestsrc is-live=true wave=square volume=0.5"
    with (
        running(examples / "contribution-receive", *link, *sinks.split()) as receiver,
        running(examples / "contribution-send", *link, "1000", *sources.split()) as sender,
    ):
        wait_for_data([pictures, sound], receiver, sender)
    assert all(abs(abs(sample) - 16384) <= 2 for sample in memoryview(sound.read_bytes()[:60_000]).cast("h"))


@pytest.mark.parametrize("transport", ["rtp", "ts"])
def test_a_receiver_that_wants_sound_shows_a_silent_sender_and_stops(tmp_path, examples, transport):
    link, pictures = (transport, "127.0.0.1", free_port()), tmp_path / "pictures"
    # These frames' stamps are uneven, as a camera's are.
    uneven = "identity drop-probability=0.2"
    sinks = f"{PICTURE} ! filesink location={pictures} --sound fakesink"
    source = f"videotestsrc is-live=true ! {PICTURE} ! {uneven}"
    with (
        running(examples / "contribution-receive", *link, *sinks.split()) as receiver,
        running(examples / "contribution-send", *link, "1000", *source.split()) as sender,
    ):
        wait_for_data([pictures], receiver, sender)
        receiver.send_signal(signal.SIGINT)
        assert receiver.wait(60) == 0


def test_srt_delivers_the_last_frame(tmp_path, examples):
    if not gst_inspect.has("srtsrc"):
        pytest.skip("GStreamer's SRT plugin is not installed")
    link, pictures = ("srt", "127.0.0.1", free_port()), tmp_path / "pictures"
    source = f"videotestsrc is-live=true num-buffers=25 ! {PICTURE}"
    sink = f"filesink buffer-mode=unbuffered location={pictures}"
    with running(examples / "contribution-receive", *link, *sink.split()) as receiver:
        while not pictures.exists():
            assert receiver.poll() is None
            time.sleep(0.05)
        subprocess.run([examples / "contribution-send", *link, "1000", *source.split()], timeout=60, check=True)
    assert pictures.stat().st_size == 25 * 64 * 32 * 4


@pytest.mark.parametrize("address", ["127.0.0.1 ! fakesink", "127.0.0.1?mode=listener"])
def test_an_address_is_only_an_address(examples, address):
    command = [examples / "contribution-send", "srt", address, "5000", "1000", "videotestsrc"]
    assert subprocess.run(command, capture_output=True, timeout=60, check=False).returncode == 2
