// The caps of an MXF file's picture track.
#pragma once

#include "common/handles.h"
#include "formats/mxf/track.h"

namespace j2kcuda::gst {

// `frame` may be null. If it can be read, it corrects the descriptor.
Mini<GstCaps> picture_caps(const mxf::Track& track, bool has_both_eyes, GstBuffer* frame);

}  // namespace j2kcuda::gst
