// Connects GstAggregator's calls to a statistics session, and passes the main pad's stream through.
#include "aggregator.h"
#include "elements.h"
#include "statistics_session.h"
#include "video_formats.h"

namespace j2kcuda::gst {
namespace statistics_element {

using Core = ElementCore<StatisticsProperties, StatisticsSession>;

struct GstCudaImageStats {
  GstAggregator parent;
  Core* core;
};

struct GstCudaImageStatsClass {
  GstAggregatorClass parent_class;
};

G_DEFINE_TYPE(GstCudaImageStats, cudaimagestats, GST_TYPE_AGGREGATOR)

Core& core_of(void* element) { return *static_cast<GstCudaImageStats*>(element)->core; }
GstAggregatorClass* base() { return GST_AGGREGATOR_CLASS(cudaimagestats_parent_class); }
bool is_main(GstAggregatorPad* pad) { return std::string_view(GST_PAD_NAME(pad)) == "sink"; }

// Upstream must choose as it would without us: the carrier only if downstream names it, and device memory
// only if downstream does. A sink that takes anything leaves the choice to us.
Mini<GstCaps> passable_caps(GstAggregator* self) {
  const Mini<GstCaps> downstream(gst_pad_peer_query_caps(self->srcpad, nullptr));
  if (gst_caps_is_any(downstream.get())) return readable_video_caps();
  const Mini<GstCaps> wanted(gst_caps_copy(downstream.get()));
  for (guint i = 0; i < gst_caps_get_size(wanted.get()); ++i) {
    if (gst_caps_features_is_any(gst_caps_get_features(wanted.get(), i)))
      gst_caps_set_features(wanted.get(), i, nullptr);
  }
  return Mini<GstCaps>(
      gst_caps_intersect_full(wanted.get(), raw_video_caps(video_formats()).get(), GST_CAPS_INTERSECT_FIRST));
}

gboolean sink_event(GstAggregator* self, GstAggregatorPad* pad, GstEvent* event) {
  const GstEventType type = GST_EVENT_TYPE(event);
  if (type == GST_EVENT_FLUSH_START) return start_flush(core_of(self), base(), self, pad, event);
  if (type == GST_EVENT_FLUSH_STOP || !GST_EVENT_IS_SERIALIZED(event))
    return base()->sink_event(self, pad, event);
  StatisticsSession& session = *core_of(self).session;
  if (is_main(pad)) session.pump().wait_for_room(1);
  if (type == GST_EVENT_CAPS) {
    const Mini<GstEvent> owner(event);
    GstCaps* caps = nullptr;
    gst_event_parse_caps(event, &caps);
    return session.set_input(pad, caps);
  }
  if (is_main(pad) && type == GST_EVENT_TAG) return gst_pad_push_event(self->srcpad, event);
  if (is_main(pad) && type == GST_EVENT_SEGMENT) {
    const GstSegment* segment = nullptr;
    gst_event_parse_segment(event, &segment);
    gst_aggregator_update_segment(self, segment);
  }
  return base()->sink_event(self, pad, event);
}

gboolean early_sink_query(GstAggregator* self, GstAggregatorPad* pad, GstQuery* query) {
  Core& core = core_of(self);
  if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS) {
    return answer_caps_query(
        query,
        is_main(pad) ? passable_caps(self) : Mini<GstCaps>(gst_pad_get_pad_template_caps(GST_PAD(pad))),
        is_on_cpu(self));
  }
  if (!is_main(pad) && GST_QUERY_TYPE(query) == GST_QUERY_ALLOCATION) return answer_allocation_query(query);
  return core.answer_context_query(GST_ELEMENT(self), query) ||
         base()->sink_query_pre_queue(self, pad, query);
}

gboolean sink_query(GstAggregator* self, GstAggregatorPad* pad, GstQuery* query) {
  if (!is_main(pad) || !GST_QUERY_IS_SERIALIZED(query)) return base()->sink_query(self, pad, query);
  core_of(self).session->pump().wait_for_room(1);
  return gst_pad_peer_query(self->srcpad, query);
}

GstAggregatorPad* create_pad(GstAggregator* self, GstPadTemplate* pad_template, const gchar*,
                             const GstCaps*) {
  const gchar* name = GST_PAD_TEMPLATE_NAME_TEMPLATE(pad_template);
  const Object<GstPad> existing(gst_element_get_static_pad(GST_ELEMENT(self), name));
  return existing ? nullptr : make_aggregator_pad(pad_template, name);
}

void cudaimagestats_class_init(GstCudaImageStatsClass* klass) {
  static const gchar* no_tags[] = {nullptr};
  gst_meta_register_custom(kStatisticsMeta, no_tags, nullptr, nullptr, nullptr);
  GstElementClass* element_class = GST_ELEMENT_CLASS(klass);
  gst_element_class_set_static_metadata(element_class, "CUDA image statistics", "Filter/Analyzer/Video",
                                        "Measures sums, norms, extremes and PSNR of video on an NVIDIA GPU",
                                        "The j2kcuda authors");
  add_aggregator_pad_template(element_class, "sink", GST_PAD_SINK, GST_PAD_ALWAYS, readable_video_caps());
  add_aggregator_pad_template(element_class, "reference", GST_PAD_SINK, GST_PAD_REQUEST,
                              readable_video_caps());
  add_aggregator_pad_template(element_class, "mask", GST_PAD_SINK, GST_PAD_REQUEST,
                              raw_video_caps({GST_VIDEO_FORMAT_GRAY8}));
  add_aggregator_pad_template(element_class, "src", GST_PAD_SRC, GST_PAD_ALWAYS,
                              raw_video_caps(video_formats()));

  GstAggregatorClass* aggregator_class = GST_AGGREGATOR_CLASS(klass);
  connect_aggregator<core_of, base>(aggregator_class);
  aggregator_class->start = [](GstAggregator* self) { return core_of(self).start(self); };
  aggregator_class->aggregate = [](GstAggregator* self, gboolean) {
    return core_of(self).session->aggregate(core_of(self).settings());
  };
  aggregator_class->create_new_pad = create_pad;
  aggregator_class->sink_event = sink_event;
  aggregator_class->sink_query_pre_queue = early_sink_query;
  aggregator_class->sink_query = sink_query;
}

void cudaimagestats_init(GstCudaImageStats* self) {
  self->core = new Core;
  add_always_sink_pad(self);
}

}  // namespace statistics_element

GType image_statistics_type() { return statistics_element::cudaimagestats_get_type(); }

}  // namespace j2kcuda::gst
