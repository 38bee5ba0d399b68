// The plugin's elements.
#pragma once

#include <gst/gst.h>

namespace j2kcuda::gst {

GType decoder_type();
GType encoder_type();
GType transcoder_type();
GType tensor_converter_type();
GType image_statistics_type();

bool register_ingest(GstPlugin* plugin);

}  // namespace j2kcuda::gst
