#include "mxf/outputs.h"

#include "common/element/logging.h"

namespace j2kcuda::gst {
namespace {

bool leads_to_decoder(GstPad* pad) {
  const Object<GstPad> peer(gst_pad_get_peer(pad));
  const Object<GstObject> element(peer ? gst_object_get_parent(GST_OBJECT(peer.get())) : nullptr);
  return element && GST_IS_VIDEO_DECODER(element.get());
}

}  // namespace

void MxfOutputs::remove_pads() {
  for (const Output& output : std::exchange(outputs_, {})) gst_element_remove_pad(element_, output.pad.get());
}

void MxfOutputs::add_pads(const std::vector<mxf::Track>& tracks, GstBuffer* first_picture) {
  const guint group = gst_util_group_id_next();
  int pictures = 0;
  int sounds = 0;
  for (const mxf::Track& track : tracks) {
    const std::string name = track.picture() ? concat("video_", pictures++) : concat("audio_", sounds++);
    GstPad* pad = make_pad_(track.picture() ? "video_%u" : "audio_%u", name);
    const std::string id = take_string(gst_pad_create_stream_id(pad, element_, name.c_str()));
    Output& output = outputs_.emplace_back(
        Output{{element_, pad, settings_, id, group}, first_picture != nullptr || track.sound()});
    output.pad.describe(track, std::exchange(first_picture, nullptr));
    output.pad.begin_segment(seek_);
    gst_flow_combiner_add_pad(flows_.get(), pad);
    gst_element_add_pad(element_, pad);
  }
  gst_element_no_more_pads(element_);
}

GstFlowReturn MxfOutputs::push(const std::vector<mxf::Track>& tracks, const mxf::Element& element,
                               Mini<GstBuffer> bytes) {
  if (outputs_.empty()) add_pads(tracks, element.track == 0 ? bytes.get() : nullptr);
  Output& output = outputs_[element.track];
  TrackPad& pad = output.pad;
  if (bytes && !std::exchange(output.is_described, true)) pad.describe(tracks[element.track], bytes.get());
  // A queue would hold the query until it is empty, and so starve the other tracks.
  if (gst_pad_check_reconfigure(pad.get())) {
    if (leads_to_decoder(pad.get())) pad.find_allocator();
    J2K_DEBUG(element_, GST_PAD_NAME(pad.get()),
              pad.allocator() ? " reads into the decoder's pinned memory"
                              : " reads into ordinary memory, since no GPU decoder next to it offers any");
  }
  J2K_LOG(element_, "frame ", element.frame, " of ", GST_PAD_NAME(pad.get()), ": ", element.length,
          " bytes at ", element.offset);
  if (element.follows_gap) pad.note_gap();
  const GstFlowReturn flow = pad.track().sound() ? push_sound(output, element, std::move(bytes))
                                                 : push_picture(output, element, std::move(bytes));
  if (!pad.has_passed_stop()) return gst_flow_combiner_update_pad_flow(flows_.get(), pad.get(), flow);
  const auto has_ended = [](const Output& other) { return other.pad.has_passed_stop(); };
  return !seek_.is_backward() && std::ranges::all_of(outputs_, has_ended) ? GST_FLOW_EOS : GST_FLOW_OK;
}

// Samples are counted, since at some frame rates not all frames have as many.
GstFlowReturn MxfOutputs::push_sound(Output& output, const mxf::Element& element, Mini<GstBuffer> bytes) {
  const mxf::Track& track = output.pad.track();
  if (element.follows_gap) output.next_sample = track.first_sample(element.frame);
  const uint64_t samples = bytes ? gst_buffer_get_size(bytes.get()) / track.sound()->block_bytes()
                                 : track.first_sample(element.frame + 1) - track.first_sample(element.frame);
  output.next_sample += samples;
  return output.pad.push_sound(output.next_sample - samples, samples, std::move(bytes));
}

GstFlowReturn MxfOutputs::push_picture(Output& output, const mxf::Element& element, Mini<GstBuffer> bytes) {
  const GstFlowReturn unchanged =
      GST_PAD_LAST_FLOW_RETURN(output.pad.get()) == GST_FLOW_NOT_LINKED ? GST_FLOW_NOT_LINKED : GST_FLOW_OK;
  if (element.part + 1 < output.pad.track().elements_per_frame) {
    output.first_part = std::move(bytes);
    output.first_part_frame = element.frame;
    return unchanged;
  }
  TrackPad::Parts parts{std::move(output.first_part)};
  parts.at(element.part) = std::move(bytes);
  if (parts[0] && parts[element.part] && (element.part == 0 || output.first_part_frame == element.frame))
    return output.pad.push_picture(element.frame, std::move(parts));
  output.pad.skip_pictures(element.frame, 1);
  return unchanged;
}

void MxfOutputs::begin_segment(const Seek& seek) {
  seek_ = seek;
  for (Output& output : outputs_) output.pad.begin_segment(seek);
  gst_flow_combiner_reset(flows_.get());
}

void MxfOutputs::end_segment(GstClockTime end) {
  seek_.post_done(element_, end);
  for (Output& output : outputs_) output.pad.end_segment(end);
}

void MxfOutputs::end_stream() {
  for (Output& output : outputs_) output.pad.send(gst_event_new_eos());
}

}  // namespace j2kcuda::gst
