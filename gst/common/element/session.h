// An element that uses the engine, between start and stop. The streaming thread submits jobs, and a pump
// pushes their results. This base class decides how many frames are in flight, flushes them and counts them.
#pragma once

#include "common/element/frame_pump.h"
#include "common/element/logging.h"
#include "common/element/memory_share.h"
#include "common/element/properties.h"
#include "common/element/reporting.h"

namespace j2kcuda::gst {

struct SessionStart {
  GstElement* element;
  std::shared_ptr<const Processor> processor;
  uint64_t memory_cap;
};

// What a frame in flight holds.
struct Footprint {
  size_t pixels;
  size_t buffer_bytes;
  bool on_device;
  uint64_t planning_bytes = 1;
  size_t most_frames = kMostFrames;
  size_t jobs = 1;  // One for each field or stripe.
  uint32_t weight = MemoryShare::kUsualWeight;
};

// The pump must be drained before it is destroyed, since frames refer to the derived class.
class Session {
 public:
  explicit Session(const SessionStart& start);

  // For any thread.
  void begin_flush();
  void end_flush();  // Waits until the frames in flight have been dropped.
  void reconsider_output();
  FramePump& pump() { return pump_; }
  [[nodiscard]] Structure statistics() const;
  // Counts a frame that is bad, and returns the text.
  std::string note_error(std::string text);
  // If errors kept every frame from coming out, posts `summary` and the last of them as fatal.
  GstFlowReturn check_any_output(GstStreamError code, const char* summary);
  // Posts an error, unless the pad is flushing.
  GstFlowReturn refuse_downstream(GstPad* source, const GstCaps* downstream) const;

  // For the streaming thread, at the stream's end.
  void note_end();

  // For the pump's thread. Counts a frame that is done, and returns the latency to declare if that has
  // changed.
  std::optional<Latency::Range> note_frame(const GstVideoInfo& info, GstClockTime time,
                                           std::chrono::nanoseconds took);

  GstElement* const element;
  const std::shared_ptr<const Processor> processor;
  FrameCounts counts;
  Latency latency;

 protected:
  // The rest is for the streaming thread. Returns whether downstream must be asked again.
  bool must_reconsider() { return reconsider_.exchange(false); }

  // The first sets how many such frames may be in flight. The second waits until one more may be.
  void limit_frames(const CommonSettings& settings, const Footprint& frame);
  void wait_for_room();

  // If the frames in flight hold all the buffers that there is memory for, it waits for them, and allows no
  // more than so many until `affordable_` is reset. Throws if even then there is none.
  std::unique_ptr<MappedFrame> acquire_output(const VideoPool& pool);

  JobQueue jobs_;
  std::atomic<bool> reconsider_ = true;
  std::atomic<size_t> limit_ = 1;
  size_t affordable_ = SIZE_MAX;
  FramePump pump_;

 private:
  std::optional<MemoryShare> share_;
  bool is_automatic_ = true;
  std::mutex error_mutex_;
  std::string last_error_;
};

}  // namespace j2kcuda::gst
