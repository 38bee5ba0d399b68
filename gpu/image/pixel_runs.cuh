// Reads runs of whole pixels, with the chroma interpolated.
#pragma once

#include "image/sample_runs.cuh"
#include "image/tensor.h"

namespace j2kcuda {

using PixelRun = float[kRun][kMaxChannels];

// The steps of the first colour and of the others, and how those are subsampled.
J2K_PORTABLE constexpr int packing(int first, int other, int shift_x = 0, int shift_y = 0) {
  return first | other << 4 | shift_x << 8 | shift_y << 9;
}

// Reads the run at one place in any row. All that the rows share is worked out once, since the
// conversion is short of instructions before it is short of memory bandwidth.
class PixelReader {
 public:
  // `x` is a multiple of the run's length.
  J2K_DEVICE PixelReader(const TensorTask& task, int x) : task_(task), x_(x) {
    const SampledPicture& picture = task.picture;
    const Source* sources = picture.components;
    const int other = wide_step(sources[1]);
    if (picture.count < 3 || x + kRun > picture.width || other != wide_step(sources[2])) return;
    packing_ = packing(wide_step(sources[0]), other, picture.chroma_shift_x, picture.chroma_shift_y);
#pragma unroll
    for (int c = 0; c < 3; ++c) {
      starts_[c] = held_in_registers(pixel_at(sources[c], sources[c].step, x >> picture.shift_x(c), 0));
      pitches_[c] = static_cast<uint32_t>(sources[c].pitch);
    }
  }

  J2K_DEVICE void read(int y, bool is_last_row, PixelRun& pixels) const {
    switch (packing_) {
      case packing(1, 1): read_packed<1, 1>(y, is_last_row, pixels); break;
      case packing(2, 2): read_packed<2, 2>(y, is_last_row, pixels); break;
      case packing(3, 3): read_packed<3, 3>(y, is_last_row, pixels); break;
      case packing(4, 4): read_packed<4, 4>(y, is_last_row, pixels); break;
      case packing(8, 8): read_packed<8, 8>(y, is_last_row, pixels); break;
      case packing(1, 1, 1): read_packed<1, 1, 1>(y, is_last_row, pixels); break;
      case packing(2, 2, 1): read_packed<2, 2, 1>(y, is_last_row, pixels); break;
      case packing(1, 1, 1, 1): read_packed<1, 1, 1, 1>(y, is_last_row, pixels); break;
      case packing(2, 2, 1, 1): read_packed<2, 2, 1, 1>(y, is_last_row, pixels); break;
      case packing(1, 2, 1, 1): read_packed<1, 2, 1, 1>(y, is_last_row, pixels); break;
      case packing(2, 4, 1, 1): read_packed<2, 4, 1, 1>(y, is_last_row, pixels); break;
      default: read_any(y, pixels);
    }
    if (task_.shape.channels == 4 && task_.picture.count == 4) read_component(3, y, pixels);
  }

 private:
  // The run's chroma samples, with one more on either side.
  using ChromaLine = float[kRun / 2 + 2];

  static J2K_DEVICE float blend(float near, float far, float weight) { return near + weight * (far - near); }

  static J2K_DEVICE void set_component(int c, const uint32_t (&samples)[kRun], PixelRun& pixels) {
#pragma unroll
    for (int i = 0; i < kRun; ++i) pixels[i][c] = to_float(samples[i]);
  }

  // `read_line` fills a ChromaLine from a row of component `c`.
  template <class ReadLine>
  J2K_DEVICE void set_chroma(int c, int y, int shift_y, PixelRun& pixels, ReadLine read_line) const {
    ChromaLine line;
    read_line(y >> shift_y, line);
    if (shift_y != 0) {
      ChromaLine other;
      read_line(clamp_to((y >> 1) + 2 * (y & 1) - 1, 0, (task_.picture.height - 1) >> 1), other);
      const float weight = chroma_neighbour_weight(y & 1, task_.site_y);
#pragma unroll
      for (int i = 0; i < kRun / 2 + 2; ++i) line[i] = blend(line[i], other[i], weight);
    }
#pragma unroll
    for (int i = 0; i < kRun; ++i) {
      pixels[i][c] =
          blend(line[i / 2 + 1], line[i / 2 + 2 * (i & 1)], chroma_neighbour_weight(i, task_.site_x));
    }
  }

