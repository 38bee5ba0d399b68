#include "engine/raw_input.h"

#include "runtime/error.h"
#include "runtime/host_copy.h"

namespace j2kcuda {

SampledPicture RawInput::plan(const RawFrame& frame, bool has_device, Arena& upload) {
  constexpr size_t kCacheLine = 64;
  uploads_.clear();
  if (frame.planes.empty()) return {};
  if (frame.on_device && !has_device)
    fail(StatusCode::kBadArgument, "the CPU backend cannot read device memory");
  const RawFormat& format = frame.format;
  if (has_device && !frame.on_device) {
    PixelFormat used = format.pixels;
    used.colours.resize(format.colours());
    for (const PlaneShape& shape : plane_shapes(used, format.width, format.height)) {
      const size_t pitch = round_up(shape.row_bytes, kCacheLine);
      uploads_.push_back({shape, pitch, upload.take(pitch * shape.rows, kCacheLine)});
    }
  }
  return sampled_picture_of(format);
}

RawFrame::Plane RawInput::plane(const RawFrame& frame, const uint8_t* workspace, int number) const {
  if (uploads_.empty()) return frame.planes[number];
  return {workspace + uploads_[number].offset, uploads_[number].pitch};
}

void RawInput::write(const RawFrame& frame, uint8_t* to, const uint8_t* workspace,
                     SampledPicture& picture) const {
  for (size_t p = 0; p < uploads_.size(); ++p) {
    const Upload& upload = uploads_[p];
    for (size_t y = 0; y < upload.shape.rows; ++y) {
      copy_for_device({frame.planes[p].data + y * frame.planes[p].pitch, upload.shape.row_bytes},
                      to + upload.offset + y * upload.pitch);
    }
  }
  finish_copies_for_device();
  for (int c = 0; c < picture.count; ++c) {
    const SamplePlace& place = frame.format.place(c);
    picture.components[c] = source_at(plane(frame, workspace, place.plane), place, frame.format.pixels.bytes);
  }
}

}  // namespace j2kcuda
