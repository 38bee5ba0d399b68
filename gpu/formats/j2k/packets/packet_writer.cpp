#include "formats/j2k/packets/packet_writer.h"

#include <algorithm>

#include "formats/j2k/packets/tag_tree.h"

namespace j2kcuda {
namespace {

constexpr uint8_t kNever = 254;
constexpr int kWidestSlackField = 24;

// Most significant bit first; the byte after 0xFF holds seven bits. The room must be enough.
class BitWriter {
 public:
  explicit BitWriter(uint8_t* out) : out_(out) {}

  // At most 32.
  void put(uint32_t bits, int count) {
    pending_ = pending_ << count | bits;
    count_ += count;
    if (count_ >= 32) flush();
  }

  // `zeros` of any number, then a one if `is_ended`.
  void put_run(int zeros, int is_ended) {
    for (; zeros > 31; zeros -= 31) put(0, 31);
    put(is_ended, zeros + is_ended);
  }

  uint8_t* finish() {
    flush();
    if (count_ > 0 || size_ == 7) put(0, size_ - count_);
    flush();
    return out_;
  }

 private:
  void flush() {
    while (count_ >= size_) {
      count_ -= size_;
      const auto byte = static_cast<uint8_t>(pending_ >> count_ & ((1U << size_) - 1));
      *out_++ = byte;
      size_ = byte == 0xFF ? 7 : 8;
    }
  }

  uint8_t* out_;
  uint64_t pending_ = 0;
  int count_ = 0;
  int size_ = 8;
};

// Table B.4.
void put_pass_count(BitWriter& out, int passes) {
  passes == 1   ? out.put(0, 1)
  : passes == 2 ? out.put(0b10, 2)
  : passes < 6  ? out.put(0b1100 + passes - 3, 4)
  : passes < 37 ? out.put(0b1111'00000 + passes - 6, 9)
                : out.put(0b1111'11111'0000000 + passes - 37, 16);
}

}  // namespace

class PacketWriter::Frame {
 public:
  Frame(const Layout& layout, CodedBlocks blocks, PacketWriter& writer)
      : layout_(layout), blocks_(blocks), w_(writer) {}

  void place_blocks() {
    if (blocks_.offsets != nullptr) return;
    w_.offsets_.resize(layout_.blocks);
    blocks_.offsets = w_.offsets_.data();
    uint32_t offset = 0;
    for (uint32_t block = 0; block < layout_.blocks; ++block) {
      w_.offsets_[block] = offset;
      offset += records_of(block)[layout_.layers - 1].bytes;
    }
  }

  // Sets the leaves of a precinct's two trees, and each other node to the least below it.
  void plant_trees(const PrecinctBand& part) {
    const Band& band = layout_.bands[part.band];
    TagTreeShape tree(part.columns, part.rows);
    Node* inclusion = &w_.inclusion_[part.first_node];
    Node* missing = &w_.missing_planes_[part.first_node];
    for (uint32_t y = 0; y < part.rows; ++y) {
      tree.go_to_row(y);
      for (uint32_t x = 0; x < part.columns; ++x) {
        const BlockRecord* records = records_of(block_at(part, x, y));
        const BlockRecord whole = records[layout_.layers - 1];
        if (whole.passes == 0) continue;
        uint8_t layer = 0;
        while (records[layer].passes == 0) ++layer;
        lower(tree, inclusion, x, layer);
        lower(tree, missing, x, static_cast<uint8_t>(band.planes - whole.planes));
      }
    }
  }

  J2K_HOT void write_packet(const Packet& packet, int slack) {
    constexpr size_t kMostBytesForABlock = 24 + kMaxWrittenPlanes / 7;
    const Precinct& precinct = layout_.precincts[packet.precinct];
    const std::span parts = std::span(layout_.precinct_bands).subspan(precinct.first_band, precinct.bands);
    size_t room = 2;
    bool has_blocks = false;
    for (const PrecinctBand& part : parts) {
      room += kMostBytesForABlock * part.columns * part.rows;
      has_blocks |=
          w_.inclusion_[part.first_node + TagTreeShape(part.columns, part.rows).nodes() - 1].value <=
          packet.layer;
    }
    if (w_.headers.size() < header_end_ + room) w_.headers.resize(2 * (header_end_ + room));
    BitWriter out(&w_.headers[header_end_]);
    out.put(has_blocks ? 1 : 0, 1);
    body_bytes_ = 0;
    for (const PrecinctBand& part : has_blocks ? parts : parts.first(0))
      write_band(out, part, static_cast<int>(packet.layer), slack);
    end_run();
    header_end_ = static_cast<uint32_t>(out.finish() - w_.headers.data());
    w_.packets.push_back({header_end_, static_cast<uint32_t>(w_.runs.size()), body_bytes_});
  }

 private:
  [[nodiscard]] const BlockRecord* records_of(uint32_t block) const {
    return blocks_.records + size_t{block} * layout_.layers;
  }

  [[nodiscard]] uint32_t block_at(const PrecinctBand& part, uint32_t x, uint32_t y) const {
    const Band& band = layout_.bands[part.band];
    return static_cast<uint32_t>(band.first_block + (part.row + y) * (band.grid.x1 - band.grid.x0) +
                                 part.column + x);
  }

