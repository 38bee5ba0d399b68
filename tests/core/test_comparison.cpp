// Comparing two pictures where they are decoded, against sums that the tests work out themselves.
#include <deque>

#include "api/interface.h"
#include "core/decoding.h"
#include "jobs/comparison/comparison_job.h"
#include "support/codestreams.h"

namespace j2kcuda::test {
namespace {

ON_BOTH_BACKENDS(Comparison);

using ComparedPair = std::array<ComparedPicture, 2>;

// A picture's samples as a comparison takes them from the host, with a gap after each if `step` is 2.
class HostSamples {
 public:
  explicit HostSamples(const Image& image, size_t step = 1) {
    for (const Plane& plane : image)
      picture.shapes.push_back(
          {static_cast<uint32_t>(plane.width), static_cast<uint32_t>(plane.height), plane.depth});
    const auto bytes = static_cast<size_t>(picture.sample_bytes());
    for (const Plane& plane : image) {
      Blob& stored = planes_.emplace_back(plane.samples.size() * bytes * step, 0x5A);
      for (size_t i = 0; i < plane.samples.size(); ++i)
        store_sample(&stored[i * bytes * step], static_cast<int>(bytes), plane.samples[i]);
      picture.planes.push_back({stored.data(), step});
    }
  }

  ComparedPicture picture;

