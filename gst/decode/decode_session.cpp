#include "decode/decode_session.h"

#include <algorithm>
#include <utility>

#include "common/caps/coded_caps.h"
#include "common/element/element_type.h"
#include "common/memory/host_allocator.h"
#include "formats/j2k/metadata_boxes.h"
#include "jobs/decode/decode_job.h"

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
      JobResult part = session_.jobs_.collect<DecodeJob>();
      result_.duration = std::max(result_.duration, part.duration);
      if (severity(part.status) > severity(result_.status)) result_.status = std::move(part.status);
    }
    unmap();
  }
  GstFlowReturn push() override { return session_.presenter_.present(*this, result_); }

 private:
  DecodeSession& session_;
  JobResult result_;
};

DecodeSession::DecodeSession(const SessionStart& start)
    : Session(start),
      decoder_(GST_VIDEO_DECODER(element)),
      planner_(element, GST_VIDEO_DECODER_SRC_PAD(decoder_), *processor, start.memory_cap),
      presenter_(*this),
      validator_(element) {}

void DecodeSession::set_input_caps(GstCaps* caps) {
  J2K_DEBUG(element, "input: ", caps_text(caps));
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
    failure = flow_without_caps(GST_VIDEO_DECODER_SRC_PAD(decoder_));
    if (failure != GST_FLOW_FLUSHING)
      GST_ELEMENT_ERROR(decoder_, CORE, NEGOTIATION, ("%s", error.what()), (nullptr));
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
  if (must_reconsider()) planner_.forget_choices();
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
  const GstVideoInfo& info = output.video->info;
  limit_frames(settings, {size_t{1} * info.width * info.height, info.size, output.video->on_device,
                          parts.front().layout->planning_bytes() * parts.size(), kMostFrames, parts.size()});
  wait_for_room();
  // Every frame stands alone, so a late one need not be decoded at all.
  if (pump_.is_flushing() || gst_video_decoder_get_max_decode_time(decoder_, frame.frame.get()) < 0) return;
  frame.video = output.video;
  frame.source_meta = output.source;
  frame.file_meta.orientation = orientation_of(parts.front());
  if (const FileBoxes& boxes = parts.front().boxes; output.keeps_metadata && boxes.brand != 0) {
    frame.file_meta.boxes = copy_metadata_boxes(boxes);
    frame.file_meta.pixels_per_metre = read_metadata(boxes).pixels_per_metre;
  }
  frame.output_map = acquire_output(*frame.video->pool);
  if (frame.video->on_device) readers_.wait(*processor->engine()->device());
  const bool is_pinned = rest == nullptr && is_pinned_input(frame.frame->input_buffer);
  std::vector<DecodeRequest> requests;
  for (auto& [placement, rendering] : output.parts)
    requests.push_back({std::move(parts[placement.part]), std::move(rendering),
                        frame.output_map->surface(placement.first_row, placement.row_step), is_pinned});
  jobs_.submit<DecodeJob>(requests);
  frame.requests = requests.size();
}

void DecodeSession::offer_memory(GstQuery* allocation) {
  if (!processor->is_cuda()) return;
  if (!input_allocator_)
    input_allocator_ = make_input_allocator(processor->engine()->device(), processor->context());
  gst_query_add_allocation_param(allocation, input_allocator_.get(), nullptr);
}

}  // namespace j2kcuda::gst
