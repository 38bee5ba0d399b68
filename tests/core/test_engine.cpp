// Batching across queues, memory caps, and what failures of the device come to.
#include <atomic>
#include <thread>

#include "core/decoding.h"
#include "engine/job_queue.h"
#include "jobs/decode/decode_job.h"
#include "support/rigged_device.h"

namespace j2kcuda::test {
namespace {

// An 8-bit grey picture, and the host memory that it is decoded to.
struct Frame {
  Frame(int width, int height, uint32_t seed)
      : canvas(make_canvas(width, height, 1, 8)), image(make_image(canvas, Content::kScene, seed)) {}

  void submit(JobQueue& queue, bool is_pinned = false) {
    DecodeRequest request{HeaderReader().read(bytes),
                          std::make_shared<Rendering>(render_components(canvas, {}, 1, false)),
                          {{{written.data(), static_cast<size_t>(image[0].width)}}, false},
                          is_pinned};
    queue.submit<DecodeJob>({&request, 1});
  }
  [[nodiscard]] bool is_exact() const { return std::ranges::equal(written, image[0].samples); }

  Canvas canvas;
  Image image;
  Blob bytes = encode(canvas, image);
  Blob written = Blob(image[0].samples.size());
};

std::vector<Frame> make_frames(int count) {
  std::vector<Frame> frames;
  frames.reserve(count);
  for (int i = 0; i < count; ++i) frames.emplace_back(250 + i, 240, i);
  return frames;
}

void wait_until(const std::function<bool()>& condition) {
  while (!condition()) std::this_thread::yield();
}

class OneLaunchThread : public testing::Test {
 protected:
  void SetUp() override {
    NEED_GPU();
    device = std::make_shared<RiggedDevice>();
    engine = std::make_shared<Engine>(device, 1);
  }

  void expect_all_exact(JobQueue& queue, std::vector<Frame>& frames) {
    for (Frame& frame : frames) frame.submit(queue);
    for (const Frame& frame : frames) {
      EXPECT_EQ(queue.collect<DecodeJob>().status.message, "");
      EXPECT_TRUE(frame.is_exact());
    }
  }

  std::shared_ptr<RiggedDevice> device;
  std::shared_ptr<Engine> engine;
};

TEST_F(OneLaunchThread, FramesThatWaitShareALaunchAcrossQueues) {
  std::vector<Frame> frames = make_frames(5);
  std::array<JobQueue, 2> queues{JobQueue(engine), JobQueue(engine)};
  device->is_open = false;
  frames[0].submit(queues[0]);
  wait_until([&] { return device->batches == 1; });
  for (int i = 1; i < 5; ++i) frames[i].submit(queues[i % 2]);
  wait_until([&] { return engine->launcher().waiting() == 4; });
  device->is_open = true;
  device->is_open.notify_all();
  for (int i = 0; i < 5; ++i) {
    EXPECT_EQ(queues[i % 2].collect<DecodeJob>().status.message, "");
    EXPECT_TRUE(frames[i].is_exact());
  }
  EXPECT_EQ(device->batches, 2);
  for (const JobQueue& queue : queues) EXPECT_EQ(queue.counters().shared_launch_frames, 2U);
}

// Batches stay on the device, and one job stays in planning, until `finish`.
class Gathering : public testing::Test {
 protected:
  struct IdleJob final : Job {
    IdleJob(Gathering& own_test, bool slow) : test(own_test), is_slow(slow) {}
    Needs plan(bool) override {
      if (is_slow) test.may_plan.wait(false);
      return {.workspace_bytes = is_slow ? 0U : 64U, .returned_bytes = test.returned_bytes};
    }
    void launch(const Launch& launch) override {
      const std::lock_guard lock(test.mutex);
      test.sizes.push_back(launch.jobs.size());
    }
    Gathering& test;
    bool is_slow;
  };

  void SetUp() override { NEED_GPU(); }

