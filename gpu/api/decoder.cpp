#include <j2kcuda/decoder.h>

#include "api/interface.h"
#include "api/picture_planner.h"
#include "jobs/decode/decode_job.h"

namespace j2kcuda {

struct Decoder::State {
  explicit State(const Options& options)
      : jobs(engine_for(options), options.max_device_memory), max_pixels(options.max_pixels) {}

  JobQueue jobs;
  PicturePlanner planner;
  uint64_t max_pixels;
};

Decoder::Decoder(const Options& options) : state_(std::make_unique<State>(options)) {}
Decoder::Decoder(Decoder&&) noexcept = default;
Decoder& Decoder::operator=(Decoder&&) noexcept = default;
Decoder::~Decoder() = default;

PictureInfo Decoder::inspect(std::span<const uint8_t> bytes, const Selection& selection, Samples samples,
                             const ColourSettings& colour, std::span<const int> bands) {
  const Picture picture{bytes, selection, samples, {}, colour, {bands.begin(), bands.end()}};
  return state_->planner.inspect(state_->planner.read(picture, state_->max_pixels), picture);
}

std::vector<Status> Decoder::decode(std::span<const Picture> pictures, CUstream_st* stream) {
  return submit_and_collect(*this, pictures, stream);
}

void Decoder::submit(std::span<const Picture> pictures, std::optional<CUstream_st*> stream) {
  submit_each<DecodeJob>(state_->jobs, pictures, stream, [&](const Picture& picture) {
    return state_->planner.request(state_->planner.read(picture, state_->max_pixels), picture);
  });
}

Status Decoder::collect() { return state_->jobs.collect<DecodeJob>().status; }
size_t Decoder::pending() const { return state_->jobs.pending(); }

}  // namespace j2kcuda
