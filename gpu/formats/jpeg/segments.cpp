#include "formats/jpeg/segments.h"

#include <algorithm>
#include <string_view>

#include "formats/source_metadata.h"
#include "io/byte_writer.h"

namespace j2kcuda {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kXmpStart = "http://ns.adobe.com/xap/1.0/\0"sv;
constexpr std::string_view kPhotoshopStart = "Photoshop 3.0\0"sv;

}  // namespace

void read_segments(jpeg_saved_marker_ptr first, JpegHeader& header) {
  Metadata& metadata = header.metadata;
  ByteWriter chunks(metadata.source_chunks);
  std::vector<uint8_t> resources;
  for (jpeg_saved_marker_ptr segment = first; segment != nullptr; segment = segment->next) {
    const std::string_view body(reinterpret_cast<const char*>(segment->data), segment->data_length);
    const bool is_app1 = segment->marker == kExifMarker;
    if (segment->marker == JPEG_COM) {
      header.has_limited_range |= body.starts_with("CS=ITU601");  // FFmpeg's mark.
      const std::string_view comment = body.substr(0, body.find_last_not_of('\0') + 1);
      if (comment.empty() || is_writers_signature(comment)) continue;
      // JPEG names no character set, so only ASCII is known to mean the same as a PNG's text.
      const bool is_ascii =
          std::ranges::all_of(comment, [](uint8_t letter) { return letter > 0 && letter < 128; });
      chunks.box(is_ascii ? "tEXt" : "COM ",
                 [&] { chunks.text(is_ascii ? "Comment\0"sv : "").text(comment); });
    } else if (is_app1 && body.starts_with(kExifStart) && metadata.exif.empty()) {
      ByteWriter(metadata.exif).text(body.substr(kExifStart.size()));
    } else if (is_app1 && body.starts_with(kXmpStart) && metadata.xmp.empty()) {
      ByteWriter(metadata.xmp).text(body.substr(kXmpStart.size()));
    } else if (body.starts_with("http://ns.adobe.com/xmp/extension/")) {
      header.loss = "its extended XMP cannot be kept";
    } else if (!body.empty() && !body.starts_with("ICC_PROFILE\0"sv) && !body.starts_with("MPF\0"sv)) {
      if (body.starts_with(kPhotoshopStart)) ByteWriter(resources).text(body.substr(kPhotoshopStart.size()));
      chunks.box(concat("APP", "0123456789ABCDEF"[segment->marker - JPEG_APP0]), [&] { chunks.text(body); });
    }
  }
  metadata.iptc = find_iptc(resources);
}

}  // namespace j2kcuda
