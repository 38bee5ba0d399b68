// GStreamer's own meta for tensors, which it has from 1.26 on.
#pragma once

#include "common/handles.h"
#include "stages/tensor/tensor_settings.h"

namespace j2kcuda::gst {

bool has_tensor_meta();

// `tensor` is a batch of one picture of that shape, and `frame` is writable.
void attach_tensor(GstBuffer* frame, const std::string& id, const TensorShape& shape, Mini<GstBuffer> tensor);

}  // namespace j2kcuda::gst
