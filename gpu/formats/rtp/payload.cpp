#include "formats/rtp/payload.h"

#include <algorithm>

#include "formats/j2k/outline.h"

namespace j2kcuda::rtp {
namespace {

// Both formats say with the same two bits which piece of the header a packet has.
constexpr int kBody = 0;
constexpr int kMoreHeader = 1;
constexpr int kLastHeader = 2;
constexpr int kOnlyHeader = 3;

constexpr uint8_t kHasSignalFlag = 0x40;
constexpr uint8_t kCacheFlag = 0x20;

std::optional<Payload> read_rfc5371(Bytes bytes) {
  constexpr Part kParts[] = {Part::kFrame, Part::kOddField, Part::kEvenField};
  const size_t type = bytes[0] >> 6;
  if (type >= std::size(kParts)) return std::nullopt;
  const auto offset = static_cast<uint32_t>(number_of(bytes.subspan(5, 3)));
  return Payload{.part = kParts[type],
                 .starts_codestream = offset == 0,
                 .offset = offset,
                 .data = bytes.subspan(kHeaderBytes)};
}

std::optional<Payload> read_rfc9828(Bytes bytes) {
  const int piece = bytes[0] >> 6;
  const int type = bytes[0] >> 3 & 7;
  const size_t size = kHeaderBytes + (piece == kBody ? 0 : 4 * (bytes[1] >> 4 & 7));
  if (type > static_cast<int>(Part::kSecondSegment) || size > bytes.size()) return std::nullopt;
  Payload payload{.part = static_cast<Part>(type), .sequence_high = bytes[3], .data = bytes.subspan(size)};
  if (piece == kBody) return payload;
  if ((bytes[4] & kHasSignalFlag) != 0) payload.signal = {bytes[5], bytes[6], bytes[7], (bytes[4] & 1) != 0};
  payload.repeats_blocks = (bytes[4] & kCacheFlag) != 0;
  // Zeros may pad between codestreams.
  const Bytes unpadded(std::ranges::find_if(payload.data, std::identity()), payload.data.end());
  payload.starts_codestream = piece != kLastHeader && unpadded.size() >= 4 &&
                              big_endian_32(unpadded.data()) == (uint32_t{kSoc} << 16 | kSiz);
  if (payload.starts_codestream) payload.data = unpadded;
  return payload;
}

PayloadHeader rfc5371_header(Part part, int piece, std::optional<uint32_t> tile, size_t offset) {
  constexpr uint8_t kLeastPriority = 255;
  const bool is_even =
      part == Part::kBottomFirst || part == Part::kBottomSecond || part == Part::kSecondSegment;
  const int type = part == Part::kFrame ? 0 : is_even ? 2 : 1;
  const auto byte = [](size_t value) { return static_cast<uint8_t>(value); };
  return {byte(type << 6 | piece << 4 | (tile ? 0 : 1)),
          kLeastPriority,
          byte(tile.value_or(0) >> 8),
          byte(tile.value_or(0)),
          0,
          byte(offset >> 16),
          byte(offset >> 8),
          byte(offset)};
}

// It promises no order and no resync points, so those fields are 0.
PayloadHeader rfc9828_header(const Packetising& how, int piece, uint32_t sequence) {
  PayloadHeader header{static_cast<uint8_t>(piece << 6 | static_cast<int>(how.part) << 3), 0, 0,
                       static_cast<uint8_t>(sequence >> 16)};
  if (piece == kBody || !how.signal) return header;
  header[4] = kHasSignalFlag | (how.signal->full_range ? 1 : 0);
  size_t at = 5;
  for (const int code : {how.signal->primaries, how.signal->transfer, how.signal->matrix})
    header[at++] = code < Signal::kFirstOwnCode ? code : Signal::kUnspecified;
  return header;
}

}  // namespace

std::optional<Payload> read_payload(Format format, Bytes bytes) {
  if (bytes.size() < kHeaderBytes) return std::nullopt;
  return format == Format::kRfc5371 ? read_rfc5371(bytes) : read_rfc9828(bytes);
}

void packetise(Bytes codestream, const Packetising& how,
               const std::function<void(const PayloadHeader&, Bytes data)>& emit) {
  uint32_t sequence = how.sequence;
  size_t at = 0;
  std::optional<uint32_t> tile;
  const auto send_up_to = [&](size_t end) {
    for (const bool is_header = at == 0; at < end;) {
      size_t next = std::min(at + how.most_data, end);
      // Receivers take a packet that starts like a marker for the start of something.
      if (next < end && codestream[next] == 0xFF && next > at + 4) --next;
      const int piece = !is_header ? kBody : next < end ? kMoreHeader : at == 0 ? kOnlyHeader : kLastHeader;
      emit(how.format == Format::kRfc5371 ? rfc5371_header(how.part, piece, tile, at)
                                          : rfc9828_header(how, piece, sequence++),
           codestream.subspan(at, next - at));
      at = next;
    }
  };
  if (how.format == Format::kRfc9828) {
    send_up_to(std::min(find_header_marker(codestream, 0, kSod) + 2, codestream.size()));
  } else {
    walk_tile_parts(codestream, [&](size_t offset, uint32_t number) {
      send_up_to(offset);
      tile = number;
    });
  }
  send_up_to(codestream.size());
}

}  // namespace j2kcuda::rtp
