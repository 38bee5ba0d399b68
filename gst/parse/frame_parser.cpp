// j2kframeparse: one frame to a buffer, under caps that the codestream bears out.
//
//   gst-launch-1.0 filesrc location=frames.j2c ! j2kframeparse ! j2kcudadec ! videoconvert ! autovideosink
#include "common/caps/coded_caps.h"
#include "common/element/element_type.h"
#include "common/framing/container_labels.h"
#include "common/framing/frame_gatherer.h"
#include "common/framing/timed_source_pad.h"
#include "common/memory/mapped_buffer.h"
#include "elements.h"
#include "formats/j2k/metadata_boxes.h"
#include "io/byte_writer.h"
#include "parse/autoplugging.h"
#include "stages/image/colour/icc.h"

namespace j2kcuda::gst {
namespace parser_element {

Container container_of(Bytes frame) {
  const FrameStart start = sniff_frame_start(frame);
  return start == FrameStart::kFile            ? Container::kFile
         : start == FrameStart::kCodestreamBox ? Container::kCodestreamBox
                                               : Container::kCodestream;
}

// Boxes can be taken off, and a codestream box put on. What cannot be read is left as it is.
Mini<GstBuffer> repack(Mini<GstBuffer> part, Container wanted) {
  Mini<GstBuffer> packed;
  guarded([&] {
    const MappedBuffer mapped(part.get());
    if (wanted == Container::kFile || wanted == container_of(mapped.bytes())) return;
    const Bytes codestream = read_boxes(mapped.bytes()).codestream;
    packed.reset(gst_buffer_copy_region(part.get(), GST_BUFFER_COPY_MEMORY,
                                        codestream.data() - mapped.bytes().data(), codestream.size()));
    if (wanted == Container::kCodestreamBox) {
      std::vector<uint8_t> head;
      ByteWriter(head).u32(codestream.size() + 8).text("jp2c");
      packed.reset(gst_buffer_append(gst_buffer_new_memdup(head.data(), head.size()), packed.release()));
    }
    gst_buffer_copy_into(packed.get(), part.get(), GST_BUFFER_COPY_METADATA, 0, static_cast<gsize>(-1));
  });
  return packed ? std::move(packed) : std::move(part);
}

// Between READY and PAUSED. For the streaming thread.
class ParseSession {
 public:
  explicit ParseSession(GstElement* element)
      : element_(element), source_(element), autoplugging_(source_.get()) {}

  GstFlowReturn chain(Mini<GstBuffer> buffer) { return gatherer_.feed(std::move(buffer)); }

  bool handle_event(Mini<GstEvent> event) {
    const GstFlowReturn flow = gatherer_.note_event(event.get());
    const GstEventType type = GST_EVENT_TYPE(event.get());
    if (type == GST_EVENT_CAPS) {
      described_.reset();
      return true;
    }
    if (type == GST_EVENT_EOS) {
      report_last_flow(element_, flow);
      if (!picture_)
        GST_ELEMENT_ERROR(element_, STREAM, WRONG_TYPE, ("The stream holds no JPEG 2000 frame."), (nullptr));
    }
    log_seeking(element_, event.get());
    return source_.forward(std::move(event));
  }

 private:
  // What the caps were last made from.
  struct Described {
    std::shared_ptr<const Layout> layout;
    Colour colour;
    Container container;

    bool operator==(const Described&) const = default;
  };

