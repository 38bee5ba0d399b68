// The local file that a pad's data comes from.
#pragma once

#include "common/handles.h"

namespace j2kcuda::gst {

// Empty unless upstream's URI names one.
inline std::string upstream_path(GstPad* sink) {
  const Mini<GstQuery> query(gst_query_new_uri());
  gchar* uri = nullptr;
  if (gst_pad_peer_query(sink, query.get())) gst_query_parse_uri(query.get(), &uri);
  return take_string(g_filename_from_uri(take_string(uri).c_str(), nullptr, nullptr));
}

}  // namespace j2kcuda::gst
