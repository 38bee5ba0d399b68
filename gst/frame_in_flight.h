// A frame between the decoder's two threads, with its buffers mapped for the engine.
#pragma once

#include <j2kcuda/status.h>

#include <memory>

#include "engine/request.h"
#include "handles.h"
#include "output_planner.h"

namespace j2kcuda::gst {

class FrameInFlight {
 public:
  FrameInFlight(CodecFrame codec_frame, uint64_t frame_number)
      : frame(std::move(codec_frame)), number(frame_number) {}
  FrameInFlight(const FrameInFlight&) = delete;
  FrameInFlight& operator=(const FrameInFlight&) = delete;
  ~FrameInFlight() { unmap(); }

  // Both throw Error.
  Bytes map_input();
  Surface map_output(std::shared_ptr<const VideoOutput> video_output);
  void unmap();

  CodecFrame frame;
  const uint64_t number;  // Counted from 0 at the element's start.
  std::shared_ptr<const VideoOutput> video;
  Mini<GstBuffer> output;
  bool submitted = false;
  Status refusal;  // Why not, unless it was dropped for being late.

 private:
  std::optional<GstMapInfo> input_map_;
  std::optional<GstVideoFrame> output_map_;
};

}  // namespace j2kcuda::gst
