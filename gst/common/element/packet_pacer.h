// Sends a frame's packets in small lists, each at its time.
#pragma once

#include <algorithm>
#include <chrono>
#include <deque>
#include <functional>
#include <optional>
#include <thread>

#include "common/handles.h"

namespace j2kcuda::gst {

// Nothing unless upstream is live. A source pad asks its own element's inputs.
inline std::optional<GstClockTime> live_latency(GstPad* pad) {
  const Mini<GstQuery> query(gst_query_new_latency());
  gboolean is_live = FALSE;
  GstClockTime latency = 0;
  if ((GST_PAD_IS_SINK(pad) ? gst_pad_peer_query : gst_pad_query)(pad, query.get()))
    gst_query_parse_latency(query.get(), &is_live, &latency, nullptr);
  return is_live ? std::optional(latency) : std::nullopt;
}

// A sink that waits for the timestamps first adds the latency that the encoder declares, which is a whole
// frame. So a live stream is paced here, from the moment its frame comes. Any other is only stamped.
//
// A list leaves udpsink in one system call, and waking up for each packet would cost more than sending it.
class PacketPacer {
 public:
  using Push = std::function<GstFlowReturn(GstBufferList*)>;

  PacketPacer(GstPad* source, Push push) : source_(source), push_(std::move(push)) {}

  // Times are running times, in nanoseconds.
  void begin_frame(int64_t time) {
    const std::optional<GstClockTime> latency = live_latency(source_);
    const GstClockTime now = gst_element_get_current_running_time(GST_PAD_PARENT(source_));
    is_live_ = latency.has_value();
    flow_ = GST_FLOW_OK;
    frame_time_ = time;
    start_ = Clock::now();
    origins_.push_back(start_ - Nanoseconds(time));
    if (origins_.size() > kRememberedFrames) origins_.pop_front();
    // The frame is due as early as the quickest of the last few came. A backlog makes them all look slow, so
    // it is also due by the latency that upstream declares.
    due_ = std::ranges::min(origins_) + Nanoseconds(time);
    if (latency && GST_CLOCK_TIME_IS_VALID(now))
      due_ = std::min(due_, start_ + Nanoseconds(time + GST_CLOCK_DIFF(now, *latency)));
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
      // A late frame catches up at twice the rate. Any ends a little early, since the next cannot come while
      // this thread sleeps, and at a constant rate the delay could otherwise only grow.
      const Nanoseconds offset(list_time_ - frame_time_);
      std::this_thread::sleep_until(std::max(due_ + offset * 49 / 50, start_ + offset / 2));
    }
    return flow_ = push_(list.release());
  }

 private:
  using Clock = std::chrono::steady_clock;
  using Nanoseconds = std::chrono::nanoseconds;
  static constexpr size_t kRememberedFrames = 16;
  static constexpr int64_t kListTime = 250'000;
  static constexpr guint kMostPackets = 64;

  GstPad* const source_;
  const Push push_;
  std::deque<Clock::time_point> origins_;  // When running time 0 was, by each frame's arrival.
  Clock::time_point start_;
  Clock::time_point due_;
  int64_t frame_time_ = 0;
  Mini<GstBufferList> list_;
  int64_t list_time_ = 0;
  bool is_live_ = false;
  GstFlowReturn flow_ = GST_FLOW_OK;
};

}  // namespace j2kcuda::gst
