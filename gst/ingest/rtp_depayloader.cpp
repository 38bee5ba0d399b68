// j2krtpdepay: RFC 5371. Each packet says where its bytes belong, so none needs to be looked into.
#include <gst/rtp/gstrtpbasedepayload.h>

#include <vector>

#include "codestream/byte_reader.h"
#include "element_core.h"
#include "ingest/ingest.h"

namespace j2kcuda::gst {
namespace depayloader_element {

constexpr guint kPayloadHeaderBytes = 8;

// A codestream while its packets come.
class Reassembly {
 public:
  // Whether a packet is of a later codestream. The two fields of a frame may share their timestamp.
  [[nodiscard]] bool ends_before(guint32 timestamp, size_t offset) const {
    return !bytes_.empty() && (timestamp != timestamp_ || offset == 0);
  }

  void add(GstRTPBuffer* packet, size_t offset, Bytes payload) {
    if (bytes_.empty()) {
      if (offset != 0) return;  // Nothing can be decoded without the main header.
      timestamp_ = gst_rtp_buffer_get_timestamp(packet);
      pts_ = GST_BUFFER_PTS(packet->buffer);
      has_hole_ = false;
    }
    has_hole_ |= offset > bytes_.size();
    bytes_.resize(std::max(bytes_.size(), offset + payload.size()));
    std::copy_n(payload.data(), payload.size(), bytes_.data() + offset);
  }

  // Null if there is nothing. What was lost in the middle is zeros, so that the rest keeps its place.
  GstBuffer* take() {
    if (bytes_.empty()) return nullptr;
    GstBuffer* buffer = gst_buffer_new_memdup(bytes_.data(), bytes_.size());
    GST_BUFFER_PTS(buffer) = pts_;
    if (has_hole_) GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_CORRUPTED);
    clear();
    return buffer;
  }

  void clear() { bytes_.clear(); }

 private:
  std::vector<uint8_t> bytes_;
  guint32 timestamp_ = 0;
  GstClockTime pts_ = GST_CLOCK_TIME_NONE;
  bool has_hole_ = false;
};

struct GstJ2kRtpDepay {
  GstRTPBaseDepayload parent;
  Reassembly* frame;
};

struct GstJ2kRtpDepayClass {
  GstRTPBaseDepayloadClass parent_class;
};

G_DEFINE_TYPE(GstJ2kRtpDepay, j2krtpdepay, GST_TYPE_RTP_BASE_DEPAYLOAD)

Reassembly& frame_of(void* element) { return *static_cast<GstJ2kRtpDepay*>(element)->frame; }

void push_pending(GstRTPBaseDepayload* self) {
  if (GstBuffer* buffer = frame_of(self).take()) gst_rtp_base_depayload_push(self, buffer);
}

GstBuffer* process(GstRTPBaseDepayload* self, GstRTPBuffer* packet) {
  const Bytes payload(static_cast<const uint8_t*>(gst_rtp_buffer_get_payload(packet)),
                      gst_rtp_buffer_get_payload_len(packet));
  if (payload.size() <= kPayloadHeaderBytes) return nullptr;
  const size_t offset = big_endian_32(&payload[4]) & 0xFFFFFF;
  if (frame_of(self).ends_before(gst_rtp_buffer_get_timestamp(packet), offset)) push_pending(self);
  frame_of(self).add(packet, offset, payload.subspan(kPayloadHeaderBytes));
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

void j2krtpdepay_init(GstJ2kRtpDepay* self) { self->frame = new Reassembly; }

}  // namespace depayloader_element

GType rtp_depayloader_type() { return depayloader_element::j2krtpdepay_get_type(); }

}  // namespace j2kcuda::gst
