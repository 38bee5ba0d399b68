// The HT block decoder (T.814 clause 7), one bit at a time.
#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <vector>

#include "stages/blocks/decode_reference.h"
#include "stages/blocks/ht/codes.h"

namespace j2kcuda {
namespace {

using ByteSpan = std::span<const uint8_t>;

// MagSgn and SigProp (least significant bit first) and MEL: the byte after 0xFF holds seven bits.
class ForwardBits {
 public:
  ForwardBits(ByteSpan bytes, uint8_t padding, bool low_bit_first)
      : bytes_(bytes), padding_(padding), low_bit_first_(low_bit_first) {}

  uint32_t bit() {
    if (left_ == 0) {
      left_ = size_ = byte_ == 0xFF ? 7 : 8;
      byte_ = at_ < bytes_.size() ? bytes_[at_] : padding_;
      ++at_;
    }
    padding_read_ += at_ > bytes_.size() ? 1 : 0;
    --left_;
    return byte_ >> (low_bit_first_ ? size_ - 1 - left_ : left_) & 1;
  }

  [[nodiscard]] int padding_read() const { return padding_read_; }

 private:
  ByteSpan bytes_;
  uint8_t padding_;
  bool low_bit_first_;
  size_t at_ = 0;
  uint32_t byte_ = 0;
  int size_ = 0;
  int padding_read_ = 0;  // In bits.
  int left_ = 0;
};

// VLC and MagRef run backwards, least significant bit first. After a byte above 0x8F, one whose
// low seven bits are set holds only those.
class BackwardBits {
 public:
  explicit BackwardBits(ByteSpan bytes) : bytes_(bytes) {}

  uint32_t bit() {
    if (left_ == 0) {
      const uint8_t byte = bytes_.empty() ? 0 : bytes_.back();
      if (!bytes_.empty()) bytes_ = bytes_.first(bytes_.size() - 1);
      left_ = previous_ > 0x8F && (byte & 0x7F) == 0x7F ? 7 : 8;
      bits_ = previous_ = byte;
    }
    --left_;
    const uint32_t bit = bits_ & 1;
    bits_ >>= 1;
    return bit;
  }

 private:
  ByteSpan bytes_;
  uint32_t previous_ = 0xFF;
  uint32_t bits_ = 0;
  int left_ = 0;
};

template <class Bits>
uint32_t low_first(Bits& in, int count) {
  uint32_t value = 0;
  for (int i = 0; i < count; ++i) value |= in.bit() << i;
  return value;
}

// The adaptive run-length code (7.3.3).
class MelDecoder {
 public:
  explicit MelDecoder(ByteSpan bytes) : in_(bytes, 0xFF, false) {}

  bool symbol() {
    if (zeros_ == 0 && !one_follows_) {
      const auto exponent = static_cast<int>(kMelExponents >> (4 * state_) & 15);
      one_follows_ = in_.bit() == 0;
      zeros_ = one_follows_ ? 0 : 1U << exponent;
      for (int i = 0; one_follows_ && i < exponent; ++i) zeros_ = zeros_ << 1 | in_.bit();
      state_ = std::clamp(state_ + (one_follows_ ? -1 : 1), 0, kLastMelState);
    }
    if (zeros_ == 0) {
      one_follows_ = false;
      return true;
    }
    --zeros_;
    return false;
  }

 private:
  ForwardBits in_;
  int state_ = 0;
  uint32_t zeros_ = 0;
  bool one_follows_ = false;
};

// The codes of one table by context, then by codeword with a 1 above its last bit.
using CodeIndex = std::array<std::array<const QuadCode*, 256>, 8>;

CodeIndex index_codes(std::span<const QuadCode> codes) {
  CodeIndex index{};
  for (const QuadCode& code : codes) index[code.context][code.codeword | 1U << code.length] = &code;
  return index;
}

struct Sample {
  uint64_t magnitude = 0;  // In units of the cleanup pass's bit-plane, or the one below if refined.
  bool negative = false;
  bool refined = false;
  uint8_t exponent = 0;  // From the cleanup pass; 0 if it left the sample insignificant.
};

class BlockSamples {
 public:
  BlockSamples(int columns, int rows)
      : width(columns), height(rows), samples_(static_cast<size_t>(columns + kBorder) * (rows + kBorder)) {}

