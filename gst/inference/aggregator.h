// What our two aggregators share between GstAggregator's calls and their sessions.
#pragma once

#include <gst/base/gstaggregator.h>

#include <vector>

#include "common/caps/input_caps.h"
#include "common/element/element_core.h"
#include "inference/raw_video.h"

namespace j2kcuda::gst {

inline void add_aggregator_pad_template(void* klass, const char* name, GstPadDirection direction,
                                        GstPadPresence presence, const Mini<GstCaps>& caps) {
  add_pad_template(klass, name, direction, caps, presence, GST_TYPE_AGGREGATOR_PAD);
}

inline GstAggregatorPad* make_aggregator_pad(GstPadTemplate* pad_template, const char* name) {
  return GST_AGGREGATOR_PAD(g_object_new(GST_TYPE_AGGREGATOR_PAD, "name", name, "direction", GST_PAD_SINK,
                                         "template", pad_template, nullptr));
}

inline GstPad* add_always_sink_pad(void* element) {
  GstPad* pad =
      GST_PAD(make_aggregator_pad(gst_element_get_pad_template(GST_ELEMENT(element), "sink"), "sink"));
  gst_element_add_pad(GST_ELEMENT(element), pad);
  return pad;
}

inline std::vector<Object<GstAggregatorPad>> sink_pads_of(GstAggregator* aggregator) {
  std::vector<Object<GstAggregatorPad>> pads;
  GST_OBJECT_LOCK(aggregator);
  for (const GList* link = GST_ELEMENT(aggregator)->sinkpads; link != nullptr; link = link->next)
    pads.emplace_back(GST_AGGREGATOR_PAD(gst_object_ref(link->data)));
  GST_OBJECT_UNLOCK(aggregator);
  return pads;
}

inline gboolean answer_caps_query(GstQuery* query, Mini<GstCaps> caps, bool only_system_memory) {
  if (only_system_memory) caps = in_system_memory(std::move(caps));
  GstCaps* filter = nullptr;
  gst_query_parse_caps(query, &filter);
  if (filter != nullptr) caps.reset(gst_caps_intersect_full(filter, caps.get(), GST_CAPS_INTERSECT_FIRST));
  caps.reset(with_formats_first(caps.release()));
  gst_query_set_caps_result(query, caps.get());
  return TRUE;
}

// Any pitch and any memory will do.
inline gboolean answer_allocation_query(GstQuery* query) {
  gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
  return TRUE;
}

// The base class flushes downstream once every pad has had the event; its thread has stopped by then.
template <class Core>
gboolean start_flush(Core& core, GstAggregatorClass* base, GstAggregator* self, GstAggregatorPad* pad,
                     GstEvent* event) {
  log_seeking(self, event);
  const gboolean result = base->sink_event(self, pad, event);
  if (const auto session = core.held_session(); session && GST_PAD_IS_FLUSHING(self->srcpad)) {
    session->begin_flush();
    session->pump().wait_for_room(1);
  }
  return result;
}

// `Type` is the element's ElementType.
template <class Type>
void connect_aggregator(GstAggregatorClass* klass) {
  std::remove_reference_t<decltype(Type::state_of(nullptr))>::template connect<Type>(klass);
  klass->stop = [](GstAggregator* self) { return Type::state_of(self).stop(); };
  klass->flush = [](GstAggregator* self) {
    if (Type::state_of(self).session) Type::state_of(self).session->restart();
    return GST_FLOW_OK;
  };
  // The sessions set the caps, in step with their buffers.
  klass->negotiate = [](GstAggregator*) -> gboolean { return TRUE; };
  klass->src_event = [](GstAggregator* self, GstEvent* event) {
    Type::state_of(self).note_source_event(event);
    return Type::base()->src_event(self, event);
  };
  klass->src_query = [](GstAggregator* self, GstQuery* query) -> gboolean {
    return Type::state_of(self).answer_context_query(self, query) || Type::base()->src_query(self, query);
  };
}

}  // namespace j2kcuda::gst
