// Small matrices, and those of the colour standards, in double precision.
#pragma once

#include <array>
#include <optional>

#include "tables/picture.h"

namespace j2kcuda {

using Vector3 = std::array<double, 3>;
using Matrix3 = std::array<Vector3, 3>;

constexpr Matrix3 kIdentity{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

Vector3 operator*(const Matrix3& matrix, const Vector3& vector);
Matrix3 operator*(const Matrix3& left, const Matrix3& right);
Matrix3 inverse(const Matrix3& matrix);
Matrix3 diagonal(const Vector3& entries);

// The XYZ of a white with a luminance of 1.
constexpr Vector3 from_chromaticity(double x, double y) { return {x / y, 1, (1 - x - y) / y}; }
constexpr Vector3 kD50{0.9642, 1, 0.8249};  // As ICC profiles, CIELab and ROMM have it.
constexpr Vector3 kD60 = from_chromaticity(0.32168, 0.33767);
constexpr Vector3 kD65 = from_chromaticity(0.3127, 0.3290);
constexpr Vector3 kDciWhite = from_chromaticity(0.314, 0.351);

// From linear RGB to XYZ, with white at Y = 1.
Matrix3 bt709_to_xyz();
Matrix3 romm_to_xyz();
// For an H.273 code of primaries. Nothing if it is not known here.
std::optional<Matrix3> primaries_to_xyz(int primaries);

// From XYZ under that white to XYZ under D65, by Bradford's method.
Matrix3 adapt_to_d65(const Vector3& white);

// From R'G'B' to Y' and colour differences between -0.5 and 0.5, for an H.273 matrix code.
Matrix3 rgb_to_ycbcr(int matrix);
// Others are taken for BT.709's, but constant-luminance BT.2020 for the ordinary kind.
bool is_known_matrix(int matrix);

// code = scale * value + offset, for a value from 0 to 1 or a colour difference (H.273 8.3).
struct CodeRange {
  double scale;
  double offset;
};
CodeRange code_range(int depth, bool full_range, bool is_difference);

}  // namespace j2kcuda
