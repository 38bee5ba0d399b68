#include "common/caps/input_caps.h"

#include "common/caps/video_formats.h"
#include "runtime/error.h"

namespace j2kcuda::gst {

GstCaps* with_formats_first(GstCaps* caps) {
  caps = gst_caps_make_writable(caps);
  for (guint i = 0; i < gst_caps_get_size(caps); ++i) {
    GstStructure* fields = gst_caps_get_structure(caps, i);
    const Structure old(gst_structure_copy(fields));
    gst_structure_remove_all_fields(fields);
    const auto copy = [&](const char* name) {
      gst_structure_set_value(fields, name, gst_structure_get_value(old.get(), name));
    };
    copy("format");
    for (int field = 0; field < gst_structure_n_fields(old.get()); ++field)
      copy(gst_structure_nth_field_name(old.get(), field));
  }
  return caps;
}

InputFormat describe_input(const GstVideoCodecState& input) {
  const GstVideoInfo& info = input.info;
  const GstStructure* fields = gst_caps_get_structure(input.caps, 0);
  const GstVideoFormat video_format = GST_VIDEO_INFO_FORMAT(&info);
  const std::string components = string_field(fields, kComponentsField);
  InputFormat format{info.width, info.height, describe_format(video_format), false,
                     video_format == GST_VIDEO_FORMAT_v210};
  if (info.par_n > 0) format.pixel_aspect = {info.par_n, info.par_d};
  format.siting = read_siting(fields).value_or(siting_of(info.chroma_site));
  if (GST_VIDEO_INFO_INTERLACE_MODE(&info) == GST_VIDEO_INTERLACE_MODE_INTERLEAVED) {
    format.scan = Scan::kInterlaced;
    const GstVideoFieldOrder order = GST_VIDEO_INFO_FIELD_ORDER(&info);
    format.interlacing = order == GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST      ? Interlacing::kTopFieldFirst
                         : order == GST_VIDEO_FIELD_ORDER_BOTTOM_FIELD_FIRST ? Interlacing::kBottomFieldFirst
                                                                             : Interlacing::kUnknownOrder;
  }
  if (is_carrier(video_format) ||
      (video_format == kAlphaCarrierFormat && gst_structure_has_field(fields, kKeepsField))) {
    int depth = 16;
    gst_structure_get_int(fields, kDepthField, &depth);
    if (depth < 1 || depth > 16)
      fail(StatusCode::kBadArgument, kDepthField, " is ", depth, "; it must be 1 to 16");
    const bool is_named = video_format == kAlphaCarrierFormat ||
                          (video_format == kCarrierFormat && !components.empty() && components != "ycbcr");
    format.pixels = describe_carrier(video_format,
                                     !is_named              ? ColourModel::kYcbcr
                                     : components == "gray" ? ColourModel::kGrey
                                                            : ColourModel::kRgb,
                                     depth);
  }
  format.is_xyz = components == "xyz" && format.pixels.model == ColourModel::kRgb;
  gboolean is_signed = FALSE;
  format.is_signed = gst_structure_get_boolean(fields, kSignedField, &is_signed) && is_signed;
  if (const GValue* profile = gst_structure_get_value(fields, kIccField);
      profile != nullptr && GST_VALUE_HOLDS_BUFFER(profile)) {
    format.icc_profile.resize(gst_buffer_get_size(gst_value_get_buffer(profile)));
    gst_buffer_extract(gst_value_get_buffer(profile), 0, format.icc_profile.data(),
                       format.icc_profile.size());
  }

  // GStreamer makes up a YCbCr colorimetry for the carrier, so the caps' own words come first.
  const bool is_ycbcr = format.pixels.model == ColourModel::kYcbcr;
  Signal& signal = format.pixels.signal;
  signal = parse_colorimetry(string_field(fields, "colorimetry"))
               .value_or(is_ycbcr ? signal_of(info.colorimetry)
                                  : Signal{Signal::kPrimariesBt709, Signal::kTransferSrgb});
  if (!is_ycbcr) signal.matrix = Signal::kMatrixRgb;
  if (is_ycbcr && (signal.matrix == Signal::kMatrixRgb || signal.matrix == Signal::kUnspecified))
    signal.matrix = signal_of(info.colorimetry).matrix;
  return format;
}

}  // namespace j2kcuda::gst
