#include "elements.h"

bool j2kcuda::gst::register_ingest(GstPlugin*) { return true; }
