// The classic block encoder (T.800 annex D), one sample at a time, with no mode switch but the causal one.
#include <array>
#include <vector>

#include "stages/blocks/encoding.h"
#include "stages/blocks/mq_encoder.h"

namespace j2kcuda {
namespace {

constexpr ClassicEncodeTables kTables = make_classic_encode_tables();

class ClassicEncoder {
 public:
  ClassicEncoder(const EncodeView& view, bool causal)
      : view_(view),
        causal_(causal),
        width_(view.block.width),
        height_(view.block.height),
        samples_(static_cast<size_t>(width_ + 2) * (height_ + 2)),
        out_(kTables, contexts_.data(), view.slot, view.block.capacity) {}

  // Returns the length.
  int encode(int planes, int passes) {
    for (int pass = 0; pass < passes; ++pass) {
      plane_ = planes - 1 - (pass + 2) / 3;
      gain_ = 0;
      for (int top = 0; top < height_; top += 4) {
        for (int x = 0; x < width_; ++x) encode_column(pass_kind(pass), x, top, std::min(top + 4, height_));
      }
      if (!view_.tables.weighs_rates) continue;
      view_.marks[pass] = out_.mark();
      view_.points[pass].gain = static_cast<float>(gain_);
    }
    return view_.tables.endings != 0 ? out_.finish_shortest() : out_.finish();
  }

 private:
  struct Sample {
    int8_t sign = 0;         // 0 while it is insignificant.
    int8_t last_plane = -1;  // In which it was coded.
    bool refined = false;
    uint16_t neighbours = 0;  // The significant ones, as ClassicEncodeTables::significance has them.
  };

  Sample& at(int x, int y) { return samples_[static_cast<size_t>(y + 1) * (width_ + 2) + x + 1]; }
  [[nodiscard]] uint32_t bit_at(int x, int y) const { return magnitude_of(view_.at(x, y)) >> plane_ & 1; }

  void encode_column(PassKind kind, int x, int y, int bottom) {
    if (kind == kCleanupPass && starts_run(x, y, bottom)) y = encode_run(x, y);
    for (; y < bottom; ++y) {
      Sample& sample = at(x, y);
      const bool is_due = kind == kRefinementPass
                              ? sample.sign != 0
                              : sample.sign == 0 && (kind == kCleanupPass || sample.neighbours != 0);
      if (!is_due || sample.last_plane == plane_) continue;
      sample.last_plane = static_cast<int8_t>(plane_);
      if (kind == kRefinementPass) {
        out_.encode(sample.refined           ? kLaterRefinementContext
                    : sample.neighbours != 0 ? kFirstRefinementContext
                                             : kLoneRefinementContext,
                    bit_at(x, y));
        sample.refined = true;
        gain_ += plane_gain(magnitude_of(view_.at(x, y)), plane_);
        continue;
      }
      out_.encode(kTables.significance[view_.block.orientation][sample.neighbours], bit_at(x, y));
      if (bit_at(x, y) != 0) become_significant(x, y);
    }
  }

  bool starts_run(int x, int top, int bottom) {
    for (int y = top; y < bottom; ++y) {
      if (at(x, y).sign != 0 || at(x, y).neighbours != 0) return false;
    }
    return bottom - top == 4;
  }

  // Returns the row after the run.
  int encode_run(int x, int top) {
    int row = 0;
    while (row < 4 && bit_at(x, top + row) == 0) ++row;
    out_.encode(kRunContext, row < 4 ? 1 : 0);
    if (row == 4) return top + 4;
    out_.encode(kUniformContext, row >> 1);
    out_.encode(kUniformContext, row & 1);
    become_significant(x, top + row);
    return top + row + 1;
  }

  void become_significant(int x, int y) {
    const bool negative = view_.at(x, y) < 0;
    // In the vertically causal mode a stripe does not see the one below it (D.7).
    const int below = causal_ && y % 4 == 3 ? 0 : at(x, y + 1).sign;
    const auto [context, flips] =
        sign_context(at(x - 1, y).sign + at(x + 1, y).sign, at(x, y - 1).sign + below);
    out_.encode(context, negative != flips ? 1 : 0);
    at(x, y).sign = negative ? -1 : 1;
    for (int i = 0; i < (causal_ && y % 4 == 0 ? 6 : 9); ++i) {
      if (i != 4) at(x + 1 - i % 3, y + 1 - i / 3).neighbours |= 1 << i;
    }
    gain_ += plane_gain(magnitude_of(view_.at(x, y)), plane_);
  }

  const EncodeView& view_;
  const bool causal_;
  const int width_;
  const int height_;
  std::vector<Sample> samples_;
  std::array<uint32_t, kContextCount> contexts_{};
  MqEncoder<1> out_;
  int plane_ = 0;
  double gain_ = 0;
};

}  // namespace

void encode_classic_block(const EncodeView& view, int lowest_plane) {
  int planes = 0;
  for (int y = 0; y < view.block.height; ++y) {
    for (int x = 0; x < view.block.width; ++x)
      planes = std::max(planes, width_of(magnitude_of(view.at(x, y))));
  }
  const BlockEnding ending = view.ending_or(lowest_plane);
  const int passes = ending.classic_passes(planes);
  const int length = passes > 0 ? ClassicEncoder(view, ending.causal).encode(planes, passes) : 0;
  if (length > view.block.capacity) view.tables.report.overflowed = 1;
  view.whole() = {static_cast<uint16_t>(std::min<int>(length, view.block.capacity)),
                  static_cast<uint8_t>(passes), static_cast<uint8_t>(planes)};
}

}  // namespace j2kcuda
