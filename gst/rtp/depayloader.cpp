// j2krtpdepay: codestreams from RTP packets (RFC 5371).
//
//   gst-launch-1.0 udpsrc port=5000
//   caps=application/x-rtp,media=video,clock-rate=90000,encoding-name=JPEG2000 !
//     rtpjitterbuffer ! j2krtpdepay ! j2kcudadec ! videoconvert ! autovideosink
#include <gst/rtp/gstrtpbasedepayload.h>

#include "common/element/element_type.h"
#include "elements.h"
#include "rtp/reassembly.h"

namespace j2kcuda::gst {
namespace depayloader_element {

using Type = ElementType<RtpReassembly, GstRTPBaseDepayload, GstRTPBaseDepayloadClass>;
constexpr auto& frame_of = Type::state_of;

// Passes null on.
GstBuffer* logged(GstRTPBaseDepayload* self, GstBuffer* frame) {
  if (frame != nullptr) J2K_LOG(self, "frame has ", gst_buffer_get_size(frame), " bytes");
  return frame;
}

void push_pending(GstRTPBaseDepayload* self) {
  if (GstBuffer* buffer = frame_of(self).take()) gst_rtp_base_depayload_push(self, logged(self, buffer));
}

GstBuffer* process(GstRTPBaseDepayload* self, GstRTPBuffer* packet) {
  const Bytes payload(static_cast<const uint8_t*>(gst_rtp_buffer_get_payload(packet)),
                      gst_rtp_buffer_get_payload_len(packet));
  if (GstBuffer* earlier =
          frame_of(self).add(payload, gst_rtp_buffer_get_timestamp(packet), GST_BUFFER_PTS(packet->buffer)))
    gst_rtp_base_depayload_push(self, logged(self, earlier));
  return gst_rtp_buffer_get_marker(packet) ? logged(self, frame_of(self).take()) : nullptr;
}

gboolean set_caps(GstRTPBaseDepayload* self, GstCaps* input) {
  const GstStructure* fields = gst_caps_get_structure(input, 0);
  self->clock_rate = 90000;
  const Mini<GstCaps> caps(gst_caps_from_string("image/x-jpc, alignment=frame, framerate=0/1"));
  if (const gchar* sampling = gst_structure_get_string(fields, "sampling"))
    gst_caps_set_simple(caps.get(), "sampling", G_TYPE_STRING, sampling, nullptr);
  J2K_DEBUG(self, "output: ", caps_text(caps.get()));
  return gst_pad_set_caps(self->srcpad, caps.get());
}

gboolean handle_event(GstRTPBaseDepayload* self, GstEvent* event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_EOS) push_pending(self);
  if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP || GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START)
    frame_of(self).clear();
  return Type::base()->handle_event(self, event);
}

void init_class(GstRTPBaseDepayloadClass* klass) {
  add_pad_template(klass, "sink", GST_PAD_SINK,
                   "application/x-rtp, media=video, clock-rate=90000, encoding-name=JPEG2000");
  add_pad_template(klass, "src", GST_PAD_SRC, "image/x-jpc, alignment=frame");
  klass->process_rtp_packet = process;
  klass->set_caps = set_caps;
  klass->handle_event = handle_event;
}

}  // namespace depayloader_element

bool add_rtp_depayloader(GstPlugin* plugin) {
  using namespace depayloader_element;
  return Type::add_to(
      plugin, GST_TYPE_RTP_BASE_DEPAYLOAD,
      {"j2krtpdepay", "GstJ2kRtpDepay", "JPEG 2000 RTP depayloader", "Codec/Depayloader/Network/RTP",
       "Takes JPEG 2000 and HTJ2K codestreams out of RTP packets (RFC 5371)", kTopRank},
      init_class, [](GstRTPBaseDepayload*) {});
}

}  // namespace j2kcuda::gst
