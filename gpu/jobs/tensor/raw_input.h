// Raw video on its way to a stage: read where it lies, or uploaded with the job's tables.
#pragma once

#include "jobs/surface_upload.h"
#include "runtime/arena.h"
#include "stages/image/sampled_picture.h"

namespace j2kcuda {

// A surface with its format. Without planes there is no picture.
struct RawFrame : Surface {
  RawFormat format;
};

class RawInput {
 public:
  // Takes room for the planes that must be uploaded, and describes the picture but for its addresses.
  SampledPicture plan(const RawFrame& frame, bool has_device, Arena& upload) {
    uploaded_.clear();
    if (frame.planes.empty()) return {};
    if (needs_copy(frame, has_device)) {
      PixelFormat used = frame.format.pixels;
      used.colours.resize(frame.format.colours());
      uploaded_ = plane_shapes(used, frame.format.width, frame.format.height);
      offset_ = upload.take(upload_bytes_of(uploaded_), kUploadAlignment);
    }
    return sampled_picture_of(frame.format);
  }

  // Copies those planes into the upload at `to`, sets the addresses, and returns where the stages find the
  // frame.
  Surface write(const RawFrame& frame, uint8_t* to, uint8_t* workspace, SampledPicture& picture) const {
    Surface surface = uploaded_.empty() ? static_cast<const Surface&>(frame)
                                        : upload_surface(frame, uploaded_, to + offset_, workspace + offset_);
    for (int c = 0; c < picture.count; ++c) {
      const SamplePlace& place = frame.format.place(c);
      picture.components[c] = source_at(surface.planes[place.plane], place, frame.format.pixels.bytes);
    }
    return surface;
  }

 private:
  std::vector<PlaneShape> uploaded_;
  uint64_t offset_ = 0;
};

}  // namespace j2kcuda
