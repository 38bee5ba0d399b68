#include "stages/image/colour/colour_math.h"

#include <cmath>

namespace j2kcuda {
namespace {

Matrix3 rgb_to_xyz(const Vector3& red, const Vector3& green, const Vector3& blue, const Vector3& white) {
  Matrix3 primaries;
  for (int i = 0; i < 3; ++i) primaries[i] = {red[i], green[i], blue[i]};
  return primaries * diagonal(inverse(primaries) * white);
}

}  // namespace

Vector3 operator*(const Matrix3& matrix, const Vector3& vector) {
  Vector3 product{};
  for (int i = 0; i < 9; ++i) product[i / 3] += matrix[i / 3][i % 3] * vector[i % 3];
  return product;
}

Matrix3 operator*(const Matrix3& left, const Matrix3& right) {
  Matrix3 product{};
  for (int i = 0; i < 9; ++i) {
    for (int k = 0; k < 3; ++k) product[i / 3][i % 3] += left[i / 3][k] * right[k][i % 3];
  }
  return product;
}

Matrix3 inverse(const Matrix3& matrix) {
  const auto cofactor = [&](int row, int column) {
    const Vector3& a = matrix[(row + 1) % 3];
    const Vector3& b = matrix[(row + 2) % 3];
    return a[(column + 1) % 3] * b[(column + 2) % 3] - a[(column + 2) % 3] * b[(column + 1) % 3];
  };
  double determinant = 0;
  for (int column = 0; column < 3; ++column) determinant += matrix[0][column] * cofactor(0, column);
  Matrix3 result;
  for (int i = 0; i < 9; ++i) result[i / 3][i % 3] = cofactor(i % 3, i / 3) / determinant;
  return result;
}

Matrix3 diagonal(const Vector3& entries) {
  return {{{entries[0], 0, 0}, {0, entries[1], 0}, {0, 0, entries[2]}}};
}

Matrix3 bt709_to_xyz() {
  return rgb_to_xyz(from_chromaticity(0.64, 0.33), from_chromaticity(0.30, 0.60),
                    from_chromaticity(0.15, 0.06), kD65);
}

Matrix3 romm_to_xyz() {
  return rgb_to_xyz(from_chromaticity(0.7347, 0.2653), from_chromaticity(0.1596, 0.8404),
                    from_chromaticity(0.0366, 0.0001), kD50);
}

std::optional<Matrix3> primaries_to_xyz(int primaries) {
  const auto xy = from_chromaticity;
  constexpr Vector3 kIlluminantC = from_chromaticity(0.310, 0.316);
  switch (primaries) {
    case Signal::kPrimariesBt709: return bt709_to_xyz();
    case 4: return rgb_to_xyz(xy(0.67, 0.33), xy(0.21, 0.71), xy(0.14, 0.08), kIlluminantC);
    case 5: return rgb_to_xyz(xy(0.64, 0.33), xy(0.29, 0.60), xy(0.15, 0.06), kD65);
    case 6:
    case 7: return rgb_to_xyz(xy(0.630, 0.340), xy(0.310, 0.595), xy(0.155, 0.070), kD65);
    case 8: return rgb_to_xyz(xy(0.681, 0.319), xy(0.243, 0.692), xy(0.145, 0.049), kIlluminantC);
    case Signal::kPrimariesBt2020:
      return rgb_to_xyz(xy(0.708, 0.292), xy(0.170, 0.797), xy(0.131, 0.046), kD65);
    case Signal::kPrimariesXyz: return kIdentity;
    case 11:
    case Signal::kPrimariesP3D65:
      return rgb_to_xyz(xy(0.680, 0.320), xy(0.265, 0.690), xy(0.150, 0.060),
                        primaries == 11 ? kDciWhite : kD65);
    case 22: return rgb_to_xyz(xy(0.630, 0.340), xy(0.295, 0.605), xy(0.155, 0.077), kD65);
    case Signal::kPrimariesAdobe: return rgb_to_xyz(xy(0.64, 0.33), xy(0.21, 0.71), xy(0.15, 0.06), kD65);
    default: return std::nullopt;
  }
}

Matrix3 adapt_to_d65(const Vector3& white) {
  constexpr Matrix3 kBradford{
      {{0.8951, 0.2664, -0.1614}, {-0.7502, 1.7135, 0.0367}, {0.0389, -0.0685, 1.0296}}};
  const Vector3 from = kBradford * white;
  const Vector3 to = kBradford * kD65;
  return inverse(kBradford) * diagonal({to[0] / from[0], to[1] / from[1], to[2] / from[2]}) * kBradford;
}

bool is_known_matrix(int matrix) {
  return matrix == Signal::kMatrixBt709 || matrix == Signal::kMatrixBt2020 || (matrix >= 4 && matrix <= 7);
}

Matrix3 rgb_to_ycbcr(int matrix) {
  const auto from_weights = [](double red, double blue) -> Matrix3 {
    const double green = 1 - red - blue;
    return {{{red, green, blue},
             {-red / (2 - 2 * blue), -green / (2 - 2 * blue), 0.5},
             {0.5, -green / (2 - 2 * red), -blue / (2 - 2 * red)}}};
  };
  switch (matrix) {
    case 4: return from_weights(0.30, 0.11);
    case 5:
    case 6: return from_weights(0.299, 0.114);
    case 7: return from_weights(0.212, 0.087);
    case 9:
    case 10: return from_weights(0.2627, 0.0593);
    default: return from_weights(0.2126, 0.0722);
  }
}

CodeRange code_range(int depth, bool full_range, bool is_difference) {
  const double unit = std::exp2(depth - 8);
  const double scale = full_range ? 256 * unit - 1 : (is_difference ? 224 : 219) * unit;
  return {scale, is_difference ? 128 * unit : full_range ? 0 : 16 * unit};
}

}  // namespace j2kcuda
