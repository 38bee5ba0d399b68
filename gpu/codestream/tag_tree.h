// The bits of a packet header and the tag trees coded with them (T.800 B.10.1 and B.10.2).
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "runtime/picture.h"

namespace j2kcuda {

// Most significant bit first; the byte after 0xFF holds seven bits. Past the end it gives zeros.
class HeaderBits {
 public:
  explicit HeaderBits(Bytes bytes) : bytes_(bytes) {}

  uint32_t bit() {
    if (left_ == 0) next_byte();
    return byte_ >> --left_ & 1;
  }

  uint64_t bits(int count) {
    uint64_t value = 0;
    while (count > 0) {
      if (left_ == 0) next_byte();
      const int taken = std::min(count, left_);
      left_ -= taken;
      count -= taken;
      value = value << taken | (byte_ >> left_ & ((1U << taken) - 1));
    }
    return value;
  }

  // Ends the header and returns its length, which exceeds the input's if the header is cut.
  size_t finish() {
    if (byte_ == 0xFF) next_byte();
    return used_;
  }

  // Whether a marker stood where only header bits may.
  [[nodiscard]] bool met_marker() const { return met_marker_; }

 private:
  void next_byte() {
    left_ = byte_ == 0xFF ? 7 : 8;
    byte_ = used_ < bytes_.size() ? bytes_[used_] : 0;
    met_marker_ |= byte_ >> left_ != 0;
    ++used_;
  }

  Bytes bytes_;
  size_t used_ = 0;
  uint32_t byte_ = 0;
  int left_ = 0;
  bool met_marker_ = false;
};

// Twice the lower bound on a node's value, plus 1 once that bound is known to be the value.
using TagNode = uint32_t;

// Says where the nodes of a tree lie: the leaves first, each level in raster order.
class TagTreeShape {
 public:
  TagTreeShape(uint32_t columns, uint32_t rows) {
    for (;; columns = (columns + 1) / 2, rows = (rows + 1) / 2) {
      level_[levels_++] = {nodes_, columns};
      nodes_ += columns * rows;
      if (columns == 1 && rows == 1) return;
    }
  }

  [[nodiscard]] uint32_t nodes() const { return nodes_; }

  // Returns a leaf's value if it is below `threshold`, and else something no less than that.
  uint32_t decode(TagNode* nodes, uint32_t x, uint32_t y, uint32_t threshold, HeaderBits& in) const {
    // Nothing is left to read above the first ancestor that is settled for this threshold.
    int level = 0;
    uint32_t bound = 0;
    for (; level < levels_; ++level) {
      const TagNode node = nodes[index(level, x, y)];
      if ((node & 1) != 0 || node >> 1 >= threshold) {
        bound = node >> 1;
        break;
      }
    }
    while (--level >= 0 && bound < threshold) {
      TagNode& node = nodes[index(level, x, y)];
      bound = std::max(bound, node >> 1);
      while (bound < threshold && in.bit() == 0) ++bound;
      node = bound << 1 | (bound < threshold ? 1 : 0);
    }
    return bound;
  }

 private:
  struct Level {
    uint32_t first;
    uint32_t columns;
  };

  [[nodiscard]] uint32_t index(int level, uint32_t x, uint32_t y) const {
    return level_[level].first + (y >> level) * level_[level].columns + (x >> level);
  }

  std::array<Level, 16> level_;  // A precinct is at most 2^13 blocks across.
  int levels_ = 0;
  uint32_t nodes_ = 0;
};

}  // namespace j2kcuda
