// One client's frames to transcode. Each takes the way that its own format and its settings ask for.
#pragma once

#include <j2kcuda/transcoder.h>

#include <functional>

#include "codestream/colour_description.h"
#include "engine/encode_stream.h"
#include "engine/request.h"

namespace j2kcuda {

// The bytes must stay valid until the frame's result has been collected.
struct TranscodeRequest {
  Bytes bytes;
  TranscodeSettings settings;
  ColourHint hint;
  uint64_t max_pixels = limits::kDefaultMaxPixels;
};

// What a container would say of a transcoded frame.
struct CodedDescription {
  Format format = Format::kHt;
  Container container = Container::kCodestream;
  Canvas canvas;
  StatedColour colour;
  uint32_t profile = 0;  // As Rsiz has it.

  bool operator==(const CodedDescription&) const = default;
};

struct TranscodeResult : EncodeResult {
  CodedDescription description;
  std::string note;
  std::string assumption;  // Of the colours, where they were converted.
};

struct SourceSize {
  Rect area;  // Empty if the headers cannot be read.
  uint64_t planning_bytes = 1;
};

// One thread may submit while another collects.
class TranscodeStream final : public JobStream {
 public:
  using JobStream::JobStream;

  // What is wrong with the frame or the settings comes back as its result.
  SourceSize submit(const TranscodeRequest& request);

  // Waits for the oldest frame that has not been collected, of which there must be one.
  TranscodeResult collect();

 private:
  struct Pending {
    TranscodeResult result;
    bool strict = true;
    std::string loss;  // What is known from the headers not to come through.
    SourceSize source;
    std::unique_ptr<Job> job;  // Until it starts.
    // Takes what its job made. Empty if there is no job.
    std::function<void(std::unique_ptr<Job>, Pending&)> finish;
  };

  // The last one serves again while the frames are alike.
  struct JpegRendering {
    Canvas canvas;
    Colour colour;
    Selection selection;
    CinemaWhite white;
    std::shared_ptr<const Rendering> rendering;
    std::string caveat;
  };

  void plan_from_jpeg(const TranscodeRequest& request, Pending& pending);
  void plan_to_jpeg(const TranscodeRequest& request, Header source, Pending& pending);
  void plan_recoding(const TranscodeRequest& request, Header source, Pending& pending);

  ResultMemory memory_{device()};
  HeaderReader sources_;
  HeaderReader targets_;
  std::shared_ptr<const EncodePlan> jpeg_plan_;
  JpegRendering jpeg_rendering_{};

  std::mutex pending_mutex_;
  std::deque<Pending> pending_;
};

}  // namespace j2kcuda
