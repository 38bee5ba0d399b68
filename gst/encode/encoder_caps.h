// Between the encoder's caps and the core's descriptions of its input and output.
#pragma once

#include "common/caps/coded_caps.h"
#include "common/caps/input_caps.h"
#include "encode/encoder_settings.h"

namespace j2kcuda::gst {

Mini<GstCaps> encoder_input_caps();

// Takes the caps, and adds to the carriers among them what these settings keep.
GstCaps* with_what_is_kept(GstCaps* caps, const EncoderSettings& settings);

// How many codestreams a frame becomes. `wanted` is the property. Throws if that cannot be met.
int choose_fields(const GstVideoInfo& input, const EncodeSettings& coding, uint32_t wanted,
                  const GstCaps* downstream);

}  // namespace j2kcuda::gst
