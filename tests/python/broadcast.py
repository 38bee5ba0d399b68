"""What the tests of RTP and MPEG-TS share: coded frames that all differ, and a bad network."""

import functools
import random
import re

from gstreamer import SECOND, Buffer, Pipeline, run, sink, source

TOP_FIRST = ",interlace-mode=interleaved,field-order=top-field-first"
BOTTOM_FIRST = ",interlace-mode=interleaved,field-order=bottom-field-first"
DECODER = "j2kcudadec backend=cpu"
TS = "video/mpegts,systemstream=true"
PERIOD = SECOND // 25


@functools.cache
def coded(fields="", encoder="", count=4, size="width=32,height=16"):
    raw = f"video/x-raw,format=I422_10LE,{size},framerate=25/1{fields}"
    return run(f"videotestsrc pattern=snow num-buffers={count} ! {raw} ! j2kcudaenc backend=cpu {encoder}")


def feeding(frames):
    return source(frames[0].caps)


def data_of(buffers):
    return [each.data for each in buffers]


def caps_of(buffer):
    return dict(re.findall(r'([\w-]+)=\(\w+\)"?([^,"]*)', buffer.caps.replace("\\", "")))


def codestreams(data):
    return [b"\xff\x4f\xff\x51" + part for part in data.split(b"\xff\x4f\xff\x51")[1:]]


def looped(frames, count):
    return [Buffer(frames[i % len(frames)].data, i * PERIOD) for i in range(count)]


def noise(count, form="S24LE", channels=2):
    caps = f"audio/x-raw,format={form},rate=48000,channels={channels},channel-mask=(bitmask)0"
    return f"audiotestsrc wave=white-noise volume=1 num-buffers={count} samplesperbuffer=960 ! {caps}"


def mux(frames, properties="", sounds=(), buffers=None):
    """The datagrams, and each sound's samples."""
    tees = "".join(f" {each} ! tee name=t{i} ! {sink(f's{i}')} t{i}. ! m.audio_{i}" for i, each in enumerate(sounds))
    with Pipeline(f"{feeding(frames)} ! j2ktsmux name=m {properties} ! {sink()}{tees}") as pipeline:
        pipeline.feed(buffers or frames)
        return pipeline.pull(), *(joined(pipeline.pull(f"s{i}")) for i in range(len(sounds)))


def demux(start, pads=("video",), buffers=None, demuxer="j2ktsdemux"):
    outputs = " ".join(f"d.{pad} ! {sink(pad)}" for pad in pads)
    with Pipeline(f"{start} ! {demuxer} name=d {outputs}") as pipeline:
        if buffers is not None:
            pipeline.feed(buffers)
        return [pipeline.pull(pad) for pad in pads]


def joined(buffers):
    return b"".join(data_of(buffers))


def stored(folder, data):
    (folder / "stream.ts").write_bytes(data)
    return f"filesrc location={folder}/stream.ts"


def bad_network(packets, join_at):
    """One packet in 1000 is lost, and as many come up to five places late."""
    chance = random.Random(1)
    places = [(i + (chance.uniform(1, 6) if chance.random() < 0.001 else 0), i) for i in range(join_at, len(packets))]
    return [packets[i] for _, i in sorted(places) if chance.random() >= 0.001]


def assert_only_flagged_frames_are_wrong(received, frames, number_of):
    """Returns the numbers of the frames that are whole. Even a flagged one has no field of another frame."""

    def start_of(part):
        return part[: part.find(b"\xff\x93") + 40]

    owners = {start_of(part): i for i, frame in enumerate(frames) for part in codestreams(frame.data)}
    assert len(owners) == 2 * len(frames)
    whole = []
    for each in received:
        number = number_of(each)
        assert {owners.get(start_of(part)) for part in codestreams(each.data)} <= {number % len(frames), None}
        if not each.is_corrupt:
            assert each.data == frames[number % len(frames)].data
            whole.append(number)
    return whole
