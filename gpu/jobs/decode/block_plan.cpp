#include "jobs/decode/block_plan.h"

#include "runtime/error.h"

namespace j2kcuda {
namespace {

// A magnitude is put together in 64 bits, one of them below its last plane.
constexpr int kMaxPlanes = 62;
constexpr int kMaxExponent = 32;

class BlockPlanner {
 public:
  BlockPlanner(const Layout& layout, const FramePackets& packets, PlanePlan& planes, BlockPlan& plan,
               BlockList& list)
      : layout_(layout), packets_(packets), planes_(planes), plan_(plan), list_(list) {}

  J2K_HOT void add_blocks() {
    for (size_t i = 0; i < packets_.blocks.size();) {
      const uint32_t band = packets_.blocks[i].band;
      const uint32_t target = planes_.target_of_band[band];
      const size_t tasks_before = list_.tasks.size();
      for (; i < packets_.blocks.size() && packets_.blocks[i].band == band; ++i) {
        if (target != PlanePlan::kUnused && add_block(packets_.blocks[i], layout_.bands[band], target))
          list_.has_task[i] = 1;
      }
      if (target != PlanePlan::kUnused)
        list_.tasks_of_target[target] += static_cast<uint32_t>(list_.tasks.size() - tasks_before);
    }
    end_run();
  }

  // Each run of blocks without a task becomes one fill.
  void fill_gaps(uint32_t target) {
    const BandUse& use = planes_.uses[target];
    if (list_.tasks_of_target[target] == use.blocks.area()) return;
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
        const Rect gap = samples_of(band, {first, row, column, row + 1});
        planes_.fills.push_back({plane.offset + index_in_plane(target, gap) * bytes, plane.pitch * bytes,
                                 static_cast<uint32_t>(gap.width() * bytes),
                                 static_cast<uint32_t>(gap.height())});
      }
    }
  }

 private:
  bool add_block(const CodedBlock& block, const Band& band, uint32_t target) {
    const Rect& wanted = planes_.uses[target].blocks;
    const int64_t column = band.grid.x0 + block.column;
    const int64_t row = band.grid.y0 + block.row;
    if (block.first_piece == Piece::kNone || column < wanted.x0 || column >= wanted.x1 || row < wanted.y0 ||
        row >= wanted.y1)
      return false;

    const Rect area = samples_of(band, {column, row, column + 1, row + 1});
    BlockTask& task = list_.tasks.emplace_back();
    task.data = plan_.coded_bytes;
    task.segments = static_cast<uint32_t>(plan_.segment_lengths.size());
    task.band = target;
    task.position = static_cast<uint32_t>(index_in_plane(target, area));
    task.width = static_cast<uint16_t>(area.x1 - area.x0);
    task.height = static_cast<uint16_t>(area.y1 - area.y0);
    const bool has_passes =
        block.coder == BlockCoder::kClassic ? take_classic(block, band, task) : take_ht(block, band, task);
    has_passes ? list_.coded_lengths.push_back(plan_.coded_bytes - task.data) : list_.tasks.pop_back();
    return has_passes;
  }

  [[nodiscard, gnu::noinline]] std::string place_of(const CodedBlock& block) const {
    const Band& band = layout_.bands[block.band];
    return block_place(layout_, block.band, (band.grid.x0 + block.column) << band.block_width_log2,
                       (band.grid.y0 + block.row) << band.block_height_log2);
  }

  static Rect samples_of(const Band& band, const Rect& blocks) {
    return blocks.samples(band.block_width_log2, band.block_height_log2).intersect(band.area);
  }

  [[nodiscard]] uint64_t index_in_plane(uint32_t target, const Rect& area) const {
    const BandUse& use = planes_.uses[target];
    return (area.y0 - use.y) * planes_.targets[target].pitch + area.x0 - use.x;
  }

  [[nodiscard]] const Piece* piece_at(uint32_t index) const {
    return index == Piece::kNone ? nullptr : &packets_.pieces[index];
  }

  // Neighbouring pieces join, so a frame with one layer is copied a packet at a time.
  void append(const Piece& piece, bool starts_segment) {
    if (starts_segment) {
      plan_.segment_lengths.push_back(piece.length);
    } else {
      plan_.segment_lengths.back() += piece.length;
    }
    if (piece.data != run_end_ && !bridge_to(piece.data)) {
      end_run();
      run_begin_ = piece.data;
    }
    plan_.coded_bytes += piece.length;
    run_end_ = piece.data + piece.length;
  }

  // Takes a small gap into the first run, unless it would lie inside a block.
  bool bridge_to(const uint8_t* data) {
    constexpr ptrdiff_t kWidestGap = 1 << 16;
    BlockTask& task = list_.tasks.back();
    if (!plan_.wants_one_run || !plan_.runs.empty() || run_end_ == nullptr ||
        task.data != plan_.coded_bytes || data < run_end_ || data - run_end_ > kWidestGap)
      return false;
    task.data = plan_.coded_bytes += static_cast<uint32_t>(data - run_end_);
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

  bool take_classic(const CodedBlock& block, const Band& band, BlockTask& task) {
    const int planes = band.planes - block.missing_planes;
    check_precision(block, planes);
    const Piece& last = packets_.pieces[block.last_piece];
    const int passes = std::min(last.first_pass + last.passes, 3 * planes - 2);
    if (passes < last.first_pass + last.passes) note_too_many_passes(block);
    if (passes <= 0) return false;
    task.passes = static_cast<uint8_t>(passes);
    task.first_plane = static_cast<uint8_t>(planes - 1);
    task.style = band.block_style & ~(kHighThroughput | kMixed);
    for (const Piece* piece = piece_at(block.first_piece); piece != nullptr; piece = piece_at(piece->next)) {
      append(*piece, pass_starts_segment(task.style, piece->first_pass));
    }
    // A mixed codestream's block may turn out classic after empty passes, whose pieces cover several
    // segments.
    while ((band.block_style & kMixed) != 0 && plan_.segment_lengths.size() < task.segments + task.passes) {
      plan_.segment_lengths.push_back(0);
    }
    return true;
  }

  // Only the last HT set that has a cleanup pass counts: it holds all that the earlier ones do.
  bool take_ht(const CodedBlock& block, const Band& band, BlockTask& task) {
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
    append(*cleanup, true);
    for (const Piece* piece = piece_at(cleanup->next);
         plane > 0 && piece != nullptr && piece->first_pass < cleanup_pass + 3;
         piece = piece_at(piece->next)) {
      append(*piece, task.passes == 1);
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
  const uint8_t* run_begin_ = nullptr;
  const uint8_t* run_end_ = nullptr;
};

}  // namespace

void BlockPlan::build(const Layout& layout, const FramePackets& packets, PlanePlan& planes, BlockList& list) {
  list.tasks.clear();
  list.coded_lengths.clear();
  segment_lengths.clear();
  runs.clear();
  coded_bytes = widest_ht_block = 0;
  damage = packets.damage;
  list.has_task.assign(packets.blocks.size(), 0);
  list.tasks_of_target.assign(planes.targets.size(), 0);

  BlockPlanner planner(layout, packets, planes, *this, list);
  planner.add_blocks();
  for (uint32_t target = 0; target < planes.targets.size(); ++target) planner.fill_gaps(target);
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
