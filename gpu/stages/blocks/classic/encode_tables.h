// The classic coder's rules as lookup tables for the encoder, whose kernel keeps them in shared memory.
#pragma once

#include <bit>

#include "stages/blocks/classic/contexts.h"

namespace j2kcuda {

struct ClassicEncodeTables {
  // By 2 * state + MPS: probability << 16 | entry after an LPS << 8 | entry after an MPS. So bit 0 is the
  // MPS.
  uint32_t estimates[2 * kMqStateCount];
  uint32_t initial_estimates[kContextCount];
  // By orientation and the 3x3 window of significance, three bits a row from the top left.
  uint8_t significance[4][512];
  // By the four straight neighbours (above, left, right, below), two bits each: significant, then
  // negative. Gives context << 1 | flips.
  uint8_t signs[256];
};

constexpr ClassicEncodeTables make_classic_encode_tables() {
  ClassicEncodeTables tables{};
  for (uint32_t entry = 0; entry < 2 * kMqStateCount; ++entry) {
    const MqState& state = kMqStates[entry / 2];
    const uint32_t mps = entry & 1;
    tables.estimates[entry] = uint32_t{state.probability} << 16 |
                              (2U * state.after_lps + (state.switches ? 1 - mps : mps)) << 8 |
                              (2U * state.after_mps + mps);
  }
  for (int context = 0; context < kContextCount; ++context) {
    tables.initial_estimates[context] = tables.estimates[2 * initial_state(context)];
  }
  for (int orientation = 0; orientation < 4; ++orientation) {
    for (uint32_t window = 0; window < 512; ++window) {
      tables.significance[orientation][window] = static_cast<uint8_t>(
          significance_context(orientation, std::popcount(window & 0b000'101'000),
                               std::popcount(window & 0b010'000'010), std::popcount(window & 0b101'000'101)));
    }
  }
  for (uint32_t neighbours = 0; neighbours < 256; ++neighbours) {
    const auto sign = [&](int which) { return neighbour_sign(neighbours >> (2 * which)); };
    const SignContext found = sign_context(sign(1) + sign(2), sign(0) + sign(3));
    tables.signs[neighbours] = static_cast<uint8_t>(found.context << 1 | (found.flips ? 1 : 0));
  }
  return tables;
}

}  // namespace j2kcuda
