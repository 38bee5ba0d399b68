#include "jobs/decode/block_plan.h"

#include <utility>

#include "runtime/error.h"

namespace j2kcuda {
namespace {

// A magnitude is put together in 64 bits, one of them below its last plane.
constexpr int kMaxPlanes = 62;
constexpr int kMaxExponent = 32;

// A subband's blocks along one axis, numbered from the first of its grid.
class BlockAxis {
 public:
  BlockAxis(const Band& band, const BandUse& use, bool is_across)
      : first_wanted_(
            static_cast<uint32_t>(is_across ? use.blocks.x0 - band.grid.x0 : use.blocks.y0 - band.grid.y0)),
        wanted_(static_cast<uint32_t>(is_across ? use.blocks.width() : use.blocks.height())),
        size_log2_(is_across ? band.block_width_log2 : band.block_height_log2),
        origin_(is_across ? (band.grid.x0 << size_log2_) - use.x : (band.grid.y0 << size_log2_) - use.y),
        begin_(is_across ? band.area.x0 - use.x : band.area.y0 - use.y),
        end_(is_across ? band.area.x1 - use.x : band.area.y1 - use.y) {}

  [[nodiscard]] bool wants(uint32_t block) const { return block - first_wanted_ < wanted_; }

  // Its first sample in the plane, and how many it has.
  [[nodiscard]] std::pair<uint32_t, uint32_t> samples_of(int64_t block) const {
    const int64_t first = std::max(origin_ + (block << size_log2_), begin_);
    return {first, std::min(origin_ + ((block + 1) << size_log2_), end_) - first};
  }

 private:
  uint32_t first_wanted_;
  uint32_t wanted_;
  int size_log2_;
  int64_t origin_;  // These are in the plane's coordinates.
  int64_t begin_;
  int64_t end_;
};

// What the blocks of a subband share. These are copies, since after each store of a byte the compiler would
// follow references anew.
struct Subband {
  Subband(const Band& band, const PlanePlan& plan, uint32_t index)
      : columns(band, plan.uses[index], true),
        rows(band, plan.uses[index], false),
        map(plan.uses[index].map),
        target(index),
        pitch(plan.targets[index].pitch),
        planes(band.planes),
        block_style(band.block_style),
        map_bit(static_cast<uint8_t>(1 << band.orientation)) {}

  BlockAxis columns;
  BlockAxis rows;
  BlockMap map;
  uint32_t target;
  uint32_t pitch;
  int planes;
  uint8_t block_style;
  uint8_t map_bit;
};

class BlockPlanner {
 public:
  BlockPlanner(const Layout& layout, const FramePackets& packets, PlanePlan& planes, BlockPlan& plan,
               BlockList& list)
      : layout_(layout), packets_(packets), planes_(planes), plan_(plan), list_(list) {}

  J2K_HOT void add_blocks() {
    const std::span blocks(packets_.blocks);
    uint8_t* const has_task = list_.has_task.data();
    BlockTask* task = list_.tasks.data();
    uint32_t* coded_length = list_.coded_lengths.data();
    for (size_t i = 0; i < blocks.size();) {
      const uint32_t band = blocks[i].band;
      const uint32_t target = planes_.target_of_band[band];
      if (target == PlanePlan::kUnused) {
        ++i;
        continue;
      }
      const Subband subband(layout_.bands[band], planes_, target);
      const BlockTask* const first = task;
      for (; i < blocks.size() && blocks[i].band == band; ++i) {
        if (!add_block(blocks[i], subband, *task)) continue;
        *coded_length++ = coded_bytes_ - task++->data;
        has_task[i] = 1;
      }
      list_.tasks_of_target[target] += static_cast<uint32_t>(task - first);
    }
    list_.tasks.resize(task - list_.tasks.data());
    list_.coded_lengths.resize(list_.tasks.size());
    plan_.coded_bytes = coded_bytes_;
    end_run();
  }

