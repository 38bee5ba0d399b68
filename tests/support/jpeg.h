// What libjpeg decodes, as a test picture.
#pragma once

#include "formats/jpeg/jpeg.h"
#include "support/image.h"

namespace j2kcuda::test {

inline Image image_of(const std::vector<JpegPlane>& planes) {
  Image image;
  for (const auto& [width, height, samples] : planes)
    image.push_back({width, height, 8, false, {samples.begin(), samples.end()}});
  return image;
}

}  // namespace j2kcuda::test
