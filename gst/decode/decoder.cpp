// j2kcudadec: connects GstVideoDecoder's calls to a frame gatherer and a decode session.
//
//   gst-launch-1.0 filesrc location=track.mxf ! j2kmxfdemux ! j2kcudadec ! videoconvert ! autovideosink
#include "common/caps/coded_caps.h"
#include "common/caps/video_formats.h"
#include "common/element/element_core.h"
#include "common/framing/container_labels.h"
#include "decode/decode_session.h"
#include "elements.h"

namespace j2kcuda::gst {
namespace decoder_element {

struct State : ElementCore<DecoderSettings, DecodeSession> {
  // For the streaming thread.
  GstPadChainFunction base_chain = nullptr;
  std::optional<FrameGatherer> gatherer;
  bool has_bytes = false;
  bool has_framed = false;
  Mini<GstCaps> latest_caps;
  Mini<GstCaps> session_caps;

  void use_caps(GstCaps* caps) {
    if (caps == session_caps.get()) return;
    session_caps.reset(gst_caps_ref(caps));
    session->set_input_caps(caps);
  }
};

// Backwards, the base class holds frames back but passes new caps on at once. So each frame carries its own.
GQuark caps_key() { return g_quark_from_static_string("j2kcuda-frame-caps"); }

using Type = ElementType<State, GstVideoDecoder, GstVideoDecoderClass>;
constexpr auto& state_of = Type::state_of;

gboolean start(GstVideoDecoder* decoder) {
  State& state = state_of(decoder);
  state.has_bytes = state.has_framed = false;
  state.latest_caps = nullptr;
  state.session_caps = nullptr;
  state.gatherer.emplace(FrameGatherer::Stripes::kGathered, [decoder, &state](CodedFrame frame) {
    state.has_framed = true;
    wait_until_free(decoder->stream_lock);
    GstBuffer* buffer = bundle(std::move(frame)).release();
    if (decoder->input_segment.rate < 0 && state.latest_caps) {
      gst_mini_object_set_qdata(GST_MINI_OBJECT_CAST(buffer), caps_key(),
                                gst_caps_ref(state.latest_caps.get()),
                                [](gpointer caps) { gst_caps_unref(GST_CAPS(caps)); });
    }
    return state.base_chain(GST_VIDEO_DECODER_SINK_PAD(decoder), GST_OBJECT_CAST(decoder), buffer);
  });
  return state.start(decoder);
}

void report_empty_file(GstVideoDecoder* decoder) {
  ++state_of(decoder).session->counts.errors;
  gst_element_message_full(GST_ELEMENT(decoder), GST_MESSAGE_WARNING, GST_STREAM_ERROR, kEmptyFileCode,
                           g_strdup("A file is empty, so every later frame comes one place early."), nullptr,
                           __FILE__, __func__, __LINE__);
}

bool is_upstream_empty(GstVideoDecoder* decoder) {
  gint64 bytes = -1;
  return gst_pad_peer_query_duration(GST_VIDEO_DECODER_SINK_PAD(decoder), GST_FORMAT_BYTES, &bytes) &&
         bytes == 0;
}

// Framing is done in front of the base class. Its own parsing mode holds the stream lock twice,
// which would keep the pushing thread out.
GstFlowReturn chain(GstPad*, GstObject* decoder, GstBuffer* buffer) {
  State& state = state_of(decoder);
  state.has_bytes |= gst_buffer_get_size(buffer) > 0;
  // A source of whole files gives an empty one its place in the bytes, which no other empty buffer has.
  if (gst_buffer_get_size(buffer) == 0 && GST_BUFFER_OFFSET_IS_VALID(buffer) &&
      GST_BUFFER_OFFSET_END(buffer) == GST_BUFFER_OFFSET(buffer))
    report_empty_file(GST_VIDEO_DECODER(decoder));
  return state.gatherer->feed(Mini<GstBuffer>(buffer), state.settings().picture.field_order);
}

gboolean set_format(GstVideoDecoder* decoder, GstVideoCodecState* input) {
  state_of(decoder).latest_caps.reset(gst_caps_ref(input->caps));
  state_of(decoder).use_caps(input->caps);
  return TRUE;
}

GstFlowReturn handle_frame(GstVideoDecoder* decoder, GstVideoCodecFrame* frame) {
  void* const own = decoder->input_segment.rate < 0
                        ? gst_mini_object_get_qdata(GST_MINI_OBJECT_CAST(frame->input_buffer), caps_key())
                        : nullptr;
  state_of(decoder).use_caps(own != nullptr ? GST_CAPS(own) : state_of(decoder).latest_caps.get());
  const StreamUnlocked unlocked(decoder->stream_lock);
  return state_of(decoder).session->decode(CodecFrame(frame), state_of(decoder).settings());
}

GstFlowReturn drain(GstVideoDecoder* decoder) {
  const StreamUnlocked unlocked(decoder->stream_lock);
  return state_of(decoder).session->pump().drain();
}

GstFlowReturn finish(GstVideoDecoder* decoder) {
  const GstFlowReturn flow = drain(decoder);
  report_last_flow(GST_ELEMENT(decoder), flow);
  return flow == GST_FLOW_OK ? state_of(decoder).session->check_any_output(GST_STREAM_ERROR_DECODE,
                                                                           "No frame could be decoded.")
                             : flow;
}

gboolean sink_event(GstVideoDecoder* decoder, GstEvent* event) {
  State& state = state_of(decoder);
  if (has_flag(event, GST_EVENT_TYPE_SERIALIZED) && state.gatherer) state.gatherer->note_event(event);
  if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP) state.has_bytes = false;
  if (GST_EVENT_TYPE(event) == GST_EVENT_EOS && state.has_bytes && !state.has_framed)
    GST_ELEMENT_ERROR(decoder, STREAM, DECODE, ("The stream holds no JPEG 2000 frame."), (nullptr));
  if (GST_EVENT_TYPE(event) == GST_EVENT_EOS && !state.has_bytes && !state.has_framed &&
      is_upstream_empty(decoder))
    GST_ELEMENT_ERROR(decoder, STREAM, DECODE, ("The file is empty."), (nullptr));
  if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT) state.session->begin_segment();
  state.note_sink_event(event);
  return Type::base()->sink_event(decoder, event);
}

