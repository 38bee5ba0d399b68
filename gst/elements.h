// The plugin's elements. Each of these registers one, and returns whether it could.
#pragma once

#include <gst/gst.h>

namespace j2kcuda::gst {

// MXF with JPEG 2000, with PCM alone or with encrypted essence. It has a name of its own so that mxfdemux
// does not get it.
constexpr const char* kMxfMediaType = "application/x-j2k-mxf";

// Above the stock elements and typefinders.
constexpr guint kTopRank = GST_RANK_PRIMARY + 1;

bool add_decoder(GstPlugin* plugin, bool has_gpu);
bool add_encoder(GstPlugin* plugin, bool has_gpu);
bool add_transcoder(GstPlugin* plugin, bool has_gpu);
bool add_tensor_converter(GstPlugin* plugin, bool has_gpu);
bool add_image_statistics(GstPlugin* plugin, bool has_gpu);
bool add_mxf_demuxer(GstPlugin* plugin);
bool add_mxf_muxer(GstPlugin* plugin);
bool add_package_source(GstPlugin* plugin);
bool add_package_sink(GstPlugin* plugin);
bool add_sequence_source(GstPlugin* plugin);
bool add_frame_parser(GstPlugin* plugin);
bool add_rtp_depayloader(GstPlugin* plugin);
bool add_rtp_payloader(GstPlugin* plugin);
bool add_ts_demuxer(GstPlugin* plugin);
bool add_ts_muxer(GstPlugin* plugin);
bool add_ts_typefinder(GstPlugin* plugin);
bool add_ts_guard(GstPlugin* plugin);
bool add_typefinders(GstPlugin* plugin);

}  // namespace j2kcuda::gst
