// Post-compression rate-distortion optimisation (PCRD): the truncation point of each block in each layer.
// Every block keeps the points of its convex hull whose slope passes one threshold, which gives the least
// error for the bytes.
//
// A Team is the threads that do a frame together: one on the host, and a thread block on the device.
#pragma once

#include "stages/blocks/encoding.h"
#include "stages/blocks/mq_encoder.h"
#include "stages/blocks/survey.h"

namespace j2kcuda {

// Gives each pass the fewest bytes that decode it. What serves a later pass serves an earlier one.
J2K_STAGE int find_truncation_lengths(const EncodeView& view) {
  const BlockRecord whole = view.whole();
  int length = whole.bytes;
  for (int pass = whole.passes - 1; pass >= 0; --pass) {
    length = shortest_truncation(view.marks[pass], view.slot, length);
    view.points[pass].record = {static_cast<uint16_t>(length), static_cast<uint8_t>(pass + 1), whole.planes};
  }
  return whole.passes;
}

// A block's bytes, with an estimate of its share of the packet headers.
J2K_STAGE uint32_t cost_of(const EncodeTables& tables, BlockRecord record) {
  if (record.passes == 0 || (tables.high_throughput && record.bytes == 0)) return 0;
  return record.bytes + (record.bytes < 128 ? 2 : 3) + (record.passes > 5 ? 1 : 0) +
         clamp_to(tables.layers - 1, 0, static_cast<int>(record.passes));
}

// Replaces a block's points by its hull.
J2K_STAGE void build_hull(const EncodeView& view, uint32_t index) {
  RatePoint* points = view.points;
  const int count = view.tables.high_throughput ? *view.point_count : find_truncation_lengths(view);
  for (int i = 0; view.tables.high_throughput && i < count / 2; ++i) {
    const RatePoint low = points[i];
    points[i] = points[count - 1 - i];
    points[count - 1 - i] = low;
  }
  const uint32_t assumed = is_estimated(view, index) ? assumed_step_bytes(view) : 0;
  int kept = 0;
  float gain = 0;
  for (int i = 0; i < count; ++i) {
    const BlockRecord record = points[i].record;
    const uint32_t cost = cost_of(view.tables, record) + (i + 1) * assumed;
    gain += points[i].gain * view.block.weight;
    if (gain <= 0) continue;
    const auto key = [&] {
      const float slope = gain / static_cast<float>(cost - (kept > 0 ? points[kept - 1].cost : 0));
      // The low bits set like blocks apart, so that a threshold can fall between them.
      return (bits_of(slope) & ~0xFFFU) | index * 0x9E3779B1U >> 20;
    };
    while (kept > 0 && (cost <= points[kept - 1].cost || key() >= points[kept - 1].key))
      gain += points[--kept].gain;
    points[kept] = {gain, key(), record, cost};
    ++kept;
    gain = 0;
  }
  for (int i = 0; assumed > 0 && i < kept; ++i) points[i].cost = cost_of(view.tables, points[i].record);
  *view.point_count = static_cast<uint8_t>(kept);
}

struct RateRoom {
  static constexpr int kBuckets = 256;
  uint32_t sums[kBuckets];
  uint32_t is_over[kBuckets];  // A sum may wrap once it has passed the budget.
};

template <class Team>
class RateDecision {
 public:
  J2K_STAGE RateDecision(Workspace frame, Team team, RateRoom& room, int round)
      : frame_(frame), tables_(encode_tables(frame)), team_(team), room_(room), round_(round) {}

  // Ahead of a round of classic coding, or of all HT coding.
  J2K_STAGE void choose_planes() {
    if (round_ > 0) {
      add_up([](const EncodeView& view, uint32_t) {
        return *view.point_count > 0 ? view.points[*view.point_count - 1].cost : 0;
      });
    }
    if (team_.index() != 0) return;
    tables_.coded_plane = tables_.report.lowest_plane;
    tables_.report.lowest_plane =
        round_ == 0 ? first_lowest_plane(tables_) : next_lowest_plane(tables_, round_, room_.sums);
  }

  // For the blocks of this round of HT coding and of later ones; classic blocks count as in the last.
  J2K_STAGE void run() {
    const uint32_t for_quality = tables_.allowed_error > 0 ? threshold_for_error() : 0;
    for (int c = 0; c < kCappedComponents; ++c)
      floors_[c] = larger(for_quality, threshold_for_bytes(tables_.budgets.components[c], c));
    uint32_t threshold = threshold_for_bytes(budget_left(), kAllComponents);
    if (EncodeReport& report = tables_.report; team_.index() == 0 && threshold > 0) {
      report.budget_binds = 1;
      if (round_ == 0) report.first_threshold = threshold;
      report.highest_threshold = larger(report.highest_threshold, threshold);
    }
    const int last = tables_.layers - 1;
    // Lossless needs even the passes that remove no error.
    if (!tables_.reversible) record_layer(last, threshold);
    // Each layer before it has half the bytes of the next.
    const uint32_t total = last > 0 ? bytes_at(threshold) : 0;
    for (int layer = last - 1; layer >= 0; --layer) {
      threshold = larger(threshold, threshold_for_bytes(total >> (last - layer), kAllComponents));
      record_layer(layer, threshold);
    }
  }

 private:
  static constexpr int kAllComponents = -1;

