// Decodes batches of JPEG 2000 and HTJ2K pictures into memory that the caller owns.
//
//   j2kcuda::Decoder decoder;
//   const j2kcuda::PictureInfo info = decoder.inspect(bytes);
//   j2kcuda::Picture picture{.bytes = bytes};
//   picture.destination = {.memory = device_pointer, .size = size, .sample_bits = 8,
//                          .layout = j2kcuda::SampleLayout::kInterleaved, .planes = {{0, pitch}}};
//   const std::vector<j2kcuda::Status> statuses = decoder.decode({&picture, 1}, stream);
#pragma once

#include <j2kcuda/colour_settings.h>
#include <j2kcuda/options.h>
#include <j2kcuda/selection.h>
#include <j2kcuda/status.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace j2kcuda {

enum class Samples {
  // Each component as coded, at its own size, depth and sign, after the codestream's own component
  // transform. A sample deeper than the destination's keeps its top bits.
  kAsCoded,
  // Grey or RGB, then alpha if the picture has it: after palette, channel order and colour conversion
  // to sRGB, at the picture's size and the destination's full range. HDR is tone-mapped.
  kSrgb,
  // The components with their own values, all at the size of the finest: coarser ones are repeated. The
  // destination's samples must be deep enough.
  kBands,
  // As kBands, after the palette, the order of colours and the YCbCr that the file itself declares. YCbCr
  // becomes full-range RGB of the same depth. No band is left out.
  kDeclared,
};

struct ComponentInfo {
  uint32_t width = 0;
  uint32_t height = 0;
  int depth = 0;
  bool is_signed = false;
};

struct PictureInfo {
  std::vector<ComponentInfo> components;  // As they will be written.
  int max_reduce = 0;  // 0 if a palette is applied, since a mean of its indices means nothing.
  int layers = 0;
  std::string caveat;  // For kSrgb and kDeclared: what could not be understood of its colours, if anything.
  std::string assumption;  // Likewise, what had to be assumed of them.
};

enum class SampleLayout {
  kPlanar,       // A plane for each component.
  kInterleaved,  // One plane with each pixel's components side by side; they must be of one size.
};

struct PlanePlace {
  size_t offset = 0;  // Bytes from `memory` to the plane's first sample.
  size_t pitch = 0;   // Bytes from one row to the next.
};

// Only the samples are written; bytes between and around the rows are left alone.
struct Destination {
  void* memory = nullptr;
  size_t size = 0;      // Nothing is written past it.
  int sample_bits = 8;  // 8, 16 or, except for kSrgb, 32. Addresses and pitches must be aligned to it.
  SampleLayout layout = SampleLayout::kPlanar;
  std::vector<PlanePlace> planes;
  bool on_host = false;  // The CPU backend needs this; the CUDA one then copies the result back.
};

struct Picture {
  std::span<const uint8_t> bytes;  // A codestream, or a JP2 or JPH file, in host memory.
  Selection selection;
  Samples samples = Samples::kAsCoded;
  Destination destination;
  ColourSettings colour;  // For kSrgb and kDeclared.
  // Which bands to write, counted from 0; empty for all. For kSrgb they are the components to show as grey or
  // RGB, and then as alpha. It must be empty for kAsCoded.
  std::vector<int> bands;
  bool is_pinned = false;  // The bytes are page-locked for the decoder's context, which saves a copy.
};

// One thread at a time may use a decoder, except that a second may collect. Decoders and GStreamer elements
// on the same context share their threads.
class Decoder {
 public:
  // Throws Error if the backend cannot be had.
  explicit Decoder(const Options& options = {});
  Decoder(Decoder&&) noexcept;
  Decoder& operator=(Decoder&&) noexcept;
  ~Decoder();

  // Reads the headers and says what decode would write. Throws Error.
  PictureInfo inspect(std::span<const uint8_t> bytes, const Selection& selection = {},
                      Samples samples = Samples::kAsCoded, const ColourSettings& colour = {},
                      std::span<const int> bands = {});

  // Returns a status for each picture; a bad one does not affect the others. The work is queued on
  // `stream` (a cudaStream_t, but not cudaStreamPerThread) behind what is there already. The call
  // returns when it is done, since damage shows only in decoding.
  std::vector<Status> decode(std::span<const Picture> pictures, CUstream_st* stream = nullptr);

  // Starts the pictures and returns at once. Their bytes and destinations must stay valid until they have
  // been collected, or the decoder is destroyed. Without a stream they run on the library's own, which
  // overlap and do not wait for the caller's work. While any is pending, `decode` throws Error.
  void submit(std::span<const Picture> pictures, std::optional<CUstream_st*> stream = std::nullopt);
  // Waits for the oldest pending picture. Throws Error if there is none.
  Status collect();
  // The pictures that have been submitted and not yet collected.
  [[nodiscard]] size_t pending() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace j2kcuda
