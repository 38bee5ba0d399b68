#include "parse/autoplugging.h"

#include <algorithm>
#include <string_view>

#include "common/caps/coded_caps.h"

namespace j2kcuda::gst {
namespace {

// GstAutoplugSelectResult, which is in no installed header.
constexpr int kTry = 0;
constexpr int kSkip = 2;

bool can_plug_own_decoder() {
  const Object<GstElementFactory> decoder(gst_element_factory_find("j2kcudadec"));
  return decoder && gst_plugin_feature_get_rank(GST_PLUGIN_FEATURE(decoder.get())) >= GST_RANK_MARGINAL;
}

}  // namespace

Autoplugging::Autoplugging(GstPad* source_pad) {
  wishes_->source_pad = source_pad;
  const Object<GstObject> bin(gst_object_get_parent(GST_OBJECT_PARENT(source_pad)));
  g_weak_ref_init(&bin_, bin.get());
  if (!bin || g_signal_lookup("autoplug-select", G_OBJECT_TYPE(bin.get())) == 0) return;
  handler_ = g_signal_connect_data(
      bin.get(), "autoplug-select", G_CALLBACK(select), new std::shared_ptr(wishes_),
      [](gpointer shared, GClosure*) { delete static_cast<std::shared_ptr<Wishes>*>(shared); },
      GConnectFlags{});
}

Autoplugging::~Autoplugging() {
  const Object<GstObject> bin(static_cast<GstObject*>(g_weak_ref_get(&bin_)));
  if (bin && handler_ != 0 && g_signal_handler_is_connected(bin.get(), handler_))
    g_signal_handler_disconnect(bin.get(), handler_);
  g_weak_ref_clear(&bin_);
}

int Autoplugging::select(GstElement*, GstPad* pad, GstCaps*, GstElementFactory* factory,
                         gpointer shared_wishes) {
  const Wishes& wishes = **static_cast<std::shared_ptr<Wishes>*>(shared_wishes);
  const Object<GstPad> target(GST_IS_GHOST_PAD(pad) ? gst_ghost_pad_get_target(GST_GHOST_PAD(pad)) : nullptr);
  if (target.get() != wishes.source_pad) return kTry;
  const std::string_view name = GST_OBJECT_NAME(factory);
  if (name == "jpeg2000parse") return kSkip;
  const bool is_other_decoder =
      name != "j2kcudadec" && gst_element_factory_list_is_type(factory, GST_ELEMENT_FACTORY_TYPE_DECODER);
  return is_other_decoder && wishes.needs_own_decoder && can_plug_own_decoder() ? kSkip : kTry;
}

bool suits_stock_decoders(const GstStructure* caps, const Header& header, const Colour& colour) {
  const Canvas& canvas = header.layout->size.canvas;
  const int depth = canvas.components.front().depth;
  const bool has_plain_samples =
      (depth == 8 || (depth == 10 && colour.model == ColourModel::kYcbcr)) &&
      std::ranges::all_of(canvas.components,
                          [&](const Component& c) { return c.depth == depth && !c.is_signed; }) &&
      canvas.area.x0 == 0 && canvas.area.y0 == 0 && canvas.components.size() == colour.channels.size();
  const bool is_bare_and_whole = header.boxes.brand == 0 && header.index.damage.empty();
  const bool is_classic = (header.layout->main_style.block_style & kHighThroughput) == 0;
  // An MXF track must be seekable, and openjpegdec 1.22 takes a flush for an error.
  const bool is_track = gst_structure_has_field(caps, kProfileField);
  return has_plain_samples && is_bare_and_whole && is_classic && colour.model != ColourModel::kXyz &&
         int_field(caps, "fields") != 2 && !is_track;
}

}  // namespace j2kcuda::gst
