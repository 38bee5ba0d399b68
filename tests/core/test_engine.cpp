// Batching across streams, memory caps, and what failures of the device come to.
#include <atomic>
#include <thread>

#include "core/decoding.h"
#include "engine/decode_stream.h"
#include "support/rigged_device.h"

namespace j2kcuda::test {
namespace {

// An 8-bit grey picture, and the host memory that it is decoded to.
struct Frame {
  Frame(int width, int height, uint32_t seed)
      : canvas(make_canvas(width, height, 1, 8)), image(make_image(canvas, Content::kScene, seed)) {}

  void submit(DecodeStream& stream, bool is_pinned = false) {
    DecodeRequest request{HeaderReader().read(bytes),
                          std::make_shared<Rendering>(render_components(canvas, {}, 1, false)),
                          {{{written.data(), static_cast<size_t>(image[0].width)}}, false},
                          is_pinned};
    stream.submit({&request, 1});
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

class OneLane : public testing::Test {
 protected:
  void SetUp() override {
    NEED_GPU();
    device = std::make_shared<RiggedDevice>();
    engine = std::make_shared<Engine>(device, 1);
  }

  void expect_all_exact(DecodeStream& stream, std::vector<Frame>& frames) {
    for (Frame& frame : frames) frame.submit(stream);
    for (const Frame& frame : frames) {
      EXPECT_EQ(stream.collect().status.message, "");
      EXPECT_TRUE(frame.is_exact());
    }
  }

  std::shared_ptr<RiggedDevice> device;
  std::shared_ptr<Engine> engine;
};

TEST_F(OneLane, FramesThatWaitShareALaunchAcrossStreams) {
  std::vector<Frame> frames = make_frames(5);
  std::array<DecodeStream, 2> streams{DecodeStream(engine), DecodeStream(engine)};
  device->is_open = false;
  frames[0].submit(streams[0]);
  wait_until([&] { return device->batches == 1; });
  for (int i = 1; i < 5; ++i) frames[i].submit(streams[i % 2]);
  wait_until([&] { return engine->launcher().waiting() == 4; });
  device->is_open = true;
  device->is_open.notify_all();
  for (int i = 0; i < 5; ++i) {
    EXPECT_EQ(streams[i % 2].collect().status.message, "");
    EXPECT_TRUE(frames[i].is_exact());
  }
  EXPECT_EQ(device->batches, 2);
  for (const DecodeStream& stream : streams) EXPECT_EQ(stream.statistics().shared_launch_frames, 2U);
}

TEST_F(OneLane, FramesTakeTurnsUnderAMemoryCap) {
  constexpr uint64_t kCap = 1 << 20;
  std::vector<Frame> frames = make_frames(12);
  DecodeStream stream(engine, kCap);
  expect_all_exact(stream, frames);
  EXPECT_LE(stream.statistics().working_memory, kCap);

  Frame large(900, 900, 0);
  large.submit(stream);
  EXPECT_THAT(stream.collect().status.message, HasSubstr("max-device-memory"));
}

TEST_F(OneLane, FramesTakeTurnsWhenTheDeviceRunsOut) {
  std::vector<Frame> frames = make_frames(8);
  device->allocations_left = 0;
  DecodeStream stream(engine);
  frames[0].submit(stream);
  EXPECT_THAT(stream.collect().status.message, HasSubstr("out of device memory"));

  device->allocations_left = 1;
  std::vector<Frame> alike(8, frames[0]);
  expect_all_exact(stream, alike);
}

TEST_F(OneLane, AFailedCallEndsInAStatus) {
  std::vector<Frame> frames = make_frames(2);
  DecodeStream stream(engine);
  for (int call = 0; call < 2; ++call) {
    device->calls_before_failure = call;
    frames[0].submit(stream);
    EXPECT_EQ(stream.collect().status.code, StatusCode::kDeviceFailure) << "call " << call;
    ASSERT_LT(device->calls_before_failure, 0);
    expect_all_exact(stream, frames);
  }
}

TEST_F(OneLane, PinnedFramesOfAnyLayersAreExact) {
  Frame frame(400, 300, 0);
  frame.image = make_image(frame.canvas, Content::kNoise);
  for (const std::vector<float>& ratios : {std::vector<float>{0}, {20, 5, 0}}) {
    frame.bytes = encode(frame.canvas, frame.image, {.layer_ratios = ratios});
    uint64_t uploaded[2];
    for (const bool is_pinned : {false, true}) {
      DecodeStream stream(engine);
      std::ranges::fill(frame.written, 0);
      frame.submit(stream, is_pinned);
      EXPECT_EQ(stream.collect().status.message, "");
      EXPECT_TRUE(frame.is_exact());
      uploaded[is_pinned ? 1 : 0] = stream.statistics().bytes_to_device;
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

TEST(SharedEngine, StreamsOfManyThreadsComeAndGoAndCancel) {
  NEED_GPU();
  std::vector<std::jthread> threads;
  for (int t = 0; t < 4; ++t) {
    threads.emplace_back([t] {
      Random random(t);
      for (int round = 0; round < 10; ++round) {
        std::vector<Frame> frames(random.between(1, 8), Frame(40 + t, 30, round));
        DecodeStream stream(Engine::shared(t == 0 ? nullptr : primary_context(0)), 1 << 18);
        for (Frame& frame : frames) frame.submit(stream);
        if (round % 3 == 0) stream.cancel();
        for (size_t i = 0; i < frames.size() - round % 2; ++i) {
          const StatusCode code = stream.collect().status.code;
          EXPECT_TRUE(code == StatusCode::kOk ? frames[i].is_exact() : code == StatusCode::kCancelled);
        }
      }
    });
  }
}

TEST_F(OneLane, ARunningStreamAllocatesNothing) {
  Frame frame(100, 100, 0);
  DecodeStream stream(engine);
  for (int i = 0; i < 20; ++i) {
    frame.submit(stream);
    ASSERT_TRUE(stream.collect().status.ok());
    EXPECT_EQ(stream.statistics().allocations, 2U);
  }
}

}  // namespace
}  // namespace j2kcuda::test
