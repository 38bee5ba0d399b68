// The shortcuts that the encoder takes under a byte cap, against the same frame without them.
#include "core/encoding.h"
#include "engine/job_queue.h"
#include "jobs/encode/encode_job.h"
#include "support/oracles.h"

namespace j2kcuda::test {
namespace {

struct Capped {
  size_t bytes;
  double psnr;
  uint64_t repeats;
};

class RateShortcuts : public BackendTest {
 protected:
  // For 8-bit grey. Without shortcuts it is the CPU's work.
  static Capped encode(const Image& image, const EncodeSettings& settings, bool takes_shortcuts = true) {
    auto plan = std::make_shared<EncodePlan>(
        InputFormat{image[0].width, image[0].height, interleaved_format(ColourModel::kGrey, false, 8)},
        settings, limits::kDefaultMaxPixels);
    auto& budgets = const_cast<Budgets&>(plan->tables().budgets);
    EXPECT_EQ(budgets.may_estimate,
              settings.coder == Coder::kHt && 32 * settings.max_bytes >= image[0].samples.size());
    if (!takes_shortcuts)
      (settings.coder == Coder::kHt ? budgets.may_estimate : budgets.may_skip_planes) = false;
    Blob samples = raw_planes(image);
    EncodeRequest request{plan, {{{samples.data(), static_cast<size_t>(image[0].width)}}}};
    JobQueue queue(
        Engine::shared(takes_shortcuts && GetParam() == Backend::kCuda ? primary_context(0) : nullptr));
    queue.submit<EncodeJob>({&request, 1});
    const EncodeResult result = queue.collect<EncodeJob>();
    EXPECT_LE(result.size, settings.max_bytes);
    return {result.size, psnr(oracle_decode({result.bytes.get(), result.size}), image),
            queue.counters().repeats};
  }
};
INSTANTIATE_TEST_SUITE_P(, RateShortcuts, testing::Values(Backend::kCpu, Backend::kCuda),
                         testing::PrintToStringParamName());

constexpr EncodeSettings kSampled{
    .coder = Coder::kHt, .max_bytes = 60000, .block_width = 32, .block_height = 16};

TEST_P(RateShortcuts, LargerSamplesServeLowerRates) {
  const Image image = make_image(make_canvas(2048, 1024, 1, 8));
  for (const uint64_t cap : {80000, 200000}) {
    const EncodeSettings settings{
        .coder = Coder::kHt, .max_bytes = cap, .block_width = 64, .block_height = 32};
    const Capped sampled = encode(image, settings);
    EXPECT_EQ(sampled.repeats, 0U) << cap;
    EXPECT_NEAR(sampled.psnr, encode(image, settings, false).psnr, 0.1) << cap;
  }
}

TEST_P(RateShortcuts, SampledSizesMeetTheCapAtOnceAndCostLittle) {
  const Image image = make_image(make_canvas(640, 448, 1, 8));
  const Capped sampled = encode(image, kSampled);
  EXPECT_EQ(sampled.repeats, 0U);
  EXPECT_GE(sampled.bytes, kSampled.max_bytes * 98 / 100);
  // The model is fitted to real pictures. These patches of even noise lose just over 0.1 dB.
  EXPECT_NEAR(sampled.psnr, encode(image, kSampled, false).psnr, 0.15);
}

// Most blocks' samples miss their one dot, so the first rounds take the bytes of the last. That would cost 1
// dB.
TEST_P(RateShortcuts, APictureThatItsSamplesMisjudgeIsSizedInFull) {
  Image image = make_image(make_canvas(640, 448, 1, 8));
  std::fill_n(image[0].samples.begin(), 640 * 320, 0);
  Random random(160);
  for (int dot = 0; dot < 160; ++dot) image[0].at(random.between(0, 639), random.between(0, 319)) = 255;
  EncodeSettings settings = kSampled;
  settings.max_bytes = 15000;
  const Capped sampled = encode(image, settings);
  EXPECT_EQ(sampled.repeats, 1U);
  EXPECT_NEAR(sampled.psnr, encode(image, settings, false).psnr, 0.02);
  // Under this cap nothing is estimated.
  settings.max_bytes = 5000;
  EXPECT_EQ(encode(image, settings).repeats, 0U);
}

// Stripes take far fewer bytes than their magnitudes suggest, and the grain beside them then needs more
// planes.
TEST_P(RateShortcuts, AnOverratedFrameGoesOnWithoutARepeat) {
  Image image = make_image(make_canvas(256, 192, 1, 8), Content::kNoise);
  for (int i = 0; int32_t& sample : image[0].samples) {
    sample = i < 256 * 160 ? i % 4 * 80 : 100 + sample / 8;
    ++i;
  }
  for (const uint64_t cap : {3000, 5000, 7000}) {
    const EncodeSettings settings{.max_bytes = cap, .block_width = 32, .block_height = 32};
    const Capped resumed = encode(image, settings);
    EXPECT_EQ(resumed.repeats, 0U) << cap;
    EXPECT_NEAR(resumed.psnr, encode(image, settings, false).psnr, 0.3) << cap;
  }
}

}  // namespace
}  // namespace j2kcuda::test
