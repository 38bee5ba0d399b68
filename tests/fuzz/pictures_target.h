// The command's readers of PNG, PGM and PPM files.
#pragma once

#include <zlib.h>

#include "formats/stills/reader.h"
#include "fuzz/checks.h"
#include "io/byte_reader.h"
#include "support/codestreams.h"

namespace j2kcuda::fuzz::pictures_target {

constexpr uint64_t kMostPixels = 1 << 16;

// libpng stops at a wrong checksum, which nearly every changed chunk has.
inline void mend_png_checksums(test::Blob& file) {
  constexpr size_t kSignature = 8;
  constexpr size_t kAroundData = 12;  // Length, type and checksum.
  for (size_t at = kSignature; at + kAroundData <= file.size();) {
    const size_t length = big_endian_32(&file[at]);
    if (length > file.size() - at - kAroundData) return;
    const uLong checksum = crc32_z(0, &file[at + 4], 4 + length);
    at += length + kAroundData;
    test::write_number(file, at - 4, 4, checksum);
  }
}

inline void check(const RawFile& file) {
  const uint64_t pixels = uint64_t{file.width} * file.height;
  require(pixels > 0 && pixels <= kMostPixels, "a picture has pixels, and no more than the limit");
  require(file.channels >= 1 && file.channels <= 4 && file.depth >= 1 && file.depth <= 16,
          "a picture has 1 to 4 channels of 1 to 16 bits");
  require(file.samples.size() == file.row_bytes() * file.height, "the samples fill the picture");
  for (size_t high = 1; file.depth > 8 && high < file.samples.size(); high += 2)
    require(file.samples[high] >> (file.depth - 8) == 0, "a sample fits its depth");
}

inline bool run(Bytes bytes) {
  test::Blob file(bytes.begin(), bytes.end());
  if (!file.empty() && file[0] != 'P') mend_png_checksums(file);
  attempt([&] { check(read_raw_file(file, kMostPixels)); });
  return true;
}

}  // namespace j2kcuda::fuzz::pictures_target
