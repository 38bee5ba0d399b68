// Where one piece of a track's essence lies in its file.
#pragma once

#include <cstddef>
#include <cstdint>

namespace j2kcuda::mxf {

struct Element {
  size_t track = 0;
  uint64_t frame = 0;  // Counted from its track's origin.
  int part = 0;        // 1 for the right eye, or for a second field that is wrapped apart.
  uint64_t offset = 0;
  uint64_t length = 0;
  bool follows_gap = false;  // It is its track's first at the start, or after a seek or damage.
  uint64_t number = 0;       // Among all of its track's elements, from 1.
};

}  // namespace j2kcuda::mxf
