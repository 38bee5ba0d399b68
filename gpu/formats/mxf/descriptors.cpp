#include "formats/mxf/descriptors.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace j2kcuda::mxf {
namespace {

enum Type : uint8_t {
  kGenericPicture = 0x27,
  kCdci = 0x28,
  kRgba = 0x29,
  kGenericSound = 0x42,
  kAes3 = 0x47,
  kWave = 0x48,
  kMpegVideo = 0x51,
  kStereoscopic = 0x63,
};

enum Tag : uint16_t {
  kPictureCoding = 0x3201,
  kStoredHeight = 0x3202,
  kStoredWidth = 0x3203,
  kSampledX = 0x3206,
  kSampledY = 0x3207,
  kDisplayHeight = 0x3208,
  kDisplayWidth = 0x3209,
  kDisplayX = 0x320A,
  kDisplayY = 0x320B,
  kFrameLayout = 0x320C,
  kVideoLineMap = 0x320D,
  kAspectRatio = 0x320E,
  kTransfer = 0x3210,
  kFieldDominance = 0x3212,
  kPrimaries = 0x3219,
  kCodingEquations = 0x321A,
  kComponentDepth = 0x3301,
  kHorizontalSubsampling = 0x3302,
  kColourSiting = 0x3303,
  kBlackLevel = 0x3304,
  kWhiteLevel = 0x3305,
  kPixelLayout = 0x3401,
  kComponentMinimum = 0x3407,
};

// Properties whose tags the primer gives.
constexpr uint64_t kMasteringPrimaries = 0x0420040101010000;
constexpr uint64_t kMasteringWhite = 0x0420040101020000;
constexpr uint64_t kMasteringMaximum = 0x0420040101030000;
constexpr uint64_t kMasteringMinimum = 0x0420040101040000;
constexpr uint64_t kContentLight = 0x0E20040105030101;
constexpr uint64_t kFrameAverageLight = 0x0E20040105030102;

enum Layout : uint8_t { kFullFrame, kSeparateFields, kOneField, kMixedFields, kSegmentedFrame };

// The H.273 code points of the labels, by their byte 14.
constexpr int kNone = Signal::kUnspecified;
constexpr std::array kPrimariesCodes{kNone, 6, 5, 1, 9, 10, 12, kNone, 10, kNone, 11};
constexpr std::array kMatrixCodes{kNone, 6, 1, 7, kNone, 0, 9};
constexpr std::array kTransferCodes{kNone, 4,  1,     7,  1,     1,     8,     17,    1, 14,
                                    16,    18, kNone, 13, kNone, kNone, kNone, kNone, 8, 17};

int code_point(const Label& label, uint64_t family, std::span<const int> codes) {
  return label.starts(family, 5) && label.byte(14) < codes.size() ? codes[label.byte(14)] : kNone;
}

// 0 if it is absent or absurd.
int dimension(const LocalSet& descriptor, uint16_t tag) {
  const uint64_t value = descriptor.number(tag).value_or(0);
  return value < 1 << 24 ? static_cast<int>(value) : 0;
}

Rational pixel_aspect(const std::optional<Rational>& picture_aspect, int64_t width, int64_t height) {
  if (!picture_aspect || width == 0 || height == 0) return {1, 1};
  Rational pixel{picture_aspect->numerator * height, picture_aspect->denominator * width};
  const int64_t divisor = std::gcd(pixel.numerator, pixel.denominator);
  pixel = {pixel.numerator / divisor, pixel.denominator / divisor};
  // Writers round the picture's ratio: 2048x858 is called 2.39.
  const bool is_square = std::abs(pixel.value() - 1) < 0.005;
  return is_square || std::max(pixel.numerator, pixel.denominator) >= 1 << 20 ? Rational{1, 1} : pixel;
}

void read_geometry(const LocalSet& descriptor, Wrapping wrapping, Picture& picture) {
  const uint64_t layout = descriptor.number(kFrameLayout).value_or(kFullFrame);
  const bool wraps_fields = wrapping >= Wrapping::kFieldsApart && wrapping <= Wrapping::kField;
  picture.scan = layout == kSegmentedFrame                                             ? Scan::kSegmented
                 : layout == kSeparateFields || layout == kMixedFields || wraps_fields ? Scan::kInterlaced
                                                                                       : Scan::kProgressive;
  const int fields = layout == kSeparateFields || layout == kSegmentedFrame ? 2 : 1;
  picture.width = dimension(descriptor, kStoredWidth);
  picture.height = fields * dimension(descriptor, kStoredHeight);
  const int shown_width = dimension(descriptor, kDisplayWidth);
  const int shown_height = fields * dimension(descriptor, kDisplayHeight);
  // The display rectangle lies in the sampled one, and that in the stored one.
  picture.display = {
      static_cast<uint32_t>(dimension(descriptor, kSampledX) + dimension(descriptor, kDisplayX)),
      static_cast<uint32_t>(fields * (dimension(descriptor, kSampledY) + dimension(descriptor, kDisplayY))),
      static_cast<uint32_t>(shown_width > 0 ? shown_width : picture.width),
      static_cast<uint32_t>(shown_height > 0 ? shown_height : picture.height)};
  picture.pixel_aspect =
      pixel_aspect(descriptor.positive_rational(kAspectRatio), shown_width > 0 ? shown_width : picture.width,
                   shown_height > 0 ? shown_height : picture.height);

  // The fields' first lines are an odd number apart if the first field is the upper one.
  const std::vector<Bytes> lines = descriptor.batch(kVideoLineMap);
  if (lines.size() == 2 && number_of(lines[0]) != 0 && number_of(lines[1]) != 0)
    picture.stores_top_field_first = (number_of(lines[0]) + number_of(lines[1])) % 2 == 1;
  picture.shows_top_field_first = picture.stores_top_field_first != (descriptor.number(kFieldDominance) == 2);
}

Profile promised_profile(const Label& coding, Wrapping wrapping) {
  if (coding.item == 0x0401020203010103) return Profile::kDci2k;
  if (coding.item == 0x0401020203010104) return Profile::kDci4k;
  // Rsiz has no code for IMF with HTJ2K.
  const bool is_ht = coding.starts(0x04010202030108, 7);
  return is_ht && wrapping != Wrapping::kFrame ? Profile::kImfHt : Profile::kNone;
}

// SMPTE ST 377-1 G.2.29.
std::optional<Siting> siting_of(const LocalSet& descriptor) {
  switch (descriptor.number(kColourSiting).value_or(UINT64_MAX)) {
    case 0: return Siting{true, true};
    case 1: return Siting{false, true};
    case 3: return Siting{false, false};
    case 6: return kVideoSiting;
    default: return std::nullopt;
  }
}

// FFmpeg writes the descriptor of YCbCr for RGB too, which it has at 8 and 16 bits. Only coding equations,
// subsampling or video levels show that it is meant.
bool may_be_rgb(const LocalSet& descriptor, const Signal& signal) {
  const uint64_t depth = descriptor.number(kComponentDepth).value_or(0);
  return signal.matrix == kNone && descriptor.number(kHorizontalSubsampling) == 1 &&
         descriptor.number(kBlackLevel).value_or(0) == 0 && (depth == 8 || depth == 16);
}

void read_colour(const LocalSet& descriptor, Picture& picture) {
  Signal& signal = picture.signal;
  signal.primaries = code_point(descriptor.label(kPrimaries), 0x0401010103, kPrimariesCodes);
  signal.transfer = code_point(descriptor.label(kTransfer), 0x0401010101, kTransferCodes);
  signal.matrix = code_point(descriptor.label(kCodingEquations), 0x0401010102, kMatrixCodes);
  if (descriptor.type() == kCdci) {
    signal.full_range = descriptor.number(kBlackLevel).value_or(0) == 0 && descriptor.number(kWhiteLevel) > 0;
    if (!may_be_rgb(descriptor, signal))
      picture.model = signal.matrix == Signal::kMatrixRgb ? ColourModel::kRgb : ColourModel::kYcbcr;
    if (descriptor.number(kHorizontalSubsampling) > 1) picture.siting = siting_of(descriptor);
    return;
  }
  // GStreamer's mxfmux writes the descriptor of RGB for YCbCr too, with these letters.
  const Bytes layout = descriptor.bytes(kPixelLayout);
  if (layout.size() > 2 && layout[0] == 'Y' && layout[2] == 'U') {
    picture.model = ColourModel::kYcbcr;
    signal.full_range = false;
    return;
  }
  picture.model = ColourModel::kRgb;
  signal.matrix = Signal::kMatrixRgb;
  signal.full_range = descriptor.number(kComponentMinimum).value_or(0) == 0;

  // The layout's first component is X' by its own code, or by its letter.
  const bool names_xyz = signal.primaries == Signal::kPrimariesXyz ||
                         (!layout.empty() && (layout[0] == 0xD8 || layout[0] == 'X'));
  const bool is_cinema_track =
      (picture.profile == Profile::kDci2k || picture.profile == Profile::kDci4k) && signal.primaries == kNone;
  if ((names_xyz || is_cinema_track) &&
      (signal.transfer == kNone || signal.transfer == Signal::kTransferCinema))
    picture.model = ColourModel::kXyz;
}

MasteringDisplay::Point point_of(Bytes bytes) {
  return {static_cast<uint16_t>(big_endian_16(&bytes[0])), static_cast<uint16_t>(big_endian_16(&bytes[2]))};
}

std::optional<MasteringDisplay> read_mastering_display(const Metadata& metadata, const LocalSet& descriptor) {
  const Bytes primaries = descriptor.bytes(metadata.tag_of(kMasteringPrimaries));
  const Bytes white = descriptor.bytes(metadata.tag_of(kMasteringWhite));
  const std::optional<uint64_t> maximum = descriptor.number(metadata.tag_of(kMasteringMaximum));
  const std::optional<uint64_t> minimum = descriptor.number(metadata.tag_of(kMasteringMinimum));
  if (primaries.size() != 12 || white.size() != 4 || !maximum || !minimum) return std::nullopt;
  MasteringDisplay display{
      {}, point_of(white), static_cast<uint32_t>(*maximum), static_cast<uint32_t>(*minimum)};
  for (size_t i = 0; i < 3; ++i) display.primaries[i] = point_of(primaries.subspan(4 * i));
  // Their order is only recommended. Red has the largest x, and green a larger y than blue.
  std::ranges::sort(display.primaries, std::greater());
  if (display.primaries[1][1] < display.primaries[2][1])
    std::swap(display.primaries[1], display.primaries[2]);
  return display;
}

}  // namespace

