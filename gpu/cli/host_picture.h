// Host memory, with no gaps, for a decoded picture.
#pragma once

#include <j2kcuda/decoder.h>

namespace j2kcuda::cli {

// It is untouched, and so costs nothing if decoding is refused.
inline std::unique_ptr<uint8_t[]> allocate(const PictureInfo& info, int bits, SampleLayout layout,
                                           Destination& destination) {
  destination = {nullptr, 0, bits, layout, {}, true};
  const bool interleaved = layout == SampleLayout::kInterleaved;
  for (const ComponentInfo& component :
       std::span(info.components).first(interleaved ? 1 : info.components.size())) {
    const size_t pitch = size_t{component.width} * (bits / 8) * (interleaved ? info.components.size() : 1);
    destination.planes.push_back({destination.size, pitch});
    destination.size += pitch * component.height;
  }
  auto memory = std::make_unique_for_overwrite<uint8_t[]>(destination.size);
  destination.memory = memory.get();
  return memory;
}

// The memory must be planar, with samples of 8 or 32 bits.
inline std::vector<int32_t> read_plane(const PictureInfo& info, const Destination& destination,
                                       size_t component) {
  const size_t count = size_t{info.components[component].width} * info.components[component].height;
  const uint8_t* bytes =
      static_cast<const uint8_t*>(destination.memory) + destination.planes[component].offset;
  const auto* words = reinterpret_cast<const int32_t*>(bytes);
  return destination.sample_bits == 8 ? std::vector<int32_t>(bytes, bytes + count)
                                      : std::vector(words, words + count);
}

}  // namespace j2kcuda::cli
