#include "formats/stills/png_chunks.h"

#include <lcms2.h>

#include <cmath>
#include <memory>
#include <string_view>

#include "io/byte_reader.h"

namespace j2kcuda {
namespace {

constexpr cmsCIExyY kSrgbWhite{0.3127, 0.329, 1};
constexpr cmsCIExyYTRIPLE kSrgbPrimaries{{0.64, 0.33, 1}, {0.3, 0.6, 1}, {0.15, 0.06, 1}};

// The profile that gAMA and cHRM amount to. Writers give sRGB a gamma of 2.2 there, so that needs none.
std::vector<uint8_t> profile_of_chunks(png_structp png, png_infop info, bool is_grey) {
  double exponent = 1 / 2.2;
  cmsCIExyY white = kSrgbWhite;
  cmsCIExyYTRIPLE primaries = kSrgbPrimaries;
  auto& [red, green, blue] = primaries;
  png_get_gAMA(png, info, &exponent);
  if (!is_grey)
    png_get_cHRM(png, info, &white.x, &white.y, &red.x, &red.y, &green.x, &green.y, &blue.x, &blue.y);
  const auto near = [](const cmsCIExyY& a, const cmsCIExyY& b) {
    return std::hypot(a.x - b.x, a.y - b.y) < 0.002;
  };
  if (std::abs(2.2 * exponent - 1) < 0.015 && near(white, kSrgbWhite) && near(red, kSrgbPrimaries.Red) &&
      near(green, kSrgbPrimaries.Green) && near(blue, kSrgbPrimaries.Blue))
    return {};
  const std::unique_ptr<cmsToneCurve, decltype(&cmsFreeToneCurve)> curve(cmsBuildGamma(nullptr, 1 / exponent),
                                                                         cmsFreeToneCurve);
  cmsToneCurve* curves[] = {curve.get(), curve.get(), curve.get()};
  const std::unique_ptr<void, decltype(&cmsCloseProfile)> profile(
      is_grey ? cmsCreateGrayProfile(cmsD50_xyY(), curve.get())
              : cmsCreateRGBProfile(&white, &primaries, curves),
      cmsCloseProfile);
  cmsUInt32Number size = 0;
  if (!profile || cmsSaveProfileToMem(profile.get(), nullptr, &size) == 0)
    fail(StatusCode::kInvalid, "the PNG's gAMA and cHRM chunks describe no colours");
  std::vector<uint8_t> bytes(size);
  cmsSaveProfileToMem(profile.get(), bytes.data(), &size);
  // Without its time of making, one source always gives the same result.
  constexpr uint8_t kDate[] = {0x07, 0xD0, 0, 1, 0, 1, 0, 0, 0, 0, 0, 0};
  std::ranges::copy(kDate, bytes.begin() + 24);
  return bytes;
}

}  // namespace

void read_png_chunks(png_structp png, png_infop info, RawFile& file) {
  Metadata& metadata = file.metadata;
  bool has_code_points = false;
  png_unknown_chunkp unknown = nullptr;
  const int unknowns = png_get_unknown_chunks(png, info, &unknown);
  for (const png_unknown_chunk& chunk : std::span(unknown, unknowns)) {
    const std::string_view name(reinterpret_cast<const char*>(chunk.name));
    if (name == "acTL" && chunk.size >= 4)
      file.loss = concat("it is an animated PNG of ", big_endian_32(chunk.data), " frames");
    if (name != "cICP" || chunk.size < 4) continue;
    file.signal = {chunk.data[0], chunk.data[1], Signal::kMatrixRgb, chunk.data[3] != 0};
    has_code_points = true;
  }
  png_charp name = nullptr;
  png_bytep bytes = nullptr;
  png_uint_32 size = 0;
  int number = 0;
  // The colour chunks rank as cICP, iCCP, sRGB, and then cHRM and gAMA.
  if (!has_code_points && png_get_iCCP(png, info, &name, &number, &bytes, &size) != 0) {
    metadata.icc_profile.assign(bytes, bytes + size);
  } else if (!has_code_points && png_get_valid(png, info, PNG_INFO_sRGB) == 0) {
    metadata.icc_profile = profile_of_chunks(png, info, file.channels < 3);
  }
  if (png_get_eXIf_1(png, info, &size, &bytes) != 0) metadata.exif.assign(bytes, bytes + size);
  if (png_uint_32 across = 0, down = 0;
      png_get_pHYs(png, info, &across, &down, &number) != 0 && number == PNG_RESOLUTION_METER)
    metadata.pixels_per_metre = {1.0 * across, 1.0 * down};
  png_textp texts = nullptr;
  const int count = png_get_text(png, info, &texts, nullptr);
  for (const png_text& text : std::span(texts, count)) {
    const std::string_view body = text.text != nullptr ? text.text : "";
    if (std::string_view(text.key) == kPngXmpKey) metadata.xmp.assign(body.begin(), body.end());
  }
}

}  // namespace j2kcuda
