// cudaimagestats: connects GstAggregator's calls to a statistics session, and passes the main pad's video
// through.
//
//   gst-launch-1.0 -m filesrc location=track.mxf ! j2kmxfdemux ! j2kcudadec ! cudaimagestats ! fakesink
#include "common/caps/video_formats.h"
#include "elements.h"
#include "inference/aggregator.h"
#include "inference/pass_through.h"
#include "inference/statistics_session.h"

namespace j2kcuda::gst {
namespace statistics_element {

using Core = ElementCore<StatisticsProperties, StatisticsSession>;
using Type = ElementType<Core, GstAggregator, GstAggregatorClass>;
constexpr auto& core_of = Type::state_of;

bool is_main(GstAggregatorPad* pad) { return std::string_view(GST_PAD_NAME(pad)) == "sink"; }

gboolean sink_event(GstAggregator* self, GstAggregatorPad* pad, GstEvent* event) {
  const GstEventType type = GST_EVENT_TYPE(event);
  if (type == GST_EVENT_FLUSH_START) return start_flush(core_of(self), Type::base(), self, pad, event);
  if (!follows_frames(event)) return Type::base()->sink_event(self, pad, event);
  StatisticsSession& session = *core_of(self).session;
  if (is_main(pad)) session.pump().wait_for_room(1);
  if (type == GST_EVENT_CAPS) return session.set_input(pad, caps_of(Mini<GstEvent>(event).get()));
  return is_main(pad) ? pass_event(Type::base(), self, pad, event)
                      : Type::base()->sink_event(self, pad, event);
}

gboolean early_sink_query(GstAggregator* self, GstAggregatorPad* pad, GstQuery* query) {
  Core& core = core_of(self);
  if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS) {
    return answer_caps_query(
        query,
        is_main(pad) ? passable_caps(self) : Mini<GstCaps>(gst_pad_get_pad_template_caps(GST_PAD(pad))),
        core.is_on_cpu());
  }
  if (!is_main(pad) && GST_QUERY_TYPE(query) == GST_QUERY_ALLOCATION) return answer_allocation_query(query);
  return core.answer_context_query(self, query) || Type::base()->sink_query_pre_queue(self, pad, query);
}

gboolean sink_query(GstAggregator* self, GstAggregatorPad* pad, GstQuery* query) {
  if (!is_main(pad) || !GST_QUERY_IS_SERIALIZED(query)) return Type::base()->sink_query(self, pad, query);
  return pass_query(self, core_of(self).session->pump(), query);
}

GstAggregatorPad* create_pad(GstAggregator* self, GstPadTemplate* pad_template, const gchar*,
                             const GstCaps*) {
  const gchar* name = GST_PAD_TEMPLATE_NAME_TEMPLATE(pad_template);
  const Object<GstPad> existing(gst_element_get_static_pad(GST_ELEMENT(self), name));
  return existing ? nullptr : make_aggregator_pad(pad_template, name);
}

void init_class(GstAggregatorClass* aggregator_class) {
  static const gchar* no_tags[] = {nullptr};
  gst_meta_register_custom(kStatisticsMeta, no_tags, nullptr, nullptr, nullptr);
  add_aggregator_pad_template(aggregator_class, "sink", GST_PAD_SINK, GST_PAD_ALWAYS, readable_video_caps());
  add_aggregator_pad_template(aggregator_class, "reference", GST_PAD_SINK, GST_PAD_REQUEST,
                              readable_video_caps());
  add_aggregator_pad_template(aggregator_class, "mask", GST_PAD_SINK, GST_PAD_REQUEST,
                              raw_video_caps({GST_VIDEO_FORMAT_GRAY8}));
  add_aggregator_pad_template(aggregator_class, "src", GST_PAD_SRC, GST_PAD_ALWAYS,
                              raw_video_caps(video_formats()));
  connect_aggregator<Type>(aggregator_class);
  aggregator_class->start = [](GstAggregator* self) { return core_of(self).start(self); };
  aggregator_class->aggregate = [](GstAggregator* self, gboolean) {
    return core_of(self).session->aggregate(core_of(self).settings());
  };
  aggregator_class->create_new_pad = create_pad;
  aggregator_class->sink_event = sink_event;
  aggregator_class->sink_query_pre_queue = early_sink_query;
  aggregator_class->sink_query = sink_query;
}

void init(GstAggregator* self) { add_always_sink_pad(self); }

}  // namespace statistics_element

bool add_image_statistics(GstPlugin* plugin, bool has_gpu) {
  using namespace statistics_element;
  return Type::add_to(
      plugin, GST_TYPE_AGGREGATOR,
      {"cudaimagestats", "GstCudaImageStats", "CUDA image statistics", "Filter/Analyzer/Video",
       "Measures sums, norms, extremes and PSNR of video on an NVIDIA GPU", GST_RANK_NONE, has_gpu},
      init_class, init);
}

}  // namespace j2kcuda::gst
