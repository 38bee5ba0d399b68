#include "image/preparation.h"

#include "image/colour_math.h"
#include "runtime/error.h"

namespace j2kcuda {
namespace {

// By ITU-T H.273. Video is graded on a BT.1886 screen, whatever the camera's curve.
float display_gamma(int transfer) {
  switch (transfer) {
    case Signal::kUnspecified:
    case Signal::kTransferSrgb: return 0;
    case Signal::kTransferBt709:
    case 6:
    case 7:
    case 14:
    case 15: return 2.4F;
    case 4: return 2.2F;
    case 5: return 2.8F;
    case 8: return 1;
    default:
      fail(StatusCode::kBadArgument, "the input's transfer function (H.273 code ", transfer,
           ") cannot be converted to cinema X'Y'Z'; tone-map it to BT.709 or sRGB first");
  }
}

}  // namespace

void set_cinema_conversion(const PixelFormat& format, Preparation& preparation) {
  constexpr double kWhite = 48 / 52.37;
  const std::optional<Matrix3> to_xyz = primaries_to_xyz(format.signal.primaries);
  if (!to_xyz) {
    fail(StatusCode::kBadArgument, "the input's primaries (H.273 code ", format.signal.primaries,
         ") cannot be converted to cinema X'Y'Z'; convert them to BT.709, BT.2020 or P3 first");
  }
  const bool is_ycbcr = format.model == ColourModel::kYcbcr;
  const Matrix3 mix = is_ycbcr ? inverse(rgb_to_ycbcr(format.signal.matrix)) : kIdentity;
  preparation.to_cinema = true;
  preparation.gamma = display_gamma(format.signal.transfer);
  for (int row = 0; row < 3; ++row) {
    double offset = 0;
    for (int c = 0; c < 3; ++c) {
      const CodeRange range =
          code_range(format.colours[0].depth, format.signal.full_range, is_ycbcr && c > 0);
      preparation.to_rgb[row][c] = static_cast<float>(mix[row][c] / range.scale);
      preparation.to_xyz[row][c] = static_cast<float>(kWhite * (*to_xyz)[row][c]);
      offset -= mix[row][c] * range.offset / range.scale;
    }
    preparation.to_rgb[row][3] = static_cast<float>(offset);
  }
}

void prepare_on_host(Workspace frame) {
  const Preparation& preparation = encode_tables(frame).preparation;
  for (int y = 0; y < preparation.height; ++y) {
    for (int x = 0; x < preparation.width; ++x) prepare_pixel(frame, preparation, x, y);
  }
}

}  // namespace j2kcuda
