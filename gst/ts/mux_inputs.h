// What waits in j2ktsmux: frames with their descriptions, and sound until it is cut to their periods.
#pragma once

#include "formats/ts/sound.h"
#include "ts/stream_caps.h"
#include "ts/video_caps.h"

namespace j2kcuda::gst {

struct TsFrame {
  std::unique_ptr<FrameToSend> coded;
  ts::VideoFormat format;
  ts::Timecode timecode{};
  ts::Ticks time = 0;  // Running time.

  [[nodiscard]] ts::Ticks period() const { return ts::kSecond * format.seconds / format.frames; }
};

// Throws if the frame cannot be sent. Without a timecode of its own it gets that of its time.
TsFrame describe_for_ts(GstElement* element, CodedFrame coded, const GstStructure* caps,
                        FrameDescriber& describer, ts::Ticks time, std::optional<ts::Timecode> timecode);

struct SoundPiece {
  ts::SoundFormat format;
  int64_t position = 0;  // Running time, in samples.
  std::vector<uint8_t> samples;

  [[nodiscard]] int64_t end() const {
    return position + std::ssize(samples) / static_cast<int64_t>(format.bytes_per_instant());
  }
};

constexpr int64_t sample_at(ts::Ticks time) { return (2 * time + 562) / 1125; }
constexpr ts::Ticks time_of_sample(int64_t sample) { return sample * 1125 / 2; }

class SoundQueue {
 public:
  // Samples that lie within 10 ms of the last ones' end, or have no time, follow those without a gap.
  void add(const ts::SoundFormat& format, Bytes samples, std::optional<ts::Ticks> time);

  // Says that there is no sound up to then.
  void add_gap(ts::Ticks end) { known_end_ = std::max(known_end_.value_or(INT64_MIN), sample_at(end)); }

  // Takes what lies before that time. A piece is one PES packet.
  std::vector<SoundPiece> take_before(ts::Ticks time);

  // Whether all that lies before that time has come.
  [[nodiscard]] bool reaches(ts::Ticks time) const { return known_end_ >= sample_at(time); }
  [[nodiscard]] std::optional<ts::Ticks> start() const;
  [[nodiscard]] int64_t samples() const;

 private:
  std::deque<SoundPiece> runs_;
  std::optional<int64_t> next_;  // Where the last samples ended.
  std::optional<int64_t> known_end_;
};

}  // namespace j2kcuda::gst
