// Between the caps of coded frames and what a transport stream says of its pictures.
#pragma once

#include "common/framing/frame_to_send.h"
#include "formats/ts/video.h"

namespace j2kcuda::gst {

// The container's word on a frame. Throws for a form that has no caps.
Structure container_caps(const ts::AccessUnit& frame);

// All but the bit rate. `caps` are upstream's. Throws for what a descriptor cannot say.
ts::VideoFormat video_format(const FrameToSend& frame, const FrameDescriber& described,
                             const GstStructure* caps);

}  // namespace j2kcuda::gst
