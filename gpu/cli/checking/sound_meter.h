// The loudness (ITU-R BS.1770) and the sample peaks of a sound track, by libebur128.
#pragma once

#include <ebur128.h>

#include "cli/checking/report.h"

namespace j2kcuda::cli {

class SoundMeter {
 public:
  // With a histogram, its memory does not grow.
  explicit SoundMeter(const mxf::Sound& sound)
      : sound_(sound),
        state_(ebur128_init(sound.channels, sound.rate,
                            EBUR128_MODE_I | EBUR128_MODE_HISTOGRAM | EBUR128_MODE_SAMPLE_PEAK),
               [](ebur128_state* state) { ebur128_destroy(&state); }) {
    if (!state_) throw std::bad_alloc();
    const bool has_programme = std::ranges::any_of(sound.labels, &mxf::Channel::is_programme);
    for (size_t c = 0; has_programme && c < sound.labels.size(); ++c)
      ebur128_set_channel(state_.get(), c, weighting_of(sound.labels[c]));
  }

  void add(Bytes bytes) {
    const size_t width = sound_.sample_bytes;
    samples_.resize(bytes.size() / width);
    for (size_t i = 0; i < samples_.size(); ++i) {
      uint32_t word = 0;
      for (size_t byte = 0; byte < width; ++byte)
        word = word >> 8 | uint32_t{bytes[i * width + (sound_.is_big_endian ? width - 1 - byte : byte)]}
                               << 24;
      // Samples of one byte are unsigned.
      samples_[i] = static_cast<int>(width == 1 ? word ^ 0x80000000 : word);
    }
    if (ebur128_add_frames_int(state_.get(), samples_.data(), samples_.size() / sound_.channels) !=
        EBUR128_SUCCESS)
      throw std::bad_alloc();
  }

  [[nodiscard]] SoundMeasures measures() const {
    SoundMeasures measures{sound_.rate};
    ebur128_loudness_global(state_.get(), &measures.loudness);
    for (int c = 0; c < sound_.channels; ++c) {
      double peak = 0;
      ebur128_sample_peak(state_.get(), c, &peak);
      measures.peaks.push_back(20 * std::log10(peak));
    }
    return measures;
  }

 private:
  // Loudspeakers at the sides weigh more than all others.
  static int weighting_of(const mxf::Channel& channel) {
    using enum mxf::Speaker;
    if (!channel.is_programme || channel.speaker == kLowFrequency) return EBUR128_UNUSED;
    return channel.speaker >= kLeftSurround && channel.speaker <= kRightSide ? EBUR128_LEFT_SURROUND
                                                                             : EBUR128_CENTER;
  }

  const mxf::Sound sound_;
  std::unique_ptr<ebur128_state, void (*)(ebur128_state*)> state_;
  std::vector<int> samples_;
};

}  // namespace j2kcuda::cli
