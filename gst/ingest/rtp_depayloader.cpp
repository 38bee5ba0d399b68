// j2krtpdepay: codestreams from RTP packets (RFC 5371).
#include <gst/rtp/gstrtpbasedepayload.h>

#include "element_core.h"
#include "ingest/ingest.h"
#include "ingest/rtp_reassembly.h"

namespace j2kcuda::gst {
namespace depayloader_element {

struct GstJ2kRtpDepay {
  GstRTPBaseDepayload parent;
  RtpReassembly* frame;
};

struct GstJ2kRtpDepayClass {
  GstRTPBaseDepayloadClass parent_class;
};

G_DEFINE_TYPE(GstJ2kRtpDepay, j2krtpdepay, GST_TYPE_RTP_BASE_DEPAYLOAD)

RtpReassembly& frame_of(void* element) { return *static_cast<GstJ2kRtpDepay*>(element)->frame; }

void push_pending(GstRTPBaseDepayload* self) {
  if (GstBuffer* buffer = frame_of(self).take()) gst_rtp_base_depayload_push(self, buffer);
}

GstBuffer* process(GstRTPBaseDepayload* self, GstRTPBuffer* packet) {
  const Bytes payload(static_cast<const uint8_t*>(gst_rtp_buffer_get_payload(packet)),
                      gst_rtp_buffer_get_payload_len(packet));
  if (GstBuffer* earlier =
          frame_of(self).add(payload, gst_rtp_buffer_get_timestamp(packet), GST_BUFFER_PTS(packet->buffer)))
    gst_rtp_base_depayload_push(self, earlier);
  return gst_rtp_buffer_get_marker(packet) ? frame_of(self).take() : nullptr;
}

gboolean set_caps(GstRTPBaseDepayload* self, GstCaps* input) {
  const GstStructure* fields = gst_caps_get_structure(input, 0);
  self->clock_rate = 90000;
  const Mini<GstCaps> caps(gst_caps_from_string("image/x-jpc, alignment=frame, framerate=0/1"));
  if (const gchar* sampling = gst_structure_get_string(fields, "sampling"))
    gst_caps_set_simple(caps.get(), "sampling", G_TYPE_STRING, sampling, nullptr);
  return gst_pad_set_caps(self->srcpad, caps.get());
}

gboolean handle_event(GstRTPBaseDepayload* self, GstEvent* event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_EOS) push_pending(self);
  if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP || GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START)
    frame_of(self).clear();
  return GST_RTP_BASE_DEPAYLOAD_CLASS(j2krtpdepay_parent_class)->handle_event(self, event);
}

void j2krtpdepay_class_init(GstJ2kRtpDepayClass* klass) {
  G_OBJECT_CLASS(klass)->finalize = [](GObject* self) {
    delete &frame_of(self);
    G_OBJECT_CLASS(j2krtpdepay_parent_class)->finalize(self);
  };
  GstElementClass* element_class = GST_ELEMENT_CLASS(klass);
  gst_element_class_set_static_metadata(
      element_class, "JPEG 2000 RTP depayloader", "Codec/Depayloader/Network/RTP",
      "Takes JPEG 2000 and HTJ2K codestreams out of RTP packets (RFC 5371)", "The j2kcuda authors");
  add_pad_template(element_class, "sink", GST_PAD_SINK,
                   Mini<GstCaps>(gst_caps_from_string(
                       "application/x-rtp, media=video, clock-rate=90000, encoding-name=JPEG2000")));
  add_pad_template(element_class, "src", GST_PAD_SRC,
                   Mini<GstCaps>(gst_caps_from_string("image/x-jpc, alignment=frame")));
  GstRTPBaseDepayloadClass* depayloader_class = GST_RTP_BASE_DEPAYLOAD_CLASS(klass);
  depayloader_class->process_rtp_packet = process;
  depayloader_class->set_caps = set_caps;
  depayloader_class->handle_event = handle_event;
}

void j2krtpdepay_init(GstJ2kRtpDepay* self) { self->frame = new RtpReassembly; }

}  // namespace depayloader_element

GType rtp_depayloader_type() { return depayloader_element::j2krtpdepay_get_type(); }

}  // namespace j2kcuda::gst
