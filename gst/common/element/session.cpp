#include "common/element/session.h"

#include <gst/base/gstaggregator.h>
#include <gst/video/gstvideoencoder.h>

#include <algorithm>

#include "common/element/element_type.h"

namespace j2kcuda::gst {
namespace {

// How many frames keep the backend busy, within a bound on their buffers.
size_t frames_to_fill(const Processor& processor, const Footprint& frame) {
  // The GPU is full with about this many pixels in flight. Host buffers are pinned or staged, and
  // move only at the bus's speed.
  constexpr size_t kPixels = size_t{320} << 20;
  constexpr size_t kFewestForTheGpu = 64;
  constexpr size_t kLeastDeviceBytes = size_t{2560} << 20;
  constexpr size_t kHostBytes = size_t{512} << 20;
  const size_t wanted = processor.is_cuda()
                            ? std::clamp(kPixels / frame.pixels, kFewestForTheGpu, frame.most_frames)
                            : static_cast<size_t>(processor.engine()->workers().threads()) + 2;
  const size_t gpu_bytes = processor.is_cuda() ? processor.engine()->device()->total_bytes() : 0;
  const size_t bytes = frame.on_device ? std::max(kLeastDeviceBytes, gpu_bytes / 32) : kHostBytes;
  return std::clamp<size_t>(bytes / frame.buffer_bytes, 2, wanted);
}

}  // namespace

Session::Session(const SessionStart& start)
    : element(start.element),
      processor(start.processor),
      jobs_(processor->engine(), start.memory_cap),
      pump_(concat(GST_OBJECT_NAME(element), ":src")) {
  // The aggregators only convert or measure, which takes little of the GPU, so they have no share. An encoder
  // claims the largest before its first frame, or the decoder in front of it would grow its pool to the
  // whole.
  if (!GST_IS_AGGREGATOR(element))
    share_.emplace(element, processor->engine().get(),
                   GST_IS_VIDEO_ENCODER(element) ? MemoryShare::kClassicEncoderWeight : 0);
  J2K_DEBUG(element, "starting, with at most ", start.memory_cap >> 20, " MiB of working memory");
}

void Session::begin_flush() {
  pump_.begin_flush();
  jobs_.cancel();
}

void Session::end_flush() {
  begin_flush();
  pump_.end_flush();
}

void Session::note_end() {
  if (!share_) return;
  // Until its frames have left, the next element would take them with more memory than its share.
  pump_.wait_for_room(1);
  share_->set_weight(0);
}

void Session::reconsider_output() {
  reconsider_ = true;
  pump_.forget_not_linked();
}

Structure Session::statistics() const { return make_statistics(processor->name(), counts, jobs_.counters()); }

std::string Session::note_error(std::string text) {
  const std::lock_guard lock(error_mutex_);
  ++counts.errors;
  return last_error_ = std::move(text);
}

GstFlowReturn Session::check_any_output(GstStreamError code, const char* summary) {
  if (counts.frames > 0 || counts.errors == 0) return GST_FLOW_OK;
  std::unique_lock lock(error_mutex_);
  gchar* text = g_strdup_printf("%s %s", summary, last_error_.c_str());
  lock.unlock();
  gst_element_message_full(element, GST_MESSAGE_ERROR, GST_STREAM_ERROR, code, text, nullptr, __FILE__,
                           __func__, __LINE__);
  return GST_FLOW_ERROR;
}

GstFlowReturn Session::refuse_downstream(GstPad* source, const GstCaps* downstream) const {
  const GstFlowReturn flow = flow_without_caps(source);
  if (flow == GST_FLOW_NOT_NEGOTIATED) {
    GST_ELEMENT_ERROR(
        element, CORE, NEGOTIATION,
        ("Downstream does not accept this picture. It asks for: %s", caps_text(downstream).c_str()),
        (nullptr));
  }
  return flow;
}

std::optional<Latency::Range> Session::note_frame(const GstVideoInfo& info, GstClockTime time,
                                                  std::chrono::nanoseconds took) {
  ++counts.frames;
  J2K_LOG(element, "frame at ", time_text(time), " is done after ", took.count() / 1000, " us");
  return latency.update(info, took, limit_);
}

void Session::limit_frames(const CommonSettings& settings, const Footprint& frame) {
  is_automatic_ = settings.max_frames_in_flight == 0;
  // An aggregator declares its latency itself, so ours says nothing of what it needs.
  const size_t needed = GST_IS_AGGREGATOR(element) ? SIZE_MAX : latency.enough_frames();
  // A live stream must have the frames that its latency needs.
  const bool shares = share_ && processor->is_cuda() && is_automatic_ && settings.max_device_memory == 0 &&
                      needed == SIZE_MAX;
  if (share_) share_->set_weight(shares ? frame.weight : 0);
  const uint64_t device_bytes =
      frame.jobs * jobs_.usual_workspace_bytes() + (frame.on_device ? frame.buffer_bytes : 1);
  const size_t shared = shares ? share_->frames(device_bytes) : SIZE_MAX;
  const size_t wanted = is_automatic_ ? std::min({frames_to_fill(*processor, frame), needed, shared})
                                      : settings.max_frames_in_flight;
  const size_t limit = std::min(wanted, std::max<size_t>(limits::kPlanningBytes / frame.planning_bytes, 1));
  if (limit_.exchange(limit) != limit) J2K_DEBUG(element, "at most ", limit, " frames in flight");
}

void Session::wait_for_room() {
  pump_.wait_for_room(std::min(is_automatic_ ? pump_.paced(limit_) : limit_.load(), affordable_));
}

std::unique_ptr<MappedFrame> Session::acquire_output(const VideoPool& pool) {
  std::unique_ptr<MappedFrame> frame;
  if (guarded([&] { frame = pool.acquire(); }).ok()) return frame;
  affordable_ = std::max<size_t>(pump_.in_flight(), 1);
  J2K_DEBUG(element, "the pool cannot grow, so at most ", affordable_, " frames will be in flight");
  pump_.wait_for_room(1);
  return pool.acquire();
}

}  // namespace j2kcuda::gst
