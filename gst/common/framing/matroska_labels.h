// Fetches the labels that matroskademux gives only with codecs that it knows.
#pragma once

#include "common/handles.h"

namespace j2kcuda::gst {

// Adds those of the stream on that pad, if upstream's URI names a local Matroska file.
void add_matroska_labels(GstPad* sink, GstStructure* caps);

}  // namespace j2kcuda::gst
