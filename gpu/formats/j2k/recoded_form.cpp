#include "formats/j2k/recoded_form.h"

#include <algorithm>

#include "formats/j2k/markers.h"
#include "formats/j2k/profiles.h"

namespace j2kcuda {
namespace {

constexpr uint8_t kSopFlag = 2;
constexpr uint8_t kEphFlag = 4;
constexpr size_t kMostParts = 255;

// It takes only segments that the parser has read, so each is long enough for the fields that are changed.
class SegmentRewriter {
 public:
  SegmentRewriter(const Layout& layout, bool to_ht, std::optional<Progression> order)
      : order_(order),
        index_bytes_(layout.size.canvas.components.size() > 256 ? 2 : 1),
        coder_(to_ht ? kHighThroughput : 0),
        packet_markers_((layout.main_uses_sop ? kSopFlag : 0) | (layout.main_uses_eph ? kEphFlag : 0)) {}

  // Takes the segments of one header; for a tile, those of all its tile-parts.
  void write(std::span<const MarkerSegment> segments, ByteWriter& out) const {
    std::vector<uint8_t> changes;
    for (const MarkerSegment& segment : segments) {
      if (is_overridden(segment, segments)) continue;
      if (segment.marker == kSiz || segment.marker == kCap || segment.marker == kCpf) continue;
      std::vector<uint8_t> body(segment.body.begin(), segment.body.end());
      if (segment.marker == kCod) rewrite_cod(body);
      if (segment.marker == kCoc) rewrite_style(body[index_bytes_ + 4]);
      if (segment.marker == kPoc) {
        ByteWriter(changes).bytes(body);
      } else {
        out.segment(segment.marker, [&] { out.bytes(body); });
      }
    }
    if (changes.size() > UINT16_MAX - 2)
      fail(StatusCode::kUnsupported, "a tile has more progression changes than one POC marker segment holds");
    for (size_t at = 1 + index_bytes_; at < changes.size(); at += 5 + 2 * index_bytes_) {
      set_one_layer(&changes[at]);
      keep_to_part_1(changes[at + 3 + index_bytes_]);
    }
    if (!changes.empty()) out.segment(kPoc, [&] { out.bytes(changes); });
  }

 private:
  // Of several CODs or QCDs in a header the parser reads only the last.
  static bool is_overridden(const MarkerSegment& segment, std::span<const MarkerSegment> all) {
    const std::span later(&segment + 1, all.data() + all.size());
    return (segment.marker == kCod || segment.marker == kQcd) &&
           std::ranges::find(later, segment.marker, &MarkerSegment::marker) != later.end();
  }

  static void set_one_layer(uint8_t* field) {
    field[0] = 0;
    field[1] = 1;
  }

  // PRCL would have to be announced in CAP, and few decoders have it.
  static void keep_to_part_1(uint8_t& order) {
    if (order == static_cast<uint8_t>(Progression::kPrcl)) order = static_cast<uint8_t>(Progression::kPcrl);
  }

  void rewrite_cod(std::vector<uint8_t>& body) const {
    body[0] = (body[0] & ~(kSopFlag | kEphFlag)) | packet_markers_;
    if (order_) body[1] = static_cast<uint8_t>(*order_);
    keep_to_part_1(body[1]);
    set_one_layer(&body[2]);
    rewrite_style(body[8]);
  }

  // The causal mode decides which samples a significance pass reaches, so it must stay. The others
  // only shape the classic coder's bytes.
  void rewrite_style(uint8_t& style) const { style = (style & kVerticallyCausal) | coder_; }

