#include "formats/j2k/header_writer.h"

#include <algorithm>

#include "formats/j2k/markers.h"
#include "formats/j2k/metadata_boxes.h"

namespace j2kcuda {
namespace {

HtCapabilities ht_capabilities(const CodestreamParameters& parameters) {
  const CodingStyle& style = parameters.style;
  HtCapabilities capabilities;
  for (int band = 0; band < std::ssize(parameters.steps); ++band) {
    capabilities.add_subband(parameters.steps[band].exponent + parameters.guard_bits - 1,
                             style.levels - std::max(band - 1, 0) / 3, style.reversible);
  }
  return capabilities;
}

void write_cod(const CodestreamParameters& parameters, ByteWriter& out) {
  const CodingStyle& style = parameters.style;
  const bool has_precincts = style.precinct_sizes[0] != 0xFF;
  out.u8((has_precincts ? 1 : 0) | (parameters.sop ? 2 : 0) | (parameters.eph ? 4 : 0));
  out.u8(static_cast<uint8_t>(parameters.order)).u16(parameters.layers).u8(parameters.component_transform);
  out.u8(style.levels)
      .u8(style.block_width_log2 - 2)
      .u8(style.block_height_log2 - 2)
      .u8(style.block_style)
      .u8(style.reversible);
  for (int r = 0; has_precincts && r <= style.levels; ++r) out.u8(style.precinct_sizes[r]);
}

}  // namespace

void HtCapabilities::add_subband(int planes, int level, bool reversible) {
  magnitude_bound = std::max(magnitude_bound, reversible ? planes : planes + 1 - level);
  is_irreversible |= !reversible;
}

void HtCapabilities::write(ByteWriter& out) const {
  const int bound_code = magnitude_bound < 28 ? magnitude_bound - 8 : std::min(13 + magnitude_bound / 4, 31);
  out.segment(kCap, [&] {
    out.u32(1 << (32 - 15));
    out.u16((has_region ? 0x1000 : 0) | (is_heterogeneous ? 0x800 : 0) | (is_irreversible ? 0x20 : 0) |
            bound_code);
  });
}

void write_colour_box(const StatedColour& colour, Bytes icc_profile, bool is_jph, ByteWriter& out) {
  const ColourModel model = colour.model;
  const Signal& signal = colour.signal;
  const bool is_enumerated = signal.primaries == Signal::kPrimariesBt709 &&
                             signal.transfer == Signal::kTransferSrgb && signal.full_range &&
                             (model != ColourModel::kYcbcr || signal.matrix == Signal::kMatrixBt601);
  // The method is followed by a precedence and an approximation, which must both be 0.
  out.box("colr", [&] {
    if (!icc_profile.empty()) {
      out.u8(is_restricted_profile(icc_profile) ? 2 : 3).u16(0).bytes(icc_profile);
    } else if (is_enumerated || model == ColourModel::kGrey || !is_jph) {
      out.u8(1).u16(0).u32(model == ColourModel::kGrey ? 17 : model == ColourModel::kYcbcr ? 18 : 16);
    } else {
      out.u8(5)
          .u16(0)
          .u16(signal.primaries)
          .u16(signal.transfer)
          .u16(signal.matrix)
          .u8(signal.full_range ? 0x80 : 0);
    }
  });
}

void write_colour_segment(const StatedColour& colour, ByteWriter& out) {
  out.segment(kCom, [&] { out.u16(1).text(write_colour_comment(colour)); });
}

std::vector<uint8_t> write_main_header(const CodestreamParameters& parameters) {
  const Canvas& canvas = parameters.canvas;
  const CodingStyle& style = parameters.style;
  std::vector<uint8_t> bytes;
  ByteWriter out(bytes);
  out.u16(kSoc);
  out.segment(kSiz, [&] {
    out.u16(parameters.rsiz).u32(canvas.area.x1).u32(canvas.area.y1).u32(0).u32(0);
    out.u32(parameters.tile_width).u32(parameters.tile_height).u32(0).u32(0).u16(canvas.components.size());
    for (const Component& component : canvas.components)
      out.u8((component.depth - 1) | (component.is_signed ? 0x80 : 0)).u8(component.dx).u8(component.dy);
  });
  if (parameters.is_ht()) ht_capabilities(parameters).write(out);
  out.segment(kCod, [&] { write_cod(parameters, out); });
  out.segment(kQcd, [&] {
    out.u8(parameters.guard_bits << 5 | (style.reversible ? Quantisation::kNone : Quantisation::kExpounded));
    for (const auto [exponent, mantissa] : parameters.steps)
      style.reversible ? out.u8(exponent << 3) : out.u16(exponent << 11 | mantissa);
  });
  if (parameters.last_resolution_last) {
    out.segment(kPoc, [&] {
      for (const int first : {0, style.levels}) {
        out.u8(first).u8(0).u16(parameters.layers).u8(first == 0 ? style.levels : style.levels + 1);
        out.u8(canvas.components.size()).u8(static_cast<uint8_t>(parameters.order));
      }
    });
  }
  if (parameters.states_colour) write_colour_segment(parameters.colour, out);
  return bytes;
}

std::vector<uint8_t> write_file_boxes(const CodestreamParameters& parameters) {
  const std::vector<Component>& components = parameters.canvas.components;
  const size_t colours = parameters.colour.model == ColourModel::kGrey ? 1 : 3;
  const auto depth_code = [](const Component& component) {
    return (component.depth - 1) | (component.is_signed ? 0x80 : 0);
  };
  const bool has_one_depth =
      std::ranges::count(components, depth_code(components.front()), depth_code) == std::ssize(components);
  const char* brand = parameters.is_ht() ? "jph " : "jp2 ";
  std::vector<uint8_t> bytes;
  ByteWriter out(bytes);
  out.box("jP  ", [&] { out.u32(0x0D0A870A); });
  out.box("ftyp", [&] { out.text(brand).u32(0).text(brand); });
  out.box("jp2h", [&] {
    out.box("ihdr", [&] {
      out.u32(parameters.canvas.area.height()).u32(parameters.canvas.area.width()).u16(components.size());
      out.u8(has_one_depth ? depth_code(components.front()) : 255).u8(7).u8(0).u8(0);
    });
    if (!has_one_depth) {
      out.box("bpcc", [&] {
        for (const Component& component : components) out.u8(depth_code(component));
      });
    }
    write_colour_box(parameters.colour, parameters.icc_profile, parameters.is_ht(), out);
    write_resolution_box(parameters.pixels_per_metre, out);
    if (components.size() != colours + 1 && !parameters.has_plain_bands) return;
    out.box("cdef", [&] {
      constexpr size_t kUnspecified = 0xFFFF;
      out.u16(components.size());
      for (size_t c = 0; c < colours; ++c) out.u16(c).u16(0).u16(c + 1);
      for (size_t c = colours; c < components.size(); ++c)
        parameters.has_plain_bands ? out.u16(c).u16(kUnspecified).u16(kUnspecified)
                                   : out.u16(c).u16(1).u16(0);
    });
  });
  return bytes;
}

}  // namespace j2kcuda
