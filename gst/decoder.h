// The j2kcudadec element.
#pragma once

#include <gst/gst.h>

namespace j2kcuda::gst {

GType decoder_type();

}  // namespace j2kcuda::gst
