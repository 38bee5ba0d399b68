// The caps of raw video that an element reads.
#pragma once

#include "common/handles.h"
#include "jobs/encode/encode_plan.h"

namespace j2kcuda::gst {

// Unless `format` precedes the size, videoconvert 1.22 takes the first format and not the nearest, and
// so drops depth and alpha. Takes and gives ownership.
GstCaps* with_formats_first(GstCaps* caps);

InputFormat describe_input(const GstVideoCodecState& input);

}  // namespace j2kcuda::gst
