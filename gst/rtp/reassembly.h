// A codestream while its RTP packets come, in order. Each says where its bytes belong, so none needs to be
// looked into.
#pragma once

#include <vector>

#include "common/handles.h"
#include "io/byte_reader.h"

namespace j2kcuda::gst {

class RtpReassembly {
 public:
  // Returns the codestream before, if the packet is of a later one.
  [[nodiscard]] GstBuffer* add(Bytes payload, uint32_t timestamp, GstClockTime pts) {
    constexpr size_t kHeaderBytes = 8;
    if (payload.size() <= kHeaderBytes) return nullptr;
    const size_t offset = big_endian_32(&payload[4]) % kOffsetPeriod;
    // The two fields of a frame may share their timestamp.
    const bool is_later = timestamp != timestamp_ || place_of(offset) < bytes_.size();
    GstBuffer* earlier = is_later ? take() : nullptr;
    if (bytes_.empty()) {
      if (offset != 0) return earlier;  // Nothing can be decoded without the main header.
      timestamp_ = timestamp;
      pts_ = pts;
      has_hole_ = false;
    }
    const size_t place = place_of(offset);
    const bool fits = place <= bytes_.size() + kLongestHole && place + payload.size() <= kMostBytes;
    has_hole_ |= place > bytes_.size() || !fits;
    if (!fits) return earlier;
    bytes_.resize(place);
    bytes_.insert(bytes_.end(), payload.begin() + kHeaderBytes, payload.end());
    return earlier;
  }

  // Null if there is nothing. What was lost in the middle is zeros, so that the rest keeps its place.
  GstBuffer* take() {
    if (bytes_.empty()) return nullptr;
    GstBuffer* buffer = gst_buffer_new_memdup(bytes_.data(), bytes_.size());
    GST_BUFFER_PTS(buffer) = pts_;
    if (has_hole_) GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_CORRUPTED);
    clear();
    return buffer;
  }

  void clear() { bytes_.clear(); }

 private:
  static constexpr size_t kOffsetPeriod = size_t{1} << 24;
  static constexpr size_t kLongestHole = size_t{1} << 20;
  static constexpr size_t kMostBytes = size_t{1} << 27;

  // Offsets have 24 bits. One that falls back has wrapped round, if that leaves no long hole.
  [[nodiscard]] size_t place_of(size_t offset) const {
    const size_t place = bytes_.size() / kOffsetPeriod * kOffsetPeriod + offset;
    const bool wraps = place < bytes_.size() && place + kOffsetPeriod - bytes_.size() <= kLongestHole;
    return wraps ? place + kOffsetPeriod : place;
  }

  std::vector<uint8_t> bytes_;
  uint32_t timestamp_ = 0;
  GstClockTime pts_ = GST_CLOCK_TIME_NONE;
  bool has_hole_ = false;
};

}  // namespace j2kcuda::gst
