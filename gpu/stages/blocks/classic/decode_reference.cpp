// The classic block decoder (T.800 annexes C and D), one sample at a time.
#include <array>
#include <span>
#include <vector>

#include "stages/blocks/classic/contexts.h"
#include "stages/blocks/decode_reference.h"

namespace j2kcuda {
namespace {

// Reads one codeword segment at a time, as MQ decisions (C.3) or as raw bits (D.6).
class SegmentDecoder {
 public:
  SegmentDecoder() { reset_contexts(); }

  void reset_contexts() {
    for (int context = 0; context < kContextCount; ++context)
      contexts_[context] = {initial_state(context), 0};
  }

  void start(std::span<const uint8_t> bytes, bool raw) {
    bytes_ = bytes;
    at_ = 0;
    padding_ = bytes.empty() ? 8 : 0;
    if (raw) {
      code_ = byte_at(0);
      count_ = 8;
      return;
    }
    code_ = byte_at(0) << 16;
    byte_in();
    code_ <<= 7;
    count_ -= 7;
    interval_ = 0x8000;
  }

  int raw_bit() {
    if (count_ == 0) {
      count_ = byte_at(at_) == 0xFF ? 7 : 8;
      code_ = at_marker() ? 0xFF : byte_at(++at_);
    }
    return static_cast<int>(code_ >> --count_ & 1);
  }

  int decode(int context) {
    Estimate& estimate = contexts_[context];
    const MqState& state = kMqStates[estimate.state];
    interval_ -= state.probability;
    bool is_lps = interval_ < state.probability;
    if (code_ >> 16 < state.probability) {
      is_lps = !is_lps;
      interval_ = state.probability;
    } else {
      code_ -= uint32_t{state.probability} << 16;
      if (interval_ >= 0x8000) return estimate.mps;
    }
    const int decision = is_lps ? 1 - estimate.mps : estimate.mps;
    if (is_lps && state.switches) estimate.mps = 1 - estimate.mps;
    estimate.state = is_lps ? state.after_lps : state.after_mps;
    for (; interval_ < 0x8000; interval_ <<= 1, code_ <<= 1, --count_) {
      if (count_ == 0) byte_in();
    }
    return decision;
  }

  // How many bits from beyond the data's end have reached the interval.
  [[nodiscard]] int padding_in_use() const { return padding_ - count_; }

 private:
  struct Estimate {
    int state;
    int mps;
  };

  // A segment is followed by endless 0xFF.
  [[nodiscard]] uint32_t byte_at(size_t at) const { return at < bytes_.size() ? bytes_[at] : 0xFF; }
  [[nodiscard]] bool at_marker() const { return byte_at(at_) == 0xFF && byte_at(at_ + 1) > 0x8F; }

  void byte_in() {
    if (at_marker() || at_ + 1 >= bytes_.size()) padding_ += 8;
    if (at_marker()) {
      code_ += 0xFF00;
      count_ = 8;
      return;
    }
    count_ = byte_at(at_) == 0xFF ? 7 : 8;
    code_ += byte_at(++at_) << (16 - count_);
  }

  std::array<Estimate, kContextCount> contexts_{};
  std::span<const uint8_t> bytes_;
  size_t at_ = 0;
  uint32_t code_ = 0;
  uint32_t interval_ = 0;
  int count_ = 0;
  int padding_ = 0;
};

class ClassicDecoder {
 public:
  explicit ClassicDecoder(const BlockView& block)
      : block_(block),
        width_(block.task.width),
        height_(block.task.height),
        samples_(static_cast<size_t>(width_ + 2) * (height_ + 2)) {}

  // Returns how many passes can be trusted.
  int decode(int passes) {
    const uint8_t style = block_.task.style;
    const uint8_t* data = block_.data;
    const uint32_t* length = block_.segment_lengths;
    for (int pass = 0; pass < passes; ++pass) {
      plane_ = last_plane(block_.task, pass + 1);
      raw_ = pass_is_raw(style, pass);
      if (pass_starts_segment(style, pass)) {
        in_.start({data, *length}, raw_);
        data += *length++;
      }
      for (int top = 0; top < height_; top += 4) {
        for (int x = 0; x < width_; ++x) decode_column(pass_kind(pass), x, top, std::min(top + 4, height_));
      }
      if (pass_kind(pass) == kCleanupPass && (style & kSegmentationSymbols) != 0 &&
          uniform_bits(4) != kSegmentationSymbol &&
          !symbol_may_be_cut(block_.task, pass, in_.padding_in_use())) {
        return std::max(pass - 2, 0);
      }
      if ((style & kResetContexts) != 0) in_.reset_contexts();
    }
    return passes;
  }

