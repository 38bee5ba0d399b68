// The arithmetic of a Conversion, for the host and the device alike.
#pragma once

#include <cmath>

#include "image/conversion.h"

namespace j2kcuda {

J2K_PORTABLE float power(float base, float exponent) {
#ifdef __CUDA_ARCH__
  return __powf(base, exponent);
#else
  return std::pow(base, exponent);
#endif
}

J2K_PORTABLE float encode_light(float linear, bool pure_gamma) {
  linear = clamp_to(linear, 0.0F, 1.0F);
  const float root = power(linear, 1 / 2.4F);
  return pure_gamma ? root : linear <= 0.0031308F ? 12.92F * linear : 1.055F * root - 0.055F;
}

class CellConverter {
 public:
  J2K_PORTABLE CellConverter(Workspace frame, const Conversion& conversion)
      : frame_(frame), c_(conversion), tables_(frame.at<float>(conversion.tables)) {}

  J2K_PORTABLE void convert(int column, int row) const {
    float shared[2] = {};
    float pixels = 0;
    for (int y = row * c_.cell_height; y < (row + 1) * c_.cell_height && y < c_.height; ++y) {
      for (int x = column * c_.cell_width; x < (column + 1) * c_.cell_width && x < c_.width; ++x) {
        float codes[4];
        convert_pixel(x, y, codes);
        if (c_.bytes == 0) {
          store_sample(
              address(0, x, y), 4,
              quantise(0, codes[0]) | quantise(1, codes[1]) | quantise(2, codes[2]) | quantise(3, codes[3]));
          return;
        }
        store(0, x, y, codes[0]);
        store(3, x, y, codes[3]);
        shared[0] += codes[1];
        shared[1] += codes[2];
        pixels += 1;
      }
    }
    store(1, column, row, shared[0] / pixels);
    store(2, column, row, shared[1] / pixels);
  }

 private:
  static J2K_PORTABLE int sample_at(int position, int factor, int last) {
    return clamp_to(factor == 1 ? position : factor == 2 ? position >> 1 : position / factor, 0, last);
  }

  [[nodiscard]] J2K_PORTABLE float fetch(const SourceChannel& channel, int x, int y) const {
    if (channel.bytes == 0) return channel.constant;
    const uint64_t row =
        channel.offset + uint64_t{channel.pitch} * sample_at(y + channel.phase_y, channel.dy, channel.last_y);
    const int column = sample_at(x + channel.phase_x, channel.dx, channel.last_x);
    const uint32_t value = channel.bytes == 1   ? frame_.at<uint8_t>(row)[column]
                           : channel.bytes == 2 ? frame_.at<uint16_t>(row)[column]
                                                : frame_.at<uint32_t>(row)[column];
    if (channel.palette_size == 0) return static_cast<float>(value);
    return tables_[channel.palette + clamp_to(value, 0U, channel.palette_size - 1)];
  }

  // Splits a value from 0 to 1 into a point of an evenly spaced table and the way to the next.
  static J2K_PORTABLE int locate(float value, int points, float& fraction) {
    const float position = clamp_to(value, 0.0F, 1.0F) * static_cast<float>(points - 1);
    const int index = clamp_to(static_cast<int>(position), 0, points - 2);
    fraction = position - static_cast<float>(index);
    return index;
  }

  J2K_PORTABLE void apply_curves(float (&values)[kMaxColours]) const {
    float linear[3];
    for (int i = 0; i < 3; ++i) {
      float fraction = 0;
      const float* point = tables_ + c_.curves[i] + locate(values[i], kCurveSize, fraction);
      linear[i] = point[0] + fraction * (point[1] - point[0]);
    }
    for (int i = 0; i < 3; ++i) {
      const float* weights = c_.primaries[i];
      values[i] = encode_light(weights[0] * linear[0] + weights[1] * linear[1] + weights[2] * linear[2],
                               c_.pure_gamma);
    }
  }

  J2K_PORTABLE void apply_lattice(float (&values)[kMaxColours]) const {
    const auto inputs = static_cast<int>(c_.lattice_inputs);
    const auto points = static_cast<int>(c_.lattice_points);
    int first[kMaxColours];
    float fractions[kMaxColours];
    for (int i = 0; i < kMaxColours; ++i) {
      first[i] = locate(values[i], points, fractions[i]);
      values[i] = 0;
    }
    for (int corner = 0; corner < 1 << inputs; ++corner) {
      int index = 0;
      float weight = 1;
      for (int i = 0; i < kMaxColours; ++i) {
        if (i >= inputs) continue;
        index = index * points + first[i] + (corner >> i & 1);
        weight *= (corner >> i & 1) != 0 ? fractions[i] : 1 - fractions[i];
      }
      for (int i = 0; i < 3; ++i) values[i] += weight * tables_[3 * index + i];
    }
  }

  J2K_PORTABLE void convert_pixel(int x, int y, float (&codes)[4]) const {
    const float opacity = fetch(c_.alpha, x, y) * c_.alpha_scale;
    float source[kMaxColours];
    for (int i = 0; i < kMaxColours; ++i) source[i] = fetch(c_.colours[i], x, y);
    float values[kMaxColours];
    for (int i = 0; i < kMaxColours; ++i) {
      values[i] = c_.input[i][kMaxColours];
      for (int k = 0; k < kMaxColours; ++k) values[i] += c_.input[i][k] * source[k];
      if (c_.premultiplied && opacity > 0) values[i] /= opacity;
    }
    if (c_.mapping == MappingKind::kCurves) apply_curves(values);
    if (c_.mapping == MappingKind::kTable) apply_lattice(values);
    for (int i = 0; i < 3; ++i) {
      const float* weights = c_.output[i];
      codes[i] = weights[3] + weights[0] * values[0] + weights[1] * values[1] + weights[2] * values[2];
    }
    codes[3] = opacity * c_.outputs[3].maximum;
  }

  [[nodiscard]] J2K_PORTABLE uint32_t quantise(int channel, float code) const {
    const OutputChannel& out = c_.outputs[channel];
    return static_cast<uint32_t>(round_to_int(clamp_to(code, 0.0F, out.maximum))) << out.shift;
  }

  [[nodiscard]] J2K_PORTABLE uint8_t* address(int channel, int x, int y) const {
    const OutputChannel& out = c_.outputs[channel];
    return out.data + y * out.pitch + int64_t{x} * out.step;
  }

  J2K_PORTABLE void store(int channel, int x, int y, float code) const {
    if (c_.outputs[channel].data != nullptr)
      store_sample(address(channel, x, y), c_.bytes, quantise(channel, code));
  }

  Workspace frame_;
  const Conversion& c_;
  const float* tables_;
};

}  // namespace j2kcuda
