// Stores a lane's runs of converted pixels, row after row, and filters their chroma.
#pragma once

#include "stages/image/conversion_values.h"
#include "stages/image/pixel_runs.cuh"

namespace j2kcuda {

// Unit by unit, as load_run reads them.
template <int kWords>
J2K_DEVICE void store_words(const Target& target, int offset, int x, int y,
                            const Pack<uint32_t, kWords>& words) {
  using Unit =
      std::conditional_t<kWords % 4 == 0, uint4, std::conditional_t<kWords % 2 == 0, uint2, uint32_t>>;
  auto* to = reinterpret_cast<Unit*>(in_global_memory(target.at<uint8_t>(x, y) - offset));
#pragma unroll
  for (size_t i = 0; i < sizeof words / sizeof(Unit); ++i) to[i] = reinterpret_cast<const Unit*>(&words)[i];
}

// Stores kCount values side by side.
template <int kCount, class ValueAt>
J2K_DEVICE void store_in_plane(const Target& target, int bytes, int x, int y, ValueAt value_at) {
  const uint32_t largest = target.largest;
  const auto code = [&](int i) { return nearest_multiple(value_at(i), largest); };
  if (bytes == 1) {
    Pack<uint32_t, kCount / 4> words;
#pragma unroll
    for (int i = 0; i < kCount; i += 4)
      words.values[i / 4] = pack_halves(code(i) + (code(i + 1) << 8), code(i + 2) + (code(i + 3) << 8));
    store_words(target, 0, x, y, words);
  } else {
    const uint32_t factor = 1U << target.shift;
    Pack<uint32_t, kCount / 2> words;
#pragma unroll
    for (int i = 0; i < kCount; i += 2) words.values[i / 2] = pack_halves(code(i), code(i + 1)) * factor;
    store_words(target, 0, x, y, words);
  }
}

// Without kHasAlpha the pixels are opaque, whatever their fourth values.
template <bool kHasAlpha>
class PixelWriter {
 public:
  J2K_DEVICE PixelWriter(const Conversion& conversion, int x, bool stores)
      : c_(conversion),
        x_(x),
        stores_(stores),
        packing_(x + kRun <= conversion.picture.width ? conversion.packing : Packing::kScattered) {}

  // All but subsampled chroma.
  J2K_DEVICE void store_pixels(int y, const PixelRun& pixels) const {
    if (!stores_) return;
    if (packing_ == Packing::kPlanes) {
      store_plane(0, y, pixels);
      if (c_.chroma_shift_x == 0 && c_.targets[1].data != nullptr) {
        store_plane(1, y, pixels);
        store_plane(2, y, pixels);
      }
      if (c_.targets[3].data != nullptr) store_plane(3, y, pixels);
    } else if (packing_ == Packing::kScattered) {
      const int x = taken_anew(x_);
#pragma unroll
      for (int i = 0; i < kRun; ++i) {
        const float values[4] = {pixels[i][0], pixels[i][1], pixels[i][2], value_of(pixels[i], 3)};
        if (x + i < c_.picture.width) store_converted(c_, x + i, y, values);
      }
    } else {
      store_packed(y, pixels);
    }
  }

  // All lanes call it, for rows in order. A pair of rows needs the odd one before it, if that has any weight.
  J2K_DEVICE void add_chroma(int y, bool is_wanted, const PixelRun& pixels) {
    float row[kRun];  // Cb and Cr in turn.
    const float across[3] = {c_.across[0], c_.across[1], c_.across[2]};
#pragma unroll
    for (int c = 1; c < 3; ++c) {
      float before = pixels[0][c];
      if (across[0] != 0) {
        const float neighbour = from_previous_lane(pixels[kRun - 1][c]);
        if (x_ > 0) before = neighbour;
      }
#pragma unroll
      for (int i = 0; i < kRun; i += 2)
        row[i + c - 1] = filter_chroma(across, i == 0 ? before : pixels[(i + kRun - 1) % kRun][c],
                                       pixels[i][c], pixels[i + 1][c]);
    }
    if (c_.chroma_shift_y != 0) {
      const bool is_odd = (y & 1) != 0;
      const float own = c_.down[is_odd ? 2 : 1];
      if (!is_odd) {
#pragma unroll
        for (int i = 0; i < kRun; ++i) sums_[i] = fmaf(own, row[i], sums_[i]);
        return;
      }
      const float next = c_.down[0];
#pragma unroll
      for (int i = 0; i < kRun; ++i) {
        const float sum = fmaf(own, row[i], sums_[i]);
        sums_[i] = next * row[i];
        row[i] = sum;
      }
    }
    const int chroma_row = y >> c_.chroma_shift_y;
    if (stores_ && is_wanted && chroma_row < c_.chroma_rows) store_chroma(chroma_row, row);
  }

