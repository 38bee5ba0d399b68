#include "formats/j2k/wrapping.h"

#include <algorithm>

#include "formats/j2k/framing.h"
#include "formats/j2k/header_writer.h"
#include "formats/j2k/markers.h"
#include "formats/j2k/metadata_boxes.h"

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

// JP2 and JPH allow different colour boxes, and neither allows a precedence.
bool needs_new_colour_box(const FileBoxes& boxes, const Colour& colour, bool is_ht, bool is_outdated) {
  if (boxes.brand != box_type("jp2 ") && boxes.brand != box_type("jph ")) return false;
  const bool can_be_written =
      (static_cast<size_t>(colour.model) < kStatedModels.size() && !colour.romm && !colour.inverted) ||
      !colour.icc_profile.empty();
  const auto is_unfit = [&](Bytes box) {
    return box.size() < 3 || box[1] != 0 || box[2] != 0 || (!is_ht && box[0] > 2);
  };
  return can_be_written && (boxes.colour_specifications.empty()
                                ? !is_ht && boxes.brand == box_type("jph ")
                                : is_outdated || std::ranges::any_of(boxes.colour_specifications, is_unfit));
}

void replace_colour_boxes(Bytes contents, const Colour& colour, bool is_ht, ByteWriter& out) {
  out.box("jp2h", [&] {
    for (ByteReader in(contents, "JP2 header box"); in.remaining() >= 8;) {
      const FileBox box = take_box(in);
      if (box.type != box_type("colr")) out.u32(box.contents.size() + 8).u32(box.type).bytes(box.contents);
      if (box.type == box_type("ihdr"))
        write_colour_box(nearest_stated(colour), colour.icc_profile, is_ht, out);
    }
  });
}

std::vector<uint8_t> rewrite_boxes(const FileBoxes& boxes, const Colour& colour, bool is_ht,
                                   bool is_outdated) {
  std::vector<uint8_t> bytes;
  ByteWriter out(bytes);
  for (ByteReader in(boxes.leading, "file"); in.remaining() > 0;) {
    const Bytes rest = boxes.leading.last(in.remaining());
    const FileBox box = take_box(in);
    if (box.type == box_type("ftyp")) {
      rewrite_file_type(box.contents, is_ht, out);
    } else if (box.type == box_type("jp2h") && needs_new_colour_box(boxes, colour, is_ht, is_outdated)) {
      replace_colour_boxes(box.contents, colour, is_ht, out);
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

// Whether only a container knows what the frame's colours are. They would be lost when it leaves that.
bool depends_on_container(const Header& frame, const ColourHint& hint, const Colour& contained) {
  if (!hint.signal || contained.is_assumed || contained.model == ColourModel::kGrey) return false;
  const Colour alone = describe_colour(frame);
  return alone.model != contained.model ||
         (alone.model != ColourModel::kXyz && alone.signal != contained.signal.as_stored());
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
  colour.orientation = orientation_of(source);
  if (const std::optional<StatedColour>& stated = source.index.colour) {
    colour.interlacing = stated->interlacing;
    colour.pixel_aspect = stated->pixel_aspect;
  }
  const bool is_ht = (layout->size.rsiz & kHtRsiz) != 0;
  if (container == Container::kFile && container_of(source.boxes) == Container::kFile) {
    leading_boxes =
        rewrite_boxes(source.boxes, original, is_ht, depends_on_container(source, hint, original));
    trailing_boxes = whole_boxes(source.boxes.trailing);
  } else if (container == Container::kFile) {
    leading_boxes = write_file_boxes({.canvas = layout->size.canvas,
                                      .style = {.block_style = is_ht ? kHighThroughput : BlockStyle{}},
                                      .colour = colour});
  }
  if (const std::string names = metadata_box_names(source.boxes);
      container != Container::kFile && !names.empty())
    loss = concat("a bare codestream cannot hold its metadata (", names, "); write a file");
  if (!is_ht && source.boxes.brand == box_type("jph ") && !original.icc_profile.empty() &&
      !is_restricted_profile(original.icc_profile))
    loss = "JP2 may not hold an ICC profile of its kind";
  if (looks_like_box(source.boxes.trailing.subspan(whole_boxes(source.boxes.trailing).size())))
    loss = "a box behind its codestream is cut short";
  if (has_more_codestreams(source)) loss = kMoreCodestreams;

  // The decoder's own reading of the result says whether the colours have come through.
  std::vector<uint8_t> file = leading_boxes;
  ByteWriter(file).box("jp2c", [] {});
  if (!leading_boxes.empty() && read_boxes(file).colour_specifications.empty())
    ByteWriter(file).bytes(trailing_boxes);
  Header result{leading_boxes.empty() ? FileBoxes() : read_boxes(file),
                {.remarks = source.index.remarks, .colour = source.index.colour},
                std::move(layout)};
  const bool needs_no_comment = has_come_through(original, describe_colour(result, hint));
  if (needs_no_comment && !depends_on_container(result, hint, original)) return;
  colour.siting = hint.siting;
  result.index.colour = colour;
  if (has_come_through(original, describe_colour(result, hint))) {
    ByteWriter out(colour_comment);
    write_colour_segment(colour, out);
    return;
  }
  if (needs_no_comment) return;
  loss = container == Container::kFile ? "its colour boxes contradict the profile that it loses"
                                       : "a bare codestream cannot hold its palette, channel order, ICC "
                                         "profile or colour space; write a file";
}

}  // namespace j2kcuda
