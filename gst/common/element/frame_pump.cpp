#include "common/element/frame_pump.h"

#include <pthread.h>

#include <algorithm>
#include <utility>

#include "runtime/brief_locks.h"

namespace j2kcuda::gst {

FramePump::FramePump(const std::string& thread_name) {
  spin_before_sleeping(mutex_);
  thread_ = std::jthread([this] { run(); });
  pthread_setname_np(thread_.native_handle(), thread_name.substr(0, 15).c_str());
}

FramePump::~FramePump() {
  {
    const std::lock_guard lock(mutex_);
    flushing_ = stopping_ = true;
  }
  has_frames_.notify_one();
}

void FramePump::wait_for_room(size_t limit) {
  std::unique_lock lock(mutex_);
  if (in_flight_ < limit) return;
  // So many frames are small, and waking this thread for each would take much of their time.
  if (limit >= kMostFrames) limit -= kMostFrames / 4;
  while (in_flight_ >= limit) {
    awaited_ = std::max(awaited_, limit);
    has_room_.wait(lock);
  }
}

GstFlowReturn FramePump::add(std::unique_ptr<Frame> frame) {
  // Taken first, so that it is never the new frame's own.
  const GstFlowReturn flow = take_flow();
  {
    const std::lock_guard lock(mutex_);
    queue_.push_back(std::move(frame));
    ++in_flight_;
  }
  has_frames_.notify_one();
  return flow;
}

GstFlowReturn FramePump::take_flow() {
  const std::lock_guard lock(mutex_);
  if (flushing_) return GST_FLOW_FLUSHING;
  // Demuxers must keep hearing that a pad is not linked; the other flows end the streaming once.
  return flow_ == GST_FLOW_NOT_LINKED ? flow_ : std::exchange(flow_, GST_FLOW_OK);
}

GstFlowReturn FramePump::drain() {
  wait_for_room(1);
  return take_flow();
}

void FramePump::end_flush() {
  wait_for_room(1);
  const std::lock_guard lock(mutex_);
  flushing_ = false;
  flow_ = GST_FLOW_OK;
}

void FramePump::forget_not_linked() {
  const std::lock_guard lock(mutex_);
  if (flow_ == GST_FLOW_NOT_LINKED) flow_ = GST_FLOW_OK;
}

size_t FramePump::in_flight() {
  const std::lock_guard lock(mutex_);
  return in_flight_;
}

size_t FramePump::paced(size_t limit) const {
  constexpr double kLookAheadSeconds = 0.25;
  constexpr size_t kFewest = 4;
  return std::min(
      limit, kFewest + static_cast<size_t>(kLookAheadSeconds / std::max(seconds_per_push_.load(), 1e-6)));
}

void FramePump::run() {
  // Prerolling and pausing say nothing of the pace.
  constexpr double kLongestPush = 0.1;
  for (std::unique_lock lock(mutex_);;) {
    has_frames_.wait(lock, [this] { return stopping_ || !queue_.empty(); });
    if (queue_.empty()) return;
    std::unique_ptr<Frame> frame = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();

    frame->wait_until_done();
    const auto began = std::chrono::steady_clock::now();
    const GstFlowReturn flow = flushing_ ? GST_FLOW_FLUSHING : frame->push();
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;
    seconds_per_push_ = 0.9 * seconds_per_push_ + 0.1 * std::min(took.count(), kLongestPush);
    frame.reset();

    lock.lock();
    if (flow_ == GST_FLOW_OK || flow_ == GST_FLOW_NOT_LINKED) flow_ = flow;
    if (--in_flight_ >= awaited_) continue;
    awaited_ = 0;
    has_room_.notify_all();
  }
}

}  // namespace j2kcuda::gst
