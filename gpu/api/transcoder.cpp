#include <j2kcuda/transcoder.h>

#include "api/interface.h"
#include "jobs/transcode/transcode_planner.h"

namespace j2kcuda {

struct Transcoder::State {
  explicit State(const Options& options)
      : jobs(engine_for(options), options.max_device_memory), max_pixels(options.max_pixels) {}

  JobQueue jobs;
  TranscodePlanner planner{jobs};
  uint64_t max_pixels;
};

Transcoder::Transcoder(const Options& options) : state_(std::make_unique<State>(options)) {}
Transcoder::Transcoder(Transcoder&&) noexcept = default;
Transcoder& Transcoder::operator=(Transcoder&&) noexcept = default;
Transcoder::~Transcoder() = default;

std::vector<Transcoded> Transcoder::transcode(std::span<const Compressed> pictures) {
  return submit_and_collect(*this, pictures);
}

void Transcoder::submit(std::span<const Compressed> pictures) {
  for (const Compressed& picture : pictures)
    state_->planner.submit({picture.bytes, picture.settings, {}, state_->max_pixels});
}

Transcoded Transcoder::collect() {
  const TranscodeResult result = state_->jobs.collect<TranscodeJob>();
  return {result.status,
          {result.bytes.get(), result.bytes.get() + result.size},
          result.note.empty() ? result.assumption : result.note};
}

size_t Transcoder::pending() const { return state_->jobs.pending(); }

}  // namespace j2kcuda
