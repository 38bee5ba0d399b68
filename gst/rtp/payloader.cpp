// j2krtppay: frames into RTP packets, by RFC 5371 or RFC 9828.
//
//   gst-launch-1.0 videotestsrc is-live=true ! j2kcudaenc bitrate=10000 ! j2krtppay !
//     udpsink host=127.0.0.1 port=5000 sync=false
#include <gst/rtp/gstrtpbasepayload.h>

#include "common/element/element_type.h"
#include "common/element/guarded_settings.h"
#include "common/element/packet_pacer.h"
#include "common/framing/frame_to_send.h"
#include "elements.h"
#include "formats/j2k/markers.h"
#include "rtp/session_caps.h"

namespace j2kcuda::gst {
namespace payloader_element {

enum class FormatChoice { kAuto, kRfc5371, kRfc9828 };

struct Settings {
  FormatChoice format = FormatChoice::kAuto;
};

// Between READY and PAUSED. For the streaming thread.
class Sender {
 public:
  Sender(GstRTPBasePayload* element, const Settings& settings) : element_(element), settings_(settings) {}

  FrameGatherer gatherer{FrameGatherer::Stripes::kLeftApart,
                         [this](CodedFrame frame) { return take(std::move(frame)); }};

 private:
  static constexpr size_t kRtpHeaderBytes = 12;

  GstFlowReturn take(CodedFrame coded) {
    if (leave_out_if_damaged(GST_ELEMENT(element_), coded)) return GST_FLOW_OK;
    std::optional<FrameToSend> frame;
    const Status status =
        guarded([&] { frame.emplace(GST_ELEMENT(element_), std::move(coded), gatherer.caps(), describer_); });
    if (!status.ok()) {
      GST_ELEMENT_ERROR(element_, STREAM, FORMAT, ("A frame cannot be sent: %s.", status.message.c_str()),
                        (nullptr));
      return GST_FLOW_ERROR;
    }
    const Arrangement arrangement = frame->frame.arrangement;
    const rtp::Scanning scanning = !has_fields(arrangement)                     ? rtp::Scanning::kProgressive
                                   : !says_interlaced(gatherer.caps())          ? rtp::Scanning::kSegmented
                                   : arrangement == Arrangement::kTopFieldFirst ? rtp::Scanning::kTopFirst
                                                                                : rtp::Scanning::kBottomFirst;
    return negotiate(scanning) ? send(*frame, scanning) : flow_without_caps(element_->srcpad);
  }

  // Unless the property or downstream decides, RFC 9828 is for what RFC 5371 has no words for.
  [[nodiscard]] rtp::Format choose_format(rtp::Scanning scanning) const {
    using enum rtp::Format;
    if (settings_.format != FormatChoice::kAuto)
      return settings_.format == FormatChoice::kRfc5371 ? kRfc5371 : kRfc9828;
    const bool needs_newer = (describer_.size().rsiz & kHtRsiz) != 0 || scanning == rtp::Scanning::kSegmented;
    const rtp::Format best = needs_newer ? kRfc9828 : kRfc5371;
    const Mini<GstCaps> wanted(gst_caps_new_simple("application/x-rtp", "encoding-name", G_TYPE_STRING,
                                                   encoding_name(best), nullptr));
    const Mini<GstCaps> taken(gst_pad_peer_query_caps(element_->srcpad, wanted.get()));
    return !gst_caps_is_empty(taken.get()) ? best : needs_newer ? kRfc5371 : kRfc9828;
  }

  bool negotiate(rtp::Scanning scanning) {
    if (!format_) format_ = choose_format(scanning);
    Structure parameters = session_parameters(*format_, describer_, scanning);
    if (!gst_pad_check_reconfigure(element_->srcpad) && parameters_ &&
        gst_structure_is_equal(parameters.get(), parameters_.get()))
      return true;
    gst_rtp_base_payload_set_options(element_, "video", TRUE, encoding_name(*format_), rtp::kClockRate);
    const bool is_taken = gst_rtp_base_payload_set_outcaps_structure(element_, parameters.get());
    parameters_ = is_taken ? std::move(parameters) : nullptr;
    return is_taken;
  }

  // The packets are spread over the first half of the frame's period.
  GstFlowReturn send(const FrameToSend& frame, rtp::Scanning scanning) {
    constexpr GstClockTime kLongestSpread = 20 * GST_MSECOND;
    GstBuffer* first = frame.frame.parts[0].get();
    GstClockTime period = frame_period(gatherer.caps());
    if (period == 0 && GST_BUFFER_DURATION_IS_VALID(first)) period = GST_BUFFER_DURATION(first);
    // A byte stream's frames have no times of their own.
    const GstClockTime pts = GST_BUFFER_PTS_IS_VALID(first) ? GST_BUFFER_PTS(first) : next_pts_;
    next_pts_ = pts + period;
    const auto spread = static_cast<int64_t>(std::min(period / 2, kLongestSpread));
    int64_t total = 0;
    for (const Bytes codestream : frame.codestreams) total += std::ssize(codestream);
    const bool stamps_fields = format_ == rtp::Format::kRfc9828 && scanning != rtp::Scanning::kSegmented;
    pacer_.begin_frame(static_cast<int64_t>(pts));
    int64_t sent = 0;
    for (size_t index = 0; index < frame.codestreams.size(); ++index) {
      const Bytes codestream = frame.codestreams[index];
      const size_t part =
          scanning == rtp::Scanning::kProgressive ? 0 : 2 * static_cast<size_t>(scanning) - 1 + index;
      const rtp::Packetising how{*format_, static_cast<rtp::Part>(part), describer_.known_signal(),
                                 element_->mtu - kRtpHeaderBytes - rtp::kHeaderBytes,
                                 element_->seqnum_base + pushed_};
      rtp::packetise(codestream, how, [&](const rtp::PayloadHeader& header, Bytes data) {
        GstBuffer* packet = make_packet(header, data, data.end() == codestream.end());
        const int64_t time = static_cast<int64_t>(pts) + spread * sent / total;
        GST_BUFFER_PTS(packet) = pts + (stamps_fields ? index * period / 2 : 0);
        GST_BUFFER_DTS(packet) = time;  // A sink waits for this one.
        pacer_.add(packet, time);
        sent += std::ssize(data);
      });
      // All of a list get one RTP timestamp.
      if (const GstFlowReturn flow = pacer_.flush(); flow != GST_FLOW_OK) return flow;
    }
    J2K_LOG(element_, "frame at ", time_text(pts), " has ", total, " bytes");
    return GST_FLOW_OK;
  }

