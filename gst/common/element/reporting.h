// What an element tells of its work: its statistics and its latency.
#pragma once

#include <atomic>
#include <optional>
#include <utility>

#include "common/handles.h"
#include "engine/job.h"

namespace j2kcuda::gst {

struct FrameCounts {
  std::atomic<uint64_t> frames = 0;   // Given out, damaged ones included.
  std::atomic<uint64_t> errors = 0;   // Damaged, or not done at all.
  std::atomic<uint64_t> dropped = 0;  // Left out because they were late.
  std::atomic<uint64_t> lost = 0;     // Missing from the input.
};

// The value of the `stats` property.
Structure make_statistics(const char* backend, const FrameCounts& counts, const JobCounters& engine);

// These say nothing of the frame, and would strike the next ones too. So they end the stream.
inline bool lacks_resources(const Status& status) {
  return status.code == StatusCode::kDeviceFailure || status.code == StatusCode::kOutOfMemory;
}

// The code of the warning that a file of a sequence is empty. To a reader of batches it is an error.
constexpr GstStreamError kEmptyFileCode = GST_STREAM_ERROR_TYPE_NOT_FOUND;

// No frame waits for another, so the latency is one frame's work. It is declared as a frame period of
// at most 40 ms, and raised if a live stream's frames prove to take longer.
class Latency {
 public:
  using Range = std::pair<GstClockTime, GstClockTime>;

  void ask_if_live(GstPad* sink_pad);

  // For each frame that goes out, with how many may be in flight. Returns the range if it has changed.
  std::optional<Range> update(const GstVideoInfo& info, std::chrono::nanoseconds took, size_t limit);

  // For any thread. A live stream needs only the frames in flight that arrive within its latency. More
  // would be allocated in a backlog, such as that at the start, and then held for good.
  [[nodiscard]] size_t enough_frames() const { return enough_frames_; }
  [[nodiscard]] Range declared() const { return {least_, most_}; }

 private:
  static constexpr size_t kFewestFrames = 3;

  std::atomic<size_t> enough_frames_ = kFewestFrames;
  bool is_live_ = false;
  uint64_t frames_ = 0;
  GstClockTime slowest_ = 0;
  std::atomic<GstClockTime> least_ = 0;
  std::atomic<GstClockTime> most_ = 0;
};

// Says what was assumed of a stream's colours, whenever that changes. Many sound files need an assumption, so
// it is no warning.
class Assumptions {
 public:
  void post(GstElement* element, const std::string& assumption);

 private:
  std::string last_;
};

}  // namespace j2kcuda::gst
