// The engine's own means: small downloads, the memory pool and the worker pool.
#include <future>
#include <latch>

#include "core/decoding.h"
#include "runtime/memory_pool.h"
#include "runtime/transfers.h"
#include "runtime/worker_pool.h"
#include "support/rigged_device.h"

namespace j2kcuda::test {
namespace {

// More pieces than one launch takes, at any alignments. The last ends with its allocation.
TEST(DownloadKernel, WritesEachPieceAndNothingBetween) {
  NEED_GPU();
  constexpr size_t kBytes = 1 << 19;
  Random random(1);
  Blob source(kBytes);
  for (uint8_t& byte : source) byte = random.between(1, 255);
  OutputMemory on_device(Backend::kCuda, source);
  const auto* from = static_cast<const uint8_t*>(on_device.destination(8, {}, {}).memory);
  const std::shared_ptr<Device> device = open_device(primary_context(0));
  MemoryPool pinned(device, MemoryKind::kPinned);
  const MemoryPool::Block landing = pinned.take(kBytes);
  std::ranges::fill(landing, 0);

  Blob expected(landing.size());
  std::vector<Download> downloads;
  for (size_t at = 0; downloads.size() < 200; at += downloads.back().bytes + random.between(0, 3)) {
    const auto bytes = static_cast<uint32_t>(random.between(0, random.pick({20, 160, 9000})));
    const size_t start = kBytes - bytes - (downloads.size() == 199 ? 0 : random.between(0, 1000));
    ASSERT_LE(at + bytes, kBytes);
    downloads.push_back({landing.data() + at, from + start, bytes});
    std::copy_n(source.data() + start, bytes, expected.data() + at);
  }
  const std::unique_ptr<DeviceQueue> queue = device->make_queue();
  launch_downloads(downloads, queue->select(std::nullopt));
  queue->wait();
  EXPECT_TRUE(std::ranges::equal(landing, expected));
  pinned.give_back(landing);
}

TEST(Pools, OneThatHasABlockLeavesTheLastOfTheDeviceToOthers) {
  NEED_GPU();
  constexpr size_t kBytes = 1 << 20;
  const auto device = std::make_shared<RiggedDevice>();
  MemoryPool first(device, MemoryKind::kDevice, 8 * kBytes);
  MemoryPool second(device, MemoryKind::kDevice, 8 * kBytes);
  const std::array held{first.take(kBytes), first.take(kBytes)};
  device->stated_free_bytes = 1 << 30;
  EXPECT_TRUE(first.take(kBytes).empty());
  const MemoryPool::Block other = second.take(kBytes);
  EXPECT_EQ(held[1].size() + other.size(), 2 * kBytes);
  second.give_back(other);
  for (const MemoryPool::Block& block : held) first.give_back(block);
}

TEST(Pools, ABlockForTwoPicturesMayPassTheCapAlone) {
  constexpr size_t kCap = 1 << 20;
  MemoryPool pool(nullptr, MemoryKind::kPinned, kCap);
  EXPECT_THROW(pool.take(kCap + 1), Error);
  const MemoryPool::Block small = pool.take(1);
  EXPECT_TRUE(pool.take(2 * kCap, 2).empty());
  pool.give_back(small);
  const MemoryPool::Block large = pool.take(2 * kCap, 2);
  EXPECT_EQ(pool.held_bytes(), 2 * kCap);
  EXPECT_TRUE(pool.take(1).empty());
  pool.give_back(large);
  EXPECT_EQ(pool.held_bytes(), 0U);
}

TEST(Workers, BriefTasksDoNotWaitForALongOne) {
  for (int round = 0; round < 50; ++round) {
    std::promise<void> last_ran;
    std::latch running(1);
    std::latch all_posted(1);
    std::future_status seen{};
    std::latch long_ended(1);
    {
      WorkerPool pool(round % 2 + 2);
      pool.post(
          [&] {
            running.count_down();
            all_posted.wait();
          },
          WorkerPool::Length::kBrief);
      running.wait();
      pool.post([&, last = last_ran.get_future().share()] {
        seen = last.wait_for(std::chrono::seconds(20));
        long_ended.count_down();
      });
      pool.post([&] { last_ran.set_value(); }, WorkerPool::Length::kBrief);
      all_posted.count_down();
      long_ended.wait();  // Stopping the pool would wake all its threads.
    }
    ASSERT_EQ(seen, std::future_status::ready) << "round " << round;
  }
}

}  // namespace
}  // namespace j2kcuda::test
