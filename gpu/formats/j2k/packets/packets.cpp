#include "formats/j2k/packets/packets.h"

#include <algorithm>
#include <span>
#include <utility>

#include "formats/j2k/markers.h"
#include "formats/j2k/packets/band_header.h"
#include "io/byte_reader.h"

namespace j2kcuda {
namespace {

bool skip_marker(Bytes& bytes, uint32_t marker, size_t length) {
  if (bytes.size() < length || big_endian_16(bytes.data()) != marker) return false;
  bytes = bytes.subspan(length);
  return true;
}

bool is_padding(Bytes bytes) {
  return std::ranges::all_of(bytes, [](uint8_t byte) { return byte == 0 || byte == 0xFF; });
}

class TileReader {
 public:
  TileReader(const Layout& layout, const CodestreamIndex& index, uint32_t max_layers, FramePackets& out)
      : layout_(layout), index_(index), max_layers_(max_layers), out_(out) {}

  void read(uint32_t tile_index, std::span<const TilePart> parts) {
    if (parts.empty()) return note_damage(tile_index, " is missing");
    const Tile& tile = layout_.tiles[tile_index];
    const bool lacks_parts =
        std::ranges::any_of(parts, [&](const TilePart& p) { return p.declared_parts > parts.size(); });
    const bool may_be_cut = !index_.has_end_marker || parts.back().cut || lacks_parts;
    open(parts);
    for (const Packet& packet : std::span(layout_.packets).subspan(tile.first_packet, tile.packets)) {
      // An encoder may leave out a tile's last packets.
      const bool has_data = find_data();
      if (!has_data && !may_be_cut) return;
      const char* fault = has_data ? read_packet(tile, packet) : "the data ends before it";
      if (fault == nullptr) continue;
      const Precinct& precinct = layout_.precincts[packet.precinct];
      return note_damage(tile_index,
                         concat(", component ", precinct.component, ", resolution ", precinct.resolution,
                                ", layer ", packet.layer, ": bad packet: ", fault));
    }
    if (!is_padding(body_) && !cut_)
      note_damage(tile_index, concat(": ", body_.size(), " bytes follow its last packet"));
  }

  void note_damage(uint32_t tile, const std::string& what) {
    if (out_.damage.empty()) out_.damage = concat("tile ", tile, what);
  }

 private:
  void open(std::span<const TilePart> parts) {
    parts_ = parts;
    body_ = {};
    cut_ = false;
    packed_ = std::ranges::any_of(parts, &TilePart::has_packed_headers);
    out_.packed_headers.clear();
    for (const TilePart& part : parts) {
      out_.packed_headers.insert(out_.packed_headers.end(), index_.packed_headers.begin() + part.packed_begin,
                                 index_.packed_headers.begin() + part.packed_end);
    }
    packed_headers_ = out_.packed_headers;
  }

  // Packets never straddle tile-parts. Nothing after a cut tile-part can be placed.
  bool find_data() {
    while (body_.empty() && !parts_.empty() && !cut_) {
      body_ = parts_.front().body;
      cut_ = parts_.front().cut;
      parts_ = parts_.subspan(1);
    }
    return !(packed_ ? packed_headers_ : body_).empty();
  }

  // Returns what is wrong with the packet, or null.
  J2K_HOT const char* read_packet(const Tile& tile, const Packet& packet) {
    skip_marker(body_, kSop, 6);
    Bytes& headers = packed_ ? packed_headers_ : body_;
    const size_t first_piece = out_.pieces.size();
    HeaderBits in(headers);
    const char* fault = in.bit() != 0 ? read_header(in, packet) : nullptr;
    const size_t length = in.finish();
    if (length > headers.size()) fault = "its header is cut short";
    if (in.met_marker()) fault = "its header holds a marker";
    if (fault == nullptr) {
      headers = headers.subspan(length);
      if (!skip_marker(headers, kEph, 2) && tile.uses_eph) fault = "no EPH marker ends its header";
    }
    if (fault != nullptr) {
      out_.pieces.resize(first_piece);
      return fault;
    }
    prefetch_next_header(first_piece);
    return read_body(first_piece, packet.layer < max_layers_);
  }

  const char* read_header(HeaderBits& in, const Packet& packet) {
    const Precinct& precinct = layout_.precincts[packet.precinct];
    for (const PrecinctBand& part :
         std::span(layout_.precinct_bands).subspan(precinct.first_band, precinct.bands)) {
      if (const char* fault = BandHeader(layout_, part, out_).read(in, packet.layer)) return fault;
    }
    return nullptr;
  }

  // The next header lies behind this body, in memory that no cache holds yet.
  void prefetch_next_header(size_t first_piece) const {
    constexpr size_t kLine = 64;
    size_t end = 0;
    for (const Piece& piece : std::span(out_.pieces).subspan(first_piece)) end += piece.length;
    for (size_t at = end; at < std::min(end + 3 * kLine, body_.size()); at += kLine)
      __builtin_prefetch(&body_[at]);
  }

  const char* read_body(size_t first_piece, bool keep) {
    const char* fault = nullptr;
    size_t end = first_piece;
    for (; end < out_.pieces.size(); ++end) {
      Piece& piece = out_.pieces[end];
      // A pass that lacks its last bytes would decode to noise, so a cut piece is left out whole.
      if (piece.length > body_.size()) {
        fault = "its body is cut short";
        break;
      }
      piece.data = body_.data();
      body_ = body_.subspan(piece.length);
      if (!keep) continue;
      CodedBlock& block = out_.blocks[std::exchange(piece.next, Piece::kNone)];
      uint32_t& link =
          block.last_piece == Piece::kNone ? block.first_piece : out_.pieces[block.last_piece].next;
      link = block.last_piece = static_cast<uint32_t>(end);
    }
    out_.pieces.resize(keep ? end : first_piece);
    return fault;
  }

  const Layout& layout_;
  const CodestreamIndex& index_;
  const uint32_t max_layers_;
  FramePackets& out_;
  std::span<const TilePart> parts_;
  Bytes body_;
  Bytes packed_headers_;
  bool packed_ = false;
  bool cut_ = false;
};

}  // namespace

void read_packets(const Layout& layout, const CodestreamIndex& index, uint32_t max_layers, const Rect& wanted,
                  FramePackets& out) {
  out.blocks.clear();
  out.pieces.clear();
  out.damage = index.damage;
  out.block_slots.assign(layout.blocks, 0);
  out.tree_nodes.assign(layout.tree_nodes, {});

  TileReader reader(layout, index, max_layers, out);
  std::span parts(index.tile_parts);
  for (uint32_t tile = 0; tile < layout.tiles.size(); ++tile) {
    const std::span own(parts.begin(),
                        std::ranges::find_if(parts, [&](const TilePart& p) { return p.tile > tile; }));
    parts = parts.subspan(own.size());
    if (!layout.size.tile_area(tile).intersect(wanted).empty()) reader.read(tile, own);
  }
  if (!parts.empty()) reader.note_damage(parts.front().tile, " lies outside the picture");
}

}  // namespace j2kcuda
