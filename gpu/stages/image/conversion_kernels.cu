// A conversion's last pass. A warp slides down a segment of the picture's rows, with a run of pixels to a
// lane.
#include "stages/image/pixel_writer.cuh"

namespace j2kcuda {
namespace {

constexpr int kRowsInSegment = 32;

// The common conversions have kernels without the steps that they lack, which would cost registers.
enum class Steps { kLinear, kLight, kAny };

Steps steps_of(const Conversion& conversion) {
  if (conversion.picture.count == 4 || conversion.lattice_inputs > 0 ||
      conversion.curves[0] != conversion.curves[1])
    return Steps::kAny;
  return conversion.has_light ? Steps::kLight : Steps::kLinear;
}

// More warps share the copying of light's tables.
J2K_PORTABLE constexpr int threads_for(Steps steps) { return (steps == Steps::kLight ? 8 : 4) * kWarpSize; }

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

template <Steps kSteps>
__global__ void J2K_RESIDENT(threads_for(kSteps), kSteps == Steps::kLinear ? 5 : 3)
    convert_pixels(const __grid_constant__ Batch batch) {
  __shared__ Conversion shared_conversion;
  const Workspace frame = batch.frames[blockIdx.y];
  const ConversionTables& tables = *frame.at<ConversionTables>(0);
  copy_to_shared(shared_conversion, tables.conversions[blockIdx.x % tables.conversion_count]);
  const Conversion& conversion = held_shared(shared_conversion);
  const SampledPicture& picture = conversion.picture;
  LightTables light{};
  if constexpr (kSteps == Steps::kLight) light = share_light_tables(frame, conversion);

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
  // Deep 4:2:2 is what decodes fastest, so it has a loop of its own, which sets its reader up only once.
  if constexpr (kSteps != Steps::kAny) {
    using Reader = PackedPixelReader<2, 2, 1>;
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
    if (tables[frame] == nullptr || steps_of(tables[frame]->conversions[0]) != kSteps) return 0;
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
  launch_with_steps<Steps::kLight>(batch, tables, stream);
  launch_with_steps<Steps::kAny>(batch, tables, stream);
}

}  // namespace j2kcuda
