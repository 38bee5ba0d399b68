// The classic coder's rules as lookup tables for the decoder, whose kernel keeps them in shared memory.
#pragma once

#include <bit>

#include "stages/blocks/classic/contexts.h"

namespace j2kcuda {

// The bit of an estimate, and of its index, that holds the more probable symbol (MPS). MqDecoder says why.
constexpr uint32_t kMpsBit = 4;
constexpr uint32_t kNeighbourhoods = 512;

struct ClassicDecodeTables {
  // Each is probability << 16 | index after an LPS << 8 | index after an MPS.
  uint32_t estimates[2 * (kMqStateCount + 1)];
  uint32_t initial_estimates[kContextCount];
  // By orientation and the 3x3 window of significance, three bits a column from the top left.
  uint8_t significance[4 * kNeighbourhoods];
  // By the four straight neighbours (above, below, left, right), two bits each: significant, then negative.
  uint8_t sign_contexts[256];
  uint8_t sign_flips[256];  // kMpsBit or 0.
};

constexpr ClassicDecodeTables make_classic_decode_tables() {
  ClassicDecodeTables tables{};
  const auto index = [](uint32_t state, bool mps) {
    return state / kMpsBit * 2 * kMpsBit + (mps ? kMpsBit : 0) + state % kMpsBit;
  };
  for (uint32_t number = 0; number < kMqStateCount; ++number) {
    const MqState& state = kMqStates[number];
    for (const bool mps : {false, true}) {
      tables.estimates[index(number, mps)] = uint32_t{state.probability} << 16 |
                                             index(state.after_lps, mps != state.switches) << 8 |
                                             index(state.after_mps, mps);
    }
  }
  for (int context = 0; context < kContextCount; ++context)
    tables.initial_estimates[context] = tables.estimates[index(initial_state(context), false)];
  for (uint32_t entry = 0; entry < 4 * kNeighbourhoods; ++entry) {
    tables.significance[entry] = static_cast<uint8_t>(
        significance_context(static_cast<int>(entry / kNeighbourhoods), std::popcount(entry & 0b010'000'010),
                             std::popcount(entry & 0b000'101'000), std::popcount(entry & 0b101'000'101)));
  }
  for (uint32_t neighbours = 0; neighbours < 256; ++neighbours) {
    const auto sign = [&](int which) { return neighbour_sign(neighbours >> (2 * which)); };
    const SignContext found = sign_context(sign(2) + sign(3), sign(0) + sign(1));
    tables.sign_contexts[neighbours] = static_cast<uint8_t>(found.context);
    tables.sign_flips[neighbours] = found.flips ? kMpsBit : 0;
  }
  return tables;
}

}  // namespace j2kcuda
