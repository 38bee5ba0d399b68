"""j2krtppay and j2krtpdepay, and the progression that senders of RFC 9828 use."""

import dataclasses
import itertools
import struct

import pytest
from broadcast import (
    BOTTOM_FIRST,
    DECODER,
    PERIOD,
    TOP_FIRST,
    assert_only_flagged_frames_are_wrong,
    bad_network,
    caps_of,
    coded,
    codestreams,
    data_of,
    feeding,
    looped,
)
from gstreamer import Buffer, run, source, through_sdp

FORMATS = {"rfc5371": "JPEG2000", "rfc9828": "JPEG2000-SCL"}
either_format = pytest.mark.parametrize("form", FORMATS)


def send(frames, properties="", buffers=None):
    return run(f"{feeding(frames)} ! j2krtppay mtu=400 timestamp-offset=0 {properties}", buffers or frames)


def receive(packets, form, properties=""):
    caps = f"application/x-rtp,media=video,clock-rate=90000,encoding-name={FORMATS[form]}"
    return run(f"{source(caps)} ! j2krtpdepay {properties}", packets)


def stamp_of(packet):
    return struct.unpack(">I", packet.data[4:8])[0]


def by_codestream(packets):
    ends = [0] + [i + 1 for i, packet in enumerate(packets) if packet.data[1] & 0x80]
    return [packets[a:b] for a, b in itertools.pairwise(ends)]


def changed(packet, at, new):
    return Buffer(packet.data[:at] + new + packet.data[at + len(new) :], packet.pts)


@either_format
@pytest.mark.parametrize("fields", ["", TOP_FIRST, BOTTOM_FIRST])
def test_frames_come_back_through_sdp(form, fields):
    frames = coded(fields + ",colorimetry=bt2100-hlg", "coder=ht")
    packets = send(frames, f"payload-format={form}")
    sdp, caps = through_sdp(packets[0].caps)
    signal = {"": "prog", TOP_FIRST: "tff", BOTTOM_FIRST: "bff"}[fields]
    wanted = ["pixel=ycbcr422hlg", "sample=10", f"signal={signal}"] if form == "rfc9828" else ["sampling=YCbCr-4:2:2"]
    assert all(each in sdp for each in [*wanted, f"{FORMATS[form]}/90000", "width=32", "height=16", "a=framerate:25"])
    assert ("interlace=1" in sdp) == (form == "rfc5371" and fields != "")
    received = run(f"{source(caps.replace(chr(34), ''))} ! j2krtpdepay", packets)
    assert data_of(received) == data_of(frames)
    assert [each.pts for each in received] == [each.pts for each in frames]
    for name in ("field-order", "interlace-mode", "framerate", "colorimetry", "height", "fields"):
        assert caps_of(received[0]).get(name) == caps_of(frames[0]).get(name)


def test_the_format_follows_the_coder_unless_downstream_names_one():
    for coder, after, name in [
        ("classic", "", "JPEG2000"),
        ("ht", "", "JPEG2000-SCL"),
        ("ht", "! application/x-rtp,encoding-name=JPEG2000", "JPEG2000"),
        ("classic", "! application/x-rtp,encoding-name=JPEG2000-SCL", "JPEG2000-SCL"),
    ]:
        assert caps_of(send(coded("", f"coder={coder}"), after)[0])["encoding-name"] == name


def test_the_headers_are_rfc_9828s():
    frames = coded(BOTTOM_FIRST + ",colorimetry=bt2100-pq", "coder=ht")
    packets = send(frames, "seqnum-offset=65533")
    for i, packet in enumerate(packets):
        assert packet.data[15] << 16 | struct.unpack(">H", packet.data[2:4])[0] == 65533 + i
    for i, (main, *body) in enumerate(by_codestream(packets)):
        assert main.data[12] == 0xC0 | (3 + i % 2) << 3 and main.data[16:20] == bytes([0x40, 9, 16, 9])
        assert main.data[20:22] == b"\xff\x4f" and main.data.endswith(b"\xff\x93")
        assert {(each.data[12], stamp_of(each)) for each in body} == {((3 + i % 2) << 3, 1800 * i)}
    assert data_of(receive(packets, "rfc9828")) == data_of(frames)


def test_extra_header_words_padding_and_the_headers_colours_are_read():
    # Our own comment on the colours would outrank the header's.
    frames = [
        dataclasses.replace(each, data=each.data.replace(b"j2kcuda", b"another")) for each in coded("", "coder=ht")
    ]
    packets = []
    for main, *body, last in by_codestream(send(frames)):
        head = changed(main, 13, b"\x20").data
        packets += [Buffer(head[:16] + bytes([0x5E, 9, 18, 9]) + b"12345678" + head[20:]), *body]
        packets.append(Buffer(last.data + bytes(9)))
    received = receive(packets, "rfc9828")
    assert data_of(received) == data_of(frames) and not any(each.is_corrupt for each in received)
    assert caps_of(received[0])["colorimetry"] == "bt2100-hlg"
    cached = [changed(each, 16, b"\xa0") if each.data[12] >> 6 else each for each in send(frames)]
    assert [each.is_corrupt for each in receive(cached, "rfc9828")] == [True] * 4


