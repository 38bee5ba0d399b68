// The stage that makes one raw picture of another. Palettes are looked up first. Channels are then resampled,
// if the picture is scaled or they lie on a rare grid. A last pass interpolates and filters chroma, converts
// colour and packs the pixels; for most pictures it is the only one.
#pragma once

#include <span>

#include "runtime/device.h"
#include "stages/image/colour/light.h"
#include "stages/image/filter.h"
#include "stages/image/sampled_picture.h"

namespace j2kcuda {

// Where the samples of one channel go.
struct Target {
  uint8_t* data;  // Null if there is no such channel.
  int64_t pitch;
  int32_t step;
  int32_t shift;
  int32_t bit;  // Where it starts in a packed pixel.
  uint32_t largest;

  template <class Word>
  [[nodiscard]] J2K_PORTABLE Word* at(int x, int y) const {
    return reinterpret_cast<Word*>(data + y * pitch + int64_t{x} * step);
  }
};

// It writes a plane of 16-bit words.
struct Lookup {
  Source from;  // It is not read if the palette has one entry.
  Target to;
  int32_t width;
  int32_t height;
  Table<uint16_t> palette;
};

// It writes a plane of 16-bit or 32-bit words.
struct Resampling {
  Source from;
  Target to;
  int32_t columns;  // The source's.
  int32_t width;
  int32_t height;
  uint32_t gain;  // It fills the word, so that rounding costs little.
  Filter across;
  Filter down;
  int32_t span;  // The columns that a warp makes.
  Box wanted;    // The rest lies under the borders.
};

// The most source columns that a warp holds. A span of more than a warp's lanes must need no more.
constexpr int kResampledColumns = 256;

// How the targets lie in memory, if runs of pixels can be stored as vectors.
enum class Packing : int32_t { kScattered, kPlanes, kThreeBytes, kFourBytes, kEightBytes };

// The last column is an offset.
struct alignas(16) AffineMap {
  float rows[3][4];
  bool mixes;  // Otherwise each colour is only scaled and offset.
};

// A pixel goes from its samples through `input`, the lattice, light and `output` to fractions of the targets'
// largest values. If there is nothing between the two, `input` does the work of both.
struct Conversion {
  SampledPicture picture;  // Grey comes as three colours.
  Source black;            // CMYK's fourth ink. Otherwise its `bytes` is 0.
  float black_scale;       // These two give values from 0 to 1.
  float alpha_scale;
  bool premultiplied;
  bool has_light;
  bool has_borders;
  uint32_t lattice_inputs;  // 0 if there is no lattice.
  uint32_t lattice_points;
  uint64_t lattice;
  uint64_t curves[3];
  uint64_t gains;
  AffineMap input;
  LightMap light;
  AffineMap output;
  Box content;
  float border[3];

  Target targets[4];  // Three colours and alpha.
  int32_t bytes;      // Of a sample. With 4, all of a pixel's share one word.
  int32_t chroma_shift_x;
  int32_t chroma_shift_y;
  int32_t chroma_rows;  // A field may have one fewer than it needs.
  // What subsampled chroma takes of the pixel before its pair, and of the two in it.
  float across[3];
  float down[3];
  int32_t source_packing;
  Packing packing;

  [[nodiscard]] J2K_PORTABLE bool has_output_map() const {
    return has_light || lattice_inputs > 0 || premultiplied;
  }
};

// The stage's part of a workspace starts with it. An interlaced picture may take a conversion for each field.
struct ConversionTables {
  static constexpr int kMostChannels = 5;

  Conversion conversions[2];
  Resampling resamplings[2 * kMostChannels];
  Lookup lookups[kMostChannels];
  uint32_t conversion_count;
  uint32_t resampling_count;
  uint32_t lookup_count;
};

void convert_on_host(Workspace frame);

// `tables` are host copies of the frames' tables, with or without addresses. A frame with none is passed
// over.
void launch_conversions(const Batch& batch, std::span<const ConversionTables* const> tables,
                        CudaStream stream);
// The first part of that: lookups and resamplings.
void launch_resamplings(const Batch& batch, std::span<const ConversionTables* const> tables,
                        CudaStream stream);

}  // namespace j2kcuda