  std::optional<Progression> order_;
  size_t index_bytes_;
  uint8_t coder_;
  uint8_t packet_markers_;
};

HtCapabilities capabilities_of(const Header& source) {
  const Layout& layout = *source.layout;
  HtCapabilities capabilities;
  for (const Band& band : layout.bands) {
    const TileComponent& component = layout.tile_components[band.tile_component];
    capabilities.add_subband(band.planes, component.levels - std::max(band.resolution - 1, 0),
                             component.reversible);
  }
  const std::vector<MarkerSegment>& segments = source.index.segments;
  capabilities.has_region = std::ranges::count(segments, kRgn, &MarkerSegment::marker) > 0;
  capabilities.is_heterogeneous = segments.back().tile != MarkerSegment::kMainHeader;
  return capabilities;
}

// The classic profiles of IMF want CPRL, and its HT profile RPCL. Nothing if the source's order stays.
std::optional<Progression> order_for(const Header& source, const RecodedForm::Target& target) {
  const Profile profile = profile_of(target.profile);
  if ((profile != Profile::kImf && profile != Profile::kBroadcast) ||
      std::ranges::count(source.index.segments, kPoc, &MarkerSegment::marker) > 0)
    return std::nullopt;
  return target.coder == Coder::kHt ? Progression::kRpcl : Progression::kCprl;
}

// A tile keeps its tile-parts if it has one for each component or each resolution, as the profiles ask.
std::vector<PacketRange> divide_like(const Header& source, const Layout& layout, bool is_by_component) {
  // Profile 0 wants every tile's first part before any second, and ours go tile by tile.
  constexpr uint32_t kProfile0 = 1;
  const bool may_divide = layout.size.profile != kProfile0 || layout.tiles.size() == 1;
  std::vector<PacketRange> parts;
  for (uint32_t tile = 0; tile < layout.tiles.size(); ++tile) {
    const size_t first = parts.size();
    const size_t wanted =
        is_by_component ? layout.size.canvas.components.size()
                        : std::ranges::equal_range(source.index.tile_parts, tile, {}, &TilePart::tile).size();
    for (const TileDivision division :
         {TileDivision::kByComponent, TileDivision::kByResolution, TileDivision::kNone}) {
      parts.resize(first);
      divide_tile(layout, tile, division, parts);
      if (may_divide && parts.size() - first == wanted && wanted <= kMostParts) break;
    }
  }
  return parts;
}

}  // namespace

bool is_coded_with(const Layout& layout, Coder coder) {
  const bool is_ht = coder == Coder::kHt;
  return ((layout.size.rsiz & kHtRsiz) != 0) == is_ht &&
         std::ranges::all_of(layout.bands, [&](const Band& band) {
           return (band.block_style & (kHighThroughput | kMixed)) == (is_ht ? kHighThroughput : 0);
         });
}

RecodedForm::RecodedForm(const Header& source, const ColourHint& hint, const Target& target,
                         HeaderReader& layouts)
    : tile_headers(source.layout->tiles.size()),
      tlm(source.index.has_tile_part_lengths),
      plt(source.index.has_packet_lengths) {
  if (const int planes = std::ranges::max(source.layout->bands, {}, &Band::planes).planes;
      planes > kMaxWrittenPlanes)
    fail(StatusCode::kUnsupported, "a subband has ", planes, " bit-planes; at most ", kMaxWrittenPlanes,
         " can be written");
  const bool to_ht = target.coder == Coder::kHt;
  const std::vector<MarkerSegment>& segments = source.index.segments;
  const std::optional<Progression> order = order_for(source, target);
  const SegmentRewriter rewriter(*source.layout, to_ht, order);
  const auto segments_of = [&](int tile) {
    return std::ranges::equal_range(segments, tile, {}, &MarkerSegment::tile);
  };
  ByteWriter out(main_header);
  out.u16(kSoc).segment(
      kSiz, [&] { out.u16(to_ht ? kHtRsiz : target.profile).bytes(segments.front().body.subspan(2)); });
  if (to_ht) capabilities_of(source).write(out);
  if (to_ht && target.profile != 0) out.segment(kCpf, [&] { out.u16(target.profile + 1); });
  rewriter.write(segments_of(MarkerSegment::kMainHeader), out);

  // The geometry is read back from the headers, so the two cannot disagree.
  std::vector<uint8_t> skeleton = main_header;
  ByteWriter all(skeleton);
  for (size_t tile = 0; tile < tile_headers.size(); ++tile) {
    ByteWriter own(tile_headers[tile]);
    rewriter.write(segments_of(static_cast<int>(tile)), own);
    if (tile > 0 && tile_headers[tile].empty()) continue;
    all.segment(kSot, [&] { all.u16(tile).u32(kSotBytes + tile_headers[tile].size() + 2).u16(1); });
    all.bytes(tile_headers[tile]).u16(kSod);
  }
  layout = layouts.read(skeleton, limits::kMaxPixels).layout;
  parts = divide_like(source, *layout, order == Progression::kCprl);

  out.bytes(wrapping.emplace(source, hint, layout, target.container).colour_comment);
  for (const MarkerSegment& remark : source.index.remarks) {
    if (remark.tile >= std::ssize(tile_headers)) continue;
    ByteWriter own(remark.tile == MarkerSegment::kMainHeader ? main_header : tile_headers[remark.tile]);
    own.segment(remark.marker, [&] { own.bytes(remark.body); });
  }
}

FrameOutline RecodedForm::outline() const {
  return {.layout = layout.get(),
          .parts = parts,
          .main_header = main_header,
          .tile_headers = tile_headers,
          .leading_boxes = wrapping->leading_boxes,
          .trailing_boxes = wrapping->trailing_boxes,
          .has_box = wrapping->container != Container::kCodestream,
          .tlm = tlm,
          .plt = plt,
          .sop = layout->main_uses_sop,
          .eph = layout->main_uses_eph};
}

std::vector<uint8_t> rewrap(const Header& source, const Wrapping& wrapping) {
  const Bytes codestream = source.boxes.codestream;
  // The comment goes behind SIZ, and CAP and CPF, which must follow that at once.
  const auto is_leading = [](const MarkerSegment& s) {
    return s.marker == kSiz || s.marker == kCap || s.marker == kCpf;
  };
  const Bytes last_leading = (std::ranges::find_if_not(source.index.segments, is_leading) - 1)->body;
  const size_t place = last_leading.data() + last_leading.size() - codestream.data();
  std::vector<uint8_t> bytes = wrapping.leading_boxes;
  ByteWriter out(bytes);
  const auto write = [&] {
    out.bytes(codestream.first(place)).bytes(wrapping.colour_comment).bytes(codestream.subspan(place));
  };
  wrapping.container == Container::kCodestream ? write() : out.box("jp2c", write);
  out.bytes(wrapping.trailing_boxes);
  return bytes;
}

}  // namespace j2kcuda
