#include "encode/encode_session.h"

#include <algorithm>

#include "coded_caps.h"
#include "encode/encoder_caps.h"
#include "engine/encode_choices.h"
#include "runtime/error.h"
#include "video_formats.h"

namespace j2kcuda::gst {

namespace {

constexpr size_t kMostEncodedFrames = 256;

// The two eyes of a frame share its time, and so its bitrate.
int eyes_of(const GstVideoInfo& info) {
  return GST_VIDEO_INFO_MULTIVIEW_MODE(&info) == GST_VIDEO_MULTIVIEW_MODE_FRAME_BY_FRAME && info.views == 2
             ? 2
             : 1;
}

}  // namespace

// Each frame in flight holds its own, so settings can change with no drain.
struct EncodeSession::Output {
  std::shared_ptr<const EncodePlan> plan;
  Mini<GstCaps> caps;
  InputState input;
  int fields;  // The plan is for one of them.
};

class EncodeSession::Frame final : public FramePump::Frame {
 public:
  Frame(EncodeSession& session, CodecFrame codec_frame)
      : frame(std::move(codec_frame)), output(session.output_), session_(session) {}

  // False if the buffer cannot be read.
  bool submit(bool on_device) {
    GstVideoFrame map;
    if (!gst_video_frame_map(&map, &output->input->info, frame->input_buffer,
                             static_cast<GstMapFlags>(GST_MAP_READ | (on_device ? kMapCuda : 0))))
      return false;
    map_ = map;
    if (on_device) wait_until_written(frame->input_buffer);
    const int fields = output->fields;
    const bool is_bottom_first =
        GST_VIDEO_INFO_FIELD_ORDER(&output->input->info) == GST_VIDEO_FIELD_ORDER_BOTTOM_FIELD_FIRST;
    std::vector<EncodeRequest> requests(fields, {output->plan, {}, on_device});
    for (int field = 0; field < fields; ++field) {
      const int row = is_bottom_first ? fields - 1 - field : field;
      for (guint p = 0; p < GST_VIDEO_FRAME_N_PLANES(&map); ++p) {
        const auto pitch = static_cast<size_t>(GST_VIDEO_FRAME_PLANE_STRIDE(&map, p));
        requests[field].planes.push_back(
            {static_cast<const uint8_t*>(GST_VIDEO_FRAME_PLANE_DATA(&map, p)) + row * pitch, fields * pitch});
      }
    }
    session_.stream_.submit(requests);
    return true;
  }

  void wait_until_done() override {
    for (int field = 0; field < output->fields; ++field) results.push_back(session_.stream_.collect());
    gst_video_frame_unmap(&map_);
  }
  GstFlowReturn push() override { return session_.present(*this); }

  CodecFrame frame;
  const std::shared_ptr<const Output> output;
  std::vector<EncodeResult> results;

