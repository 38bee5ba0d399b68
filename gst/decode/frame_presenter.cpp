#include "decode/frame_presenter.h"

#include "common/caps/coded_caps.h"
#include "common/element/element_type.h"
#include "common/element/orientation.h"
#include "common/element/sequence_meta.h"

namespace j2kcuda::gst {
namespace {

std::string frame_name(const FrameInFlight& frame) {
  if (const auto file = SequenceMeta::of(frame.frame->input_buffer)) return file->name;
  if (!GST_CLOCK_TIME_IS_VALID(frame.frame->pts)) return concat("Frame ", frame.number);
  return concat("Frame ", frame.number, " at ", time_text(frame.frame->pts));
}

void flag_output(FrameInFlight& frame) {
  GstBuffer* output = frame.output.get();
  copy_view_flags(frame.frame->input_buffer, output);
  const GstVideoInfo& info = frame.video->info;
  // INTERLACED without TFF means bottom field first, so a frame of unknown order gets neither flag.
  if (GST_VIDEO_INFO_FIELD_ORDER(&info) != GST_VIDEO_FIELD_ORDER_UNKNOWN)
    GST_BUFFER_FLAG_SET(output, GST_VIDEO_BUFFER_FLAG_INTERLACED);
  if (GST_VIDEO_INFO_FIELD_ORDER(&info) == GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST)
    GST_BUFFER_FLAG_SET(output, GST_VIDEO_BUFFER_FLAG_TFF);
}

// The base class adds upstream's HDR data to the caps, even to those of a tone-mapped picture. Downstream
// must never see that, since a muxer would keep it.
bool negotiate_exactly(GstVideoDecoder* decoder, GstCaps* caps) {
  GstPad* pad = GST_VIDEO_DECODER_SRC_PAD(decoder);
  const auto replace_caps = [](GstPad*, GstPadProbeInfo* info, gpointer chosen) {
    if (GST_EVENT_TYPE(info->data) == GST_EVENT_CAPS)
      gst_event_unref(GST_EVENT_CAST(std::exchange(info->data, gst_event_new_caps(GST_CAPS(chosen)))));
    return GST_PAD_PROBE_OK;
  };
  const gulong probe =
      gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, replace_caps, caps, nullptr);
  const bool accepted = gst_video_decoder_negotiate(decoder);
  gst_pad_remove_probe(pad, probe);
  const Mini<GstCaps> kept(gst_pad_get_current_caps(pad));
  if (accepted && kept && !gst_caps_is_equal(kept.get(), caps)) gst_pad_set_caps(pad, caps);
  return accepted;
}

}  // namespace

GstFlowReturn FramePresenter::present(FrameInFlight& frame, const JobResult& result) {
  const Status& status = result.status;
  const bool has_picture = frame.requests > 0 && status.has_picture();
  GstFlowReturn flow = GST_FLOW_OK;
  if (lacks_resources(status)) {
    GST_ELEMENT_ERROR(decoder_, RESOURCE, FAILED,
                      ("%s: %s", frame_name(frame).c_str(), status.message.c_str()), (nullptr));
    flow = GST_FLOW_ERROR;
  } else if (!status.ok() && status.code != StatusCode::kCancelled) {
    flow = report(
        concat(frame_name(frame), has_picture ? " is damaged: " : " cannot be decoded: ", status.message));
  }
  if (has_picture && flow == GST_FLOW_OK && !set_caps(*frame.video))
    flow = flow_without_caps(GST_VIDEO_DECODER_SRC_PAD(decoder_));
  if (frame.requests == 0 && status.ok()) {
    J2K_LOG(decoder_, frame_name(frame), " is left out, since it is late");
    ++session_.counts.dropped;
  }
  if (!has_picture || flow != GST_FLOW_OK) {
    gst_video_decoder_drop_frame(decoder_, frame.frame.release());
    return flow;
  }
  if (status.ok()) errors_in_a_row_ = 0;
  if (const auto range = session_.note_frame(frame.video->info, frame.frame->pts, result.duration))
    gst_video_decoder_set_latency(decoder_, range->first, range->second);
  if (!status.ok()) GST_VIDEO_CODEC_FRAME_FLAG_SET(frame.frame.get(), GST_VIDEO_CODEC_FRAME_FLAG_CORRUPTED);
  flag_output(frame);
  frame.file_meta.attach_to(frame.output.get());
  frame.source_meta.attach_to(frame.output.get());
  if (const int orientation = frame.file_meta.orientation;
      std::exchange(orientation_, orientation) != orientation)
    gst_video_decoder_merge_tags(decoder_, orientation_tags(orientation).get(), GST_TAG_MERGE_REPLACE);
  frame.frame->output_buffer = frame.output.release();
  wait_until_free(decoder_->stream_lock);
  return gst_video_decoder_finish_frame(decoder_, frame.frame.release());
}

bool FramePresenter::set_caps(const VideoOutput& video) {
  if (caps_.get() == video.caps.get()) return true;
  const GstVideoInfo& info = video.info;
  GST_VIDEO_DECODER_STREAM_LOCK(decoder_);
  GstVideoCodecState* state = gst_video_decoder_set_output_state(decoder_, GST_VIDEO_INFO_FORMAT(&info),
                                                                 info.width, info.height, nullptr);
  state->info = info;
  state->caps = gst_caps_ref(video.caps.get());
  gst_video_codec_state_unref(state);
  setting_caps_ = true;
  const bool accepted = negotiate_exactly(decoder_, video.caps.get());
  setting_caps_ = false;
  GST_VIDEO_DECODER_STREAM_UNLOCK(decoder_);
  caps_.reset(accepted ? gst_caps_ref(video.caps.get()) : nullptr);
  session_.latency.ask_if_live(GST_VIDEO_DECODER_SINK_PAD(decoder_));
  return accepted;
}

GstFlowReturn FramePresenter::report(const std::string& text) {
  const int most = gst_video_decoder_get_max_errors(decoder_);
  session_.note_error(text);
  if (most >= 0 && ++errors_in_a_row_ > most) {
    GST_ELEMENT_ERROR(decoder_, STREAM, DECODE, ("%s", text.c_str()),
                      ("More than max-errors frames in a row were bad."));
    return GST_FLOW_ERROR;
  }
  GST_ELEMENT_WARNING(decoder_, STREAM, DECODE, ("%s", text.c_str()), (nullptr));
  return GST_FLOW_OK;
}

}  // namespace j2kcuda::gst
