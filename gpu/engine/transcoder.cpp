// The installed interface, over a TranscodeStream.
#include <j2kcuda/transcoder.h>

#include "engine/interface.h"
#include "engine/transcode_stream.h"

namespace j2kcuda {

struct Transcoder::State {
  explicit State(const Options& options)
      : stream(engine_for(options), options.max_device_memory), max_pixels(options.max_pixels) {}

  TranscodeStream stream;
  uint64_t max_pixels;
};

Transcoder::Transcoder(const Options& options) : state_(std::make_unique<State>(options)) {}
Transcoder::Transcoder(Transcoder&&) noexcept = default;
Transcoder& Transcoder::operator=(Transcoder&&) noexcept = default;
Transcoder::~Transcoder() = default;

std::vector<Transcoded> Transcoder::transcode(std::span<const Compressed> pictures) {
  std::vector<Transcoded> results(pictures.size());
  for (const Compressed& picture : pictures)
    state_->stream.submit({picture.bytes, picture.settings, {}, state_->max_pixels});
  for (Transcoded& transcoded : results) {
    const TranscodeResult result = state_->stream.collect();
    transcoded = {result.status,
                  {result.bytes.get(), result.bytes.get() + result.size},
                  result.note.empty() ? result.assumption : result.note};
  }
  return results;
}

}  // namespace j2kcuda
