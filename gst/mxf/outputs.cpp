#include "mxf/outputs.h"

#include "common/element/logging.h"
#include "common/framing/frame_assembler.h"
#include "mxf/caps.h"

namespace j2kcuda::gst {
namespace {

// Downstream takes the first field for the earlier one.
Mini<GstBuffer> with_fields_swapped(Mini<GstBuffer> frame) {
  std::vector<Mini<GstBuffer>> fields;
  FrameAssembler assembler([&](Mini<GstBuffer> field) {
    fields.push_back(std::move(field));
    return GST_FLOW_OK;
  });
  assembler.feed(Mini<GstBuffer>(gst_buffer_ref(frame.get())));
  assembler.drain();
  if (fields.size() != 2) return frame;
  return Mini<GstBuffer>(gst_buffer_append(fields[1].release(), fields[0].release()));
}

// Only a decoder right behind the pad is asked. A queue would hold the query until it is empty, and so
// starve the other tracks.
Object<GstAllocator> offered_allocator(GstPad* pad) {
  const Object<GstPad> peer(gst_pad_get_peer(pad));
  const Object<GstObject> element(peer ? gst_object_get_parent(GST_OBJECT(peer.get())) : nullptr);
  if (!element || !GST_IS_VIDEO_DECODER(element.get())) return nullptr;
  const Mini<GstQuery> query(
      gst_query_new_allocation(Mini<GstCaps>(gst_pad_get_current_caps(pad)).get(), FALSE));
  GstAllocator* allocator = nullptr;
  if (gst_pad_peer_query(pad, query.get()) && gst_query_get_n_allocation_params(query.get()) > 0)
    gst_query_parse_nth_allocation_param(query.get(), 0, &allocator, nullptr);
  return Object<GstAllocator>(allocator);
}

}  // namespace

GstClockTime time_of_frame(uint64_t frame, const mxf::Rational& rate) {
  return gst_util_uint64_scale(frame, GST_SECOND * rate.denominator, rate.numerator);
}

// Frames' times are rounded down, and callers' either way.
uint64_t frame_at(GstClockTime time, const mxf::Rational& rate) {
  const uint64_t later = gst_util_uint64_scale_ceil(std::min<GstClockTime>(time, INT64_MAX) + 1,
                                                    rate.numerator, GST_SECOND * rate.denominator);
  return std::min(later - 1, mxf::kMaxFrames);
}

MxfOutputs::MxfOutputs(GstElement* element, MakePad make_pad, Eye eye)
    : element_(element), make_pad_(std::move(make_pad)), eye_(eye) {
  gst_segment_init(&segment_, GST_FORMAT_TIME);
}

void MxfOutputs::remove_pads() {
  for (const Output& output : std::exchange(outputs_, {})) gst_element_remove_pad(element_, output.pad);
}

void MxfOutputs::add_pads(const std::vector<mxf::Track>& tracks, GstBuffer* first_picture) {
  const guint group = gst_util_group_id_next();
  int pictures = 0;
  int sounds = 0;
  for (const mxf::Track& track : tracks) {
    const std::string name = track.picture() ? concat("video_", pictures++) : concat("audio_", sounds++);
    GstPad* pad = make_pad_(track.picture() ? "video_%u" : "audio_%u", name);
    gst_pad_set_active(pad, TRUE);
    GstEvent* start = gst_event_new_stream_start(
        take_string(gst_pad_create_stream_id(pad, element_, name.c_str())).c_str());
    gst_event_set_group_id(start, group);
    gst_pad_push_event(pad, start);
    Output& output = outputs_.emplace_back();
    output.track = track;
    output.pad = pad;
    set_caps(output, std::exchange(first_picture, nullptr));
    gst_flow_combiner_add_pad(flows_.get(), pad);
    gst_element_add_pad(element_, pad);
  }
  gst_element_no_more_pads(element_);
}

void MxfOutputs::set_caps(Output& output, GstBuffer* frame) const {
  const mxf::Picture* picture = output.track.picture();
  const Mini<GstCaps> caps =
      picture ? picture_caps(output.track, picture->is_stereoscopic && eye_ == Eye::kBoth, frame)
              : sound_caps(*output.track.sound());
  J2K_DEBUG(element_, "output on ", GST_PAD_NAME(output.pad), ": ", caps_text(caps.get()));
  gst_pad_set_caps(output.pad, caps.get());
  output.is_described = frame != nullptr;
}

GstFlowReturn MxfOutputs::push(const std::vector<mxf::Track>& tracks, const mxf::Element& element,
                               Mini<GstBuffer> bytes) {
  if (outputs_.empty()) add_pads(tracks, element.track == 0 ? bytes.get() : nullptr);
  Output& output = outputs_[element.track];
  if (!output.is_described) set_caps(output, bytes.get());
  send_segment();
  if (gst_pad_check_reconfigure(output.pad)) {
    output.allocator = offered_allocator(output.pad);
    J2K_DEBUG(element_, GST_PAD_NAME(output.pad),
              output.allocator ? " reads into the decoder's pinned memory"
                               : " reads into ordinary memory, since no GPU decoder next to it offers any");
  }
  J2K_LOG(element_, "frame ", element.frame, " of ", GST_PAD_NAME(output.pad), ": ", element.length,
          " bytes at ", element.offset);
  output.follows_gap |= element.follows_gap;
  return output.track.sound() ? push_sound(output, element.frame, std::move(bytes))
                              : push_picture(output, element, std::move(bytes));
}

// Samples are counted, since at some frame rates not all frames have as many.
GstFlowReturn MxfOutputs::push_sound(Output& output, uint64_t frame, Mini<GstBuffer> bytes) {
  const mxf::Sound& sound = *output.track.sound();
  const mxf::Rational& rate = output.track.frame_rate;
  if (output.follows_gap)
    output.next_sample = gst_util_uint64_scale_round(frame, sound.rate * rate.denominator, rate.numerator);
  const size_t block = sound.channels * sound.sample_bytes;
  const size_t samples = gst_buffer_get_size(bytes.get()) / block;
  gst_buffer_set_size(bytes.get(), static_cast<gssize>(samples * block));
  const GstClockTime begin = time_of_frame(output.next_sample, {sound.rate});
  output.next_sample += samples;
  return push_buffer(output, std::move(bytes), begin, time_of_frame(output.next_sample, {sound.rate}), 0);
}

GstFlowReturn MxfOutputs::push_picture(Output& output, const mxf::Element& element, Mini<GstBuffer> bytes) {
  const mxf::Picture& picture = *output.track.picture();
  if (element.part + 1 < output.track.elements_per_frame) {
    output.first_part = std::move(bytes);
    output.first_part_frame = element.frame;
    return GST_FLOW_OK;
  }
  if (element.part == 1) {
    Mini<GstBuffer> first = std::move(output.first_part);
    if (!first || output.first_part_frame != element.frame) return GST_FLOW_OK;
    if (picture.is_stereoscopic) return push_eyes(output, element.frame, std::move(first), std::move(bytes));
    bytes.reset(gst_buffer_append(first.release(), bytes.release()));
  }
  const bool wants_top_first = picture.scan == mxf::Scan::kSegmented || picture.shows_top_field_first;
  if (picture.scan != mxf::Scan::kProgressive && picture.stores_top_field_first != wants_top_first)
    bytes = with_fields_swapped(std::move(bytes));
  return push_frame(output, element.frame, std::move(bytes));
}

GstFlowReturn MxfOutputs::push_eyes(Output& output, uint64_t frame, Mini<GstBuffer> left,
                                    Mini<GstBuffer> right) {
  if (eye_ != Eye::kBoth) return push_frame(output, frame, std::move(eye_ == Eye::kLeft ? left : right));
  const GstFlowReturn flow =
      push_frame(output, frame, std::move(left),
                 GST_VIDEO_BUFFER_FLAG_MULTIPLE_VIEW | GST_VIDEO_BUFFER_FLAG_FIRST_IN_BUNDLE);
  return flow == GST_FLOW_OK
             ? push_frame(output, frame, std::move(right), GST_VIDEO_BUFFER_FLAG_MULTIPLE_VIEW)
             : flow;
}

GstFlowReturn MxfOutputs::push_frame(Output& output, uint64_t frame, Mini<GstBuffer> bytes, guint flags) {
  const mxf::Rational& rate = output.track.frame_rate;
  return push_buffer(output, std::move(bytes), time_of_frame(frame, rate), time_of_frame(frame + 1, rate),
                     flags);
}

GstFlowReturn MxfOutputs::push_buffer(Output& output, Mini<GstBuffer> buffer, GstClockTime begin,
                                      GstClockTime end, guint flags) {
  output.has_passed_stop = begin >= segment_.stop;
  if (output.has_passed_stop)
    return std::ranges::all_of(outputs_, &Output::has_passed_stop) ? GST_FLOW_EOS : GST_FLOW_OK;
  GstBuffer* stamped = gst_buffer_make_writable(buffer.release());
  GST_BUFFER_PTS(stamped) = GST_BUFFER_DTS(stamped) = begin;
  GST_BUFFER_DURATION(stamped) = end - begin;
  GST_BUFFER_OFFSET(stamped) = GST_BUFFER_OFFSET_END(stamped) = GST_BUFFER_OFFSET_NONE;
  GST_BUFFER_FLAGS(stamped) =
      flags | (std::exchange(output.follows_gap, false) ? GST_BUFFER_FLAG_DISCONT : 0);
  return gst_flow_combiner_update_pad_flow(flows_.get(), output.pad, gst_pad_push(output.pad, stamped));
}

void MxfOutputs::begin_segment(const GstSegment& segment, uint32_t seqnum) {
  segment_ = segment;
  seqnum_ = seqnum;
  needs_segment_ = true;
  for (Output& output : outputs_) output.has_passed_stop = false;
  gst_flow_combiner_reset(flows_.get());
}

void MxfOutputs::send_segment() {
  if (std::exchange(needs_segment_, false)) send(gst_event_new_segment(&segment_));
}

void MxfOutputs::send(GstEvent* event) {
  const Mini<GstEvent> owner(event);
  gst_event_set_seqnum(event, seqnum_);
  for (const Output& output : outputs_) gst_pad_push_event(output.pad, gst_event_ref(event));
}

void MxfOutputs::end_segment(GstClockTime end) {
  if ((segment_.flags & GST_SEGMENT_FLAG_SEGMENT) == 0) return end_stream();
  send_segment();
  const auto stop = static_cast<gint64>(std::min(segment_.stop, end));
  GstMessage* message = gst_message_new_segment_done(GST_OBJECT(element_), GST_FORMAT_TIME, stop);
  gst_message_set_seqnum(message, seqnum_);
  gst_element_post_message(element_, message);
  send(gst_event_new_segment_done(GST_FORMAT_TIME, stop));
}

void MxfOutputs::end_stream() {
  send_segment();
  send(gst_event_new_eos());
}

}  // namespace j2kcuda::gst