  // The base class fills in the rest of RTP's header.
  static GstBuffer* make_packet(const rtp::PayloadHeader& header, Bytes data, bool is_last) {
    constexpr uint8_t kVersion2 = 0x80;
    constexpr uint8_t kMarker = 0x80;
    std::array<uint8_t, kRtpHeaderBytes + rtp::kHeaderBytes> head{kVersion2, is_last ? kMarker : uint8_t{0}};
    std::ranges::copy(header, &head[kRtpHeaderBytes]);
    GstBuffer* packet = gst_buffer_new_allocate(nullptr, head.size() + data.size(), nullptr);
    gst_buffer_fill(packet, 0, head.data(), head.size());
    gst_buffer_fill(packet, head.size(), data.data(), data.size());
    if (is_last) GST_BUFFER_FLAG_SET(packet, GST_BUFFER_FLAG_MARKER);
    return packet;
  }

  GstRTPBasePayload* const element_;
  const Settings settings_;
  FrameDescriber describer_;
  std::optional<rtp::Format> format_;
  Structure parameters_;
  uint32_t pushed_ = 0;  // Packets, since RFC 9828 has more bits of their numbers than the base class.
  GstClockTime next_pts_ = 0;
  PacketPacer pacer_{element_->srcpad, [this](GstBufferList* packets) {
                       pushed_ += gst_buffer_list_length(packets);
                       return gst_rtp_base_payload_push_list(element_, packets);
                     }};
};

struct State {
  GuardedSettings<Settings> settings;
  std::optional<Sender> sender;
};

using Type = ElementType<State, GstRTPBasePayload, GstRTPBasePayloadClass>;

GstStateChangeReturn change_state(GstElement* element, GstStateChange transition) {
  State& state = Type::state_of(element);
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED)
    state.sender.emplace(GST_RTP_BASE_PAYLOAD(element), state.settings.get());
  const GstStateChangeReturn result = GST_ELEMENT_CLASS(Type::base())->change_state(element, transition);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) state.sender.reset();
  return result;
}

gboolean sink_event(GstRTPBasePayload* self, GstEvent* event) {
  std::optional<Sender>& sender = Type::state_of(self).sender;
  if (has_flag(event, GST_EVENT_TYPE_SERIALIZED) && sender) sender->gatherer.note_event(event);
  // The base class takes only time, and the frames of a byte stream are counted from 0.
  if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT) event = in_time(Mini<GstEvent>(event)).release();
  return Type::base()->sink_event(self, event);
}

void init_class(GstRTPBasePayloadClass* klass) {
  static constexpr GEnumValue kFormats[] = {
      {static_cast<int>(FormatChoice::kAuto), "RFC 9828 for HTJ2K and segmented frames, else RFC 5371",
       "auto"},
      {static_cast<int>(FormatChoice::kRfc5371), "RFC 5371 (jpeg2000)", "rfc5371"},
      {static_cast<int>(FormatChoice::kRfc9828), "RFC 9828 (jpeg2000-scl)", "rfc9828"},
      {},
  };
  add_pad_template(klass, "sink", GST_PAD_SINK, "image/x-jpc");
  add_pad_template(klass, "src", GST_PAD_SRC, concat(kRtpCaps, ", payload=[96, 127]").c_str());
  GuardedSettings<Settings>::connect<Type>(klass).add_enum(
      {"payload-format", "Payload format", "The RFC to send by", Mutable::kInReady}, J2K_FIELD(format),
      "GstJ2kRtpFormat", kFormats);
  GST_ELEMENT_CLASS(klass)->change_state = change_state;
  klass->sink_event = sink_event;
  klass->set_caps = [](GstRTPBasePayload*, GstCaps*) -> gboolean {
    return TRUE;
  };  // The first frame decides.
}

// The base class's own function would want caps before the first frame has shown which format it needs.
void init(GstRTPBasePayload* self) {
  gst_pad_set_chain_function(self->sinkpad, [](GstPad*, GstObject* element, GstBuffer* buffer) {
    return Type::state_of(element).sender->gatherer.feed(Mini<GstBuffer>(buffer));
  });
}

}  // namespace payloader_element

bool add_rtp_payloader(GstPlugin* plugin) {
  using namespace payloader_element;
  return Type::add_to(plugin, GST_TYPE_RTP_BASE_PAYLOAD,
                      {"j2krtppay", "GstJ2kRtpPay", "JPEG 2000 RTP payloader", "Codec/Payloader/Network/RTP",
                       "Puts JPEG 2000 and HTJ2K frames into RTP packets (RFC 5371 and RFC 9828)", kTopRank},
                      init_class, init);
}

}  // namespace j2kcuda::gst
