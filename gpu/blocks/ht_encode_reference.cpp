// The HT cleanup encoder of the CPU backend, one pair of quads and one bit at a time.
#include <algorithm>
#include <vector>

#include "blocks/ht_pair.h"

namespace j2kcuda {
namespace {

constexpr HtEncodeTables kTables = make_ht_encode_tables();

template <class Visit>
void for_each_pair(const EncodeView& view, Visit visit) {
  for (int y = 0; y < view.block.height; y += 2) {
    for (int x = 0; x < view.block.width; x += 4) {
      PairSamples samples;
      for (int i = 0; i < 8; ++i) samples.values[i] = view.at(x + i / 2, y + i % 2);
      samples.look_around(view, x, y);
      visit(samples);
    }
  }
}

class StuffedBytes {
 public:
  explicit StuffedBytes(bool is_vlc) : is_vlc_(is_vlc) {}

  void put(Bits bits) {
    for (uint32_t i = 0; i < bits.count; ++i) {
      pending_.append(bits.value >> i & 1, 1);
      const bool is_full =
          pending_.count == 8 ||
          (pending_.count == 7 && is_stuffed(is_vlc_, bytes.empty() ? 0 : bytes.back(), pending_.value));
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
  bool is_vlc_;
  Bits pending_;
};

}  // namespace

void measure_ht_block(const EncodeView& view, int lowest_plane) {
  list_cuts(view, lowest_plane, true, [&](const Cut& cut) {
    CutSums sums;
    for_each_pair(view, [&](const PairSamples& samples) { measure_pair(kTables, samples, cut, sums); });
    return sums;
  });
}

void encode_ht_block(const EncodeView& view) {
  BlockRecord& record = view.whole();
  if (!view.tables.weighs_rates) record = {0, Cut::kPlainDeadZone, 1};
  if (record.passes == 0) return;
  StuffedBytes magnitudes(false);
  StuffedBytes vlc(true);
  vlc.put({0xFFF, 12});
  std::vector<uint8_t> mel_bytes(3 * quad_pairs(view.block) + 2);
  MelEncoder mel(mel_bytes.data());
  bool has_significant = false;
  for_each_pair(view, [&](const PairSamples& samples) {
    const PairCode code(kTables, samples, Cut(record.planes - 1, record.passes));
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

}  // namespace j2kcuda