  static void lower(const TagTreeShape& tree, Node* nodes, uint32_t x, uint8_t value) {
    for (int level = 0; level < tree.levels() && nodes[tree.node(level, x)].value > value; ++level)
      nodes[tree.node(level, x)].value = value;
  }

  // Tells the reader a leaf's value, or that it is not below the threshold.
  static void put_leaf(BitWriter& out, const TagTreeShape& tree, Node* nodes, uint32_t x, int threshold) {
    int level = 1;
    int bound = 0;
    for (; level < tree.levels(); ++level) {
      const Node node = nodes[tree.node(level, x)];
      if (node.sent <= node.value && node.sent < threshold) continue;
      bound = std::min(node.sent, node.value);
      break;
    }
    while (--level >= 0 && bound < threshold) {
      Node& node = nodes[tree.node(level, x)];
      const int reached = std::min<int>(node.value, threshold);
      const int is_known = node.value < threshold ? 1 : 0;
      out.put_run(reached - std::max<int>(bound, node.sent), is_known);
      node.sent = static_cast<uint8_t>(reached + is_known);
      bound = reached;
    }
  }

  void write_band(BitWriter& out, const PrecinctBand& part, int layer, int& slack) {
    TagTreeShape tree(part.columns, part.rows);
    for (uint32_t y = 0; y < part.rows; ++y) {
      tree.go_to_row(y);
      const uint32_t first = block_at(part, 0, y);
      for (uint32_t x = 0; x < part.columns; ++x) {
        const BlockRecord* records = records_of(first + x);
        const BlockRecord before = layer > 0 ? records[layer - 1] : BlockRecord{};
        const int passes = records[layer].passes - before.passes;
        before.passes > 0 ? out.put(passes > 0 ? 1 : 0, 1)
                          : put_leaf(out, tree, &w_.inclusion_[part.first_node], x, layer + 1);
        if (passes == 0) continue;
        if (before.passes == 0) put_leaf(out, tree, &w_.missing_planes_[part.first_node], x, kNever);
        put_pass_count(out, passes);
        const auto bytes = static_cast<uint32_t>(records[layer].bytes - before.bytes);
        uint8_t& length_bits = w_.length_bits_[first + x];
        if (blocks_.cleanup_bytes != nullptr && passes > 1) {
          put_ht_lengths(out, length_bits, passes, blocks_.cleanup_bytes[first + x], bytes, slack);
        } else {
          put_length(out, length_bits, passes, bytes, width_of(bytes), slack);
        }
        add_body(blocks_.bodies + blocks_.offsets[first + x] + before.bytes, bytes);
      }
    }
  }

  // B.10.7.1. Four more bits of width cost a byte.
  static void put_length(BitWriter& out, uint8_t& length_bits, int passes, uint32_t bytes, int least_width,
                         int& slack) {
    const int width = length_bits + width_of(passes) - 1;
    int more = std::max(least_width - width, 0);
    for (; slack > 0 && width + more + 4 <= kWidestSlackField; --slack) more += 4;
    out.put((2U << more) - 2, more + 1);
    out.put(bytes, width + more);
    length_bits = static_cast<uint8_t>(length_bits + more);
  }

  // The cleanup and the refinement segment each have a length, and share one change of width (T.814 B.3).
  static void put_ht_lengths(BitWriter& out, uint8_t& length_bits, int passes, uint32_t cleanup,
                             uint32_t bytes, int& slack) {
    const uint32_t refinement = bytes - cleanup;
    const int for_passes = passes - 2;
    put_length(out, length_bits, 1, cleanup, std::max(width_of(cleanup), width_of(refinement) - for_passes),
               slack);
    out.put(refinement, length_bits + for_passes);
  }

  void add_body(const uint8_t* data, uint32_t bytes) {
    if (data != run_end_) {
      end_run();
      run_begin_ = data;
    }
    run_end_ = data + bytes;
    body_bytes_ += bytes;
  }

  void end_run() {
    if (run_begin_ != run_end_) w_.runs.emplace_back(run_begin_, run_end_);
    run_begin_ = run_end_;
  }

  const Layout& layout_;
  CodedBlocks blocks_;
  PacketWriter& w_;
  uint32_t header_end_ = 0;
  uint32_t body_bytes_ = 0;
  const uint8_t* run_begin_ = nullptr;
  const uint8_t* run_end_ = nullptr;
};

void PacketWriter::write(const Layout& layout, CodedBlocks blocks, int slack) {
  packets.clear();
  runs.clear();
  length_bits_.assign(layout.blocks, 3);
  inclusion_.assign(layout.tree_nodes, {kNever, 0});
  missing_planes_.assign(layout.tree_nodes, {kNever, 0});
  Frame frame(layout, blocks, *this);
  frame.place_blocks();
  for (const PrecinctBand& part : layout.precinct_bands) frame.plant_trees(part);
  for (const Packet& packet : layout.packets) frame.write_packet(packet, slack);
}

}  // namespace j2kcuda
