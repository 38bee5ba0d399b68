// PCM in a transport stream, as the AES3 pairs of SMPTE 302M.
#pragma once

#include <vector>

#include "tables/picture.h"

namespace j2kcuda::ts {

constexpr uint8_t kPrivateStreamType = 0x06;
constexpr const char* kSoundRegistration = "BSSD";
constexpr int kSampleRate = 48'000;
// So many samples of each of 8 channels fit the 16-bit lengths.
constexpr size_t kMostSamples = 2048;

struct SoundFormat {
  int channels = 0;  // 2, 4, 6 or 8.
  int depth = 0;     // 16, 20 or 24.

  // In memory a sample is little-endian, in 2 bytes or in the low bits of 3.
  [[nodiscard]] size_t sample_bytes() const { return depth == 16 ? 2 : 3; }
  [[nodiscard]] size_t bytes_per_instant() const { return sample_bytes() * channels; }
  bool operator==(const SoundFormat&) const = default;
};

struct Sound {
  SoundFormat format;
  std::vector<uint8_t> samples;  // Interleaved.
};

// By the header alone; 0 if the bytes are too few for that.
size_t stated_instants(Bytes payload);

// Gives the instants that the payload holds whole, with 20 bits widened to 24. Throws if its header is wrong.
Sound read_sound(Bytes payload);

// Returns a PES payload. `position` counts the instants before these, for the mark on every 192nd.
std::vector<uint8_t> write_sound(const SoundFormat& format, Bytes samples, uint64_t position);

}  // namespace j2kcuda::ts
