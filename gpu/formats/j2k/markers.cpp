#include "formats/j2k/markers.h"

#include <iterator>

#include "io/byte_reader.h"

namespace j2kcuda {
namespace {

struct ForeignMarker {
  uint32_t code;
  const char* name;
  int part;
  const char* feature;
};

constexpr ForeignMarker kForeignMarkers[] = {
    {0xFF54, "NSI", 10, "a third dimension"},
    {0xFF5A, "QPD", 2, "precinct-dependent quantisation"},
    {0xFF5B, "QPC", 2, "precinct-dependent quantisation"},
    {0xFF65, "SEC", 8, "security"},
    {0xFF70, "DCO", 2, "variable DC offset"},
    {0xFF71, "VMS", 2, "visual masking"},
    {0xFF72, "DFS", 2, "downsampling factor styles"},
    {0xFF73, "ADS", 2, "arbitrary decomposition"},
    {0xFF74, "MCT", 2, "multiple component transform"},
    {0xFF75, "MCC", 2, "multiple component transform"},
    {0xFF76, "NLT", 2, "non-linear point transform"},
    {0xFF77, "MCO", 2, "multiple component transform"},
    {0xFF78, "CBD", 2, "component bit depth definition"},
    {0xFF79, "ATK", 2, "arbitrary wavelet kernel"},
};

// By bit number, where the top bit of Rsiz is set (T.801 table A.2).
constexpr const char* kPart2Capabilities[] = {
    "variable DC offset (DCO)",
    "variable scalar quantisation",
    "trellis-coded quantisation",
    "visual masking (VMS)",
    "single-sample overlap",
    "arbitrary decomposition (ADS)",
    "arbitrary wavelet kernel (ATK)",
    "symmetric wavelet kernel (ATK)",
    "multiple component transform (MCT)",
    "non-linear point transform (NLT)",
    "arbitrarily shaped regions of interest",
    "precinct-dependent quantisation (QPD)",
};

}  // namespace

void refuse_foreign_marker(uint32_t code) {
  for (const ForeignMarker& marker : kForeignMarkers) {
    if (marker.code != code) continue;
    fail(StatusCode::kUnsupported, "JPEG 2000 Part ", marker.part, " is not supported: the ", marker.name,
         " marker (", Hex{code}, ") asks for ", marker.feature);
  }
}

void refuse_foreign_rsiz(uint32_t rsiz) {
  if ((rsiz & 0x8000) == 0) return;
  for (size_t bit = 0; bit < std::size(kPart2Capabilities); ++bit) {
    if ((rsiz >> bit & 1) == 0) continue;
    fail(StatusCode::kUnsupported, "JPEG 2000 Part 2 is not supported: Rsiz asks for ",
         kPart2Capabilities[bit]);
  }
}

void refuse_foreign_parts(Bytes cap) {
  constexpr int kHighThroughputPart = 15;
  ByteReader in(cap, "CAP marker segment");
  uint32_t pcap = in.u32();
  // Each part has a word, in order, and Part 1 has none.
  if ((pcap & kPart2Pcap) != 0 && in.remaining() >= 2 && in.u16() == kPrclCcap) pcap &= ~kPart2Pcap;
  for (int part = 2; part <= 32; ++part) {
    if ((pcap >> (32 - part) & 1) == 0 || part == kHighThroughputPart) continue;
    fail(StatusCode::kUnsupported, "JPEG 2000 Part ", part, " is not supported: the CAP marker asks for it");
  }
}

}  // namespace j2kcuda
