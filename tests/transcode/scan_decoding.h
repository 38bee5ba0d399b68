// Runs the Huffman stage by itself, and compares its coefficients with libjpeg's.
#pragma once

#include <cstring>

#include "formats/jpeg/jpeg.h"
#include "stages/huffman/huffman.h"
#include "stages/transform/dct.h"

namespace j2kcuda::test {

// A workspace with the upload, the scratch memory and the coefficients.
struct ScanLayout {
  ScanLayout(JpegScan scan, const JpegShape& shape)
      : huffman(std::move(scan)), dct(plan_dct(shape, huffman.place_scratch(huffman.upload_end()))) {}

  // Returns the word that says whether the scan was refused.
  const uint32_t* write(Workspace upload) const {
    dct_tables(upload) = dct;
    return huffman.write(upload);
  }

  HuffmanPlan huffman;
  DctTables dct;
};

// Whether libjpeg finds no damage, and the steps and coefficients that the workspace has.
inline bool is_libjpegs_result(Bytes file, Workspace frame) {
  const DctTables tables = plan_dct(read_jpeg_header(file).shape);
  std::vector<uint8_t> memory(tables.coefficients_end);
  const Workspace expected(memory.data());
  dct_tables(expected) = tables;
  if (!read_jpeg_coefficients(file, expected).empty()) return false;
  for (uint32_t c = 0; c < tables.components; ++c) {
    const DctPlane& theirs = dct_tables(expected).planes[c];
    const DctPlane& ours = dct_tables(frame).planes[c];
    if (std::memcmp(ours.steps, theirs.steps, sizeof ours.steps) != 0 ||
        std::memcmp(frame.at<int16_t>(ours.coefficients), expected.at<int16_t>(theirs.coefficients),
                    sizeof(int16_t) * kDctSamples * theirs.blocks()) != 0)
      return false;
  }
  return true;
}

}  // namespace j2kcuda::test
