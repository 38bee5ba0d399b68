#include "transcode/session.h"

#include <algorithm>

#include "element_core.h"
#include "engine/encode_choices.h"
#include "video_formats.h"

namespace j2kcuda::gst {
namespace {

// Its bytes may be pinned in the context.
struct OutputLease {
  std::shared_ptr<SharedContext> context;
  std::shared_ptr<uint8_t> bytes;
};

std::optional<Container> container_of_frame(Bytes frame) {
  switch (sniff_frame_start(frame)) {
    case FrameStart::kCodestream: return Container::kCodestream;
    case FrameStart::kCodestreamBox: return Container::kCodestreamBox;
    case FrameStart::kFile: return Container::kFile;
    default: return std::nullopt;
  }
}

// Regions, crops and layouts describe the input's pixels; time codes, captions and the like hold for any.
gboolean copy_untagged_meta(GstBuffer* from, GstMeta** meta, gpointer to) {
  const GstMetaInfo* info = (*meta)->info;
  const gchar* const* tags = gst_meta_api_type_get_tags(info->api);
  const bool is_general = tags == nullptr || tags[0] == nullptr ||
                          (tags[1] == nullptr && g_str_equal(tags[0], GST_META_TAG_VIDEO_STR));
  GstMetaTransformCopy whole{FALSE, 0, static_cast<gsize>(-1)};
  if (is_general && info->transform_func != nullptr)
    info->transform_func(static_cast<GstBuffer*>(to), *meta, from, g_quark_from_static_string("gst-copy"),
                         &whole);
  return TRUE;
}

}  // namespace

class TranscodeSession::Frame final : public FramePump::Frame {
 public:
  Frame(TranscodeSession& session, Mini<GstBuffer> buffer, const GstMapInfo& map)
      : input(std::move(buffer)),
        number(session.submitted_++),
        strict(session.settings_.coding.strict),
        session_(session),
        map_(map) {}
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;
  ~Frame() override { gst_buffer_unmap(input.get(), &map_); }

  void wait_until_done() override { result = session_.stream_.collect(); }
  GstFlowReturn push() override { return session_.present(*this); }

  const Mini<GstBuffer> input;
  const uint64_t number;
  const bool strict;
  GstClockTime time = GST_BUFFER_PTS(input.get());
  GstClockTime duration = GST_BUFFER_DURATION(input.get());
  TranscodeResult result;

