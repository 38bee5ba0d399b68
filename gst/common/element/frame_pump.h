// A thread that pushes an element's frames downstream, in order, as soon as each is done.
#pragma once

#include <gst/gst.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

namespace j2kcuda::gst {

class FramePump {
 public:
  class Frame {
   public:
    virtual ~Frame() = default;
    virtual void wait_until_done() = 0;
    // Not called in a flush, in which the base class disposes of its frames.
    virtual GstFlowReturn push() = 0;
  };

  explicit FramePump(const std::string& thread_name);
  FramePump(const FramePump&) = delete;
  FramePump& operator=(const FramePump&) = delete;
  ~FramePump();

  // For the streaming thread, which must not hold the element's stream lock: pushing needs it. The
  // flow that comes back is that of earlier frames.
  void wait_for_room(size_t limit);
  GstFlowReturn add(std::unique_ptr<Frame> frame);
  GstFlowReturn drain();
  void end_flush();

  // For any thread.
  void begin_flush() { flushing_ = true; }
  [[nodiscard]] bool is_flushing() const { return flushing_; }
  void forget_not_linked();
  size_t in_flight();

  // No more than downstream takes in a quarter of a second. Frames beyond those would only hold
  // memory, and delay changes of settings and format.
  [[nodiscard]] size_t paced(size_t limit) const;

 private:
  GstFlowReturn take_flow();
  void run();

  std::mutex mutex_;
  std::condition_variable has_frames_;
  std::condition_variable has_room_;
  std::deque<std::unique_ptr<Frame>> queue_;
  size_t in_flight_ = 0;  // Those queued and the one being pushed.
  size_t awaited_ = 0;    // A thread waits for fewer than this.
  GstFlowReturn flow_ = GST_FLOW_OK;
  std::atomic<double> seconds_per_push_ = 0;
  std::atomic<bool> flushing_ = false;
  bool stopping_ = false;
  std::jthread thread_;
};

constexpr size_t kMostFrames = 192;  // GstVideoDecoder walks through all pending frames for each.

// The streaming thread and the pump's take turns at an element's stream lock, for microseconds each.
inline void lock_briefly_held(GRecMutex& lock) {
  constexpr int kTries = 64;
  for (int i = 0; i < kTries; ++i) {
    if (g_rec_mutex_trylock(&lock)) return;
    std::this_thread::yield();
  }
  g_rec_mutex_lock(&lock);
}

// Before a call of a base class that takes the lock, and would sleep on it.
inline void wait_until_free(GRecMutex& lock) {
  lock_briefly_held(lock);
  g_rec_mutex_unlock(&lock);
}

// Releases an element's stream lock, which its base class holds once, for a scope.
class StreamUnlocked {
 public:
  explicit StreamUnlocked(GRecMutex& lock) : lock_(lock) { g_rec_mutex_unlock(&lock_); }
  StreamUnlocked(const StreamUnlocked&) = delete;
  StreamUnlocked& operator=(const StreamUnlocked&) = delete;
  ~StreamUnlocked() { lock_briefly_held(lock_); }

 private:
  GRecMutex& lock_;
};

}  // namespace j2kcuda::gst
