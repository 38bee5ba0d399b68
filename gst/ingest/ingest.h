// The elements that bring JPEG 2000 to a decoder.
#pragma once

#include <gst/gst.h>

namespace j2kcuda::gst {

// MXF with JPEG 2000 or encrypted essence. It has a name of its own so that mxfdemux does not get it.
constexpr const char* kMxfMediaType = "application/x-j2k-mxf";

// Above the stock elements and typefinders.
constexpr guint kIngestRank = GST_RANK_PRIMARY + 1;

bool register_typefinders(GstPlugin* plugin);
GType mxf_demuxer_type();
GType frame_parser_type();
GType rtp_depayloader_type();
GType ts_guard_type();

}  // namespace j2kcuda::gst
