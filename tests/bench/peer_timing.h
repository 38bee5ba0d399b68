// Finds a peer's best number of threads and frames in flight, and times it there.
#pragma once

#include <atomic>
#include <thread>

#include "bench/peer_decoder.h"
#include "runtime/worker_pool.h"

namespace j2kcuda::bench {

constexpr double kTrialSeconds = 0.25;
constexpr int kMostInFlight = 64;

struct Setting {
  int threads = 1;
  int depth = 1;  // Frames in flight for each thread.
};

// Work makes the slots, each of which holds one frame in flight, starts a frame in one, and checks its
// output.
template <class Work>
class Peer {
 public:
  explicit Peer(Work& work) : work_(work) {}

  Figures measure(double seconds) {
    const double idle_memory = device_mebibytes_in_use();
    const Setting best = find_best();
    resize(static_cast<size_t>(best.threads) * best.depth);
    for (auto& slot : slots_) slot->spoil_output();
    Figures figures = time(best, seconds);
    figures.device_mebibytes = device_mebibytes_in_use() - idle_memory;
    // One output of the timed run for each checked frame, or else a fresh one.
    for (size_t frame = 0; frame < std::min(work_.frames(), kCheckedFrames); ++frame) {
      const size_t slot = std::ranges::find(last_frames_, frame) - last_frames_.begin();
      if (slot == slots_.size()) run_alone(frame);
      work_.check_output(*slots_[slot % slots_.size()], frame, figures);
    }
    figures.measure_latency([&](int i) { run_alone(i % work_.frames()); });
    figures.setting = concat(NVJPEG2K_VER_MAJOR, ".", NVJPEG2K_VER_MINOR, ".", NVJPEG2K_VER_PATCH, ", ",
                             best.threads, " threads, ", slots_.size(), " in flight");
    return figures;
  }

 private:
  void run_alone(size_t frame) {
    work_.start(*slots_[0], last_frames_[0] = frame);
    slots_[0]->wait();
  }

  // Each new slot does a frame of each photograph, so that it has its memory.
  void resize(size_t count) {
    const size_t old_count = std::min(slots_.size(), count);
    slots_.resize(count);
    last_frames_.resize(count);
    std::vector<std::jthread> threads;
    for (auto& slot : std::span(slots_).subspan(old_count)) {
      threads.emplace_back([this, &slot] {
        slot = work_.make_slot();
        for (size_t frame = 0; frame < std::min(work_.frames(), kCheckedFrames); ++frame) {
          work_.start(*slot, frame);
          slot->wait();
        }
      });
    }
  }

  // Frames are counted as they end.
  Figures time(Setting setting, double seconds) {
    std::atomic<uint64_t> next = 0;
    std::vector<std::jthread> threads(setting.threads);
    for (int t = 0; t < setting.threads; ++t) {
      threads[t] = std::jthread([&, t](const std::stop_token& stop) {
        for (int turn = 0; !stop.stop_requested(); ++turn) {
          const int slot = t * setting.depth + turn % setting.depth;
          slots_[slot]->wait();
          work_.start(*slots_[slot], last_frames_[slot] = next++ % work_.frames());
        }
      });
    }
    while (next <= uint64_t{2} * setting.threads * setting.depth) sleep_for(0.001);
    sleep_for(seconds / 4);
    const uint64_t first = next;
    const Moment begin;
    sleep_for(seconds);
    Figures figures;
    figures.set_rate(next - first, begin, {});
    for (std::jthread& thread : threads) thread.request_stop();
    threads.clear();
    for (auto& slot : slots_) slot->wait();
    return figures;
  }

  // First the frames in flight, and then the threads that share about so many.
  Setting find_best() {
    constexpr int kUsualThreads = 8;
    Setting best;
    double best_rate = 0;
    const auto attempt = [&](Setting setting) {
      resize(std::max(slots_.size(), static_cast<size_t>(setting.threads) * setting.depth));
      const double rate = time(setting, kTrialSeconds).frames_per_second;
      if (rate > best_rate) best = setting;
      best_rate = std::max(best_rate, rate);
    };
    for (int depth = 1; depth <= Work::kDeepest; depth *= 2) attempt({kUsualThreads, depth});
    const int depth = best.depth;
    for (const int threads : {4, 12, std::max(available_cores() - 1, 1)}) {
      const int wanted = threads < kUsualThreads ? 2 * depth : depth;
      attempt({threads, std::clamp(kMostInFlight / threads, 1, wanted)});
    }
    return best;
  }

  Work& work_;
  std::vector<decltype(std::declval<Work>().make_slot())> slots_;
  std::vector<size_t> last_frames_;
};

// Copies that last as long as the program.
inline std::vector<Bytes> pin(const std::vector<Blob>& frames) {
  std::vector<Bytes> copies;
  for (const Blob& frame : frames) {
    void* pinned = nullptr;
    check(cudaMallocHost(&pinned, frame.size()));
    copies.emplace_back(static_cast<uint8_t*>(std::memcpy(pinned, frame.data(), frame.size())), frame.size());
  }
  return copies;
}

}  // namespace j2kcuda::bench