  // Reaches one sample before the block and four beyond it.
  Sample& at(int x, int y) { return samples_[static_cast<size_t>(y + 1) * (width + kBorder) + x + 1]; }

  const int width;
  const int height;

 private:
  static constexpr int kBorder = 5;
  std::vector<Sample> samples_;
};

// The cleanup pass (7.3).
class CleanupDecoder {
 public:
  // `suffix` has its length field overwritten with ones.
  CleanupDecoder(ByteSpan magnitudes, ByteSpan suffix, int exponent_limit, BlockSamples& samples)
      : magnitudes_(magnitudes, 0xFF, true),
        mel_(suffix),
        vlc_(suffix.first(suffix.size() - 1)),
        exponent_limit_(exponent_limit),
        samples_(samples) {
    low_first(vlc_, 4);
  }

  BlockFault decode() {
    for (int y = 0; y < samples_.height; y += 2) {
      uint32_t left = 0;
      for (int x = 0; x < samples_.width; x += 4) {
        const QuadCode first = read_code(x, y, left);
        const QuadCode second = x + 2 < samples_.width ? read_code(x + 2, y, first.significant) : QuadCode{};
        left = second.significant;
        const auto offsets = read_offsets(y == 0, first.has_offset != 0, second.has_offset != 0);
        if (!read_samples(x, y, first, offsets[0]) || !read_samples(x + 2, y, second, offsets[1])) {
          return BlockFault::kExponentBound;
        }
      }
    }
    return magnitudes_.padding_read() > kMaxMagnitudePadding ? BlockFault::kMagnitudesExhausted
                                                             : BlockFault::kNone;
  }

 private:
  int exponent_above(int x, int y) { return samples_.at(x, y - 1).exponent; }

  QuadCode read_code(int x, int y, uint32_t left) {
    static const CodeIndex first_row = index_codes(kFirstRowCodes);
    static const CodeIndex later_rows = index_codes(kLaterRowCodes);
    uint32_t context = left >> 1 | (left & 1);
    if (y > 0) {
      context = (exponent_above(x - 1, y) + exponent_above(x, y) != 0 ? 1 : 0) | (left >> 2 != 0 ? 2 : 0) |
                (exponent_above(x + 1, y) + exponent_above(x + 2, y) != 0 ? 4 : 0);
    }
    if (context == 0 && !mel_.symbol()) return {};
    // Each context's code is complete, so seven bits always end a codeword.
    uint32_t codeword = 0;
    for (int length = 1;; ++length) {
      codeword |= vlc_.bit() << (length - 1);
      if (const QuadCode* code = (y == 0 ? first_row : later_rows)[context][codeword | 1U << length])
        return *code;
    }
  }

  int read_prefix() { return vlc_.bit() != 0 ? 1 : vlc_.bit() != 0 ? 2 : vlc_.bit() != 0 ? 3 : 5; }

  // The exponent offsets of a pair of quads (7.3.6). A suffix of 28 or more would have an extension,
  // but is past every exponent limit as it stands.
  std::array<int, 2> read_offsets(bool first_row, bool first, bool second) {
    const bool paired = first_row && first && second;
    const int base = paired && mel_.symbol() ? 2 : 0;
    std::array<int, 2> offsets{first ? read_prefix() : 0, 0};
    if (paired && base == 0 && offsets[0] > 2) {
      offsets[1] = 1 + static_cast<int>(vlc_.bit());
    } else if (second) {
      offsets[1] = read_prefix();
    }
    for (int& offset : offsets)
      offset += base + static_cast<int>(low_first(vlc_, offset == 5 ? 5 : offset == 3 ? 1 : 0));
    return offsets;
  }

  // 7.3.7 and 7.3.8.
  bool read_samples(int x, int y, const QuadCode& code, int offset) {
    int predicted = 1;
    for (int dx = -1; dx <= 2 && std::popcount(code.significant) > 1; ++dx) {
      predicted = std::max(predicted, exponent_above(x + dx, y) - 1);
    }
    const int bound = predicted + offset;
    if (bound > exponent_limit_) return false;
    for (int i = 0; i < 4; ++i) {
      if ((code.significant >> i & 1) == 0) continue;
      const int bits = bound - (code.known >> i & 1);
      const uint64_t value = low_first(magnitudes_, bits) | uint64_t{code.ones >> i & 1U} << bits;
      samples_.at(x + i / 2, y + i % 2) = {(value >> 1) + 1, (value & 1) != 0, false,
                                           static_cast<uint8_t>(std::bit_width(value | 1))};
    }
    return true;
  }

