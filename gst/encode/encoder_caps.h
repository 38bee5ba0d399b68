// Between the encoder's caps and the core's descriptions of its input and output.
#pragma once

#include "common/caps/coded_caps.h"
#include "common/caps/input_caps.h"

namespace j2kcuda::gst {

Mini<GstCaps> encoder_input_caps();

Container choose_container(const GstCaps* downstream);

// How many codestreams a frame becomes. `wanted` is the property. Throws if that cannot be met.
int choose_fields(const GstVideoInfo& input, const EncodeSettings& coding, uint32_t wanted,
                  const GstCaps* downstream);

// Those that the base class does not add from the input. Null if downstream refuses them.
Mini<GstCaps> describe_output(const CodestreamForm& form, GstCaps* downstream, int fields = 1);

}  // namespace j2kcuda::gst
