// A conversion's last pass. A warp slides down a segment of the picture's rows, with a run of pixels to a
// lane.
#include <algorithm>

#include "stages/image/pixel_writer.cuh"

namespace j2kcuda {
namespace {

constexpr int kRowsInSegment = 32;

// The common conversions have kernels without the steps that they lack, which would cost registers.
// kLightOfCodes is kLight with one table in place of the input map and the curve.
enum class Steps { kLinear, kLightOfCodes, kLight, kAny };

constexpr int kMostCodeBits = 12;

// Whether a sample's code value alone gives its light, and in the same way for each colour, as in cinema.
// Interpolated chroma lies between the code values.
bool has_light_of_codes(const Conversion& conversion) {
  const auto& rows = conversion.input.rows;
  for (int c = 0; c < 3; ++c) {
    if (conversion.picture.components[c].depth > kMostCodeBits || rows[c][c] != rows[0][0] ||
        rows[c][3] != rows[0][3])
      return false;
  }
  return !conversion.input.mixes && conversion.picture.chroma_shift_x == 0 &&
         !conversion.light.is_scene_light && !conversion.light.is_tone_mapped;
}

Steps steps_of(const ConversionTables& tables) {
  const Conversion& first = tables.conversions[0];
  if (first.picture.count == 4 || first.lattice_inputs > 0 || first.curves[0] != first.curves[1])
    return Steps::kAny;
  if (!first.has_light) return Steps::kLinear;
  return std::all_of(tables.conversions, tables.conversions + tables.conversion_count, has_light_of_codes)
             ? Steps::kLightOfCodes
             : Steps::kLight;
}

// kLight has the largest tables, so more warps share them.
J2K_PORTABLE constexpr int threads_for(Steps steps) { return (steps == Steps::kLight ? 8 : 4) * kWarpSize; }

// As many as leave a thread the registers that it needs.
J2K_PORTABLE constexpr int resident_blocks_for(Steps steps) {
  return steps == Steps::kLinear || steps == Steps::kLightOfCodes ? 5 : 3;
}

// If chroma takes in the pixel before its pair, a warp's first lane only serves its neighbour.
J2K_PORTABLE int helping_lanes(const Conversion& conversion) { return conversion.across[0] != 0 ? 1 : 0; }
J2K_PORTABLE int segment_width(const Conversion& conversion) {
  return (kWarpSize - helping_lanes(conversion)) * kRun;
}
J2K_PORTABLE int segments_across(const Conversion& conversion) {
  return (conversion.picture.width + segment_width(conversion) - 1) / segment_width(conversion);
}

J2K_DEVICE void copy_chords(Chord* to, const Chord* from, uint32_t count) {
  for (uint32_t i = threadIdx.x; i < count / 2; i += blockDim.x)
    reinterpret_cast<uint4*>(to)[i] = reinterpret_cast<const uint4*>(from)[i];
}

// Lanes read the tables at random, which shared memory serves best.
J2K_DEVICE LightTables share_light_tables(Workspace frame, const Conversion& conversion) {
  __shared__ Pack<Chord, kCurveChords> curve;
  __shared__ Pack<Chord, kGainChords> gains;
  const LightTables tables = light_tables(frame, conversion);
  copy_chords(curve.values, tables.curves[0], kCurveChords);
  if (conversion.light.is_tone_mapped) copy_chords(gains.values, tables.gains, kGainChords);
  sync_block();
  return {{curve.values, curve.values, curve.values}, gains.values};
}

// The light of each code value, in shared memory.
class CodeLights {
 public:
  // All threads of the block call it.
  J2K_DEVICE void fill(Workspace frame, const Conversion& conversion) {
    const float* row = conversion.input.rows[0];
    for (uint32_t code = threadIdx.x; code < kCodes; code += blockDim.x)
      lights_[code] = light_on_curve(frame.at<Chord>(conversion.curves[0]),
                                     clamp_to_unit(fmaf(row[0], to_float(code), row[3])));
    sync_block();
  }

  // `code` is a whole number below kCodes. One multiplication turns it into its offset in bytes.
  J2K_DEVICE float of(float code) const {
    return *reinterpret_cast<const float*>(reinterpret_cast<const uint8_t*>(lights_) +
                                           nearest_multiple(code, sizeof(float)));
  }

 private:
  static constexpr uint32_t kCodes = 1U << kMostCodeBits;

