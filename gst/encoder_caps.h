// Between the encoder's caps and the core's descriptions of its input and output.
#pragma once

#include "engine/encode_plan.h"
#include "handles.h"

namespace j2kcuda::gst {

// In order of preference, which is that of Container.
constexpr std::array<const char*, 3> kCodedMediaTypes = {"image/x-jpc", "image/x-j2c", "image/jp2"};

Mini<GstCaps> encoder_input_caps();

// Unless `format` precedes the size, videoconvert 1.22 takes the first format and not the nearest, and
// so drops depth and alpha. Takes and gives ownership.
GstCaps* with_formats_first(GstCaps* caps);

InputFormat describe_input(const GstVideoCodecState& input);

Container choose_container(const GstCaps* downstream);

// How many codestreams a frame becomes. `wanted` is the property. Throws if that cannot be met.
int choose_fields(const GstVideoInfo& input, const EncodeSettings& coding, uint32_t wanted,
                  const GstCaps* downstream);

// Those that the base class does not add from the input. Null if downstream refuses them.
Mini<GstCaps> describe_output(const StreamForm& form, GstCaps* downstream, int fields = 1);

}  // namespace j2kcuda::gst
