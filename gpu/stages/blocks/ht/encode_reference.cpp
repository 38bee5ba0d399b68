// The HT encoder of the CPU backend, one pair of quads or one sample, and one bit, at a time.
#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "stages/blocks/ht/estimates.h"

namespace j2kcuda {
namespace {

constexpr HtEncodeTables kEncodeTables = make_ht_encode_tables();

PairSamples pair_at(const EncodeView& view, PairPlace place) {
  PairSamples samples;
  for (int i = 0; i < 8; ++i) samples.values[i] = view.at(place.x + i / 2, place.y + i % 2);
  samples.look_around(view, place.x, place.y);
  return samples;
}

template <class Visit>
void for_each_pair(const EncodeView& view, Visit visit) {
  for (int y = 0; y < view.block.height; y += 2) {
    for (int x = 0; x < view.block.width; x += 4) visit(pair_at(view, {x, y}));
  }
}

class StuffedBytes {
 public:
  // `before` is the byte that the first counts as following.
  explicit StuffedBytes(bool backwards, uint8_t before = 0) : backwards_(backwards), before_(before) {}

  void put(Bits bits) {
    for (uint32_t i = 0; i < bits.count; ++i) {
      pending_.append(bits.value >> i & 1, 1);
      const bool is_full = pending_.count == 8 ||
                           (pending_.count == 7 &&
                            is_stuffed(backwards_, bytes.empty() ? before_ : bytes.back(), pending_.value));
      if (!is_full) continue;
      bytes.push_back(static_cast<uint8_t>(pending_.value));
      pending_ = {};
    }
  }

  void pad(uint32_t bit) {
    while (pending_.count > 0) put({bit, 1});
  }

  std::vector<uint8_t> bytes;

 private:
  bool backwards_;
  uint8_t before_;
  Bits pending_;
};

// Whether SigProp codes a sample that the cleanup pass left insignificant (T.814 7.4). A neighbour that
// SigProp itself finds counts only if the scan has passed it.
bool is_propagated_to(const EncodeView& view, int x, int y) {
  const auto scan_order = [](int column, int row) { return std::tuple(row / 4, column, row); };
  const int bottom = view.ending->causal && y % 4 == 3 ? y : y + 1;
  for (int row = y - 1; row <= bottom; ++row) {
    for (int column = x - 1; column <= x + 1; ++column) {
      const uint32_t magnitude = magnitude_of(view.at(column, row)) >> view.ending->lowest_plane();
      if (magnitude > 1 || (magnitude == 1 && scan_order(column, row) < scan_order(x, y))) return true;
    }
  }
  return false;
}

}  // namespace

void measure_ht_block(const EncodeView& view, uint32_t index) {
  if (is_estimated(view, index)) {
    return estimate_truncation_points(view, true, [&](const TruncationPoint& point) {
      TruncationSums sums;
      for (int sample = 0; sample < sampled_pairs(view); ++sample)
        measure_pair(kEncodeTables, pair_at(view, sampled_pair(view, index, sample)), point, sums);
      return sums;
    });
  }
  list_truncation_points(view, true, [&](const TruncationPoint& point) {
    TruncationSums sums;
    for_each_pair(view,
                  [&](const PairSamples& samples) { measure_pair(kEncodeTables, samples, point, sums); });
    return sums;
  });
}

void encode_ht_block(const EncodeView& view) {
  BlockRecord& record = view.whole();
  if (!view.tables.weighs_rates)
    record = {0, TruncationPoint::kPlainDeadZone, static_cast<uint8_t>(view.ending_or(0).cleanup_plane + 1)};
  if (record.passes == 0) return;
  StuffedBytes magnitudes(false);
  StuffedBytes vlc(true);
  vlc.put({0xFFF, 12});
  std::vector<uint8_t> mel_bytes(3 * quad_pairs(view.block) + 2);
  MelEncoder mel(mel_bytes.data());
  bool has_significant = false;
  for_each_pair(view, [&](const PairSamples& samples) {
    const PairCode code(kEncodeTables, samples, TruncationPoint(record.planes - 1, record.passes));
    mel.put(code.mel);
    vlc.put(code.vlc);
    for (const Bits& sample : code.magnitudes) magnitudes.put(sample);
    has_significant |= code.has_significant;
  });
  if (!has_significant) {
    record = {};
    return;
  }
  magnitudes.pad(1);
  if (!magnitudes.bytes.empty() && magnitudes.bytes.back() == 0xFF) magnitudes.bytes.pop_back();
  vlc.pad(0);
  uint8_t* suffix = std::ranges::copy(magnitudes.bytes, view.slot).out;
  uint8_t* end =
      std::ranges::reverse_copy(vlc.bytes, std::copy_n(mel_bytes.begin(), mel.finish(), suffix)).out;
  write_suffix_length(end, static_cast<int>(end - suffix));
  record = {static_cast<uint16_t>(end - view.slot), 1, record.planes};
}

void refine_ht_block(const EncodeView& view) {
  BlockRecord& record = view.whole();
  const BlockEnding ending = *view.ending;
  if (record.passes == 0 || ending.refinement_passes == 0) return;
  StuffedBytes significance(false);
  StuffedBytes magnitudes(true, 0xFF);
  Bits signs;
  for (int top = 0; top < view.block.height; top += 4) {
    for (int x = 0; x < view.block.width; ++x) {
      for (int y = top; y < std::min<int>(top + 4, view.block.height); ++y) {
        const uint32_t magnitude = magnitude_of(view.at(x, y)) >> ending.lowest_plane();
        if (magnitude > 1 && ending.refinement_passes > 1) magnitudes.put({magnitude & 1, 1});
        if (magnitude > 1 || !is_propagated_to(view, x, y)) continue;
        significance.put({magnitude, 1});
        if (magnitude == 1) signs.append(view.at(x, y) < 0 ? 1 : 0, 1);
      }
      if (x % 4 == 3 || x + 1 == view.block.width) significance.put(std::exchange(signs, {}));
    }
  }
  significance.pad(0);
  if (!significance.bytes.empty() && significance.bytes.back() == 0xFF) significance.bytes.push_back(0);
  magnitudes.pad(0);
  uint8_t* const start = view.slot + record.bytes;
  const uint8_t* end =
      std::ranges::reverse_copy(magnitudes.bytes, std::ranges::copy(significance.bytes, start).out).out;
  view.add_refinement(static_cast<int>(end - start));
}

}  // namespace j2kcuda
