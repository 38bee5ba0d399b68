// Encodes batches of pictures, from memory that the caller owns, as JPEG 2000 or HTJ2K.
//
//   j2kcuda::Encoder encoder;
//   j2kcuda::RawPicture picture{.width = 1920, .height = 1080, .memory = device_pointer, .size = size,
//                               .components = {{0, pitch, 3}, {1, pitch, 3}, {2, pitch, 3}}};
//   picture.settings.max_bytes = 500000;
//   const std::vector<j2kcuda::Encoded> results = encoder.encode({&picture, 1}, stream);
#pragma once

#include <j2kcuda/encode_settings.h>
#include <j2kcuda/metadata.h>
#include <j2kcuda/options.h>
#include <j2kcuda/status.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace j2kcuda {

struct RawComponent {
  size_t offset = 0;  // Bytes from `memory` to its first sample.
  size_t pitch = 0;   // Bytes from one row to the next.
  size_t step = 1;    // Samples' words from one sample to the next: 1 for a plane, 3 for packed RGB.
};

// kBands is any number of components that are no colours, and have no alpha.
enum class RawColour { kGrey, kRgb, kYcbcr, kXyz, kBands };

struct RawPicture {
  uint32_t width = 0;
  uint32_t height = 0;
  const void* memory = nullptr;
  size_t size = 0;  // Nothing is read past it.
  // One for grey or three for colours, and then alpha if there is one. Of kBands there may be 16,384.
  std::vector<RawComponent> components;
  // 1 to 16. Unless `sample_bits` is set, samples are the low bits of bytes or, past 8, of aligned 16-bit
  // words.
  int depth = 8;
  RawColour colour = RawColour::kRgb;
  int chroma_dx = 1;  // 1 or 2, for YCbCr.
  int chroma_dy = 1;
  // By ITU-T H.273. The matrix counts only for YCbCr.
  int primaries = 1;
  int transfer = 13;
  int matrix = 1;
  bool full_range = true;
  bool on_host = false;  // The CPU backend needs this; the CUDA one then uploads the samples.
  EncodeSettings settings;
  Metadata metadata;  // Only a file can hold it.
  // With 8, 16 or 32, samples are whole aligned words of that size. One that does not fit `depth` is an
  // error.
  int sample_bits = 0;
  bool is_signed = false;  // In two's complement. They are then whole words in any case.
};

struct Encoded {
  Status status;
  std::vector<uint8_t> bytes;
};

// One thread at a time may use an encoder, except that a second may collect.
class Encoder {
 public:
  // Throws Error if the backend cannot be had.
  explicit Encoder(const Options& options = {});
  Encoder(Encoder&&) noexcept;
  Encoder& operator=(Encoder&&) noexcept;
  ~Encoder();

  // Returns a result for each picture; a bad one does not affect the others. The work is queued on
  // `stream` (a cudaStream_t, but not cudaStreamPerThread) behind what is there already.
  std::vector<Encoded> encode(std::span<const RawPicture> pictures, CUstream_st* stream = nullptr);

  // These work as Decoder's do. A picture's memory must stay valid until it has been collected.
  void submit(std::span<const RawPicture> pictures, std::optional<CUstream_st*> stream = std::nullopt);
  Encoded collect();
  [[nodiscard]] size_t pending() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace j2kcuda