  void store() {
    for (int y = 0; y < height_; ++y) {
      for (int x = 0; x < width_; ++x) {
        const Sample& s = at(x, y);
        block_.store(x, y, reconstruct(block_.band, s.magnitude, s.plane, s.sign < 0));
      }
    }
  }

 private:
  struct Sample {
    uint64_t magnitude = 0;  // In units of `plane`.
    int8_t sign = 0;         // 0 while it is insignificant.
    int8_t plane = -1;       // The last bit-plane in which it was coded.
  };

  Sample& at(int x, int y) { return samples_[static_cast<size_t>(y + 1) * (width_ + 2) + x + 1]; }

  // In the vertically causal mode a stripe does not see the one below it (D.7).
  int sign_of(int x, int y, int seen_from_y) {
    const bool hidden = (block_.task.style & kVerticallyCausal) != 0 && y > seen_from_y && y % 4 == 0;
    return hidden ? 0 : at(x, y).sign;
  }

  // 0 exactly if no neighbour is significant.
  int context_of(int x, int y) {
    const auto count = [&](int dx, int dy) { return sign_of(x + dx, y + dy, y) != 0 ? 1 : 0; };
    return significance_context(block_.band.orientation, count(-1, 0) + count(1, 0),
                                count(0, -1) + count(0, 1),
                                count(-1, -1) + count(1, -1) + count(-1, 1) + count(1, 1));
  }

  int bit(int context) { return raw_ ? in_.raw_bit() : in_.decode(context); }

  uint32_t uniform_bits(int count) {
    uint32_t value = 0;
    while (count-- > 0) value = value << 1 | in_.decode(kUniformContext);
    return value;
  }

  void become_significant(int x, int y) {
    const SignContext sign =
        sign_context(at(x - 1, y).sign + at(x + 1, y).sign, at(x, y - 1).sign + sign_of(x, y + 1, y));
    const bool negative = (bit(sign.context) != 0) != (sign.flips && !raw_);
    at(x, y) = {1, static_cast<int8_t>(negative ? -1 : 1), static_cast<int8_t>(plane_)};
  }

  // The run-length mode of the cleanup pass (D.3.4). Returns the row at which to go on.
  int decode_run(int x, int top, int bottom) {
    if (bottom - top < 4) return top;
    for (int y = top; y < bottom; ++y) {
      if (at(x, y).sign != 0 || context_of(x, y) != 0) return top;
    }
    if (in_.decode(kRunContext) == 0) return bottom;
    const int y = top + static_cast<int>(uniform_bits(2));
    become_significant(x, y);
    return y + 1;
  }

  void decode_column(PassKind kind, int x, int top, int bottom) {
    for (int y = kind == kCleanupPass ? decode_run(x, top, bottom) : top; y < bottom; ++y) {
      Sample& sample = at(x, y);
      if (sample.plane == plane_ || (sample.sign != 0) != (kind == kRefinementPass)) continue;
      if (kind == kRefinementPass) {
        const int context = sample.magnitude > 1    ? kLaterRefinementContext
                            : context_of(x, y) != 0 ? kFirstRefinementContext
                                                    : kLoneRefinementContext;
        sample.magnitude = sample.magnitude << 1 | bit(context);
        sample.plane = static_cast<int8_t>(plane_);
      } else if (const int context = context_of(x, y); context != 0 || kind == kCleanupPass) {
        sample.plane = static_cast<int8_t>(plane_);
        if (bit(context) != 0) become_significant(x, y);
      }
    }
  }

  const BlockView& block_;
  const int width_;
  const int height_;
  std::vector<Sample> samples_;  // With a border of one.
  SegmentDecoder in_;
  int plane_ = 0;
  bool raw_ = false;
};

}  // namespace

BlockStatus decode_classic_block(const BlockView& block) {
  ClassicDecoder decoder(block);
  const int good_passes = decoder.decode(block.task.passes);
  if (good_passes == block.task.passes) {
    decoder.store();
    return {BlockFault::kNone, block.task.passes};
  }
  ClassicDecoder salvage(block);
  salvage.decode(good_passes);
  salvage.store();
  return {BlockFault::kWrongSymbol, static_cast<uint8_t>(good_passes)};
}

}  // namespace j2kcuda
