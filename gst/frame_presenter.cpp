#include "frame_presenter.h"

#include <algorithm>
#include <utility>

#include "runtime/error.h"

namespace j2kcuda::gst {
namespace {

constexpr GstClockTime kLatencyWithoutFrameRate = 40 * GST_MSECOND;
constexpr GstClockTime kLongestLatency = 2 * GST_SECOND;
// These pay for allocating memory and loading kernels, and say nothing of the frames to come.
constexpr uint64_t kWarmUpFrames = 3;

std::string frame_name(const FrameInFlight& frame) {
  if (!GST_CLOCK_TIME_IS_VALID(frame.frame->pts)) return concat("Frame ", frame.number);
  return concat("Frame ", frame.number, " at ",
                take_string(g_strdup_printf("%" GST_TIME_FORMAT, GST_TIME_ARGS(frame.frame->pts))));
}

bool upstream_is_live(GstVideoDecoder* decoder) {
  const Mini<GstQuery> query(gst_query_new_latency());
  gboolean live = FALSE;
  if (gst_pad_peer_query(GST_VIDEO_DECODER_SINK_PAD(decoder), query.get())) {
    gst_query_parse_latency(query.get(), &live, nullptr, nullptr);
  }
  return live;
}

}  // namespace

Structure make_statistics(const char* backend, const FrameCounts& counts, const DecodeStatistics& engine) {
  Structure structure(
      gst_structure_new("application/x-j2kcudadec-stats", "backend", G_TYPE_STRING, backend, nullptr));
  const std::pair<const char*, guint64> fields[] = {
      {"frames", counts.frames},
      {"errors", counts.errors},
      {"dropped", counts.dropped},
      {"blocks", engine.blocks},
      {"bytes-to-device", engine.bytes_to_device},
      {"bytes-from-device", engine.bytes_from_device},
      {"shared-launch-frames", engine.shared_launch_frames},
      {"working-memory", engine.working_memory},
      {"allocations", engine.allocations},
  };
  for (const auto& [name, value] : fields)
    gst_structure_set(structure.get(), name, G_TYPE_UINT64, value, nullptr);
  return structure;
}

GstFlowReturn FramePresenter::present(FrameInFlight& frame, const DecodeResult& result, size_t limit) {
  const Status& status = result.status;
  const bool has_picture = frame.submitted && status.has_picture();
  GstFlowReturn flow = GST_FLOW_OK;
  if (status.code == StatusCode::kDeviceFailure) {
    GST_ELEMENT_ERROR(decoder_, RESOURCE, FAILED,
                      ("%s: %s", frame_name(frame).c_str(), status.message.c_str()), (nullptr));
    flow = GST_FLOW_ERROR;
  } else if (!status.ok() && status.code != StatusCode::kCancelled) {
    flow = report(
        concat(frame_name(frame), has_picture ? " is damaged: " : " cannot be decoded: ", status.message));
  }
  if (has_picture && flow == GST_FLOW_OK && !set_caps(*frame.video)) {
    flow = GST_PAD_IS_FLUSHING(GST_VIDEO_DECODER_SRC_PAD(decoder_)) ? GST_FLOW_FLUSHING
                                                                    : GST_FLOW_NOT_NEGOTIATED;
  }
  const bool goes_out = has_picture && flow == GST_FLOW_OK;
  std::unique_lock lock(mutex_);
  const bool is_warm = counts_.frames >= kWarmUpFrames;
  counts_.frames += goes_out ? 1 : 0;
  counts_.dropped += !frame.submitted && status.ok() ? 1 : 0;
  if (goes_out && status.ok()) errors_in_a_row_ = 0;
  lock.unlock();
  if (!goes_out) {
    gst_video_decoder_drop_frame(decoder_, frame.frame.release());
    return flow;
  }
  declare_latency(frame.video->info, is_live_ && is_warm ? result.decode_time.count() : 0, limit);
  if (!status.ok()) GST_VIDEO_CODEC_FRAME_FLAG_SET(frame.frame.get(), GST_VIDEO_CODEC_FRAME_FLAG_CORRUPTED);
  frame.frame->output_buffer = frame.output.release();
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
  const bool accepted = gst_video_decoder_negotiate(decoder_);
  setting_caps_ = false;
  GST_VIDEO_DECODER_STREAM_UNLOCK(decoder_);
  caps_.reset(accepted ? gst_caps_ref(video.caps.get()) : nullptr);
  is_live_ = upstream_is_live(decoder_);
  return accepted;
}

// No frame waits for another, so the latency is one frame's decoding. It is declared as a frame
// period of at most 40 ms, and raised if a live stream's frames prove to take longer.
void FramePresenter::declare_latency(const GstVideoInfo& info, GstClockTime decode_time, size_t limit) {
  const GstClockTime period =
      info.fps_n > 0 ? gst_util_uint64_scale_int(GST_SECOND, info.fps_d, info.fps_n) : 0;
  const GstClockTime usual =
      std::min(period > 0 ? period : kLatencyWithoutFrameRate, kLatencyWithoutFrameRate);
  if (decode_time > std::max(usual, slowest_))
    slowest_ = std::min(decode_time + decode_time / 4, kLongestLatency);
  const GstClockTime least = std::max(usual, slowest_);
  const std::pair latency{least, least + (limit - 1) * period};
  if (std::exchange(latency_, latency) != latency)
    gst_video_decoder_set_latency(decoder_, latency.first, latency.second);
}

GstFlowReturn FramePresenter::report(const std::string& text) {
  const int most = gst_video_decoder_get_max_errors(decoder_);
  std::unique_lock lock(mutex_);
  ++counts_.errors;
  last_error_ = text;
  const bool fatal = most >= 0 && ++errors_in_a_row_ > most;
  lock.unlock();
  if (fatal) {
    GST_ELEMENT_ERROR(decoder_, STREAM, DECODE, ("%s", text.c_str()),
                      ("More than max-errors frames in a row were bad."));
    return GST_FLOW_ERROR;
  }
  GST_ELEMENT_WARNING(decoder_, STREAM, DECODE, ("%s", text.c_str()), (nullptr));
  return GST_FLOW_OK;
}

GstFlowReturn FramePresenter::check_any_output() {
  std::unique_lock lock(mutex_);
  if (counts_.frames > 0 || counts_.errors == 0) return GST_FLOW_OK;
  const std::string text = last_error_;
  lock.unlock();
  GST_ELEMENT_ERROR(decoder_, STREAM, DECODE, ("No frame could be decoded. %s", text.c_str()), (nullptr));
  return GST_FLOW_ERROR;
}

FrameCounts FramePresenter::counts() const {
  const std::lock_guard lock(mutex_);
  return counts_;
}

}  // namespace j2kcuda::gst