  // Each run of blocks without a task becomes one fill.
  void fill_gaps(uint32_t target) {
    const BandUse& use = planes_.uses[target];
    const Band& band = layout_.bands[use.band];
    const BandTarget& plane = planes_.targets[target];
    const uint32_t bytes = plane.narrow != 0 ? 2 : 4;
    for (int64_t row = use.blocks.y0; row < use.blocks.y1; ++row) {
      const uint32_t* slots =
          &packets_.block_slots[band.first_block + (row - band.grid.y0) * band.grid.width()];
      const auto is_gap = [&](int64_t column) {
        const uint32_t slot = slots[column - band.grid.x0];
        return slot == 0 || list_.has_task[slot - 1] == 0;
      };
      for (int64_t column = use.blocks.x0; column < use.blocks.x1; ++column) {
        const int64_t first = column;
        while (column < use.blocks.x1 && is_gap(column)) ++column;
        if (column == first) continue;
        const Rect gap = Rect{first, row, column, row + 1}
                             .samples(band.block_width_log2, band.block_height_log2)
                             .intersect(band.area);
        const uint64_t index = (gap.y0 - use.y) * plane.pitch + gap.x0 - use.x;
        planes_.fills.push_back({plane.offset + index * bytes, plane.pitch * bytes,
                                 static_cast<uint32_t>(gap.width() * bytes),
                                 static_cast<uint32_t>(gap.height())});
      }
    }
  }

 private:
  bool add_block(const CodedBlock& block, const Subband& band, BlockTask& task) {
    if (block.first_piece == Piece::kNone || !band.columns.wants(block.column) || !band.rows.wants(block.row))
      return false;
    const auto [x, width] = band.columns.samples_of(block.column);
    const auto [y, height] = band.rows.samples_of(block.row);
    task.data = coded_bytes_;
    task.segments = static_cast<uint32_t>(plan_.segment_lengths.size());
    task.band = band.target;
    task.position = y * band.pitch + x;
    task.width = static_cast<uint16_t>(width);
    task.height = static_cast<uint16_t>(height);
    if (!(block.coder == BlockCoder::kClassic ? take_classic(block, band, task) : take_ht(block, band, task)))
      return false;
    if (band.map.columns != 0) block_maps_[band.map.place(x, y)] |= band.map_bit;
    return true;
  }

  [[nodiscard, gnu::noinline]] std::string place_of(const CodedBlock& block) const {
    const Band& band = layout_.bands[block.band];
    return block_place(layout_, block.band, (band.grid.x0 + block.column) << band.block_width_log2,
                       (band.grid.y0 + block.row) << band.block_height_log2);
  }

  [[nodiscard]] const Piece* piece_at(uint32_t index) const {
    return index == Piece::kNone ? nullptr : &pieces_[index];
  }

  // Neighbouring pieces join, so a frame with one layer is copied a packet at a time.
  void append(const Piece& piece, bool starts_segment, BlockTask& task) {
    if (starts_segment) {
      plan_.segment_lengths.push_back(piece.length);
    } else {
      plan_.segment_lengths.back() += piece.length;
    }
    if (piece.data != run_end_ && !bridge_to(piece.data, task)) {
      end_run();
      run_begin_ = piece.data;
    }
    coded_bytes_ += piece.length;
    run_end_ = piece.data + piece.length;
  }

  // Takes a small gap into the first run, unless it would lie inside a block.
  bool bridge_to(const uint8_t* data, BlockTask& task) {
    constexpr ptrdiff_t kWidestGap = 1 << 16;
    if (!plan_.wants_one_run || !plan_.runs.empty() || run_end_ == nullptr || task.data != coded_bytes_ ||
        data < run_end_ || data - run_end_ > kWidestGap)
      return false;
    task.data = coded_bytes_ += static_cast<uint32_t>(data - run_end_);
    return true;
  }

  void end_run() {
    if (run_begin_ != run_end_) plan_.runs.emplace_back(run_begin_, run_end_);
  }

  [[gnu::cold, gnu::noinline]] void note_too_many_passes(const CodedBlock& block) {
    if (!plan_.damage.empty()) return;
    plan_.damage = concat(place_of(block), ": it has more coding passes than bit-planes");
  }

  void check_precision(const CodedBlock& block, int planes) const {
    if (planes <= kMaxPlanes) return;
    fail(StatusCode::kUnsupported, place_of(block), " has ", planes, " bit-planes; at most ", kMaxPlanes,
         " are supported");
  }