  [[nodiscard]] J2K_STAGE bool is_done(uint32_t index) const {
    return round_of_block(tables_, index) < round_;
  }

  // Leaves each component's sum of its blocks' costs in the room.
  template <class CostOf>
  J2K_STAGE void add_up(CostOf cost_of_block) {
    clear_room();
    for (uint32_t index = team_.index(); index < tables_.blocks.count; index += team_.size()) {
      const EncodeView view(frame_, index);
      if (const uint32_t cost = cost_of_block(view, index); cost > 0)
        team_.add(room_.sums[view.block.component], cost);
    }
    team_.sync();
  }

  J2K_STAGE uint32_t budget_left() {
    uint32_t left = tables_.budgets.frame;
    if (!tables_.budgets.may_estimate || round_ == 0) return left;
    add_up([&](const EncodeView& view, uint32_t index) {
      return is_done(index) ? cost_of(tables_, view.whole()) : 0;
    });
    for (int c = 0; c < kCappedComponents; ++c) left -= room_.sums[c] < left ? room_.sums[c] : left;
    return left;
  }

  // Calls visit(point, its own bytes) for the points that no floor has ruled out.
  template <class Visit>
  J2K_STAGE void for_each_point(int component, Visit visit) const {
    for (uint32_t index = team_.index(); index < tables_.blocks.count; index += team_.size()) {
      if (is_done(index)) continue;
      const EncodeView view(frame_, index);
      if (component != kAllComponents && view.block.component != component) continue;
      uint32_t cost = 0;
      for (int i = 0, count = *view.point_count;
           i < count && view.points[i].key >= floors_[view.block.component]; ++i) {
        if (view.points[i].cost > cost) visit(view.points[i], view.points[i].cost - cost);
        cost = view.points[i].cost;
      }
    }
  }

  J2K_STAGE void clear_room() {
    team_.sync();
    for (uint32_t i = team_.index(); i < RateRoom::kBuckets; i += team_.size())
      room_.sums[i] = room_.is_over[i] = 0;
    team_.sync();
  }

  // Takes items from the highest key down while their weights fit, a byte of the key at a time, and
  // returns one more than the first key that does not; 0 if all do. `items` calls back with each key and
  // weight.
  template <class Items>
  J2K_STAGE uint32_t select(uint32_t budget, Items items) {
    uint32_t found = 0;
    for (int shift = 24; shift >= 0; shift -= 8) {
      clear_room();
      items([&](uint32_t key, uint32_t weight) {
        if ((key ^ found) >> shift >> 8 != 0) return;
        const uint32_t bucket = key >> shift & 255;
        if (team_.add(room_.sums[bucket], weight) + weight > budget) team_.mark(room_.is_over[bucket]);
      });
      team_.sync();
      int bucket = RateRoom::kBuckets - 1;
      for (; bucket >= 0 && room_.is_over[bucket] == 0 && room_.sums[bucket] <= budget; --bucket)
        budget -= room_.sums[bucket];
      if (bucket < 0) return 0;
      found |= static_cast<uint32_t>(bucket) << shift;
    }
    return found + 1;
  }

  J2K_STAGE uint32_t threshold_for_bytes(uint32_t budget, int component) {
    if (budget == kNoBudget) return 0;
    return select(budget, [&](auto add) {
      for_each_point(component, [&](const RatePoint& point, uint32_t bytes) { add(point.key, bytes); });
    });
  }

  // Leaves points out from the lowest slope up, while the error allows.
  J2K_STAGE uint32_t threshold_for_error() {
    constexpr uint32_t kTop = 0x7FFFFFFF;
    constexpr float kAllowed = 1 << 28;
    const float scale = kAllowed / tables_.allowed_error;
    return kTop + 1 - select(static_cast<uint32_t>(kAllowed), [&](auto add) {
             for_each_point(kAllComponents, [&](const RatePoint& point, uint32_t) {
               add(kTop - point.key, static_cast<uint32_t>(clamp_to(point.gain * scale, 0.0F, 2 * kAllowed)));
             });
           });
  }

  J2K_STAGE uint32_t bytes_at(uint32_t threshold) {
    clear_room();
    uint32_t own = 0;
    for_each_point(kAllComponents, [&](const RatePoint& point, uint32_t bytes) {
      own += point.key >= threshold ? bytes : 0;
    });
    team_.add(room_.sums[0], own);
    team_.sync();
    return room_.sums[0];
  }

  J2K_STAGE void record_layer(int layer, uint32_t threshold) const {
    for (uint32_t index = team_.index(); index < tables_.blocks.count; index += team_.size()) {
      if (is_done(index)) continue;
      const EncodeView view(frame_, index);
      int kept = 0;
      while (kept < *view.point_count &&
             view.points[kept].key >= larger(threshold, floors_[view.block.component]))
        ++kept;
      view.records[layer] = kept > 0 ? view.points[kept - 1].record : BlockRecord{};
    }
  }

  Workspace frame_;
  EncodeTables& tables_;
  Team team_;
  RateRoom& room_;
  int round_;
  uint32_t floors_[kCappedComponents] = {};
};

J2K_STAGE void send_report(EncodeTables& tables, uint32_t bytes) {
  tables.report.bytes = bytes;
  *tables.host_report = tables.report;
}

}  // namespace j2kcuda
