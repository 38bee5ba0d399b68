// An HT block's MagSgn stream, unstuffed by a whole warp so that lanes can read it at any position.
#pragma once

#include "stages/blocks/ht/readers.cuh"

namespace j2kcuda {

// Shared memory in which a warp closes the gaps between its lanes' words.
struct UnstuffingRoom {
  uint32_t words[kWarpSize + 2];
};

// Returns the number of bits. At least three words of ones follow the one that they end in.
J2K_DEVICE uint32_t unstuff_magnitudes(const uint8_t* bytes, uint32_t length, uint32_t* out,
                                       UnstuffingRoom& room) {
  const auto lane = static_cast<uint32_t>(lane_index());
  const auto misalignment = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(bytes) & 3);
  const auto* aligned = reinterpret_cast<const uint32_t*>(bytes - misalignment);
  const auto load = [&](uint32_t index) {
    return 4 * index < length ? funnel_right(aligned[index], aligned[index + 1], 8 * misalignment) : 0;
  };
  uint32_t total = 0;
  uint32_t unfinished = 0;
  uint32_t last_word = 0;
  uint32_t ahead = load(lane);
  for (uint32_t first = 0; 4 * first < length; first += kWarpSize) {
    const uint32_t word = ahead;
    ahead = load(first + kWarpSize + lane);
    const auto valid = static_cast<int>(length - 4 * (first + lane));
    const uint32_t kept = valid >= 4 ? ~0U : ~bytes_beyond(valid);
    const uint32_t previous = from_previous_lane(word);
    const uint32_t stuffing = forward_stuffing(word, lane == 0 ? last_word : previous) & kept;
    last_word = from_lane(word, kWarpSize - 1);
    const uint32_t bits = drop_bits(word & kept, stuffing);
    const auto count = static_cast<uint32_t>(count_ones(kept ^ stuffing));
    const uint32_t end = total % 32 + inclusive_sum(count);
    const uint32_t start = end - count;

    room.words[lane] = lane == 0 ? unfinished : 0;
    if (lane < 2) room.words[kWarpSize + lane] = 0;
    sync_warp();
    const uint64_t placed = uint64_t{bits} << start % 32;
    atomic_or(room.words[start / 32], static_cast<uint32_t>(placed));
    atomic_or(room.words[start / 32 + 1], static_cast<uint32_t>(placed >> 32));
    const uint32_t filled = from_lane(end, kWarpSize - 1);
    sync_warp();
    if (lane < filled / 32) out[total / 32 + lane] = room.words[lane];
    unfinished = room.words[filled / 32];
    total += filled - total % 32;
    sync_warp();
  }
  if (lane < 4) out[total / 32 + lane] = lane == 0 ? unfinished | ~0U << total % 32 : ~0U;
  return total;
}

// Ones follow its end for ever.
struct MagnitudeStream {
  // The 64 bits from a position.
  J2K_DEVICE uint2 read(uint32_t position) const {
    const uint32_t* at = words + min(position / 32, length / 32 + 1);
    return {funnel_right(at[0], at[1], position), funnel_right(at[1], at[2], position)};
  }

  const uint32_t* words;
  uint32_t length;  // In bits.
};

}  // namespace j2kcuda
