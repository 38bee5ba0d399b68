#include "decode/frame_in_flight.h"

namespace j2kcuda::gst {
namespace {

GQuark bundle_key() { return g_quark_from_static_string("j2kcuda-frame-parts"); }

}  // namespace

Mini<GstBuffer> bundle(CodedFrame frame) {
  Mini<GstBuffer> first = std::move(frame.parts.front());
  if (frame.arrangement == Arrangement::kWhole) return first;
  frame.parts.erase(frame.parts.begin());
  // If the base class had to copy the buffer, the copy would have no parts.
  first.reset(gst_buffer_make_writable(first.release()));
  gst_mini_object_set_qdata(GST_MINI_OBJECT_CAST(first.get()), bundle_key(), new CodedFrame(std::move(frame)),
                            [](gpointer rest) { delete static_cast<CodedFrame*>(rest); });
  return first;
}

const CodedFrame* bundled_with(GstBuffer* first_part) {
  return static_cast<CodedFrame*>(gst_mini_object_get_qdata(GST_MINI_OBJECT_CAST(first_part), bundle_key()));
}

}  // namespace j2kcuda::gst
