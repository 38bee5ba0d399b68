"""j2ktsmux and j2ktsdemux, against each other, the wire format, FFmpeg and the stock elements."""

import itertools
import random
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from broadcast import (
    BOTTOM_FIRST,
    DECODER,
    PERIOD,
    TOP_FIRST,
    TS,
    assert_only_flagged_frames_are_wrong,
    bad_network,
    caps_of,
    coded,
    codestreams,
    data_of,
    demux,
    feeding,
    joined,
    looped,
    mux,
    noise,
    stored,
)
from gstreamer import SECOND, Buffer, Pipeline, error_of, run, sink, source

VIDEO_PID, PCR_PID, PMT_PID = 0x101, 0x100, 0x20
CLOCK_PERIOD = 300 << 33


@pytest.fixture
def ffmpeg(ffmpeg_9):
    return lambda options: subprocess.check_output([ffmpeg_9, "-v", "error", *options.split()], timeout=120)


def packets_of(data):
    return [data[at : at + 188] for at in range(0, len(data), 188)]


def pid_of(packet):
    return (packet[1] & 31) << 8 | packet[2]


def pcr_of(packet):
    field = int.from_bytes(packet[6:12])
    return (field >> 15) * 300 + (field & 511)


def with_checksum(section):
    remainder = 0xFFFFFFFF
    for bit in f"{int.from_bytes(section):0{8 * len(section)}b}":
        remainder = (remainder << 1 ^ (0x04C11DB7 if remainder >> 31 != int(bit) else 0)) & 0xFFFFFFFF
    return section + remainder.to_bytes(4)


def shifted(data, ticks):
    """With all its PCRs and stamps later by so many 27 MHz ticks."""
    packets = [bytearray(each) for each in packets_of(data)]
    for packet in packets:
        if pid_of(packet) == PCR_PID:
            base, rest = divmod((pcr_of(packet) + ticks) % CLOCK_PERIOD, 300)
            packet[6:12] = (base << 15 | 0x7E00 | rest).to_bytes(6)
        elif pid_of(packet) >= VIDEO_PID and packet[1] & 0x40:
            at = packet.index(b"\0\0\1\xbd") + 9
            old = int.from_bytes(packet[at : at + 5])
            new = ((old >> 33 & 7) << 30 | (old >> 17 & 0x7FFF) << 15 | old >> 1 & 0x7FFF) + ticks // 300
            packet[at : at + 5] = (
                0x2100010001 | (new >> 30 & 7) << 33 | (new >> 15 & 0x7FFF) << 17 | (new & 0x7FFF) << 1
            ).to_bytes(5)
    return b"".join(packets)


def descriptor_of(data):
    pmt = next(each for each in packets_of(data) if pid_of(each) == PMT_PID)
    assert (pmt[17], pmt[22]) == (0x21, 0x32)
    return pmt[24 : 24 + pmt[23]]


@pytest.mark.parametrize("fields", ["", TOP_FIRST, BOTTOM_FIRST])
def test_pictures_and_sound_come_back(tmp_path, fields):
    frames = coded(fields + ",colorimetry=bt709", "profile=broadcast bitrate=2000")
    stream, *sounds = mux(frames, sounds=[noise(10, "S16LE"), noise(8, "S24LE", 8), noise(8, "S20LE", 4)])
    rsiz = int.from_bytes(frames[0].data[6:8])
    height, scan = (8, 0x7F) if fields else (16, 0x3F)
    assert descriptor_of(joined(stream)) == struct.pack(
        ">HIIIIHHBB", rsiz, 32, height, 200_000_000, 1250, 1, 25, 3, scan
    )
    video, *received = demux(stored(tmp_path, joined(stream)), ["video", "audio_0", "audio_1", "audio_2"])
    assert [(each.data, each.pts) for each in video] == [(each.data, each.pts) for each in frames]
    for name in ("field-order", "interlace-mode", "framerate", "colorimetry", "height", "fields"):
        assert caps_of(video[0]).get(name) == caps_of(frames[0]).get(name)
    widened = (int.from_bytes(sounds[2][at : at + 3], "little") << 4 & 0xFFFFFF for at in range(0, len(sounds[2]), 3))
    assert list(map(joined, received)) == [*sounds[:2], b"".join(each.to_bytes(3, "little") for each in widened)]
    assert [each.pts for each in received[0]] == [i * PERIOD for i in range(5)]
    assert [each.timecode for each in video][3].replace(".", ":") == "00:00:00:03"


