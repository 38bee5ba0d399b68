// The DCT of the CPU backend, as two products with a matrix, and the layout of its workspace.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "stages/transform/dct.h"

namespace j2kcuda {
namespace {

constexpr uint64_t kDctAlignment = 256;
constexpr uint32_t kDctPitchAlignment = 32;

template <class T>
using Square = std::array<std::array<T, kDctSide>, kDctSide>;

// Transforms each column, and gives it as a row.
template <class T, class Finish>
Square<T> transform_columns(const Square<T>& weights, const Square<T>& in, Finish finish) {
  Square<T> out;
  for (int column = 0; column < kDctSide; ++column) {
    for (int i = 0; i < kDctSide; ++i) {
      T sum = 0;
      for (int k = 0; k < kDctSide; ++k) sum += weights[i][k] * in[k][column];
      out[column][i] = finish(sum);
    }
  }
  return out;
}

template <class T, class Value>
Square<T> make_square(Value value) {
  Square<T> square;
  for (int i = 0; i < kDctSamples; ++i)
    square[i / kDctSide][i % kDctSide] = value(i / kDctSide, i % kDctSide);
  return square;
}

// Calls visit(plane, its block's coefficients, the block's left edge, its top edge).
template <class Visit>
void for_each_block(Workspace frame, Visit visit) {
  const DctTables& tables = dct_tables(frame);
  for (const DctPlane& plane : std::span(tables.planes, tables.components)) {
    for (uint32_t block = 0; block < plane.blocks(); ++block) {
      visit(plane, frame.at<int16_t>(plane.coefficients) + size_t{block} * kDctSamples,
            static_cast<int>(block % plane.columns * kDctSide),
            static_cast<int>(block / plane.columns * kDctSide));
    }
  }
}

uint8_t& sample_at(Workspace frame, const DctPlane& plane, int x, int y) {
  return frame.at<uint8_t>(plane.samples)[size_t{plane.pitch} * y + x];
}

}  // namespace

DctTables plan_dct(const JpegShape& shape, uint64_t offset) {
  DctTables tables{.components = static_cast<uint32_t>(shape.components()), .coefficients_end = offset};
  const JpegShape::Sampling most = shape.densest();
  for (uint32_t c = 0; c < tables.components; ++c) {
    const auto [across, down] = shape.sampling[c];
    DctPlane& plane = tables.planes[c];
    plane.width = static_cast<int32_t>(ceil_div(shape.width * across, most.across));
    plane.height = static_cast<int32_t>(ceil_div(shape.height * down, most.down));
    plane.columns = static_cast<uint32_t>(ceil_div(shape.width, kDctSide * most.across) * across);
    plane.rows = static_cast<uint32_t>(ceil_div(shape.height, kDctSide * most.down) * down);
    plane.pitch = round_up(plane.columns * kDctSide, kDctPitchAlignment);
    plane.coefficients = round_up(tables.coefficients_end, kDctAlignment);
    tables.coefficients_end = plane.coefficients + sizeof(int16_t) * kDctSamples * plane.blocks();
    plane.first_tile = tables.tiles;
    tables.tiles += static_cast<uint32_t>(ceil_div(plane.blocks(), kWarpSize));
  }
  return tables;
}

uint64_t place_dct_samples(DctTables& tables, uint64_t offset) {
  offset = std::max(offset, tables.coefficients_end);
  for (DctPlane& plane : std::span(tables.planes, tables.components)) {
    plane.samples = round_up(offset, kDctAlignment);
    offset = plane.samples + uint64_t{plane.pitch} * plane.rows * kDctSide;
  }
  return offset;
}

// Unsigned, since a damaged file can overflow the sums.
void inverse_dct_on_host(Workspace frame) {
  const auto weights = make_square<uint32_t>([](int sample, int frequency) {
    return sample < 4 ? inverse_weight(sample, frequency)
                      : inverse_weight(kDctSide - 1 - sample, frequency) * (frequency % 2 == 0 ? 1 : -1);
  });
  const auto rounding = [](int shift) {
    return [shift](uint32_t sum) {
      return static_cast<uint32_t>(static_cast<int32_t>(sum + (1U << (shift - 1))) >> shift);
    };
  };
  for_each_block(frame, [&](const DctPlane& plane, const int16_t* coefficients, int left, int top) {
    auto block = make_square<uint32_t>(
        [&](int v, int u) { return coefficients[kDctSide * v + u] * plane.steps[kDctSide * v + u]; });
    block = transform_columns(weights, transform_columns(weights, block, rounding(kColumnShift)),
                              rounding(kRowShift));
    for (int i = 0; i < kDctSamples; ++i) {
      sample_at(frame, plane, left + i % kDctSide, top + i / kDctSide) = static_cast<uint8_t>(
          std::clamp(static_cast<int32_t>(block[i / kDctSide][i % kDctSide]) + kDctLevelShift, 0, UINT8_MAX));
    }
  });
}

void forward_dct_on_host(Workspace frame) {
  const auto weights = make_square<float>([](int frequency, int sample) {
    return static_cast<float>(frequency == 0
                                  ? std::sqrt(0.125)
                                  : std::cos((2 * sample + 1) * frequency * std::numbers::pi / 16) / 2);
  });
  for_each_block(frame, [&](const DctPlane& plane, int16_t* coefficients, int left, int top) {
    auto block = make_square<float>([&](int y, int x) {
      return static_cast<float>(
          sample_at(frame, plane, std::min(left + x, plane.width - 1), std::min(top + y, plane.height - 1)) -
          kDctLevelShift);
    });
    block = transform_columns(weights, transform_columns(weights, block, std::identity()), std::identity());
    for (int i = 0; i < kDctSamples; ++i)
      coefficients[i] =
          static_cast<int16_t>(round_to_int(block[i / kDctSide][i % kDctSide] * plane.scales[i]));
  });
}

}  // namespace j2kcuda
