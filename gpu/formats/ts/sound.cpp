#include "formats/ts/sound.h"

#include "io/byte_reader.h"
#include "io/byte_writer.h"

namespace j2kcuda::ts {
namespace {

// Each sample is sent from its lowest bit up, and is followed by the bits V, U, C and F.
constexpr int kFlagBits = 4;

constexpr uint8_t mirrored(uint8_t byte) {
  byte = byte >> 4 | byte << 4;
  byte = (byte & 0xCC) >> 2 | (byte & 0x33) << 2;
  return (byte & 0xAA) >> 1 | (byte & 0x55) << 1;
}

constexpr size_t pair_bytes(int depth) { return (depth + kFlagBits) / 4; }

struct SoundHeader {
  explicit SoundHeader(ByteReader& in) : bytes(in.u16()) {
    const int fields = in.u16();
    format = {2 + 2 * (fields >> 14), 16 + 4 * (fields >> 4 & 3)};
  }

  [[nodiscard]] size_t instants_in(size_t size) const {
    return std::min(bytes, size) / (pair_bytes(format.depth) * format.channels / 2);
  }

  size_t bytes;
  SoundFormat format;
};

}  // namespace

size_t stated_instants(Bytes payload) {
  ByteReader in(payload, "SMPTE 302M header");
  return payload.size() >= 4 ? SoundHeader(in).instants_in(SIZE_MAX) : 0;
}

Sound read_sound(Bytes payload) {
  ByteReader in(payload, "SMPTE 302M header");
  const SoundHeader header(in);
  const int depth = header.format.depth;
  if (depth > 24) fail(StatusCode::kInvalid, "the SMPTE 302M header gives a reserved depth");
  Sound sound{{header.format.channels, depth == 16 ? 16 : 24}};
  const size_t instants = header.instants_in(in.remaining());
  sound.samples.resize(instants * sound.format.bytes_per_instant());
  const size_t width = sound.format.sample_bytes();
  for (size_t at = 0; at < sound.samples.size();) {
    const Bytes pair = in.take(pair_bytes(depth));
    uint64_t bits = 0;
    for (size_t i = 0; i < pair.size(); ++i) bits |= uint64_t{mirrored(pair[i])} << 8 * i;
    for (int channel = 0; channel < 2; ++channel, bits >>= depth + kFlagBits) {
      const uint64_t sample = (bits & ((1U << depth) - 1)) << (sound.format.depth - depth);
      for (size_t i = 0; i < width; ++i) sound.samples[at++] = static_cast<uint8_t>(sample >> 8 * i);
    }
  }
  return sound;
}

std::vector<uint8_t> write_sound(const SoundFormat& format, Bytes samples, uint64_t position) {
  constexpr uint64_t kBlockInstants = 192;
  const size_t width = format.sample_bytes();
  const size_t pairs = samples.size() / (2 * width);
  std::vector<uint8_t> payload;
  ByteWriter out(payload);
  out.u16(pairs * pair_bytes(format.depth))
      .u16((format.channels / 2 - 1) << 14 | (format.depth - 16) / 4 << 4);
  for (size_t pair = 0; pair < pairs; ++pair) {
    const bool starts_block = (position + pair / (format.channels / 2)) % kBlockInstants == 0;
    uint64_t bits = starts_block ? uint64_t{1} << (format.depth + kFlagBits - 1) : 0;
    for (size_t channel = 0; channel < 2; ++channel) {
      uint64_t sample = 0;
      for (size_t i = 0; i < width; ++i)
        sample |= uint64_t{samples[(2 * pair + channel) * width + i]} << 8 * i;
      bits |= (sample & ((1U << format.depth) - 1)) << channel * (format.depth + kFlagBits);
    }
    for (size_t i = 0; i < pair_bytes(format.depth); ++i)
      out.u8(mirrored(static_cast<uint8_t>(bits >> 8 * i)));
  }
  return payload;
}

}  // namespace j2kcuda::ts
