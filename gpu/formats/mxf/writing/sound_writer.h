// Writes a track file of 24-bit PCM, with its channels in the standard's order and labelled (SMPTE ST 377-4).
#pragma once

#include "formats/mxf/writing/file_writer.h"

namespace j2kcuda::mxf {

constexpr size_t kSampleBytes = 3;

struct SoundFormat {
  int rate = 48000;
  std::vector<Speaker> speakers;  // One for each channel that comes. All kUnknown if they have no positions.

  [[nodiscard]] size_t block_bytes() const { return kSampleBytes * speakers.size(); }
  bool operator==(const SoundFormat&) const = default;
};

// What a track says of its content.
struct Naming {
  std::string title = "Untitled";
  std::string language = "und";

  // Throws if either cannot be written.
  void check() const;
};

// The methods throw.
class SoundWriter {
 public:
  // A DCP's sound is wrapped by the picture's frames.
  SoundWriter(ByteSink& sink, Application application, const SoundFormat& format, const Naming& naming,
              const Rational& frame_rate, const StartTimecode& start);

  // Whole blocks of interleaved little-endian samples.
  void add(Bytes samples);
  void add_silence(uint64_t samples);
  [[nodiscard]] uint64_t samples() const { return samples_; }

  // A DCP's last frame is filled with silence.
  WrittenTrack finish();

 private:
  void write_gathered();

  const size_t input_block_;
  const bool is_clip_;
  std::vector<int> sources_;  // For each stored channel, the one that comes, or -1 for silence.
  Blob gathered_;             // One frame, or a piece of the clip.
  size_t filled_ = 0;
  uint64_t samples_ = 0;
  std::optional<FileWriter> file_;
};

}  // namespace j2kcuda::mxf
