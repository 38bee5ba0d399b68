// The tag trees of a packet header (T.800 B.10.2).
#pragma once

#include <array>
#include <cstdint>

namespace j2kcuda {

// What a reader knows of a node's value.
class TagNode {
 public:
  TagNode() = default;
  constexpr TagNode(uint32_t least, bool is_known) : state_(least << 1 | (is_known ? 1 : 0)) {}

  [[nodiscard]] uint32_t least() const { return state_ >> 1; }
  // Whether the least is the value.
  [[nodiscard]] bool is_known() const { return (state_ & 1) != 0; }

 private:
  uint32_t state_ = 0;
};

// The nodes at one place in a precinct's two trees.
struct TagNodes {
  TagNode first_layer;
  TagNode missing_planes;
};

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

  [[nodiscard]] int levels() const { return levels_; }

  // The leaf at x and y, or its ancestor.
  [[nodiscard]] uint32_t node(int level, uint32_t x, uint32_t y) const {
    return level_[level].first + (y >> level) * level_[level].columns + (x >> level);
  }

  // Chooses the row for the two-argument `node`, which is quicker for a caller that visits many levels.
  void go_to_row(uint32_t y) {
    for (int level = 0; level < levels_; ++level) row_[level] = node(level, 0, y);
  }
  [[nodiscard]] uint32_t node(int level, uint32_t x) const { return row_[level] + (x >> level); }

 private:
  struct Level {
    uint32_t first;
    uint32_t columns;
  };

  std::array<uint32_t, 16> row_;
  std::array<Level, 16> level_;  // A precinct is at most 2^13 blocks across.
  int levels_ = 0;
  uint32_t nodes_ = 0;
};

}  // namespace j2kcuda
