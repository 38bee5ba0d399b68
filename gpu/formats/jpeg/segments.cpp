#include "formats/jpeg/segments.h"

#include <algorithm>
#include <string_view>

#include "io/byte_reader.h"
#include "io/byte_writer.h"

namespace j2kcuda {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kXmpStart = "http://ns.adobe.com/xap/1.0/\0"sv;
constexpr std::string_view kPhotoshopStart = "Photoshop 3.0\0"sv;

// What an encoder writes of itself would be untrue of the result.
bool is_signature(std::string_view comment) {
  constexpr std::array kStarts{"Lavc"sv, "CS=ITU601"sv, "Created with GIMP"sv, "CREATOR: gd-jpeg"sv};
  return std::ranges::any_of(kStarts, [&](std::string_view start) { return comment.starts_with(start); });
}

// Each of Photoshop's resources has a signature, a number, a name and its data, padded to even lengths.
std::vector<uint8_t> find_iptc(Bytes resources) {
  constexpr uint32_t kIptcResource = 0x0404;
  std::vector<uint8_t> records;
  guarded([&] {
    for (ByteReader in(resources, "resources"); in.remaining() > 0 && records.empty();) {
      in.take(4);
      const uint32_t number = in.u16();
      in.take(in.u8() | 1);
      const Bytes data = in.take(in.u32());
      if (number == kIptcResource) records.assign(data.begin(), data.end());
      in.take(data.size() % 2);
    }
  });
  return records;
}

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
      if (!comment.empty() && !is_signature(comment))
        chunks.box("tEXt", [&] { chunks.text("Comment").u8(0).text(comment); });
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
