// Takes files from their sources to their results. Threads read and unpack files ahead, and others verify and
// write the results. In between, the calling thread submits pictures to the codec and collects them, many at
// a time.
#pragma once

#include <j2kcuda/encoder.h>

#include <functional>
#include <optional>

#include "cli/destination.h"
#include "cli/verification.h"
#include "runtime/worker_pool.h"

namespace j2kcuda::cli {

struct Outcome {
  Status status;  // The result was written if it has_picture().
  std::string note;
  size_t input_bytes = 0;
  size_t output_bytes = 0;
  std::optional<double> psnr;  // If it was verified.
  bool was_done = false;       // The result was there already, and is kept.
};

// It keeps its memory and its hold on the device from one call to the next.
class Converter {
 public:
  // Throws if the backend cannot be had.
  Converter(const ConvertArguments& arguments, const Options& options);

  // With `redoes`, even results that are done are made again. Any thread may call `on_finished`, once for
  // each task.
  std::vector<Outcome> convert(std::span<const Task> tasks, bool redoes,
                               const std::function<void()>& on_finished);

 private:
  struct File;

  void prepare(File& file, bool redoes) const;
  void submit(File& file);
  void collect(File& file);
  void write(File& file);
  void adopt(File& file);
  double verify(const Transcoded& result, Bytes source);

  const ConvertArguments& arguments_;
  const std::string options_ = options_of(arguments_);
  Transcoder transcoder_;
  Encoder encoder_;
  Verifier verifier_;
  const ResultMemory sources_{nullptr};  // The page faults of fresh memory take longer than the read.
  WorkerPool preparers_;
  WorkerPool writers_;
};

}  // namespace j2kcuda::cli
