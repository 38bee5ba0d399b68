#include "parse/autoplugging.h"

namespace j2kcuda::gst {
namespace {

// The parser may be gone while this runs for another pad, so its pad is only compared.
int select_element(GstElement*, GstPad* pad, GstCaps*, GstElementFactory* factory, gpointer source_pad) {
  // GstAutoplugSelectResult, which is in no installed header.
  constexpr int kTry = 0;
  constexpr int kSkip = 2;
  const Object<GstPad> target(GST_IS_GHOST_PAD(pad) ? gst_ghost_pad_get_target(GST_GHOST_PAD(pad)) : nullptr);
  return target.get() == source_pad && g_str_equal(GST_OBJECT_NAME(factory), "jpeg2000parse") ? kSkip : kTry;
}

}  // namespace

Autoplugging::Autoplugging(GstPad* source_pad) {
  const Object<GstObject> bin(gst_object_get_parent(GST_OBJECT_PARENT(source_pad)));
  g_weak_ref_init(&bin_, bin.get());
  if (!bin || g_signal_lookup("autoplug-select", G_OBJECT_TYPE(bin.get())) == 0) return;
  handler_ = g_signal_connect(bin.get(), "autoplug-select", G_CALLBACK(select_element), source_pad);
}

Autoplugging::~Autoplugging() {
  const Object<GstObject> bin(static_cast<GstObject*>(g_weak_ref_get(&bin_)));
  if (bin && handler_ != 0 && g_signal_handler_is_connected(bin.get(), handler_))
    g_signal_handler_disconnect(bin.get(), handler_);
  g_weak_ref_clear(&bin_);
}

}  // namespace j2kcuda::gst
