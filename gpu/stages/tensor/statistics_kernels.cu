#include <algorithm>

#include "runtime/reduce.cuh"
#include "stages/image/sample_runs.cuh"
#include "stages/tensor/statistics.h"

namespace j2kcuda {
namespace {

// With one, three or four components, all of a strip's are in one block and share its cache lines.
constexpr uint32_t kTallyWarps = 12;
constexpr uint32_t kTallyThreads = kTallyWarps * kWarpSize;

struct Strip {
  int component;
  int columns;
  int top;
  int bottom;

  J2K_DEVICE Strip(const StatisticsTask& task, int warp)
      : component(warp % task.picture.count),
        columns(task.picture.columns(component)),
        top(warp / task.picture.count * task.strip_height >> task.picture.shift_y(component)),
        bottom(min(top + (task.strip_height >> task.picture.shift_y(component)),
                   task.picture.rows(component))) {}

  // Deals out a grid of `places` to a row among the lanes, so that none idles at a row's end.
  template <class Visit>
  J2K_DEVICE void deal(int places, Visit visit) const {
    if (places == 0) return;
    const int places_ahead = kWarpSize % places;
    const int rows_ahead = kWarpSize / places;
    for (int place = lane_index() % places, y = top + lane_index() / places; y < bottom;) {
      visit(place, y);
      place += places_ahead;
      y += rows_ahead + (place >= places ? 1 : 0);
      place -= place >= places ? places : 0;
    }
  }
};

// Samples whose bit in `counted` is clear are left out.
template <int kCount>
J2K_DEVICE void add_run(Tally& tally, const uint32_t (&samples)[kCount],
                        uint32_t counted = ~0U >> (32 - kCount)) {
  uint32_t sum = 0;
  uint64_t squares = 0;
#pragma unroll
  for (int i = 0; i < kCount; ++i) {
    if ((counted >> i & 1) == 0) continue;
    sum += samples[i];
    squares += uint64_t{samples[i]} * samples[i];
    tally.least = min(tally.least, samples[i]);
    tally.most = max(tally.most, samples[i]);
  }
  tally.count += count_ones(counted);
  tally.sum += sum;
  tally.squares += squares;
}

// Samples of one byte are taken two at a time, in the halves of a word.
template <int kStep, int kCount>
J2K_DEVICE void add_bytes(Tally& tally, const RunWords<kStep, kCount>& words, int offset) {
  constexpr int kWords = kCount * kStep / 4;
  uint32_t sums = 0;
  uint32_t squares = 0;
  uint32_t least = ~0U;
  uint32_t most = 0;
#pragma unroll
  for (int i = 0; i < kCount; i += 2) {
    const int word = i * kStep / 4;
    const int byte = i * kStep % 4;
    const uint32_t pair = pair_of_bytes(words.values[word], words.values[min(word + 1, kWords - 1)],
                                        byte + (kStep == 1 ? 0 : offset), kStep);
    sums += pair;
    squares = add_byte_products(squares, pair, pair);
    least = smaller_halves(least, pair);
    most = larger_halves(most, pair);
  }
  tally.add(Tally{kCount, (sums & 0xFFFF) + (sums >> 16), squares, min(least & 0xFFFF, least >> 16),
                  max(most & 0xFFFF, most >> 16)});
}

template <int kCount, int kStep>
J2K_DEVICE void tally_run(Step<kStep> step, const Source& source, int columns, int x, int y, Tally& tally) {
  if constexpr (kStep >= 1 && kStep <= 4) {
    if (kStep % 2 == 1 || source.bytes == 1) {
      return add_bytes<kStep, kCount>(tally, load_run<kStep, kCount>(pixel_at(source, kStep, x, y)),
                                      offset_in_pixel(source));
    }
  }
  if constexpr (kStep % 2 == 0) {
    uint32_t samples[kCount];
    read_run(step, source, columns, x, y, samples);
    add_run(tally, samples);
  }
}

// Runs are long enough to keep at least 64 bytes a lane in flight.
J2K_DEVICE Tally tally_plain(const Source source, const Strip& strip) {
  Tally tally;
  int done = 0;
  with_step(source, true, [&](auto step) {
    constexpr int kStep = decltype(step)::value;
    constexpr int kCount = kStep == 0 ? kRun : kStep == 3 ? 32 : 64 / kStep;
    done = strip.columns / kCount * kCount;
    strip.deal(strip.columns / kCount, [&](int run, int y) {
      tally_run<kCount>(step, source, strip.columns, run * kCount, y, tally);
    });
  });
  strip.deal(strip.columns - done, [&](int x, int y) { tally.add(source.at(done + x, y)); });
  return tally;
}

template <int kShift>
J2K_DEVICE uint32_t mask_bits(const SampledPicture& mask, int x, int y) {
  uint32_t values[kRun << kShift];
  read_run(mask.components[0], mask.width, x << kShift, y, values);
  uint32_t bits = 0;
#pragma unroll
  for (int i = 0; i < kRun; ++i) bits |= values[i << kShift] != 0 ? 1U << i : 0;
  return bits;
}

J2K_DEVICE ComponentTallies tally_general(const StatisticsTask& task, const Strip& strip) {
  const int c = strip.component;
  ComponentTallies tallies;
  strip.deal((strip.columns + kRun - 1) / kRun, [&](int run, int y) {
    const int x = run * kRun;
    uint32_t samples[kRun];
    read_run(task.picture.components[c], strip.columns, x, y, samples);
    uint32_t counted = (1U << min(strip.columns - x, kRun)) - 1;
    if (task.mask.count != 0) {
      const int row = y << task.picture.shift_y(c);
      counted &=
          task.picture.shift_x(c) == 0 ? mask_bits<0>(task.mask, x, row) : mask_bits<1>(task.mask, x, row);
    }
    add_run(tallies.samples, samples, counted);
    if (c >= task.reference.count) return;
    uint32_t others[kRun];
    read_run(task.reference.components[c], strip.columns, x, y, others);
#pragma unroll
    for (int i = 0; i < kRun; ++i) others[i] = magnitude_of(static_cast<int32_t>(samples[i] - others[i]));
    add_run(tallies.differences, others, counted);
  });
  return tallies;
}

struct AddTallies {
  J2K_DEVICE Tally operator()(Tally first, const Tally& second) const {
    first.add(second);
    return first;
  }
};

template <bool kPlain>
__global__ void J2K_RESIDENT(kTallyThreads, kPlain ? 3 : 2)
    tally_strips(const __grid_constant__ Batch batch) {
  __shared__ StatisticsTask task;
  const Workspace frame = batch.frames[blockIdx.y];
  copy_to_shared(task, *frame.at<StatisticsTask>(0));
  const auto warp = static_cast<int>(warp_in_row());
  if (task.is_plain() != kPlain || warp >= task.warps()) return;
  const Strip strip(task, warp);
  ComponentTallies tallies;
  if constexpr (kPlain) {
    tallies.samples = tally_plain(task.picture.components[strip.component], strip);
  } else {
    tallies = tally_general(task, strip);
    tallies.differences = reduce_warp<kTallyWarps>(tallies.differences, AddTallies());
  }
  tallies.samples = reduce_warp<kTallyWarps>(tallies.samples, AddTallies());
  if (lane_index() == 0) frame.at<ComponentTallies>(task.partials)[warp] = tallies;
}

// A warp to a component.
__global__ void __launch_bounds__(kMaxChannels* kWarpSize) tally_frames(const __grid_constant__ Batch batch) {
  const Workspace frame = batch.frames[blockIdx.y];
  const StatisticsTask& task = *frame.at<StatisticsTask>(0);
  const auto c = static_cast<int>(warp_in_block());
  const int components = task.picture.count;
  if (c >= components) return;
  ComponentTallies tallies;
  for (int warp = c + components * lane_index(); warp < task.warps(); warp += components * kWarpSize) {
    const ComponentTallies& partial = frame.at<ComponentTallies>(task.partials)[warp];
    tallies.samples.add(partial.samples);
    tallies.differences.add(partial.differences);
  }
  tallies = {reduce_warp<kMaxChannels>(tallies.samples, AddTallies()),
             reduce_warp<kMaxChannels>(tallies.differences, AddTallies())};
  if (lane_index() == 0) task.results[c] = tallies;
}

}  // namespace

void launch_statistics(const Batch& batch, std::span<const StatisticsTask* const> tasks, CudaStream stream) {
  int plain = 0;
  int general = 0;
  for (const StatisticsTask* task : tasks) {
    int& warps = task->is_plain() ? plain : general;
    warps = std::max(warps, task->warps());
  }
  launch(tally_strips<true>, warps_per_frame(plain, batch, kTallyWarps), stream, batch);
  launch(tally_strips<false>, warps_per_frame(general, batch, kTallyWarps), stream, batch);
  launch(tally_frames, warps_per_frame(kMaxChannels, batch, kMaxChannels), stream, batch);
}

}  // namespace j2kcuda
