// The tensor and statistics kernels against their host references, on random pictures and settings.
#include <cmath>

#include "core/random_streams.h"
#include "engine/job_queue.h"
#include "inference/random_frames.h"
#include "jobs/tensor/statistics_job.h"
#include "jobs/tensor/tensor_job.h"
#include "stages/tensor/tensor_values.h"
#include "support/tensors.h"

namespace j2kcuda::test {
namespace {

TensorSettings random_settings(const RawFormat& format, Random& random) {
  TensorSettings settings{static_cast<TensorLayout>(random.between(0, 1)),
                          static_cast<TensorType>(random.between(0, 4)),
                          static_cast<TensorColours>(random.between(0, 3))};
  if (random.one_in(2)) {
    settings.crop = {static_cast<uint32_t>(random.between(0, format.width - 1)),
                     static_cast<uint32_t>(random.between(0, format.height - 1)),
                     static_cast<uint32_t>(random.between(0, format.width)),
                     static_cast<uint32_t>(random.between(0, 9))};
  }
  if (random.one_in(2)) return settings;
  settings.width = random.between(1, random.pick({3, 40, 300}));
  settings.height = random.between(1, 4);
  settings.interpolation = static_cast<Interpolation>(random.between(0, 2));
  settings.maintain_aspect_ratio = random.one_in(3);
  settings.symmetric_padding = random.one_in(2);
  settings.pad_value = random.between(0, 255);
  return settings;
}

struct Queues {
  JobQueue host{Engine::shared(nullptr)};
  JobQueue device{Engine::shared(primary_context(0))};
};

void check_tensor(Queues& queues, const RawFormat& format, const TensorSettings& settings, Random& random) {
  const RandomFrame picture(format, random);
  const auto plan =
      std::make_shared<TensorPlan>(settings, format, Reduction{{0, 0, format.width, format.height}});
  const size_t size = plan->placement.shape.bytes();
  Blob expected(size);
  TensorRequest request{plan, picture.on_host, expected.data()};
  queues.host.submit<TensorJob>({&request, 1});
  // As in a batch, it starts anywhere; a blank item lies before it.
  OutputMemory memory(Backend::kCuda, 2 * size);
  auto* batch = static_cast<uint8_t*>(memory.destination(8, {}, {}).memory);
  TensorRequest requests[] = {{std::make_shared<TensorPlan>(plan->blank()), {}, batch, true},
                              {plan, picture.on_device, batch + size, true}};
  queues.device.submit<TensorJob>(requests, CudaStream());
  for (JobQueue* queue : {&queues.host, &queues.device, &queues.device})
    ASSERT_TRUE(queue->collect<TensorJob>().status.ok());

  const Blob& written = memory.read();
  ASSERT_EQ(std::count(written.begin(), written.begin() + size, 0), size);
  const double limits[] = {
      4e-6, 1.0 / 2048, 1.0 / 256, plan->task.is_filtered ? 1.0 : 0, plan->task.is_filtered ? 1.0 : 0, 1, 1};
  const size_t count = size / bytes_of(settings.type);
  for (size_t i = 0; i < count; ++i) {
    ASSERT_NEAR(value_at(written, count + i, settings.type), value_at(expected, i, settings.type),
                limits[static_cast<int>(settings.type)])
        << "value " << i;
  }
}

TEST(TensorKernels, MatchTheirReference) {
  NEED_GPU();
  Queues queues;
  for (uint32_t seed = 0; seed < seeds(250); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const RawFormat format = random_format(random);
    check_tensor(queues, format, random_settings(format, random), random);
  }
}

TEST(TensorKernels, WriteSignedIntegersAndReadFewBits) {
  NEED_GPU();
  Queues queues;
  for (uint32_t seed = 0; seed < seeds(24); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    RawFormat format{random.between(1, 300), 3, planar(ColourModel::kRgb, 16, 1, 1, false)};
    for (const int depth = random.pick({1, 4, 7, 16}); SamplePlace & place : format.pixels.colours) {
      place.depth = depth;
      place.shift = 16 - depth;
    }
    check_tensor(queues, format,
                 {.type = static_cast<TensorType>(seed % 7),
                  .colours = static_cast<TensorColours>(random.between(0, 3))},
                 random);
  }
}

// With factors that put many values on ties or next to them, and with ranges that are tiny, huge or reversed.
TEST(TensorKernels, RoundIntegersAsDoublePrecisionDoes) {
  NEED_GPU();
  Queues queues;
  for (uint32_t seed = 0; seed < seeds(60); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const RawFormat format{256, 16, random_pixels(random), random.one_in(2), random.one_in(2)};
    TensorSettings settings{static_cast<TensorLayout>(random.between(0, 1)),
                            random.pick({TensorType::kUint8, TensorType::kUint16}),
                            static_cast<TensorColours>(random.between(0, 3))};
    settings.net_scale_factor = random.pick({0.0, 0.0, 0.5, 0.1, 1.5, -0.7, 100.1, 257.0, 1e-9, 1e20});
    if (settings.net_scale_factor != 0)
      settings.offsets.assign(settings.channels(), random.pick({0.0, 1e-7, -0.5, 115.0, 255.0}));
    check_tensor(queues, format, settings, random);
  }
}

TEST(IntegerEstimates, AreRightUnlessInDoubt) {
  uint32_t misses = 0;
  for (uint32_t seed = 0; seed < seeds(40); ++seed) {
    Random random(seed);
    RawFormat format{8, 8, planar(ColourModel::kYcbcr, random.pick({8, 10, 12, 16}), 2, 2, false)};
    const TensorType type = random.pick({TensorType::kUint8, TensorType::kUint16});
    format.pixels.signal = {.matrix = random.pick({1, 6, 9}), .full_range = random.one_in(2)};
    const TensorTask task = TensorPlan({.type = type}, format, Reduction{{0, 0, 8, 8}}).task;
    const int c = random.between(0, 2);
    const IntegerEstimate& estimate = task.estimates[c];
    const auto sample = [&] {
      return static_cast<float>(random.between(0, 16 * ((1 << format.place(0).depth) - 1))) / 16;
    };
    constexpr uint32_t kPixels = 20000;
    uint32_t doubts = 0;
    for (uint32_t i = 0; i < kPixels; ++i) {
      const float samples[kMaxChannels] = {sample(), sample(), sample()};
      const uint32_t number = estimate.fixed_point(c, samples) << estimate.shift;
      const bool is_in_doubt = (number & 0xFFFF) <= estimate.doubt;
      const bool is_right = number >> 16 == map_to_integer(task.exact_maps[c], c, samples);
      ASSERT_TRUE(is_right || is_in_doubt) << "seed " << seed << ", pixel " << i;
      doubts += is_in_doubt ? 1 : 0;
      misses += is_right ? 0 : 1;
    }
    // Doubt grows with the range: for bytes, few warps may meet any.
    EXPECT_LT(doubts, 10 + kPixels * 2e-6 * task.exact_maps[c].most) << "seed " << seed;
  }
  EXPECT_GT(misses, 100U) << "too few pixels test the doubt";
}

TEST(StatisticsKernels, MatchTheirReferenceExactly) {
  NEED_GPU();
  Queues queues;
  for (uint32_t seed = 0; seed < 120; seed += 4) {
    std::deque<RandomFrame> frames;
    std::vector<StatisticsRequest> on_host(4);
    std::vector<StatisticsRequest> on_device(4);
    for (uint32_t i = 0; i < 4; ++i) {
      Random random(seed + i);
      RawFormat format = random_format(random);
      if (random.one_in(12)) format.height = 100000 / format.width;
      const auto add = [&](RawFrame StatisticsRequest::* role, const RawFormat& of, int zeros_in) {
        on_host[i].*role = frames.emplace_back(of, random, zeros_in).on_host;
        on_device[i].*role = frames.back().on_device;
      };
      add(&StatisticsRequest::frame, format, 1000);
      if (random.one_in(3)) add(&StatisticsRequest::reference, format, 1000);
      if (random.one_in(3))
        add(&StatisticsRequest::mask,
            {format.width, format.height, interleaved_format(ColourModel::kGrey, false, 8)},
            random.between(1, 3));
    }
    queues.host.submit<StatisticsJob>(on_host);
    queues.device.submit<StatisticsJob>(on_device, CudaStream());
    for (uint32_t i = 0; i < 4; ++i) {
      const StatisticsResult expected = queues.host.collect<StatisticsJob>();
      const StatisticsResult result = queues.device.collect<StatisticsJob>();
      EXPECT_TRUE(expected.status.ok() && result.status.ok()) << result.status.message;
      EXPECT_TRUE(result.components == expected.components) << "seed " << seed + i;
    }
  }
}

}  // namespace
}  // namespace j2kcuda::test
