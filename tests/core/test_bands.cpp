// Pictures as arrays: any number of bands, signed too, in both directions.
#include <j2kcuda/encoder.h>

#include <cstring>
#include <numeric>

#include "core/decoding.h"
#include "core/random_streams.h"
#include "runtime/error.h"

namespace j2kcuda::test {
namespace {

ON_BOTH_BACKENDS(Arrays);

// Interleaved, in 32-bit words.
std::vector<int32_t> decode_array(Backend backend, Picture picture, size_t columns, size_t rows,
                                  size_t bands) {
  OutputMemory memory(backend, 4 * columns * rows * bands);
  picture.destination = memory.destination(32, SampleLayout::kInterleaved, {{0, 4 * columns * bands}});
  const Status status = decoder_for(backend).decode({&picture, 1}).front();
  EXPECT_TRUE(status.ok()) << status.message;
  std::vector<int32_t> samples(columns * rows * bands);
  std::memcpy(samples.data(), memory.read().data(), 4 * samples.size());
  return samples;
}

void check_picked_bands(Backend backend, const Stream& stream, Random& random) {
  const Canvas& canvas = stream.canvas;
  const Image whole = decode(backend, stream.bytes).image;
  Picture picture{.bytes = stream.bytes, .samples = Samples::kBands};
  Component finest{.dx = 0, .dy = 0};
  for (int i = random.between(1, 5); i > 0; --i) {
    const int band = picture.bands.emplace_back(random.between(0, static_cast<int>(whole.size()) - 1));
    if (whole[band].samples.empty()) return;
    finest.dx = std::gcd(finest.dx, canvas.components[band].dx);
    finest.dy = std::gcd(finest.dy, canvas.components[band].dy);
  }
  const Rect pixels = canvas.area.subsample(finest.dx, finest.dy);
  std::vector<int32_t> expected;
  for (int64_t y = pixels.y0; y < pixels.y1; ++y) {
    for (int64_t x = pixels.x0; x < pixels.x1; ++x) {
      for (const int band : picture.bands) {
        const Component& component = canvas.components[band];
        const Rect own = canvas.area.subsample(component.dx, component.dy);
        expected.push_back(
            whole[band].at(std::clamp(x * finest.dx / component.dx, own.x0, own.x1 - 1) - own.x0,
                           std::clamp(y * finest.dy / component.dy, own.y0, own.y1 - 1) - own.y0));
      }
    }
  }
  EXPECT_TRUE(decode_array(backend, picture, pixels.width(), pixels.height(), picture.bands.size()) ==
              expected)
      << stream;
}

TEST_P(Arrays, PickedBandsAreTheComponentsRepeated) {
  for (uint32_t seed = 0; seed < seeds(25) && !HasFailure(); ++seed) {
    Random random(seed);
    check_picked_bands(GetParam(), random_classic_stream(seed), random);
  }
}

Encoded encode_array(Backend backend, const std::vector<int32_t>& samples, RawPicture picture) {
  const size_t bands = samples.size() / picture.width / picture.height;
  const auto* bytes = reinterpret_cast<const uint8_t*>(samples.data());
  OutputMemory memory(backend, Blob(bytes, bytes + 4 * samples.size()));
  const Destination place = memory.destination(32, {}, {});
  picture.memory = place.memory;
  picture.size = place.size;
  picture.on_host = place.on_host;
  picture.sample_bits = 32;
  for (size_t band = 0; band < bands; ++band)
    picture.components.push_back({4 * band, 4 * bands * picture.width, bands});
  return Encoder({.backend = backend}).encode({&picture, 1}).front();
}

TEST_P(Arrays, AnyBandsGoRoundExactlyOrAreRefused) {
  for (uint32_t seed = 0; seed < seeds(8) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const RawPicture picture{.width = static_cast<uint32_t>(random.between(1, 40)),
                             .height = static_cast<uint32_t>(random.between(1, 20)),
                             .depth = random.between(1, 16),
                             .colour = RawColour::kBands,
                             .settings = {.coder = random.pick({Coder::kClassic, Coder::kHt}), .levels = 2},
                             .is_signed = random.one_in(2)};
    const size_t bands = random.pick({1, 2, 5, 13});
    const int least = picture.is_signed ? -(1 << (picture.depth - 1)) : 0;
    std::vector<int32_t> samples(bands * picture.width * picture.height);
    for (int32_t& sample : samples) sample = least + random.between(0, (1 << picture.depth) - 1);
    const Encoded coded = encode_array(GetParam(), samples, picture);
    ASSERT_TRUE(coded.status.ok()) << coded.status.message;
    EXPECT_EQ(oracle_decode(coded.bytes).back().samples.back(), samples.back());
    EXPECT_TRUE(decode_array(GetParam(), {.bytes = coded.bytes, .samples = Samples::kDeclared}, picture.width,
                             picture.height, bands) == samples);
    samples[random.between(0, static_cast<int>(samples.size()) - 1)] =
        random.pick({least - 1, least + (1 << picture.depth)});
    EXPECT_THAT(encode_array(GetParam(), samples, picture).status.message,
                HasSubstr("a sample lies outside"));
  }
}

}  // namespace
}  // namespace j2kcuda::test
