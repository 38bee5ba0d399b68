// j2krtpdepay: frames from RTP packets, by RFC 5371 or RFC 9828.
//
//   gst-launch-1.0 udpsrc port=5000
//   caps=application/x-rtp,media=video,clock-rate=90000,encoding-name=JPEG2000 !
//     rtpjitterbuffer ! j2krtpdepay ! j2kcudadec ! videoconvert ! autovideosink
#include <gst/rtp/gstrtpbasedepayload.h>

#include "common/caps/transport_caps.h"
#include "common/element/element_type.h"
#include "common/element/guarded_settings.h"
#include "common/memory/wrapped_bytes.h"
#include "elements.h"
#include "rtp/session_caps.h"

namespace j2kcuda::gst {
namespace depayloader_element {

struct Settings {
  bool finds_rate = false;
};

// For the streaming thread.
class Receiver {
 public:
  Receiver(GstRTPBaseDepayload* element, RtpSession session, const Settings& settings)
      : element_(element),
        session_(std::move(session)),
        seeks_rate_(settings.finds_rate && session_.rate == rtp::kUnknownRate) {}

  void add(GstRTPBuffer* packet) {
    // Another sender's fields are no partners for this one's.
    if (const guint32 source = gst_rtp_buffer_get_ssrc(packet); std::exchange(source_, source) != source)
      finish();
    const Bytes payload(static_cast<const uint8_t*>(gst_rtp_buffer_get_payload(packet)),
                        gst_rtp_buffer_get_payload_len(packet));
    reassembly_.add({gst_rtp_buffer_get_seq(packet), gst_rtp_buffer_get_timestamp(packet),
                     gst_rtp_buffer_get_marker(packet) != FALSE, payload, GST_BUFFER_PTS(packet->buffer)},
                    take_codestream_);
  }

  void finish() {
    reassembly_.finish(take_codestream_);
    pairing_.finish(take_frame_);
    if (!held_.empty()) release_held();
    clear();
  }

  void clear() {
    reassembly_ = rtp::Reassembly(session_.format);
    pairing_ = {};
    held_.clear();
  }

 private:
  // Four periods tell 60 frames a second from 59.94, though each timestamp is rounded.
  static constexpr size_t kFramesForRate = 5;

  void take(rtp::Frame frame) {
    if (!seeks_rate_) return push(std::move(frame));
    // A lone second field may not have its frame's timestamp.
    if (frame.scanning != rtp::Scanning::kProgressive && frame.parts.size() == 1) return;
    held_.push_back(std::move(frame));
    if (held_.size() == kFramesForRate) release_held();
  }

  void release_held() {
    std::vector<uint32_t> stamps;
    for (const rtp::Frame& frame : held_) stamps.push_back(frame.parts[0].timestamp);
    session_.rate = rtp::rate_of_stamps(stamps);
    seeks_rate_ = false;
    for (rtp::Frame& frame : std::exchange(held_, {})) push(std::move(frame));
  }

  void update_caps(const rtp::Frame& frame) {
    const Structure container(gst_structure_new("image/x-jpc", "alignment", G_TYPE_STRING, "frame",
                                                "framerate", GST_TYPE_FRACTION, session_.rate.first,
                                                session_.rate.second, nullptr));
    if (!session_.sampling.empty())
      gst_structure_set(container.get(), "sampling", G_TYPE_STRING, session_.sampling.c_str(), nullptr);
    if (const auto signal = frame.parts[0].signal ? frame.parts[0].signal : session_.signal)
      write_signal(*signal, container.get());
    if (frame.scanning != rtp::Scanning::kProgressive) {
      write_fields(frame.scanning == rtp::Scanning::kTopFirst      ? GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST
                   : frame.scanning == rtp::Scanning::kBottomFirst ? GST_VIDEO_FIELD_ORDER_BOTTOM_FIELD_FIRST
                                                                   : GST_VIDEO_FIELD_ORDER_UNKNOWN,
                   container.get());
    }
    // A frame that cannot be read goes out under the last caps, for the decoder to report.
    bool has_changed = !gst_pad_has_current_caps(element_->srcpad);
    guarded([&] { has_changed |= describer_.describe(container.get(), frame.parts[0].bytes); });
    if (!has_changed) return;
    const Mini<GstCaps> caps(describer_.caps() != nullptr
                                 ? gst_caps_ref(describer_.caps())
                                 : gst_caps_new_full(gst_structure_copy(container.get()), nullptr));
    J2K_DEBUG(element_, "output: ", caps_text(caps.get()));
    gst_pad_set_caps(element_->srcpad, caps.get());
  }

