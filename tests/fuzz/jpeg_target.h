// The Huffman stage: the emulated kernels must refuse a scan, or give what libjpeg gives.
#pragma once

#include <sanitizer/asan_interface.h>

#include "fuzz/checks.h"
#include "runtime/arena.h"
#include "transcode/scan_decoding.h"

namespace j2kcuda::fuzz::jpeg_target {

constexpr int64_t kMostPixels = 1 << 18;
constexpr uint64_t kTableGapBytes = 1024;

// Moves each of the stage's tables to `offset` or later, between poisoned gaps. That takes as much memory
// again, and the gaps.
inline void spread_tables(Workspace frame, uint64_t offset) {
  Arena arena(offset);
  const auto move = [&]<class T>(Table<T>& table) {
    const uint64_t bytes = sizeof(T) * table.count;
    const uint64_t place = arena.take(bytes + kTableGapBytes, kTableAlignment) + kTableGapBytes;
    std::memcpy(frame.at<T>(place), frame[table], bytes);
    __asan_poison_memory_region(frame.at<T>(place - kTableGapBytes), kTableGapBytes);
    __asan_poison_memory_region(frame.at<T>(place + bytes), kTableGapBytes);
    table.offset = place;
  };
  HuffmanTables& tables = huffman_tables(frame);
  move(tables.codes);
  move(tables.subsequences);
  move(tables.words);
  move(tables.crossings);
  move(tables.first_exits);
  move(tables.group_blocks);
  move(tables.ac_starts);
  move(tables.dc_values);
}

inline bool run(Bytes file) {
  JpegShape shape;
  if (!attempt([&] { shape = read_jpeg_header(file).shape; })) return true;
  if (int64_t{shape.width} * shape.height > kMostPixels) return false;
  std::optional<JpegScan> scan = find_sequential_scan(file);
  if (!scan) return true;

  const test::ScanLayout layout(std::move(*scan), shape);
  const ExactMemory memory(layout.dct.coefficients_end + layout.dct.planes[0].coefficients +
                           10 * kTableGapBytes);
  const Workspace frame(memory.data());
  const uint32_t* const is_refused = layout.write(frame);
  spread_tables(frame, layout.dct.coefficients_end);
  // An input is too short to reach the real limit.
  huffman_tables(frame).most_serial_rounds = 1;
  HuffmanBatch scans;
  scans.add(frame, layout.huffman, layout.dct);
  launch_huffman_decoding(scans, nullptr);
  bool agrees = false;
  require(*is_refused != 0 || (attempt([&] { agrees = test::is_libjpegs_result(file, frame); }) && agrees),
          "a scan that the kernels accept is undamaged to libjpeg, and has its coefficients");
  return true;
}

}  // namespace j2kcuda::fuzz::jpeg_target
