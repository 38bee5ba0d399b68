// The plugin's elements.
#pragma once

#include <gst/gst.h>

namespace j2kcuda::gst {

GType decoder_type();
GType encoder_type();

}  // namespace j2kcuda::gst
