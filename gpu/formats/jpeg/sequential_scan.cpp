// Finds the scan that the GPU can decode. libjpeg reads and checks its headers, so that it accepts no file
// which libjpeg would refuse.
#include <algorithm>
#include <numeric>

#include "formats/jpeg/jpeg.h"
#include "formats/jpeg/library.h"
#include "formats/jpeg/markers.h"

namespace j2kcuda {
namespace {

// A lossless JPEG differs only in the scan's range of coefficients.
bool has_one_sequential_scan(const jpeg_decompress_struct& info) {
  if (info.progressive_mode != 0 || info.arith_code != 0 || info.data_precision != 8 || info.Ss != 0 ||
      info.Se != kDctSamples - 1 || info.num_components > kMaxJpegComponents ||
      info.comps_in_scan != info.num_components)
    return false;
  for (int c = 0; c < info.num_components; ++c) {
    if (info.cur_comp_info[c] != &info.comp_info[c]) return false;
  }
  return true;
}

HuffmanCode code_of(const JHUFF_TBL& table) {
  HuffmanCode code;
  std::copy_n(&table.bits[1], code.counts.size(), code.counts.begin());
  std::copy_n(table.huffval, std::accumulate(code.counts.begin(), code.counts.end(), 0),
              code.symbols.begin());
  return code;
}

// Returns whether each interval ends with the marker that is due: the next RST, or EOI after the last.
bool find_intervals(Bytes data, JpegScan& scan) {
  const auto count = static_cast<size_t>(ceil_div(scan.unit_columns * scan.unit_rows, scan.interval_units));
  size_t at = 0;
  for (size_t i = 0; i < count; ++i) {
    const size_t end = find_unstuffed_ff(data, at);
    scan.intervals.push_back(data.subspan(at, end - at));
    // Any number of 0xFF may come before a marker.
    for (at = end; at < data.size() && data[at] == 0xFF;) ++at;
    const size_t due = i + 1 == count ? kEndOfImage : kFirstRestart + i % kRestartCodes;
    if (at == data.size() || data[at] != due) return false;
    ++at;
  }
  return at <= kMostScanBytes;
}

std::optional<JpegScan> read_sequential_scan(Bytes file) {
  Decompressor jpeg(file);
  jpeg_decompress_struct& info = jpeg.info;
  if (!has_one_sequential_scan(info)) return std::nullopt;
  // This reads no coded data. It checks the tables, and supplies the standard ones that Motion JPEG omits.
  info.raw_data_out = TRUE;
  jpeg.call([&] { jpeg_start_decompress(&info); });
  if (!jpeg.damage().empty()) return std::nullopt;
  JpegScan scan{.unit_columns = info.MCUs_per_row, .unit_rows = info.MCU_rows_in_scan};
  scan.interval_units =
      info.restart_interval != 0 ? info.restart_interval : scan.unit_columns * scan.unit_rows;
  for (const jpeg_component_info& component : jpeg.components()) {
    scan.components.push_back({code_of(*info.dc_huff_tbl_ptrs[component.dc_tbl_no]),
                               code_of(*info.ac_huff_tbl_ptrs[component.ac_tbl_no]),
                               steps_of(*component.quant_table),
                               {component.MCU_width, component.MCU_height}});
  }
  if (!find_intervals(file.last(info.src->bytes_in_buffer), scan)) return std::nullopt;
  return scan;
}

}  // namespace

std::optional<JpegScan> find_sequential_scan(Bytes file) {
  std::optional<JpegScan> scan;
  guarded([&] { scan = read_sequential_scan(file); });
  return scan;
}

}  // namespace j2kcuda
