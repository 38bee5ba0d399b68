#include "formats/mxf/writing/picture_rules.h"

#include "formats/j2k/colour/colour_description.h"
#include "formats/j2k/framing.h"
#include "formats/j2k/markers.h"
#include "formats/j2k/profiles.h"

namespace j2kcuda::mxf {
namespace {

bool is_among(const Rational& rate, std::initializer_list<Rational> rates) {
  return std::ranges::find(rates, rate) != rates.end();
}

std::string rate_text(const Rational& rate) {
  return rate.denominator == 1 ? concat(rate.numerator) : concat(rate.numerator, "/", rate.denominator);
}

std::string cinema_problem(const Picture& picture, const Rational& rate) {
  const int scale = picture.width > 2048 ? 2 : 1;
  const auto has_size = [&](int width, int height) {
    return picture.width == scale * width && picture.height == scale * height;
  };
  if (!has_size(1998, 1080) && !has_size(2048, 858) && !has_size(2048, 1080))
    return concat("a DCP's picture must be 1998x1080, 2048x858, 2048x1080 or twice one of those, not ",
                  picture.width, "x", picture.height, "; scale it, and add borders");
  if (picture.scan != Scan::kProgressive) return "a DCP's picture must be progressive; deinterlace it";
  if (picture.pixel_aspect != Rational{1, 1})
    return "a DCP's pixels must be square; scale it to pixel-aspect-ratio=1/1";
  if (scale == 2 && picture.is_stereoscopic) return "a stereoscopic DCP must be 2K; scale it down";
  if (is_among(rate, {{24}, {25}, {30}}) || (scale == 1 && is_among(rate, {{48}, {50}, {60}}))) return "";
  return concat("a DCP must have 24, 25 or 30 frames a second, or at 2K 48, 50 or 60, not ", rate_text(rate),
                "; change the frame rate");
}

// The COLOR.n of ST 2067-21, or 0.
int colour_system(const Signal& signal, bool is_rgb) {
  struct System {
    int number;
    uint8_t primaries, transfer, matrix;
  };
  constexpr System kSystems[] = {{1, 2, 2, 1},  {2, 1, 2, 1},  {3, 3, 2, 2}, {5, 4, 9, 6},
                                 {6, 6, 10, 0}, {7, 4, 10, 6}, {8, 4, 11, 6}};
  for (const System& system : kSystems) {
    if (system.primaries == primaries_byte(signal) && system.transfer == transfer_byte(signal) &&
        (is_rgb || (system.matrix != 0 && system.matrix == matrix_byte(signal))))
      return system.number;
  }
  return 0;
}

std::string imf_problem(const Picture& picture, const Rational& rate, const Canvas& canvas) {
  const bool is_rgb = picture.model == ColourModel::kRgb;
  if (canvas.components.size() != 3 || (!is_rgb && picture.model != ColourModel::kYcbcr))
    return "IMF's picture must be RGB or YCbCr with no alpha; convert it before it is encoded";
  const int system = colour_system(picture.signal, is_rgb);
  if (system == 0)
    return concat("IMF's colour must be BT.601, BT.709, BT.2020, BT.2100 or P3-D65 with PQ, not ",
                  signal_text(picture.signal), "; convert it before it is encoded");
  if (!is_rgb && picture.signal.full_range) return "IMF's YCbCr must have limited range; convert it";
  const int depth = canvas.components[0].depth;
  const bool is_subsampled = canvas.components[1].dx > 1;
  const auto fits = [&](int width, int height) { return picture.width <= width && picture.height <= height; };
  const bool is_hd_rate = is_among(rate, {{25}, {30}, {30000, 1001}});
  const bool is_plain_hd = fits(1920, 1080) && system <= 3 && (depth == 8 || depth == 10) && is_hd_rate &&
                           !picture.signal.full_range;
  if (picture.scan != Scan::kProgressive) {
    return is_plain_hd && is_subsampled ? ""
                                        : "interlaced IMF must be 4:2:2 of 8 or 10 bits in BT.601 or BT.709, "
                                          "at most 1920x1080, with 25, "
                                          "30000/1001 or 30 frames a second; convert or deinterlace it";
  }
  if (is_plain_hd) return "";
  if (!is_hd_rate && !is_among(rate, {{24}, {24000, 1001}, {50}, {60}, {60000, 1001}}) &&
      !(is_rgb && rate == Rational{120}))
    return concat(
        "IMF must have 24, 25, 30, 50 or 60 frames a second, 1000/1001 of 24, 30 or 60, or 120 in RGB, "
        "not ",
        rate_text(rate), "; change the frame rate");
  if (system < 3)
    return "IMF allows BT.601 only for limited-range HD at 25 to 30 frames a second; use BT.709";
  if (is_rgb == is_subsampled) return "at this size and rate IMF must be RGB, or YCbCr 4:2:2; convert it";
  if (is_rgb ? !fits(4096, 3112) : !fits(3840, 2160))
    return concat("IMF's picture must be at most 4096x3112 in RGB and 3840x2160 in YCbCr, not ",
                  picture.width, "x", picture.height, "; scale it down");
  if (depth == 10 || depth == 12 || (depth == 8 && system == 3) ||
      (depth == 16 && system != 5 && system != 8))
    return "";
  return concat("in this colour system IMF cannot have ", depth, " bits; use 10 or 12");
}

}  // namespace

Profile required_profile(Application application, const Header& header) {
  const ImageSize& size = header.layout->size;
  if (application == Application::kDcp)
    return size.canvas.area.width() > 2048 ? Profile::kDci4k : Profile::kDci2k;
  if ((size.rsiz & kHtRsiz) != 0) return Profile::kImfHt;
  return profile_of(size.rsiz) == Profile::kBroadcast ? Profile::kBroadcast : Profile::kImf;
}

bool is_in_rpcl(const Header& header) {
  TileCoding coding;
  coding.components.resize(header.layout->size.canvas.components.size());
  apply_coding_segments(header.index.segments, coding);
  return coding.order == Progression::kRpcl;
}

FrameRate codestream_rate(const Rational& frame_rate, size_t codestreams_per_frame) {
  return {static_cast<uint32_t>(frame_rate.numerator * codestreams_per_frame),
          static_cast<uint32_t>(frame_rate.denominator)};
}

std::string picture_problem(Application application, const Picture& picture, const Rational& rate,
                            const Canvas& canvas) {
  if (application == Application::kDcp) return cinema_problem(picture, rate);
  if (picture.is_stereoscopic) return "an IMF track holds one eye; write each by itself";
  return imf_problem(picture, rate, canvas);
}

void require_profile(const Header& header, Profile profile, FrameRate rate, const char* advice) {
  std::string rules;
  for (const std::string& rule : broken_rules(header, profile, rate)) rules += rule + "; ";
  if (!rules.empty())
    fail(StatusCode::kInvalid, "in the profile ", kProfileNames.at(static_cast<size_t>(profile)), " ", rules,
         advice);
}

uint8_t primaries_byte(const Signal& signal) {
  switch (signal.primaries) {
    case 6: return 1;
    case 5: return 2;
    case Signal::kPrimariesBt709: return 3;
    case Signal::kPrimariesBt2020: return 4;
    case Signal::kPrimariesP3D65: return 6;
    default: return 0;
  }
}

uint8_t transfer_byte(const Signal& signal) {
  switch (signal.transfer) {
    // H.273 has four codes for one curve.
    case Signal::kTransferBt709:
    case 6:
    case 14:
    case 15: return signal.primaries == Signal::kPrimariesBt2020 ? 9 : 2;
    case Signal::kTransferPq: return 10;
    case Signal::kTransferHlg: return 11;
    default: return 0;
  }
}

uint8_t matrix_byte(const Signal& signal) {
  switch (signal.matrix) {
    case 5:
    case Signal::kMatrixBt601: return 1;
    case Signal::kMatrixBt709: return 2;
    case Signal::kMatrixBt2020: return 6;
    default: return 0;
  }
}

std::vector<Bytes> codestreams_in(Bytes frame, bool may_be_two) {
  if (!may_be_two) return {frame};
  const MemorySource whole(frame);
  const size_t end = FrameFollower().follow(whole).value_or(frame.size());
  const std::optional<size_t> second = find_frame_start(whole, end);
  if (!second) return {frame};
  return {frame.first(end), frame.subspan(*second)};
}

}  // namespace j2kcuda::mxf
