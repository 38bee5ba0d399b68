// Seeded streams that between them use every coding option.
#pragma once

#include <cstdlib>
#include <ostream>

#include "support/oracles.h"

namespace j2kcuda::test {

// J2KCUDA_SEEDS multiplies the number of cases, for a longer search.
inline uint32_t seeds(uint32_t count) {
  const char* factor = std::getenv("J2KCUDA_SEEDS");
  return count * (factor != nullptr ? std::stoul(factor) : 1);
}

struct Stream {
  uint32_t seed = 0;
  Canvas canvas;
  Coding coding;
  Image source;
  Blob bytes;
  Image expected;  // What OpenJPEG decodes.

  [[nodiscard]] int depth() const;
  // Two float decoders may round differently, by more as the samples near a float's precision.
  [[nodiscard]] int tolerance() const;
};

std::ostream& operator<<(std::ostream& out, const Stream& stream);

Stream random_classic_stream(uint32_t seed);
Stream random_ht_stream(uint32_t seed);

}  // namespace j2kcuda::test
