// Corrects what a container says of its frames by what its first sample holds.
#pragma once

#include "common/handles.h"

namespace j2kcuda::gst {

// The stock demuxers of Matroska and AVI know JPEG 2000 only by these.
Mini<GstCaps> unknown_type_caps();

// Makes the caps say that there are fields, if the sample holds two or is one. Returns whether each sample is
// a field of its own.
bool recognise_fields(GstBuffer* sample, GstStructure* caps);

// From now on the pad gets corrected caps, before the first buffer that follows upstream's.
void correct_labels_on(GstPad* sink);

}  // namespace j2kcuda::gst
