// Brings a surface in host memory to the device, as a part of a job's upload.
#pragma once

#include <span>
#include <utility>

#include "runtime/error.h"
#include "runtime/geometry.h"
#include "runtime/host_copy.h"
#include "stages/image/rendering.h"
#include "tables/surface.h"

namespace j2kcuda {

// Whether the surface is out of the stages' reach. Throws if it cannot be copied to them either.
inline bool needs_copy(const Surface& surface, bool has_device) {
  if (surface.on_device && !has_device)
    fail(StatusCode::kBadArgument, "the CPU backend cannot use device memory");
  return has_device && !surface.on_device;
}

// Uploaded rows start on cache lines.
constexpr size_t kUploadAlignment = 64;

inline size_t upload_bytes_of(std::span<const PlaneShape> shapes) {
  size_t bytes = 0;
  for (const auto [row_bytes, rows] : shapes) bytes += round_up(row_bytes, kUploadAlignment) * rows;
  return bytes;
}

// Copies the planes to `to`, and returns where they will be once that has been uploaded to `device`.
inline Surface upload_surface(const Surface& from, std::span<const PlaneShape> shapes, uint8_t* to,
                              uint8_t* device) {
  Surface uploaded{{}, true};
  for (const auto [row_bytes, rows] : shapes) {
    const Surface::Plane& plane = from.planes[uploaded.planes.size()];
    const size_t pitch = round_up(row_bytes, kUploadAlignment);
    uploaded.planes.push_back({std::exchange(device, device + pitch * rows), pitch});
    for (size_t y = 0; y < rows; ++y, to += pitch)
      copy_for_device({plane.data + y * plane.pitch, row_bytes}, to);
  }
  finish_copies_for_device();
  return uploaded;
}

}  // namespace j2kcuda