 private:
  static J2K_DEVICE float value_of(const float* pixel, int channel) {
    return channel < 3 || kHasAlpha ? pixel[channel] : 1;
  }

  J2K_DEVICE void store_plane(int channel, int y, const PixelRun& pixels) const {
    store_in_plane<kRun>(c_.targets[channel], c_.bytes, x_, y,
                         [&](int i) { return value_of(pixels[i], channel); });
  }

  // The word of each pixel that starts at bit `first`.
  J2K_DEVICE Pack<uint32_t, kRun> pack_words(int first, const PixelRun& pixels) const {
    Pack<uint32_t, kRun> words{};
#pragma unroll
    for (int c = 3; c >= 0; --c) {
      const Target& target = c_.targets[c];
      const uint32_t factor = target.bit / 32 == first / 32 ? 1U << target.bit % 32 : 0;
#pragma unroll
      for (int i = 0; i < kRun; ++i)
        words.values[i] += nearest_multiple(value_of(pixels[i], c), target.largest) * factor;
    }
    return words;
  }

  J2K_DEVICE void store_packed(int y, const PixelRun& pixels) const {
    const Target& first = c_.targets[0];
    const int offset = (first.bit - first.shift) / 8;
    const Pack<uint32_t, kRun> low = pack_words(0, pixels);
    if (packing_ == Packing::kFourBytes) return store_words(first, offset, x_, y, low);
    if (packing_ == Packing::kThreeBytes) {
      Pack<uint32_t, 3 * kRun / 4> words;
#pragma unroll
      for (int i = 0; i < 3 * kRun / 4; ++i) {
        const uint32_t* pair = low.values + i + i / 3;
        words.values[i] = pick_bytes(pair[0], pair[1], i % 3 == 0 ? 0x4210 : i % 3 == 1 ? 0x5421 : 0x6542);
      }
      return store_words(first, offset, x_, y, words);
    }
    const Pack<uint32_t, kRun> high = pack_words(32, pixels);
    Pack<uint32_t, 2 * kRun> words;
#pragma unroll
    for (int i = 0; i < 2 * kRun; ++i) words.values[i] = (i % 2 == 0 ? low : high).values[i / 2];
    store_words(first, offset, x_, y, words);
  }

  J2K_DEVICE void store_chroma(int y, const float (&row)[kRun]) const {
    if (packing_ == Packing::kScattered) {
      const int x = taken_anew(x_);
#pragma unroll
      for (int i = 0; i < kRun; ++i) {
        if (x + i / 2 * 2 < c_.picture.width) store_value(c_, 1 + i % 2, (x + i) / 2, y, row[i]);
      }
    } else if (c_.targets[1].step > c_.bytes) {
      store_in_plane<kRun>(c_.targets[1], c_.bytes, x_ / 2, y, [&](int i) { return row[i]; });
    } else {
      store_in_plane<kRun / 2>(c_.targets[1], c_.bytes, x_ / 2, y, [&](int i) { return row[2 * i]; });
      store_in_plane<kRun / 2>(c_.targets[2], c_.bytes, x_ / 2, y, [&](int i) { return row[2 * i + 1]; });
    }
  }

  const Conversion& c_;
  int x_;
  bool stores_;
  Packing packing_;
  float sums_[kRun] = {};
};

}  // namespace j2kcuda
