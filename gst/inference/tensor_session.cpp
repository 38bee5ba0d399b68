#include "inference/tensor_session.h"

#include <algorithm>

#include "common/element/source_meta.h"
#include "inference/aggregator.h"
#include "inference/pass_through.h"
#include "inference/tensor_meta.h"
#include "runtime/error.h"

namespace j2kcuda::gst {

// One place in a batch. The last takes the batch downstream.
class TensorSession::Item final : public FramePump::Frame {
 public:
  Item(TensorSession& session, std::unique_ptr<InputPicture> picture, bool is_last)
      : session_(session), batch_(session.batch_), picture_(std::move(picture)), is_last_(is_last) {}

  void wait_until_done() override {
    const JobResult result = session_.jobs_.collect<TensorJob>();
    if (!result.status.ok()) batch_->status = result.status;
    picture_.reset();
  }
  GstFlowReturn push() override {
    return is_last_ ? session_.last_flow_ = session_.present(*batch_) : session_.last_flow_;
  }

 private:
  TensorSession& session_;
  const std::shared_ptr<TensorBatch> batch_;
  std::unique_ptr<InputPicture> picture_;
  const bool is_last_;
};

bool TensorSession::configure(const TensorProperties& properties) {
  const Status status = guarded([&] { properties_ = properties.resolved(); });
  if (!status.ok())
    GST_ELEMENT_ERROR(element, LIBRARY, SETTINGS, ("Bad properties: %s.", status.message.c_str()), (nullptr));
  // Only a live aggregator keeps time.
  gst_aggregator_set_force_live(aggregator_, properties.batch_timeout != 0);
  return status.ok();
}

bool TensorSession::set_input(GstAggregatorPad* pad, GstCaps* caps) {
  constexpr GstClockTime kWorkTime = 20 * GST_MSECOND;
  const Input& input = inputs_[GST_PAD_NAME(pad)] = {VideoInput::from(caps)};
  J2K_DEBUG(element, "input on ", GST_PAD_NAME(pad), ": ", caps_text(caps));
  if (!input.video) return false;
  if (passes_video() && inputs_.size() > 1) {
    GST_ELEMENT_ERROR(element, LIBRARY, SETTINGS, ("With attach-tensors only one pad may have video."),
                      (nullptr));
    return false;
  }
  if (passes_video()) gst_aggregator_set_src_caps(aggregator_, caps);
  const GstVideoInfo& info = input.video->info;
  GstClockTime wait = info.fps_n > 0 ? gst_util_uint64_scale_int((properties_.batch_size - 1) * GST_SECOND,
                                                                 info.fps_d, info.fps_n)
                                     : properties_.batch_timeout;
  if (properties_.batch_timeout != 0) wait = std::min(wait, properties_.batch_timeout);
  gst_aggregator_set_latency(aggregator_, wait + kWorkTime, GST_CLOCK_TIME_NONE);
  reconsider_ = true;
  return true;
}

void TensorSession::note_latency() {
  const GstClockTime total = gst_aggregator_get_latency(aggregator_);
  aggregator_latency_ = GST_CLOCK_TIME_IS_VALID(total) ? total : 0;
}

// Pictures are taken as they come, not by their timestamps. So the latency, which the base class adds,
// is taken off, modulo 2^64.
GstClockTime TensorSession::next_time() const {
  const bool has_picture = std::ranges::any_of(
      sink_pads_of(aggregator_), [](const auto& pad) { return gst_aggregator_pad_has_buffer(pad.get()); });
  const GstClockTime time = has_picture ? gst_element_get_current_running_time(element) : deadline_;
  return GST_CLOCK_TIME_IS_VALID(time) ? time - aggregator_latency_ : time;
}

GstFlowReturn TensorSession::aggregate(const TensorProperties& latest) {
  properties_.max_pixels = latest.max_pixels;
  properties_.max_frames_in_flight = latest.max_frames_in_flight;
  note_latency();
  bool has_ended = true;
  for (const auto& pad : sink_pads_of(aggregator_)) {
    Mini<GstBuffer> buffer(gst_aggregator_pad_pop_buffer(pad.get()));
    has_ended &= !buffer && gst_aggregator_pad_is_eos(pad.get());
    if (!buffer) continue;
    const GstFlowReturn flow = !is_gap(buffer.get()) ? add_picture(pad.get(), std::move(buffer))
                               : passes_video() && !inputs_.empty()
                                   ? pass_gap(aggregator_, pump_, buffer.get())
                                   : GST_FLOW_OK;
    if (flow != GST_FLOW_OK) return flow;
  }
  if (has_ended) return finish();
  const bool is_due =
      GST_CLOCK_TIME_IS_VALID(deadline_) && gst_element_get_current_running_time(element) >= deadline_;
  return is_due ? close_batch() : GST_FLOW_OK;
}

GstFlowReturn TensorSession::add_picture(GstAggregatorPad* pad, Mini<GstBuffer> frame) {
  GstBuffer* const buffer = frame.get();
  Input& input = inputs_[GST_PAD_NAME(pad)];
  if (!input.video) return GST_FLOW_NOT_NEGOTIATED;
  const SourceMeta source = SourceMeta::of(buffer);
  if (source.bands > 0) {
    GST_ELEMENT_ERROR(element, STREAM, FORMAT,
                      ("A picture from pad %s has %d bands, more than a tensor holds. Pick some with the "
                       "decoder's bands property, as in bands=3,2,1.",
                       GST_PAD_NAME(pad), source.bands),
                      (nullptr));
    return GST_FLOW_ERROR;
  }
  const bool was_signed = input.video->was_signed(source);
  if (std::exchange(input.was_signed, was_signed) != was_signed) input.plan.reset();
  const bool keeps_it = properties_.keeps_frames && FrameKeeper::can_have(*input.video, buffer);
  std::unique_ptr<InputPicture> picture;
  const Status status = guarded([&] {
    picture = std::make_unique<InputPicture>(*processor, *input.video, buffer, properties_.max_pixels);
    if (input.plan) return;
    input.plan = std::make_shared<TensorPlan>(properties_.tensor, input.video->format, input.video->reduction,
                                              input.video->peak_luminance, was_signed);
    J2K_DEBUG(element, "colours from ", GST_PAD_NAME(pad),
              input.plan->conversion
                  ? " are converted to sRGB, or their chroma by field, before the tensor is written"
                  : " keep their primaries and transfer");
  });
  if (!status.ok()) {
    const std::string text =
        note_error(concat("A picture from pad ", GST_PAD_NAME(pad), " is left out: ", status.message, "."));
    GST_ELEMENT_WARNING(element, STREAM, FORMAT, ("%s", text.c_str()), (nullptr));
    return GST_FLOW_OK;
  }
  Mini<GstSample> kept(keeps_it ? gst_sample_new(buffer, input.video->caps.get(), nullptr, nullptr)
                                : nullptr);
  if (properties_.keeps_frames && !keeps_it) {
    const Status copied =
        guarded([&] { kept = input.keeper.copy(element, *processor, *input.video, *picture); });
    if (!copied.ok()) {
      GST_ELEMENT_ERROR(element, RESOURCE, FAILED, ("A frame cannot be kept: %s.", copied.message.c_str()),
                        (nullptr));
      return GST_FLOW_ERROR;
    }
  }
  if (const GstFlowReturn flow = open_batch(input); flow != GST_FLOW_OK) return flow;
  if (batch_->count() == 0) batch_->running_time = running_time_of(pad, buffer);
  const GstVideoInfo& info = input.video->info;
  limit_frames(properties_, {size_t{1} * info.width * info.height, info.size + output_->shape.bytes(),
                             picture->frame.on_device && output_->on_device});
  J2K_LOG(element, "frame at ", time_text(GST_BUFFER_PTS(buffer)), " from ", GST_PAD_NAME(pad), " is item ",
          batch_->count());
  batch_->add_item(GST_PAD(pad), buffer, input.plan->placement, kept.get());
  if (passes_video()) batch_->video = std::move(frame);
  ++counts.frames;
  last_plan_ = input.plan;
  return submit(input.plan, batch_->count() - 1, std::move(picture));
}

GstFlowReturn TensorSession::open_batch(const Input& input) {
  const TensorShape& shape = input.plan->placement.shape;
  if (batch_ && shape == output_->shape) return GST_FLOW_OK;
  if (const GstFlowReturn flow = close_batch(); flow != GST_FLOW_OK) return flow;
  int numerator = 0;
  int denominator = 1;
  if (inputs_.size() == 1) {
    gst_util_fraction_multiply(input.video->info.fps_n, input.video->info.fps_d, 1,
                               static_cast<int>(properties_.batch_size), &numerator, &denominator);
  }
  const Status status = guarded([&] {
    if (must_reconsider() || !output_ || shape != output_->shape) {
      const Mini<GstCaps> downstream(passes_video() ? gst_caps_new_any()
                                                    : gst_pad_peer_query_caps(aggregator_->srcpad, nullptr));
      auto fresh = std::make_shared<TensorOutput>(*processor, element, downstream.get(), shape,
                                                  properties_.batch_size, numerator, denominator);
      if (!output_ || !gst_caps_is_equal(fresh->caps.get(), output_->caps.get())) {
        // Setting caps takes the stream lock, which this thread holds, so the pump cannot do it.
        pump_.wait_for_room(1);
        output_ = std::move(fresh);
        affordable_ = SIZE_MAX;
        J2K_DEBUG(element, "output: ", caps_text(output_->caps.get()));
        if (!passes_video()) gst_aggregator_set_src_caps(aggregator_, output_->caps.get());
      }
    }
    batch_ = std::make_shared<TensorBatch>(output_, acquire_output(*output_->pool));
  });
  if (!status.ok()) {
    reconsider_ = true;
    if (GST_PAD_IS_FLUSHING(aggregator_->srcpad)) return GST_FLOW_FLUSHING;
    GST_ELEMENT_ERROR(element, STREAM, FORMAT, ("No tensor can be made: %s.", status.message.c_str()),
                      (nullptr));
    return GST_FLOW_NOT_NEGOTIATED;
  }
  if (properties_.batch_timeout != 0) {
    const GstClockTime now = gst_element_get_current_running_time(element);
    deadline_ = (GST_CLOCK_TIME_IS_VALID(now) ? now : 0) + properties_.batch_timeout;
  }
  return GST_FLOW_OK;
}

GstFlowReturn TensorSession::submit(std::shared_ptr<const TensorPlan> plan, uint32_t index,
                                    std::unique_ptr<InputPicture> picture) {
  wait_for_room();
  TensorRequest request{std::move(plan), picture ? picture->frame : RawFrame(), batch_->item(index),
                        output_->on_device};
  jobs_.submit<TensorJob>({&request, 1});
  const bool is_last = index + 1 == properties_.batch_size;
  auto item = std::make_unique<Item>(*this, std::move(picture), is_last);
  if (is_last) {
    batch_.reset();
    deadline_ = GST_CLOCK_TIME_NONE;
  }
  return pump_.add(std::move(item));
}

GstFlowReturn TensorSession::close_batch() {
  if (!batch_) return GST_FLOW_OK;
  const auto blank = std::make_shared<TensorPlan>(last_plan_->blank());
  GstFlowReturn flow = GST_FLOW_OK;
  for (uint32_t index = batch_->count(); batch_; ++index) {
    if (const GstFlowReturn earlier = submit(blank, index, nullptr); flow == GST_FLOW_OK) flow = earlier;
  }
  return flow;
}

GstFlowReturn TensorSession::finish() {
  GstFlowReturn flow = close_batch();
  if (flow == GST_FLOW_OK) flow = pump_.drain();
  report_last_flow(element, flow);
  if (flow == GST_FLOW_OK) flow = check_any_output(GST_STREAM_ERROR_FORMAT, "No picture could be converted.");
  return flow == GST_FLOW_OK ? GST_FLOW_EOS : flow;
}

GstFlowReturn TensorSession::present(TensorBatch& batch) {
  if (!batch.status.ok()) {
    ++counts.errors;
    GST_ELEMENT_ERROR(element, RESOURCE, FAILED,
                      ("A batch cannot be written: %s.", batch.status.message.c_str()), (nullptr));
    return GST_FLOW_ERROR;
  }
  Mini<GstBuffer> buffer = batch.finish();
  if (batch.video) {
    GstBuffer* frame = with_writable_metas(std::move(batch.video));
    attach_tensor(frame, properties_.tensor_id, batch.output->shape, std::move(buffer));
    return gst_aggregator_finish_buffer(aggregator_, frame);
  }
  if (GST_CLOCK_TIME_IS_VALID(batch.running_time)) {
    last_time_ = std::max(last_time_, batch.running_time);
    GST_OBJECT_LOCK(element);
    GstSegment& segment = GST_AGGREGATOR_PAD(aggregator_->srcpad)->segment;
    GST_BUFFER_PTS(buffer.get()) =
        gst_segment_position_from_running_time(&segment, GST_FORMAT_TIME, last_time_);
    GST_OBJECT_UNLOCK(element);
  }
  return gst_aggregator_finish_buffer(aggregator_, buffer.release());
}

void TensorSession::restart() {
  end_flush();
  batch_.reset();
  deadline_ = GST_CLOCK_TIME_NONE;
  last_time_ = 0;
  last_flow_ = GST_FLOW_OK;
}

}  // namespace j2kcuda::gst
