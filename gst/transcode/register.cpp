#include "elements.h"

bool j2kcuda::gst::register_transcoder(GstPlugin*) { return true; }