def test_segmented_frames_stay_progressive():
    frames = coded(TOP_FIRST)
    caps = "image/x-jpc,fields=2,interlace-mode=progressive,framerate=25/1"
    packets = run(f"{source(caps)} ! j2krtppay timestamp-offset=0", frames)
    assert caps_of(packets[0])["signal"] == "psf"
    assert [(each[0].data[12] >> 3 & 7, stamp_of(each[0])) for each in by_codestream(packets)[:2]] == [(5, 0), (6, 0)]
    received = receive(packets, "rfc9828")
    assert data_of(received) == data_of(frames)
    assert caps_of(received[0]).items() >= {"fields": "2", "interlace-mode": "progressive", "height": "16"}.items()


@either_format
@pytest.mark.parametrize("fields", [TOP_FIRST, BOTTOM_FIRST])
def test_a_join_on_the_second_field_and_a_lost_field_mispair_nothing(form, fields):
    frames = coded(fields, count=6)
    parts = by_codestream(send(frames, f"payload-format={form}"))
    # The second field of frame 2 and the first of frame 3 are lost.
    received = receive([packet for i, part in enumerate(parts) if i not in (0, 5, 6) for packet in part], form)
    lone = [codestreams(frames[2].data)[0] * 2, codestreams(frames[3].data)[1] * 2]
    assert data_of(received) == [frames[1].data, *lone, frames[4].data, frames[5].data]
    assert [each.is_corrupt for each in received] == [False, True, True, False, False]
    assert {caps_of(each)["field-order"] for each in received} == {fields.split("=")[-1]}
    shown = run(f"{feeding(received)} ! {DECODER}", received)
    assert [shown[i].data for i in (0, 3, 4)] == [
        run(f"{feeding(frames)} ! {DECODER}", frames)[i].data for i in (1, 4, 5)
    ]


@pytest.mark.parametrize("first", [0, 1])
def test_rfc_5371_fields_with_timestamps_of_their_own_are_paired(first):
    frames = coded(TOP_FIRST)
    parts = list(enumerate(by_codestream(send(frames))))[first:]
    packets = [changed(packet, 4, struct.pack(">I", 1800 * i)) for i, part in parts for packet in part]
    assert data_of(receive(packets, "rfc5371")) == data_of(frames[first:])


@pytest.mark.parametrize("rate", [(25, 1), (60, 1), (60000, 1001), (24000, 1001)])
def test_the_frame_rate_is_found_without_sdp(rate):
    frames = [Buffer(coded()[0].data, i * 10**9 * rate[1] // rate[0]) for i in range(8) if i != 2]
    received = receive(send(coded(), buffers=frames), "rfc5371", "find-framerate=true")
    assert [caps_of(each)["framerate"] for each in received] == [f"{rate[0]}/{rate[1]}"] * 7


def test_the_stock_depayloader_reads_ours():
    frames = coded("", "profile=broadcast bitrate=2000")
    assert data_of(send(frames, "! rtpj2kdepay")) == data_of(frames)


@either_format
def test_loss_reordering_and_a_late_join_spoil_only_the_frames_that_they_hit(form):
    frames = coded(BOTTOM_FIRST, count=7)
    packets = send(frames, f"payload-format={form}", looped(frames, 3000))
    arrived = bad_network(packets, join_at=11)
    whole = assert_only_flagged_frames_are_wrong(receive(arrived, form), frames, lambda each: each.pts // PERIOD)
    # With no jitter buffer, a packet that has been overtaken is lost.
    places, newest, hit = {id(each): i for i, each in enumerate(packets)}, -1, set()
    for each in arrived:
        hit |= {lost.pts // PERIOD for lost in packets[newest + 1 : places[id(each)]]}
        newest = max(newest, places[id(each)])
    assert len(hit) > 30 and whole == sorted(set(range(3000)) - hit)


def test_prcl_is_decoded_and_transcoded(data):
    file = f"filesrc location={data}/broadcast/openhtj2k_prcl.j2c ! image/x-jpc"
    (picture,) = run(f"{file} ! {DECODER}")
    # With one layer, and one precinct to a resolution, its packets are in the order of RLCP too.
    coded_file = (data / "broadcast/openhtj2k_prcl.j2c").read_bytes()
    as_rlcp = changed(Buffer(coded_file), coded_file.index(b"\xff\x52") + 5, b"\1")
    assert run(f"{source('image/x-jpc')} ! {DECODER}", [as_rlcp])[0].data == picture.data
    (classic,) = run(f"{file} ! j2kcudatranscode backend=cpu coder=classic")
    assert not picture.is_corrupt and classic.data[classic.data.index(b"\xff\x52") + 5] == 3
    assert run(f"{feeding([classic])} ! {DECODER}", [classic])[0].data == picture.data


@either_format
def test_a_damaged_frame_is_not_sent_as_a_whole_one(form):
    frames = coded()
    packets = send(
        frames, f"payload-format={form}", [Buffer(each.data, each.pts, i == 1) for i, each in enumerate(frames)]
    )
    assert data_of(receive(packets, form)) == data_of([frames[0], *frames[2:]])
