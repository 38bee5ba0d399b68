#include "encode/encode_session.h"

#include <algorithm>

#include "common/caps/coded_caps.h"
#include "common/caps/video_formats.h"
#include "common/element/element_type.h"
#include "encode/encoder_caps.h"
#include "jobs/encode/encode_choices.h"
#include "jobs/encode/metadata_fit.h"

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

namespace {

// Some decoders state the order only on their buffers. Returns whether it has become known.
bool take_field_order(GstBuffer* buffer, GstVideoInfo& info) {
  if (info.interlace_mode != GST_VIDEO_INTERLACE_MODE_INTERLEAVED ||
      GST_VIDEO_INFO_FIELD_ORDER(&info) != GST_VIDEO_FIELD_ORDER_UNKNOWN ||
      !GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED))
    return false;
  GST_VIDEO_INFO_FIELD_ORDER(&info) = GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_TFF)
                                          ? GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST
                                          : GST_VIDEO_FIELD_ORDER_BOTTOM_FIELD_FIRST;
  return true;
}

bool takes_files(const GstCaps* downstream) {
  return gst_caps_can_intersect(downstream, Mini<GstCaps>(gst_caps_new_empty_simple("image/jp2")).get());
}

}  // namespace

class EncodeSession::Frame final : public FramePump::Frame {
 public:
  Frame(EncodeSession& session, CodecFrame codec_frame)
      : frame(std::move(codec_frame)), output(session.output_), session_(session) {}

  // Throws if the buffer cannot be read.
  void submit(const FrameMemory& memory, const std::vector<uint8_t>& boxes) {
    const GstVideoInfo& info = output->input->info;
    map_.emplace(memory, info, Mini<GstBuffer>(gst_buffer_ref(frame->input_buffer)), GST_MAP_READ);
    const int fields = output->fields;
    const bool is_bottom_first =
        GST_VIDEO_INFO_FIELD_ORDER(&info) == GST_VIDEO_FIELD_ORDER_BOTTOM_FIELD_FIRST;
    std::vector<EncodeRequest> requests;
    for (int field = 0; field < fields; ++field)
      requests.push_back(
          {output->plan, map_->surface(is_bottom_first ? fields - 1 - field : field, fields), boxes});
    session_.jobs_.submit<EncodeJob>(requests);
  }

  void wait_until_done() override {
    for (int field = 0; field < output->fields; ++field)
      results.push_back(session_.jobs_.collect<EncodeJob>());
    map_.reset();
  }
  GstFlowReturn push() override { return session_.present(*this); }

  CodecFrame frame;
  const std::shared_ptr<const Output> output;
  std::vector<EncodeResult> results;

 private:
  EncodeSession& session_;
  std::optional<MappedFrame> map_;
};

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

// A picture whose ICC profile is not sRGB becomes a file, if downstream takes one.
void EncodeSession::fit_profile(const EncoderSettings& settings, const GstCaps* downstream) {
  if (format_.pixels.model == ColourModel::kYcbcr)
    fail(StatusCode::kBadArgument, "an ICC profile applies only to grey and RGB");
  const bool is_grey = format_.pixels.model == ColourModel::kGrey;
  if (judge_icc_profile(format_.icc_profile, is_grey) == ProfileKind::kOther && takes_files(downstream))
    container_ = Container::kFile;
  Metadata metadata{.icc_profile = std::move(format_.icc_profile)};
  const std::string loss =
      fit_metadata(metadata, is_grey, container_, settings.coding.coder, settings.coding.profile, 0);
  if (!loss.empty())
    fail(StatusCode::kBadArgument, loss, ", or put video/x-raw,colorimetry=sRGB behind the decoder");
  format_.icc_profile = std::move(metadata.icc_profile);
}

std::vector<uint8_t> EncodeSession::boxes_to_write() {
  const uint64_t cap = output_->plan->caps().frame;
  if (container_ == Container::kFile && !crowds_cap(file_meta_.boxes.size(), cap))
    return std::move(file_meta_.boxes);
  if ((!file_meta_.boxes.empty() || (container_ != Container::kFile && file_meta_.pixels_per_metre[0] > 0)) &&
      !std::exchange(has_warned_of_metadata_, true)) {
    GST_ELEMENT_WARNING(encoder_, STREAM, FORMAT,
                        ("The source file's metadata is left out, since %s.",
                         container_ == Container::kFile ? "it would take over a quarter of the byte cap"
                                                        : "only a file can hold it; ask for image/jp2"),
                        (nullptr));
  }
  return {};
}

