// j2kcudaenc: connects GstVideoEncoder's calls to an encode session.
//
//   gst-launch-1.0 videotestsrc num-buffers=25 ! j2kcudaenc coder=ht bitrate=5000 ! mpegtsmux ! filesink
//   location=out.ts
#include "common/element/element_core.h"
#include "elements.h"
#include "encode/encode_session.h"
#include "encode/encoder_caps.h"

namespace j2kcuda::gst {
namespace encoder_element {

using Core = ElementCore<EncoderSettings, EncodeSession>;
using Type = ElementType<Core, GstVideoEncoder, GstVideoEncoderClass>;
constexpr auto& core_of = Type::state_of;

gboolean set_format(GstVideoEncoder* encoder, GstVideoCodecState* input) {
  const StreamUnlocked unlocked(encoder->stream_lock);
  return core_of(encoder).session->set_input(input, core_of(encoder).settings());
}

GstFlowReturn handle_frame(GstVideoEncoder* encoder, GstVideoCodecFrame* frame) {
  const StreamUnlocked unlocked(encoder->stream_lock);
  return core_of(encoder).session->encode(CodecFrame(frame), core_of(encoder).settings());
}

GstFlowReturn finish(GstVideoEncoder* encoder) {
  const StreamUnlocked unlocked(encoder->stream_lock);
  const GstFlowReturn flow = core_of(encoder).session->pump().drain();
  report_last_flow(GST_ELEMENT(encoder), flow);
  return flow;
}

gboolean sink_event(GstVideoEncoder* encoder, GstEvent* event) {
  core_of(encoder).note_sink_event(event);
  return Type::base()->sink_event(encoder, event);
}

gboolean source_event(GstVideoEncoder* encoder, GstEvent* event) {
  core_of(encoder).note_source_event(event);
  return Type::base()->src_event(encoder, event);
}

gboolean sink_query(GstVideoEncoder* encoder, GstQuery* query) {
  if (GST_QUERY_TYPE(query) == GST_QUERY_DRAIN) core_of(encoder).session->pump().drain();
  return core_of(encoder).answer_context_query(encoder, query) || Type::base()->sink_query(encoder, query);
}

gboolean source_query(GstVideoEncoder* encoder, GstQuery* query) {
  return core_of(encoder).answer_context_query(encoder, query) || Type::base()->src_query(encoder, query);
}

// Any pitch and any memory will do.
gboolean propose_allocation(GstVideoEncoder*, GstQuery* query) {
  gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
  return TRUE;
}

void init_class(GstVideoEncoderClass* encoder_class) {
  Core::connect<Type>(encoder_class);
  add_pad_template(encoder_class, "sink", GST_PAD_SINK, encoder_input_caps());
  const Mini<GstCaps> output(gst_caps_new_empty());
  for (const char* type : kCodedMediaTypes) {
    gst_caps_append_structure(output.get(), gst_structure_new(type, "alignment", G_TYPE_STRING, "frame",
                                                              "parsed", G_TYPE_BOOLEAN, TRUE, nullptr));
  }
  add_pad_template(encoder_class, "src", GST_PAD_SRC, output);
  encoder_class->start = [](GstVideoEncoder* self) { return core_of(self).start(self); };
  encoder_class->stop = [](GstVideoEncoder* self) { return core_of(self).stop(); };
  encoder_class->set_format = set_format;
  encoder_class->handle_frame = handle_frame;
  encoder_class->finish = finish;
  encoder_class->sink_event = sink_event;
  encoder_class->src_event = source_event;
  encoder_class->sink_query = sink_query;
  encoder_class->src_query = source_query;
  encoder_class->getcaps = [](GstVideoEncoder* self, GstCaps* filter) {
    const Mini<GstCaps> ours(with_what_is_kept(
        gst_pad_get_pad_template_caps(GST_VIDEO_ENCODER_SINK_PAD(self)), core_of(self).settings()));
    return with_formats_first(gst_video_encoder_proxy_getcaps(self, ours.get(), filter));
  };
  encoder_class->propose_allocation = propose_allocation;
}

void init(GstVideoEncoder* self) { GST_PAD_SET_ACCEPT_TEMPLATE(GST_VIDEO_ENCODER_SINK_PAD(self)); }

}  // namespace encoder_element

// openjpegenc is primary, and faster than our CPU backend.
bool add_encoder(GstPlugin* plugin, bool has_gpu) {
  using namespace encoder_element;
  return Type::add_to(plugin, GST_TYPE_VIDEO_ENCODER,
                      {"j2kcudaenc", "GstJ2kCudaEnc", "JPEG 2000 CUDA encoder", "Codec/Encoder/Video/Image",
                       "Encodes JPEG 2000 and HTJ2K on an NVIDIA GPU, losslessly unless a rate is set",
                       has_gpu ? kTopRank : guint{GST_RANK_SECONDARY}, has_gpu},
                      init_class, init);
}

}  // namespace j2kcuda::gst
