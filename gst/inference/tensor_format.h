// What cudatensorconvert and the hand-off library agree on.
#pragma once

#include <gst/gst.h>

#include <array>

namespace j2kcuda::gst {

constexpr const char* kTensorMediaType = "other/tensors";
constexpr const char* kTensorMeta = "GstJ2kCudaTensorMeta";

// In the order of TensorType and of TensorLayout.
constexpr std::array<const char*, 7> kTensorTypeNames = {"float32", "float16", "bfloat16", "uint8",
                                                         "uint16",  "int16",   "int32"};
constexpr std::array<const char*, 2> kTensorLayoutNames = {"nchw", "nhwc"};

// A consumer that lets go of a tensor with its kernels still queued leaves data under this key on the
// GstMemory. Destroying that data waits for them.
inline GQuark pending_readers_key() { return g_quark_from_string("j2kcuda-pending-readers"); }

}  // namespace j2kcuda::gst
