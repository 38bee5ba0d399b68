// Pictures as plain samples: making them and comparing them.
#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "tables/picture.h"

namespace j2kcuda::test {

using Blob = std::vector<uint8_t>;

struct Plane {
  int width = 0;
  int height = 0;
  int depth = 8;
  bool is_signed = false;
  std::vector<int32_t> samples;

  [[nodiscard]] int32_t at(int64_t x, int64_t y) const { return samples[y * width + x]; }
  int32_t& at(int64_t x, int64_t y) { return samples[y * width + x]; }
};

using Image = std::vector<Plane>;

// The same sequence with every standard library.
class Random {
 public:
  explicit Random(uint32_t seed) : engine_(seed) {}

  int between(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1U)); }
  bool one_in(int count) { return between(1, count) == 1; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, static_cast<int>(choices.size()) - 1)];
  }

 private:
  std::mt19937 engine_;
};

enum class Content {
  kScene,  // Gradients with flat, grainy and noisy patches.
  kNoise,
  kBlackAndWhiteNoise,
  kBlack,
};

Canvas make_canvas(int width, int height, int components, int depth);
Canvas make_ycbcr_canvas(int width, int height, int depth, int chroma_dx, int chroma_dy);
Image make_image(const Canvas& canvas, Content content = Content::kScene, uint32_t seed = 1);
Plane make_plane(int width, int height, int depth, bool is_signed = false);
Plane crop(const Plane& plane, const Rect& area);

struct Difference {
  int64_t peak = 0;
  double mean_square = 0;
};

// Pictures of different shapes differ infinitely.
Difference difference(const Plane& a, const Plane& b);
int64_t peak_error(const Image& a, const Image& b);

// Over all samples, in dB.
double psnr(const Image& a, const Image& b);

// The planes in order, with no gaps, as bytes or as little-endian 16-bit words.
Blob raw_planes(const Image& image);

// Of the planes in order, as little-endian 32-bit integers.
std::string sha256(const Image& image);

}  // namespace j2kcuda::test
