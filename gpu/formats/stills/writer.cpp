#include "formats/stills/writer.h"

#include <png.h>

#include <csetjmp>

#include "formats/j2k/boxes.h"
#include "formats/stills/png_chunks.h"
#include "io/hex_digits.h"
#include "runtime/error.h"
#include "runtime/limits.h"

namespace j2kcuda {
namespace {

void append_to_file(png_structp png, png_bytep bytes, size_t count) {
  auto& file = *static_cast<std::vector<uint8_t>*>(png_get_io_ptr(png));
  const bool has_room = guarded([&] { file.insert(file.end(), bytes, bytes + count); }).ok();
  if (!has_room) png_longjmp(png, 1);
}

// libpng reports errors by longjmp, so nothing here may have a destructor.
bool encode_png(std::vector<uint8_t>& file, uint32_t width, uint32_t height, int channels, int depth,
                std::span<const uint8_t> samples, const Metadata& metadata, std::string& xmp,
                std::string& iptc) {
  constexpr int kTypes[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                            PNG_COLOR_TYPE_RGBA};
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  if (info == nullptr || setjmp(png_jmpbuf(png)) != 0) {
    png_destroy_write_struct(&png, &info);
    return false;
  }
  png_set_write_fn(png, &file, append_to_file, [](png_structp) {});
  png_set_user_limits(png, limits::kMaxSide, limits::kMaxSide);
  png_set_IHDR(png, info, width, height, depth, kTypes[channels - 1], PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_set_sRGB(png, info, PNG_sRGB_INTENT_PERCEPTUAL);
  if (!metadata.exif.empty())
    png_set_eXIf_1(png, info, metadata.exif.size(), const_cast<png_bytep>(metadata.exif.data()));
  const auto whole = [](double density) {
    return static_cast<png_uint_32>(std::min(density + 0.5, double{INT32_MAX}));
  };
  if (const auto [across, down] = metadata.pixels_per_metre; across > 0)
    png_set_pHYs(png, info, whole(across), whole(down), PNG_RESOLUTION_METER);
  const png_text text{
      .compression = PNG_ITXT_COMPRESSION_NONE, .key = const_cast<png_charp>(kPngXmpKey), .text = xmp.data()};
  if (!xmp.empty()) png_set_text(png, info, &text, 1);
  const png_text records{.compression = PNG_TEXT_COMPRESSION_NONE,
                         .key = const_cast<png_charp>(kPngIptcKey),
                         .text = iptc.data()};
  if (!iptc.empty()) png_set_text(png, info, &records, 1);
  png_write_info(png, info);
  for (ByteReader in(whole_boxes(metadata.source_chunks), "chunks"); in.remaining() > 0;) {
    const FileBox chunk = take_box(in);
    for (const char* name : {"tEXt", "iTXt"}) {
      if (chunk.type == box_type(name))
        png_write_chunk(png, reinterpret_cast<png_const_bytep>(name), chunk.contents.data(),
                        chunk.contents.size());
    }
  }
  png_set_swap(png);
  for (size_t y = 0; y < height; ++y) png_write_row(png, &samples[y * (samples.size() / height)]);
  png_write_end(png, nullptr);  // With the info, libpng 1.6 writes eXIf a second time.
  png_destroy_write_struct(&png, &info);
  return true;
}

// In ImageMagick's form: a name, a length and hexadecimal digits. Empty if the source's own text has it.
std::string iptc_text(const Metadata& metadata) {
  if (metadata.iptc.empty() ||
      !std::ranges::search(metadata.source_chunks, std::string_view(kPngIptcKey)).empty())
    return "";
  return concat("\niptc\n", metadata.iptc.size(), "\n", hex_digits(metadata.iptc), "\n");
}

}  // namespace

std::vector<uint8_t> make_pgx(const ComponentInfo& component, std::span<const int32_t> samples) {
  const int bytes = component.depth <= 8 ? 1 : component.depth <= 16 ? 2 : 4;
  const std::string head = concat("PG ML ", component.is_signed ? "- " : "+ ", component.depth, " ",
                                  component.width, " ", component.height, "\n");
  std::vector<uint8_t> file(head.begin(), head.end());
  for (const int32_t sample : samples) {
    for (int byte = bytes - 1; byte >= 0; --byte) file.push_back(static_cast<uint8_t>(sample >> (8 * byte)));
  }
  return file;
}

std::vector<uint8_t> make_png(uint32_t width, uint32_t height, int channels, int depth,
                              std::span<const uint8_t> samples, const Metadata& metadata) {
  std::string xmp(metadata.xmp.begin(), metadata.xmp.end());
  std::string iptc = iptc_text(metadata);
  std::vector<uint8_t> file;
  if (!encode_png(file, width, height, channels, depth, samples, metadata, xmp, iptc))
    fail(StatusCode::kOutOfMemory, "the PNG cannot be made");
  return file;
}

}  // namespace j2kcuda
