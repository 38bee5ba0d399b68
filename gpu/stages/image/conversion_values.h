// The arithmetic of a Conversion, for the host and the device alike.
#pragma once

#include "stages/image/conversion.h"

namespace j2kcuda {

template <int kPixels>
J2K_PORTABLE void apply_affine(const AffineMap& shared, bool clips, Colours<kPixels>& pixels) {
  const AffineMap map = shared;
  const auto finish = [&](float sum) { return clips ? clamp_to_unit(sum) : sum; };
  if (!map.mixes) {
    J2K_UNROLL
    for (int i = 0; i < 3 * kPixels; ++i) {
      const int c = i % 3;
      pixels[i / 3][c] = finish(fmaf(map.rows[c][c], pixels[i / 3][c], map.rows[c][3]));
    }
    return;
  }
  J2K_UNROLL
  for (int i = 0; i < kPixels; ++i) {
    const float from[3] = {pixels[i][0], pixels[i][1], pixels[i][2]};
    J2K_UNROLL
    for (int c = 0; c < 3; ++c) {
      const float* row = map.rows[c];
      pixels[i][c] = finish(fmaf(row[2], from[2], fmaf(row[1], from[1], fmaf(row[0], from[0], row[3]))));
    }
  }
}

// Interpolates between the points around a colour.
J2K_PORTABLE void apply_lattice(const Conversion& conversion, const float* lattice, float black,
                                float* colour) {
  const auto inputs = static_cast<int>(conversion.lattice_inputs);
  const auto points = static_cast<int>(conversion.lattice_points);
  int first[4];
  float fractions[4];
  J2K_UNROLL
  for (int i = 0; i < 4; ++i) {
    const float position = (i < 3 ? colour[i] : clamp_to_unit(black)) * static_cast<float>(points - 1);
    first[i] = clamp_to(static_cast<int>(position), 0, points - 2);
    fractions[i] = position - static_cast<float>(first[i]);
  }
  float sums[3] = {};
  for (int corner = 0; corner < 1 << inputs; ++corner) {
    int index = 0;
    float weight = 1;
    J2K_UNROLL
    for (int i = 0; i < 4; ++i) {
      if (i >= inputs) continue;
      index = index * points + first[i] + (corner >> i & 1);
      weight *= (corner >> i & 1) != 0 ? fractions[i] : 1 - fractions[i];
    }
    for (int c = 0; c < 3; ++c) sums[c] += weight * lattice[3 * index + c];
  }
  for (int c = 0; c < 3; ++c) colour[c] = clamp_to_unit(sums[c]);
}

// Pixels past the right edge, which only the chroma filter reads, are not border unless the edge is.
template <int kPixels>
J2K_PORTABLE void paint_borders(const Conversion& conversion, int x, int y, Colours<kPixels>& pixels) {
  if (!conversion.has_borders) return;
  const Box& content = conversion.content;
  const bool is_border_row = y < content.y0 || y >= content.y1;
  if (!is_border_row && x >= content.x0 && x + kPixels <= content.x1) return;
  J2K_UNROLL
  for (int i = 0; i < kPixels; ++i) {
    const bool is_border = is_border_row || x + i < content.x0 || x + i >= content.x1;
    J2K_UNROLL
    for (int c = 0; c < 4; ++c) pixels[i][c] = !is_border ? pixels[i][c] : c < 3 ? conversion.border[c] : 1;
  }
}

J2K_PORTABLE LightTables light_tables(Workspace frame, const Conversion& conversion) {
  return {{frame.at<Chord>(conversion.curves[0]), frame.at<Chord>(conversion.curves[1]),
           frame.at<Chord>(conversion.curves[2])},
          frame.at<Chord>(conversion.gains)};
}

// Every step that a conversion can have, for the pixels from `x` on. Their fourth values are alpha's samples,
// if the picture has it.
template <int kPixels>
J2K_PORTABLE void convert_any(Workspace frame, const Conversion& conversion, int x, int y,
                              Colours<kPixels>& pixels) {
  apply_affine(conversion.input, false, pixels);
  J2K_UNROLL
  for (int i = 0; i < kPixels; ++i) {
    const float alpha =
        conversion.picture.count == 4 ? clamp_to_unit(pixels[i][3] * conversion.alpha_scale) : 1;
    pixels[i][3] = alpha;
    J2K_UNROLL
    for (int c = 0; c < 3; ++c)
      pixels[i][c] =
          clamp_to_unit(conversion.premultiplied && alpha > 0 ? pixels[i][c] / alpha : pixels[i][c]);
    if (conversion.lattice_inputs == 0) continue;
    const int column = clamp_to(x + i, 0, conversion.picture.width - 1);
    const float black = conversion.black.bytes == 0 ? 0 : static_cast<float>(conversion.black.at(column, y));
    apply_lattice(conversion, frame.at<float>(conversion.lattice), black * conversion.black_scale, pixels[i]);
  }
  if (conversion.has_light) map_light(conversion.light, light_tables(frame, conversion), pixels);
  if (conversion.has_output_map()) apply_affine(conversion.output, true, pixels);
}

J2K_PORTABLE float filter_chroma(const float (&weights)[3], float before, float even, float odd) {
  return fmaf(weights[2], odd, fmaf(weights[1], even, weights[0] * before));
}

J2K_PORTABLE void store_value(const Conversion& conversion, int channel, int x, int y, float value) {
  const Target& target = conversion.targets[channel];
  if (target.data != nullptr)
    store_sample(target.at<uint8_t>(x, y), conversion.bytes,
                 nearest_multiple(value, target.largest) << target.shift);
}

// Leaves out subsampled chroma.
J2K_PORTABLE void store_converted(const Conversion& conversion, int x, int y, const float* values) {
  uint32_t word = 0;
  J2K_UNROLL
  for (int c = 0; c < 4; ++c) {
    const Target& target = conversion.targets[c];
    if (conversion.bytes == 4) {
      word |= nearest_multiple(values[c], target.largest) << target.shift;
    } else if (conversion.chroma_shift_x == 0 || !SampledPicture::is_chroma(c)) {
      store_value(conversion, c, x, y, values[c]);
    }
  }
  if (conversion.bytes == 4) *conversion.targets[0].at<uint32_t>(x, y) = word;
}

J2K_PORTABLE void look_up(Workspace frame, const Lookup& lookup, int x, int y) {
  const auto last = static_cast<int32_t>(lookup.palette.count - 1);
  *lookup.to.at<uint16_t>(x, y) =
      frame[lookup.palette][last == 0 ? 0 : clamp_to(lookup.from.at(x, y), 0, last)];
}

}  // namespace j2kcuda
