// Turns batches of compressed pictures into other compressed pictures: classic JPEG 2000 into HTJ2K and
// back with the same coefficients, JPEG into either, and either into JPEG.
//
//   j2kcuda::Transcoder transcoder;
//   const j2kcuda::Compressed picture{.bytes = jp2_file, .settings = {.format = j2kcuda::Format::kHt}};
//   const j2kcuda::Transcoded jph_file = transcoder.transcode({&picture, 1}).front();
#pragma once

#include <j2kcuda/colour_settings.h>
#include <j2kcuda/encode_settings.h>
#include <j2kcuda/options.h>
#include <j2kcuda/status.h>

#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace j2kcuda {

enum class Format { kClassic, kHt, kJpeg };

// A setting that does not apply to the picture and the format is an error.
struct TranscodeSettings {
  Format format = Format::kHt;
  // Whether a picture that is damaged, or cannot be carried over exactly, fails. If not, it ends as kDamaged.
  bool strict = true;
  // 1 to 100. From JPEG it is the encoder's, and 0 is lossless; to JPEG it is libjpeg's, and 0 is 75.
  uint32_t quality = 0;
  uint64_t max_bytes = 0;              // From JPEG: a hard cap on the result; 0 for none.
  uint32_t reduce = 0;                 // To JPEG: resolution levels to discard, as far as there are any.
  std::optional<Container> container;  // By default the source's, or a file for JPEG.
  FrameRate frame_rate;                // For the rules of a profile that is to be restored.
  ColourSettings colour;               // To JPEG, which is sRGB.
};

struct Compressed {
  std::span<const uint8_t> bytes;  // A codestream, or a JP2, JPH or JPEG file, in host memory.
  TranscodeSettings settings;
};

struct Transcoded {
  Status status;  // There are bytes if it has_picture().
  std::vector<uint8_t> bytes;
  std::string note;  // What a user should know, though no sample is the worse for it; mostly empty.
};

// One thread at a time may use a transcoder, except that a second may collect.
class Transcoder {
 public:
  // Throws Error if the backend cannot be had.
  explicit Transcoder(const Options& options = {});
  Transcoder(Transcoder&&) noexcept;
  Transcoder& operator=(Transcoder&&) noexcept;
  ~Transcoder();

  // Returns a result for each picture; a bad one does not affect the others.
  std::vector<Transcoded> transcode(std::span<const Compressed> pictures);

  // These work as Decoder's do. A picture's bytes must stay valid until it has been collected.
  void submit(std::span<const Compressed> pictures);
  Transcoded collect();
  [[nodiscard]] size_t pending() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace j2kcuda
