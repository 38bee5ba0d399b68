#include "encode/encoder_caps.h"

#include "common/caps/video_formats.h"
#include "runtime/error.h"

namespace j2kcuda::gst {
namespace {

// An element that asks for one of these and knows of no fields takes each codestream for a frame. So do
// mpegtsmux, mxfmux, rtpj2kpay and openjpegdec.
constexpr std::array kFrameFields = {"alignment", "colorspace", "sampling"};

bool takes_fields(const GstStructure* offer) {
  const Structure pair(gst_structure_new(gst_structure_get_name(offer), "fields", G_TYPE_INT, 2,
                                         "interlace-mode", G_TYPE_STRING, "interleaved", nullptr));
  const auto has = [&](const char* field) { return gst_structure_has_field(offer, field); };
  return gst_structure_can_intersect(offer, pair.get()) &&
         (has("fields") || std::ranges::none_of(kFrameFields, has));
}

}  // namespace

Mini<GstCaps> encoder_input_caps() {
  std::vector<GstVideoFormat> formats = video_formats();
  formats.insert(formats.end(), {GST_VIDEO_FORMAT_UYVY, GST_VIDEO_FORMAT_YUY2, GST_VIDEO_FORMAT_v210});
  std::erase_if(formats, is_carrier);
  std::erase(formats, kAlphaCarrierFormat);
  // Intersections drop a structure that an earlier one covers, so the named carriers must precede the
  // plain ones. An element that knows nothing of their fields takes the first values, which are true of it.
  const std::string named = concat(
      ", ", kDepthField, "={16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1}, ", kComponentsField, "=");
  Mini<GstCaps> caps = raw_video_caps(formats);
  gst_caps_append(caps.get(), raw_video_caps({kCarrierFormat}, named + "{ycbcr, rgb, xyz, gray}").release());
  gst_caps_append(caps.get(), raw_video_caps({kSubsampledCarrierFormat}, named + "ycbcr").release());
  gst_caps_append(caps.get(), raw_video_caps({kAlphaCarrierFormat}, named + "{rgb, xyz, gray}").release());
  gst_caps_append(caps.get(),
                  raw_video_caps({kAlphaCarrierFormat, kCarrierFormat, kSubsampledCarrierFormat}).release());
  return caps;
}

GstCaps* with_what_is_kept(GstCaps* caps, const EncoderSettings& settings) {
  const EncodeSettings& coding = settings.coding;
  // The profiles are for pictures that are shown.
  if (coding.profile != Profile::kNone) return caps;
  const bool is_lossless =
      settings.bitrate == 0 && coding.max_bytes == 0 && coding.quality == 0 && coding.psnr == 0;
  const Structure kept(gst_structure_from_string(
      concat("kept, ", kKeepsField, is_lossless ? "=samples" : "={bands, samples}").c_str(), nullptr));
  caps = gst_caps_make_writable(caps);
  for (guint i = 0; i < gst_caps_get_size(caps); ++i) {
    GstStructure* fields = gst_caps_get_structure(caps, i);
    if (gst_structure_has_field(fields, kDepthField))
      gst_structure_set_value(fields, kKeepsField, gst_structure_get_value(kept.get(), kKeepsField));
  }
  return caps;
}

int choose_fields(const GstVideoInfo& input, const EncodeSettings& coding, uint32_t wanted,
                  const GstCaps* downstream) {
  if (wanted == 1 || GST_VIDEO_INFO_INTERLACE_MODE(&input) != GST_VIDEO_INTERLACE_MODE_INTERLEAVED) return 1;
  const int rows = 2 << GST_VIDEO_FORMAT_INFO_H_SUB(input.finfo, 1);
  if (wanted == 2 && input.height % rows != 0) {
    fail(StatusCode::kBadArgument,
         "to be split into fields, this format needs a height that is a multiple of ", rows, ", not ",
         input.height, "; set fields=1");
  }
  if (wanted == 2) return 2;
  if (input.height % rows != 0 || is_cinema(coding.profile) || coding.container == Container::kFile) return 1;
  bool is_taken = gst_caps_is_any(downstream);
  for (guint i = 0; i < gst_caps_get_size(downstream); ++i) {
    const GstStructure* offer = gst_caps_get_structure(downstream, i);
    is_taken |= gst_structure_has_name(offer, kCodedMediaTypes.at(static_cast<size_t>(coding.container))) &&
                takes_fields(offer);
  }
  return is_taken ? 2 : 1;
}

}  // namespace j2kcuda::gst
