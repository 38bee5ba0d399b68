// Sends a frame's packets in small lists, each at its time.
#pragma once

#include <algorithm>
#include <chrono>
#include <deque>
#include <functional>
#include <thread>

#include "common/handles.h"

namespace j2kcuda::gst {

inline bool is_upstream_live(GstPad* sink_pad) {
  const Mini<GstQuery> query(gst_query_new_latency());
  gboolean is_live = FALSE;
  if (gst_pad_peer_query(sink_pad, query.get()))
    gst_query_parse_latency(query.get(), &is_live, nullptr, nullptr);
  return is_live;
}

// A sink that waits for the timestamps first adds the latency that the encoder declares, which is a whole
// frame. So a live stream is paced here, from the moment its frame comes. Any other is only stamped.
//
// A list leaves udpsink in one system call, and waking up for each packet would cost more than sending it.
class PacketPacer {
 public:
  using Push = std::function<GstFlowReturn(GstBufferList*)>;

  explicit PacketPacer(Push push) : push_(std::move(push)) {}

  // Times are running times, in nanoseconds.
  void begin_frame(int64_t time, bool is_live) {
    is_live_ = is_live;
    flow_ = GST_FLOW_OK;
    frame_time_ = time;
    start_ = Clock::now();
    delays_.push_back(start_ - Nanoseconds(time));
    if (delays_.size() > kRememberedFrames) delays_.pop_front();
  }

  void add(GstBuffer* packet, int64_t time) {
    if (list_ && (time - list_time_ >= kListTime || gst_buffer_list_length(list_.get()) >= kMostPackets))
      flush();
    if (!list_) {
      list_.reset(gst_buffer_list_new_sized(kMostPackets));
      list_time_ = time;
    }
    gst_buffer_list_add(list_.get(), packet);
  }

  // Returns the frame's flow. After a failure the rest of its packets are dropped.
  GstFlowReturn flush() {
    Mini<GstBufferList> list = std::move(list_);
    if (!list || flow_ != GST_FLOW_OK) return flow_;
    if (is_live_) {
      // A frame that came later than the quickest of the last few catches up, at twice the rate.
      std::this_thread::sleep_until(std::max(std::ranges::min(delays_) + Nanoseconds(list_time_),
                                             start_ + Nanoseconds((list_time_ - frame_time_) / 2)));
    }
    return flow_ = push_(list.release());
  }

 private:
  using Clock = std::chrono::steady_clock;
  using Nanoseconds = std::chrono::nanoseconds;
  static constexpr size_t kRememberedFrames = 16;
  static constexpr int64_t kListTime = 250'000;
  static constexpr guint kMostPackets = 64;

  const Push push_;
  std::deque<Clock::time_point> delays_;  // When running time 0 was, by each frame's arrival.
  Clock::time_point start_;
  int64_t frame_time_ = 0;
  Mini<GstBufferList> list_;
  int64_t list_time_ = 0;
  bool is_live_ = false;
  GstFlowReturn flow_ = GST_FLOW_OK;
};

}  // namespace j2kcuda::gst