  bool take_classic(const CodedBlock& block, const Subband& band, BlockTask& task) {
    const int planes = band.planes - block.missing_planes;
    check_precision(block, planes);
    const Piece& last = pieces_[block.last_piece];
    const int passes = std::min(last.first_pass + last.passes, 3 * planes - 2);
    if (passes < last.first_pass + last.passes) note_too_many_passes(block);
    if (passes <= 0) return false;
    task.passes = static_cast<uint8_t>(passes);
    task.first_plane = static_cast<uint8_t>(planes - 1);
    task.exponent_limit = 0;
    task.style = band.block_style & ~(kHighThroughput | kMixed);
    for (const Piece* piece = piece_at(block.first_piece); piece != nullptr; piece = piece_at(piece->next)) {
      append(*piece, pass_starts_segment(task.style, piece->first_pass), task);
    }
    // A mixed codestream's block may turn out classic after empty passes, whose pieces cover several
    // segments.
    while ((band.block_style & kMixed) != 0 && plan_.segment_lengths.size() < task.segments + task.passes) {
      plan_.segment_lengths.push_back(0);
    }
    return true;
  }

  // Only the last HT set that has a cleanup pass counts: it holds all that the earlier ones do.
  bool take_ht(const CodedBlock& block, const Subband& band, BlockTask& task) {
    const Piece* cleanup = nullptr;
    for (const Piece* piece = piece_at(block.first_piece); piece != nullptr; piece = piece_at(piece->next)) {
      if (piece->length > 0 && (piece->first_pass + piece->passes) % 3 == 1) cleanup = piece;
    }
    if (cleanup == nullptr) return false;
    const int cleanup_pass = cleanup->first_pass + cleanup->passes - 1;
    const int plane = band.planes - 1 - block.missing_planes - cleanup_pass / 3;
    if (plane < 0) {
      note_too_many_passes(block);
      return false;
    }
    const int exponent_limit = std::min(band.planes + 1 - plane, kMaxExponent);
    check_precision(block, plane + exponent_limit - 1);
    task.passes = 1;
    task.first_plane = static_cast<uint8_t>(plane);
    task.exponent_limit = static_cast<uint8_t>(exponent_limit);
    task.style = band.block_style;
    append(*cleanup, true, task);
    for (const Piece* piece = piece_at(cleanup->next);
         plane > 0 && piece != nullptr && piece->first_pass < cleanup_pass + 3;
         piece = piece_at(piece->next)) {
      append(*piece, task.passes == 1, task);
      task.passes = static_cast<uint8_t>(task.passes + piece->passes);
    }
    // Refinement passes without bytes are placeholders.
    if (plan_.segment_lengths.back() == 0) task.passes = 1;
    plan_.widest_ht_block = std::max<uint32_t>(plan_.widest_ht_block, task.width);
    return true;
  }

  const Layout& layout_;
  const FramePackets& packets_;
  PlanePlan& planes_;
  BlockPlan& plan_;
  BlockList& list_;
  const Piece* const pieces_ = packets_.pieces.data();
  uint8_t* const block_maps_ = planes_.block_maps.data();
  uint32_t coded_bytes_ = 0;
  const uint8_t* run_begin_ = nullptr;
  const uint8_t* run_end_ = nullptr;
};

}  // namespace

void BlockPlan::build(const Layout& layout, const FramePackets& packets, PlanePlan& planes, BlockList& list) {
  list.tasks.resize(packets.blocks.size());
  list.coded_lengths.resize(packets.blocks.size());
  segment_lengths.clear();
  runs.clear();
  widest_ht_block = 0;
  damage = packets.damage;
  list.has_task.assign(packets.blocks.size(), 0);
  list.tasks_of_target.assign(planes.targets.size(), 0);

  BlockPlanner planner(layout, packets, planes, *this, list);
  planner.add_blocks();
  bool needs_maps = false;
  for (uint32_t target = 0; target < planes.targets.size(); ++target) {
    const BandUse& use = planes.uses[target];
    if (list.tasks_of_target[target] == use.blocks.area()) continue;
    needs_maps |= use.map.columns != 0;
    if (use.map.columns == 0) planner.fill_gaps(target);
  }
  if (!needs_maps) planes.block_maps.clear();
}

std::string block_place(const Layout& layout, uint32_t band_index, int64_t x, int64_t y) {
  constexpr const char* kOrientations[] = {"LL", "HL", "LH", "HH"};
  const Band& band = layout.bands[band_index];
  const size_t components = layout.size.canvas.components.size();
  return concat("tile ", band.tile_component / components, ", component ", band.tile_component % components,
                ", resolution ", band.resolution, ", band ", kOrientations[band.orientation], ", block ",
                (x >> band.block_width_log2) - band.grid.x0, ",",
                (y >> band.block_height_log2) - band.grid.y0);
}

}  // namespace j2kcuda