GstFlowReturn EncodeSession::update_output(const EncoderSettings& settings) {
  GstPad* source = GST_VIDEO_ENCODER_SRC_PAD(encoder_);
  Mini<GstCaps> downstream;
  const Status status = guarded([&] {
    const auto add_file_meta = [&] {
      format_.orientation = file_meta_.orientation;
      format_.pixels_per_metre = file_meta_.pixels_per_metre;
    };
    add_file_meta();
    if ((!file_meta_.boxes.empty() || file_meta_.pixels_per_metre[0] > 0) &&
        !std::exchange(has_metadata_, true))
      output_.reset();
    if (!must_reconsider() && output_ && output_->plan->serves(format_, resolve(settings))) return;
    output_.reset();
    downstream.reset(gst_pad_peer_query_caps(source, nullptr));
    container_ = choose_container(downstream.get());
    // A profile's frames are for a track, which takes no files.
    if (has_metadata_ && settings.coding.profile == Profile::kNone && takes_files(downstream.get()))
      container_ = Container::kFile;
    format_ = describe_input(*input_);
    add_file_meta();
    if (!format_.icc_profile.empty()) fit_profile(settings, downstream.get());
    fields_ = choose_fields(input_->info, resolve(settings), settings.fields, downstream.get());
    format_.height /= fields_;
    if (fields_ == 2) {
      format_.scan = Scan::kProgressive;
      format_.interlacing = Interlacing::kNone;
    }
    auto plan = std::make_shared<EncodePlan>(format_, resolve(settings), settings.max_pixels);
    Mini<GstCaps> caps = describe_output(plan->form(), downstream.get(), fields_);
    if (!caps) return;
    J2K_DEBUG(element, "input: ", caps_text(input_->caps),
              "; downstream takes: ", caps_text(downstream.get()));
    J2K_DEBUG(element, "output: ", caps_text(caps.get()), "; ",
              plan->caps().frame > 0 ? concat("each codestream is capped at ", plan->caps().frame, " bytes")
                                     : "no byte cap");
    J2K_DEBUG(
        element, "colours are ",
        plan->preparation().conversion() ? "converted to X'Y'Z' for the cinema profile" : "kept as they are");
    output_ = std::make_shared<Output>(Output{std::move(plan), std::move(caps),
                                              InputState(gst_video_codec_state_ref(input_.get())), fields_});
  });
  if (output_ && status.ok()) return GST_FLOW_OK;
  if (status.ok() || GST_PAD_IS_FLUSHING(source)) return refuse_downstream(source, downstream.get());
  GST_ELEMENT_ERROR(encoder_, LIBRARY, SETTINGS, ("Cannot encode: %s.", status.message.c_str()), (nullptr));
  return GST_FLOW_NOT_NEGOTIATED;
}

GstFlowReturn EncodeSession::encode(CodecFrame codec_frame, const EncoderSettings& settings) {
  file_meta_ = FileMeta::of(codec_frame->input_buffer);
  if (take_field_order(codec_frame->input_buffer, input_->info)) output_.reset();
  if (const GstFlowReturn flow = update_output(settings); flow != GST_FLOW_OK) return flow;
  const FrameMemory& memory = processor->memory_of(codec_frame->input_buffer, input_->caps);
  const GstVideoInfo& info = input_->info;
  limit_frames(settings, {size_t{1} * info.width * info.height, info.size, memory.is_on_device(), 1,
                          kMostEncodedFrames, static_cast<size_t>(output_->fields),
                          output_->plan->tables().high_throughput ? MemoryShare::kUsualWeight
                                                                  : MemoryShare::kClassicEncoderWeight});
  wait_for_room();
  auto frame = std::make_unique<Frame>(*this, std::move(codec_frame));
  const Status status = guarded([&] { frame->submit(memory, boxes_to_write()); });
  if (status.ok()) return pump_.add(std::move(frame));
  GST_ELEMENT_ERROR(encoder_, STREAM, FORMAT, ("A frame cannot be encoded: %s.", status.message.c_str()),
                    (nullptr));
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
  latency.ask_if_live(GST_VIDEO_ENCODER_SINK_PAD(encoder_));
  return accepted;
}

GstFlowReturn EncodeSession::present(Frame& frame) {
  for (const EncodeResult& result : frame.results) {
    if (result.status.ok()) continue;
    // A master must not lose a frame unnoticed, so unlike in decoding this is fatal.
    ++counts.errors;
    GST_ELEMENT_ERROR(
        encoder_, STREAM, ENCODE,
        ("Frame %u cannot be encoded: %s.", frame.frame->system_frame_number, result.status.message.c_str()),
        (nullptr));
    return GST_FLOW_ERROR;
  }
  const GstFlowReturn flow =
      set_caps(*frame.output) ? GST_FLOW_OK : flow_without_caps(GST_VIDEO_ENCODER_SRC_PAD(encoder_));
  announced_ = flow == GST_FLOW_OK ? frame.output : nullptr;
  if (flow == GST_FLOW_OK) {
    if (const auto range =
            note_frame(frame.output->input->info, frame.frame->pts, frame.results.back().duration))
      gst_video_encoder_set_latency(encoder_, range->first, range->second);
    frame.frame->output_buffer = gst_buffer_new();
    for (const EncodeResult& result : frame.results)
      gst_buffer_append_memory(frame.frame->output_buffer, processor->wrap(result.bytes, result.size));
    copy_view_flags(frame.frame->input_buffer, frame.frame->output_buffer);
    frame.frame->dts = frame.frame->pts;
    GST_VIDEO_CODEC_FRAME_SET_SYNC_POINT(frame.frame.get());
  }
  wait_until_free(encoder_->stream_lock);
  const GstFlowReturn pushed = gst_video_encoder_finish_frame(encoder_, frame.frame.release());
  return flow != GST_FLOW_OK ? flow : pushed;
}

}  // namespace j2kcuda::gst
