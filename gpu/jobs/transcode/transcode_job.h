// What all ways of transcoding a frame have in common.
#pragma once

#include <j2kcuda/transcoder.h>

#include "jobs/encode/encode_job.h"

namespace j2kcuda {

// What a container would say of a transcoded frame.
struct CodedDescription {
  Format format = Format::kHt;
  Container container = Container::kCodestream;
  Canvas canvas;
  StatedColour colour;
  uint32_t profile = 0;  // As Rsiz has it.

  bool operator==(const CodedDescription&) const = default;
};

struct TranscodedPicture : CodedBytes {
  CodedDescription description;
  std::string note;
  std::string assumption;  // Of the colours, where they were converted.
  std::string loss;        // What is known from the headers not to come through.

  void add_note(const std::string& text) { note += note.empty() || text.empty() ? text : "; " + text; }
};

struct TranscodeResult : JobResult, TranscodedPicture {};

// By itself it does no work, and serves a frame that is refused.
class TranscodeJob : public Job {
 public:
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
  TranscodeResult take_result() {
    TranscodedPicture made = std::exchange(picture, {});
    if (status.ok() && !made.loss.empty()) status = {StatusCode::kDamaged, made.loss};
    if (status.code == StatusCode::kDamaged && strict)
      status = {StatusCode::kInvalid, "it cannot be carried over exactly: " + status.message};
    if (!status.has_picture()) made = {};
    return {Job::take_result(), std::move(made)};
  }

  bool strict = true;
  TranscodedPicture picture;
};

}  // namespace j2kcuda