 private:
  TranscodeSession& session_;
  GstMapInfo map_;
};

TranscodeSession::TranscodeSession(const Owner* owner, std::shared_ptr<const Backend> backend,
                                   uint64_t memory_cap)
    : element_(owner->element),
      declared_latency_(owner->latency),
      sink_(gst_element_get_static_pad(element_, "sink")),
      source_(gst_element_get_static_pad(element_, "src")),
      backend_(std::move(backend)),
      stream_(backend_->engine(), memory_cap),
      framer_([this](Mini<GstBuffer> frame) { return submit(std::move(frame)); }) {
  gst_video_info_init(&timing_);
}

GstFlowReturn TranscodeSession::take_buffer(Mini<GstBuffer> buffer, const TranscoderSettings& settings) {
  settings_ = settings;
  has_had_bytes_ = true;
  return framer_.feed(std::move(buffer));
}

TranscodeSettings TranscodeSession::resolve(Bytes frame) const {
  TranscodeSettings coding = settings_.coding;
  coding.format = demand_->wants_jpeg() ? Format::kJpeg : settings_.coder;
  coding.container = demand_->container_for(container_of_frame(frame));
  coding.frame_rate = {static_cast<uint32_t>(timing_.fps_n), static_cast<uint32_t>(timing_.fps_d)};
  coding.max_bytes = frame_cap(settings_.bitrate, coding.max_bytes, coding.frame_rate);
  return coding;
}

// Files have no times, and muxers need them.
void TranscodeSession::stamp(Frame& frame) {
  if (GST_CLOCK_TIME_IS_VALID(frame.time)) untimed_frames_.reset();
  if (timing_.fps_n == 0) return;
  const auto time_of = [&](uint64_t frames) {
    return gst_util_uint64_scale(frames, GST_SECOND * timing_.fps_d, timing_.fps_n);
  };
  if (untimed_frames_) frame.time = segment_start_ + time_of((*untimed_frames_)++);
  if (!GST_CLOCK_TIME_IS_VALID(frame.duration) && GST_CLOCK_TIME_IS_VALID(frame.time))
    frame.duration = time_of(1);
}

GstFlowReturn TranscodeSession::submit(Mini<GstBuffer> input) {
  if (reconsider_.exchange(false))
    demand_.emplace(Mini<GstCaps>(gst_pad_peer_query_caps(source_.get(), nullptr)).get());
  pump_.wait_for_room(settings_.max_frames_in_flight == 0 ? pump_.paced(limit_)
                                                          : settings_.max_frames_in_flight);
  if (pump_.is_flushing()) return GST_FLOW_FLUSHING;
  GstMapInfo map;
  if (!gst_buffer_map(input.get(), &map, GST_MAP_READ)) {
    GST_ELEMENT_ERROR(element_, STREAM, FORMAT, ("A buffer cannot be read."), (nullptr));
    return GST_FLOW_ERROR;
  }
  auto frame = std::make_unique<Frame>(*this, std::move(input), map);
  TranscodeRequest request{{map.data, map.size}, {}, hint_, settings_.max_pixels};
  if (const Status status = guarded([&] { request.settings = resolve(request.bytes); }); !status.ok()) {
    GST_ELEMENT_ERROR(element_, LIBRARY, SETTINGS, ("Cannot transcode: %s.", status.message.c_str()),
                      (nullptr));
    return GST_FLOW_NOT_NEGOTIATED;
  }
  stamp(*frame);
  if (const Rect area = stream_.submit(request); !area.empty()) {
    // The buffers are compressed, so a byte for each pixel bounds them well enough.
    const GstVideoInfo size{.width = static_cast<int>(area.width()),
                            .height = static_cast<int>(area.height()),
                            .size = static_cast<size_t>(area.area())};
    limit_ = settings_.max_frames_in_flight == 0 ? frames_to_fill(*backend_, size, true)
                                                 : settings_.max_frames_in_flight;
  }
  return pump_.add(std::move(frame));
}

GstFlowReturn TranscodeSession::drain() {
  const GstFlowReturn framed = framer_.drain();
  const GstFlowReturn pushed = pump_.drain();
  return framed != GST_FLOW_OK ? framed : pushed;
}

void TranscodeSession::set_input_caps(GstCaps* caps) {
  input_caps_.reset(gst_caps_ref(caps));
  const GstStructure* fields = gst_caps_get_structure(caps, 0);
  hint_ = read_colour_hint(fields);
  gst_video_info_init(&timing_);
  gst_structure_get_fraction(fields, "framerate", &timing_.fps_n, &timing_.fps_d);
  framer_.set_caps(caps);
  announced_.reset();
}

void TranscodeSession::finish(GstFlowReturn flow) {
  report_last_flow(element_, flow);
  if (flow == GST_FLOW_OK && has_had_bytes_ && frames_ == 0 && (submitted_ == 0 || !settings_.coding.strict))
    GST_ELEMENT_ERROR(element_, STREAM, FORMAT, ("The stream holds no frame that can be transcoded."),
                      (nullptr));
  release_held_events();
}

bool TranscodeSession::take_serialized_event(Mini<GstEvent> event) {
  switch (GST_EVENT_TYPE(event.get())) {
    case GST_EVENT_CAPS: {
      GstCaps* caps = nullptr;
      gst_event_parse_caps(event.get(), &caps);
      if (input_caps_ && gst_caps_is_equal(caps, input_caps_.get())) return true;
      drain();
      set_input_caps(caps);
      return true;
    }
    case GST_EVENT_SEGMENT: {
      drain();
      GstSegment segment;
      gst_event_copy_segment(event.get(), &segment);
      // Upstream's byte positions say nothing of ours.
      if (segment.format != GST_FORMAT_TIME) {
        const guint32 sequence = gst_event_get_seqnum(event.get());
        gst_segment_init(&segment, GST_FORMAT_TIME);
        event.reset(gst_event_new_segment(&segment));
        gst_event_set_seqnum(event.get(), sequence);
      }
      segment_start_ = segment.start;
      untimed_frames_ = 0;
      break;
    }
    case GST_EVENT_FLUSH_STOP:
      framer_.clear();
      std::erase_if(held_events_, [](const Mini<GstEvent>& held) {
        return GST_EVENT_TYPE(held.get()) == GST_EVENT_SEGMENT;
      });
      return gst_pad_push_event(source_.get(), event.release());
    case GST_EVENT_EOS: finish(drain()); return gst_pad_push_event(source_.get(), event.release());
    case GST_EVENT_STREAM_START:
    case GST_EVENT_SEGMENT_DONE: drain(); return gst_pad_push_event(source_.get(), event.release());
    default: pump_.wait_for_room(1);
  }
  if (gst_pad_has_current_caps(source_.get())) return gst_pad_push_event(source_.get(), event.release());
  held_events_.push_back(std::move(event));
  return true;
}

void TranscodeSession::release_held_events() {
  for (Mini<GstEvent>& event : std::exchange(held_events_, {}))
    gst_pad_push_event(source_.get(), event.release());
}

GstFlowReturn TranscodeSession::announce(const CodedDescription& description) {
  if (announced_ == description) return GST_FLOW_OK;
  const Mini<GstCaps> downstream(gst_pad_peer_query_caps(source_.get(), nullptr));
  const Mini<GstCaps> caps = describe_transcoded(description, input_caps_.get(), downstream.get());
  // An unlinked pad keeps the caps for later.
  if (!caps || !gst_pad_set_caps(source_.get(), caps.get())) {
    if (GST_PAD_IS_FLUSHING(source_.get())) return GST_FLOW_FLUSHING;
    GST_ELEMENT_ERROR(element_, CORE, NEGOTIATION,
                      ("Downstream does not accept this picture. It asks for: %s",
                       take_string(gst_caps_to_string(downstream.get())).c_str()),
                      (nullptr));
    return GST_FLOW_NOT_NEGOTIATED;
  }
  announced_ = description;
  release_held_events();
  latency_.ask_if_live(sink_.get());
  return GST_FLOW_OK;
}

// A master must not lose a frame unnoticed, so it takes strict=false to go on. Wrong settings and a
// failing device would spoil every frame.
GstFlowReturn TranscodeSession::refuse(const Frame& frame) {
  const Status& status = frame.result.status;
  const std::string text = concat("Frame ", frame.number, " is not transcoded: ", status.message, ".");
  if (frame.strict || status.code == StatusCode::kBadArgument || status.code == StatusCode::kDeviceFailure) {
    GST_ELEMENT_ERROR(element_, STREAM, FAILED, ("%s", text.c_str()), (nullptr));
    return GST_FLOW_ERROR;
  }
  GST_ELEMENT_WARNING(element_, STREAM, DECODE, ("%s", text.c_str()), (nullptr));
  if (announced_ && GST_CLOCK_TIME_IS_VALID(frame.time))
    gst_pad_push_event(source_.get(), gst_event_new_gap(frame.time, frame.duration));
  return GST_FLOW_OK;
}

GstFlowReturn TranscodeSession::present(Frame& frame) {
  const TranscodeResult& result = frame.result;
  if (!result.status.ok()) ++errors_;
  if (!result.status.has_picture()) return refuse(frame);
  if (!result.status.ok()) {
    GST_ELEMENT_WARNING(
        element_, STREAM, DECODE,
        ("%s", concat("Frame ", frame.number, " is not carried over exactly: ", result.status.message, ".")
                   .c_str()),
        (nullptr));
  }
  // Numbers in a note change from frame to frame, and do not make it news.
  if (const std::string kind = result.note.substr(0, result.note.find(','));
      !kind.empty() && std::exchange(last_note_, kind) != kind)
    GST_ELEMENT_WARNING(element_, STREAM, FORMAT,
                        ("%s", concat("Frame ", frame.number, ": ", result.note, ".").c_str()), (nullptr));
  if (const GstFlowReturn flow = announce(result.description); flow != GST_FLOW_OK) return flow;
  if (const auto range = latency_.update(timing_, result.encode_time, limit_)) {
    declared_latency_.least = range->first;
    declared_latency_.most = range->second;
    gst_element_post_message(element_, gst_message_new_latency(GST_OBJECT(element_)));
  }

  GstBuffer* output =
      gst_buffer_new_wrapped_full(GstMemoryFlags{}, result.bytes.get(), result.size, 0, result.size,
                                  new OutputLease{backend_->context(), result.bytes},
                                  [](gpointer lease) { delete static_cast<OutputLease*>(lease); });
  gst_buffer_copy_into(output, frame.input.get(), GST_BUFFER_COPY_FLAGS, 0, static_cast<gsize>(-1));
  gst_buffer_foreach_meta(frame.input.get(), copy_untagged_meta, output);
  GST_BUFFER_PTS(output) = GST_BUFFER_DTS(output) = frame.time;
  GST_BUFFER_DURATION(output) = frame.duration;
  GST_BUFFER_FLAG_UNSET(output, GST_BUFFER_FLAG_DELTA_UNIT);
  if (!result.status.ok()) GST_BUFFER_FLAG_SET(output, GST_BUFFER_FLAG_CORRUPTED);
  ++frames_;
  return gst_pad_push(source_.get(), output);
}

void TranscodeSession::begin_flush() {
  pump_.begin_flush();
  stream_.cancel();
}

void TranscodeSession::reconsider_output() {
  reconsider_ = true;
  pump_.forget_not_linked();
}

Structure TranscodeSession::statistics() const {
  return make_statistics(backend_->name(), {frames_, errors_}, stream_.statistics());
}

}  // namespace j2kcuda::gst
