// A warp takes a tile of 32 consecutive blocks, and each lane does the columns and the rows of one in its
// registers. Rows of samples then lie side by side as they are. The coefficients lie block by block, so
// they go through shared memory, and every access to device memory is contiguous across the warp.
#include <algorithm>

#include "stages/transform/dct.h"
#include "stages/transform/dct_tile.cuh"

namespace j2kcuda {
namespace {

constexpr uint32_t kDctWarps = 4;
constexpr uint32_t kDctBlocksPerMultiprocessor = 5;

// Of a table with a word for each coefficient. All lanes read the same.
J2K_DEVICE void read_table_row(const void* table, int row, uint32_t (&words)[kDctSide]) {
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    const uint4 four = static_cast<const uint4*>(table)[2 * row + half];
    words[4 * half] = four.x;
    words[4 * half + 1] = four.y;
    words[4 * half + 2] = four.z;
    words[4 * half + 3] = four.w;
  }
}

// In place, on values that lie kStride apart. Unsigned, since a damaged file can overflow the sums.
template <int kStride, int kShift>
J2K_DEVICE void inverse_line(uint32_t* line, uint32_t offset) {
  const auto term = [&](int sample, int frequency) {
    return inverse_weight(sample, frequency) * line[frequency * kStride];
  };
  const uint32_t level = term(0, 0) + (offset << kShift) + (1U << (kShift - 1));
  uint32_t even[4];
  uint32_t odd[4];
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    const uint32_t symmetric = level + term(i, 4);
    const uint32_t mirrored = term(i, 2) + term(i, 6);
    even[i] = symmetric + mirrored;
    even[3 - i] = symmetric - mirrored;
  }
#pragma unroll
  for (int i = 0; i < 4; ++i) odd[i] = term(i, 1) + term(i, 3) + term(i, 5) + term(i, 7);
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    line[i * kStride] = static_cast<uint32_t>(static_cast<int32_t>(even[i] + odd[i]) >> kShift);
    line[(7 - i) * kStride] = static_cast<uint32_t>(static_cast<int32_t>(even[i] - odd[i]) >> kShift);
  }
}

J2K_DEVICE uint32_t clamp_to_bytes(const uint32_t* four) {
  const auto byte = [&](int i) {
    return static_cast<uint32_t>(min(max(static_cast<int32_t>(four[i]), 0), 255));
  };
  return pack_halves(byte(0) + 256 * byte(1), byte(2) + 256 * byte(3));
}

__global__ void J2K_RESIDENT(kDctWarps* kWarpSize, kDctBlocksPerMultiprocessor)
    inverse_dct(const __grid_constant__ Batch batch) {
  __shared__ DctTile tiles[kDctWarps];
  const Workspace frame = batch.frames[blockIdx.y];
  if (warp_in_row() >= dct_tables(frame).tiles) return;
  const TilePlace place(frame);
  DctTile& tile = tiles[warp_in_block()];
  uint4 loaded[kDctSide];
#pragma unroll
  for (int i = 0; i < kDctSide; ++i) loaded[i] = place.has_row(i) ? place.row(i) : uint4{};
#pragma unroll
  for (int i = 0; i < kDctSide; ++i) tile.in_order(i) = loaded[i];
  sync_warp();
  if (!place.has_block()) return;

  uint32_t block[kDctSamples];
#pragma unroll
  for (int v = 0; v < kDctSide; ++v) {
    const uint4 row = tile.rows[lane_index()][v];
    const uint32_t pairs[4] = {row.x, row.y, row.z, row.w};
    uint32_t steps[kDctSide];
    read_table_row(place.plane.steps, v, steps);
#pragma unroll
    for (int u = 0; u < kDctSide; ++u)
      block[kDctSide * v + u] =
          static_cast<uint32_t>(static_cast<int16_t>(pairs[u / 2] >> (16 * (u % 2)))) * steps[u];
  }
#pragma unroll
  for (int x = 0; x < kDctSide; ++x) inverse_line<kDctSide, kColumnShift>(block + x, 0);
  const size_t pitch = place.plane.pitch;
  uint8_t* const out =
      in_global_memory(frame.at<uint8_t>(place.plane.samples)) + pitch * place.top() + place.left();
#pragma unroll
  for (int y = 0; y < kDctSide; ++y) {
    uint32_t* const row = block + kDctSide * y;
    inverse_line<1, kRowShift>(row, kDctLevelShift);
    *reinterpret_cast<uint2*>(out + pitch * y) = {clamp_to_bytes(row), clamp_to_bytes(row + 4)};
  }
}