  J2K_DEVICE const uint8_t* run_in(int c, int y) const {
    return in_global_memory(starts_[c] + uint64_t{pitches_[c]} * static_cast<uint32_t>(y));
  }

  template <int kStep>
  J2K_DEVICE void read_packed_line(const Source& source, const uint8_t* run, ChromaLine& line) const {
    using Word = std::conditional_t<kStep == 1, uint8_t, std::conditional_t<kStep == 2, uint16_t, uint32_t>>;
    const auto* words = reinterpret_cast<const Word*>(run);
    const RunWords<kStep, kRun / 2> own = load_run<kStep, kRun / 2>(run);
    const uint32_t before = words[x_ > 0 ? -1 : 0];
    const uint32_t after = words[kRun / 2 - (x_ + kRun < task_.picture.width ? 0 : 1)];
    uint32_t samples[kRun / 2];
    unpack_run<kStep>(source, own, samples);
    line[0] = to_float(sample_in<kStep>(source, before));
    line[kRun / 2 + 1] = to_float(sample_in<kStep>(source, after));
#pragma unroll
    for (int i = 0; i < kRun / 2; ++i) line[i + 1] = to_float(samples[i]);
  }

  // With the packing constant, all loads go out together, and those of a shared plane only once.
  template <int kFirst, int kOther, int kShiftX = 0, int kShiftY = 0>
  J2K_DEVICE void read_packed(int y, bool is_last_row, PixelRun& pixels) const {
    constexpr int kPlanes = kFirst > 2 ? 1 : kOther > kFirst ? 2 : 3;
    const RunWords<kFirst, kRun> first = load_run<kFirst, kRun>(run_in(0, y));
#pragma unroll
    for (int c = 0; c < kPlanes; ++c) {
      if (!is_last_row) prefetch(run_in(c, c == 0 ? y + 1 : (y + 1 + kShiftY) >> kShiftY));
    }
#pragma unroll
    for (int c = 2; c >= 0; --c) {
      const Source& source = task_.picture.components[c];
      const int plane = min(c, kPlanes - 1);
      uint32_t samples[kRun];
      if (plane == 0) {
        unpack_run<kFirst>(source, first, samples);
        set_component(c, samples, pixels);
      } else if constexpr (kShiftX == 0) {
        unpack_run<kOther>(source, load_run<kOther, kRun>(run_in(plane, y)), samples);
        set_component(c, samples, pixels);
      } else {
        set_chroma(c, y, kShiftY, pixels, [&](int row, ChromaLine& line) {
          read_packed_line<kOther>(source, run_in(plane, row), line);
        });
      }
    }
  }

  J2K_DEVICE void read_component(int c, int y, PixelRun& pixels) const {
    uint32_t samples[kRun];
    read_run(task_.picture.components[c], task_.picture.width, taken_anew(x_), y, samples);
    set_component(c, samples, pixels);
  }

  // For grey, for rows that are not aligned, and for the run at a row's end.
  J2K_DEVICE void read_any(int y, PixelRun& pixels) const {
    const SampledPicture& picture = task_.picture;
    const int left = taken_anew(x_);
    read_component(0, y, pixels);
#pragma unroll
    for (int c = 1; c < 3; ++c) {
      if (c >= picture.count) break;
      const auto at = [&](int x, int row) {
        return to_float(picture.components[c].at(clamp_to(x, 0, picture.columns(c) - 1), row));
      };
      if (picture.chroma_shift_x == 0) {
#pragma unroll
        for (int i = 0; i < kRun; ++i) pixels[i][c] = at(left + i, y);
        continue;
      }
      set_chroma(c, y, picture.chroma_shift_y, pixels, [&](int row, ChromaLine& line) {
#pragma unroll
        for (int i = 0; i < kRun / 2 + 2; ++i) line[i] = at(left / 2 + i - 1, row);
      });
    }
  }

  const TensorTask& task_;
  int x_;
  int packing_ = 0;
  const uint8_t* starts_[3] = {};
  uint32_t pitches_[3] = {};
};

}  // namespace j2kcuda