  void begin(std::chrono::milliseconds longest_gathering) {
    device = std::make_shared<RiggedDevice>();
    device->is_open = false;
    const auto engine = std::make_shared<Engine>(device, 4, longest_gathering);
    queue.emplace(engine);
    submit(1);
    expect_batches(1);
    std::unique_ptr<Job> slow = std::make_unique<IdleJob>(*this, true);
    slow_queue.emplace(engine).start({&slow, 1});
  }
  void submit(int count) {
    for (int i = 0; i < count; ++i) {
      std::unique_ptr<Job> job = std::make_unique<IdleJob>(*this, false);
      queue->start({&job, 1});
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
  }
  void expect_batches(int count) {
    const auto give_up = std::chrono::steady_clock::now() + std::chrono::seconds(20);
    wait_until([&] { return device->batches >= count || std::chrono::steady_clock::now() > give_up; });
    EXPECT_EQ(device->batches, count);
  }
  void finish() {
    may_plan = true;
    may_plan.notify_all();
    device->is_open = true;
    device->is_open.notify_all();
    while (queue->pending() > 0) EXPECT_EQ(queue->collect<Job>().status.message, "");
  }

  std::atomic<bool> may_plan = false;
  std::atomic<size_t> returned_bytes = 0;
  std::mutex mutex;
  std::vector<size_t> sizes;
  std::shared_ptr<RiggedDevice> device;
  std::optional<JobQueue> queue;
  std::optional<JobQueue> slow_queue;
};

TEST_F(Gathering, EachRunningBatchDoublesTheNextButHoldsNoOtherKindUp) {
  begin(std::chrono::minutes(1));
  submit(2);
  expect_batches(2);
  submit(4);
  expect_batches(3);
  Frame frame(250, 240, 0);
  frame.submit(*queue);
  expect_batches(4);
  finish();
  EXPECT_THAT(sizes, testing::UnorderedElementsAre(1, 2, 4));
  EXPECT_TRUE(frame.is_exact());
}

TEST_F(Gathering, EndsWhenTheDownloadsFillABatch) {
  begin(std::chrono::minutes(1));
  returned_bytes = size_t{20} << 20;
  submit(2);
  expect_batches(2);
  submit(2);
  expect_batches(3);
  finish();
  EXPECT_THAT(sizes, testing::UnorderedElementsAre(1, 2, 2));
}

TEST_F(Gathering, EndsThoughAJobIsStillBeingPlanned) {
  begin(std::chrono::milliseconds(2));
  submit(1);
  expect_batches(2);
  finish();
}

TEST_F(OneLaunchThread, FramesTakeTurnsUnderAMemoryCap) {
  constexpr uint64_t kCap = 1 << 20;
  std::vector<Frame> frames = make_frames(12);
  JobQueue queue(engine, kCap);
  expect_all_exact(queue, frames);
  EXPECT_LE(queue.counters().working_memory, kCap);

  Frame large(900, 900, 0);
  large.submit(queue);
  EXPECT_THAT(queue.collect<DecodeJob>().status.message, HasSubstr("max-device-memory"));
}

TEST_F(OneLaunchThread, FramesTakeTurnsWhenTheDeviceRunsOut) {
  std::vector<Frame> frames = make_frames(8);
  device->allocations_left = 0;
  JobQueue queue(engine);
  frames[0].submit(queue);
  EXPECT_THAT(queue.collect<DecodeJob>().status.message, HasSubstr("out of device memory"));

  device->allocations_left = 1;
  std::vector<Frame> alike(8, frames[0]);
  expect_all_exact(queue, alike);
}

TEST_F(OneLaunchThread, AFailedCallEndsInAStatus) {
  std::vector<Frame> frames = make_frames(2);
  JobQueue queue(engine);
  for (int call = 0; call < 2; ++call) {
    device->calls_before_failure = call;
    frames[0].submit(queue);
    EXPECT_EQ(queue.collect<DecodeJob>().status.code, StatusCode::kDeviceFailure) << "call " << call;
    ASSERT_LT(device->calls_before_failure, 0);
    expect_all_exact(queue, frames);
  }
}

TEST_F(OneLaunchThread, PinnedFramesOfAnyLayersAreExact) {
  Frame frame(400, 300, 0);
  frame.image = make_image(frame.canvas, Content::kNoise);
  for (const std::vector<float>& ratios : {std::vector<float>{0}, {20, 5, 0}}) {
    frame.bytes = encode(frame.canvas, frame.image, {.layer_ratios = ratios});
    uint64_t uploaded[2];
    for (const bool is_pinned : {false, true}) {
      JobQueue queue(engine);
      std::ranges::fill(frame.written, 0);
      frame.submit(queue, is_pinned);
      EXPECT_EQ(queue.collect<DecodeJob>().status.message, "");
      EXPECT_TRUE(frame.is_exact());
      uploaded[is_pinned ? 1 : 0] = queue.counters().bytes_to_device;
    }
    // The packet headers go along.
    if (ratios.size() == 1) {
      EXPECT_GT(uploaded[1], uploaded[0]);
    }
  }
}

TEST(MemoryPools, KeepAFewStaleBlocksOfTheSizeInUse) {
  constexpr size_t kSize = 1 << 22;
  MemoryPool pool(nullptr, MemoryKind::kDevice, SIZE_MAX, std::chrono::seconds(0));
  std::vector<MemoryPool::Block> blocks(10);
  for (MemoryPool::Block& block : blocks) block = pool.take(kSize);
  for (const MemoryPool::Block& block : blocks) pool.give_back(block);
  EXPECT_EQ(pool.held_bytes(), 4 * kSize);
  pool.give_back(pool.take(kSize / 4));
  EXPECT_EQ(pool.held_bytes(), kSize / 4);
}

TEST(SharedEngine, QueuesOfManyThreadsComeAndGoAndCancel) {
  NEED_GPU();
  std::vector<std::jthread> threads;
  for (int t = 0; t < 4; ++t) {
    threads.emplace_back([t] {
      Random random(t);
      for (int round = 0; round < 10; ++round) {
        std::vector<Frame> frames(random.between(1, 8), Frame(40 + t, 30, round));
        JobQueue queue(Engine::shared(t == 0 ? nullptr : primary_context(0)), 1 << 18);
        for (Frame& frame : frames) frame.submit(queue);
        if (round % 3 == 0) queue.cancel();
        for (size_t i = 0; i < frames.size() - round % 2; ++i) {
          const StatusCode code = queue.collect<DecodeJob>().status.code;
          EXPECT_TRUE(code == StatusCode::kOk ? frames[i].is_exact() : code == StatusCode::kCancelled);
        }
      }
    });
  }
}

TEST_F(OneLaunchThread, ARunningStreamAllocatesNothing) {
  Frame frame(100, 100, 0);
  JobQueue queue(engine);
  for (int i = 0; i < 20; ++i) {
    frame.submit(queue);
    ASSERT_TRUE(queue.collect<DecodeJob>().status.ok());
    EXPECT_EQ(queue.counters().allocations, 2U);
  }
}

}  // namespace
}  // namespace j2kcuda::test