  // A frame that cannot be read goes out under the last caps, for the decoder to report.
  bool update_caps(GstBuffer* first_part) {
    const Structure bare(gatherer_.caps() == nullptr ? gst_structure_new_empty(kCodedMediaTypes[0])
                                                     : nullptr);
    const GstStructure* upstream = bare ? bare.get() : gatherer_.caps();
    bool has_changed = gst_pad_check_reconfigure(source_.get()) || !is_negotiated_;
    const Status status = guarded([&] {
      const MappedBuffer mapped(first_part);
      const Header header = headers_.read(mapped.bytes(), limits::kMaxPixels);
      const ColourHint hint = colour_hint_under(upstream, header);
      metadata_ = metadata_box_names(header.boxes);
      Described now{header.layout, describe_colour(header, hint), container_of(mapped.bytes())};
      if (now == described_) return;
      J2K_DEBUG(element_, "colours: ", explain_colour(header, hint));
      picture_ = describe_frame(upstream, header, now.colour);
      described_ = std::move(now);
      has_changed = true;
    });
    if (!status.ok() && !picture_) {
      picture_.reset(gst_structure_copy(upstream));
      gst_structure_set(picture_.get(), "parsed", G_TYPE_BOOLEAN, TRUE, nullptr);
    }
    if (has_changed) is_negotiated_ = negotiate();
    return is_negotiated_;
  }

  // A frame keeps its own form if downstream takes that, so a file keeps its colour boxes.
  bool negotiate() {
    const bool is_striped = gst_structure_has_name(picture_.get(), kStripedMediaType);
    const Mini<GstCaps> downstream(gst_pad_peer_query_caps(source_.get(), nullptr));
    for (const Container container : {described_ ? described_->container : Container::kCodestream,
                                      Container::kCodestream, Container::kCodestreamBox}) {
      GstStructure* fields = gst_structure_copy(picture_.get());
      if (!is_striped) gst_structure_set_name(fields, kCodedMediaTypes.at(static_cast<size_t>(container)));
      const Mini<GstCaps> ours(gst_caps_new_full(fields, nullptr));
      Mini<GstCaps> agreed(gst_caps_intersect_full(ours.get(), downstream.get(), GST_CAPS_INTERSECT_FIRST));
      if (gst_caps_is_empty(agreed.get())) continue;
      container_ = is_striped ? Container::kCodestream : container;
      agreed.reset(gst_caps_truncate(agreed.release()));
      return announce(Mini<GstCaps>(gst_caps_fixate(agreed.release())));
    }
    return false;
  }

  bool announce(Mini<GstCaps> caps) {
    if (caps_ && gst_caps_is_equal(caps.get(), caps_.get())) return true;
    J2K_DEBUG(element_, "output (upstream's caps, corrected by the codestream): ", caps_text(caps.get()));
    if (!source_.set_caps(caps.get())) return false;
    caps_ = std::move(caps);
    return true;
  }

  // Only a stream with no times of its own gets them here. Stripes and views share their frame's.
  void stamp(GstBuffer* frame) {
    const GstStructure* caps = gst_caps_get_structure(caps_.get(), 0);
    if (gst_structure_has_name(caps, kStripedMediaType) || int_field(caps, "views") > 1) return;
    // Two fields that were joined have only the first one's duration.
    if (int_field(caps, "fields") == 2 && frame_period(caps) > 0)
      GST_BUFFER_DURATION(frame) = GST_CLOCK_TIME_NONE;
    const auto [time, duration] = source_.time(frame, caps);
    GST_BUFFER_PTS(frame) = time;
    GST_BUFFER_DURATION(frame) = duration;
  }

  // A stream of video has no use for a file's metadata, but without these boxes the picture would be another.
  bool may_take_boxes_off() {
    if (!described_ || described_->container != Container::kFile || container_ == Container::kFile)
      return true;
    const Colour& colour = described_->colour;
    if (colour.has_palette() || colour.model > ColourModel::kXyz || colour.romm ||
        (!colour.icc_profile.empty() &&
         judge_icc_profile(colour.icc_profile, colour.model == ColourModel::kGrey) == ProfileKind::kOther)) {
      GST_ELEMENT_ERROR(element_, STREAM, FORMAT,
                        ("Downstream takes only bare codestreams, which cannot hold this file's palette, ICC "
                         "profile or colour space. Decode it to sRGB and encode that."),
                        (nullptr));
      return false;
    }
    if (!metadata_.empty() && !std::exchange(has_warned_, true))
      GST_ELEMENT_WARNING(element_, STREAM, FORMAT,
                          ("Downstream takes only bare codestreams, so the file's metadata (%s) is left out.",
                           metadata_.c_str()),
                          (nullptr));
    return true;
  }

