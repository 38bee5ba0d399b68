#include "decode_session.h"

#include <pthread.h>

#include <algorithm>
#include <utility>

#include "runtime/error.h"

namespace j2kcuda::gst {
namespace {

// The GPU is full with about this many pixels in flight. Each frame also holds an output buffer,
// and host ones are pinned and can only be filled at the bus's speed.
constexpr size_t kPixelsInFlight = size_t{128} << 20;
constexpr size_t kFewestFramesForTheGpu = 64;
constexpr size_t kMostFrames = 256;
constexpr size_t kDeviceOutputBytes = size_t{2560} << 20;
constexpr size_t kHostOutputBytes = size_t{512} << 20;

size_t automatic_limit(const Backend& backend, const VideoOutput& video) {
  const size_t pixels = static_cast<size_t>(video.info.width) * video.info.height;
  const size_t wanted = backend.is_cuda()
                            ? std::clamp(kPixelsInFlight / pixels, kFewestFramesForTheGpu, kMostFrames)
                            : static_cast<size_t>(backend.engine()->workers().threads()) + 2;
  return std::clamp<size_t>((video.on_device ? kDeviceOutputBytes : kHostOutputBytes) / video.info.size, 2,
                            wanted);
}

}  // namespace

DecodeSession::DecodeSession(GstVideoDecoder* decoder, std::shared_ptr<const Backend> backend,
                             uint64_t memory_cap)
    : decoder_(decoder),
      backend_(std::move(backend)),
      stream_(backend_->engine(), memory_cap),
      planner_(GST_ELEMENT(decoder), GST_VIDEO_DECODER_SRC_PAD(decoder), *backend_),
      presenter_(decoder),
      thread_([this] { push_frames(); }) {}

DecodeSession::~DecodeSession() {
  begin_flush();
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  has_frames_.notify_one();
}

GstFlowReturn DecodeSession::decode(CodecFrame codec_frame, const DecoderSettings& settings) {
  auto frame = std::make_unique<FrameInFlight>(std::move(codec_frame), next_number_++);
  GstFlowReturn failure = GST_FLOW_OK;
  try {
    frame->refusal = guarded([&] { submit(*frame, settings); });
  } catch (const NotNegotiated& error) {
    const bool flushing = GST_PAD_IS_FLUSHING(GST_VIDEO_DECODER_SRC_PAD(decoder_));
    failure = flushing ? GST_FLOW_FLUSHING : GST_FLOW_NOT_NEGOTIATED;
    if (!flushing) GST_ELEMENT_ERROR(decoder_, CORE, NEGOTIATION, ("%s", error.what()), (nullptr));
  }
  if (!frame->submitted) wait_for_room(std::max<size_t>(limit_, 2));
  {
    const std::lock_guard lock(mutex_);
    queue_.push_back(std::move(frame));
    ++in_flight_;
  }
  has_frames_.notify_one();
  return failure != GST_FLOW_OK ? failure : take_flow();
}

void DecodeSession::submit(FrameInFlight& frame, const DecoderSettings& settings) {
  if (gst_pad_check_reconfigure(GST_VIDEO_DECODER_SRC_PAD(decoder_)) | reconsider_.exchange(false)) {
    planner_.forget_choices();
  }
  DecodeRequest request{headers_.read(frame.map_input(), settings.max_pixels)};
  FrameOutput output = planner_.plan(request.header, settings.picture);
  limit_ = settings.max_frames_in_flight != 0 ? settings.max_frames_in_flight
                                              : automatic_limit(*backend_, *output.video);
  wait_for_room(limit_);
  // Every frame stands alone, so a late one need not be decoded at all.
  if (flushing_ || gst_video_decoder_get_max_decode_time(decoder_, frame.frame.get()) < 0) return;
  request.rendering = std::move(output.rendering);
  request.surface = frame.map_output(std::move(output.video));
  stream_.submit({&request, 1});
  frame.submitted = true;
}

void DecodeSession::wait_for_room(size_t limit) {
  std::unique_lock lock(mutex_);
  has_room_.wait(lock, [&] { return in_flight_ < limit; });
}

GstFlowReturn DecodeSession::take_flow() {
  const std::lock_guard lock(mutex_);
  if (flushing_) return GST_FLOW_FLUSHING;
  // Demuxers must keep hearing that a pad is not linked; the other flows end the streaming once.
  return flow_ == GST_FLOW_NOT_LINKED ? flow_ : std::exchange(flow_, GST_FLOW_OK);
}

GstFlowReturn DecodeSession::drain() {
  wait_for_room(1);
  return take_flow();
}

void DecodeSession::begin_flush() {
  flushing_ = true;
  stream_.cancel();
}

void DecodeSession::end_flush() {
  wait_for_room(1);
  const std::lock_guard lock(mutex_);
  flushing_ = false;
  flow_ = GST_FLOW_OK;
}

void DecodeSession::push_frames() {
  pthread_setname_np(pthread_self(), "j2kcudadec:src");
  for (std::unique_lock lock(mutex_);;) {
    has_frames_.wait(lock, [this] { return stopping_ || !queue_.empty(); });
    if (queue_.empty()) return;
    std::unique_ptr<FrameInFlight> frame = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();

    const DecodeResult result = frame->submitted ? stream_.collect() : DecodeResult{frame->refusal};
    frame->unmap();
    // In a flush the base class disposes of its frames.
    const GstFlowReturn flow = flushing_ ? GST_FLOW_FLUSHING : presenter_.present(*frame, result, limit_);
    frame.reset();

    lock.lock();
    if (flow_ == GST_FLOW_OK || flow_ == GST_FLOW_NOT_LINKED) flow_ = flow;
    --in_flight_;
    has_room_.notify_all();
  }
}

Structure DecodeSession::statistics() const {
  return make_statistics(backend_->name(), presenter_.counts(), stream_.statistics());
}

}  // namespace j2kcuda::gst
