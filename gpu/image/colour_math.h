// Small matrices, and those of the colour standards, in double precision.
#pragma once

#include <array>
#include <optional>

#include "runtime/picture.h"

namespace j2kcuda {

using Vector3 = std::array<double, 3>;
using Matrix3 = std::array<Vector3, 3>;

constexpr Matrix3 kIdentity{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

Vector3 operator*(const Matrix3& matrix, const Vector3& vector);
Matrix3 operator*(const Matrix3& left, const Matrix3& right);
Matrix3 inverse(const Matrix3& matrix);
Matrix3 diagonal(const Vector3& entries);

// From linear RGB to XYZ, with white at Y = 1.
Matrix3 bt709_to_xyz();
Matrix3 display_p3_to_xyz();
Matrix3 romm_to_xyz();
// For an H.273 code of primaries; unspecified ones are BT.709's. Nothing if it is not known here.
std::optional<Matrix3> primaries_to_xyz(int primaries);

// From XYZ under D50, as ICC profiles, CIELab and ROMM have it, to linear sRGB.
Matrix3 d50_to_srgb();
constexpr Vector3 kD50{0.9642, 1, 0.8249};

// From R'G'B' to Y' and colour differences between -0.5 and 0.5, for an H.273 matrix code.
Matrix3 rgb_to_ycbcr(int matrix);

// code = scale * value + offset, for a value from 0 to 1 or a colour difference (H.273 8.3).
struct CodeRange {
  double scale;
  double offset;
};
CodeRange code_range(int depth, bool full_range, bool is_difference);

}  // namespace j2kcuda
