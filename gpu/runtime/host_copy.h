// Copies of coded bytes into the memory that a frame is decoded from.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace j2kcuda {

// GCC 12 makes a byte loop of std::ranges::copy.
inline void copy_for_host(std::span<const uint8_t> from, uint8_t* to) {
  std::copy_n(from.data(), from.size(), to);
}

// Only the device will read the copy, so it goes round the cache. That saves reading each line of
// the destination, which is a third of the traffic.
inline void copy_for_device(std::span<const uint8_t> from, uint8_t* to) {
#ifdef __SSE2__
  constexpr size_t kLine = 64;
  size_t done = std::min(-reinterpret_cast<uintptr_t>(to) % kLine, from.size());
  copy_for_host(from.first(done), to);
  for (; done + kLine <= from.size(); done += kLine) {
    // The hardware prefetcher stops at each page.
    _mm_prefetch(&from[std::min(done + 4096, from.size() - 1)], _MM_HINT_T1);
    for (size_t at = done; at < done + kLine; at += sizeof(__m128i)) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(to + at),
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(&from[at])));
    }
  }
  copy_for_host(from.subspan(done), to + done);
#else
  copy_for_host(from, to);
#endif
}

// Must come before another thread starts the upload.
inline void finish_copies_for_device() {
#ifdef __SSE2__
  _mm_sfence();
#endif
}

}  // namespace j2kcuda
