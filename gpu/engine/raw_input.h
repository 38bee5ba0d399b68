// Raw video on its way to a stage: read where it lies, or uploaded with the job's tables.
#pragma once

#include <vector>

#include "image/rendering.h"
#include "image/sampled_picture.h"
#include "runtime/arena.h"

namespace j2kcuda {

// The planes must stay valid until the job's result has been collected. Without planes there is no picture.
struct RawFrame {
  struct Plane {
    const uint8_t* data = nullptr;
    size_t pitch = 0;
  };
  RawFormat format;
  std::vector<Plane> planes;
  bool on_device = false;
};

class RawInput {
 public:
  // Takes room for the planes that must be uploaded, and describes the picture but for its addresses.
  SampledPicture plan(const RawFrame& frame, bool has_device, Arena& upload);

  // Where the stages find a plane.
  [[nodiscard]] RawFrame::Plane plane(const RawFrame& frame, const uint8_t* workspace, int number) const;

  // Copies those planes to `to`, which is uploaded to `workspace`, and sets the addresses.
  void write(const RawFrame& frame, uint8_t* to, const uint8_t* workspace, SampledPicture& picture) const;

 private:
  struct Upload {
    PlaneShape shape;
    size_t pitch;
    uint64_t offset;
  };
  std::vector<Upload> uploads_;
};

}  // namespace j2kcuda
