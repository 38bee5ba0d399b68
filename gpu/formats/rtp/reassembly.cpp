#include "formats/rtp/reassembly.h"

#include <utility>

#include "formats/j2k/outline.h"

namespace j2kcuda::rtp {
namespace {

constexpr size_t kOffsetPeriod = size_t{1} << 24;
constexpr size_t kLongestHole = size_t{1} << 20;
constexpr size_t kMostZeros = 16 * kLongestHole;

}  // namespace

bool Reassembly::is_next(const Packet& packet, const Payload& payload) {
  const uint32_t sequence = uint32_t{payload.sequence_high} << 16 | packet.sequence;
  const std::optional<uint32_t> last = std::exchange(sequence_, sequence);
  // The high bits stay 0 in RFC 5371, and with a sender that does not count them.
  return !last || sequence == (*last + 1) % (1 << 24) || (*last == 0xFFFF && sequence == 0);
}

// Offsets have 24 bits. One that falls back has wrapped round, if that leaves no long hole.
size_t Reassembly::place_of(const Payload& payload) const {
  const size_t size = open_->bytes.size();
  if (format_ == Format::kRfc9828) return payload.starts_codestream ? 0 : size;
  const size_t place = size / kOffsetPeriod * kOffsetPeriod + payload.offset;
  return place < size && place + kOffsetPeriod - size <= kLongestHole ? place + kOffsetPeriod : place;
}

void Reassembly::add(const Packet& packet, const Emit& emit) {
  const std::optional<Payload> payload = read_payload(format_, packet.payload);
  if (!payload) return;
  const bool has_gap = !is_next(packet, *payload);
  has_lost_ |= has_gap;
  // The two fields of a frame may share their timestamp, and even their type.
  if (open_ && (packet.timestamp != open_->timestamp || payload->part != open_->part ||
                place_of(*payload) < open_->bytes.size()))
    finish(emit);
  if (open_ && has_gap) {
    open_->is_damaged = true;
    if (format_ == Format::kRfc9828) finish(emit);
  }
  if (!open_) {
    if (!payload->starts_codestream || payload->data.empty()) return;
    open_ = Codestream{.part = payload->part,
                       .timestamp = packet.timestamp,
                       .time = packet.time,
                       .signal = payload->signal,
                       .repeats_blocks = payload->repeats_blocks,
                       .is_damaged = payload->repeats_blocks,
                       .follows_loss = std::exchange(has_lost_, false)};
    open_->bytes.reserve(last_size_ + last_size_ / 8);
    zeros_ = 0;
  }
  std::vector<uint8_t>& bytes = open_->bytes;
  const size_t hole = place_of(*payload) - bytes.size();
  const bool fits = hole <= kLongestHole && zeros_ + hole <= kMostZeros &&
                    bytes.size() + hole + payload->data.size() <= kMostBytes;
  open_->is_damaged |= hole > 0 || !fits;
  if (fits) {
    zeros_ += hole;
    bytes.resize(bytes.size() + hole);
    bytes.insert(bytes.end(), payload->data.begin(), payload->data.end());
  }
  if (packet.has_marker || !fits) finish(emit);
}

void Reassembly::finish(const Emit& emit) {
  if (!open_) return;
  Codestream codestream = *std::exchange(open_, std::nullopt);
  last_size_ = codestream.bytes.size() - zeros_;
  size_t unpadded = codestream.bytes.size();
  while (!codestream.is_damaged && unpadded > 0 && codestream.bytes[unpadded - 1] == 0) --unpadded;
  // Its end may be lost with nothing after it to show the gap.
  codestream.is_damaged |= unpadded < 2 || big_endian_16(&codestream.bytes[unpadded - 2]) != kEoc;
  if (!codestream.is_damaged) codestream.bytes.resize(unpadded);
  emit(std::move(codestream));
}

}  // namespace j2kcuda::rtp
