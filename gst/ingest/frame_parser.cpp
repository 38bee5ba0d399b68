// j2kframeparse: one frame to a buffer, under caps that the codestream bears out.
#include "coded_caps.h"
#include "codestream/byte_writer.h"
#include "element_core.h"
#include "frame_gatherer.h"
#include "ingest/autoplugging.h"
#include "ingest/ingest.h"
#include "mapped_buffer.h"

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
  explicit ParseSession(GstPad* source) : source_(source), autoplugging_(source) {}

  GstFlowReturn chain(Mini<GstBuffer> buffer) { return gatherer_.feed(std::move(buffer)); }

  bool handle_event(Mini<GstEvent> event) {
    const GstFlowReturn flow = gatherer_.note_event(event.get());
    const GstEventType type = GST_EVENT_TYPE(event.get());
    if (type == GST_EVENT_CAPS) {
      described_.reset();
      return true;
    }
    if (type == GST_EVENT_SEGMENT) event = timed_segment(std::move(event));
    if (type == GST_EVENT_EOS) {
      GstElement* element = GST_PAD_PARENT(source_);
      report_last_flow(element, flow);
      if (!picture_)
        GST_ELEMENT_ERROR(element, STREAM, WRONG_TYPE, ("The stream holds no JPEG 2000 frame."), (nullptr));
    }
    if (type == GST_EVENT_GAP && !caps_) return true;
    // The caps come from the first frame, and must precede these.
    if (!caps_ && has_flag(event.get(), GST_EVENT_TYPE_STICKY) && type > GST_EVENT_CAPS &&
        type != GST_EVENT_EOS) {
      std::erase_if(held_events_, [&](const auto& held) {
        return GST_EVENT_TYPE(held.get()) == type && type == GST_EVENT_SEGMENT;
      });
      held_events_.push_back(std::move(event));
      return true;
    }
    return gst_pad_push_event(source_, event.release());
  }

 private:
  // What the caps were last made from.
  struct Described {
    std::shared_ptr<const Layout> layout;
    Colour colour;
    Container container;

    bool operator==(const Described&) const = default;
  };

  Mini<GstEvent> timed_segment(Mini<GstEvent> event) {
    GstSegment segment;
    gst_event_copy_segment(event.get(), &segment);
    next_time_ = segment.format == GST_FORMAT_TIME ? segment.start : 0;
    if (segment.format == GST_FORMAT_TIME) return event;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    Mini<GstEvent> timed(gst_event_new_segment(&segment));
    gst_event_set_seqnum(timed.get(), gst_event_get_seqnum(event.get()));
    return timed;
  }

  // A frame that cannot be read goes out under the last caps, for the decoder to report.
  bool update_caps(GstBuffer* first_part) {
    const Structure bare(gatherer_.caps() == nullptr ? gst_structure_new_empty(kCodedMediaTypes[0])
                                                     : nullptr);
    const GstStructure* upstream = bare ? bare.get() : gatherer_.caps();
    bool has_changed = gst_pad_check_reconfigure(source_) || !is_negotiated_;
    const Status status = guarded([&] {
      const MappedBuffer mapped(first_part);
      const Header header = headers_.read(mapped.bytes(), limits::kMaxPixels);
      Described now{header.layout, describe_colour_under(upstream, header), container_of(mapped.bytes())};
      if (now == described_) return;
      picture_ = describe_frame(upstream, header, now.colour);
      autoplugging_.set_needs_own_decoder(!suits_stock_decoders(picture_.get(), header, now.colour));
      described_ = std::move(now);
      has_changed = true;
    });
    if (!status.ok() && !picture_) {
      picture_.reset(gst_structure_copy(upstream));
      gst_structure_set(picture_.get(), "parsed", G_TYPE_BOOLEAN, TRUE, nullptr);
      autoplugging_.set_needs_own_decoder(true);
    }
    if (has_changed) is_negotiated_ = negotiate();
    return is_negotiated_;
  }

  // A frame keeps its own form if downstream takes that, so a file keeps its colour boxes.
  bool negotiate() {
    const bool is_striped = gst_structure_has_name(picture_.get(), kStripedMediaType);
    const Mini<GstCaps> downstream(gst_pad_peer_query_caps(source_, nullptr));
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
    if ((!caps_ || !gst_caps_is_equal(caps.get(), caps_.get())) && !gst_pad_set_caps(source_, caps.get()))
      return false;
    caps_ = std::move(caps);
    for (Mini<GstEvent>& event : std::exchange(held_events_, {}))
      gst_pad_push_event(source_, event.release());
    return true;
  }

  // Only a stream with no times of its own gets them here. Stripes and views share their frame's.
  void stamp(GstBuffer* frame) {
    const GstStructure* caps = gst_caps_get_structure(caps_.get(), 0);
    if (gst_structure_has_name(caps, kStripedMediaType) || int_field(caps, "views") > 1) return;
    const GstClockTime period = frame_period(caps);
    const bool had_time = GST_BUFFER_PTS_IS_VALID(frame);
    if (!had_time) GST_BUFFER_PTS(frame) = next_time_;
    if (period > 0 && (!GST_BUFFER_DURATION_IS_VALID(frame) || int_field(caps, "fields") == 2))
      GST_BUFFER_DURATION(frame) = period;
    const bool has_end = !had_time && GST_BUFFER_PTS_IS_VALID(frame) && GST_BUFFER_DURATION_IS_VALID(frame);
    next_time_ = has_end ? GST_BUFFER_PTS(frame) + GST_BUFFER_DURATION(frame) : GST_CLOCK_TIME_NONE;
  }

  GstFlowReturn push(CodedFrame frame) {
    if (!update_caps(frame.parts.front().get()))
      return GST_PAD_IS_FLUSHING(source_) ? GST_FLOW_FLUSHING : GST_FLOW_NOT_NEGOTIATED;
    GstBuffer* whole = nullptr;
    for (Mini<GstBuffer>& part : frame.parts) {
      GstBuffer* packed = repack(std::move(part), container_).release();
      whole = whole != nullptr ? gst_buffer_append(whole, packed) : gst_buffer_make_writable(packed);
    }
    stamp(whole);
    return gst_pad_push(source_, whole);
  }

  GstPad* const source_;
  Autoplugging autoplugging_;
  FrameGatherer gatherer_{FrameGatherer::Stripes::kLeftApart,
                          [this](CodedFrame frame) { return push(std::move(frame)); }};
  HeaderReader headers_;
  std::optional<Described> described_;
  Structure picture_;
  Container container_ = Container::kCodestream;
  Mini<GstCaps> caps_;
  bool is_negotiated_ = false;
  std::vector<Mini<GstEvent>> held_events_;
  GstClockTime next_time_ = 0;
};

