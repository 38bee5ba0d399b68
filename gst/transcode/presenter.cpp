#include "transcode/presenter.h"

#include "common/element/orientation.h"

namespace j2kcuda::gst {
namespace {

// Regions, crops and layouts describe the input's pixels; time codes, captions and the like hold for any.
gboolean copy_general_meta(GstBuffer* from, GstMeta** meta, gpointer to) {
  const GstMetaInfo* info = (*meta)->info;
  const gchar* const* tags = gst_meta_api_type_get_tags(info->api);
  const bool is_general = tags == nullptr || tags[0] == nullptr ||
                          (tags[1] == nullptr && g_str_equal(tags[0], GST_META_TAG_VIDEO_STR));
  GstMetaTransformCopy whole{FALSE, 0, static_cast<gsize>(-1)};
  if (is_general && info->transform_func != nullptr)
    info->transform_func(static_cast<GstBuffer*>(to), *meta, from, g_quark_from_static_string("gst-copy"),
                         &whole);
  return TRUE;
}

}  // namespace

void TranscodePresenter::set_input_caps(GstCaps* caps) {
  input_caps_.reset(gst_caps_ref(caps));
  gst_video_info_init(&timing_);
  gst_structure_get_fraction(gst_caps_get_structure(caps, 0), "framerate", &timing_.fps_n, &timing_.fps_d);
  announced_.reset();
}

GstFlowReturn TranscodePresenter::announce(const OutputShape& shape) {
  if (announced_ == shape) return GST_FLOW_OK;
  const Mini<GstCaps> downstream(gst_pad_peer_query_caps(source.get(), nullptr));
  const Mini<GstCaps> caps = describe_transcoded(shape, input_caps_.get(), downstream.get());
  if (!caps || !source.set_caps(caps.get()))
    return session_.refuse_downstream(source.get(), downstream.get());
  J2K_DEBUG(element_, "output: ", caps_text(caps.get()), "; downstream takes: ", caps_text(downstream.get()),
            "; colours are ",
            shape.picture.format == Format::kJpeg ? "converted to sRGB for JPEG" : "kept as they are");
  if (const int orientation = shape.picture.colour.orientation;
      std::exchange(orientation_, orientation) != orientation)
    source.forward(Mini<GstEvent>(gst_event_new_tag(orientation_tags(orientation).release())));
  announced_ = shape;
  session_.latency.ask_if_live(Object<GstPad>(gst_element_get_static_pad(element_, "sink")).get());
  return GST_FLOW_OK;
}

// A master must not lose a frame unnoticed, so it takes strict=false to go on. Wrong settings and a
// failing device would spoil every frame.
GstFlowReturn TranscodePresenter::refuse(const TranscodedFrame& frame) {
  const Status& status = frame.result.status;
  const std::string text = concat("Frame ", frame.number, " is not transcoded: ", status.message, ".");
  first_field_.reset();
  if (frame.strict || status.code == StatusCode::kBadArgument || lacks_resources(status)) {
    GST_ELEMENT_ERROR(element_, STREAM, FAILED, ("%s", text.c_str()), (nullptr));
    return GST_FLOW_ERROR;
  }
  GST_ELEMENT_WARNING(element_, STREAM, DECODE, ("%s", text.c_str()), (nullptr));
  if (announced_ && GST_CLOCK_TIME_IS_VALID(when_.time))
    gst_pad_push_event(source.get(), gst_event_new_gap(when_.time, when_.duration));
  return GST_FLOW_OK;
}

void TranscodePresenter::warn_of(const TranscodedFrame& frame) {
  const TranscodeResult& result = frame.result;
  if (!result.status.ok()) {
    GST_ELEMENT_WARNING(
        element_, STREAM, DECODE,
        ("%s", concat("Frame ", frame.number, " is not carried over exactly: ", result.status.message, ".")
                   .c_str()),
        (nullptr));
  }
  assumptions_.post(element_, result.assumption);
  // The reason after a note's comma may have numbers that change from frame to frame, and is no news.
  const std::string kind = result.note.substr(0, result.note.find(','));
  if (!kind.empty() && std::exchange(last_note_, kind) != kind)
    GST_ELEMENT_WARNING(element_, STREAM, FORMAT,
                        ("%s", concat("Frame ", frame.number, ": ", result.note, ".").c_str()), (nullptr));
}

Mini<GstBuffer> TranscodePresenter::make_buffer(const TranscodedFrame& frame) const {
  const TranscodeResult& result = frame.result;
  GstBuffer* output = gst_buffer_new();
  gst_buffer_append_memory(output, session_.processor->wrap(result.bytes, result.size));
  gst_buffer_copy_into(output, frame.input.get(), GST_BUFFER_COPY_FLAGS, 0, static_cast<gsize>(-1));
  gst_buffer_foreach_meta(frame.input.get(), copy_general_meta, output);
  GST_BUFFER_PTS(output) = GST_BUFFER_DTS(output) = when_.time;
  GST_BUFFER_DURATION(output) = when_.duration;
  GST_BUFFER_FLAG_UNSET(output, GST_BUFFER_FLAG_DELTA_UNIT);
  return Mini<GstBuffer>(output);
}

GstFlowReturn TranscodePresenter::present(const TranscodedFrame& frame) {
  const TranscodeResult& result = frame.result;
  if (frame.part != FramePart::kSecondField)
    when_ =
        source.time(frame.input.get(), input_caps_ ? gst_caps_get_structure(input_caps_.get(), 0) : nullptr);
  if (!result.status.ok()) ++session_.counts.errors;
  if (!result.status.has_picture()) return refuse(frame);
  warn_of(frame);
  Mini<GstBuffer> output = make_buffer(frame);
  // A sink writes a buffer as one file, and a file holds one field.
  const bool joins_fields = result.description.container != Container::kFile;
  if (frame.part == FramePart::kSecondField && joins_fields) {
    if (!first_field_) return GST_FLOW_OK;
    output.reset(gst_buffer_append(first_field_.release(), output.release()));
  }
  if (!result.status.ok()) GST_BUFFER_FLAG_SET(output.get(), GST_BUFFER_FLAG_CORRUPTED);
  if (frame.part == FramePart::kFirstField && joins_fields) {
    first_field_ = std::move(output);
    return GST_FLOW_OK;
  }
  if (const GstFlowReturn flow = announce({result.description, frame.part != FramePart::kWhole});
      flow != GST_FLOW_OK)
    return flow;
  if ((joins_fields || frame.part != FramePart::kSecondField) &&
      session_.note_frame(timing_, when_.time, result.duration))
    gst_element_post_message(element_, gst_message_new_latency(GST_OBJECT(element_)));
  return gst_pad_push(source.get(), output.release());
}

}  // namespace j2kcuda::gst
