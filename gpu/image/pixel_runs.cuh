// Reads runs of whole pixels, with the chroma interpolated.
#pragma once

#include "image/sample_runs.cuh"
#include "image/tensor.h"

namespace j2kcuda {

using PixelRun = float[kRun][kMaxChannels];

// A run's chroma samples, with one more on either side.
using ChromaLine = float[kRun / 2 + 2];

// The chroma row, beside its own, that a row of 4:2:0 takes a part of.
J2K_DEVICE int neighbouring_chroma_row(const SampledPicture& picture, int y) {
  return clamp_to((y >> 1) + 2 * (y & 1) - 1, 0, (picture.height - 1) >> 1);
}

// `read_line` fills a ChromaLine from a row of component `c`.
template <class ReadLine>
J2K_DEVICE void interpolate_chroma(const TensorTask& task, int c, int y, int shift_y, PixelRun& pixels,
                                   ReadLine read_line) {
  const auto blend = [](float near, float far, float weight) { return near + weight * (far - near); };
  ChromaLine line;
  read_line(y >> shift_y, line);
  if (shift_y != 0) {
    ChromaLine other;
    read_line(neighbouring_chroma_row(task.picture, y), other);
    const float weight = chroma_neighbour_weight(y & 1, task.site_y);
#pragma unroll
    for (int i = 0; i < kRun / 2 + 2; ++i) line[i] = blend(line[i], other[i], weight);
  }
#pragma unroll
  for (int i = 0; i < kRun; ++i)
    pixels[i][c] = blend(line[i / 2 + 1], line[i / 2 + 2 * (i & 1)], chroma_neighbour_weight(i, task.site_x));
}

// Reads the run at one place in any row: for grey, for unaligned rows, and where a row ends inside a run.
class AnyPixelReader {
 public:
  J2K_DEVICE AnyPixelReader(const TensorTask& task, int x) : task_(task), x_(x) {}

  J2K_DEVICE void read_colours(int y, bool /*is_last_row*/, PixelRun& pixels) const {
    const SampledPicture& picture = task_.picture;
    const int left = taken_anew(x_);
    read_component(0, y, pixels);
#pragma unroll
    for (int c = 1; c < 3; ++c) {
      if (c >= picture.count) break;
      if (picture.chroma_shift_x == 0) {
        read_component(c, y, pixels);
        continue;
      }
      interpolate_chroma(task_, c, y, picture.chroma_shift_y, pixels, [&](int row, ChromaLine& line) {
#pragma unroll
        for (int i = 0; i < kRun / 2 + 2; ++i)
          line[i] =
              to_float(picture.components[c].at(clamp_to(left / 2 + i - 1, 0, picture.columns(c) - 1), row));
      });
    }
  }

  J2K_DEVICE void read_alpha(int y, PixelRun& pixels) const {
    if (task_.picture.count == 4) read_component(3, y, pixels);
  }

 private:
  J2K_DEVICE void read_component(int c, int y, PixelRun& pixels) const {
    uint32_t samples[kRun];
    read_run(task_.picture.components[c], task_.picture.width, taken_anew(x_), y, samples);
#pragma unroll
    for (int i = 0; i < kRun; ++i) pixels[i][c] = to_float(samples[i]);
  }

  const TensorTask& task_;
  int x_;
};

// The steps of the first colour and of the others, and how those are subsampled.
J2K_PORTABLE constexpr int packing(int first, int other, int shift_x, int shift_y) {
  return first | other << 4 | shift_x << 8 | shift_y << 9;
}

// 0 if the components do not share one.
J2K_DEVICE int packing_of(const SampledPicture& picture) {
  if (picture.count < 3) return 0;
  const Source* sources = picture.components;
  const int first = wide_step(sources[0]);
  const int other = wide_step(sources[1]);
  const bool has_cr_first = other > first && sources[2].data < sources[1].data;
  if (other != wide_step(sources[2]) || has_cr_first ||
      (picture.count == 4 && first != wide_step(sources[3])))
    return 0;
  return packing(first, other, picture.chroma_shift_x, picture.chroma_shift_y);
}

// For whole runs. With the packing constant, all loads go out together, and those of a shared plane only
// once.
template <int kFirst, int kOther, int kShiftX = 0, int kShiftY = 0>
class PackedPixelReader {
 public:
  static constexpr int kPacking = packing(kFirst, kOther, kShiftX, kShiftY);