struct GstJ2kFrameParse {
  GstElement parent;
  GstPad* source;
  ParseSession* session;
};

struct GstJ2kFrameParseClass {
  GstElementClass parent_class;
};

G_DEFINE_TYPE(GstJ2kFrameParse, j2kframeparse, GST_TYPE_ELEMENT)

GstJ2kFrameParse& parser_of(void* element) { return *static_cast<GstJ2kFrameParse*>(element); }

GstStateChangeReturn change_state(GstElement* element, GstStateChange transition) {
  GstJ2kFrameParse& parser = parser_of(element);
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED)
    delete std::exchange(parser.session, new ParseSession(parser.source));
  const GstStateChangeReturn result =
      GST_ELEMENT_CLASS(j2kframeparse_parent_class)->change_state(element, transition);
  if (GST_STATE_TRANSITION_NEXT(transition) <= GST_STATE_READY) delete std::exchange(parser.session, nullptr);
  return result;
}

gboolean sink_event(GstPad* pad, GstObject* element, GstEvent* event) {
  ParseSession* session = has_flag(event, GST_EVENT_TYPE_SERIALIZED) ? parser_of(element).session : nullptr;
  return session != nullptr ? session->handle_event(Mini<GstEvent>(event))
                            : gst_pad_event_default(pad, element, event);
}

void j2kframeparse_class_init(GstJ2kFrameParseClass* klass) {
  GstElementClass* element_class = GST_ELEMENT_CLASS(klass);
  gst_element_class_set_static_metadata(
      element_class, "JPEG 2000 frame parser", "Codec/Parser/Video/Image",
      "Finds JPEG 2000 and HTJ2K frames by their lengths, and describes them", "The j2kcuda authors");
  const Mini<GstCaps> output(gst_caps_from_string(kAllCodedCaps));
  gst_caps_set_simple(output.get(), "parsed", G_TYPE_BOOLEAN, TRUE, nullptr);
  add_pad_template(element_class, "sink", GST_PAD_SINK, Mini<GstCaps>(gst_caps_from_string(kAllCodedCaps)));
  add_pad_template(element_class, "src", GST_PAD_SRC, output);
  element_class->change_state = change_state;
}

void j2kframeparse_init(GstJ2kFrameParse* self) {
  GstElement* element = GST_ELEMENT(self);
  GstPad* sink = gst_pad_new_from_template(gst_element_get_pad_template(element, "sink"), "sink");
  gst_pad_set_chain_function(sink, [](GstPad*, GstObject* parser, GstBuffer* buffer) {
    return parser_of(parser).session->chain(Mini<GstBuffer>(buffer));
  });
  gst_pad_set_event_function(sink, sink_event);
  GST_PAD_SET_ACCEPT_TEMPLATE(sink);
  gst_element_add_pad(element, sink);
  self->source = gst_pad_new_from_template(gst_element_get_pad_template(element, "src"), "src");
  gst_pad_use_fixed_caps(self->source);
  gst_element_add_pad(element, self->source);
}

}  // namespace parser_element

GType frame_parser_type() { return parser_element::j2kframeparse_get_type(); }

}  // namespace j2kcuda::gst