gboolean source_event(GstVideoDecoder* decoder, GstEvent* event) {
  state_of(decoder).note_source_event(event);
  return Type::base()->src_event(decoder, event);
}

// Frames in flight already have their format, so a reconfigure event affects only later ones.
gboolean negotiate(GstVideoDecoder* decoder) {
  DecodeSession* session = state_of(decoder).session.get();
  const bool keeps_caps =
      session != nullptr && !session->presenter().is_setting_caps() && session->counts.frames > 0;
  if (keeps_caps) session->readers().learn_again(GST_VIDEO_DECODER_SRC_PAD(decoder));
  return keeps_caps || Type::base()->negotiate(decoder);
}

// Output buffers come from the session's pools, but the base class insists on having one.
gboolean decide_allocation(GstVideoDecoder* decoder, GstQuery* query) {
  state_of(decoder).session->readers().learn(GST_VIDEO_DECODER_SRC_PAD(decoder), query);
  const Object<GstBufferPool> unused(gst_buffer_pool_new());
  gst_buffer_pool_set_config(unused.get(), gst_buffer_pool_get_config(unused.get()));
  while (gst_query_get_n_allocation_pools(query) > 0) gst_query_remove_nth_allocation_pool(query, 0);
  gst_query_add_allocation_pool(query, unused.get(), 0, 0, 0);
  return TRUE;
}

gboolean sink_query(GstVideoDecoder* decoder, GstQuery* query) {
  if (GST_QUERY_TYPE(query) == GST_QUERY_DRAIN) state_of(decoder).session->pump().drain();
  return state_of(decoder).answer_context_query(decoder, query) || Type::base()->sink_query(decoder, query);
}

gboolean source_query(GstVideoDecoder* decoder, GstQuery* query) {
  return state_of(decoder).answer_context_query(decoder, query) || Type::base()->src_query(decoder, query);
}

// The output's size follows from the codestream and the properties, so it says nothing of the input caps.
GstCaps* sink_caps(GstVideoDecoder* decoder, GstCaps* filter) {
  Mini<GstCaps> caps(gst_pad_get_pad_template_caps(GST_VIDEO_DECODER_SINK_PAD(decoder)));
  return filter != nullptr ? gst_caps_intersect_full(filter, caps.get(), GST_CAPS_INTERSECT_FIRST)
                           : caps.release();
}

void init_class(GstVideoDecoderClass* decoder_class) {
  State::connect<Type>(decoder_class);
  add_pad_template(decoder_class, "sink", GST_PAD_SINK, kAllCodedCaps);
  add_pad_template(decoder_class, "src", GST_PAD_SRC, raw_video_caps(video_formats()));
  decoder_class->start = start;
  decoder_class->stop = [](GstVideoDecoder* self) {
    state_of(self).gatherer.reset();
    return state_of(self).stop();
  };
  decoder_class->set_format = set_format;
  decoder_class->handle_frame = handle_frame;
  decoder_class->drain = drain;
  decoder_class->finish = finish;
  decoder_class->sink_event = sink_event;
  decoder_class->src_event = source_event;
  decoder_class->negotiate = negotiate;
  decoder_class->decide_allocation = decide_allocation;
  decoder_class->propose_allocation = [](GstVideoDecoder* self, GstQuery* query) -> gboolean {
    if (state_of(self).session) state_of(self).session->offer_memory(query);
    return TRUE;
  };
  decoder_class->sink_query = sink_query;
  decoder_class->src_query = source_query;
  decoder_class->getcaps = sink_caps;
}

void init(GstVideoDecoder* self) {
  GstPad* sink = GST_VIDEO_DECODER_SINK_PAD(self);
  state_of(self).base_chain = GST_PAD_CHAINFUNC(sink);
  gst_pad_set_chain_function(sink, chain);
  gst_video_decoder_set_packetized(self, TRUE);
  gst_video_decoder_set_use_default_pad_acceptcaps(self, TRUE);
  GST_PAD_SET_ACCEPT_TEMPLATE(sink);
  correct_labels_on(sink);
}

}  // namespace decoder_element

// It has the top rank even without a GPU. openjpegdec is faster there, but mislabels colours, and a seek or a
// damaged frame stops it.
bool add_decoder(GstPlugin* plugin, bool has_gpu) {
  using namespace decoder_element;
  return Type::add_to(plugin, GST_TYPE_VIDEO_DECODER,
                      {"j2kcudadec", "GstJ2kCudaDec", "JPEG 2000 CUDA decoder", "Codec/Decoder/Video/Image",
                       "Decodes JPEG 2000 and HTJ2K on an NVIDIA GPU", kTopRank, has_gpu},
                      init_class, init);
}

}  // namespace j2kcuda::gst
