#include "formats/j2k/parameters.h"

#include "formats/j2k/markers.h"
#include "io/byte_reader.h"
#include "runtime/limits.h"

namespace j2kcuda {
namespace {

constexpr int64_t kMaxTiles = 65535;

template <class... Parts>
[[noreturn]] void refuse_part_2(const Parts&... parts) {
  fail(StatusCode::kUnsupported, "JPEG 2000 Part 2 is not supported: ", parts...);
}

Component parse_component(ByteReader& in, int index) {
  const uint8_t precision = in.u8();
  const Component component{(precision & 0x7F) + 1, (precision & 0x80) != 0, in.u8(), in.u8()};
  if (component.dx == 0 || component.dy == 0) {
    fail(StatusCode::kInvalid, "SIZ gives component ", index, " a subsampling factor of 0");
  }
  if (component.depth > limits::kMaxDepth) {
    fail(StatusCode::kUnsupported, "component ", index, " has ", component.depth, " bits; at most ",
         limits::kMaxDepth, " are supported");
  }
  return component;
}

ImageSize parse_siz(Bytes body) {
  ByteReader in(body, "SIZ marker segment");
  ImageSize size;
  size.rsiz = in.u16();
  refuse_foreign_rsiz(size.rsiz);
  size.profile = (size.rsiz & 0x8000) != 0 ? 0 : size.rsiz & 0x3FFF;
  Rect& area = size.canvas.area;
  area.x1 = in.u32();
  area.y1 = in.u32();
  area.x0 = in.u32();
  area.y0 = in.u32();
  const int64_t tile_width = in.u32();
  const int64_t tile_height = in.u32();
  const int64_t tile_x = in.u32();
  const int64_t tile_y = in.u32();
  size.first_tile = {tile_x, tile_y, tile_x + tile_width, tile_y + tile_height};
  if (area.empty()) fail(StatusCode::kInvalid, "SIZ gives an empty picture");
  if (tile_x > area.x0 || tile_y > area.y0 || size.first_tile.intersect(area).empty()) {
    fail(StatusCode::kInvalid, "SIZ gives a first tile that misses the picture's first sample");
  }
  size.tile_columns = ceil_div(area.x1 - tile_x, tile_width);
  size.tile_rows = ceil_div(area.y1 - tile_y, tile_height);
  if (size.tile_columns > kMaxTiles || size.tile_rows > kMaxTiles || size.tiles() > kMaxTiles) {
    fail(StatusCode::kInvalid, "SIZ gives ", size.tile_columns, " by ", size.tile_rows,
         " tiles; the standard allows ", kMaxTiles);
  }
  const int components = in.u16();
  if (components == 0 || components > limits::kMaxComponents) {
    fail(StatusCode::kInvalid, "SIZ gives ", components, " components");
  }
  for (int c = 0; c < components; ++c) size.canvas.components.push_back(parse_component(in, c));
  return size;
}

Progression parse_progression(uint8_t code) {
  if (code > static_cast<uint8_t>(Progression::kPrcl)) {
    fail(StatusCode::kInvalid, "there is no progression order ", code);
  }
  return static_cast<Progression>(code);
}

CodingStyle parse_coding_style(ByteReader& in, bool has_precincts) {
  CodingStyle style;
  style.levels = in.u8();
  if (style.levels >= 0x80) refuse_part_2("COC asks for downsampling factor styles (DFS)");
  if (style.levels > kMaxLevels)
    fail(StatusCode::kInvalid, "COD or COC gives ", style.levels, " wavelet levels");
  style.block_width_log2 = in.u8() + 2;
  style.block_height_log2 = in.u8() + 2;
  if (style.block_width_log2 + style.block_height_log2 > 12) {
    fail(StatusCode::kInvalid, "COD or COC gives code-blocks of more than 4096 samples");
  }
  style.block_style = in.u8();
  if ((style.block_style & (kHighThroughput | kMixed)) == kMixed) {
    fail(StatusCode::kInvalid, "COD or COC gives the reserved code-block style ", Hex{style.block_style});
  }
  const uint8_t wavelet = in.u8();
  if (wavelet > 1) refuse_part_2("COD or COC asks for an arbitrary wavelet kernel (ATK)");
  style.reversible = wavelet == 1;
  for (int resolution = 0; resolution <= style.levels; ++resolution) {
    const uint8_t size = has_precincts ? in.u8() : 0xFF;
    if (resolution > 0 && ((size & 0x0F) == 0 || (size & 0xF0) == 0)) {
      fail(StatusCode::kInvalid, "COD or COC gives precincts of one sample at resolution ", resolution);
    }
    style.precinct_sizes[resolution] = size;
  }
  return style;
}

void apply_cod(Bytes body, TileCoding& coding) {
  ByteReader in(body, "COD marker segment");
  const uint8_t flags = in.u8();
  if ((flags & ~7) != 0) refuse_part_2("COD asks for a shifted code-block grid or for geometric flags");
  coding.uses_sop = (flags & 2) != 0;
  coding.uses_eph = (flags & 4) != 0;
  coding.order = parse_progression(in.u8());
  coding.layers = in.u16();
  if (coding.layers == 0) fail(StatusCode::kInvalid, "COD gives 0 layers");
  const uint8_t transform = in.u8();
  if (transform > 1) refuse_part_2("COD asks for a multiple component transform (MCT)");
  coding.component_transform = transform == 1 && coding.components.size() >= 3;
  const CodingStyle style = parse_coding_style(in, (flags & 1) != 0);
  for (ComponentCoding& component : coding.components) component.style = style;
}

Quantisation parse_quantisation(ByteReader& in) {
  const uint8_t code = in.u8();
  if ((code & 31) > Quantisation::kExpounded) {
    refuse_part_2("QCD or QCC asks for trellis-coded or variable dead-zone quantisation");
  }
  if (in.remaining() == 0) fail(StatusCode::kInvalid, "QCD or QCC holds no step size");
  return {static_cast<Quantisation::Style>(code & 31), code >> 5, in.take(in.remaining())};
}

int read_component_index(ByteReader& in, const TileCoding& coding) {
  return coding.components.size() > 256 ? in.u16() : in.u8();
}

// COC, QCC and RGN.
void apply_component_segment(const MarkerSegment& segment, TileCoding& coding) {
  ByteReader in(segment.body, "COC, QCC or RGN marker segment");
  const size_t index = read_component_index(in, coding);
  if (index >= coding.components.size()) {
    fail(StatusCode::kInvalid, "marker ", Hex{segment.marker}, " names component ", index, " of ",
         coding.components.size());
  }
  ComponentCoding& component = coding.components[index];
  if (segment.marker == kCoc) {
    const bool has_precincts = (in.u8() & 1) != 0;
    component.style = parse_coding_style(in, has_precincts);
  } else if (segment.marker == kQcc) {
    component.quantisation = parse_quantisation(in);
  } else {
    if (in.u8() != 0) refuse_part_2("RGN asks for a rectangular or elliptic region of interest");
    component.roi_shift = in.u8();
  }
}

void append_poc(Bytes body, const TileCoding& coding, std::vector<ProgressionVolume>& changes) {
  ByteReader in(body, "POC marker segment");
  while (in.remaining() > 0) {
    ProgressionVolume volume;
    volume.first_resolution = in.u8();
    volume.first_component = read_component_index(in, coding);
    volume.end_layer = in.u16();
    volume.end_resolution = in.u8();
    volume.end_component = read_component_index(in, coding);
    if (volume.end_component == 0) volume.end_component = limits::kMaxComponents;
    volume.order = parse_progression(in.u8());
    changes.push_back(volume);
  }
}

}  // namespace

Rect ImageSize::tile_area(int64_t tile) const {
  const int64_t x = first_tile.x0 + tile % tile_columns * first_tile.width();
  const int64_t y = first_tile.y0 + tile / tile_columns * first_tile.height();
  return Rect{x, y, x + first_tile.width(), y + first_tile.height()}.intersect(canvas.area);
}

Quantisation::Step Quantisation::step(int subband) const {
  const size_t at = style == kDerived ? 0 : style == kNone ? subband : 2 * subband;
  if (at + (style == kNone ? 1 : 2) > steps.size()) {
    fail(StatusCode::kInvalid, "QCD or QCC has no step size for subband ", subband);
  }
  if (style == kNone) return {steps[at] >> 3, 0};
  const auto code = static_cast<int>(big_endian_16(&steps[at]));
  // A derived exponent falls by one with each resolution above the first (E-5).
  const int fall = style == kDerived && subband > 0 ? (subband - 1) / 3 : 0;
  return {std::max((code >> 11) - fall, 0), code & 0x7FF};
}

ImageSize parse_image_size(std::span<const MarkerSegment> segments) {
  ImageSize size = parse_siz(segments.front().body);
  for (const MarkerSegment& segment : segments) {
    if (segment.marker == kCap) refuse_foreign_parts(segment.body);
    // CPF holds the source's Rsiz plus one (T.814 A.6).
    if (segment.marker == kCpf && segment.body.size() == 2 && big_endian_16(segment.body.data()) > 0) {
      size.profile = big_endian_16(segment.body.data()) - 1;
    }
  }
  return size;
}

void apply_coding_segments(std::span<const MarkerSegment> segments, TileCoding& coding) {
  // Within a header the per-component segments outrank the defaults, whichever comes first (A.6).
  // Only the last of each default counts, so that repeating them costs no time for each component.
  const MarkerSegment* cod = nullptr;
  const MarkerSegment* qcd = nullptr;
  for (const MarkerSegment& segment : segments) {
    if (segment.marker == kCod) cod = &segment;
    if (segment.marker == kQcd) qcd = &segment;
  }
  if (cod != nullptr) apply_cod(cod->body, coding);
  if (qcd != nullptr) {
    ByteReader in(qcd->body, "QCD marker segment");
    const Quantisation quantisation = parse_quantisation(in);
    for (ComponentCoding& component : coding.components) component.quantisation = quantisation;
  }
  std::vector<ProgressionVolume> changes;
  for (const MarkerSegment& segment : segments) {
    if (segment.marker == kPoc) append_poc(segment.body, coding, changes);
    if (segment.marker == kCoc || segment.marker == kQcc || segment.marker == kRgn) {
      apply_component_segment(segment, coding);
    }
  }
  if (!changes.empty()) coding.changes = std::move(changes);
  if (coding.layers == 0) fail(StatusCode::kInvalid, "the main header has no COD marker segment");
}

}  // namespace j2kcuda
