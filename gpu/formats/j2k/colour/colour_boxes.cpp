#include "formats/j2k/colour/colour_boxes.h"

#include <algorithm>
#include <cmath>

#include "runtime/limits.h"

namespace j2kcuda {
namespace {

constexpr size_t kMaxPaletteEntries = 1024;

// The columns of a palette box (I.5.3.4), each as a channel without its component.
std::vector<Channel> read_palette(Bytes box) {
  ByteReader in(box, "palette box");
  const size_t entries = in.u16();
  if (entries == 0 || entries > kMaxPaletteEntries)
    fail(StatusCode::kInvalid, "the palette has ", entries, " entries");
  const Bytes formats = in.take(in.u8());
  std::vector<Channel> columns(formats.size());
  for (size_t entry = 0; entry < entries; ++entry) {
    for (size_t c = 0; c < columns.size(); ++c) {
      const int depth = columns[c].depth = (formats[c] & 0x7F) + 1;
      if (depth > limits::kMaxDepth)
        fail(StatusCode::kUnsupported, "the palette has ", depth, "-bit entries");
      uint32_t value = 0;
      for (const uint8_t byte : in.take((depth + 7) / 8)) value = value << 8 | byte;
      if ((formats[c] & 0x80) != 0) value += 1U << (depth - 1);
      columns[c].palette.push_back(value & ((1U << depth) - 1));
    }
  }
  return columns;
}

// What a colour specification box (I.5.3.3) says.
struct Specification {
  std::optional<ColourModel> model;
  std::optional<Signal> signal;
  Bytes lab_parameters;
};

// T.800 table I.10 and T.801 table M.25. e-sYCC (24) differs from sYCC only outside the gamut of sRGB.
std::optional<Specification> enumerated_space(uint32_t space, Bytes parameters, Colour& colour) {
  switch (space) {
    case 0: colour.inverted = true; [[fallthrough]];
    case 15:
    case 17: return Specification{ColourModel::kGrey, kSrgbSignal, {}};
    case 1: return Specification{ColourModel::kYcbcr, kBt709Signal, {}};
    case 3: return Specification{ColourModel::kYcbcr, kSycc, {}};
    case 4: return Specification{ColourModel::kYcbcr, kBt601Signal, {}};
    case 12: return Specification{ColourModel::kCmyk, {}, {}};
    case 14: return Specification{ColourModel::kLab, {}, parameters};
    case 21: colour.romm = true; [[fallthrough]];
    case 16: return Specification{ColourModel::kRgb, kSrgbSignal, {}};
    case 18:
    case 24: return Specification{ColourModel::kYcbcr, kSycc, {}};
    default: return std::nullopt;
  }
}

std::optional<Specification> profile_space(Bytes profile, Colour& colour) {
  constexpr size_t kProfileHeaderBytes = 128;
  if (profile.size() < kProfileHeaderBytes) return std::nullopt;
  Specification found;
  switch (big_endian_32(&profile[16])) {
    case box_type("GRAY"): found.model = ColourModel::kGrey; break;
    case box_type("RGB "): found.model = ColourModel::kRgb; break;
    case box_type("CMYK"): found.model = ColourModel::kCmyk; break;
    default: return std::nullopt;
  }
  colour.icc_profile.assign(profile.begin(), profile.end());
  return found;
}

std::optional<Specification> code_point_space(Bytes box) {
  if (box.size() < 10 || box[0] != 5) return std::nullopt;
  const auto code = [&](size_t at) { return static_cast<int>(big_endian_16(&box[at])); };
  const Signal signal{code(3), code(5), code(7), (box[9] & 0x80) != 0};
  return Specification{model_of(signal), signal, {}};
}

// The first specification that we understand counts. But JP2 makes writers put one of its own few spaces
// first, so code points of a higher precedence outrank that.
Specification read_specification(const FileBoxes& boxes, Colour& colour) {
  for (const Bytes box : boxes.colour_specifications) {
    if (box.size() < 7) continue;
    const Bytes body = box.subspan(3);
    std::optional<Specification> found;
    if (box[0] == 1) found = enumerated_space(big_endian_32(body.data()), body.subspan(4), colour);
    if (box[0] == 2 || box[0] == 3) found = profile_space(body, colour);
    if (box[0] == 5) found = code_point_space(box);
    if (!found) continue;
    const auto outranks = [&](Bytes later) {
      return code_point_space(later) && static_cast<int8_t>(later[1]) > static_cast<int8_t>(box[1]);
    };
    const auto better = std::ranges::find_if(boxes.colour_specifications, outranks);
    const bool is_stand_in =
        box[0] == 1 && (found->signal == kSycc || found->model == ColourModel::kRgb) && !colour.romm;
    return is_stand_in && better != boxes.colour_specifications.end() ? *code_point_space(*better) : *found;
  }
  if (!boxes.colour_specifications.empty()) {
    colour.caveat = "the file's colour space is not one that is known here; its samples are left as they are";
  }
  return {};
}

// Picks the colour and opacity channels (I.5.3.6).
void assign_channels(const FileBoxes& boxes, const std::vector<Channel>& channels, Colour& colour) {
  const size_t count = channels_of(colour.model);
  colour.channels.assign(channels.begin(), channels.begin() + static_cast<ptrdiff_t>(count));
  if (boxes.channel_definition.empty()) {
    // Writers of bare codestreams, and many of files, put opacity there without saying so.
    if (channels.size() == count + 1) colour.alpha = channels.back();
    return;
  }
  ByteReader in(boxes.channel_definition, "channel definition box");
  for (int left = in.u16(); left > 0; --left) {
    const size_t channel = in.u16();
    const int type = in.u16();
    const size_t association = in.u16();
    if (channel >= channels.size()) {
      fail(StatusCode::kInvalid, "the channel definition box names channel ", channel, " of ",
           channels.size());
    }
    if (type == 0 && association >= 1 && association <= count)
      colour.channels[association - 1] = channels[channel];
    if ((type == 1 || type == 2) && !colour.alpha) {
      colour.alpha = channels[channel];
      colour.premultiplied = type == 2;
    }
  }
}

LabCoding lab_coding(Bytes parameters, const Colour& colour) {
  LabCoding lab{{100, 170, 200},
                {0, std::exp2(colour.channels[1].depth - 1), 3 * std::exp2(colour.channels[2].depth - 3)}};
  for (size_t c = 0; c < 3 && parameters.size() >= 24; ++c) {
    lab.range[c] = big_endian_32(&parameters[8 * c]);
    lab.offset[c] = big_endian_32(&parameters[8 * c + 4]);
  }
  return lab;
}

}  // namespace

// I.5.3.5.
std::vector<Channel> map_channels(const FileBoxes& boxes, const std::vector<Component>& components) {
  std::vector<Channel> channels;
  if (boxes.palette.empty()) {
    for (const Component& c : components)
      channels.push_back({static_cast<int>(channels.size()), c.depth, {}});
    return channels;
  }
  std::vector<Channel> columns = read_palette(boxes.palette);
  if (boxes.component_mapping.empty()) return columns;
  for (ByteReader in(boxes.component_mapping, "component mapping box"); in.remaining() > 0;) {
    const uint16_t component = in.u16();
    const bool uses_palette = in.u8() != 0;
    const uint8_t column = in.u8();
    if (component >= components.size() || (uses_palette && column >= columns.size()) ||
        channels.size() > 255) {
      fail(StatusCode::kInvalid,
           "the component mapping box names a component or palette column that is not there");
    }
    channels.push_back(uses_palette ? columns[column] : Channel{0, components[component].depth, {}});
    channels.back().component = component;
  }
  return channels;
}

bool has_signed_palette(const FileBoxes& boxes) {
  if (boxes.palette.empty()) return false;
  ByteReader in(boxes.palette, "palette box");
  in.u16();
  return std::ranges::any_of(in.take(in.u8()), [](uint8_t format) { return (format & 0x80) != 0; });
}

BoxedColour read_colour_boxes(const FileBoxes& boxes, const std::vector<Component>& components) {
  const std::vector<Channel> channels = map_channels(boxes, components);
  if (channels.empty()) fail(StatusCode::kInvalid, "the palette has no column");

  Colour colour;
  Specification specification = read_specification(boxes, colour);
  // Some writers give the number of bi-level pictures, which is 0, to any picture whose colours they do not
  // know.
  const bool is_unknown = colour.inverted && (channels.front().depth > 1 || channels.size() > 2);
  if (is_unknown || (specification.model && channels_of(*specification.model) > channels.size())) {
    specification = {};
    colour = {};
  }
  colour.model = specification.model.value_or(channels.size() < 3 ? ColourModel::kGrey : ColourModel::kRgb);
  assign_channels(boxes, channels, colour);
  if (colour.model == ColourModel::kLab) colour.lab = lab_coding(specification.lab_parameters, colour);
  return {std::move(colour), specification.model.has_value(), specification.signal};
}

}  // namespace j2kcuda