  float lights_[kCodes];
};

template <Steps kSteps>
__global__ void J2K_RESIDENT(threads_for(kSteps), resident_blocks_for(kSteps))
    convert_pixels(const __grid_constant__ Batch batch) {
  __shared__ Conversion shared_conversion;
  const Workspace frame = batch.frames[blockIdx.y];
  const ConversionTables& tables = *frame.at<ConversionTables>(0);
  copy_to_shared(shared_conversion, tables.conversions[blockIdx.x % tables.conversion_count]);
  const Conversion& conversion = held_shared(shared_conversion);
  const SampledPicture& picture = conversion.picture;
  LightTables light{};
  if constexpr (kSteps == Steps::kLight) light = share_light_tables(frame, conversion);
  __shared__ CodeLights code_lights;
  if constexpr (kSteps == Steps::kLightOfCodes) code_lights.fill(frame, conversion);

  const uint32_t warp = blockIdx.x / tables.conversion_count * (blockDim.x / kWarpSize) + warp_in_block();
  const auto segments = static_cast<uint32_t>(segments_across(conversion));
  const int top = static_cast<int>(warp / segments) * kRowsInSegment;
  if (top >= picture.height) return;
  const int lane = lane_index() - helping_lanes(conversion);
  const int x = static_cast<int>(warp % segments) * segment_width(conversion) + kRun * lane;
  const bool has_run = x >= 0 && x < picture.width;
  const int packing = any_lane(has_run && x + kRun > picture.width) ? 0 : conversion.source_packing;
  const int bottom = min(top + kRowsInSegment, picture.height);
  const int end = bottom + (bottom & conversion.chroma_shift_y);
  PixelWriter<kSteps == Steps::kAny> writer(conversion, x, has_run && lane >= 0);
  const auto convert_rows = [&](auto read) {
#pragma unroll 1
    for (int y = conversion.down[0] != 0 ? top - 1 : top; y < end; ++y) {
      const int row = clamp_to(y, 0, bottom - 1);
      PixelRun pixels = {};
      read(row, pixels);
      if constexpr (kSteps == Steps::kAny) {
        convert_any(frame, conversion, x, row, pixels);
      } else if constexpr (kSteps == Steps::kLightOfCodes) {
        change_colours(pixels, [&](float code) { return code_lights.of(code); });
        change_primaries(conversion.light, true, pixels);
        encode_light(conversion.light, pixels);
        apply_affine(conversion.output, true, pixels);
      } else {
        apply_affine(conversion.input, true, pixels);
        if constexpr (kSteps == Steps::kLight) {
          map_light(conversion.light, light, pixels);
          apply_affine(conversion.output, true, pixels);
        }
      }
      paint_borders(conversion, x, row, pixels);
      if (y >= top && y < bottom) writer.store_pixels(y, pixels);
      if (conversion.chroma_shift_x != 0) writer.add_chroma(y, y >= top, pixels);
    }
  };
  // Deep 4:2:2 is what decodes fastest, and cinema is 4:4:4. Each has a loop of its own, which sets its
  // reader up only once.
  if constexpr (kSteps != Steps::kAny) {
    using Reader = PackedPixelReader<2, 2, kSteps == Steps::kLightOfCodes ? 0 : 1>;
    if (packing == Reader::kPacking) {
      const Reader reader(picture, has_run ? x : 0);
      return convert_rows(
          [&](int row, PixelRun& pixels) { reader.read_colours(row, row + 1 == bottom, pixels); });
    }
  }
  convert_rows([&](int row, PixelRun& pixels) {
    if (!has_run) return;
    with_packed_reader(packing, picture, taken_anew(x), [&](const auto& reader) {
      reader.read_colours(row, row + 1 == bottom, pixels);
      if constexpr (kSteps == Steps::kAny) reader.read_alpha(row, pixels);
    });
  });
}

template <Steps kSteps>
void launch_with_steps(const Batch& batch, std::span<const ConversionTables* const> tables,
                       CudaStream stream) {
  launch_some(convert_pixels<kSteps>, threads_for(kSteps), batch, stream, [&](uint32_t frame) {
    if (tables[frame] == nullptr || steps_of(*tables[frame]) != kSteps) return 0;
    // The first field is the taller.
    const Conversion& first = tables[frame]->conversions[0];
    const int warps = segments_across(first) * ((first.picture.height + kRowsInSegment - 1) / kRowsInSegment);
    constexpr int kBlockWarps = threads_for(kSteps) / kWarpSize;
    return (warps + kBlockWarps - 1) / kBlockWarps * static_cast<int>(tables[frame]->conversion_count);
  });
}

}  // namespace

void launch_conversions(const Batch& batch, std::span<const ConversionTables* const> tables,
                        CudaStream stream) {
  launch_resamplings(batch, tables, stream);
  launch_with_steps<Steps::kLinear>(batch, tables, stream);
  launch_with_steps<Steps::kLightOfCodes>(batch, tables, stream);
  launch_with_steps<Steps::kLight>(batch, tables, stream);
  launch_with_steps<Steps::kAny>(batch, tables, stream);
}

}  // namespace j2kcuda
