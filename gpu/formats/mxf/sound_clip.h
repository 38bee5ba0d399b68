// Clip-wrapped sound, which is one long item. Any sample's place follows from its number.
#pragma once

#include <utility>

#include "formats/mxf/element.h"
#include "formats/mxf/track.h"

namespace j2kcuda::mxf {

class SoundClip {
 public:
  // Tells the track its length.
  SoundClip(size_t index, Track& track, const Klv& klv) : index_(index), end_(klv.end) {
    auto& sound = std::get<Sound>(track.essence);
    const uint64_t stored = klv.length() / sound.block_bytes();
    start_ = klv.value + std::min(sound.origin, stored) * sound.block_bytes();
    sound.samples = stored - std::min(sound.origin, stored);
    track.frames =
        sound.samples > 0 ? std::min(track.frame_with_sample(sound.samples - 1) + 1, kMaxFrames) : 0;
    track_ = track;
  }

  // Where that frame starts, or the clip's end.
  [[nodiscard]] uint64_t offset_of(uint64_t frame) const {
    return frame < track_.frames ? start_ + track_.first_sample(frame) * track_.sound()->block_bytes() : end_;
  }

  // The frames that start before an offset.
  [[nodiscard]] uint64_t frames_before(uint64_t offset) const {
    const uint64_t samples = (std::clamp(offset, start_, end_) - start_) / track_.sound()->block_bytes();
    return std::min(track_.frame_with_sample(samples) + 1, track_.frames);
  }

  // The rest is for a clip that is read beside another track, and not in the file's order.

  void seek(uint64_t frame) {
    next_ = frame;
    follows_gap_ = true;
  }

  // The largest number if no more of its frames lie within the file.
  [[nodiscard]] uint64_t next_frame(uint64_t file_size) const {
    return next_ < track_.frames && offset_of(next_ + 1) <= file_size ? next_ : UINT64_MAX;
  }

  Element take() {
    const uint64_t frame = next_++;
    return {index_,
            frame,
            0,
            offset_of(frame),
            offset_of(next_) - offset_of(frame),
            std::exchange(follows_gap_, false),
            next_};
  }

 private:
  size_t index_;
  Track track_;
  uint64_t start_ = 0;
  uint64_t end_;
  uint64_t next_ = 0;
  bool follows_gap_ = true;
};

}  // namespace j2kcuda::mxf