 private:
  EncodeSession& session_;
  GstVideoFrame map_{};
};

EncodeSession::EncodeSession(GstVideoEncoder* encoder, std::shared_ptr<const Backend> backend,
                             uint64_t memory_cap)
    : encoder_(encoder), backend_(std::move(backend)), stream_(backend_->engine(), memory_cap) {}

bool EncodeSession::set_input(GstVideoCodecState* input, const EncoderSettings& settings) {
  pump_.wait_for_room(1);
  input_.reset(gst_video_codec_state_ref(input));
  output_.reset();
  return update_output(settings) == GST_FLOW_OK;
}

EncodeSettings EncodeSession::resolve(const EncoderSettings& settings) const {
  const GstVideoInfo& info = input_->info;
  EncodeSettings coding = settings.coding;
  const uint32_t per_frame = fields_ * eyes_of(info);
  coding.frame_rate = {static_cast<uint32_t>(info.fps_n) * per_frame, static_cast<uint32_t>(info.fps_d)};
  coding.container = container_;
  if (coding.max_bytes != 0) coding.max_bytes = std::max<uint64_t>(coding.max_bytes / fields_, 1);
  coding.max_bytes = frame_cap(settings.bitrate, coding.max_bytes, coding.frame_rate);
  return coding;
}

GstFlowReturn EncodeSession::update_output(const EncoderSettings& settings) {
  GstPad* source = GST_VIDEO_ENCODER_SRC_PAD(encoder_);
  Mini<GstCaps> downstream;
  const Status status = guarded([&] {
    if (!reconsider_.exchange(false) && output_ && output_->plan->serves(format_, resolve(settings))) return;
    output_.reset();
    downstream.reset(gst_pad_peer_query_caps(source, nullptr));
    container_ = choose_container(downstream.get());
    fields_ = choose_fields(input_->info, resolve(settings), settings.fields, downstream.get());
    format_ = describe_input(*input_);
    format_.height /= fields_;
    if (fields_ == 2) format_.scan = Scan::kProgressive;
    auto plan = std::make_shared<EncodePlan>(format_, resolve(settings), settings.max_pixels);
    Mini<GstCaps> caps = describe_output(plan->form(), downstream.get(), fields_);
    if (caps)
      output_ = std::make_shared<Output>(Output{
          std::move(plan), std::move(caps), InputState(gst_video_codec_state_ref(input_.get())), fields_});
  });
  if (output_ && status.ok()) return GST_FLOW_OK;
  if (GST_PAD_IS_FLUSHING(source)) return GST_FLOW_FLUSHING;
  if (status.ok()) {
    GST_ELEMENT_ERROR(encoder_, CORE, NEGOTIATION,
                      ("Downstream does not accept this picture. It asks for: %s",
                       take_string(gst_caps_to_string(downstream.get())).c_str()),
                      (nullptr));
  } else {
    GST_ELEMENT_ERROR(encoder_, LIBRARY, SETTINGS, ("Cannot encode: %s.", status.message.c_str()), (nullptr));
  }
  return GST_FLOW_NOT_NEGOTIATED;
}

GstFlowReturn EncodeSession::encode(CodecFrame codec_frame, const EncoderSettings& settings) {
  if (const GstFlowReturn flow = update_output(settings); flow != GST_FLOW_OK) return flow;
  const bool on_device = backend_->can_read_on_device(codec_frame->input_buffer);
  const bool is_automatic = settings.max_frames_in_flight == 0;
  limit_ = is_automatic ? std::min(frames_to_fill(*backend_, input_->info, on_device, kMostEncodedFrames),
                                   latency_.enough_frames())
                        : settings.max_frames_in_flight;
  pump_.wait_for_room(is_automatic ? pump_.paced(limit_) : limit_.load());
  auto frame = std::make_unique<Frame>(*this, std::move(codec_frame));
  if (frame->submit(on_device)) return pump_.add(std::move(frame));
  GST_ELEMENT_ERROR(encoder_, STREAM, FORMAT,
                    ("A buffer cannot be read as the frame that its caps describe."), (nullptr));
  return GST_FLOW_ERROR;
}

bool EncodeSession::set_caps(const Output& output) {
  if (announced_ && announced_->input == output.input &&
      gst_caps_is_equal(announced_->caps.get(), output.caps.get()))
    return true;
  const StatedColour& colour = output.plan->form().parameters.colour;
  GST_VIDEO_ENCODER_STREAM_LOCK(encoder_);
  const InputState state(
      gst_video_encoder_set_output_state(encoder_, gst_caps_copy(output.caps.get()), output.input.get()));
  // In these caps, interlacing means a codestream for each field.
  if (output.fields == 1) {
    state->info.interlace_mode = GST_VIDEO_INTERLACE_MODE_PROGRESSIVE;
    GST_VIDEO_INFO_FIELD_ORDER(&state->info) = GST_VIDEO_FIELD_ORDER_UNKNOWN;
  }
  if (eyes_of(output.input->info) == 2) gst_caps_set_simple(state->caps, "views", G_TYPE_INT, 2, nullptr);
  // The base class writes this into the caps.
  gst_video_colorimetry_from_string(&state->info.colorimetry,
                                    coded_colorimetry(colour.model, colour.signal).c_str());
  const bool accepted = gst_video_encoder_negotiate(encoder_);
  GST_VIDEO_ENCODER_STREAM_UNLOCK(encoder_);
  latency_.ask_if_live(GST_VIDEO_ENCODER_SINK_PAD(encoder_));
  return accepted;
}

GstBuffer* EncodeSession::wrap(const std::vector<EncodeResult>& results) const {
  GstBuffer* buffer = gst_buffer_new();
  for (const EncodeResult& result : results)
    gst_buffer_append_memory(buffer, backend_->wrap(result.bytes, result.size));
  return buffer;
}

GstFlowReturn EncodeSession::present(Frame& frame) {
  GstFlowReturn flow = GST_FLOW_OK;
  for (const EncodeResult& result : frame.results) {
    if (result.status.ok()) continue;
    // A master must not lose a frame unnoticed, so unlike in decoding this is fatal.
    ++errors_;
    GST_ELEMENT_ERROR(
        encoder_, STREAM, ENCODE,
        ("Frame %u cannot be encoded: %s.", frame.frame->system_frame_number, result.status.message.c_str()),
        (nullptr));
    return GST_FLOW_ERROR;
  }
  if (!set_caps(*frame.output)) {
    flow = GST_PAD_IS_FLUSHING(GST_VIDEO_ENCODER_SRC_PAD(encoder_)) ? GST_FLOW_FLUSHING
                                                                    : GST_FLOW_NOT_NEGOTIATED;
  }
  announced_ = flow == GST_FLOW_OK ? frame.output : nullptr;
  if (flow == GST_FLOW_OK) {
    if (const auto range =
            latency_.update(frame.output->input->info, frame.results.back().encode_time, limit_))
      gst_video_encoder_set_latency(encoder_, range->first, range->second);
    frame.frame->output_buffer = wrap(frame.results);
    copy_view_flags(frame.frame->input_buffer, frame.frame->output_buffer);
    frame.frame->dts = frame.frame->pts;
    GST_VIDEO_CODEC_FRAME_SET_SYNC_POINT(frame.frame.get());
    ++frames_;
  }
  wait_until_free(encoder_->stream_lock);
  const GstFlowReturn pushed = gst_video_encoder_finish_frame(encoder_, frame.frame.release());
  return flow != GST_FLOW_OK ? flow : pushed;
}

void EncodeSession::begin_flush() {
  pump_.begin_flush();
  stream_.cancel();
}

void EncodeSession::reconsider_output() {
  reconsider_ = true;
  pump_.forget_not_linked();
}

Structure EncodeSession::statistics() const {
  return make_statistics(backend_->name(), {frames_, errors_}, stream_.statistics());
}

}  // namespace j2kcuda::gst
