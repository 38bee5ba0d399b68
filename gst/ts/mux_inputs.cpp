#include "ts/mux_inputs.h"

namespace j2kcuda::gst {

TsFrame describe_for_ts(GstElement* element, CodedFrame coded, const GstStructure* caps,
                        FrameDescriber& describer, ts::Ticks time, std::optional<ts::Timecode> timecode) {
  TsFrame frame{.coded = std::make_unique<FrameToSend>(element, std::move(coded), caps, describer),
                .time = time};
  frame.format = video_format(*frame.coded, describer, caps);
  const int64_t number = (time + frame.period() / 2) / frame.period();
  const int64_t rate = (frame.format.frames + frame.format.seconds - 1) / frame.format.seconds;
  const auto digits = [&](int64_t unit, int64_t count) {
    return static_cast<uint8_t>(number / unit % count);
  };
  frame.timecode = timecode.value_or(
      ts::Timecode{digits(3600 * rate, 24), digits(60 * rate, 60), digits(rate, 60), digits(1, rate)});
  return frame;
}

void SoundQueue::add(const ts::SoundFormat& format, Bytes samples, std::optional<ts::Ticks> time) {
  constexpr int64_t kTolerance = ts::kSampleRate / 100;
  samples = samples.first(samples.size() - samples.size() % format.bytes_per_instant());
  if (samples.empty()) return;
  const bool follows = !time || (next_ && std::abs(sample_at(*time) - *next_) <= kTolerance);
  const int64_t position = follows ? next_.value_or(0) : sample_at(*time);
  if (runs_.empty() || !follows || runs_.back().format != format) runs_.push_back({format, position});
  runs_.back().samples.insert(runs_.back().samples.end(), samples.begin(), samples.end());
  known_end_ = next_ = runs_.back().end();
}

std::vector<SoundPiece> SoundQueue::take_before(ts::Ticks time) {
  std::vector<SoundPiece> pieces;
  while (!runs_.empty() && runs_.front().position < sample_at(time)) {
    SoundPiece& run = runs_.front();
    const int64_t count =
        std::min<int64_t>(std::min(run.end(), sample_at(time)) - run.position, ts::kMostSamples);
    const auto end = run.samples.begin() + count * static_cast<int64_t>(run.format.bytes_per_instant());
    pieces.push_back({run.format, run.position, {run.samples.begin(), end}});
    run.samples.erase(run.samples.begin(), end);
    run.position += count;
    if (run.samples.empty()) runs_.pop_front();
  }
  return pieces;
}

std::optional<ts::Ticks> SoundQueue::start() const {
  return runs_.empty() ? std::nullopt : std::optional(time_of_sample(runs_.front().position));
}

int64_t SoundQueue::samples() const {
  int64_t count = 0;
  for (const SoundPiece& run : runs_) count += run.end() - run.position;
  return count;
}

}  // namespace j2kcuda::gst
