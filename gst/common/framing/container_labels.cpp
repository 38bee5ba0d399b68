#include "common/framing/container_labels.h"

#include "common/caps/coded_caps.h"
#include "common/element/logging.h"
#include "common/framing/buffer_queue.h"
#include "common/framing/matroska_labels.h"

namespace j2kcuda::gst {
namespace {

// A container that took a field for the frame may have kept the frame's shape, and so halved its pixels'
// width.
void widen_pixels(GstStructure* caps) {
  int width = 1;
  int height = 1;
  gst_structure_get_fraction(caps, "pixel-aspect-ratio", &width, &height);
  if (width < 0.8 * height && gst_util_fraction_multiply(width, height, 2, 1, &width, &height))
    gst_structure_set(caps, "pixel-aspect-ratio", GST_TYPE_FRACTION, width, height, nullptr);
}

class LabelCorrector {
 public:
  static GstPadProbeReturn probe(GstPad* sink, GstPadProbeInfo* info, gpointer corrector) {
    auto& self = *static_cast<LabelCorrector*>(corrector);
    if ((info->type & GST_PAD_PROBE_TYPE_BUFFER) != 0) return self.take_buffer(sink, info);
    if (GST_EVENT_TYPE(info->data) == GST_EVENT_CAPS && !self.is_sending_) self = {};
    return GST_PAD_PROBE_OK;
  }

 private:
  GstPadProbeReturn take_buffer(GstPad* sink, GstPadProbeInfo* info) {
    if (!std::exchange(has_looked_, true)) look_at(GST_PAD_PROBE_INFO_BUFFER(info), sink);
    if (is_unknown_type_ && !GST_BUFFER_PTS_IS_VALID(info->data)) {
      info->data = gst_buffer_make_writable(GST_PAD_PROBE_INFO_BUFFER(info));
      GST_BUFFER_PTS(info->data) = GST_BUFFER_DTS(info->data);
    }
    if (field_period_ == 0 || !GST_BUFFER_IS_DISCONT(info->data)) return GST_PAD_PROBE_OK;
    // A seek may land on a frame's second field.
    const GstClockTime since = std::abs(GST_CLOCK_DIFF(first_time_, GST_BUFFER_PTS(info->data)));
    return (since + field_period_ / 2) / field_period_ % 2 == 0 ? GST_PAD_PROBE_OK : GST_PAD_PROBE_DROP;
  }

  void look_at(GstBuffer* sample, GstPad* sink) {
    const Mini<GstCaps> stated(gst_pad_get_current_caps(sink));
    if (!stated) return;
    is_unknown_type_ = gst_caps_can_intersect(stated.get(), unknown_type_caps().get());
    const Mini<GstCaps> caps(is_unknown_type_
                                 ? gst_caps_from_string("image/x-jpc, alignment=frame, framerate=0/1")
                                 : gst_caps_copy(stated.get()));
    GstStructure* fields = gst_caps_get_structure(caps.get(), 0);
    if (int frames = 0, seconds = 1;
        is_unknown_type_ && GST_BUFFER_DURATION_IS_VALID(sample) && GST_BUFFER_DURATION(sample) > 0) {
      gst_video_guess_framerate(GST_BUFFER_DURATION(sample), &frames, &seconds);
      gst_structure_set(fields, "framerate", GST_TYPE_FRACTION, frames, seconds, nullptr);
    }
    if (is_unknown_type_) add_matroska_labels(sink, fields);
    // Only a container gives both a time and a size. A byte stream's buffers end anywhere.
    const bool is_sample =
        is_unknown_type_ || (GST_BUFFER_PTS_IS_VALID(sample) && int_field(fields, "height") > 0);
    if (is_sample && recognise_fields(sample, fields)) {
      first_time_ = GST_BUFFER_PTS(sample);
      field_period_ = frame_period(fields) / 2;
    }
    if (gst_caps_is_equal(caps.get(), stated.get())) return;
    J2K_DEBUG(GST_PAD_PARENT(sink), "the first sample corrects the container's caps to ",
              caps_text(caps.get()));
    is_sending_ = true;
    gst_pad_send_event(sink, gst_event_new_caps(caps.get()));
    is_sending_ = false;
  }

  bool has_looked_ = false;
  bool is_sending_ = false;
  bool is_unknown_type_ = false;
  GstClockTime first_time_ = 0;
  GstClockTime field_period_ = 0;  // If each sample is a field.
};

}  // namespace

Mini<GstCaps> unknown_type_caps() {
  std::string names;
  std::string numbers;
  for (const char* code : {"mjp2", "MJP2", "MJ2C", "LJ2C", "LJ2K", "IPJ2", "AVj2"}) {
    names += concat(names.empty() ? "" : ", ", code);
    numbers += concat(numbers.empty() ? "" : ", ", GST_STR_FOURCC(code));
  }
  return Mini<GstCaps>(gst_caps_from_string(
      concat("video/x-unknown, codec-id=V_MS/VFW/FOURCC, fourcc={", names,
             "}; video/x-unknown, codec-id={V_JPEG2000, V_MJ2}; video/x-avi-unknown, fourcc={", numbers, "}")
          .c_str()));
}

bool recognise_fields(GstBuffer* sample, GstStructure* caps) {
  if (gst_structure_has_name(caps, kStripedMediaType) || int_field(caps, "views") > 1) return false;
  BufferQueue bytes;
  bytes.push(Mini<GstBuffer>(gst_buffer_ref(sample)));
  const std::vector<Rect> areas = survey_sample(bytes);
  if (areas.empty() || areas[0].height() <= 0 || areas[0].height() > limits::kMaxSide) return false;
  const int64_t lines = areas[0].height() + areas.back().height();
  const int stated_lines = int_field(caps, "height");
  const bool is_pair = areas.size() == 2 && areas[0].width() == areas[1].width() &&
                       std::abs(areas[0].height() - areas[1].height()) <= 1;
  // No interlaced video has more than 30 frames a second, so a higher rate counts fields.
  const GstClockTime period = frame_period(caps);
  const bool is_timed_field =
      areas.size() == 1 && stated_lines == lines && int_field(caps, "width") == areas[0].width() &&
      period > 0 && period < GST_SECOND / 31 && GST_BUFFER_DURATION_IS_VALID(sample) &&
      GST_BUFFER_DURATION(sample) > period * 3 / 4 && GST_BUFFER_DURATION(sample) < period * 5 / 4;
  if (!is_pair && !is_timed_field) return false;
  if (4 * int64_t{stated_lines} < 3 * lines) widen_pixels(caps);
  gst_structure_set(caps, "height", G_TYPE_INT, static_cast<int>(lines), nullptr);
  // Segmented frames are two fields of a progressive picture.
  if (!may_hold_fields(caps))
    gst_structure_set(caps, "interlace-mode", G_TYPE_STRING, "interleaved", "fields", G_TYPE_INT, 2, nullptr);
  if (int frames = 0, seconds = 1; is_timed_field &&
                                   gst_structure_get_fraction(caps, "framerate", &frames, &seconds) &&
                                   gst_util_fraction_multiply(frames, seconds, 1, 2, &frames, &seconds))
    gst_structure_set(caps, "framerate", GST_TYPE_FRACTION, frames, seconds, nullptr);
  return is_timed_field;
}

void correct_labels_on(GstPad* sink) {
  gst_pad_add_probe(
      sink, static_cast<GstPadProbeType>(GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM),
      LabelCorrector::probe, new LabelCorrector,
      [](gpointer corrector) { delete static_cast<LabelCorrector*>(corrector); });
}

}  // namespace j2kcuda::gst