 private:
  std::vector<Blob> planes_;
};

ComparedPicture coded_side(Bytes bytes) { return ComparedPicture::as_coded(HeaderReader().read(bytes)); }

// All go to the engine at once, so that unlike ones share a batch.
std::vector<ComparisonResult> compare_pairs(Backend backend, std::vector<ComparedPair> pairs,
                                            JobCounters* counters = nullptr) {
  JobQueue queue(engine_for({.backend = backend}));
  queue.submit<ComparisonJob>(pairs, backend == Backend::kCuda ? std::optional(CudaStream{}) : std::nullopt);
  std::vector<ComparisonResult> results;
  while (queue.pending() > 0) results.push_back(queue.collect<ComparisonJob>());
  if (counters != nullptr) *counters = queue.counters();
  return results;
}

double plain_psnr(const Image& first, const Image& second) {
  double error = 0;
  double samples = 0;
  for (size_t c = 0; c < first.size(); ++c) {
    for (size_t i = 0; i < first[c].samples.size(); ++i, ++samples)
      error += std::pow((first[c].samples[i] - second[c].samples[i]) / (std::exp2(first[c].depth) - 1), 2);
  }
  return 10 * std::log10(samples / error);
}

TEST_P(Comparison, GivesThePsnrOfPlanesOfAnySizeAndDepth) {
  Random random(20);
  std::vector<double> expected;
  std::deque<HostSamples> samples;
  std::vector<ComparedPair> pairs;
  for (const int depth : {1, 8, 9, 16, 17, 26}) {
    std::array<Image, 2> images;
    for (const int width : {1, 0, 15, 4096, 4097, random.between(9000, 9100), 0}) {
      for (Image& image : images) {
        Plane& plane = image.emplace_back(make_plane(width, 1, width == 15 ? 1 : depth));
        for (int32_t& sample : plane.samples) sample = random.between(0, (1 << plane.depth) - 1);
      }
    }
    expected.push_back(plain_psnr(images[0], images[1]));
    pairs.push_back({samples.emplace_back(images[0]).picture, samples.emplace_back(images[1], 2).picture});
  }
  for (size_t i = 0; const ComparisonResult& result : compare_pairs(GetParam(), pairs))
    EXPECT_NEAR(result.psnr, expected[i++], 1e-9) << result.status.message;
}

TEST_P(Comparison, TheLargestErrorOfDeepSamplesDoesNotOverflow) {
  const Image black{make_plane(4096, 35, limits::kMaxDepth)};
  Image white = black;
  std::ranges::fill(white[0].samples, (1 << limits::kMaxDepth) - 1);
  const HostSamples first(black);
  const HostSamples second(white);
  const ComparisonResult result = compare_pairs(GetParam(), {{first.picture, second.picture}}).front();
  ASSERT_TRUE(result.status.ok()) << result.status.message;
  EXPECT_NEAR(result.psnr, 0, 1e-9);
}

TEST_P(Comparison, OneWrongSampleIsFoundWhereverItLies) {
  const Canvas canvas = make_ycbcr_canvas(131, 35, 10, 2, 1);
  const Image image = make_image(canvas);
  const Blob bytes = encode(canvas, image);
  std::deque<HostSamples> samples;
  std::vector<ComparedPair> pairs{{coded_side(bytes), samples.emplace_back(image).picture}};
  Image changed;
  for (const auto& [c, at] : {std::pair{0, 0}, {0, 4095}, {0, 4096}, {0, 131 * 35 - 1}, {2, 66 * 35 - 1}}) {
    changed = image;
    changed[c].samples.at(at) ^= 1;
    pairs.push_back({coded_side(bytes), samples.emplace_back(changed).picture});
    if (at % 2 == 1) std::swap(pairs.back()[0], pairs.back()[1]);
  }
  const std::vector<ComparisonResult> results = compare_pairs(GetParam(), pairs);
  EXPECT_EQ(results[0].psnr, INFINITY);
  for (size_t i = 1; i < results.size(); ++i)
    EXPECT_NEAR(results[i].psnr, plain_psnr(image, changed), 1e-9) << i;
}

TEST_P(Comparison, TwoCodedPicturesComeBackAsAVerdictAlone) {
  Canvas canvas = make_canvas(70, 50, 3, 12);
  canvas.components[1].is_signed = true;
  const Image image = make_image(canvas);
  const Blob whole = encode(canvas, image);
  const Blob tiled = encode(canvas, image, {.levels = 1, .tile = {32, 32}});
  const Blob cut = encode(canvas, image, {.layer_ratios = {12}});
  JobCounters counters;
  const std::vector<ComparisonResult> results = compare_pairs(
      GetParam(), {{coded_side(whole), coded_side(tiled)}, {coded_side(cut), coded_side(whole)}}, &counters);
  EXPECT_EQ(results[0].psnr, INFINITY);
  EXPECT_NEAR(results[1].psnr, plain_psnr(decode(cut).image, image), 1e-9);
  EXPECT_EQ(counters.bytes_from_device, GetParam() == Backend::kCuda ? 2 * 3 * sizeof(SquaredError) : 0);
}

TEST_P(Comparison, SrgbIsWhatTheDecoderGives) {
  const Canvas canvas = make_ycbcr_canvas(66, 34, 10, 2, 1);
  const Blob bytes = encode(canvas, make_image(canvas));
  Image image = decode(bytes, {.reduce = 1}, Samples::kSrgb).image;
  for (Plane& plane : image) plane.depth = 8;
  const HostSamples shown(image);
  const ComparedPicture coded = ComparedPicture::in_srgb(HeaderReader().read(bytes), {.reduce = 1}, {});
  EXPECT_EQ(compare_pairs(GetParam(), {{shown.picture, coded}}).front().psnr, INFINITY);
}

TEST_P(Comparison, DamageIsToldOfItsOwnPictureAndJob) {
  const Canvas canvas = make_canvas(64, 64, 1, 8);
  const Blob sound = encode(canvas, make_image(canvas, Content::kNoise), {.block_style = 0x20});
  Blob damaged = sound;
  damaged[damaged.size() - 300] ^= 0x55;
  // One at a time, so that a job is used again.
  JobQueue queue(engine_for({.backend = GetParam()}));
  for (const int spoilt : {0, 1, 2}) {
    ComparedPair pair{coded_side(spoilt == 0 ? damaged : sound), coded_side(spoilt == 1 ? damaged : sound)};
    queue.submit<ComparisonJob>({&pair, 1});
    const ComparisonResult result = queue.collect<ComparisonJob>();
    ASSERT_TRUE(result.status.ok()) << result.status.message;
    EXPECT_EQ(std::isinf(result.psnr), spoilt == 2);
    for (const int side : {0, 1})
      EXPECT_EQ(result.decodings[side].code, side == spoilt ? StatusCode::kDamaged : StatusCode::kOk);
  }
}

TEST_P(Comparison, PicturesOfOtherShapesAreRefused) {
  const auto coded = [](const Canvas& canvas) { return encode(canvas, make_image(canvas)); };
  const Blob usual = coded(make_canvas(32, 16, 3, 8));
  for (const Canvas& canvas :
       {make_canvas(16, 32, 3, 8), make_canvas(32, 16, 1, 8), make_canvas(32, 16, 3, 7)}) {
    const Blob other = coded(canvas);
    EXPECT_THAT(compare_pairs(GetParam(), {{coded_side(usual), coded_side(other)}}).front().status.message,
                HasSubstr("differ in size, depth or number of components"));
  }
}

}  // namespace
}  // namespace j2kcuda::test
