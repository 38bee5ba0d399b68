#include "codestream/colour_description.h"

#include <algorithm>
#include <cmath>

#include "codestream/byte_reader.h"

namespace j2kcuda {
namespace {

constexpr size_t kMaxPaletteEntries = 1024;
constexpr int64_t kStandardDefinitionLines = 576;
constexpr Signal kSycc{Signal::kPrimariesBt709, Signal::kTransferSrgb, Signal::kMatrixBt601, true};
constexpr Signal kHighDefinitionVideo{Signal::kPrimariesBt709, Signal::kTransferBt709, Signal::kMatrixBt709,
                                      false};
constexpr Signal kStandardDefinitionVideo{6, 6, Signal::kMatrixBt601, false};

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

// The channels in file order (I.5.3.5).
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

// What a colour specification box (I.5.3.3) says.
struct Specification {
  std::optional<ColourModel> model;
  std::optional<Signal> signal;
  Bytes lab_parameters;
};

// T.800 table I.10 and T.801 table M.25.
std::optional<Specification> enumerated_space(uint32_t space, Bytes parameters, Colour& colour) {
  switch (space) {
    case 0: colour.inverted = true; [[fallthrough]];
    case 15:
    case 17: return Specification{ColourModel::kGrey, kSrgbSignal, {}};
    case 1: return Specification{ColourModel::kYcbcr, kHighDefinitionVideo, {}};
    case 3: return Specification{ColourModel::kYcbcr, kSycc, {}};
    case 4: return Specification{ColourModel::kYcbcr, kStandardDefinitionVideo, {}};
    case 12: return Specification{ColourModel::kCmyk, {}, {}};
    case 14: return Specification{ColourModel::kLab, {}, parameters};
    case 21: colour.romm = true; [[fallthrough]];
    case 16: return Specification{ColourModel::kRgb, kSrgbSignal, {}};
    case 18: return Specification{ColourModel::kYcbcr, kSycc, {}};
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

ColourModel unmixed_model(const Signal& signal) {
  const bool is_xyz = signal.primaries == Signal::kPrimariesXyz && signal.transfer == Signal::kTransferCinema;
  return is_xyz ? ColourModel::kXyz : ColourModel::kRgb;
}

// The first specification that we understand counts.
Specification read_specification(const FileBoxes& boxes, Colour& colour) {
  for (const Bytes box : boxes.colour_specifications) {
    if (box.size() < 7) continue;
    const Bytes body = box.subspan(3);
    std::optional<Specification> found;
    if (box[0] == 1) found = enumerated_space(big_endian_32(body.data()), body.subspan(4), colour);
    if (box[0] == 2 || box[0] == 3) found = profile_space(body, colour);
    if (box[0] == 5 && body.size() >= 7) {
      const Signal signal{static_cast<int>(big_endian_16(&body[0])),
                          static_cast<int>(big_endian_16(&body[2])),
                          static_cast<int>(big_endian_16(&body[4])), (body[6] & 0x80) != 0};
      found = {signal.matrix == Signal::kMatrixRgb ? unmixed_model(signal) : ColourModel::kYcbcr, signal, {}};
    }
    if (found) return *found;
  }
  if (!boxes.colour_specifications.empty()) {
    colour.caveat = "the file's colour space is not one that is known here; its samples are left as they are";
  }
  return {};
}

size_t channels_of(ColourModel model) {
  return model == ColourModel::kGrey ? 1 : model == ColourModel::kCmyk ? 4 : 3;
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

bool has_subsampled_chroma(const Colour& colour, const std::vector<Component>& components) {
  const Component& luma = components[colour.channels[0].component];
  const Component& blue = components[colour.channels[1].component];
  const Component& red = components[colour.channels[2].component];
  return blue.dx == red.dx && blue.dy == red.dy && blue.dx >= luma.dx && blue.dy >= luma.dy &&
         blue.dx * blue.dy > luma.dx * luma.dy;
}

// Boxes and containers often call three components RGB when they are not; the codestream knows better.
ColourModel correct_model(const Layout& layout, const Colour& colour, const Specification& specification,
                          const ColourHint& hint) {
  if (hint.model == ColourModel::kXyz || layout.size.is_cinema()) return ColourModel::kXyz;
  if (has_subsampled_chroma(colour, layout.size.canvas.components)) return ColourModel::kYcbcr;
  if (specification.model) return *specification.model;
  const bool is_ycbcr = hint.model == ColourModel::kYcbcr && !layout.tiles.front().component_transform;
  return is_ycbcr ? ColourModel::kYcbcr : ColourModel::kRgb;
}

// Takes what `stated` specifies. Its matrix and range count only if they are meant for the picture's model.
void overlay(const Signal& stated, ColourModel model, Signal& signal) {
  if (stated.primaries != Signal::kUnspecified) signal.primaries = stated.primaries;
  if (stated.transfer != Signal::kUnspecified) signal.transfer = stated.transfer;
  if ((model == ColourModel::kYcbcr) == (stated.matrix == Signal::kMatrixRgb)) return;
  signal.full_range = stated.full_range;
  if (stated.matrix != Signal::kUnspecified) signal.matrix = stated.matrix;
}

Signal choose_signal(const Layout& layout, const Colour& colour, const Specification& specification,
                     const ColourHint& hint) {
  Signal signal = specification.signal.value_or(kSrgbSignal);
  if (colour.model == ColourModel::kYcbcr) {
    const int64_t lines = hint.frame_lines > 0 ? hint.frame_lines : layout.size.canvas.area.height();
    const Signal usual = lines > kStandardDefinitionLines ? kHighDefinitionVideo : kStandardDefinitionVideo;
    if (signal.matrix == Signal::kMatrixRgb) signal = usual;
    if (signal.matrix == Signal::kUnspecified) signal.matrix = usual.matrix;
    // A container that calls YCbCr sRGB knows nothing of it.
    if (hint.signal == kSrgbSignal) return signal;
    // Video encoders write sYCC in the box whatever the picture, so beside a container it counts for nothing.
    if (hint.signal && hint.signal->matrix != Signal::kMatrixRgb && signal == kSycc) signal = usual;
  } else {
    signal.matrix = Signal::kMatrixRgb;
  }
  if (hint.signal) overlay(*hint.signal, colour.model, signal);
  return signal;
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

Colour describe_colour(const Header& header, const ColourHint& hint) {
  const Layout& layout = *header.layout;
  const std::vector<Channel> channels = map_channels(header.boxes, layout.size.canvas.components);
  if (channels.empty()) fail(StatusCode::kInvalid, "the palette has no column");

  Colour colour;
  Specification specification = read_specification(header.boxes, colour);
  if (specification.model && channels_of(*specification.model) > channels.size()) {
    specification = {};
    colour = {};
  }
  colour.model = specification.model.value_or(channels.size() < 3 ? ColourModel::kGrey : ColourModel::kRgb);
  assign_channels(header.boxes, channels, colour);
  if (colour.model == ColourModel::kRgb || colour.model == ColourModel::kYcbcr) {
    colour.model = correct_model(layout, colour, specification, hint);
    if (colour.model != ColourModel::kRgb) {
      colour.icc_profile.clear();
      colour.romm = false;
    }
  }
  colour.signal = choose_signal(layout, colour, specification, hint);
  // Our own comment is exact where a container or a JP2 colour box can only come near.
  if (const std::optional<StatedColour>& stated = header.index.colour;
      stated && colour.icc_profile.empty() && header.boxes.palette.empty() &&
      channels_of(stated->model) == colour.channels.size() && colour.model != ColourModel::kXyz) {
    colour.model = stated->model;
    colour.signal = stated->signal;
  }
  if (colour.model == ColourModel::kLab) colour.lab = lab_coding(specification.lab_parameters, colour);
  return colour;
}

void override_colour(const Signal& signal, Colour& colour) {
  if (colour.model == ColourModel::kCmyk || colour.model == ColourModel::kLab) return;
  const bool names_xyz = unmixed_model(signal) == ColourModel::kXyz;
  if (names_xyz && colour.channels.size() != 3) return;
  if (names_xyz || colour.model == ColourModel::kXyz) {
    colour.model = unmixed_model(signal);
    colour.signal = kSrgbSignal;
  }
  colour.icc_profile.clear();
  colour.romm = false;
  overlay(signal, colour.model, colour.signal);
}

}  // namespace j2kcuda
