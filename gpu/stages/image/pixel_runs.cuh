// Reads runs of whole pixels, with the chroma interpolated.
#pragma once

#include "stages/image/sample_runs.cuh"

namespace j2kcuda {

using PixelRun = float[kRun][kMaxChannels];

// A run's chroma samples, with one more on either side.
using ChromaLine = float[kRun / 2 + 2];

// `read_line` fills a ChromaLine from a row of component `c`.
template <class ReadLine>
J2K_DEVICE void interpolate_chroma(const SampledPicture& picture, int c, int y, int shift_y, PixelRun& pixels,
                                   ReadLine read_line) {
  const auto blend = [](float near, float far, float weight) { return near + weight * (far - near); };
  ChromaLine line;
  read_line(shift_y == 0 ? y : picture.own_chroma_row(y), line);
  if (shift_y != 0) {
    ChromaLine other;
    read_line(picture.neighbouring_chroma_row(y), other);
    const float weight = picture.blend.down[y & 1];
#pragma unroll
    for (int i = 0; i < kRun / 2 + 2; ++i) line[i] = blend(line[i], other[i], weight);
  }
#pragma unroll
  for (int i = 0; i < kRun; ++i)
    pixels[i][c] = blend(line[i / 2 + 1], line[i / 2 + 2 * (i & 1)], picture.blend.across[i & 1]);
}

// Reads the run at one place in any row: for grey, for unaligned rows, and where a row ends inside a run.
class AnyPixelReader {
 public:
  J2K_DEVICE AnyPixelReader(const SampledPicture& picture, int x) : picture_(picture), x_(x) {}

  J2K_DEVICE void read_colours(int y, bool /*is_last_row*/, PixelRun& pixels) const {
    const SampledPicture& picture = picture_;
    const int left = taken_anew(x_);
    read_component(0, y, pixels);
#pragma unroll
    for (int c = 1; c < 3; ++c) {
      if (c >= picture.count) break;
      if (picture.chroma_shift_x == 0) {
        read_component(c, y, pixels);
        continue;
      }
      interpolate_chroma(picture_, c, y, picture.chroma_shift_y, pixels, [&](int row, ChromaLine& line) {
#pragma unroll
        for (int i = 0; i < kRun / 2 + 2; ++i)
          line[i] =
              to_float(picture.components[c].at(clamp_to(left / 2 + i - 1, 0, picture.columns(c) - 1), row));
      });
    }
  }

  J2K_DEVICE void read_alpha(int y, PixelRun& pixels) const {
    if (picture_.count == 4) read_component(3, y, pixels);
  }

 private:
  J2K_DEVICE void read_component(int c, int y, PixelRun& pixels) const {
    uint32_t samples[kRun];
    read_run(picture_.components[c], picture_.width, taken_anew(x_), y, samples);
#pragma unroll
    for (int i = 0; i < kRun; ++i) pixels[i][c] = to_float(samples[i]);
  }

  const SampledPicture& picture_;
  int x_;
};

// For whole runs. With the packing constant, all loads go out together, and those of a shared plane only
// once.
template <int kFirst, int kOther, int kShiftX = 0, int kShiftY = 0>
class PackedPixelReader {
 public:
  static constexpr int kPacking = packing(kFirst, kOther, kShiftX, kShiftY);

  J2K_DEVICE PackedPixelReader(const SampledPicture& picture, int x)
      : picture_(picture), x_(x), has_next_run_(x + kRun < picture.width) {
#pragma unroll
    for (int c = 0; c < kPlanes; ++c) {
      const Source& source = picture.components[c];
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
        interpolate_chroma(picture_, c, y, kShiftY, pixels,
                           [&](int row, ChromaLine& line) { read_line(c, run_in(plane, row), line); });
      }
    }
  }

  J2K_DEVICE void read_alpha(int y, PixelRun& pixels) const {
    if (picture_.count < 4) return;
    set_component<kFirst>(
        3, load_run<kFirst, kRun>(pixel_at(picture_.components[3], kFirst, taken_anew(x_), y)), pixels);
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
    unpack_run<kStep, kFloatOfUnits>(picture_.components[c], words, samples);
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
    const Source& source = picture_.components[c];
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
    const BytePairs near = read_pairs(run_in(plane, kShiftY == 0 ? y : picture_.own_chroma_row(y)));
    const BytePairs far =
        kShiftY == 0 ? near : read_pairs(run_in(plane, picture_.neighbouring_chroma_row(y)));
    const uint32_t places = kOther == 1 ? 0x5410 : c == 1 ? 0x6420 : 0x7531;
#pragma unroll
    for (int i = 0; i < kRun; ++i) {
      const uint32_t around = pick_bytes(near.values[(i + 1) / 2], far.values[(i + 1) / 2], places);
      const uint32_t weights = picture_.blend.bytes[y & 1][i & 1];
      pixels[i][c] = added_to(kFloatOf64ths, add_byte_products(kFloatOf64ths, around, weights));
    }
  }

  const SampledPicture& picture_;
  int x_;
  bool has_next_run_;
  const uint8_t* starts_[kPlanes] = {};
  uint32_t pitches_[kPlanes] = {};
};

// Takes the reader of the wanted packing, if there is one.
template <class... Readers, class Work>
J2K_DEVICE void with_reader_among(int wanted, const SampledPicture& picture, int x, Work work) {
  if (!((Readers::kPacking == wanted && (work(Readers(picture, x)), true)) || ...))
    work(AnyPixelReader(picture, x));
}

// Calls `work` with a reader for the runs at `x`, a multiple of their length. `packing` is the picture's, or
// 0 if the run of any lane is cut by the end of the row.
template <class Work>
J2K_DEVICE void with_packed_reader(int packing, const SampledPicture& picture, int x, Work work) {
  with_reader_among<PackedPixelReader<1, 1>, PackedPixelReader<2, 2>, PackedPixelReader<3, 3>,
                    PackedPixelReader<4, 4>, PackedPixelReader<8, 8>, PackedPixelReader<1, 1, 1>,
                    PackedPixelReader<2, 2, 1>, PackedPixelReader<1, 1, 1, 1>, PackedPixelReader<2, 2, 1, 1>,
                    PackedPixelReader<1, 2, 1, 1>, PackedPixelReader<2, 4, 1, 1>>(packing, picture, x, work);
}

}  // namespace j2kcuda
