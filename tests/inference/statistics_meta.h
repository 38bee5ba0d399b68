// Reads what cudaimagestats attaches to a frame.
#pragma once

#include "support/video.h"

namespace j2kcuda::test {

inline const GstStructure* meta_of(const Mini<GstSample>& sample) {
  if (!sample) throw std::runtime_error("no frame came out");
  GstCustomMeta* meta =
      gst_buffer_get_custom_meta(gst_sample_get_buffer(sample.get()), "GstJ2kCudaImageStatsMeta");
  return meta != nullptr ? gst_custom_meta_get_structure(meta) : nullptr;
}

// -1 if the field is absent.
inline double first_value(const Mini<GstSample>& sample, const char* field) {
  const GValue* array = gst_structure_get_value(meta_of(sample), field);
  return array != nullptr ? g_value_get_double(gst_value_array_get_value(array, 0)) : -1;
}

}  // namespace j2kcuda::test
