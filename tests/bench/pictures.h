// Checks a converted frame against the double-precision reference.
#pragma once

#include <j2kcuda/decoder.h>

#include "bench/measuring.h"
#include "formats/j2k/colour/colorimetry_names.h"
#include "formats/j2k/colour/colour_description.h"
#include "stages/image/scaling.h"
#include "support/video_kinds.h"

namespace j2kcuda::bench {

// Ours, not OpenJPEG's: the two may differ in the last bit, which a conversion can magnify.
inline Image raw_samples(Bytes frame, uint32_t reduce) {
  Decoder decoder;
  Picture picture{frame, {.reduce = reduce}};
  const PictureInfo info = decoder.inspect(frame, picture.selection);
  picture.destination = {.sample_bits = 32, .on_host = true};
  for (const ComponentInfo& component : info.components) {
    picture.destination.planes.push_back({picture.destination.size, size_t{4} * component.width});
    picture.destination.size += size_t{4} * component.width * component.height;
  }
  std::vector<int32_t> samples(picture.destination.size / 4);
  picture.destination.memory = samples.data();
  if (const Status status = decoder.decode({&picture, 1}).front(); !status.ok())
    throw std::runtime_error(status.message);
  Image image;
  for (const int32_t* next = samples.data(); const ComponentInfo& component : info.components) {
    test::Plane& plane = image.emplace_back(test::make_plane(
        static_cast<int>(component.width), static_cast<int>(component.height), component.depth));
    std::copy_n(next, plane.samples.size(), plane.samples.begin());
    next += plane.samples.size();
  }
  return image;
}

// In code values of 8 bits. A scaled picture has no borders, and `properties` is empty or sets the
// colorimetry.
inline int64_t picture_error(const Image& image, const GstCaps* caps, Bytes frame,
                             const std::string& properties) {
  const Header header = HeaderReader().read(frame);
  const Colour colour =
      describe_colour(header, {.forced = parse_override(properties.substr(properties.find('=') + 1))});
  test::ExactConversion conversion{
      {colour.model, colour.model == ColourModel::kXyz ? kCinemaSignal : colour.signal, colour.siting},
      test::kind_of(caps)};
  const Rect& full = header.layout->size.canvas.area;
  const Rect output{0, 0, image[0].width, image[0].height};
  const auto levels = static_cast<int>(spare_levels(full, output));
  if (full.reduce(levels) != output)
    conversion.scaled = {full, levels, image[0].width, image[0].height, output};
  return test::error_at_8_bits(image, test::convert_exactly(raw_samples(frame, levels), conversion));
}

}  // namespace j2kcuda::bench
