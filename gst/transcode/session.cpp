#include "transcode/session.h"

#include "element_core.h"
#include "engine/encode_choices.h"
#include "video_formats.h"

namespace j2kcuda::gst {
namespace {

std::optional<Container> container_of_frame(Bytes frame) {
  switch (sniff_frame_start(frame)) {
    case FrameStart::kCodestream: return Container::kCodestream;
    case FrameStart::kCodestreamBox: return Container::kCodestreamBox;
    case FrameStart::kFile: return Container::kFile;
    default: return std::nullopt;
  }
}

}  // namespace

class TranscodeSession::Frame final : public FramePump::Frame, public TranscodedFrame {
 public:
  // The input is mapped.
  Frame(TranscodeSession& session, TranscodedFrame frame, const GstMapInfo& map)
      : TranscodedFrame(std::move(frame)), session_(session), map_(map) {}
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;
  ~Frame() override { gst_buffer_unmap(input.get(), &map_); }

  void wait_until_done() override { result = session_.stream_.collect(); }
  GstFlowReturn push() override { return session_.presenter_.present(*this, session_.limit_); }

 private:
  TranscodeSession& session_;
  GstMapInfo map_;
};

TranscodeSession::TranscodeSession(const Owner* owner, std::shared_ptr<const Backend> backend,
                                   uint64_t memory_cap)
    : element_(owner->element),
      backend_(std::move(backend)),
      stream_(backend_->engine(), memory_cap),
      presenter_(element_, backend_, owner->latency) {}

GstFlowReturn TranscodeSession::take_buffer(Mini<GstBuffer> buffer, const TranscoderSettings& settings) {
  settings_ = settings;
  has_had_bytes_ = true;
  return submit_all(framer_.feed(std::move(buffer)));
}

GstFlowReturn TranscodeSession::submit_all(std::vector<Mini<GstBuffer>> frames) {
  if (frames.empty()) return GST_FLOW_OK;
  if (reconsider_.exchange(false))
    demand_.emplace(Mini<GstCaps>(gst_pad_peer_query_caps(presenter_.pad(), nullptr)).get());
  const bool is_pair =
      frames.size() == 2 && framer_.is_interlaced() && !GST_BUFFER_PTS_IS_VALID(frames[1].get());
  if (is_pair && demand_->wants_jpeg()) return submit(std::move(frames[0]), FramePart::kOnlyField);
  GstFlowReturn flow = GST_FLOW_OK;
  for (size_t i = 0; i < frames.size() && (flow == GST_FLOW_OK || flow == GST_FLOW_NOT_LINKED); ++i)
    flow = submit(std::move(frames[i]), !is_pair ? FramePart::kWhole
                                        : i == 0 ? FramePart::kFirstField
                                                 : FramePart::kSecondField);
  return flow;
}

TranscodeSettings TranscodeSession::resolve(Bytes frame, FramePart part) const {
  const GstVideoInfo& timing = presenter_.timing();
  TranscodeSettings coding = settings_.coding;
  coding.format = demand_->wants_jpeg() ? Format::kJpeg : settings_.coder;
  coding.container = demand_->container_for(container_of_frame(frame));
  coding.frame_rate = {static_cast<uint32_t>(timing.fps_n), static_cast<uint32_t>(timing.fps_d)};
  coding.max_bytes = frame_cap(settings_.bitrate, coding.max_bytes, coding.frame_rate);
  if (part == FramePart::kWhole) return coding;
  coding.frame_rate.frames *= 2;
  if (coding.max_bytes > 1) coding.max_bytes /= 2;
  return coding;
}

// Files have no times, and muxers need them.
void TranscodeSession::stamp(TranscodedFrame& frame) {
  const GstVideoInfo& timing = presenter_.timing();
  frame.time = GST_BUFFER_PTS(frame.input.get());
  frame.duration = GST_BUFFER_DURATION(frame.input.get());
  if (GST_CLOCK_TIME_IS_VALID(frame.time)) untimed_frames_.reset();
  if (timing.fps_n == 0 || frame.part == FramePart::kSecondField) return;
  const auto time_of = [&](uint64_t frames) {
    return gst_util_uint64_scale(frames, GST_SECOND * timing.fps_d, timing.fps_n);
  };
  if (untimed_frames_) frame.time = segment_start_ + time_of((*untimed_frames_)++);
  if (!GST_CLOCK_TIME_IS_VALID(frame.duration) && GST_CLOCK_TIME_IS_VALID(frame.time))
    frame.duration = time_of(1);
}

GstFlowReturn TranscodeSession::submit(Mini<GstBuffer> input, FramePart part) {
  const uint32_t most_frames = settings_.max_frames_in_flight;
  pump_.wait_for_room(most_frames == 0 ? pump_.paced(limit_) : limit_.load());
  if (pump_.is_flushing()) return GST_FLOW_FLUSHING;
  GstMapInfo map;
  if (!gst_buffer_map(input.get(), &map, GST_MAP_READ)) {
    GST_ELEMENT_ERROR(element_, STREAM, FORMAT, ("A buffer cannot be read."), (nullptr));
    return GST_FLOW_ERROR;
  }
  if (part != FramePart::kSecondField) ++submitted_;
  auto frame = std::make_unique<Frame>(
      *this, TranscodedFrame{std::move(input), part, submitted_ - 1, settings_.coding.strict}, map);
  TranscodeRequest request{{map.data, map.size}, {}, hint_, settings_.max_pixels};
  if (const Status status = guarded([&] { request.settings = resolve(request.bytes, part); }); !status.ok()) {
    GST_ELEMENT_ERROR(element_, LIBRARY, SETTINGS, ("Cannot transcode: %s.", status.message.c_str()),
                      (nullptr));
    return GST_FLOW_NOT_NEGOTIATED;
  }
  stamp(*frame);
  if (const SourceSize source = stream_.submit(request); !source.area.empty()) {
    // The buffers are compressed, so a byte for each pixel bounds them well enough.
    const GstVideoInfo size{.width = static_cast<int>(source.area.width()),
                            .height = static_cast<int>(source.area.height()),
                            .size = static_cast<size_t>(source.area.area())};
    limit_ = std::min(most_frames == 0
                          ? std::min(frames_to_fill(*backend_, size, true), presenter_.enough_frames())
                          : most_frames,
                      std::max<size_t>(limits::kPlanningBytes / source.planning_bytes, 1));
  }
  return pump_.add(std::move(frame));
}

GstFlowReturn TranscodeSession::drain() {
  const GstFlowReturn framed = submit_all(framer_.drain());
  const GstFlowReturn pushed = pump_.drain();
  return framed != GST_FLOW_OK ? framed : pushed;
}

void TranscodeSession::set_input_caps(GstCaps* caps) {
  if (presenter_.input_caps() != nullptr && gst_caps_is_equal(caps, presenter_.input_caps())) return;
  drain();
  hint_ = read_colour_hint(gst_caps_get_structure(caps, 0));
  framer_.set_caps(caps);
  presenter_.set_input_caps(caps);
}

// Returns the event to forward. Upstream's positions in bytes say nothing of ours.
Mini<GstEvent> TranscodeSession::begin_segment(Mini<GstEvent> event) {
  drain();
  GstSegment segment;
  gst_event_copy_segment(event.get(), &segment);
  if (segment.format != GST_FORMAT_TIME) {
    const guint32 sequence = gst_event_get_seqnum(event.get());
    gst_segment_init(&segment, GST_FORMAT_TIME);
    event.reset(gst_event_new_segment(&segment));
    gst_event_set_seqnum(event.get(), sequence);
  }
  segment_start_ = segment.start;
  untimed_frames_ = 0;
  return event;
}

void TranscodeSession::finish() {
  const GstFlowReturn flow = drain();
  report_last_flow(element_, flow);
  // A strict stream has had an error for its first bad frame.
  const bool is_unreported =
      flow == GST_FLOW_OK && has_had_bytes_ && (submitted_ == 0 || !settings_.coding.strict);
  if (is_unreported && presenter_.counts().frames == 0)
    GST_ELEMENT_ERROR(element_, STREAM, FORMAT, ("The stream holds no frame that can be transcoded."),
                      (nullptr));
  presenter_.release_held_events();
}

bool TranscodeSession::take_serialized_event(Mini<GstEvent> event) {
  switch (GST_EVENT_TYPE(event.get())) {
    case GST_EVENT_CAPS: {
      GstCaps* caps = nullptr;
      gst_event_parse_caps(event.get(), &caps);
      set_input_caps(caps);
      return true;
    }
    case GST_EVENT_SEGMENT: return presenter_.forward(begin_segment(std::move(event)));
    case GST_EVENT_FLUSH_STOP:
      framer_.clear();
      presenter_.flush();
      break;
    case GST_EVENT_EOS: finish(); break;
    case GST_EVENT_STREAM_START:
    case GST_EVENT_SEGMENT_DONE: drain(); break;
    default: pump_.wait_for_room(1); return presenter_.forward(std::move(event));
  }
  return gst_pad_push_event(presenter_.pad(), event.release());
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
  return make_statistics(backend_->name(), presenter_.counts(), stream_.statistics());
}

}  // namespace j2kcuda::gst
