// The engine's own means: small downloads and the worker pool.
#include <future>
#include <latch>

#include "core/decoding.h"
#include "runtime/memory_pool.h"
#include "runtime/transfers.h"
#include "runtime/worker_pool.h"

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