  GstFlowReturn push(CodedFrame frame) {
    if (!update_caps(frame.parts.front().get())) return flow_without_caps(source_.get());
    if (!may_take_boxes_off()) return GST_FLOW_ERROR;
    GstBuffer* whole = nullptr;
    for (Mini<GstBuffer>& part : frame.parts) {
      GstBuffer* packed = repack(std::move(part), container_).release();
      whole = whole != nullptr ? gst_buffer_append(whole, packed) : gst_buffer_make_writable(packed);
    }
    stamp(whole);
    J2K_LOG(element_, "frame at ", time_text(GST_BUFFER_PTS(whole)), " has ", gst_buffer_get_size(whole),
            " bytes");
    return gst_pad_push(source_.get(), whole);
  }

  GstElement* const element_;
  TimedSourcePad source_;
  Autoplugging autoplugging_;
  FrameGatherer gatherer_{FrameGatherer::Stripes::kLeftApart,
                          [this](CodedFrame frame) { return push(std::move(frame)); },
                          FrameAssembler::LateBoxes::kAwaited};
  HeaderReader headers_;
  std::optional<Described> described_;
  Structure picture_;
  Container container_ = Container::kCodestream;
  Mini<GstCaps> caps_;
  bool is_negotiated_ = false;
  std::string metadata_;  // The kinds of such box in the frame at hand.
  bool has_warned_ = false;
};

using Type = ElementType<std::optional<ParseSession>>;
constexpr auto& session_of = Type::state_of;

GstStateChangeReturn change_state(GstElement* element, GstStateChange transition) {
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED) session_of(element).emplace(element);
  const GstStateChangeReturn result = Type::base()->change_state(element, transition);
  if (GST_STATE_TRANSITION_NEXT(transition) <= GST_STATE_READY) session_of(element).reset();
  return result;
}

gboolean sink_event(GstPad* pad, GstObject* element, GstEvent* event) {
  return has_flag(event, GST_EVENT_TYPE_SERIALIZED) && session_of(element)
             ? session_of(element)->handle_event(Mini<GstEvent>(event))
             : gst_pad_event_default(pad, element, event);
}

void init_class(GstElementClass* klass) {
  const Mini<GstCaps> output(gst_caps_from_string(kAllCodedCaps));
  gst_caps_set_simple(output.get(), "parsed", G_TYPE_BOOLEAN, TRUE, nullptr);
  add_pad_template(
      klass, "sink", GST_PAD_SINK,
      Mini<GstCaps>(gst_caps_merge(gst_caps_from_string(kAllCodedCaps), unknown_type_caps().release())));
  add_pad_template(klass, "src", GST_PAD_SRC, output);
  klass->change_state = change_state;
}

void init(GstElement* self) {
  GstPad* sink = add_pad(self, "sink");
  gst_pad_set_chain_function(sink, [](GstPad*, GstObject* parser, GstBuffer* buffer) {
    return session_of(parser)->chain(Mini<GstBuffer>(buffer));
  });
  gst_pad_set_event_function(sink, sink_event);
  GST_PAD_SET_ACCEPT_TEMPLATE(sink);
  GST_PAD_SET_PROXY_ALLOCATION(sink);
  correct_labels_on(sink);
  gst_pad_use_fixed_caps(add_pad(self, "src"));
}

}  // namespace parser_element

bool add_frame_parser(GstPlugin* plugin) {
  using namespace parser_element;
  return Type::add_to(
      plugin, GST_TYPE_ELEMENT,
      {"j2kframeparse", "GstJ2kFrameParse", "JPEG 2000 frame parser", "Codec/Parser/Video/Image",
       "Finds JPEG 2000 and HTJ2K frames by their lengths, and describes them", kTopRank},
      init_class, init);
}

}  // namespace j2kcuda::gst
