// Arrays as a frame of raw video.
#pragma once

#include <dlpack/dlpack.h>

#include <span>

#include "common/handles.h"

namespace j2kcuda::gst {

struct LentArray {
  const DLTensor* tensor;
  std::shared_ptr<void> owner;
};

struct ArrayFrame {
  // `fields` are the caller's caps, which the arrays' size and format complete. Throws Error.
  ArrayFrame(std::span<const LentArray> arrays, const char* fields);

  Mini<GstCaps> caps;
  GstVideoInfo info{};
  DLDevice place{};
  Mini<GstBuffer> buffer;  // It has a video meta.
};

// Whether such a buffer lies as an element that reads no video meta expects.
bool has_default_layout(GstBuffer* buffer, const GstVideoInfo& info);

// A copy that does, in system memory. Null if it cannot be made.
Mini<GstBuffer> with_default_layout(GstBuffer* buffer, const GstVideoInfo& info);

}  // namespace j2kcuda::gst
