// Chooses the job for each frame to transcode, by the frame's own format and its settings.
#pragma once

#include "engine/job_queue.h"
#include "formats/j2k/colour/colour_description.h"
#include "jobs/transcode/transcode_job.h"

namespace j2kcuda {

// The bytes must stay valid until the frame's result has been collected.
struct TranscodeRequest {
  Bytes bytes;
  TranscodeSettings settings;
  ColourHint hint;
  uint64_t max_pixels = limits::kDefaultMaxPixels;
  bool is_video =
      false;     // Then a JPEG that becomes a bare codestream keeps only its colours and orientation.
  Window shown;  // The part of the picture that a JPEG gets.
};

struct SourceSize {
  Rect area;  // Empty if the headers cannot be read.
  uint64_t planning_bytes = 1;
};

// For one thread. It keeps the plans that like frames share.
class TranscodePlanner {
 public:
  explicit TranscodePlanner(JobQueue& jobs) : jobs_(jobs) {}

  // Starts a TranscodeJob. What is wrong with the frame or the settings comes back as its result.
  SourceSize submit(const TranscodeRequest& request);

 private:
  using Planned = std::unique_ptr<TranscodeJob>;

  struct JpegRendering {
    Canvas canvas;
    Colour colour;
    Selection selection;
    CinemaWhite white;
    std::shared_ptr<const Rendering> rendering;
    std::string caveat;
  };

  Planned plan_from_jpeg(const TranscodeRequest& request, SourceSize& size);
  Planned plan_to_jpeg(const TranscodeRequest& request, Header source);
  Planned plan_recoding(const TranscodeRequest& request, Header source);

  JobQueue& jobs_;
  HeaderReader sources_;
  HeaderReader targets_;
  std::shared_ptr<const EncodePlan> jpeg_plan_;
  JpegRendering jpeg_rendering_{};
};

}  // namespace j2kcuda