  J2K_DEVICE PackedPixelReader(const TensorTask& task, int x)
      : task_(task), x_(x), has_next_run_(x + kRun < task.picture.width) {
#pragma unroll
    for (int c = 0; c < kPlanes; ++c) {
      const Source& source = task.picture.components[c];
      starts_[c] = held_in_registers(pixel_at(source, source.step, c == 0 ? x : x >> kShiftX, 0));
      pitches_[c] = static_cast<uint32_t>(source.pitch);
    }
  }

  J2K_DEVICE void read_colours(int y, bool is_last_row, PixelRun& pixels) const {
    const RunWords<kFirst, kRun> first = load_run<kFirst, kRun>(run_in(0, y));
#pragma unroll
    for (int c = 0; c < kPlanes; ++c) {
      if (!is_last_row) prefetch(run_in(c, c == 0 ? y + 1 : (y + 1 + kShiftY) >> kShiftY));
    }
#pragma unroll
    for (int c = 2; c >= 0; --c) {
      const int plane = min(c, kPlanes - 1);
      if (plane == 0) {
        set_component<kFirst>(c, first, pixels);
      } else if constexpr (kShiftX == 0) {
        set_component<kOther>(c, load_run<kOther, kRun>(run_in(plane, y)), pixels);
      } else if constexpr (kFirst == 1) {
        interpolate_bytes(c, plane, y, pixels);
      } else {
        interpolate_chroma(task_, c, y, kShiftY, pixels,
                           [&](int row, ChromaLine& line) { read_line(c, run_in(plane, row), line); });
      }
    }
  }

  J2K_DEVICE void read_alpha(int y, PixelRun& pixels) const {
    if (task_.picture.count < 4) return;
    set_component<kFirst>(
        3, load_run<kFirst, kRun>(pixel_at(task_.picture.components[3], kFirst, taken_anew(x_), y)), pixels);
  }

 private:
  static constexpr int kPlanes = kFirst > 2 ? 1 : kOther > kFirst ? 2 : 3;

  // A run's pixels of a subsampled plane, and those beside them, each at the start of a word.
  struct ChromaWords {
    uint32_t before;
    RunWords<kOther, kRun / 2> own;
    uint32_t after;
  };
  // Each word starts with two neighbouring pixels of a chroma plane, from the one before the run on.
  using BytePairs = Pack<uint32_t, kRun / 2 + 1>;

  J2K_DEVICE const uint8_t* run_in(int plane, int y) const {
    return in_global_memory(starts_[plane] + uint64_t{pitches_[plane]} * static_cast<uint32_t>(y));
  }

  template <int kStep>
  J2K_DEVICE void set_component(int c, const RunWords<kStep, kRun>& words, PixelRun& pixels) const {
    uint32_t samples[kRun];
    unpack_run<kStep, kFloatOfUnits>(task_.picture.components[c], words, samples);
#pragma unroll
    for (int i = 0; i < kRun; ++i) pixels[i][c] = added_to(kFloatOfUnits, samples[i]);
  }

  J2K_DEVICE ChromaWords load_chroma(const uint8_t* run) const {
    using Word =
        std::conditional_t<kOther == 1, uint8_t, std::conditional_t<kOther == 2, uint16_t, uint32_t>>;
    const auto* words = reinterpret_cast<const Word*>(run);
    return {words[x_ > 0 ? -1 : 0], load_run<kOther, kRun / 2>(run),
            words[kRun / 2 - (has_next_run_ ? 0 : 1)]};
  }

