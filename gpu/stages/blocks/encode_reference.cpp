// The encoder's block stage on the host, in order.
#include <algorithm>
#include <utility>

#include "runtime/error.h"
#include "stages/blocks/rate.h"
#include "stages/blocks/scratch.h"

namespace j2kcuda {
namespace {

struct OneThread {
  static uint32_t index() { return 0; }
  static uint32_t size() { return 1; }
  static void sync() {}
  static uint32_t add(uint32_t& sum, uint32_t value) { return std::exchange(sum, sum + value); }
  static void mark(uint32_t& flag) { flag = 1; }
};

void survey(const EncodeView& view) {
  uint32_t counts[kSurveyedWidths] = {};
  for (int y = 0; y < view.block.height; y += kSurveyStep) {
    for (int x = 0; x < view.block.width; ++x)
      counts[width_of(magnitude_of(view.at(x, y)))] += std::min(kSurveyStep, view.block.height - y);
  }
  for (int plane = 0; plane < kSurveyedWidths; ++plane) {
    view.tables.surveyed_sizes[view.block.component][plane] +=
        estimate_size(counts, view.block.width * view.block.height, plane);
  }
}

}  // namespace

uint64_t group_for_encoding(std::span<const EncodeBlock> blocks, std::span<const uint8_t> planes,
                            std::span<BlockGroup> groups) {
  uint64_t scratch = 0;
  for (size_t g = 0; g < groups.size(); ++g) {
    const std::span own =
        blocks.subspan(g * kWarpSize, std::min<size_t>(kWarpSize, blocks.size() - g * kWarpSize));
    int units = 0;
    for (const EncodeBlock& block : own) units = std::max(units, classic_units(block));
    groups[g] = {scratch, static_cast<uint32_t>(g * kWarpSize), static_cast<uint8_t>(own.size()), 0,
                 static_cast<uint16_t>(units)};
    const int most = std::ranges::max(planes.subspan(g * kWarpSize, own.size()));
    scratch += kUnitBytes * (kLowestPlaneArray + std::max(most, 1)) * units * kWarpSize;
  }
  return scratch;
}

void check_no_overflow(const EncodeReport& report) {
  if (report.overflowed == 0) return;
  fail(StatusCode::kUnsupported,
       "a code-block grew far beyond the size of its samples; use coder=ht for this picture");
}

void encode_blocks_on_host(Workspace frame) {
  EncodeTables& tables = encode_tables(frame);
  const auto for_each_block = [&](auto visit) {
    for (uint32_t index = 0; index < tables.blocks.count; ++index) visit(EncodeView(frame, index), index);
  };
  RateRoom room;
  if (tables.budgets.may_skip_planes) for_each_block([](const EncodeView& view, uint32_t) { survey(view); });
  for (int round = 0; round < (tables.high_throughput ? 1 : kClassicRounds); ++round) {
    if (tables.budgets.may_skip_planes) RateDecision(frame, OneThread(), room, round).choose_planes();
    if (!has_round(tables, round)) break;
    for_each_block([&](const EncodeView& view, uint32_t index) {
      // Coding again from the start gives the same as going on.
      if (!tables.high_throughput) encode_classic_block(view, static_cast<int>(tables.report.lowest_plane));
      if (tables.weighs_rates && tables.high_throughput) measure_ht_block(view, index);
      if (tables.weighs_rates) build_hull(view, index);
    });
  }
  for (int round = tables.budgets.may_estimate ? 0 : kLastHtRound; round <= kLastHtRound; ++round) {
    if (tables.weighs_rates) RateDecision(frame, OneThread(), room, round).run();
    for_each_block([&](const EncodeView& view, uint32_t index) {
      if (tables.high_throughput && round_of_block(tables, index) == round) encode_ht_block(view);
    });
  }
  if (tables.high_throughput && tables.has_refinement)
    for_each_block([](const EncodeView& view, uint32_t) { refine_ht_block(view); });
  auto* const bodies = frame.at<uint8_t>(tables.bodies);
  uint8_t* end = bodies;
  for_each_block(
      [&](const EncodeView& view, uint32_t) { end = std::copy_n(view.slot, view.whole().bytes, end); });
  send_report(tables, static_cast<uint32_t>(end - bodies));
}

}  // namespace j2kcuda
