#include "formats/j2k/packets/packets.h"

#include <algorithm>
#include <span>
#include <utility>

#include "formats/j2k/markers.h"
#include "formats/j2k/packets/segment_lengths.h"
#include "io/byte_reader.h"

namespace j2kcuda {
namespace {

constexpr int kMaxLengthBits = 40;
constexpr int kMaxPasses = 255;

// T.800 table B.4.
int read_pass_count(HeaderBits& in) {
  // The code is a row of fields, each of which is all ones unless it is the last.
  const uint32_t bits = in.peek();
  const auto [length, first] = bits < 0x80000000U   ? std::pair{1, 1}
                               : bits < 0xC0000000U ? std::pair{2, 0}
                               : bits < 0xF0000000U ? std::pair{4, 3 - 0b1100}
                               : bits < 0xFF800000U ? std::pair{9, 6 - 0b1111'00000}
                                                    : std::pair{16, 37 - 0b1111'11111'0000000};
  in.skip(length);
  return first + static_cast<int>(bits >> (32 - length));
}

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

  // Returns what is wrong with the packet, or null. Flattened, so that the bit reader stays in registers.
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
    return read_body(first_piece, packet.layer < max_layers_);
  }

  const char* read_header(HeaderBits& in, const Packet& packet) {
    const Precinct& precinct = layout_.precincts[packet.precinct];
    for (const PrecinctBand& part :
         std::span(layout_.precinct_bands).subspan(precinct.first_band, precinct.bands)) {
      const Band& band = layout_.bands[part.band];
      TagTreeShape tree(part.columns, part.rows);
      TagNode* inclusion = &out_.inclusion_nodes[part.first_node];
      TagNode* missing = &out_.missing_plane_nodes[part.first_node];
      for (uint32_t y = 0; y < part.rows; ++y) {
        tree.go_to_row(y);
        uint32_t* slots =
            &out_.block_slots[band.first_block + (part.row + y) * band.grid.width() + part.column];
        for (uint32_t x = 0; x < part.columns; ++x) {
          if (slots[x] != 0) {
            if (in.bit() == 0) continue;
          } else {
            const auto [first_layer, level] = tree.decode(inclusion, x, packet.layer + 1, in);
            if (first_layer > packet.layer) {
              x |= (1U << level) - 1;
              continue;
            }
            const uint32_t missing_planes = tree.decode(missing, x, band.planes + 1U, in).value;
            if (missing_planes > band.planes) return "a block lacks more bit-planes than its subband has";
            CodedBlock& block = out_.blocks.emplace_back();
            block.band = part.band;
            block.column = part.column + x;
            block.row = part.row + y;
            block.missing_planes = static_cast<uint16_t>(missing_planes);
            block.coder =
                (band.block_style & kHighThroughput) != 0 ? BlockCoder::kPlaceholders : BlockCoder::kClassic;
            slots[x] = static_cast<uint32_t>(out_.blocks.size());
          }
          if (const char* fault = read_lengths(in, slots[x] - 1, band.block_style)) return fault;
        }
      }
    }
    return nullptr;
  }

  // Until the body is read, a new piece's `next` holds the index of its block.
  const char* read_lengths(HeaderBits& in, uint32_t block_index, uint8_t style) {
    CodedBlock& block = out_.blocks[block_index];
    int new_passes = read_pass_count(in);
    if (block.passes + new_passes > kMaxPasses) return "a block has too many coding passes";
    block.length_bits = static_cast<uint8_t>(block.length_bits + in.run_of<1>(kMaxLengthBits));
    if (block.length_bits > kMaxLengthBits) return "a length field is too wide";
    while (new_passes > 0) {
      const SegmentLength segment = read_segment_length(in, block, style, new_passes);
      if (segment.fault != nullptr) return segment.fault;
      Piece& piece = out_.pieces.emplace_back();
      piece.length = static_cast<uint32_t>(std::min<uint64_t>(segment.bytes, UINT32_MAX));
      piece.next = block_index;
      piece.first_pass = block.passes;
      piece.passes = static_cast<uint8_t>(segment.passes);
      block.passes = static_cast<uint8_t>(block.passes + segment.passes);
      new_passes -= segment.passes;
    }
    return nullptr;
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
  out.inclusion_nodes.assign(layout.tree_nodes, 0);
  out.missing_plane_nodes.assign(layout.tree_nodes, 0);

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
