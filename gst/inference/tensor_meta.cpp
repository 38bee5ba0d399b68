#include "inference/tensor_meta.h"

#include <array>

#if J2KCUDA_HAVE_TENSOR_META
#include <gst/analytics/gsttensormeta.h>
#endif

namespace j2kcuda::gst {

#if J2KCUDA_HAVE_TENSOR_META

bool has_tensor_meta() { return true; }

void attach_tensor(GstBuffer* frame, const std::string& id, const TensorShape& shape,
                   Mini<GstBuffer> tensor) {
  // In the order of TensorType.
  constexpr GstTensorDataType kDataTypes[] = {GST_TENSOR_DATA_TYPE_FLOAT32,  GST_TENSOR_DATA_TYPE_FLOAT16,
                                              GST_TENSOR_DATA_TYPE_BFLOAT16, GST_TENSOR_DATA_TYPE_UINT8,
                                              GST_TENSOR_DATA_TYPE_UINT16,   GST_TENSOR_DATA_TYPE_INT16,
                                              GST_TENSOR_DATA_TYPE_INT32};
  const auto channels = static_cast<gsize>(shape.channels);
  const auto height = static_cast<gsize>(shape.height);
  const auto width = static_cast<gsize>(shape.width);
  using Dimensions = std::array<gsize, 4>;
  Dimensions dimensions = shape.layout == TensorLayout::kNchw ? Dimensions{1, channels, height, width}
                                                              : Dimensions{1, height, width, channels};
  GstTensor** tensors = g_new(GstTensor*, 1);
  *tensors = gst_tensor_new_simple(g_quark_from_string(id.c_str()),
                                   kDataTypes[static_cast<size_t>(shape.type)], tensor.release(),
                                   GST_TENSOR_DIM_ORDER_ROW_MAJOR, dimensions.size(), dimensions.data());
  gst_tensor_meta_set(gst_buffer_add_tensor_meta(frame), 1, tensors);
}

#else

// The element then refuses attach-tensors, so the second is never reached.
bool has_tensor_meta() { return false; }
// NOLINTNEXTLINE(performance-unnecessary-value-param)
void attach_tensor(GstBuffer*, const std::string&, const TensorShape&, Mini<GstBuffer>) {}

#endif

}  // namespace j2kcuda::gst