@pytest.mark.parametrize(("flags", "order"), [(1 << 20, "bottom"), (3 << 20, "top")])
def test_a_field_order_that_only_the_buffers_state_comes_back(flags, order):
    raw = source("video/x-raw,format=GRAY8,width=16,height=8,framerate=25/1,interlace-mode=interleaved")
    rows = (b"\0" * 16 + b"\xff" * 16) * 4
    (back,) = run(f"{raw} ! j2kcudaenc backend=cpu ! j2ktsmux ! j2ktsdemux ! {DECODER}", [Buffer(rows, 0, flags=flags)])
    assert (back.data, caps_of(back)["field-order"]) == (rows, f"{order}-field-first")


def test_hdr_and_timecode_come_back():
    hdr = {
        "colorimetry": "bt2100-hlg",
        "mastering-display-info": "34000:16000:13250:34500:7500:3000:15635:16450:10000000:50",
        "content-light-level": "1000:400",
    }
    raw = "video/x-raw,format=I422_10LE,width=32,height=16,framerate=50/1"
    fields = "".join(f",{name}=(string){value}" for name, value in hdr.items())
    stamper = "timecodestamper set=always set-internal-timecode=10:20:30:49"
    start = f"videotestsrc num-buffers=2 ! {raw}{fields} ! {stamper} ! j2kcudaenc backend=cpu coder=ht ! j2ktsmux"
    body = descriptor_of(joined(run(start)))
    assert body[:2] == b"\xc0\x00" and body[22:28] == bytes([0x20, 0x3F, 9, 18, 9, 0x7F])
    assert struct.unpack(">8HIIHH", body[28:]) == (
        13250,
        34500,
        7500,
        3000,
        34000,
        16000,
        15635,
        16450,
        10**7,
        50,
        1000,
        400,
    )
    (video,) = demux(start)
    assert caps_of(video[0]).items() >= hdr.items()
    assert [each.timecode for each in video] == ["10:20:30:49", "10:20:31:00"]