  J2K_DEVICE void read_line(int c, const uint8_t* run, ChromaLine& line) const {
    const Source& source = task_.picture.components[c];
    const ChromaWords words = load_chroma(run);
    uint32_t samples[kRun / 2];
    unpack_run<kOther, kFloatOfUnits>(source, words.own, samples);
    line[0] = added_to(kFloatOfUnits, sample_in<kOther, kFloatOfUnits>(source, words.before));
    line[kRun / 2 + 1] = added_to(kFloatOfUnits, sample_in<kOther, kFloatOfUnits>(source, words.after));
#pragma unroll
    for (int i = 0; i < kRun / 2; ++i) line[i + 1] = added_to(kFloatOfUnits, samples[i]);
  }

  J2K_DEVICE BytePairs read_pairs(const uint8_t* run) const {
    const auto [before, own, after] = load_chroma(run);
    const uint32_t first = own.values[0];
    if constexpr (kOther == 1) {
      return {
          {pick_bytes(before, first, 0x40), first, first >> 8, first >> 16, pick_bytes(first, after, 0x43)}};
    } else {
      const uint32_t last = own.values[1];
      return {{pack_halves(before, first), first, funnel_right(first, last, 16), last,
               funnel_right(last, after, 16)}};
    }
  }

  // One dot product weighs the four samples around a pixel.
  J2K_DEVICE void interpolate_bytes(int c, int plane, int y, PixelRun& pixels) const {
    const BytePairs near = read_pairs(run_in(plane, y >> kShiftY));
    const BytePairs far =
        kShiftY == 0 ? near : read_pairs(run_in(plane, neighbouring_chroma_row(task_.picture, y)));
    const uint32_t places = kOther == 1 ? 0x5410 : c == 1 ? 0x6420 : 0x7531;
#pragma unroll
    for (int i = 0; i < kRun; ++i) {
      const uint32_t around = pick_bytes(near.values[(i + 1) / 2], far.values[(i + 1) / 2], places);
      const uint32_t weights = task_.chroma_weights[y & 1][i & 1];
      pixels[i][c] = added_to(kFloatOfSixteenths, add_byte_products(kFloatOfSixteenths, around, weights));
    }
  }

  const TensorTask& task_;
  int x_;
  bool has_next_run_;
  const uint8_t* starts_[kPlanes] = {};
  uint32_t pitches_[kPlanes] = {};
};

// Takes the reader of the wanted packing, if there is one.
template <class... Readers, class Work>
J2K_DEVICE void with_reader_among(int wanted, const TensorTask& task, int x, Work work) {
  if (!((Readers::kPacking == wanted && (work(Readers(task, x)), true)) || ...))
    work(AnyPixelReader(task, x));
}

// Calls `work` with the quickest reader for the runs at `x`, a multiple of their length, in all lanes alike.
// The conversion is short of instructions before it is short of bandwidth, so each reader has its own loop.
template <class Work>
J2K_DEVICE void with_pixel_reader(const TensorTask& task, int x, bool has_run, Work work) {
  const bool has_cut_run = any_lane(has_run && x + kRun > task.picture.width);
  with_reader_among<PackedPixelReader<1, 1>, PackedPixelReader<2, 2>, PackedPixelReader<3, 3>,
                    PackedPixelReader<4, 4>, PackedPixelReader<8, 8>, PackedPixelReader<1, 1, 1>,
                    PackedPixelReader<2, 2, 1>, PackedPixelReader<1, 1, 1, 1>, PackedPixelReader<2, 2, 1, 1>,
                    PackedPixelReader<1, 2, 1, 1>, PackedPixelReader<2, 4, 1, 1>>(
      has_cut_run ? 0 : packing_of(task.picture), task, x, work);
}

}  // namespace j2kcuda
