// A bar on the standard error stream that is redrawn in its line.
#pragma once

#include <chrono>
#include <iomanip>
#include <iostream>
#include <mutex>
#include <string>

namespace j2kcuda::cli {

class ProgressBar {
 public:
  ProgressBar(size_t total, bool is_shown) : total_(total), is_shown_(is_shown && total > 0) { draw(); }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() {
    if (is_shown_) std::cerr << "\n";
  }

  // Any thread may call it.
  void advance() {
    constexpr std::chrono::milliseconds kShortestPause(100);
    const std::lock_guard lock(mutex_);
    if (++done_ == total_ || Clock::now() - drawn_ >= kShortestPause) draw();
  }

 private:
  using Clock = std::chrono::steady_clock;

  void draw() {
    constexpr size_t kWidth = 30;
    if (!is_shown_) return;
    drawn_ = Clock::now();
    const size_t filled = kWidth * done_ / total_;
    std::cerr << "\r[" << std::string(filled, '#') << std::string(kWidth - filled, ' ') << "] " << done_
              << "/" << total_;
    if (done_ == 0) return;
    const auto left =
        std::chrono::duration_cast<std::chrono::seconds>((drawn_ - began_) / done_ * (total_ - done_))
            .count();
    std::cerr << "  " << left / 60 << ":" << std::setfill('0') << std::setw(2) << left % 60 << " left  ";
  }

  const size_t total_;
  const bool is_shown_;
  const Clock::time_point began_ = Clock::now();
  std::mutex mutex_;
  size_t done_ = 0;
  Clock::time_point drawn_;
};

}  // namespace j2kcuda::cli
