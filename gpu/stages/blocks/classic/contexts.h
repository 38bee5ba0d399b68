// The MQ coder's probability states (T.800 table C.2) and the classic block coder's contexts (D.3).
#pragma once

#include <algorithm>
#include <cstdint>

namespace j2kcuda {

struct MqState {
  uint16_t probability;
  uint8_t after_mps;
  uint8_t after_lps;
  bool switches;
};

constexpr int kMqStateCount = 47;
inline constexpr MqState kMqStates[kMqStateCount] = {
    {0x5601, 1, 1, true},    {0x3401, 2, 6, false},   {0x1801, 3, 9, false},   {0x0AC1, 4, 12, false},
    {0x0521, 5, 29, false},  {0x0221, 38, 33, false}, {0x5601, 7, 6, true},    {0x5401, 8, 14, false},
    {0x4801, 9, 14, false},  {0x3801, 10, 14, false}, {0x3001, 11, 17, false}, {0x2401, 12, 18, false},
    {0x1C01, 13, 20, false}, {0x1601, 29, 21, false}, {0x5601, 15, 14, true},  {0x5401, 16, 14, false},
    {0x5101, 17, 15, false}, {0x4801, 18, 16, false}, {0x3801, 19, 17, false}, {0x3401, 20, 18, false},
    {0x3001, 21, 19, false}, {0x2801, 22, 19, false}, {0x2401, 23, 20, false}, {0x2201, 24, 21, false},
    {0x1C01, 25, 22, false}, {0x1801, 26, 23, false}, {0x1601, 27, 24, false}, {0x1401, 28, 25, false},
    {0x1201, 29, 26, false}, {0x1101, 30, 27, false}, {0x0AC1, 31, 28, false}, {0x09C1, 32, 29, false},
    {0x08A1, 33, 30, false}, {0x0521, 34, 31, false}, {0x0441, 35, 32, false}, {0x02A1, 36, 33, false},
    {0x0221, 37, 34, false}, {0x0141, 38, 35, false}, {0x0111, 39, 36, false}, {0x0085, 40, 37, false},
    {0x0049, 41, 38, false}, {0x0025, 42, 39, false}, {0x0015, 43, 40, false}, {0x0009, 44, 41, false},
    {0x0005, 45, 42, false}, {0x0001, 45, 43, false}, {0x5601, 46, 46, false},
};

// Contexts 0 to 8 code significance and 9 to 13 signs.
enum Context {
  kLoneRefinementContext = 14,   // A first refinement with no significant neighbour.
  kFirstRefinementContext = 15,  // A first refinement with one.
  kLaterRefinementContext = 16,
  kRunContext = 17,
  kUniformContext = 18,
  kContextCount = 19,
};

constexpr uint32_t kSegmentationSymbol = 0b1010;

// Table D.7.
constexpr int initial_state(int context) {
  return context == 0 ? 4 : context == kRunContext ? 3 : context == kUniformContext ? 46 : 0;
}

// Table D.1, from the counts of significant neighbours.
constexpr int significance_context(int orientation, int horizontal, int vertical, int diagonal) {
  if (orientation == 3) {
    const int straight = horizontal + vertical;
    if (diagonal >= 3) return 8;
    return diagonal == 2 ? 6 + std::min(straight, 1) : 3 * diagonal + std::min(straight, 2);
  }
  const int along = orientation == 1 ? vertical : horizontal;
  const int across = orientation == 1 ? horizontal : vertical;
  if (along == 2) return 8;
  if (along == 1) return across > 0 ? 7 : diagonal > 0 ? 6 : 5;
  return across > 0 ? 2 + across : std::min(diagonal, 2);
}

struct SignContext {
  int context;
  bool flips;
};

// From two bits: significant, then negative.
constexpr int neighbour_sign(uint32_t bits) { return (bits & 1) == 0 ? 0 : (bits & 2) == 0 ? 1 : -1; }

// Tables D.2 and D.3, from the sums of the neighbours' signs, where an insignificant one counts 0.
constexpr SignContext sign_context(int horizontal, int vertical) {
  horizontal = std::clamp(horizontal, -1, 1);
  vertical = std::clamp(vertical, -1, 1);
  const bool flips = horizontal < 0 || (horizontal == 0 && vertical < 0);
  return {(horizontal != 0 ? 12 : 9) + (flips ? -vertical : vertical), flips};
}

}  // namespace j2kcuda
