// Decodes a result and its source, and compares them.
#pragma once

#include <j2kcuda/decoder.h>

#include <condition_variable>
#include <mutex>

#include "tables/picture.h"

namespace j2kcuda::cli {

// A decoder for many threads, whose pictures go to the GPU together.
class SharedDecoder {
 public:
  explicit SharedDecoder(const Options& options) : decoder_(options) {}

  PictureInfo inspect(const Picture& picture) {
    const std::lock_guard lock(mutex_);
    return decoder_.inspect(picture.bytes, picture.selection, picture.samples);
  }

  Status decode(const Picture& picture) {
    std::unique_lock lock(mutex_);
    decoder_.submit({&picture, 1});
    next_turn_.wait(lock, [&, turn = submitted_++] { return collected_ == turn; });
    lock.unlock();
    Status status = decoder_.collect();
    lock.lock();
    ++collected_;
    next_turn_.notify_all();
    return status;
  }

 private:
  Decoder decoder_;
  std::mutex mutex_;
  std::condition_variable next_turn_;
  uint64_t submitted_ = 0;
  uint64_t collected_ = 0;
};

// The PSNR in dB, over all samples; infinite if they are the same. JPEG is decoded by libjpeg alone, and
// a JPEG result is compared in sRGB, at the source's resolution after `reduce`. Throws if the result
// cannot be decoded or has another shape.
double compare_with_source(SharedDecoder& decoder, Bytes result, Bytes source, uint32_t reduce,
                           const ColourSettings& colour, uint64_t max_pixels);

// Throws unless two results are coded in the same way, and have the same colours and metadata.
void check_alike(Bytes first, Bytes second, uint64_t max_pixels);

}  // namespace j2kcuda::cli
