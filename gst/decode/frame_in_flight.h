// A frame between the decoder's two threads, with its buffers mapped for the engine.
#pragma once

#include <j2kcuda/status.h>

#include <list>
#include <memory>

#include "decode/output_planner.h"
#include "engine/request.h"
#include "frame_gatherer.h"
#include "handles.h"
#include "mapped_buffer.h"

namespace j2kcuda::gst {

// The base class knows of one buffer to a frame, so the frame's other parts ride on its first.
Mini<GstBuffer> bundle(CodedFrame frame);

// Those other parts. Null for a frame of one codestream.
const CodedFrame* bundled_with(GstBuffer* first_part);

class FrameInFlight {
 public:
  FrameInFlight(CodecFrame codec_frame, uint64_t frame_number)
      : frame(std::move(codec_frame)), number(frame_number) {}
  FrameInFlight(const FrameInFlight&) = delete;
  FrameInFlight& operator=(const FrameInFlight&) = delete;
  ~FrameInFlight() { unmap(); }

  // Both throw Error.
  Bytes map_input(GstBuffer* part);
  void map_output(std::shared_ptr<const VideoOutput> video_output);
  // The rows of the output that a part is written to.
  [[nodiscard]] Surface surface(const Placement& placement) const;
  void unmap();

  CodecFrame frame;
  const uint64_t number;  // Counted from 0 at the element's start.
  std::shared_ptr<const VideoOutput> video;
  Mini<GstBuffer> output;
  size_t requests = 0;  // Those submitted to the engine.
  Status refusal;       // Why there are none, unless it was dropped for being late.
  std::string damage;   // What is known to be wrong before it is decoded.

 private:
  std::list<MappedBuffer> input_maps_;
  std::optional<GstVideoFrame> output_map_;
};

}  // namespace j2kcuda::gst
