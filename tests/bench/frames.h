// Reads a workload's frames, for the programs that encode or transcode them.
#pragma once

#include <j2kcuda/decoder.h>
#include <j2kcuda/transcoder.h>

#include "bench/measuring.h"
#include "formats/j2k/header.h"
#include "support/jpeg.h"

namespace j2kcuda::bench {

// By libjpeg, each plane at its own size, or by OpenJPEG.
inline Image picture_of(Bytes frame) {
  return is_jpeg(frame) ? test::image_of(decode_jpeg_planes(frame)) : test::oracle_decode(frame);
}

// A workload's frames, and how they are coded; for JPEG, how we would code them.
struct Pictures {
  explicit Pictures(const std::filesystem::path& folder) : frames(read_frames(folder)) {
    const Compressed jpeg{frames[0]};
    const Blob coded = is_jpeg(frames[0])
                           ? Transcoder({.backend = Backend::kCpu}).transcode({&jpeg, 1}).front().bytes
                           : frames[0];
    layout = HeaderReader().read(coded).layout;
    shapes = Decoder({.backend = Backend::kCpu}).inspect(coded).components;
  }

  [[nodiscard]] bool is_ycbcr() const { return layout->size.canvas.components[1].dx == 2; }

  std::vector<Blob> frames;
  std::shared_ptr<const Layout> layout;
  std::vector<ComponentInfo> shapes;
};

// Planes in device memory that lasts as long as the program.
inline Destination allocate_planes(std::span<const ComponentInfo> shapes) {
  Destination destination{.sample_bits = shapes[0].depth > 8 ? 16 : 8};
  for (const ComponentInfo& shape : shapes) {
    const auto pitch = round_up<size_t>(size_t{shape.width} * destination.sample_bits / 8, 512);
    destination.planes.push_back({destination.size, pitch});
    destination.size += pitch * shape.height;
  }
  check(cudaMalloc(&destination.memory, destination.size));
  return destination;
}

}  // namespace j2kcuda::bench
