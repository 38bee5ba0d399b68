// Registers the elements that bring streams to a decoder, and the typefinders that lead to them.
#include "elements.h"
#include "ingest/ingest.h"

namespace j2kcuda::gst {

bool register_ingest(GstPlugin* plugin) {
  return gst_element_register(plugin, "j2kmxfdemux", kIngestRank, mxf_demuxer_type()) &&
         gst_element_register(plugin, "j2kframeparse", kIngestRank, frame_parser_type()) &&
         gst_element_register(plugin, "j2krtpdepay", kIngestRank, rtp_depayloader_type()) &&
         gst_element_register(plugin, "j2ktsguard", GST_RANK_NONE, ts_guard_type()) &&
         register_typefinders(plugin);
}

}  // namespace j2kcuda::gst
