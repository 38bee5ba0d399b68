// Takes one file at a time from its source to its result.
#pragma once

#include <j2kcuda/encoder.h>

#include <optional>

#include "cli/file_list.h"
#include "runtime/picture.h"

namespace j2kcuda::cli {

struct Outcome {
  Status status;  // The result was written if it has_picture().
  std::string note;
  size_t input_bytes = 0;
  size_t output_bytes = 0;
  std::optional<double> psnr;  // If it was verified.
};

// Each thread has its own. They share the engine, which launches their pictures together.
class Converter {
 public:
  Converter(const ConvertArguments& arguments, const Options& options);

  Outcome convert(const Task& task);

 private:
  Transcoded transcode(Bytes source, const Task& task);
  Transcoded encode(Bytes source, const Task& task);
  double verify(const Transcoded& result, Bytes source);

  const ConvertArguments& arguments_;
  Transcoder transcoder_;
  Encoder encoder_;
  Decoder decoder_;
};

}  // namespace j2kcuda::cli
