#include "decode_session.h"

#include <algorithm>
#include <utility>

#include "runtime/error.h"

namespace j2kcuda::gst {

class DecodeSession::Frame final : public FramePump::Frame, public FrameInFlight {
 public:
  Frame(DecodeSession& session, CodecFrame codec_frame)
      : FrameInFlight(std::move(codec_frame), session.next_number_++), session_(session) {}

  void wait_until_done() override {
    result_ = submitted ? session_.stream_.collect() : DecodeResult{refusal};
    unmap();
  }
  GstFlowReturn push() override { return session_.presenter_.present(*this, result_, session_.limit_); }

 private:
  DecodeSession& session_;
  DecodeResult result_;
};

DecodeSession::DecodeSession(GstVideoDecoder* decoder, std::shared_ptr<const Backend> backend,
                             uint64_t memory_cap)
    : decoder_(decoder),
      backend_(std::move(backend)),
      stream_(backend_->engine(), memory_cap),
      planner_(GST_ELEMENT(decoder), GST_VIDEO_DECODER_SRC_PAD(decoder), *backend_, memory_cap),
      presenter_(decoder) {}

GstFlowReturn DecodeSession::decode(CodecFrame codec_frame, const DecoderSettings& settings) {
  auto frame = std::make_unique<Frame>(*this, std::move(codec_frame));
  GstFlowReturn failure = GST_FLOW_OK;
  try {
    frame->refusal = guarded([&] { submit(*frame, settings); });
  } catch (const NotNegotiated& error) {
    const bool flushing = GST_PAD_IS_FLUSHING(GST_VIDEO_DECODER_SRC_PAD(decoder_));
    failure = flushing ? GST_FLOW_FLUSHING : GST_FLOW_NOT_NEGOTIATED;
    if (!flushing) GST_ELEMENT_ERROR(decoder_, CORE, NEGOTIATION, ("%s", error.what()), (nullptr));
  }
  if (!frame->submitted) pump_.wait_for_room(std::max<size_t>(limit_, 2));
  const GstFlowReturn flow = pump_.add(std::move(frame));
  return failure != GST_FLOW_OK ? failure : flow;
}

FrameOutput DecodeSession::plan(const Header& header, const PictureSettings& settings) {
  if (reconsider_.exchange(false)) planner_.forget_choices();
  FrameOutput output = planner_.plan(header, settings);
  if (std::exchange(has_announced_, true)) return output;
  // The first caps make decodebin expose its pad, and only then does the real downstream appear.
  pump_.wait_for_room(1);
  presenter_.set_caps(*output.video);
  return plan(header, settings);
}

void DecodeSession::submit(FrameInFlight& frame, const DecoderSettings& settings) {
  DecodeRequest request{headers_.read(frame.map_input(), settings.max_pixels)};
  FrameOutput output = plan(request.header, settings.picture);
  const bool is_automatic = settings.max_frames_in_flight == 0;
  limit_ = std::min(is_automatic ? frames_to_fill(*backend_, output.video->info, output.video->on_device)
                                 : settings.max_frames_in_flight,
                    std::max<size_t>(limits::kPlanningBytes / request.header.layout->planning_bytes(), 1));
  pump_.wait_for_room(is_automatic ? pump_.paced(limit_) : limit_.load());
  // Every frame stands alone, so a late one need not be decoded at all.
  if (pump_.is_flushing() || gst_video_decoder_get_max_decode_time(decoder_, frame.frame.get()) < 0) return;
  request.rendering = std::move(output.rendering);
  request.surface = frame.map_output(std::move(output.video));
  if (request.surface.on_device) readers_.wait(*backend_->engine()->device());
  stream_.submit({&request, 1});
  frame.submitted = true;
}

void DecodeSession::begin_flush() {
  pump_.begin_flush();
  stream_.cancel();
}

void DecodeSession::reconsider_output() {
  reconsider_ = true;
  pump_.forget_not_linked();
}

Structure DecodeSession::statistics() const {
  return make_statistics(backend_->name(), presenter_.counts(), stream_.statistics());
}

}  // namespace j2kcuda::gst
