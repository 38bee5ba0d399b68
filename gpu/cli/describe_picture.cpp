#include "cli/descriptions.h"
#include "formats/j2k/markers.h"

namespace j2kcuda::cli {
namespace {

const char* profile_name(uint32_t profile) {
  constexpr const char* kEarly[] = {
      "none",   "profile 0",          "profile 1",          "DCI 2K",
      "DCI 4K", "scalable cinema 2K", "scalable cinema 4K", "long-term storage"};
  if (profile < std::size(kEarly)) return kEarly[profile];
  const uint32_t family = profile >> 8;
  return family >= 1 && family <= 3 ? "broadcast" : family >= 4 && family <= 9 ? "IMF" : "unknown";
}

Json describe_blocks(const CodingStyle& style) {
  constexpr const char* kModes[] = {
      "bypass", "reset", "terminate all", "causal", "predictable termination", "segmentation symbols"};
  Json modes = Json::array();
  for (size_t bit = 0; bit < std::size(kModes); ++bit) {
    if ((style.block_style >> bit & 1) != 0) modes.push_back(kModes[bit]);
  }
  return {{"width", 1 << style.block_width_log2},
          {"height", 1 << style.block_height_log2},
          {"coder", (style.block_style & kMixed) != 0            ? "HT and classic"
                    : (style.block_style & kHighThroughput) != 0 ? "HT"
                                                                 : "classic"},
          {"modes", modes}};
}

constexpr const char* kModels[] = {"grey", "RGB", "YCbCr", "X'Y'Z'", "CMYK", "CIELab"};

std::string colour_summary(const Colour& colour) {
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

Json describe_colours(const Colour& colour) {
  Json description{{"summary", colour_summary(colour)},
                   {"model", kModels[static_cast<int>(colour.model)]},
                   {"alpha", colour.alpha.has_value()},
                   {"icc_profile", !colour.icc_profile.empty()}};
  if (colour.model != ColourModel::kXyz) {
    const Signal signal = colour.signal.as_stored();
    description.update({{"primaries", signal.primaries},
                        {"transfer", signal.transfer},
                        {"matrix", signal.matrix},
                        {"full_range", signal.full_range}});
  }
  if (colour.is_assumed) description["assumption"] = describe_assumption(colour);
  return description;
}

}  // namespace

Json describe_picture(Bytes file, const ColourHint& hint, uint64_t max_pixels) {
  constexpr const char* kOrders[] = {"LRCP", "RLCP", "RPCL", "PCRL", "CPRL", "PRCL"};
  constexpr uint32_t kText = 1;
  const Header header = HeaderReader().read(file, max_pixels);
  const Layout& layout = *header.layout;
  const ImageSize& size = layout.size;
  const Rect& area = size.canvas.area;
  const uint32_t brand = header.boxes.brand;
  Json components = Json::array();
  for (const Component& component : size.canvas.components) {
    const Rect samples = area.subsample(component.dx, component.dy);
    components.push_back({{"depth", component.depth},
                          {"signed", component.is_signed},
                          {"width", samples.width()},
                          {"height", samples.height()}});
  }
  Json comments = Json::array();
  for (const auto& [tile, marker, body] : header.index.remarks) {
    if (marker == kCom && body.size() > 2 && big_endian_16(body.data()) == kText)
      comments.push_back(std::string(body.begin() + 2, body.end()));
  }
  return {{"type", "picture"},
          {"format", brand == 0                  ? "codestream"
                     : brand == box_type("jph ") ? "JPH"
                     : brand == box_type("jpx ") ? "JPX"
                                                 : "JP2"},
          {"bytes", file.size()},
          {"width", area.width()},
          {"height", area.height()},
          {"x", area.x0},
          {"y", area.y0},
          {"components", components},
          {"colour", describe_colours(describe_colour(header, hint))},
          {"profile", profile_name(size.profile)},
          {"rsiz", size.rsiz},
          {"tiles",
           {{"count", size.tiles()},
            {"width", size.first_tile.width()},
            {"height", size.first_tile.height()},
            {"parts", header.index.tile_parts.size()}}},
          {"reversible", layout.main_style.reversible},
          {"levels", layout.main_style.levels},
          {"component_transform", layout.tiles.front().component_transform},
          {"blocks", describe_blocks(layout.main_style)},
          {"progression", kOrders[static_cast<int>(layout.main_order)]},
          {"layers", layout.layers},
          {"comments", comments},
          {"problems", header.index.damage.empty() ? Json::array() : Json::array({header.index.damage})}};
}

}  // namespace j2kcuda::cli
