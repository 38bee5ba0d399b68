// How a warp writes the byte streams of an HT block. Stuffing goes 32 bytes at a time, up to the first
// byte that needs it.
#pragma once

#include "runtime/simt.cuh"
#include "stages/blocks/ht/pair.h"

namespace j2kcuda {

// Bits that a warp gathers in shared memory, which is zero beyond them.
template <int kWords>
struct BitRoom {
  J2K_DEVICE void clear(uint32_t count = kWords) {
#pragma unroll 1
    for (auto i = static_cast<uint32_t>(lane_index()); i < count; i += kWarpSize) words[i] = 0;
  }

  J2K_DEVICE void put(uint32_t position, uint64_t bits) {
    const auto low = static_cast<uint32_t>(bits);
    const auto high = static_cast<uint32_t>(bits >> 32);
    const uint32_t parts[3] = {low << position % 32, static_cast<uint32_t>(bits << position % 32 >> 32),
                               static_cast<uint32_t>(uint64_t{high} << position % 32 >> 32)};
#pragma unroll
    for (int i = 0; i < 3; ++i) {
      if (parts[i] != 0) atomic_or(words[position / 32 + i], parts[i]);
    }
  }

  J2K_DEVICE uint32_t read(uint32_t position) const {
    return funnel_right(words[position / 32], words[position / 32 + 1], position);
  }

  uint32_t words[kWords];
};

constexpr uint32_t kGatheredWords = 48;

// MagSgn and SigProp grow forwards from their start, and VLC and MagRef backwards.
template <bool kBackwards, class Room>
class StuffingWriter {
 public:
  J2K_DEVICE StuffingWriter(Room& room, uint8_t* start) : room_(room), start_(start) {}

  // The bits that wait in the room.
  uint32_t pending = 0;
  uint32_t previous = 0;
  int length = 0;

  // A flush has a fixed cost, so this waits for kGatheredWords.
  J2K_DEVICE void gather(uint32_t added) {
    pending += added;
    if (pending >= 32 * kGatheredWords) flush(0);
  }

  // Writes the whole bytes among the pending bits and `added` more.
  J2K_DEVICE void flush(uint32_t added) {
    const uint32_t total = pending + added;
    const auto lane = static_cast<uint32_t>(lane_index());
    uint32_t position = 0;
    for (bool more = total >= 7; more;) {
      const uint32_t at = position + 8 * lane;
      uint32_t byte = room_.read(at) & 0xFF;
      const uint32_t before = from_previous_lane(byte);
      const bool is_short = is_stuffed(kBackwards, lane == 0 ? previous : before, byte);
      const uint32_t whole = lanes_where(at + (is_short ? 7 : 8) <= total);
      const uint32_t short_ones = lanes_where(is_short);
      const uint32_t taken = whole & (short_ones ^ (short_ones - 1));
      const int count = count_ones(taken);
      if (count == 0) break;
      byte &= is_short ? 0x7F : 0xFF;
      if (static_cast<int>(lane) < count)
        start_[kBackwards ? -length - static_cast<int>(lane) : length + static_cast<int>(lane)] =
            static_cast<uint8_t>(byte);
      previous = from_lane(byte, count - 1);
      length += count;
      position += 8 * count - ((taken & short_ones) != 0 ? 1 : 0);
      more = total - position >= 7;
    }
    const uint32_t rest = room_.read(position);
    pending = total - position;
    sync_warp();
    room_.clear(total / 32 + 1);
    if (lane == 0) room_.words[0] = rest;
  }

  // Ends the last byte with zeros or ones.
  J2K_DEVICE void pad(uint32_t bits) {
    if (pending == 0) return;
    if (lane_index() == 0) room_.words[0] |= bits << pending & 0xFF;
    sync_warp();
    flush(8 - pending);
  }

 private:
  Room& room_;
  uint8_t* start_;
};

// To a lower address, which may overlap.
J2K_DEVICE void move_down(const uint8_t* from, int count, uint8_t* to) {
  for (int first = 0; first < count; first += kWarpSize) {
    const int i = first + lane_index();
    const uint8_t byte = i < count ? from[i] : 0;
    sync_warp();
    if (i < count) to[i] = byte;
  }
  sync_warp();
}

}  // namespace j2kcuda
