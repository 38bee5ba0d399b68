#include "support/image.h"

#include <glib.h>

#include <algorithm>
#include <cmath>

namespace j2kcuda::test {
namespace {

int32_t scene_sample(int x, int y, int component, int top, Random& random) {
  const double wave = 0.5 + 0.45 * std::sin(0.05 * x + component) * std::cos(0.03 * y * (component % 3 + 1));
  const auto smooth = static_cast<int>(wave * top);
  switch ((x / 41 + 2 * (y / 29)) % 5) {
    case 0: return std::clamp(smooth + random.between(-top / 32, top / 32), 0, top);
    case 1: return random.between(0, top);
    case 2: return top / 3;
    case 3: return random.one_in(40) ? top : 0;
    default: return smooth;
  }
}

}  // namespace

Canvas make_canvas(int width, int height, int components, int depth) {
  return {{0, 0, width, height}, std::vector<Component>(components, {depth})};
}

Canvas make_ycbcr_canvas(int width, int height, int depth, int chroma_dx, int chroma_dy) {
  const Component chroma{depth, false, chroma_dx, chroma_dy};
  return {{0, 0, width, height}, {{depth}, chroma, chroma}};
}

Plane make_plane(int width, int height, int depth, bool is_signed) {
  return {width, height, depth, is_signed, std::vector<int32_t>(static_cast<size_t>(width) * height)};
}

Image make_image(const Canvas& canvas, Content content, uint32_t seed) {
  Random random(seed);
  Image image;
  for (const Component& component : canvas.components) {
    const Rect area = canvas.area.subsample(component.dx, component.dy);
    const auto index = static_cast<int>(image.size());
    Plane& plane =
        image.emplace_back(make_plane(static_cast<int>(area.width()), static_cast<int>(area.height()),
                                      component.depth, component.is_signed));
    const int top = (1 << component.depth) - 1;
    for (int y = 0; y < plane.height; ++y) {
      for (int x = 0; x < plane.width; ++x) {
        const int value = content == Content::kScene   ? scene_sample(x, y, index, top, random)
                          : content == Content::kNoise ? random.between(0, top)
                          : content == Content::kBlack ? 0
                                                       : top * random.between(0, 1);
        plane.at(x, y) = value - (component.is_signed ? top / 2 + 1 : 0);
      }
    }
  }
  return image;
}

Plane crop(const Plane& plane, const Rect& area) {
  Plane part = make_plane(static_cast<int>(area.width()), static_cast<int>(area.height()), plane.depth,
                          plane.is_signed);
  for (int y = 0; y < part.height; ++y) {
    for (int x = 0; x < part.width; ++x) part.at(x, y) = plane.at(area.x0 + x, area.y0 + y);
  }
  return part;
}

Difference difference(const Plane& a, const Plane& b) {
  if (a.width != b.width || a.height != b.height) return {INT64_MAX, INFINITY};
  Difference found;
  for (size_t i = 0; i < a.samples.size(); ++i) {
    const int64_t error = std::abs(int64_t{a.samples[i]} - b.samples[i]);
    found.peak = std::max(found.peak, error);
    found.mean_square += static_cast<double>(error) * static_cast<double>(error);
  }
  found.mean_square /= static_cast<double>(std::max<size_t>(a.samples.size(), 1));
  return found;
}

int64_t peak_error(const Image& a, const Image& b) {
  if (a.size() != b.size() || a.empty()) return INT64_MAX;
  int64_t peak = 0;
  for (size_t c = 0; c < a.size(); ++c) peak = std::max(peak, difference(a[c], b[c]).peak);
  return peak;
}

Blob raw_planes(const Image& image) {
  Blob bytes;
  for (const Plane& plane : image) {
    for (const int32_t sample : plane.samples) {
      bytes.push_back(static_cast<uint8_t>(sample));
      if (plane.depth > 8) bytes.push_back(static_cast<uint8_t>(sample >> 8));
    }
  }
  return bytes;
}

double psnr(const Image& a, const Image& b) {
  if (a.size() != b.size()) return 0;
  double error = 0;
  double samples = 0;
  for (size_t c = 0; c < a.size(); ++c) {
    const auto count = static_cast<double>(b[c].samples.size());
    error += count * difference(a[c], b[c]).mean_square;
    samples += count;
  }
  return 10 * std::log10(std::pow((1 << b[0].depth) - 1, 2) * samples / error);
}

std::string sha256(const Image& image) {
  GChecksum* checksum = g_checksum_new(G_CHECKSUM_SHA256);
  for (const Plane& plane : image) {
    g_checksum_update(checksum, reinterpret_cast<const guchar*>(plane.samples.data()),
                      4 * std::ssize(plane.samples));
  }
  std::string digest = g_checksum_get_string(checksum);
  g_checksum_free(checksum);
  return digest;
}

}  // namespace j2kcuda::test
