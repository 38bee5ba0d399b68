// cudatensorconvert: connects GstAggregator's calls to a tensor session.
//
//   gst-launch-1.0 filesrc location=track.mxf ! j2kmxfdemux ! j2kcudadec ! cudatensorconvert width=224
//   height=224 ! fakesink
#include "common/caps/reduction.h"
#include "elements.h"
#include "inference/aggregator.h"
#include "inference/pass_through.h"
#include "inference/tensor_meta.h"
#include "inference/tensor_session.h"

namespace j2kcuda::gst {
namespace tensor_element {

struct Core : ElementCore<TensorProperties, TensorSession> {
  GstPad* first_pad = nullptr;
};

using Type = ElementType<Core, GstAggregator, GstAggregatorClass>;
constexpr auto& core_of = Type::state_of;

// The base class waits for every pad. So `sink`, if only request pads are used, ends when they start
// and is flushed with them.
void keep_unused_pad_in_step(GstAggregator* self, GstEvent* event) {
  GstPad* pad = core_of(self).first_pad;
  const GstEventType type = GST_EVENT_TYPE(event);
  if (gst_pad_is_linked(pad)) return;
  if (type == GST_EVENT_SEGMENT || type == GST_EVENT_EOS) gst_pad_send_event(pad, gst_event_new_eos());
  if (type == GST_EVENT_FLUSH_START || type == GST_EVENT_FLUSH_STOP)
    gst_pad_send_event(pad, gst_event_ref(event));
}

void revive_on_link(GstPad* pad, GstPad*, gpointer) {
  if (!GST_PAD_IS_EOS(pad)) return;
  gst_pad_send_event(pad, gst_event_new_flush_start());
  gst_pad_send_event(pad, gst_event_new_flush_stop(FALSE));
}

GstFlowReturn early_sink_event(GstAggregator* self, GstAggregatorPad* pad, GstEvent* event) {
  if (GST_PAD(pad) != core_of(self).first_pad) keep_unused_pad_in_step(self, event);
  return Type::base()->sink_event_pre_queue(self, pad, event);
}

gboolean sink_event(GstAggregator* self, GstAggregatorPad* pad, GstEvent* event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_START)
    return start_flush(core_of(self), Type::base(), self, pad, event);
  if (!follows_frames(event)) return Type::base()->sink_event(self, pad, event);
  TensorSession& session = *core_of(self).session;
  if (session.passes_video()) session.pump().wait_for_room(1);
  if (GST_EVENT_TYPE(event) != GST_EVENT_CAPS)
    return session.passes_video() ? pass_event(Type::base(), self, pad, event)
                                  : Type::base()->sink_event(self, pad, event);
  const Mini<GstEvent> owner(event);
  const bool is_usable = session.set_input(pad, caps_of(event));
  session.note_latency();
  return is_usable;
}

gboolean sink_query(GstAggregator* self, GstAggregatorPad* pad, GstQuery* query) {
  if (!GST_QUERY_IS_SERIALIZED(query) || !core_of(self).session->passes_video())
    return Type::base()->sink_query(self, pad, query);
  return pass_query(self, core_of(self).session->pump(), query);
}

// None of these needs to wait its turn behind the pad's pictures, unless they go on downstream.
gboolean early_sink_query(GstAggregator* self, GstAggregatorPad* pad, GstQuery* query) {
  Core& core = core_of(self);
  const TensorProperties settings = core.settings();
  switch (GST_QUERY_TYPE(query)) {
    case GST_QUERY_CAPS:
      return answer_caps_query(query,
                               settings.attaches_tensors
                                   ? passable_caps(self)
                                   : Mini<GstCaps>(gst_pad_get_pad_template_caps(GST_PAD(pad))),
                               core.is_on_cpu());
    case GST_QUERY_ALLOCATION:
      return settings.attaches_tensors ? Type::base()->sink_query_pre_queue(self, pad, query)
                                       : answer_allocation_query(query);
    case GST_QUERY_CUSTOM:
      answer_reduction_query(query, [&](int64_t width, int64_t height) {
        uint32_t levels = 0;
        // Frames that go on keep their size.
        if (settings.keeps_frames || settings.attaches_tensors) return levels;
        guarded([&] {
          const TensorPlacement placement(settings.tensor, width, height);
          levels = spare_levels(placement.crop, placement.content);
        });
        return levels;
      });
      return FALSE;
    default:
      return core.answer_context_query(self, query) || Type::base()->sink_query_pre_queue(self, pad, query);
  }
}

void init_class(GstAggregatorClass* aggregator_class) {
  register_tensor_meta();
  // A link that names no pad, once `sink` is taken, tries only the first template.
  add_aggregator_pad_template(aggregator_class, "sink_%u", GST_PAD_SINK, GST_PAD_REQUEST,
                              readable_video_caps());
  add_aggregator_pad_template(aggregator_class, "sink", GST_PAD_SINK, GST_PAD_ALWAYS, readable_video_caps());
  const Mini<GstCaps> output = tensor_template_caps();
  if (has_tensor_meta()) gst_caps_append(output.get(), raw_video_caps(video_formats()).release());
  add_aggregator_pad_template(aggregator_class, "src", GST_PAD_SRC, GST_PAD_ALWAYS, output);
  connect_aggregator<Type>(aggregator_class);
  aggregator_class->start = [](GstAggregator* self) -> gboolean {
    Core& core = core_of(self);
    return core.start(self) && (core.session->configure(core.settings()) || !core.stop());
  };
  aggregator_class->aggregate = [](GstAggregator* self, gboolean) {
    return core_of(self).session->aggregate(core_of(self).settings());
  };
  aggregator_class->get_next_time = [](GstAggregator* self) { return core_of(self).session->next_time(); };
  aggregator_class->sink_event_pre_queue = early_sink_event;
  aggregator_class->sink_event = sink_event;
  aggregator_class->sink_query_pre_queue = early_sink_query;
  aggregator_class->sink_query = sink_query;
}

void init(GstAggregator* self) {
  GstPad* pad = core_of(self).first_pad = add_always_sink_pad(self);
  g_signal_connect(pad, "linked", G_CALLBACK(revive_on_link), nullptr);
}

}  // namespace tensor_element

bool add_tensor_converter(GstPlugin* plugin, bool has_gpu) {
  using namespace tensor_element;
  return Type::add_to(
      plugin, GST_TYPE_AGGREGATOR,
      {"cudatensorconvert", "GstCudaTensorConvert", "CUDA tensor converter", "Filter/Converter/Video/Tensor",
       "Crops, resizes, normalises and batches pictures for a model, on an NVIDIA GPU", GST_RANK_NONE,
       has_gpu},
      init_class, init);
}

}  // namespace j2kcuda::gst