  void push(rtp::Frame frame) {
    update_caps(frame);
    GstBuffer* buffer = gst_buffer_new();
    GST_BUFFER_PTS(buffer) = frame.parts[0].time;
    if (session_.rate.first > 0)
      GST_BUFFER_DURATION(buffer) =
          gst_util_uint64_scale_int(GST_SECOND, session_.rate.second, session_.rate.first);
    for (rtp::Codestream& part : frame.parts) {
      if (part.is_damaged) GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_CORRUPTED);
      if (part.repeats_blocks && !std::exchange(has_warned_, true))
        GST_ELEMENT_WARNING(
            element_, STREAM, NOT_IMPLEMENTED,
            ("The sender caches code-blocks, which is not supported, so its frames are flagged "
             "as corrupt."),
            (nullptr));
      const SharedBytes bytes = share_bytes(std::move(part.bytes));
      buffer = gst_buffer_append(buffer, wrap_bytes(bytes, *bytes));
    }
    // A lone field stands in for its partner, so that nothing downstream pairs it with the next frame's.
    if (frame.scanning != rtp::Scanning::kProgressive && frame.parts.size() == 1)
      gst_buffer_append_memory(buffer, gst_buffer_get_memory(buffer, 0));
    J2K_LOG(element_, "frame has ", gst_buffer_get_size(buffer), " bytes");
    gst_rtp_base_depayload_push(element_, buffer);
  }

  GstRTPBaseDepayload* const element_;
  RtpSession session_;
  bool seeks_rate_;
  rtp::Reassembly reassembly_{session_.format};
  rtp::FieldPairing pairing_;
  const rtp::FieldPairing::Emit take_frame_ = [this](rtp::Frame frame) { take(std::move(frame)); };
  const rtp::Reassembly::Emit take_codestream_ = [this](rtp::Codestream codestream) {
    pairing_.add(std::move(codestream), take_frame_);
  };
  std::vector<rtp::Frame> held_;
  FrameDescriber describer_;
  guint32 source_ = 0;
  bool has_warned_ = false;
};

struct State {
  GuardedSettings<Settings> settings;
  std::optional<Receiver> receiver;
};

using Type = ElementType<State, GstRTPBaseDepayload, GstRTPBaseDepayloadClass>;

GstBuffer* process(GstRTPBaseDepayload* self, GstRTPBuffer* packet) {
  if (std::optional<Receiver>& receiver = Type::state_of(self).receiver) receiver->add(packet);
  return nullptr;
}

gboolean set_caps(GstRTPBaseDepayload* self, GstCaps* input) {
  State& state = Type::state_of(self);
  self->clock_rate = rtp::kClockRate;
  if (state.receiver) state.receiver->finish();
  state.receiver.emplace(self, read_session(gst_caps_get_structure(input, 0)), state.settings.get());
  return TRUE;
}

gboolean handle_event(GstRTPBaseDepayload* self, GstEvent* event) {
  const GstEventType type = GST_EVENT_TYPE(event);
  std::optional<Receiver>& receiver = Type::state_of(self).receiver;
  if (type == GST_EVENT_EOS && receiver) receiver->finish();
  if ((type == GST_EVENT_FLUSH_STOP || type == GST_EVENT_STREAM_START) && receiver) receiver->clear();
  return Type::base()->handle_event(self, event);
}

void init_class(GstRTPBaseDepayloadClass* klass) {
  add_pad_template(klass, "sink", GST_PAD_SINK, kRtpCaps);
  add_pad_template(klass, "src", GST_PAD_SRC, "image/x-jpc, alignment=frame");
  GuardedSettings<Settings>::connect<Type>(klass).add(
      {"find-framerate", "Find the frame rate",
       "If the caps have no a-framerate, hold the first five frames and take it from their timestamps",
       Mutable::kInReady},
      J2K_FIELD(finds_rate));
  klass->process_rtp_packet = process;
  klass->set_caps = set_caps;
  klass->handle_event = handle_event;
  // The base class would announce a gap before there are caps, and for each packet of a frame that still
  // comes.
  klass->packet_lost = [](GstRTPBaseDepayload*, GstEvent*) -> gboolean { return TRUE; };
}

}  // namespace depayloader_element

bool add_rtp_depayloader(GstPlugin* plugin) {
  using namespace depayloader_element;
  return Type::add_to(
      plugin, GST_TYPE_RTP_BASE_DEPAYLOAD,
      {"j2krtpdepay", "GstJ2kRtpDepay", "JPEG 2000 RTP depayloader", "Codec/Depayloader/Network/RTP",
       "Takes JPEG 2000 and HTJ2K frames out of RTP packets (RFC 5371 and RFC 9828)", kTopRank},
      init_class, [](GstRTPBaseDepayload*) {});
}

}  // namespace j2kcuda::gst
