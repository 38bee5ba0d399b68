#include "inference/statistics_session.h"

#include "common/element/element_type.h"
#include "inference/pass_through.h"
#include "runtime/error.h"

namespace j2kcuda::gst {

void StatisticsProperties::add_properties(PropertyTable<StatisticsProperties>& table) {
  table.add({"compare-previous", "Compare with the previous frame",
             "Without a reference pad, take each frame as the next one's reference", Mutable::kWhilePlaying},
            J2K_FIELD(compare_previous));
  table.add({"post-messages", "Post messages",
             "Post each frame's statistics; the meta and the totals come regardless", Mutable::kWhilePlaying},
            J2K_FIELD(post_messages));
}

class StatisticsSession::Frame final : public FramePump::Frame {
 public:
  Frame(StatisticsSession& session, Mini<GstBuffer> frame, bool posts)
      : buffer(std::move(frame)),
        video(session.video_),
        number(session.next_number_++),
        posts_message(posts),
        session_(session) {}

  void wait_until_done() override {
    if (result.status.ok()) {
      result = session_.jobs_.collect<StatisticsJob>();
      if (zero) magnitudes = session_.jobs_.collect<StatisticsJob>();
      if (magnitudes && result.status.ok()) result.status = magnitudes->status;
    }
    pictures = {};
  }
  GstFlowReturn push() override { return session_.present(*this); }

  Mini<GstBuffer> buffer;
  const std::shared_ptr<const VideoInput> video;
  const uint64_t number;
  const bool posts_message;
  std::array<std::shared_ptr<const InputPicture>, 3> pictures;  // Itself, its mask and its reference.
  int compared_components = 0;
  StatisticsResult result;
  // For signed samples.
  std::shared_ptr<const SignedZero> zero;
  std::optional<StatisticsResult> magnitudes;