// In place. Sums of mirrored samples give the even frequencies, and their differences the odd ones.
template <int kStride>
J2K_DEVICE void forward_line(float* line) {
  // Half the cosine of i * pi / 16.
  constexpr float kC[kDctSide] = {0.5F,        0.49039264F, 0.46193977F, 0.41573481F,
                                  0.35355339F, 0.27778512F, 0.19134172F, 0.09754516F};
  float sums[4];
  float rests[4];
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    sums[i] = line[i * kStride] + line[(7 - i) * kStride];
    rests[i] = line[i * kStride] - line[(7 - i) * kStride];
  }
  const float outer = sums[0] + sums[3];
  const float inner = sums[1] + sums[2];
  line[0] = kC[4] * (outer + inner);
  line[4 * kStride] = kC[4] * (outer - inner);
  line[2 * kStride] = kC[2] * (sums[0] - sums[3]) + kC[6] * (sums[1] - sums[2]);
  line[6 * kStride] = kC[6] * (sums[0] - sums[3]) - kC[2] * (sums[1] - sums[2]);
  line[1 * kStride] = kC[1] * rests[0] + kC[3] * rests[1] + kC[5] * rests[2] + kC[7] * rests[3];
  line[3 * kStride] = kC[3] * rests[0] - kC[7] * rests[1] - kC[1] * rests[2] - kC[5] * rests[3];
  line[5 * kStride] = kC[5] * rests[0] - kC[1] * rests[1] + kC[7] * rests[2] + kC[3] * rests[3];
  line[7 * kStride] = kC[7] * rests[0] - kC[5] * rests[1] + kC[3] * rests[2] - kC[1] * rests[3];
}

// With the plane's last column and row in place of what lies beyond them.
J2K_DEVICE void load_samples(Workspace frame, const TilePlace& place, uint2 (&rows)[kDctSide]) {
  const DctPlane& plane = place.plane;
  const int last_column = plane.width - 1;
  const int last_row = plane.height - 1;
  const int left = min(place.left(), last_column & -kDctSide);
  const uint8_t* const in = in_global_memory(frame.at<uint8_t>(plane.samples)) + left;
#pragma unroll
  for (int y = 0; y < kDctSide; ++y)
    rows[y] = *reinterpret_cast<const uint2*>(in + size_t{plane.pitch} * min(place.top() + y, last_row));
  const int inside = max(plane.width - place.left(), 0);
  if (inside >= kDctSide) return;
  const uint64_t beyond = ~uint64_t{0} << (8 * inside);
#pragma unroll
  for (int y = 0; y < kDctSide; ++y) {
    const uint64_t bytes = uint64_t{rows[y].y} << 32 | rows[y].x;
    const uint64_t repeated = (bytes >> (8 * (last_column - left)) & 0xFF) * 0x0101010101010101U;
    const uint64_t filled = (bytes & ~beyond) | (repeated & beyond);
    rows[y] = {static_cast<uint32_t>(filled), static_cast<uint32_t>(filled >> 32)};
  }
}

__global__ void J2K_RESIDENT(kDctWarps* kWarpSize, kDctBlocksPerMultiprocessor)
    forward_dct(const __grid_constant__ Batch batch) {
  // A float this large holds an integer in its low bits. That spares the conversions, which are slow.
  constexpr float kIntegral = 3 << 22;
  __shared__ DctTile tiles[kDctWarps];
  const Workspace frame = batch.frames[blockIdx.y];
  if (warp_in_row() >= dct_tables(frame).tiles) return;
  const TilePlace place(frame);
  DctTile& tile = tiles[warp_in_block()];
  uint2 rows[kDctSide];
  load_samples(frame, place, rows);

  float block[kDctSamples];
#pragma unroll
  for (int y = 0; y < kDctSide; ++y) {
#pragma unroll
    for (int x = 0; x < kDctSide; ++x) {
      const uint32_t sample = (x < 4 ? rows[y].x : rows[y].y) >> (8 * (x % 4)) & 0xFF;
      block[kDctSide * y + x] = float_of(bits_of(kIntegral) | sample) - (kIntegral + kDctLevelShift);
    }
    forward_line<1>(block + kDctSide * y);
  }
#pragma unroll
  for (int u = 0; u < kDctSide; ++u) forward_line<kDctSide>(block + u);
#pragma unroll
  for (int v = 0; v < kDctSide; ++v) {
    uint32_t scales[kDctSide];
    read_table_row(place.plane.scales, v, scales);
    const auto rounded = [&](int u) {
      return bits_of(block[kDctSide * v + u] * float_of(scales[u]) + kIntegral);
    };
    const auto pair = [&](int u) { return pack_halves(rounded(u), rounded(u + 1)); };
    tile.rows[lane_index()][v] = {pair(0), pair(2), pair(4), pair(6)};
  }
  place.store(tile);
}

}  // namespace

void launch_inverse_dct(const Batch& batch, std::span<const uint32_t> tiles, CudaStream stream) {
  launch(inverse_dct, warps_per_frame(std::ranges::max(tiles), batch, kDctWarps), stream, batch);
}

void launch_forward_dct(const Batch& batch, std::span<const uint32_t> tiles, CudaStream stream) {
  launch(forward_dct, warps_per_frame(std::ranges::max(tiles), batch, kDctWarps), stream, batch);
}

}  // namespace j2kcuda