  ForwardBits magnitudes_;
  MelDecoder mel_;
  BackwardBits vlc_;
  const int exponent_limit_;
  BlockSamples& samples_;
};

BlockFault decode_cleanup(ByteSpan segment, int exponent_limit, BlockSamples& samples) {
  if (segment.size() < 2) return BlockFault::kSuffixLength;
  const size_t length = size_t{segment.back()} << 4 | (segment[segment.size() - 2] & 15);
  if (length < 2 || length > std::min<size_t>(segment.size(), kMaxSuffixBytes))
    return BlockFault::kSuffixLength;
  std::vector<uint8_t> suffix(segment.end() - static_cast<ptrdiff_t>(length), segment.end());
  suffix[length - 1] = 0xFF;
  suffix[length - 2] |= 0x0F;
  return CleanupDecoder(segment.first(segment.size() - length), suffix, exponent_limit, samples).decode();
}

bool has_significant_neighbour(BlockSamples& samples, int x, int y, bool causal) {
  const int bottom = std::min(causal && y % 4 == 3 ? y : y + 1, samples.height - 1);
  for (int ny = y - 1; ny <= bottom; ++ny) {
    for (int nx = x - 1; nx <= std::min(x + 1, samples.width - 1); ++nx) {
      if (samples.at(nx, ny).magnitude != 0) return true;
    }
  }
  return false;
}

// The SigProp pass (7.4): in each stripe, four columns' significance bits and then their signs.
void propagate_significance(ByteSpan segment, bool causal, BlockSamples& samples) {
  ForwardBits in(segment, 0, true);
  std::vector<Sample*> found;
  for (int top = 0; top < samples.height; top += 4) {
    for (int x = 0; x < samples.width; ++x) {
      for (int y = top; y < std::min(top + 4, samples.height); ++y) {
        Sample& sample = samples.at(x, y);
        if (sample.magnitude != 0 || !has_significant_neighbour(samples, x, y, causal) || in.bit() == 0)
          continue;
        sample = {1, false, true, 0};
        found.push_back(&sample);
      }
      if (x % 4 != 3 && x + 1 < samples.width) continue;
      for (Sample* sample : found) sample->negative = in.bit() != 0;
      found.clear();
    }
  }
}

// The MagRef pass (7.5).
void refine_magnitudes(ByteSpan segment, BlockSamples& samples) {
  BackwardBits in(segment);
  for (int top = 0; top < samples.height; top += 4) {
    for (int x = 0; x < samples.width; ++x) {
      for (int y = top; y < std::min(top + 4, samples.height); ++y) {
        Sample& sample = samples.at(x, y);
        if (sample.exponent == 0) continue;
        sample.magnitude = sample.magnitude << 1 | in.bit();
        sample.refined = true;
      }
    }
  }
}

}  // namespace

BlockStatus decode_ht_block(const BlockView& block) {
  const BlockTask& task = block.task;
  BlockSamples samples(task.width, task.height);
  const BlockFault fault =
      decode_cleanup({block.data, block.segment_lengths[0]}, task.exponent_limit, samples);
  const bool good = fault == BlockFault::kNone;
  if (good && task.passes > 1) {
    const ByteSpan refinement(block.data + block.segment_lengths[0], block.segment_lengths[1]);
    propagate_significance(refinement, (task.style & kVerticallyCausal) != 0, samples);
    if (task.passes > 2) refine_magnitudes(refinement, samples);
  }
  for (int y = 0; y < task.height; ++y) {
    for (int x = 0; x < task.width; ++x) {
      const Sample& s = samples.at(x, y);
      block.store(
          x, y,
          good ? reconstruct(block.band, s.magnitude, task.first_plane - (s.refined ? 1 : 0), s.negative)
               : 0);
    }
  }
  return {fault, good ? task.passes : uint8_t{0}};
}

}  // namespace j2kcuda
