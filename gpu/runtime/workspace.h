// A workspace is the one block of memory in which a frame is worked on. Its tables name places by their
// offset from its start, so that they mean the same on the host and on the device.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/portable.h"

namespace j2kcuda {

constexpr int kWarpSize = 32;

template <class T>
struct Table {
  uint64_t offset;
  uint32_t count;
};

class Workspace {
 public:
  Workspace() = default;
  J2K_PORTABLE explicit Workspace(uint8_t* base) : base_(base) {}

  template <class T>
  [[nodiscard]] J2K_PORTABLE T* at(uint64_t offset) const {
    return reinterpret_cast<T*>(base_ + offset);
  }
  template <class T>
  [[nodiscard]] J2K_PORTABLE T* operator[](const Table<T>& table) const {
    return at<T>(table.offset);
  }

 private:
  uint8_t* base_;
};

// The frames of one launch; passed to kernels by value.
struct Batch {
  static constexpr int kMaxFrames = 64;
  Workspace frames[kMaxFrames];
  uint32_t count;
};

}  // namespace j2kcuda
