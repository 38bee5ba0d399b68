#include <algorithm>
#include <iomanip>
#include <iostream>

#include "cli/commands.h"
#include "formats/j2k/colour/colorimetry_names.h"
#include "formats/j2k/colour/colour_description.h"
#include "formats/j2k/markers.h"
#include "io/files.h"
#include "runtime/error.h"

namespace j2kcuda::cli {
namespace {

template <class... Parts>
void print(const char* label, const Parts&... parts) {
  print_line(std::cout, std::left, std::setw(14), label, parts...);
}

const char* profile_name(uint32_t profile) {
  constexpr const char* kEarly[] = {
      "none",   "profile 0",          "profile 1",          "DCI 2K",
      "DCI 4K", "scalable cinema 2K", "scalable cinema 4K", "long-term storage"};
  if (profile < std::size(kEarly)) return kEarly[profile];
  const uint32_t family = profile >> 8;
  return family >= 1 && family <= 3 ? "broadcast" : family >= 4 && family <= 9 ? "IMF" : "unknown";
}

std::string block_modes(uint8_t style) {
  constexpr const char* kNames[] = {
      "bypass", "reset", "terminate all", "causal", "predictable termination", "segmentation symbols"};
  std::string modes = (style & kMixed) != 0            ? "HT and classic"
                      : (style & kHighThroughput) != 0 ? "HT"
                                                       : "classic";
  for (size_t bit = 0; bit < std::size(kNames); ++bit) {
    if ((style >> bit & 1) != 0) modes += concat(", ", kNames[bit]);
  }
  return modes;
}

std::string colour_summary(const Colour& colour) {
  constexpr const char* kModels[] = {"grey", "RGB", "YCbCr", "X'Y'Z'", "CMYK", "CIELab"};
  std::string text = kModels[static_cast<int>(colour.model)];
  if (!colour.signal.full_range) text += ", limited range";
  if (colour.signal.is_hdr()) text += colour.signal.transfer == Signal::kTransferPq ? ", PQ" : ", HLG";
  if (colour.romm) text += ", ROMM";
  if (!colour.channels.front().palette.empty())
    text += concat(", palette of ", colour.channels.front().palette.size());
  if (!colour.icc_profile.empty()) text += ", ICC profile";
  if (colour.alpha) text += colour.premultiplied ? ", premultiplied alpha" : ", alpha";
  return colour.caveat.empty() ? text : concat(text, " (", colour.caveat, ")");
}

void print_components(const Canvas& canvas) {
  for (auto first = canvas.components.begin(); first != canvas.components.end();) {
    const auto end =
        std::find_if(first, canvas.components.end(), [&](const Component& c) { return c != *first; });
    const Rect area = canvas.area.subsample(first->dx, first->dy);
    print(first == canvas.components.begin() ? "components" : "", end - first, " x ", first->depth, "-bit ",
          first->is_signed ? "signed" : "unsigned", ", ", area.width(), "x", area.height());
    first = end;
  }
}

void print_comments(const CodestreamIndex& index) {
  constexpr uint32_t kText = 1;
  for (const auto& [tile, marker, body] : index.remarks) {
    if (marker == kCom && body.size() > 2 && big_endian_16(body.data()) == kText)
      print("comment", std::string(body.begin() + 2, body.end()));
  }
}

}  // namespace

int run_info(const CodecArguments& arguments) {
  constexpr const char* kOrders[] = {"LRCP", "RLCP", "RPCL", "PCRL", "CPRL"};
  const std::vector<uint8_t> bytes = read_file(arguments.input);
  const Header header = HeaderReader().read(bytes, arguments.options.max_pixels);
  const Layout& layout = *header.layout;
  const ImageSize& size = layout.size;
  const Rect& area = size.canvas.area;
  const CodingStyle& style = layout.main_style;
  const uint32_t brand = header.boxes.brand;

  print("format",
        brand == 0                  ? "codestream"
        : brand == box_type("jph ") ? "JPH"
        : brand == box_type("jpx ") ? "JPX"
                                    : "JP2",
        ", ", bytes.size(), " bytes");
  print("size", area.width(), "x", area.height(),
        area.x0 != 0 || area.y0 != 0 ? concat(" at ", area.x0, ",", area.y0) : "");
  print_components(size.canvas);
  const Colour colour = describe_colour(header, {.forced = parse_override(arguments.colour.colorimetry)});
  print("colour", colour_summary(colour));
  if (colour.is_assumed) print("", describe_assumption(colour));
  print("profile", profile_name(size.profile), " (Rsiz 0x", Hex{size.rsiz}, ")");
  print("tiles", size.tiles(),
        size.tiles() > 1 ? concat(" of ", size.first_tile.width(), "x", size.first_tile.height()) : "");
  print("tile-parts", header.index.tile_parts.size());
  print("wavelet", style.reversible ? "5/3 reversible" : "9/7 irreversible", ", ", style.levels, " levels",
        layout.tiles.front().component_transform ? ", component transform" : "");
  print("blocks", 1 << style.block_width_log2, "x", 1 << style.block_height_log2, ", ",
        block_modes(style.block_style));
  print("progression", kOrders[static_cast<int>(layout.main_order)]);
  print("layers", layout.layers);
  print_comments(header.index);
  if (header.index.damage.empty()) return 0;
  print("damage", header.index.damage);
  return kExitDamaged;
}

}  // namespace j2kcuda::cli
