// One frame's way into the engine, and what comes back.
#pragma once

#include <j2kcuda/status.h>

#include <chrono>
#include <memory>
#include <optional>
#include <vector>

#include "codestream/header.h"
#include "image/rendering.h"
#include "runtime/device.h"

namespace j2kcuda {

// The memory for a rendering's planes, aligned to its samples.
struct Surface {
  struct Plane {
    uint8_t* data = nullptr;
    size_t pitch = 0;
  };
  std::vector<Plane> planes;
  bool on_device = false;
};

// The frame's bytes and the surface must stay valid until its result has been collected.
struct DecodeRequest {
  Header header;
  std::shared_ptr<const Rendering> rendering;
  Surface surface;
  bool is_pinned = false;  // The frame's bytes are, so the device can fetch them where they lie.
};

struct DecodeResult {
  Status status;
  std::chrono::nanoseconds decode_time{};  // From the start of parsing; waiting for a worker is left out.
};

}  // namespace j2kcuda
