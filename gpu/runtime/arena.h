// Hands out offsets in a workspace.
#pragma once

#include "runtime/geometry.h"
#include "runtime/workspace.h"

namespace j2kcuda {

constexpr uint64_t kTableAlignment = 16;

class Arena {
 public:
  explicit Arena(uint64_t start = 0) : end_(start) {}

  uint64_t take(uint64_t bytes, uint64_t alignment) {
    const uint64_t offset = round_up(end_, alignment);
    end_ = offset + bytes;
    return offset;
  }

  template <class T>
  void place(Table<T>& table, size_t count) {
    table = {take(count * sizeof(T), kTableAlignment), static_cast<uint32_t>(count)};
  }

  [[nodiscard]] uint64_t end() const { return end_; }

 private:
  uint64_t end_;
};

}  // namespace j2kcuda
