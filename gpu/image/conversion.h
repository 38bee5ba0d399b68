// The step after the wavelet for pictures that cannot be stored as they are coded: palettes, chroma
// resampling, colour conversion, depth scaling and packing, in one pass.
#pragma once

#include <cstdint>
#include <span>

#include "runtime/device.h"
#include "runtime/frame_tables.h"

namespace j2kcuda {

constexpr int kMaxColours = 4;
constexpr int kCurveSize = 4096;

struct SourceChannel {
  uint64_t offset;  // Of its decoded samples, which are unsigned.
  uint32_t pitch;
  int32_t bytes;  // 0 if it has no samples; its value is then `constant`.
  float constant;
  int32_t dx;  // Pixel x uses sample (x + phase_x) / dx, held within 0 and last_x.
  int32_t dy;
  int32_t phase_x;
  int32_t phase_y;
  int32_t last_x;
  int32_t last_y;
  uint32_t palette;  // Where its palette starts in the tables.
  uint32_t palette_size;
};

struct OutputChannel {
  uint8_t* data;  // Null if the format has no such channel.
  int64_t pitch;
  int32_t step;
  int32_t shift;
  float maximum;
};

enum class MappingKind : uint8_t {
  kNone,
  kCurves,  // A curve for each channel to linear light, a matrix, and the output's transfer function.
  kTable,   // A lattice of output colours over three or four channels.
};

// A pixel goes from its channels' values through `input`, the mapping and `output` to code values.
// The last column of both matrices is an offset.
struct Conversion {
  int32_t width;
  int32_t height;
  SourceChannel colours[kMaxColours];
  SourceChannel alpha;
  float alpha_scale;  // To the range 0 to 1.
  bool premultiplied;

  float input[kMaxColours][kMaxColours + 1];
  MappingKind mapping;
  bool pure_gamma;     // The transfer function is a power of 2.4, not sRGB's.
  uint32_t curves[3];  // Where each starts in the tables.
  float primaries[3][3];
  uint32_t lattice_inputs;
  uint32_t lattice_points;  // Along each axis. It starts the tables, its first axis the slowest.
  float output[3][4];

  OutputChannel outputs[4];  // Three colours and alpha.
  int32_t bytes;             // Of a sample; 0 if all of a pixel's are bit fields of one 32-bit word.
  int32_t cell_width;        // The pixels that share the second and third output sample.
  int32_t cell_height;
  uint64_t tables;  // Floats.

  [[nodiscard]] J2K_PORTABLE int32_t cell_columns() const { return (width + cell_width - 1) / cell_width; }
  [[nodiscard]] J2K_PORTABLE int32_t cell_rows() const { return (height + cell_height - 1) / cell_height; }
};

// Runs a frame's conversion, if it has one, in host memory.
void convert_on_host(Workspace frame);

// The same for a batch on the device. `tables` are host copies of the frames' tables.
void launch_conversion(const Batch& batch, std::span<const FrameTables* const> tables, CudaStream stream);

}  // namespace j2kcuda
