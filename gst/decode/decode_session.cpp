#include "decode/decode_session.h"

#include <algorithm>
#include <utility>

#include "coded_caps.h"
#include "host_allocator.h"
#include "runtime/error.h"

namespace j2kcuda::gst {
namespace {

int severity(const Status& status) {
  return status.ok() ? 0 : status.has_picture() ? 1 : lacks_resources(status) ? 3 : 2;
}

// Each field or stripe is within the limits by itself, but a frame may have thousands.
class FrameTotals {
 public:
  explicit FrameTotals(uint64_t max_pixels) : max_pixels_(max_pixels) {}

  void add(const Layout& layout) {
    pixels_ += layout.size.canvas.area.area();
    if (pixels_ > max_pixels_)
      fail(StatusCode::kTooLarge, "its fields or stripes have more than max-pixels (", max_pixels_, ")");
    const bool is_first = planning_bytes_ == 0;
    planning_bytes_ += layout.planning_bytes();
    if (!is_first && planning_bytes_ > kMostPlanningBytes)
      fail(StatusCode::kTooLarge, "its fields or stripes have too many code-blocks, precincts and packets");
  }

 private:
  static constexpr uint64_t kMostPlanningBytes = uint64_t{64} << 20;

  const uint64_t max_pixels_;
  uint64_t pixels_ = 0;
  uint64_t planning_bytes_ = 0;
};

}  // namespace

class DecodeSession::Frame final : public FramePump::Frame, public FrameInFlight {
 public:
  Frame(DecodeSession& session, CodecFrame codec_frame)
      : FrameInFlight(std::move(codec_frame), session.next_number_++), session_(session) {}

