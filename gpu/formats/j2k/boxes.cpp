#include "formats/j2k/boxes.h"

#include <algorithm>
#include <utility>

#include "formats/j2k/framing.h"

namespace j2kcuda {
namespace {

// The colour boxes belong in the JP2 header box. Writers also put them beside it, and JPX in the headers of
// its first codestream and layer, perhaps in a group.
class HeaderBoxReader {
 public:
  explicit HeaderBoxReader(FileBoxes& boxes) : boxes_(boxes) {}

  void add(const FileBox& box) {
    const bool is_header = box.type == box_type("jp2h") ||
                           (box.type == box_type("jpch") && !std::exchange(has_codestream_header_, true)) ||
                           (box.type == box_type("jplh") && !std::exchange(has_layer_header_, true));
    if (!is_header) return note(box);
    for_each_in(box, [&](const FileBox& inner) {
      inner.type == box_type("cgrp") ? for_each_in(inner, [&](const FileBox& colour) { note(colour); })
                                     : note(inner);
    });
  }

 private:
  template <class Visit>
  static void for_each_in(const FileBox& outer, Visit visit) {
    for (ByteReader in(outer.contents, "JP2 header box"); in.remaining() >= 8;) visit(take_box(in));
  }

  void note(const FileBox& box) {
    if (box.type == box_type("colr")) boxes_.colour_specifications.push_back(box.contents);
    if (box.type == box_type("pclr")) boxes_.palette = box.contents;
    if (box.type == box_type("cmap")) boxes_.component_mapping = box.contents;
    if (box.type == box_type("cdef")) boxes_.channel_definition = box.contents;
  }

  FileBoxes& boxes_;
  bool has_codestream_header_ = false;
  bool has_layer_header_ = false;
};

}  // namespace

FileBox take_box(ByteReader& in) {
  uint64_t length = in.u32();
  const uint32_t type = in.u32();
  uint64_t header = 8;
  if (length == 1) {
    length = uint64_t{in.u32()} << 32;
    length |= in.u32();
    header = 16;
  }
  if (length == 0) return {type, in.take(in.remaining())};
  if (length < header) fail(StatusCode::kInvalid, "a box of the file has the impossible length ", length);
  return {type, in.take(std::min<uint64_t>(length - header, in.remaining()))};
}

Bytes whole_boxes(Bytes bytes) {
  Bytes rest = bytes;
  while (rest.size() >= 8) {
    const uint8_t* box = rest.data();
    const bool is_long = big_endian_32(box) == 1 && rest.size() >= 16 && big_endian_32(box + 8) == 0;
    const bool is_last = big_endian_32(box) == 0 && big_endian_32(box + 4) != 0;  // And no padding.
    const size_t length = is_last ? rest.size() : big_endian_32(is_long ? box + 12 : box);
    if (length < 8 || length > rest.size()) break;
    rest = rest.subspan(length);
  }
  return bytes.first(bytes.size() - rest.size());
}

FileBoxes read_boxes(Bytes bytes) {
  FileBoxes boxes;
  const FrameStart start = sniff_frame_start(bytes);
  if (start == FrameStart::kNone) {
    fail(StatusCode::kInvalid,
         "not JPEG 2000: the data starts with neither a codestream nor a JP2 signature");
  }
  if (start == FrameStart::kCodestream) {
    boxes.codestream = bytes;
    return boxes;
  }
  HeaderBoxReader headers(boxes);
  for (ByteReader in(bytes, "file"); in.remaining() >= 8;) {
    boxes.leading = bytes.first(bytes.size() - in.remaining());
    const FileBox box = take_box(in);
    if (box.type == box_type("ftyp") && box.contents.size() >= 4)
      boxes.brand = big_endian_32(box.contents.data());
    headers.add(box);
    if (is_codestream_box(box.type)) {
      boxes.codestream = box.contents;
      boxes.trailing = bytes.last(in.remaining());
      boxes.has_codestream_box = true;
      // Some put the header last. What follows a codestream may be anything, so a fault there is none of the
      // picture's.
      ByteReader rest(whole_boxes(boxes.trailing), "file");
      while (boxes.colour_specifications.empty() && rest.remaining() >= 8) {
        if (const FileBox later = take_box(rest);
            later.type == box_type("jp2h") && whole_boxes(later.contents).size() == later.contents.size())
          headers.add(later);
      }
      return boxes;
    }
  }
  fail(StatusCode::kInvalid, "the file ends before its codestream box");
}

}  // namespace j2kcuda
