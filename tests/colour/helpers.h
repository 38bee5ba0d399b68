// What the tests of the decoder's colours share.
#pragma once

#include "ingest/helpers.h"
#include "support/video_kinds.h"

namespace j2kcuda::test {

constexpr Signal kP3Pq{Signal::kPrimariesP3D65, Signal::kTransferPq, Signal::kMatrixRgb};
constexpr Signal kBt2100Pq{Signal::kPrimariesBt2020, Signal::kTransferPq, Signal::kMatrixBt2020, false};
constexpr Signal kBt2100Hlg{Signal::kPrimariesBt2020, Signal::kTransferHlg, Signal::kMatrixBt2020, false};
constexpr VideoKind kCinemaKind{ColourModel::kXyz, kCinemaSignal};
constexpr VideoKind kVideoKind{ColourModel::kYcbcr, kBt709Signal};

using Codes = std::array<int, 3>;

inline Blob flat_picture(const Canvas& canvas, const Codes& codes, const Coding& coding = {}) {
  Image image = make_image(canvas);
  for (size_t c = 0; c < image.size(); ++c) std::ranges::fill(image[c].samples, codes[c % 3]);
  return encode(canvas, image, coding);
}

inline Codes first_pixel(const Image& image) {
  return {image[0].at(0, 0), image[1].at(0, 0), image[2].at(0, 0)};
}

MATCHER_P2(IsNear, codes, limit, "is near " + testing::PrintToString(codes)) {
  return std::ranges::equal(arg, codes, [&](int a, int b) { return std::abs(a - b) <= limit; });
}
inline auto near_codes(const Codes& codes, int limit = 1) { return IsNear(codes, limit); }

// The target is whatever the output's caps say.
inline testing::AssertionResult is_what_its_caps_say(const Image& image, const GstCaps* caps,
                                                     const Image& source, ExactConversion conversion) {
  conversion.to = kind_of(caps);
  const int64_t error = error_at_8_bits(image, convert_exactly(source, conversion));
  if (error <= 1) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "it is off by " << error << " as " << caps_text(caps);
}

inline testing::AssertionResult is_what_its_caps_say(const Output& output, const Image& source,
                                                     const ExactConversion& conversion) {
  return is_what_its_caps_say(output.image, output.caps.get(), source, conversion);
}

// With a GPU, the formats that its memory holds are written there.
inline std::string raw_caps(bool is_cuda, const std::string& fields) {
  return (is_cuda ? kCudaCaps + fields + "; " : "") + "video/x-raw" + fields;
}

}  // namespace j2kcuda::test
