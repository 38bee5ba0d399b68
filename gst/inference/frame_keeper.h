// The source frames that a batch takes along under keep-frames.
#pragma once

#include "inference/raw_video.h"

namespace j2kcuda::gst {

// For the frames of one pad under one set of caps.
class FrameKeeper {
 public:
  // Whether a consumer may hold the buffer for as long as it likes, and draw on it. That is not so if anyone
  // else sees it, or if its pool could run dry. It must be asked before the caller takes more references.
  static bool can_have(const VideoInput& input, GstBuffer* buffer);

  // A frame that nobody else has, in CUDA memory or system memory. Throws Error.
  Mini<GstSample> copy(GstElement* element, const Processor& processor, const VideoInput& input,
                       const InputPicture& picture);

 private:
  Mini<GstCaps> caps_;
  std::unique_ptr<VideoPool> pool_;
};

}  // namespace j2kcuda::gst
