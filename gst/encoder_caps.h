// Between the encoder's caps and the core's descriptions of its input and output.
#pragma once

#include "engine/encode_plan.h"
#include "handles.h"

namespace j2kcuda::gst {

// In order of preference, which is that of Container.
constexpr std::array<const char*, 3> kCodedMediaTypes = {"image/x-jpc", "image/x-j2c", "image/jp2"};

// `filter` is that of a caps query, or null for the template.
Mini<GstCaps> encoder_input_caps(const GstCaps* filter);
InputFormat describe_input(const GstVideoCodecState& input);

Container choose_container(const GstCaps* downstream);

// Those that the base class does not add from the input. Null if downstream refuses them.
Mini<GstCaps> describe_output(const StreamForm& form, GstCaps* downstream);

}  // namespace j2kcuda::gst
