// For an aggregator that passes one pad's video on.
#pragma once

#include <gst/base/gstaggregator.h>

#include "common/caps/video_formats.h"
#include "common/element/frame_pump.h"
#include "inference/raw_video.h"

namespace j2kcuda::gst {

// Upstream must choose as it would without us: the carrier only if downstream names it, and device memory
// only if downstream does. A sink that takes anything leaves the choice to us.
inline Mini<GstCaps> passable_caps(GstAggregator* self) {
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

// Whether the event must wait until the frames before it have been pushed.
inline bool follows_frames(GstEvent* event) {
  return GST_EVENT_TYPE(event) != GST_EVENT_FLUSH_STOP && has_flag(event, GST_EVENT_TYPE_SERIALIZED);
}

// For that pad's events other than caps. The base class would keep tags and segments to itself.
inline gboolean pass_event(GstAggregatorClass* base, GstAggregator* self, GstAggregatorPad* pad,
                           GstEvent* event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_TAG) return gst_pad_push_event(self->srcpad, event);
  if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT) {
    const GstSegment* segment = nullptr;
    gst_event_parse_segment(event, &segment);
    gst_aggregator_update_segment(self, segment);
  }
  return base->sink_event(self, pad, event);
}

inline gboolean pass_query(GstAggregator* self, FramePump& pump, GstQuery* query) {
  pump.wait_for_room(1);
  return gst_pad_peer_query(self->srcpad, query);
}

// The base class sends its segment only before a buffer.
inline GstFlowReturn pass_gap(GstAggregator* self, FramePump& pump, GstBuffer* gap) {
  const GstFlowReturn flow = pump.drain();
  if (flow != GST_FLOW_OK) return flow;
  GST_OBJECT_LOCK(self);
  GstEvent* segment = gst_event_new_segment(&GST_AGGREGATOR_PAD(self->srcpad)->segment);
  GST_OBJECT_UNLOCK(self);
  gst_pad_push_event(self->srcpad, segment);
  gst_pad_push_event(self->srcpad, gst_event_new_gap(GST_BUFFER_PTS(gap), GST_BUFFER_DURATION(gap)));
  return GST_FLOW_OK;
}

// So that a meta can be added. A copy of an NVMM buffer only points at the original's surface, so it must
// keep the original from its pool.
inline GstBuffer* with_writable_metas(Mini<GstBuffer> frame) {
  if (gst_buffer_is_writable(frame.get())) return frame.release();
  GstBuffer* copy = gst_buffer_copy(frame.get());
  if (gst_buffer_n_memory(copy) > 0 &&
      gst_buffer_peek_memory(copy, 0) != gst_buffer_peek_memory(frame.get(), 0))
    gst_buffer_add_parent_buffer_meta(copy, frame.get());
  return copy;
}

}  // namespace j2kcuda::gst
