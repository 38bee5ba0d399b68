// The MXF reader, on a whole file or a growing stream and with seeks, and the caps made of its tracks.
#pragma once

#include "common/tracks/picture_caps.h"
#include "common/tracks/sound_layout.h"
#include "formats/mxf/reader.h"
#include "fuzz/checks.h"

namespace j2kcuda::fuzz::mxf_target {

class Player {
 public:
  Player(Bytes data, const MxfChoices& choices)
      : size_(data.size()),
        is_stream_(choices.is_stream % 2 != 0),
        step_(1 + 8 * choices.buffer_bytes),
        source_(data),
        reader_(source_, is_stream_ ? mxf::Reader::Access::kStream : mxf::Reader::Access::kRandom,
                check_message) {
    if (is_stream_) source_.arrived = 0;
  }

  // Says whether there was an element.
  bool play(uint64_t first_frame, size_t most_elements) {
    size_t elements = 0;
    for (bool has_ended = !is_stream_; elements < most_elements;) {
      if (const std::optional<mxf::Element> element = reader_.next()) {
        require(element->length > 0 && element->offset + element->length <= source_.size(),
                "an element lies within the file");
        require(element->track < reader_.tracks().size(), "an element has a track");
        require(element->frame >= first_frame, "no frame comes from before a seek's");
        require(++elements <= size_, "the reader advances");
      } else if (has_ended) {
        break;
      } else if (source_.arrived < size_) {
        source_.arrived = std::min(source_.arrived + step_, size_);
      } else {
        reader_.end_stream();
        has_ended = true;
      }
    }
    return elements > 0;
  }

  void seek(uint64_t frame) {
    if (is_stream_) source_.arrived = reader_.stream_offset(frame);
    // A place in a sound clip is worked out, and the clip may be cut short.
    if (reader_.tracks().front().is_sound_clip()) source_.arrived = std::min(source_.arrived, size_);
    require(source_.arrived <= size_, "a stream goes on from within the file");
    reader_.seek(frame);
  }

  void make_caps() const {
    for (const mxf::Track& track : reader_.tracks()) {
      const gst::Mini<GstCaps> caps =
          track.sound() ? gst::SoundLayout(*track.sound(), gst::AudioChannels::kProgramme).caps()
                        : gst::picture_caps(track, track.picture()->is_stereoscopic, nullptr);
      require(gst_caps_is_fixed(caps.get()), "a track has fixed caps");
    }
  }

 private:
  const size_t size_;
  const bool is_stream_;
  const size_t step_;
  CheckedSource source_;
  mxf::Reader reader_;
};

inline bool run(Bytes bytes) {
  const Input<MxfChoices> input(bytes);
  Player player(input.data, input.choices);
  attempt([&] {
    if (!player.play(0, 1)) return;
    player.make_caps();
    for (const uint64_t choice : input.choices.seeks) {
      const uint64_t frame = choice < 224 ? choice : uint64_t{1} << (choice - 224);
      player.seek(frame);
      player.play(frame, 3);
    }
    player.play(0, SIZE_MAX);
  });
  return true;
}

}  // namespace j2kcuda::fuzz::mxf_target
