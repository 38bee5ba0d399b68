// Waking a sleeping thread takes about as long as a kernel does on a small frame. So while a quick frame is
// alone in its engine, the threads that wait for it spin instead of sleeping. Such a frame is "hurried".
#pragma once

#include <atomic>
#include <chrono>
#include <thread>

namespace j2kcuda {

class SpinWait {
 public:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kLongest{4};

  // Returns whether the frame is hurried. `expected` is what the one before it took.
  bool enter(Clock::duration expected) {
    const bool is_hurried = frames_++ == 0 && expected < kLongest;
    if (is_hurried || until_.load() != Clock::time_point())
      until_ = is_hurried ? Clock::now() + kLongest : Clock::time_point();
    return is_hurried;
  }
  void leave() { --frames_; }

  // Returns when `is_done` says so, or when no frame is hurried.
  template <class IsDone>
  void watch(IsDone is_done) const {
    while (Clock::now() < until_.load() && !is_done()) std::this_thread::yield();
  }

 private:
  std::atomic<size_t> frames_ = 0;
  std::atomic<Clock::time_point> until_;
};

}  // namespace j2kcuda
