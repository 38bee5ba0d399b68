#include "core/encoding.h"

#include <deque>

namespace j2kcuda::test {

std::vector<Encoded> encode_all(Backend backend, const std::vector<RawImage>& images) {
  static auto* encoders = new std::map<Backend, Encoder>;
  std::deque<OutputMemory> memories;
  std::vector<RawPicture> pictures;
  for (const auto& [image, colour, settings] : images) {
    RawPicture& picture = pictures.emplace_back();
    picture.width = image[0].width;
    picture.height = image[0].height;
    picture.depth = image[0].depth;
    picture.colour = colour;
    picture.chroma_dx = colour == RawColour::kYcbcr && image[1].width < image[0].width ? 2 : 1;
    picture.chroma_dy = colour == RawColour::kYcbcr && image[1].height < image[0].height ? 2 : 1;
    picture.settings = settings;
    const size_t sample_bytes = picture.depth > 8 ? 2 : 1;
    for (const Plane& plane : image) {
      picture.components.push_back({picture.size, plane.width * sample_bytes});
      picture.size += plane.samples.size() * sample_bytes;
    }
    const Destination place =
        memories.emplace_back(backend, raw_planes(image)).destination(8, SampleLayout::kPlanar, {});
    picture.memory = place.memory;
    picture.on_host = place.on_host;
  }
  return encoders->try_emplace(backend, Options{.backend = backend}).first->second.encode(pictures);
}

Blob encode_with(Backend backend, const Image& image, const EncodeSettings& settings, RawColour colour) {
  const Encoded encoded =
      encode_all(backend, {{image, image.size() < 3 ? RawColour::kGrey : colour, settings}}).front();
  if (!encoded.status.ok()) throw std::runtime_error(encoded.status.message);
  return encoded.bytes;
}

}  // namespace j2kcuda::test
