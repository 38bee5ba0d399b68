#include "transcode/session.h"

#include "common/caps/coded_caps.h"
#include "common/caps/video_formats.h"
#include "common/element/element_type.h"
#include "common/memory/mapped_buffer.h"
#include "jobs/encode/encode_choices.h"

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

std::string source_colours(const TranscodeRequest& request) {
  std::string text = "those of JPEG, or unreadable";
  ColourHint hint = request.hint;
  guarded([&] {
    hint.forced = parse_override(request.settings.colour.colorimetry);
    text = explain_colour(HeaderReader().read(request.bytes, request.max_pixels), hint);
  });
  return text;
}

}  // namespace

class TranscodeSession::Frame final : public FramePump::Frame, public TranscodedFrame {
 public:
  // Throws if the input cannot be read.
  Frame(TranscodeSession& session, TranscodedFrame frame)
      : TranscodedFrame(std::move(frame)), map(input.get()), session_(session) {}

  void wait_until_done() override { result = session_.jobs_.collect<TranscodeJob>(); }
  GstFlowReturn push() override { return session_.presenter_.present(*this); }

  const MappedBuffer map;

 private:
  TranscodeSession& session_;
};

GstFlowReturn TranscodeSession::take_buffer(Mini<GstBuffer> buffer, const TranscoderSettings& settings) {
  settings_ = settings;
  has_had_bytes_ = true;
  return submit_all(framer_.feed(std::move(buffer)));
}

GstFlowReturn TranscodeSession::submit_all(std::vector<Mini<GstBuffer>> frames) {
  if (frames.empty()) return GST_FLOW_OK;
  if (must_reconsider())
    demand_.emplace(Mini<GstCaps>(gst_pad_peer_query_caps(presenter_.source.get(), nullptr)).get());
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
  if (demand_->wants_jpeg() && settings_.coder.is_set)
    fail(StatusCode::kBadArgument,
         "coder is set, but downstream takes no JPEG 2000, only JPEG, which is lossy");
  coding.format = demand_->wants_jpeg() ? Format::kJpeg : settings_.coder.format;
  coding.container = demand_->container_for(container_of_frame(frame));
  coding.frame_rate = {static_cast<uint32_t>(timing.fps_n), static_cast<uint32_t>(timing.fps_d)};
  coding.max_bytes = frame_cap(settings_.bitrate, coding.max_bytes, coding.frame_rate);
  if (part == FramePart::kWhole) return coding;
  coding.frame_rate.frames *= 2;
  if (coding.max_bytes > 1) coding.max_bytes /= 2;
  return coding;
}

GstFlowReturn TranscodeSession::submit(Mini<GstBuffer> input, FramePart part) {
  wait_for_room();
  if (pump_.is_flushing()) return GST_FLOW_FLUSHING;
  if (part != FramePart::kSecondField) ++submitted_;
  std::unique_ptr<Frame> frame;
  TranscodeRequest request;
  const Status status = guarded([&] {
    frame = std::make_unique<Frame>(
        *this, TranscodedFrame{std::move(input), part, submitted_ - 1, settings_.coding.strict});
    request = {
        frame->map.bytes(), resolve(frame->map.bytes(), part), hint_, settings_.max_pixels, true, shown_};
    if (part == FramePart::kOnlyField)
      request.shown = {shown_.x, shown_.y / 2, shown_.width, (shown_.height + 1) / 2};
  });
  if (!status.ok()) {
    GST_ELEMENT_ERROR(element, LIBRARY, SETTINGS, ("Cannot transcode: %s.", status.message.c_str()),
                      (nullptr));
    return frame ? GST_FLOW_NOT_NEGOTIATED : GST_FLOW_ERROR;
  }
  if (submitted_ == 1) J2K_DEBUG(element, "source colours: ", source_colours(request));
  // The buffers are compressed, so a byte for each pixel bounds them well enough.
  if (const auto [area, planning_bytes] = planner_.submit(request); !area.empty())
    limit_frames(settings_,
                 {static_cast<size_t>(area.area()), static_cast<size_t>(area.area()), true, planning_bytes});
  return pump_.add(std::move(frame));
}

GstFlowReturn TranscodeSession::drain() {
  const GstFlowReturn framed = submit_all(framer_.drain());
  const GstFlowReturn pushed = pump_.drain();
  return framed != GST_FLOW_OK ? framed : pushed;
}

void TranscodeSession::set_input_caps(GstCaps* caps) {
  if (presenter_.input_caps() != nullptr && gst_caps_is_equal(caps, presenter_.input_caps())) return;
  J2K_DEBUG(element, "input: ", caps_text(caps));
  drain();
  hint_ = read_colour_hint(gst_caps_get_structure(caps, 0));
  shown_ = read_display_area(gst_caps_get_structure(caps, 0));
  framer_.set_caps(caps);
  presenter_.set_input_caps(caps);
}

void TranscodeSession::finish() {
  const GstFlowReturn flow = drain();
  report_last_flow(element, flow);
  // A strict stream has had an error for its first bad frame.
  const bool is_unreported =
      flow == GST_FLOW_OK && has_had_bytes_ && (submitted_ == 0 || !settings_.coding.strict);
  if (is_unreported && counts.frames == 0)
    GST_ELEMENT_ERROR(element, STREAM, FORMAT, ("The stream holds no frame that can be transcoded."),
                      (nullptr));
}

bool TranscodeSession::take_serialized_event(Mini<GstEvent> event) {
  switch (GST_EVENT_TYPE(event.get())) {
    case GST_EVENT_CAPS: set_input_caps(caps_of(event.get())); return true;
    case GST_EVENT_FLUSH_STOP:
      framer_.clear();
      presenter_.flush();
      break;
    case GST_EVENT_EOS:
      finish();
      note_end();
      break;
    case GST_EVENT_STREAM_START:
    case GST_EVENT_SEGMENT:
    case GST_EVENT_SEGMENT_DONE: drain(); break;
    default: pump_.wait_for_room(1);
  }
  return presenter_.source.forward(std::move(event));
}

}  // namespace j2kcuda::gst
