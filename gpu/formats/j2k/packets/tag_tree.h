// The tag trees of a packet header (T.800 B.10.2).
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "formats/j2k/packets/header_bits.h"

namespace j2kcuda {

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

  struct Finding {
    uint32_t value;  // The leaf's if it is below the threshold, and else something no less than that.
    int level;       // In that case, of an ancestor of which the same holds for every leaf.
  };

  void go_to_row(uint32_t y) {
    for (int level = 0; level < levels_; ++level)
      row_[level] = level_[level].first + (y >> level) * level_[level].columns;
  }

  [[nodiscard]] int levels() const { return levels_; }
  // The leaf at x in that row, or its ancestor.
  [[nodiscard]] uint32_t node(int level, uint32_t x) const { return row_[level] + (x >> level); }

  // For a leaf of that row whose value is not known yet.
  Finding decode(TagNode* nodes, uint32_t x, uint32_t threshold, HeaderBits& in) const {
    // Nothing is left to read above the first ancestor that is settled for this threshold.
    int level = 1;
    uint32_t bound = 0;
    for (; level < levels_; ++level) {
      const TagNode state = nodes[node(level, x)];
      if ((state & 1) != 0 || state >> 1 >= threshold) {
        bound = state >> 1;
        break;
      }
    }
    while (bound < threshold && --level > 0) bound = refine(nodes[node(level, x)], bound, threshold, in);
    if (level > 0) return {bound, level};
    return {refine(nodes[node(0, x)], bound, threshold, in), 0};
  }

 private:
  struct Level {
    uint32_t first;
    uint32_t columns;
  };

  static uint32_t refine(TagNode& node, uint32_t parent_bound, uint32_t threshold, HeaderBits& in) {
    uint32_t bound = std::max(parent_bound, node >> 1);
    bound += in.run_of<0>(threshold - bound);
    node = bound << 1 | (bound < threshold ? 1 : 0);
    return bound;
  }

  std::array<uint32_t, 16> row_;
  std::array<Level, 16> level_;  // A precinct is at most 2^13 blocks across.
  int levels_ = 0;
  uint32_t nodes_ = 0;
};

}  // namespace j2kcuda
