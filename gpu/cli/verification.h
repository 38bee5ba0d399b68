// Decodes a result and its source, and compares them.
#pragma once

#include <j2kcuda/options.h>

#include <future>
#include <mutex>

#include "engine/job_queue.h"
#include "jobs/comparison/compared_picture.h"

namespace j2kcuda::cli {

// For many threads at once, whose pictures go to the GPU together and are compared there.
class Verifier {
 public:
  // Throws if the backend cannot be had.
  explicit Verifier(const Options& options);

  // The PSNR in dB, over all samples; infinite if they are the same. JPEG is decoded by libjpeg alone, and
  // a JPEG result is compared in sRGB, at the source's resolution after `reduce`. Throws if the result
  // cannot be decoded or has another shape.
  double compare_with_source(Bytes result, Bytes source, uint32_t reduce, const ColourSettings& colour);

 private:
  Header read_header(Bytes bytes);
  double compare_with_samples(Bytes result, Bytes source);
  // Damage in the source is no failure.
  double compare(ComparedPicture result, ComparedPicture source, bool result_may_be_damaged = false);

  const uint64_t max_pixels_;
  JobQueue jobs_;
  std::mutex mutex_;
  HeaderReader headers_;
  std::future<void> last_collection_;  // Jobs are collected in order, so each thread waits for one other.
};

// Throws unless two results are coded in the same way, and have the same colours and metadata.
void check_alike(Bytes first, Bytes second, uint64_t max_pixels);

}  // namespace j2kcuda::cli