bool is_picture_descriptor(const LocalSet& descriptor) {
  const uint8_t type = descriptor.type();
  return type == kGenericPicture || type == kCdci || type == kRgba || type == kMpegVideo;
}

bool is_sound_descriptor(const LocalSet& descriptor) {
  const uint8_t type = descriptor.type();
  return type == kGenericSound || type == kAes3 || type == kWave;
}

Picture read_picture(const Metadata& metadata, const LocalSet& descriptor, Wrapping wrapping) {
  Picture picture;
  read_geometry(descriptor, wrapping, picture);
  picture.profile = promised_profile(descriptor.label(kPictureCoding), wrapping);
  read_colour(descriptor, picture);
  picture.mastering_display = read_mastering_display(metadata, descriptor);
  const std::optional<uint64_t> content = descriptor.number(metadata.tag_of(kContentLight));
  const std::optional<uint64_t> average = descriptor.number(metadata.tag_of(kFrameAverageLight));
  if (content && average)
    picture.light_level = {static_cast<uint16_t>(*content), static_cast<uint16_t>(*average)};
  picture.is_stereoscopic = std::ranges::any_of(
      metadata.sub_descriptors(descriptor), [](const LocalSet* set) { return set->type() == kStereoscopic; });
  return picture;
}

ColourHint colour_hint(const Picture& picture) {
  return {.model = picture.model,
          .signal = picture.signal,
          .siting = picture.siting,
          .is_video = true,
          .peak_luminance =
              peak_luminance(picture.mastering_display.value_or(MasteringDisplay()).max_luminance / 10000.0,
                             picture.light_level.value_or(LightLevel()).content),
          .frame_lines = picture.height};
}

// A descriptor that is wrong about the stored size says nothing of the shown part either. Writers round that
// size up.
Window shown_part(const Picture& picture, int64_t width, int64_t height) {
  constexpr int kRounding = 32;
  const Window& shown = picture.display;
  const bool is_right = picture.width >= width && picture.width < width + kRounding &&
                        picture.height >= height && picture.height < height + kRounding;
  const bool fits = shown.width > 0 && shown.height > 0 && shown.x + shown.width <= width &&
                    shown.y + shown.height <= height;
  return is_right && fits && (shown.width < width || shown.height < height) ? shown : Window();
}

}  // namespace j2kcuda::mxf
