// Where a codestream's headers and tile-parts lie, by their lengths alone. Transports cut it at those places.
#pragma once

#include <vector>

#include "formats/j2k/markers.h"
#include "io/byte_reader.h"

namespace j2kcuda {

// The offset of the first such marker among the segments from `at` on, or the size if there is none.
inline size_t find_header_marker(Bytes codestream, size_t at, Marker wanted) {
  while (at + 4 <= codestream.size()) {
    const uint32_t code = big_endian_16(&codestream[at]);
    if (code == wanted) return at;
    if (!is_marker(code)) break;
    at += 2 + (code == kSoc || is_bare_marker(code) ? 0 : big_endian_16(&codestream[at + 2]));
  }
  return codestream.size();
}

// Calls `take(offset, tile)` for each tile-part. Returns where the last one ends, which may be beyond the
// size.
template <class Take>
size_t walk_tile_parts(Bytes codestream, Take take) {
  size_t at = find_header_marker(codestream, 0, kSot);
  while (at + kSotBytes <= codestream.size() && big_endian_16(&codestream[at]) == kSot) {
    take(at, big_endian_16(&codestream[at + 4]));
    const size_t length = big_endian_32(&codestream[at + 6]);
    if (length < kSotBytes) return codestream.size() - 2;  // It reaches to EOC.
    at += length;
  }
  return at;
}

// Whether its tile-parts end at an EOC, and nothing follows that.
inline bool is_whole_codestream(Bytes codestream) {
  const size_t end = walk_tile_parts(codestream, [](size_t, uint32_t) {});
  return end + 2 == codestream.size() && big_endian_16(&codestream[end]) == kEoc;
}

}  // namespace j2kcuda