  void wait_until_done() override {
    result_ = {requests > 0 && !damage.empty() ? Status{StatusCode::kDamaged, damage} : refusal};
    for (size_t i = 0; i < requests; ++i) {
      DecodeResult part = session_.stream_.collect();
      result_.decode_time = std::max(result_.decode_time, part.decode_time);
      if (severity(part.status) > severity(result_.status)) result_.status = std::move(part.status);
    }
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
      presenter_(decoder),
      validator_(GST_ELEMENT(decoder)) {}

void DecodeSession::set_input_caps(GstCaps* caps) {
  affordable_ = SIZE_MAX;
  planner_.set_input_caps(caps);
  validator_.set_input_caps(gst_caps_get_structure(caps, 0));
  losses_.set_period(frame_period(gst_caps_get_structure(caps, 0)));
}

GstFlowReturn DecodeSession::decode(CodecFrame codec_frame, const DecoderSettings& settings) {
  losses_.note(codec_frame->input_buffer);
  auto frame = std::make_unique<Frame>(*this, std::move(codec_frame));
  GstFlowReturn failure = GST_FLOW_OK;
  try {
    frame->refusal = guarded([&] { submit(*frame, settings); });
  } catch (const NotNegotiated& error) {
    const bool flushing = GST_PAD_IS_FLUSHING(GST_VIDEO_DECODER_SRC_PAD(decoder_));
    failure = flushing ? GST_FLOW_FLUSHING : GST_FLOW_NOT_NEGOTIATED;
    if (!flushing) GST_ELEMENT_ERROR(decoder_, CORE, NEGOTIATION, ("%s", error.what()), (nullptr));
  }
  if (frame->requests == 0) pump_.wait_for_room(std::max<size_t>(limit_, 2));
  const GstFlowReturn flow = pump_.add(std::move(frame));
  return failure != GST_FLOW_OK ? failure : flow;
}

// Leaves out a field that cannot be read, if the other can. Throws.
std::vector<Header> DecodeSession::read_parts(FrameInFlight& frame, uint64_t max_pixels) {
  const CodedFrame* rest = bundled_with(frame.frame->input_buffer);
  const bool may_lack_one = rest != nullptr && has_fields(rest->arrangement);
  std::vector<Header> parts;
  Status failure;
  FrameTotals totals(max_pixels);
  const auto read = [&](GstBuffer* part) {
    if (GST_BUFFER_FLAG_IS_SET(part, GST_BUFFER_FLAG_CORRUPTED))
      frame.damage = "it arrived flagged as corrupt";
    const Status status = guarded([&] { parts.push_back(headers_.read(frame.map_input(part), max_pixels)); });
    if (status.ok()) return totals.add(*parts.back().layout);
    failure = status;
  };
  read(frame.frame->input_buffer);
  for (size_t i = 0; rest != nullptr && i < rest->parts.size(); ++i) read(rest->parts[i].get());
  if (parts.empty() || (!failure.ok() && !may_lack_one)) throw Error(failure.code, failure.message);
  if (may_lack_one && parts.size() == 1) {
    frame.damage =
        concat("one field ", failure.ok() ? "is missing" : "cannot be read (" + failure.message + ")",
               ", so the other is shown twice");
  } else if (rest != nullptr && rest->missing_parts > 0) {
    fail(StatusCode::kInvalid, "it has only ", parts.size(), " of its ", parts.size() + rest->missing_parts,
         " stripes");
  }
  return parts;
}

FrameOutput DecodeSession::plan(std::span<const Header> parts, Arrangement arrangement,
                                const PictureSettings& settings) {
  if (reconsider_.exchange(false)) planner_.forget_choices();
  FrameOutput output = planner_.plan(parts, arrangement, settings);
  if (std::exchange(has_announced_, true)) return output;
  // The first caps make decodebin expose its pad, and only then does the real downstream appear.
  pump_.wait_for_room(1);
  presenter_.set_caps(*output.video);
  return plan(parts, arrangement, settings);
}

void DecodeSession::submit(FrameInFlight& frame, const DecoderSettings& settings) {
  std::vector<Header> parts = read_parts(frame, settings.max_pixels);
  const CodedFrame* rest = bundled_with(frame.frame->input_buffer);
  const Arrangement arrangement = rest != nullptr ? rest->arrangement : Arrangement::kWhole;
  const size_t expected = has_fields(arrangement) ? 2 : parts.size();
  if (settings.validate)
    validator_.check(parts, expected, settings.validated_profile, frame.number, frame.frame->pts);
  if (parts.size() < expected) parts.push_back(parts.front());
  FrameOutput output = plan(parts, arrangement, settings.picture);
  const uint64_t planning_bytes = parts.front().layout->planning_bytes() * parts.size();
  const bool is_automatic = settings.max_frames_in_flight == 0;
  limit_ =
      std::min(is_automatic ? std::min(frames_to_fill(*backend_, output.video->info, output.video->on_device),
                                       presenter_.enough_frames())
                            : settings.max_frames_in_flight,
               std::max<size_t>(limits::kPlanningBytes / planning_bytes, 1));
  pump_.wait_for_room(std::min(is_automatic ? pump_.paced(limit_) : limit_.load(), affordable_));
  // Every frame stands alone, so a late one need not be decoded at all.
  if (pump_.is_flushing() || gst_video_decoder_get_max_decode_time(decoder_, frame.frame.get()) < 0) return;
  if (!guarded([&] { frame.map_output(output.video); }).ok()) {
    // The frames in flight hold all the buffers that there is memory for.
    affordable_ = std::max<size_t>(pump_.in_flight(), 1);
    pump_.wait_for_room(1);
    frame.map_output(output.video);
  }
  if (frame.video->on_device) readers_.wait(*backend_->engine()->device());
  const bool is_pinned = rest == nullptr && is_pinned_input(frame.frame->input_buffer);
  std::vector<DecodeRequest> requests;
  for (auto& [placement, rendering] : output.parts)
    requests.push_back(
        {std::move(parts[placement.part]), std::move(rendering), frame.surface(placement), is_pinned});
  stream_.submit(requests);
  frame.requests = requests.size();
}

void DecodeSession::offer_memory(GstQuery* allocation) {
  if (!backend_->is_cuda()) return;
  if (!input_allocator_)
    input_allocator_ = make_input_allocator(backend_->engine()->device(), backend_->context());
  gst_query_add_allocation_param(allocation, input_allocator_.get(), nullptr);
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
  FrameCounts counts = presenter_.counts();
  counts.lost = losses_.lost();
  return make_statistics(backend_->name(), counts, stream_.statistics());
}

}  // namespace j2kcuda::gst
