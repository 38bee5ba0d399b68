// A JPEG whose coefficients are all in one sequential Huffman-coded scan, as its markers describe it.
#pragma once

#include <vector>

#include "tables/dct_tables.h"

namespace j2kcuda {

constexpr int kLongestHuffmanCode = 16;
constexpr int kMostBlocksInUnit = 10;  // T.81 B.2.3.

// So that the position of a bit fits in 31 bits.
constexpr size_t kMostScanBytes = (size_t{1} << 28) - 1;

// As a DHT segment has it (T.81 B.2.4.2). The codes fit their lengths.
struct HuffmanCode {
  std::array<uint8_t, kLongestHuffmanCode> counts{};  // Of the codes of 1 to 16 bits.
  std::array<uint8_t, 256> symbols{};

  bool operator==(const HuffmanCode&) const = default;
};

// A unit is a minimum coded unit (T.81 A.2).
struct JpegScan {
  struct Component {
    HuffmanCode dc;
    HuffmanCode ac;
    QuantisationSteps steps{};
    JpegShape::Sampling blocks;  // In a unit.
  };

  std::vector<Component> components;
  uint32_t unit_columns = 0;
  uint32_t unit_rows = 0;
  uint32_t interval_units = 0;   // In each restart interval but the last. Without restarts, all of them.
  std::vector<Bytes> intervals;  // In the file. Each 0xFF in them has a stuffed 0 after it.
};

}  // namespace j2kcuda
