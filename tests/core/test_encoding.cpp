// What the encoder writes, read back by other people's decoders.
#include "core/encoding.h"
#include "core/random_streams.h"
#include "runtime/error.h"
#include "support/codestreams.h"

namespace j2kcuda::test {
namespace {

const Image kScene = make_image(make_canvas(200, 150, 3, 8));

RawImage random_case(uint32_t seed, Coder coder, bool lossless) {
  Random random(seed);
  const auto side = [&] { return random.between(1, random.pick({2, 12, 70, 150, 260})); };
  const auto colour = random.pick({RawColour::kGrey, RawColour::kRgb, RawColour::kRgb, RawColour::kYcbcr});
  const int width = side();
  Canvas canvas =
      make_canvas(width, side(), (colour == RawColour::kGrey ? 1 : 3) + (random.one_in(5) ? 1 : 0),
                  random.pick({8, 8, 9, 10, 12, 15, 16}));
  if (colour == RawColour::kYcbcr)
    canvas.components[1] = canvas.components[2] = {canvas.components[0].depth, false, random.between(1, 2),
                                                   random.between(1, 2)};
  EncodeSettings settings{.coder = coder, .levels = random.between(0, 6)};
  if (random.one_in(2)) {
    settings.block_width = 1 << random.between(2, 10);
    settings.block_height = std::min(4096U / settings.block_width, 1U << random.between(2, 10));
  }
  if (random.one_in(3)) {
    settings.precinct_width = 1 << random.between(3, 7);
    settings.precinct_height = 1 << random.between(3, 7);
  }
  if (random.one_in(3)) {
    settings.tile_width = random.between(33, 130);
    settings.tile_height = random.between(33, 130);
  }
  settings.progression = static_cast<PacketOrder>(random.between(0, 5));
  if (coder == Coder::kClassic && random.one_in(3)) settings.layers = random.between(2, 5);
  for (bool* marker : {&settings.tlm, &settings.plt, &settings.sop, &settings.eph})
    *marker = random.one_in(3);
  settings.container = static_cast<Container>(random.between(0, 2));
  if (!lossless) settings.quality = random.between(60, 100);
  const auto content = random.pick({Content::kScene, Content::kScene, Content::kScene, Content::kNoise,
                                    Content::kBlackAndWhiteNoise, Content::kBlack});
  return {make_image(canvas, content, seed), colour, settings};
}

Blob encode_case(Backend backend, const RawImage& raw) {
  return encode_with(backend, raw.image, raw.settings, raw.colour);
}

int rounding_tolerance(const Image& image) { return image[0].depth > 12 ? 5 : 1; }

ON_BOTH_BACKENDS(Encoding);

TEST_P(Encoding, LosslessIsExactInOpenJpeg) {
  for (uint32_t seed = 0; seed < seeds(160); ++seed) {
    const RawImage raw = random_case(seed, seed % 2 == 0 ? Coder::kClassic : Coder::kHt, true);
    const Blob bytes = encode_case(GetParam(), raw);
    EXPECT_EQ(peak_error(oracle_decode(bytes), raw.image), 0) << "seed " << seed;
    EXPECT_TRUE(matches(test::decode(Backend::kCpu, bytes), raw.image)) << "seed " << seed;
    if (GetParam() != Backend::kCpu && raw.settings.layers == 1) {
      EXPECT_TRUE(bytes == encode_case(Backend::kCpu, raw)) << "seed " << seed;
    }
  }
}

TEST_P(Encoding, LossyErrorsAreThoseOfTheStep) {
  for (uint32_t seed = 1000; seed < 1000 + seeds(120); ++seed) {
    const RawImage raw = random_case(seed, seed % 2 == 0 ? Coder::kClassic : Coder::kHt, false);
    const Blob bytes = encode_case(GetParam(), raw);
    const Image decoded = oracle_decode(bytes);
    const double step = std::exp2(raw.image[0].depth - 9 + (100.0 - raw.settings.quality) / 12.5);
    EXPECT_LE(peak_error(decoded, raw.image), 6 * step + rounding_tolerance(raw.image)) << "seed " << seed;
    EXPECT_TRUE(matches(test::decode(Backend::kCpu, bytes), decoded, rounding_tolerance(raw.image)))
        << "seed " << seed;
  }
}

TEST_P(Encoding, OpenJphReadsHt) {
  NEED_HT_ENCODER();
  for (uint32_t seed = 2000; seed < 2000 + seeds(80); ++seed) {
    RawImage raw = random_case(seed, Coder::kHt, seed % 2 == 0);
    // ojph_expand writes no file with alpha.
    raw.image.resize(raw.colour == RawColour::kGrey ? 1 : 3);
    if (seed % 4 == 1) raw.settings.max_bytes = encode_case(GetParam(), raw).size() * 3 / 4 + 3000;
    const Blob bytes = encode_case(GetParam(), raw);
    EXPECT_LE(peak_error(decode_ht(bytes, raw.image, raw.colour == RawColour::kRgb),
                         seed % 2 == 0 ? raw.image : oracle_decode(bytes)),
              seed % 2 == 0 ? 0 : rounding_tolerance(raw.image))
        << "seed " << seed;
  }
}

TEST_P(Encoding, ACapIsNeverPassed) {
  for (uint32_t seed = 3000; seed < 3000 + seeds(80); ++seed) {
    RawImage raw = random_case(seed, seed % 2 == 0 ? Coder::kClassic : Coder::kHt, true);
    raw.settings.max_bytes = encode_case(Backend::kCpu, raw).size() * Random(seed).between(2, 90) / 100 + 1;
    const Encoded encoded = encode_all(GetParam(), {raw}).front();
    if (!encoded.status.ok()) {
      EXPECT_THAT(encoded.status.message, HasSubstr("headers alone")) << "seed " << seed;
      continue;
    }
    EXPECT_LE(encoded.bytes.size(), raw.settings.max_bytes) << "seed " << seed;
    EXPECT_TRUE(matches(test::decode(Backend::kCpu, encoded.bytes), oracle_decode(encoded.bytes),
                        rounding_tolerance(raw.image)))
        << "seed " << seed;
  }
}

TEST_P(Encoding, ABindingCapIsNearlyUsedUp) {
  const Image stripes = [] {
    Image image = make_image(make_canvas(512, 256, 3, 8), Content::kBlack);
    for (Plane& plane : image) {
      for (size_t i = 0; i < plane.samples.size(); ++i) plane.samples[i] = static_cast<int32_t>(i % 4 * 80);
    }
    return image;
  }();
  for (const Coder coder : {Coder::kClassic, Coder::kHt}) {
    for (const Image& image : {make_image(make_canvas(400, 300, 3, 10)),
                               make_image(make_canvas(400, 300, 1, 16), Content::kNoise)}) {
      double last_psnr = 0;
      for (const uint64_t cap : {20000, 50000, 120000}) {
        const Blob bytes = encode_with(
            GetParam(), image, {.coder = coder, .max_bytes = cap, .block_width = 32, .block_height = 32});
        EXPECT_THAT(bytes.size(), testing::AllOf(testing::Le(cap), testing::Ge(cap * 97 / 100)));
        const double reached = psnr(oracle_decode(bytes), image);
        EXPECT_GT(reached, std::exchange(last_psnr, reached) + 1);
      }
    }
  }
  EXPECT_GE(
      encode_with(GetParam(), kScene, {.max_bytes = 20000, .block_width = 8, .block_height = 8, .layers = 16})
          .size(),
      19400U);
  // Its signs and low bits are so predictable that it takes far less than its magnitudes suggest.
  EXPECT_GT(psnr(oracle_decode(encode_with(GetParam(), stripes, {.max_bytes = 20000})), stripes), 50);
}

TEST_P(Encoding, APsnrIsReachedWithLittleToSpare) {
  Image image = make_image(make_canvas(320, 240, 3, 10));
  // Clamping at black or white would take errors away.
  for (Plane& plane : image) {
    for (int32_t& sample : plane.samples) sample = 200 + sample * 5 / 8;
  }
  for (const Coder coder : {Coder::kClassic, Coder::kHt}) {
    for (const double target : {30, 42, 55, 66}) {
      const double reached =
          psnr(oracle_decode(encode_with(GetParam(), image, {.coder = coder, .psnr = target})), image);
      EXPECT_GT(reached, target - 0.25);
      EXPECT_LT(reached, target + (target < 60 ? 0.75 : 2));
    }
  }
}

TEST_P(Encoding, QualityChangesTheSizeUnderItsCap) {
  for (const Coder coder : {Coder::kClassic, Coder::kHt}) {
    const auto size = [&](uint32_t quality, uint64_t cap) {
      return encode_with(GetParam(), kScene, {coder, cap, quality}).size();
    };
    EXPECT_LT(size(1, 0), size(40, 0));
    EXPECT_LT(size(40, 0), size(41, 0));
    EXPECT_GT(size(90, 0), 30000U);
    EXPECT_THAT(size(90, 30000), testing::AllOf(testing::Le(30000), testing::Gt(28000)));
    EXPECT_NEAR(size(10, 30000), size(10, 0), 100);
    EXPECT_LE(encode_with(GetParam(), kScene, {.coder = coder, .max_bytes = 9000, .psnr = 50}).size(), 9000U);
  }
}

TEST_P(Encoding, EachLayerImprovesThePicture) {
  const Blob bytes = encode_with(GetParam(), kScene, {.layers = 4});
  EXPECT_EQ(peak_error(oracle_decode(bytes), kScene), 0);
  for (int layers = 1; layers < 3; ++layers) {
    EXPECT_GT(psnr(oracle_decode(bytes, 0, layers + 1), kScene),
              psnr(oracle_decode(bytes, 0, layers), kScene) + 2);
  }
}

TEST_P(Encoding, ExtremeSamplesDoNotWrap) {
  for (const int depth : {8, 12, 16}) {
    const Image image = make_image(make_canvas(96, 64, 3, depth), Content::kBlackAndWhiteNoise);
    for (const Coder coder : {Coder::kClassic, Coder::kHt}) {
      EXPECT_LT(
          peak_error(oracle_decode(encode_with(GetParam(), image, {.coder = coder, .quality = 45})), image),
          (1 << depth) / 6);
    }
  }
}

// Each cut must decode to just what the whole bytes give for as many passes; the decoder is the judge.
TEST_P(Encoding, CutBlocksDecodeAsTheirLayersDo) {
  for (uint32_t seed = 0; seed < seeds(4); ++seed) {
    const Image image = make_image(make_canvas(128, 128, 1, 8), Content::kNoise, seed);
    const Blob bytes =
        encode_with(GetParam(), image, {.levels = 0, .block_width = 4, .block_height = 4, .layers = 3});
    for (const int layers : {1, 2}) {
      // With no wavelet, each bit that was decoded must be the sample's own.
      const Plane decoded = oracle_decode(bytes, 0, layers).at(0);
      for (size_t i = 0; i < decoded.samples.size(); ++i) {
        const int coefficient = decoded.samples[i] - 128;
        const int half_interval = std::abs(coefficient) & -std::abs(coefficient);
        ASSERT_TRUE(coefficient == 0 || std::abs(image[0].samples[i] - decoded.samples[i]) <= half_interval)
            << "seed " << seed << ", sample " << i;
      }
    }
  }
}

TEST_P(Encoding, ABatchMayMixCodersAndSizesAndFailures) {
  std::vector<RawImage> batch;
  for (uint32_t seed = 0; seed < 12; ++seed)
    batch.push_back(random_case(seed, seed % 2 == 0 ? Coder::kClassic : Coder::kHt, seed % 3 != 0));
  batch[5].settings.block_width = 48;
  const std::vector<Encoded> results = encode_all(GetParam(), batch);
  EXPECT_THAT(results[5].status.message, HasSubstr("block-width is 48"));
  for (size_t i = 0; i < batch.size(); ++i) {
    if (i == 5) continue;
    EXPECT_TRUE(results[i].bytes == encode_case(GetParam(), batch[i])) << "picture " << i;
  }
}

TEST(EncoderSettings, ThatContradictEachOtherSayWhatToChange) {
  const auto message = [](const EncodeSettings& settings) {
    return encode_all(Backend::kCpu, {{kScene, RawColour::kRgb, settings}})[0].status.message;
  };
  EXPECT_THAT(message({.quality = 50, .psnr = 40}), HasSubstr("choose one"));
  EXPECT_THAT(message({.coder = Coder::kHt, .layers = 2}), HasSubstr("layers=1"));
  EXPECT_THAT(message({.block_width = 128, .block_height = 64}), HasSubstr("4096"));
  EXPECT_THAT(message({.psnr = 55, .profile = Profile::kImfHt}), HasSubstr("beyond the finest"));
  EXPECT_THAT(message({.max_bytes = 50}), HasSubstr("raise bitrate"));
  EXPECT_THAT(message({.tile_width = 1, .tile_height = 1}), HasSubstr("tiles"));
  EXPECT_THAT(message({.profile = Profile::kImf}), HasSubstr("frame rate"));
}

TEST(EncoderInput, MustLieWithinItsMemory) {
  const Blob memory(300);
  RawPicture picture{.width = 10,
                     .height = 10,
                     .memory = memory.data(),
                     .size = 300,
                     .components = {{0, 30, 3}, {1, 30, 3}, {2, 30, 3}},
                     .on_host = true};
  Encoder encoder({.backend = Backend::kCpu});
  EXPECT_EQ(encoder.encode({&picture, 1})[0].status.message, "");
  picture.size = 299;
  EXPECT_THAT(encoder.encode({&picture, 1})[0].status.message, HasSubstr("plane 2 reaches past"));
  picture.components.pop_back();
  EXPECT_THAT(encoder.encode({&picture, 1})[0].status.message, HasSubstr("2 components"));
}

}  // namespace
}  // namespace j2kcuda::test