 private:
  StatisticsSession& session_;
};

Object<GstAggregatorPad> StatisticsSession::pad(const char* name) const {
  return Object<GstAggregatorPad>(GST_AGGREGATOR_PAD_CAST(gst_element_get_static_pad(element, name)));
}

bool StatisticsSession::set_input(GstAggregatorPad* input, GstCaps* caps) {
  const std::string_view name = GST_PAD_NAME(input);
  auto& video = name == "mask" ? mask_.video : name == "reference" ? reference_.video : video_;
  J2K_DEBUG(element, "input on ", name, ": ", caps_text(caps));
  video = VideoInput::from(caps);
  if (video && name == "sink") gst_aggregator_set_src_caps(aggregator_, caps);
  return video != nullptr;
}

GstFlowReturn StatisticsSession::aggregate(const StatisticsProperties& properties) {
  const auto sink = pad("sink");
  Mini<GstBuffer> buffer(gst_aggregator_pad_peek_buffer(sink.get()));
  if (!buffer) return gst_aggregator_pad_is_eos(sink.get()) ? finish() : GST_FLOW_OK;
  if (is_gap(buffer.get())) {
    gst_aggregator_pad_drop_buffer(sink.get());
    return video_ ? pass_gap(aggregator_, pump_, buffer.get()) : pump_.drain();
  }
  if (!video_) return GST_FLOW_NOT_NEGOTIATED;
  const std::optional<Interval> time = Interval::of(sink.get(), buffer.get());
  for (const auto& [side, name] : {std::pair{&mask_, "mask"}, {&reference_, "reference"}}) {
    if (const auto side_pad = pad(name); side_pad && !side->catch_up(side_pad.get(), time))
      return GST_FLOW_OK;
  }
  gst_aggregator_pad_drop_buffer(sink.get());

  const GstVideoInfo& info = video_->info;
  limit_frames(properties, {size_t{1} * info.width * info.height, info.size,
                            processor->memory_of(buffer.get(), video_->caps.get()).is_on_device()});
  wait_for_room();
  auto frame = std::make_unique<Frame>(*this, std::move(buffer), properties.post_messages);
  frame->result.status = guarded([&] { submit(*frame, time, properties); });
  return pump_.add(std::move(frame));
}

void StatisticsSession::submit(Frame& frame, std::optional<Interval> time,
                               const StatisticsProperties& properties) {
  auto& [picture, mask, reference] = frame.pictures;
  const auto reference_pad = pad("reference");
  if (const auto mask_pad = pad("mask")) {
    mask = mask_.take(mask_pad.get(), time, *processor, properties.max_pixels);
    if (!mask) fail(StatusCode::kBadArgument, "the mask pad ended without a picture");
  }
  if (reference_pad)
    reference = reference_.take(reference_pad.get(), time, *processor, properties.max_pixels);
  if (reference_pad && !reference && !std::exchange(has_missed_reference_, true)) {
    GST_ELEMENT_WARNING(
        element, STREAM, FAILED,
        ("The reference has no picture for frame %" G_GUINT64_FORMAT "; such frames are not compared.",
         frame.number),
        (nullptr));
  }
  picture = std::make_shared<InputPicture>(*processor, *video_, frame.buffer.get(), properties.max_pixels);
  if (previous_ && are_comparable(previous_->frame.format, video_->format)) reference = previous_;
  previous_ = properties.compare_previous && !reference_pad ? picture : nullptr;

  std::vector<StatisticsRequest> requests = {
      {picture->frame, mask ? mask->frame : RawFrame(), reference ? reference->frame : RawFrame()}};
  frame.compared_components = reference ? reference->frame.format.components() : 0;
  if (video_->was_signed(SourceMeta::of(frame.buffer.get()))) {
    if (!zero_ || !are_comparable(zero_->frame.format, video_->format))
      zero_ = std::make_shared<SignedZero>(video_->format, processor->engine()->device());
    frame.zero = zero_;
    requests.push_back({picture->frame, requests.front().mask, zero_->frame});
  }
  jobs_.submit<StatisticsJob>(requests);
}

GstFlowReturn StatisticsSession::present(Frame& frame) {
  const Status& status = frame.result.status;
  if (!status.ok()) {
    const std::string text =
        note_error(concat("Frame ", frame.number, " cannot be measured: ", status.message, "."));
    if (lacks_resources(status)) {
      GST_ELEMENT_ERROR(element, RESOURCE, FAILED, ("%s", text.c_str()), (nullptr));
      return GST_FLOW_ERROR;
    }
    GST_ELEMENT_WARNING(element, STREAM, FORMAT, ("%s", text.c_str()), (nullptr));
    return gst_aggregator_finish_buffer(aggregator_, frame.buffer.release());
  }
  note_frame(frame.video->info, GST_BUFFER_PTS(frame.buffer.get()), frame.result.duration);
  const RawFormat& format = frame.video->format;
  totals_[{format.pixels.model, format.place(0).depth, frame.magnitudes.has_value()}].add(
      format, frame.compared_components, frame.result, frame.magnitudes);
  StatisticsReport report;
  report.add(format, frame.compared_components, frame.result, frame.magnitudes);

  GstBuffer* buffer = with_writable_metas(std::move(frame.buffer));
  if (GstCustomMeta* earlier = gst_buffer_get_custom_meta(buffer, kStatisticsMeta))
    gst_buffer_remove_meta(buffer, &earlier->meta);
  GstStructure* fields = gst_custom_meta_get_structure(gst_buffer_add_custom_meta(buffer, kStatisticsMeta));
  gst_structure_set(fields, "frame", G_TYPE_UINT64, frame.number, "timestamp", G_TYPE_UINT64,
                    GST_BUFFER_PTS(buffer), nullptr);
  report.write(fields);
  if (frame.posts_message) {
    GstStructure* message = gst_structure_copy(fields);
    gst_structure_set_name(message, "cudaimagestats");
    gst_element_post_message(element, gst_message_new_element(GST_OBJECT(element), message));
  }
  return gst_aggregator_finish_buffer(aggregator_, buffer);
}

GstFlowReturn StatisticsSession::finish() {
  const GstFlowReturn flow = pump_.drain();
  report_last_flow(element, flow);
  if (flow != GST_FLOW_OK && flow != GST_FLOW_EOS) return flow;
  for (const auto& [kind, report] : std::exchange(totals_, {})) {
    GstStructure* message =
        gst_structure_new("cudaimagestats-total", "frames", G_TYPE_UINT64, report.frames(), nullptr);
    report.write(message);
    gst_element_post_message(element, gst_message_new_element(GST_OBJECT(element), message));
  }
  const GstFlowReturn checked = check_any_output(GST_STREAM_ERROR_FORMAT, "No frame could be measured.");
  return checked == GST_FLOW_OK ? GST_FLOW_EOS : checked;
}

void StatisticsSession::restart() {
  end_flush();
  mask_.flush();
  reference_.flush();
  previous_.reset();
  totals_.clear();
}

}  // namespace j2kcuda::gst