def test_stripes_come_back_as_one_picture():
    stripes = [Buffer(each.data, i // 2 * PERIOD) for i, each in enumerate(coded())]
    start = source("image/x-jpc-striped,num-stripes=2,height=32,framerate=25/1")
    stream = run(f"{start} ! j2ktsmux", stripes)
    body = descriptor_of(joined(stream))
    assert body[6:10] == (32).to_bytes(4) and body[22] == 0x80 and body[28:] == b"\1\0\x10"
    assert data_of(demux(source(TS), buffers=stream)[0]) == data_of(stripes)
    assert data_of(run(f"{source(TS)} ! j2ktsdemux ! {DECODER}", stream)) == data_of(
        run(f"{start} ! {DECODER}", stripes)
    )


@pytest.mark.parametrize(("bitrate", "rate"), [(0, 25), (0, 2), (1000, 25), (30001, 25), (5000, 2)])
def test_datagrams_are_paced_and_pcrs_are_close(bitrate, rate):
    # The third frame is missing.
    frames = [Buffer(each.data, i * SECOND // rate) for i, each in enumerate(coded(count=6)) if i != 2]
    stream = run(f"{source(f'image/x-jpc,framerate={rate}/1')} ! j2ktsmux bitrate={bitrate}", frames)
    assert {len(each.data) for each in stream} == {7 * 188}
    assert all(a.pts < b.pts for a, b in itertools.pairwise(stream))
    pcrs = [(i, pcr_of(each)) for i, each in enumerate(packets_of(joined(stream))) if pid_of(each) == PCR_PID]
    assert all(0 < b - a <= 27_000 * 40 for (_, a), (_, b) in itertools.pairwise(pcrs))
    if bitrate:
        assert all(abs(pcr - i * 188 * 8 * 27_000 / bitrate) <= 1 for i, pcr in pcrs)
        assert len(stream) == pytest.approx(bitrate * 1000 * 6 / rate / 8 / 1316, abs=1)
    assert data_of(demux(source(TS), buffers=stream)[0]) == data_of(frames)


def test_a_frame_is_spread_over_half_its_period():
    stream = mux(coded(size="width=128,height=64")[:1])[0]
    assert PERIOD // 4 < stream[-1].pts - stream[0].pts < PERIOD


def test_pcrs_stay_close_before_a_late_frame():
    frames = [Buffer(each.data, i * SECOND // 15 + i % 2 * 25_000_000) for i, each in enumerate(coded())]
    stream = run(f"{source('image/x-jpc,framerate=15/1')} ! j2ktsmux", frames)
    pcrs = [pcr_of(each) for each in packets_of(joined(stream)) if pid_of(each) == PCR_PID]
    assert 0 < max(b - a for a, b in itertools.pairwise(pcrs)) <= 27_000 * 40


def test_a_damaged_frame_is_not_sent_as_a_whole_one():
    frames = coded()
    stream = mux(frames, buffers=[Buffer(each.data, each.pts, i == 1) for i, each in enumerate(frames)])[0]
    assert data_of(demux(source(TS), buffers=stream)[0]) == data_of([frames[0], *frames[2:]])


def test_a_file_whose_first_pcr_is_a_discontinuity_starts_at_0(tmp_path):
    packets = [bytearray(each) for each in packets_of(joined(mux(coded())[0]))]
    next(each for each in packets if pid_of(each) == PCR_PID)[5] |= 0x80
    assert [each.pts for each in demux(stored(tmp_path, b"".join(packets)))[0]] == [i * PERIOD for i in range(4)]


def test_what_cannot_be_done_is_an_error(tmp_path):
    frames = coded(size="width=128,height=64")
    assert "do not fit in 1000 kbit/s" in error_of(f"{feeding(frames)} ! j2ktsmux bitrate=1000", looped(frames, 30))
    assert "needs a frame rate" in error_of(f"{source('image/x-jpc')} ! j2ktsmux", frames)
    assert "no frame has come" in error_of(f"{feeding(frames)} ! j2ktsmux", [])
    file = stored(tmp_path, joined(mux(frames, "program-number=7")[0]))
    assert "no programme 3, only 7" in error_of(f"{file} ! j2ktsdemux program-number=3")
    assert "holds no JPEG 2000" in error_of(f"{stored(tmp_path, random.Random(1).randbytes(99999))} ! j2ktsdemux")


def test_a_programme_is_chosen(tmp_path):
    first, second = coded(), coded(TOP_FIRST)
    pat = with_checksum(bytes.fromhex("00b011 0001c10000 0001e020 0002e220"))
    packets = [(b"\x47\x40\0\x10\0" + pat).ljust(188, b"\xff")]
    packets += [each for each in packets_of(joined(mux(first)[0])) if pid_of(each) != 0]
    # The second programme's PIDs are higher by 0x200.
    for packet in map(bytearray, packets_of(joined(mux(second, "program-number=2")[0]))):
        if pid_of(packet) == PMT_PID:
            packet[13] += 2
            packet[18] += 2
            packet[5 : 8 + packet[7]] = with_checksum(packet[5 : 4 + packet[7]])
        if pid_of(packet) in (PMT_PID, PCR_PID, VIDEO_PID):
            packets.append(packet[:1] + bytes([packet[1] + 2]) + packet[2:])
    file = stored(tmp_path, b"".join(packets))
    for number, frames in ((-1, first), (1, first), (2, second)):
        assert data_of(run(f"{file} ! j2ktsdemux program-number={number}")) == data_of(frames)


@pytest.mark.parametrize("kind", ["plain", "wraps", "jumps back", "jumps ahead"])
def test_a_file_has_a_duration_and_seeks(tmp_path, kind):
    frames = coded(count=7)
    half = joined(mux(frames, sounds=[noise(2 * 140, "S16LE")], buffers=looped(frames, 140))[0])
    whole = joined(mux(frames, sounds=[noise(2 * 280, "S16LE")], buffers=looped(frames, 280))[0])
    data = {
        "plain": lambda: whole,
        "wraps": lambda: shifted(whole, CLOCK_PERIOD - 27_000_000 * 5),
        "jumps back": lambda: half + half,
        "jumps ahead": lambda: half + shifted(half, 27_000_000 * 3600),
    }[kind]()
    with Pipeline(
        f"{stored(tmp_path, data)} ! j2ktsdemux name=d d.video ! {sink()} d.audio_0 ! {sink('s')}"
    ) as playing:
        video, _ = playing.pull(), playing.pull("s")
        assert data_of(video) == data_of(looped(frames, 280))
        assert all(abs(each.pts - i * PERIOD) <= (PERIOD if "jumps" in kind else 0) for i, each in enumerate(video))
        assert playing.duration() == pytest.approx(video[-1].pts + PERIOD, abs=1000)
        for first in (250, 3, 141, 0, 276):
            assert playing.seek(video[first].pts, video[first].pts + 4 * PERIOD)
            assert [(each.data, each.pts) for each in playing.pull()] == [
                (x.data, x.pts) for x in video[first : first + 4]
            ]
            assert len(joined(playing.pull("s"))) == pytest.approx(4 * 1920 * 4, abs=4)


def test_a_seek_may_race_with_stopping(tmp_path):
    file = stored(tmp_path, joined(mux(coded(), buffers=looped(coded(), 50))[0]))
    for _ in range(30):
        with ThreadPoolExecutor() as thread, Pipeline(f"{file} ! j2ktsdemux ! {sink()}") as playing:
            assert len(playing.pull()) == 50
            thread.map(playing.seek, [PERIOD] * 4, [SECOND] * 4)
        assert playing.error() == "" and not playing.seek(0, SECOND)


@pytest.mark.parametrize("link", ["j2ktsmux ! j2ktsdemux", "j2krtppay ! j2krtpdepay"])
def test_pixels_keep_their_shape(link):
    frames = coded(TOP_FIRST + ",pixel-aspect-ratio=64/45")
    for end in ("", f"! {DECODER}"):
        assert caps_of(run(f"{feeding(frames)} ! {link} {end}", frames)[0])["pixel-aspect-ratio"] == "64/45"
    bare = coded(",pixel-aspect-ratio=10/11")
    for stated, shown in {"": "10/11", ",pixel-aspect-ratio=1/1": "1/1"}.items():
        start = f"{source('image/x-jpc' + stated)} ! j2kcudatranscode backend=cpu coder=ht"
        assert caps_of(run(f"{start} ! {DECODER}", bare)[0])["pixel-aspect-ratio"] == shown
    with Pipeline(f"{source('image/x-jpc,framerate=25/1,pixel-aspect-ratio=4/3')} ! {link} ! {sink()}") as relay:
        relay.feed(coded())
        assert len(relay.pull()) == 4 and [each[:22] for each in relay.warnings] == ["The pixel aspect ratio"]


def test_a_loss_that_the_counter_misses_is_flagged_and_a_repeated_packet_is_not():
    frames = coded(size="width=128,height=64")
    packets = packets_of(joined(mux(frames)[0]))
    video = [i for i, each in enumerate(packets) if pid_of(each) == VIDEO_PID]
    lost, repeated = video[len(video) * 5 // 16 :][:16], video[-9]
    data = b"".join(each * (2 if i == repeated else 1) for i, each in enumerate(packets) if i not in lost)
    (received,) = demux(source(TS), buffers=[Buffer(b"junk" + data[:1001]), Buffer(data[1001:])])
    assert [each.is_corrupt for each in received] == [False, True, False, False]
    assert [a.data == b.data for a, b in zip(received, frames, strict=True)] == [True, False, True, True]


def test_ten_minutes_over_a_bad_network_with_a_drifting_clock():
    frames, count = coded(BOTTOM_FIRST, count=7), 25 * 600
    # Each period's sound holds its number.
    caps = "audio/x-raw,format=S16LE,rate=48000,channels=2,layout=interleaved"
    with Pipeline(f"{feeding(frames)} ! j2ktsmux name=m ! {sink()} {source(caps, 'sound')} ! m.audio_0") as sender:
        sender.feed(looped(frames, count))
        sender.feed((Buffer(struct.pack("<I", i) * 1920, i * PERIOD) for i in range(count)), "sound")
        stream = sender.pull()
    jitter = random.Random(2)
    arrived = bad_network(stream, join_at=30)
    groups = (arrived[at : at + 4] for at in range(0, len(arrived), 4))
    buffers = (Buffer(joined(each), int(each[-1].pts * 1.0002) + SECOND + jitter.randrange(10**7)) for each in groups)
    video, sound = demux(source(TS), ["video", "audio_0"], buffers)

    # A frame is shown 120 ms after it starts to be sent. The clocks part by three frames.
    def number_of(buffer):
        return round((buffer.pts - 3 * PERIOD - SECOND) / 1.0002 / PERIOD - 0.2)

    whole = assert_only_flagged_frames_are_wrong(video, frames, number_of)
    assert whole[-1] >= count - 2 and count * 0.98 < len(whole) < count - 30
    assert count * 0.97 < len(sound) < count - 30
    shown = {number_of(each): each.pts for each in video}
    for each in sound:
        (number,) = struct.unpack("<I", each.data[:4])
        assert each.data == each.data[:4] * 1920
        assert number == number_of(each) and abs(each.pts - shown.get(number, each.pts)) < PERIOD // 40


def test_decodebin_takes_only_jpeg_2000_from_tsdemux(tmp_path, ffmpeg):
    frames = coded(TOP_FIRST)
    shown = run(f"{stored(tmp_path, joined(mux(frames)[0]))} ! decodebin")
    assert data_of(shown) == data_of(run(f"{feeding(frames)} ! j2kcudadec", frames))
    other = stored(tmp_path, ffmpeg("-f lavfi -i testsrc=d=1:s=64x64 -c:v mpeg2video -f mpegts -"))
    assert run(f"{other} ! parsebin")[0].caps.startswith("video/mpeg,")


def test_ffmpeg_decodes_our_pictures_and_sound(tmp_path, ffmpeg):
    frames = coded()
    stream, stereo, eight = mux(frames, "bitrate=20000", [noise(8, "S16LE"), noise(8, "S24LE", 8)])
    stored(tmp_path, joined(stream))
    reading = f"-fflags +noparse+nofillin -i {tmp_path}/stream.ts"
    pictures = ffmpeg(f"{reading} -map 0:v -fps_mode passthrough -pix_fmt yuv422p10le -f rawvideo -")
    assert pictures == joined(run(f"{feeding(frames)} ! {DECODER}", frames))
    assert ffmpeg(f"{reading} -map 0:a:0 -f s16le -") == stereo
    assert ffmpeg(f"{reading} -map 0:a:1 -f s24le -") == eight


@pytest.mark.parametrize("start", ["", "! queue"])
def test_ffmpegs_stream_is_read(tmp_path, ffmpeg, start):
    picture = "-f lavfi -i testsrc=d=0.4:s=64x32 -pix_fmt yuv422p10le"
    coding = "-c:v jpeg2000 -pred dwt53"
    data = ffmpeg(
        f"-f lavfi -i anoisesrc=d=0.4:r=48000:seed=1 {picture} {coding} -ac 2 -c:a s302m -strict -2 -f mpegts -"
    )
    file = stored(tmp_path, data)
    video, sound = demux(f"{file} {start}", ["video", "audio_0"])
    assert [each.pts - video[0].pts for each in video] == [i * PERIOD for i in range(10)]
    assert joined(run(f"{file} ! decodebin ! video/x-raw,format=I422_10LE")) == ffmpeg(f"{picture} -f rawvideo -")
    form = caps_of(sound[0])["format"].lower()
    assert joined(sound) == ffmpeg(f"-i {tmp_path}/stream.ts -map 0:a -f {form} -")


def test_a_seek_in_ffmpegs_form_gives_the_frame_that_is_shown_then(tmp_path, ffmpeg):
    file = stored(tmp_path, ffmpeg("-f lavfi -i testsrc=d=0.4:s=64x32 -pix_fmt yuv422p -c:v jpeg2000 -f mpegts -"))
    with Pipeline(f"{file} ! j2ktsdemux ! {sink()}") as playing:
        frames = data_of(playing.pull())
        for number in (3, 9):
            for into in (0, PERIOD // 2):
                assert playing.seek(number * PERIOD + into, SECOND)
                assert data_of(playing.pull()) == frames[number:]


def test_the_stock_elements_read_ours_and_we_read_theirs():
    for colours in ("bt709", "bt2100-hlg"):
        frames = coded(f",colorimetry={colours}", "profile=broadcast bitrate=2000")
        assert data_of(run(f"{source(TS)} ! tsdemux", mux(frames)[0])) == data_of(frames)
        theirs = run(f"{feeding(frames)} ! mpegtsmux ! j2ktsdemux", frames)
        assert data_of(theirs) == data_of(frames) and caps_of(theirs[0])["colorimetry"] == colours


def test_the_sample_files_are_read(data):
    (sound,) = demux(f"filesrc location={data}/broadcast/ffmpeg_302m_8ch_24bit.ts", ["audio_0"])
    assert joined(sound) == (data / "broadcast/ffmpeg_302m_8ch_24bit.s24le").read_bytes()
    video, sound = demux(f"filesrc location={data}/broadcast/made_1080i25_302m.ts", ["video", "audio_0"])
    assert [(each.pts, len(codestreams(each.data)), each.is_corrupt) for each in video] == [
        (i * PERIOD, 2, False) for i in range(3)
    ]
    assert (
        caps_of(video[0]).items() >= {"height": "1080", "field-order": "top-field-first", "framerate": "25/1"}.items()
    )
    assert [each.pts for each in sound] == [each.pts for each in video]
