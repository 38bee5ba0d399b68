// Which of a sound track's channels go out, and as what.
#pragma once

#include "common/tracks/track_settings.h"
#include "formats/mxf/track.h"

namespace j2kcuda::gst {

class SoundLayout {
 public:
  SoundLayout(const mxf::Sound& sound, AudioChannels wanted);

  [[nodiscard]] Mini<GstCaps> caps() const;

  // Takes whole samples as they are stored. Throws.
  [[nodiscard]] Mini<GstBuffer> arrange(Mini<GstBuffer> stored) const;

  // As it would be stored.
  [[nodiscard]] Mini<GstBuffer> silence(uint64_t samples) const;

 private:
  mxf::Sound sound_;
  std::vector<int> sources_;  // The stored channel of each that goes out.
  uint64_t mask_ = 0;
};

}  // namespace j2kcuda::gst
