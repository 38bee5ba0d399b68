// A frame between the decoder's two threads, with its buffers mapped for the engine.
#pragma once

#include <j2kcuda/status.h>

#include <list>
#include <memory>

#include "common/element/file_meta.h"
#include "common/framing/frame_gatherer.h"
#include "common/handles.h"
#include "common/memory/mapped_buffer.h"
#include "decode/output_planner.h"

namespace j2kcuda::gst {

// The base class knows of one buffer to a frame, so the frame's other parts ride on its first.
Mini<GstBuffer> bundle(CodedFrame frame);

// Those other parts. Null for a frame of one codestream.
const CodedFrame* bundled_with(GstBuffer* first_part);

class FrameInFlight {
 public:
  FrameInFlight(CodecFrame codec_frame, uint64_t frame_number)
      : frame(std::move(codec_frame)), number(frame_number) {}

  // Throws Error.
  Bytes map_input(GstBuffer* part) { return input_maps_.emplace_back(part).bytes(); }
  void unmap() {
    input_maps_.clear();
    if (output_map) output = output_map->unmap();
  }

  CodecFrame frame;
  const uint64_t number;  // Counted from 0 at the element's start.
  std::shared_ptr<const VideoOutput> video;
  std::unique_ptr<MappedFrame> output_map;
  Mini<GstBuffer> output;  // Once it is unmapped.
  FileMeta file_meta;
  SourceMeta source_meta;
  size_t requests = 0;  // Those submitted to the engine.
  Status refusal;       // Why there are none, unless it was dropped for being late.
  std::string damage;   // What is known to be wrong before it is decoded.

 private:
  std::list<MappedBuffer> input_maps_;
};

}  // namespace j2kcuda::gst
