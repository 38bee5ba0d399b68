#include "formats/ts/video.h"

#include "formats/j2k/boxes.h"
#include "formats/j2k/framing.h"
#include "formats/j2k/outline.h"
#include "formats/ts/packet.h"
#include "io/byte_reader.h"
#include "io/byte_writer.h"

namespace j2kcuda::ts {
namespace {

constexpr uint8_t kXyzCode = 5;
constexpr std::pair<uint8_t, Signal> kColourCodes[] = {
    {1, {1, 13, 0, true}},  {2, {6, 6, 6, false}},  {3, {1, 1, 1, false}},
    {6, {9, 14, 9, false}}, {7, {9, 16, 9, false}},
};
constexpr uint16_t kExtendedFlag = 0x8000;
constexpr uint8_t kStripeFlag = 0x80;
constexpr uint8_t kBlockFlag = 0x40;
constexpr uint8_t kMasteringFlag = 0x20;
constexpr uint8_t kInterlacedFlag = 0x40;
constexpr uint8_t kTopFirstCode = 1;
constexpr uint8_t kBottomFirstCode = 6;

void apply_colour_code(uint8_t code, VideoFormat& format) {
  format.is_xyz = code == kXyzCode;
  for (const auto& [known, signal] : kColourCodes) {
    if (code == known) format.signal = signal;
  }
}

// 0 if there is none for these colours.
uint8_t colour_code(const VideoFormat& format) {
  if (format.is_xyz) return kXyzCode;
  for (const auto& [code, signal] : kColourCodes) {
    if (format.signal == signal) return code;
  }
  return 0;
}

bool is_header_tag(Bytes bytes) {
  return bytes.size() >= 4 && std::ranges::any_of(std::array{"fiel", "tcod", "strp", "bcol"}, [&](auto tag) {
           return std::equal(tag, tag + 4, bytes.begin());
         });
}

// The tags have no lengths, so reading ends at the first that is unknown.
void read_header_tags(Bytes header, AccessUnit& unit) {
  VideoFormat& format = unit.format;
  for (ByteReader in(header, "frame's header"); in.remaining() >= 6;) {
    const uint32_t tag = in.u32();
    if (tag == box_type("bcol")) {
      if (const uint8_t code = in.u16() >> 8; !format.signal && code != 0) apply_colour_code(code, format);
    } else if (tag == box_type("fiel")) {
      format.is_interlaced = in.u8() == 2;
      // Motion JPEG 2000, where the codes come from, has 14 for bottom first too.
      format.is_bottom_first = (in.u8() & 7) == kBottomFirstCode;
    } else if (tag == box_type("frat") && in.remaining() >= 4) {
      const uint16_t seconds = in.u16();
      if (const uint16_t frames = in.u16(); frames != 0 && seconds != 0) {
        format.frames = frames;
        format.seconds = seconds;
      }
    } else if (tag == box_type("brat") && in.remaining() >= 12) {
      in.u32();  // The bit rate.
      unit.stated_bytes = in.u32();
      if (!is_header_tag(header.last(in.remaining()))) unit.stated_bytes += in.u32();  // The second field's.
    } else if (tag == box_type("tcod") && in.remaining() >= 4) {
      unit.timecode = {in.u8(), in.u8(), in.u8(), in.u8()};
    } else if (tag == box_type("strp") && in.remaining() >= 4) {
      // The descriptor's count is the surer.
      if (const int last = in.take(4)[0]; format.stripes == 1) format.stripes = last + 1;
    } else {
      return;
    }
  }
}

// A tile-part need not state its length, and then only the header shows a loss that the counter has missed.
// Some senders write a bit rate there, so no other difference counts.
bool lacks_packets(const AccessUnit& unit) {
  constexpr uint64_t kCounterBytes = 16 * kPayloadBytes;
  const uint64_t bytes = total_size(unit.codestreams);
  const uint64_t missing = unit.stated_bytes - std::min(unit.stated_bytes, bytes);
  return missing > 0 && missing % kCounterBytes == 0 && missing < 1024 * kCounterBytes;
}

// The first that starts within a short way, past any header or box.
std::optional<size_t> find_codestream(Bytes bytes, size_t from) {
  constexpr size_t kLongestWay = 256;
  for (size_t at = from; at < std::min(bytes.size(), from + kLongestWay); ++at) {
    if (sniff_frame_start(bytes.subspan(at)) == FrameStart::kCodestream) return at;
  }
  return std::nullopt;
}

}  // namespace

VideoFormat read_video_descriptor(Bytes body) {
  ByteReader in(body, "JPEG 2000 video descriptor");
  VideoFormat format;
  const uint16_t profile = in.u16();
  format.rsiz = profile & ~kExtendedFlag;
  format.width = in.u32();
  format.height = in.u32();
  format.max_bit_rate = in.u32();
  in.u32();  // The buffer's size.
  format.seconds = in.u16();
  format.frames = in.u16();
  const uint8_t flags = in.u8();
  // GStreamer's muxer leaves this byte out.
  format.is_interlaced = in.remaining() > 0 && (in.u8() & kInterlacedFlag) != 0;
  if ((profile & kExtendedFlag) == 0) {
    apply_colour_code(flags, format);
    return format;
  }
  format.signal = Signal{in.u8(), in.u8(), in.u8(), (in.u8() & 0x80) != 0};
  format.is_xyz = format.signal->primaries == Signal::kPrimariesXyz;
  if ((flags & kStripeFlag) != 0) {
    format.stripes = in.u8() + 1;
    format.stripe_height = in.u16();
  }
  if ((flags & kBlockFlag) != 0) in.take(16);
  if ((flags & kMasteringFlag) != 0) {
    std::array<uint16_t, 8> chromaticities{};
    for (uint16_t& value : chromaticities) value = in.u16();
    format.mastering = Mastering{chromaticities, in.u32(), in.u32(), in.u16(), in.u16()};
  }
  return format;
}

std::vector<uint8_t> write_video_descriptor(const VideoFormat& format) {
  constexpr uint32_t kRatePerBufferUnit = 160'000;  // H.222.0 2.6.81.
  const uint8_t code = colour_code(format);
  // Receivers from before 2018 refuse the extended form, so it is used only for what needs it.
  const bool is_extended = (format.signal && code == 0) || format.stripes > 1 || format.mastering;
  std::vector<uint8_t> body;
  ByteWriter out(body);
  out.u16((format.rsiz & ~kExtendedFlag) | (is_extended ? kExtendedFlag : 0));
  out.u32(format.width).u32(format.height);
  out.u32(format.max_bit_rate).u32(format.max_bit_rate / kRatePerBufferUnit);
  out.u16(format.seconds).u16(format.frames);
  out.u8(is_extended ? (format.stripes > 1 ? kStripeFlag : 0) | (format.mastering ? kMasteringFlag : 0)
                     : code);
  out.u8((format.is_interlaced ? kInterlacedFlag : 0) | 0x3F);
  if (!is_extended) return body;
  const Signal signal = format.is_xyz
                            ? Signal{Signal::kPrimariesXyz, Signal::kTransferCinema, Signal::kMatrixRgb}
                            : format.signal.value_or(Signal{});
  for (const int number : {signal.primaries, signal.transfer, signal.matrix})
    out.u8(number < Signal::kFirstOwnCode ? number : Signal::kUnspecified);
  out.u8(signal.full_range ? 0xFF : 0x7F);
  if (format.stripes > 1) out.u8(format.stripes - 1).u16(format.stripe_height);
  if (const std::optional<Mastering>& display = format.mastering) {
    for (const uint16_t value : display->chromaticities) out.u16(value);
    out.u32(display->most_luminance)
        .u32(display->least_luminance)
        .u16(display->max_cll)
        .u16(display->max_fall);
  }
  return body;
}

uint32_t level_bit_rate(uint16_t rsiz) {
  const int level = rsiz & 0xFF;
  if (rsiz < 0x100 || rsiz >= 0x400 || level < 1 || level > 6) return 0;
  return 200'000'000U << std::max(level - 3, 0);
}

AccessUnit read_access_unit(Bytes payload, const VideoFormat& described) {
  AccessUnit unit{.has_header = payload.size() >= 4 && big_endian_32(payload.data()) == box_type("elsm"),
                  .format = described};
  std::optional<size_t> start = find_codestream(payload, 0);
  if (!start) return unit;
  if (unit.has_header) read_header_tags(payload.first(*start).subspan(4), unit);
  const size_t most = static_cast<size_t>(unit.format.stripes) * 2;
  unit.is_whole = true;
  while (start && unit.is_whole && unit.codestreams.size() < most) {
    const Bytes rest = payload.subspan(*start);
    const MemorySource source(rest);
    FrameFollower follower;
    const std::optional<size_t> length = follower.follow(source);
    // After a loss that the counter misses, a codestream is shorter than it says.
    unit.is_whole = length && is_whole_codestream(rest.first(*length));
    unit.codestreams.push_back(rest.first(length ? *length : follower.finish(source)));
    start = find_codestream(payload, *start + unit.codestreams.back().size());
  }
  if (!unit.has_header && unit.format.stripes == 1 && unit.codestreams.size() == 2)
    unit.format.is_interlaced = true;
  const size_t expected = unit.format.is_interlaced ? most : most / 2;
  unit.is_whole &= unit.codestreams.size() == expected && !lacks_packets(unit);
  if (unit.codestreams.size() > expected) unit.codestreams.resize(expected);
  return unit;
}

std::vector<uint8_t> write_access_unit_header(const VideoFormat& format, const Timecode& timecode,
                                              std::span<const Bytes> codestreams) {
  std::vector<uint8_t> header;
  ByteWriter out(header);
  const size_t bytes = total_size(codestreams);
  const size_t second = format.is_interlaced ? codestreams.back().size() : 0;
  out.text("elsmfrat").u16(format.seconds).u16(format.frames);
  out.text("brat").u32(format.max_bit_rate).u32(bytes - second);
  if (format.is_interlaced)
    out.u32(second).text("fiel").u8(2).u8(format.is_bottom_first ? kBottomFirstCode : kTopFirstCode);
  if (format.stripes > 1) {
    out.text("strp").u8(format.stripes - 1).u16(format.stripe_height).u8(0xFF);
  } else {
    out.text("tcod").bytes(timecode);
  }
  out.text("bcol").u8(colour_code(format)).u8(0xFF);
  return header;
}

}  // namespace j2kcuda::ts
