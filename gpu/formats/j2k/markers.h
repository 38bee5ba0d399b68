// Marker codes (T.800 table A.2, T.814 annex A) and the features of other parts that we refuse.
#pragma once

#include <cstdint>

#include "tables/picture.h"

namespace j2kcuda {

enum Marker : uint16_t {
  kSoc = 0xFF4F,
  kCap = 0xFF50,
  kSiz = 0xFF51,
  kCod = 0xFF52,
  kCoc = 0xFF53,
  kTlm = 0xFF55,
  kPlm = 0xFF57,
  kPlt = 0xFF58,
  kCpf = 0xFF59,
  kQcd = 0xFF5C,
  kQcc = 0xFF5D,
  kRgn = 0xFF5E,
  kPoc = 0xFF5F,
  kPpm = 0xFF60,
  kPpt = 0xFF61,
  kCrg = 0xFF63,
  kCom = 0xFF64,
  kSot = 0xFF90,
  kSop = 0xFF91,
  kEph = 0xFF92,
  kSod = 0xFF93,
  kEoc = 0xFFD9,
};

constexpr uint32_t kSotBytes = 12;

// The bit of Rsiz that announces CAP, which HT codestreams have.
constexpr uint32_t kHtRsiz = 0x4000;

// In CAP: the bit of Pcap for Part 2, and the bit of that part's word for the progression PRCL.
constexpr uint32_t kPart2Pcap = 0x40000000;
constexpr uint32_t kPrclCcap = 0x4000;

constexpr bool is_marker(uint32_t code) { return code >= 0xFF30 && code < 0xFFFF; }

// Reserved markers that have no length field and are to be skipped (A.1.3).
constexpr bool is_bare_marker(uint32_t code) { return code >= 0xFF30 && code <= 0xFF3F; }

// Each throws kUnsupported, with the feature's name, for what other parts of the standard define.
// Skipping such a feature would give wrong pixels.
void refuse_foreign_marker(uint32_t code);
void refuse_foreign_rsiz(uint32_t rsiz);
void refuse_foreign_parts(Bytes cap);

}  // namespace j2kcuda
