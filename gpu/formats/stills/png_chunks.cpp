#include "formats/stills/png_chunks.h"

#include <lcms2.h>

#include <array>
#include <charconv>
#include <cmath>
#include <memory>
#include <string_view>

#include "formats/resolution.h"
#include "formats/source_metadata.h"
#include "io/byte_reader.h"
#include "io/byte_writer.h"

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

// ImageMagick writes a name, a length and then lines of hexadecimal digits.
std::vector<uint8_t> read_raw_profile(std::string_view text) {
  std::istringstream in{std::string(text)};
  std::string word;
  in >> word >> word;
  std::vector<uint8_t> bytes;
  for (std::array<char, 2> digits{}; in >> digits[0] >> digits[1];)
    std::from_chars(digits.begin(), digits.end(), bytes.emplace_back(), 16);
  return bytes;
}

// These chunks are kept although PNG does not mark them as safe to copy, which a lower-case fourth letter
// does. Other unmarked chunks describe how the source file is coded, so they would be untrue of the result.
constexpr std::string_view kKeptChunks{"acTL\0cICP\0cLLI\0mDCV\0oFFs\0pCAL\0sCAL\0", 35};

bool is_worth_keeping(std::string_view name) {
  return name[3] >= 'a' || kKeptChunks.find(name) != std::string_view::npos;
}

// ImageMagick writes most of these.
bool describes_only_source(std::string_view key) {
  constexpr std::string_view kKeys[] = {
      "Software",    "jpeg:colorspace",  "jpeg:sampling-factor", "tiff:alpha",
      "tiff:endian", "tiff:photometric", "tiff:rows-per-strip",  "tiff:software"};
  return key.starts_with("date:") || std::ranges::count(kKeys, key) > 0;
}

// Adds the text to the kept chunks, as an uncompressed tEXt or iTXt chunk.
void keep_text(const png_text& text, Metadata& metadata) {
  const auto or_empty = [](const char* letters) { return letters != nullptr ? letters : ""; };
  const bool is_international = text.compression >= PNG_ITXT_COMPRESSION_NONE;
  ByteWriter out(metadata.source_chunks);
  out.box(is_international ? "iTXt" : "tEXt", [&] {
    out.text(text.key).u8(0);
    if (is_international) out.u16(0).text(or_empty(text.lang)).u8(0).text(or_empty(text.lang_key)).u8(0);
    out.text(or_empty(text.text));
  });
}

}  // namespace

void keep_png_chunks(png_structp png) {
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_IF_SAFE, nullptr, 0);
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS,
                              reinterpret_cast<png_const_bytep>(kKeptChunks.data()), kKeptChunks.size() / 5);
}

void read_png_chunks(png_structp png, png_infop info, RawFile& file) {
  Metadata& metadata = file.metadata;
  bool has_code_points = false;
  png_unknown_chunkp unknown = nullptr;
  const int unknowns = png_get_unknown_chunks(png, info, &unknown);
  for (const png_unknown_chunk& chunk : std::span(unknown, unknowns)) {
    const std::string_view name(reinterpret_cast<const char*>(chunk.name));
    if (name == "acTL" && chunk.size >= 4)
      file.loss = concat("it is an animated PNG of ", big_endian_32(chunk.data), " frames");
    if (ByteWriter out(metadata.source_chunks); name != "acTL" && name != "cICP" && is_worth_keeping(name))
      out.box(name, [&] { out.bytes({chunk.data, chunk.size}); });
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
  if (png_uint_32 across = 0, down = 0; png_get_pHYs(png, info, &across, &down, &number) != 0)
    metadata.pixels_per_metre = number == PNG_RESOLUTION_METER ? std::array{1.0 * across, 1.0 * down}
                                                               : resolution_of_ratio(across, down);
  png_textp texts = nullptr;
  const int count = png_get_text(png, info, &texts, nullptr);
  for (const png_text& text : std::span(texts, count)) {
    const std::string_view body = text.text != nullptr ? text.text : "";
    const std::string_view key = text.key;
    if (key == kPngXmpKey) {
      metadata.xmp.assign(body.begin(), body.end());
    } else if (key == "Raw profile type xmp" && metadata.xmp.empty()) {
      metadata.xmp = read_raw_profile(body);
    } else if ((key == "Raw profile type exif" || key == "Raw profile type APP1") && metadata.exif.empty()) {
      const std::vector<uint8_t> segment = read_raw_profile(body);
      const size_t skipped = segment.size() > 6 && segment[0] == 'E' ? 6 : 0;  // JPEG's "Exif" and two zeros.
      metadata.exif.assign(segment.begin() + static_cast<ptrdiff_t>(skipped), segment.end());
    } else if (key == kPngIptcKey && metadata.iptc.empty()) {
      // It holds IPTC's records, or all of Photoshop's resources.
      const std::vector<uint8_t> profile = read_raw_profile(body);
      const bool is_plain = !profile.empty() && profile[0] != '8';
      metadata.iptc = is_plain ? profile : find_iptc(profile);
      if (!is_plain) keep_text(text, metadata);
    } else if (!describes_only_source(key) && !is_writers_signature(body)) {
      keep_text(text, metadata);
    }
  }
}

}  // namespace j2kcuda
