#include "formats/j2k/wrapping.h"

#include <algorithm>

#include "formats/j2k/header_writer.h"
#include "formats/j2k/markers.h"

namespace j2kcuda {
namespace {

// JP2 and JPH change places; other brands allow either coder.
void rewrite_file_type(Bytes contents, bool is_ht, ByteWriter& out) {
  out.box("ftyp", [&] {
    for (ByteReader in(contents, "file type box"); in.remaining() >= 4;) {
      const uint32_t word = in.u32();
      word == box_type("jp2 ") || word == box_type("jph ") ? out.text(is_ht ? "jph " : "jp2 ")
                                                           : out.u32(word);
    }
  });
}

// JPH may have no colour box, or one with only code points. JP2 needs a space or a profile first.
void add_plain_colour(Bytes contents, ColourModel model, ByteWriter& out) {
  out.box("jp2h", [&] {
    ByteReader in(contents, "JP2 header box");
    take_box(in);  // The image header, which stays first.
    out.bytes(contents.first(contents.size() - in.remaining()));
    write_nearest_colour_box(model, out);
    out.bytes(contents.last(in.remaining()));
  });
}

std::vector<uint8_t> rewrite_boxes(const FileBoxes& boxes, ColourModel model, bool is_ht) {
  constexpr uint8_t kCodePoints = 5;
  const bool lacks_plain_colour = !is_ht && boxes.brand == box_type("jph ") &&
                                  std::ranges::all_of(boxes.colour_specifications, [](Bytes box) {
                                    return box.empty() || box[0] == kCodePoints;
                                  });
  std::vector<uint8_t> bytes;
  ByteWriter out(bytes);
  for (ByteReader in(boxes.leading, "file"); in.remaining() > 0;) {
    const Bytes rest = boxes.leading.last(in.remaining());
    const FileBox box = take_box(in);
    if (box.type == box_type("ftyp")) {
      rewrite_file_type(box.contents, is_ht, out);
    } else if (box.type == box_type("jp2h") && lacks_plain_colour) {
      add_plain_colour(box.contents, model, out);
    } else {
      out.bytes(rest.first(rest.size() - in.remaining()));
    }
  }
  return bytes;
}

// X'Y'Z' has one meaning, whatever signal is named beside it. What `a` states, `b` must not only assume.
bool has_come_through(const Colour& a, Colour b) {
  if (a.model == ColourModel::kXyz || a.signal.as_stored() == b.signal) b.signal = a.signal;
  b.is_assumed |= a.is_assumed;
  return a == b;
}

}  // namespace

Container container_of(const FileBoxes& boxes) {
  return !boxes.leading.empty()     ? Container::kFile
         : boxes.has_codestream_box ? Container::kCodestreamBox
                                    : Container::kCodestream;
}

StatedColour nearest_stated(const Colour& colour) {
  if (colour.model == ColourModel::kXyz) return {colour.model, kCinemaSignal};
  const bool has_name = static_cast<size_t>(colour.model) < kStatedModels.size();
  return {has_name ? colour.model : ColourModel::kRgb, colour.signal.as_stored()};
}

Wrapping::Wrapping(const Header& source, const ColourHint& hint, std::shared_ptr<const Layout> layout,
                   Container wanted)
    : container(wanted) {
  const Colour original = describe_colour(source, hint);
  colour = nearest_stated(original);
  const bool is_ht = (layout->size.rsiz & kHtRsiz) != 0;
  if (container == Container::kFile && container_of(source.boxes) == Container::kFile) {
    leading_boxes = rewrite_boxes(source.boxes, colour.model, is_ht);
    trailing_boxes = whole_boxes(source.boxes.trailing);
  } else if (container == Container::kFile) {
    leading_boxes = write_file_boxes({.canvas = layout->size.canvas,
                                      .style = {.block_style = is_ht ? kHighThroughput : BlockStyle{}},
                                      .colour = colour});
  }

  // The decoder's own reading of the result says whether the colours have come through.
  std::vector<uint8_t> file = leading_boxes;
  ByteWriter(file).box("jp2c", [] {});
  if (!leading_boxes.empty() && read_boxes(file).colour_specifications.empty())
    ByteWriter(file).bytes(trailing_boxes);
  Header result{leading_boxes.empty() ? FileBoxes() : read_boxes(file),
                {.remarks = source.index.remarks, .colour = source.index.colour},
                std::move(layout)};
  if (has_come_through(original, describe_colour(result, hint))) return;
  result.index.colour = colour;
  if (has_come_through(original, describe_colour(result, hint))) {
    ByteWriter out(colour_comment);
    write_colour_segment(colour, out);
    return;
  }
  loss = container == Container::kFile ? "its colour boxes contradict the profile that it loses"
                                       : "a bare codestream cannot hold its palette, channel order, ICC "
                                         "profile or colour space; write a file";
}

}  // namespace j2kcuda
