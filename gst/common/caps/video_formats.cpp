#include "common/caps/video_formats.h"

#include <algorithm>

#include "common/memory/cuda_bridge.h"
#include "common/memory/deepstream.h"

namespace j2kcuda::gst {
namespace {

// By name, since not every version of GStreamer has all of them.
constexpr const char* kFormatNames[] = {
    "RGB",       "BGR",       "GBR",       "RGBP",      "RGBx",      "BGRx",      "RGBA",       "BGRA",
    "GBRA",      "GBR_10LE",  "GBR_12LE",  "GBR_16LE",  "GBRA_10LE", "GBRA_12LE", "RGB10A2_LE", "RGBA64_LE",
    "I420",      "NV12",      "Y42B",      "Y444",      "A420",      "AYUV",      "I420_10LE",  "P010_10LE",
    "I422_10LE", "Y444_10LE", "A420_10LE", "A422_10LE", "A444_10LE", "I420_12LE", "I422_12LE",  "Y444_12LE",
    "P016_LE",   "Y444_16LE", "AYUV64",    "GRAY8",     "GRAY16_LE",
};

void append_caps(GstCaps* caps, const std::vector<GstVideoFormat>& formats, const std::string& more_fields,
                 const std::string& feature, bool (*holds)(GstVideoFormat)) {
  std::string list;
  for (const GstVideoFormat format : formats) {
    if (!holds(format)) continue;
    list += std::string(list.empty() ? "" : ", ") + gst_video_format_to_string(format);
  }
  if (list.empty()) return;
  const std::string text =
      "video/x-raw" + (feature.empty() ? "" : "(" + feature + ")") + ", format={" + list +
      "}, width=" GST_VIDEO_SIZE_RANGE ", height=" GST_VIDEO_SIZE_RANGE ", framerate=" GST_VIDEO_FPS_RANGE +
      more_fields;
  gst_caps_append(caps, gst_caps_from_string(text.c_str()));
}

}  // namespace

const std::vector<GstVideoFormat>& video_formats() {
  static const std::vector<GstVideoFormat> formats = [] {
    std::vector<GstVideoFormat> known;
    for (const char* name : kFormatNames) known.push_back(gst_video_format_from_string(name));
    std::erase(known, GST_VIDEO_FORMAT_UNKNOWN);
    return known;
  }();
  return formats;
}

Mini<GstCaps> raw_video_caps(const std::vector<GstVideoFormat>& formats, const std::string& more_fields) {
  Mini<GstCaps> caps(gst_caps_new_empty());
  append_caps(caps.get(), formats, more_fields, kCudaMemoryFeature, cuda_memory_holds);
  append_caps(caps.get(), formats, more_fields, kNvmmFeature, nvmm_holds);
  append_caps(caps.get(), formats, more_fields, "", [](GstVideoFormat) { return true; });
  return caps;
}

PixelFormat describe_format(GstVideoFormat format) {
  const GstVideoFormatInfo& info = *gst_video_format_get_info(format);
  if (format == GST_VIDEO_FORMAT_RGB10A2_LE) {
    return {ColourModel::kRgb,
            {},
            4,
            {{0, 0, 4, 10, 0}, {0, 0, 4, 10, 10}, {0, 0, 4, 10, 20}},
            SamplePlace{0, 0, 4, 2, 30}};
  }
  const auto place = [&](int c) {
    return SamplePlace{static_cast<int>(info.plane[c]),
                       static_cast<int>(info.poffset[c]),
                       info.pixel_stride[c],
                       static_cast<int>(info.depth[c]),
                       static_cast<int>(info.shift[c]),
                       1 << info.w_sub[c],
                       1 << info.h_sub[c]};
  };
  PixelFormat described;
  described.model = GST_VIDEO_FORMAT_INFO_IS_GRAY(&info)  ? ColourModel::kGrey
                    : GST_VIDEO_FORMAT_INFO_IS_RGB(&info) ? ColourModel::kRgb
                                                          : ColourModel::kYcbcr;
  described.bytes = info.depth[0] > 8 ? 2 : 1;
  for (int c = 0; c < (described.model == ColourModel::kGrey ? 1 : 3); ++c)
    described.colours.push_back(place(c));
  // GStreamer 1.22 says that Cr follows Cb by one byte even where a sample has two.
  if (info.n_planes == 2) described.colours[2].offset = described.bytes;
  if (GST_VIDEO_FORMAT_INFO_HAS_ALPHA(&info)) described.alpha = place(3);
  if (format == GST_VIDEO_FORMAT_RGBx || format == GST_VIDEO_FORMAT_BGRx) {
    described.alpha = {0, 3, 4};
    described.alpha_is_padding = true;
  }
  return described;
}

PixelFormat describe_carrier(GstVideoFormat format, ColourModel model, int depth) {
  PixelFormat carrier = describe_format(format);
  carrier.model = model == ColourModel::kXyz ? ColourModel::kRgb : model;
  for (SamplePlace& place : carrier.colours) {
    place.depth = depth;
    place.shift = 16 - depth;
  }
  if (carrier.alpha) {
    carrier.alpha->depth = depth;
    carrier.alpha->shift = 16 - depth;
  }
  return carrier;
}

const char* components_name(ColourModel model) {
  switch (model) {
    case ColourModel::kGrey: return "gray";
    case ColourModel::kYcbcr: return "ycbcr";
    case ColourModel::kXyz: return "xyz";
    default: return "rgb";
  }
}

std::string colorimetry_name(const Signal& signal) {
  const auto number = [](const auto& codes, int code, auto from_iso) {
    using Number = decltype(from_iso(0));
    return code < Signal::kFirstOwnCode ? from_iso(code)
                                        : static_cast<Number>(std::ranges::find(codes, code) - codes.begin());
  };
  const GstVideoColorimetry colorimetry{
      signal.full_range ? GST_VIDEO_COLOR_RANGE_0_255 : GST_VIDEO_COLOR_RANGE_16_235,
      gst_video_color_matrix_from_iso(signal.matrix),
      number(kTransferByNumber, signal.transfer, gst_video_transfer_function_from_iso),
      number(kPrimariesByNumber, signal.primaries, gst_video_color_primaries_from_iso)};
  return take_string(gst_video_colorimetry_to_string(&colorimetry));
}

Signal signal_of(const GstVideoColorimetry& colorimetry) {
  return numbered_colorimetry(
             {colorimetry.range, colorimetry.matrix, colorimetry.transfer, colorimetry.primaries})
      .value_or(Signal());
}

std::string siting_name(const Siting& siting) {
  if (siting.is_cosited_across) return siting.is_cosited_down ? "cosited" : "mpeg2";
  return siting.is_cosited_down ? "v-cosited" : "jpeg";
}

Siting siting_of(GstVideoChromaSite site) {
  return {(site & GST_VIDEO_CHROMA_SITE_H_COSITED) != 0, (site & GST_VIDEO_CHROMA_SITE_V_COSITED) != 0};
}

std::optional<Siting> read_siting(const GstStructure* caps) {
  const std::string name = string_field(caps, "chroma-site");
  const GstVideoChromaSite site =
      name.empty() ? GST_VIDEO_CHROMA_SITE_UNKNOWN : gst_video_chroma_site_from_string(name.c_str());
  return site == GST_VIDEO_CHROMA_SITE_UNKNOWN ? std::nullopt : std::optional(siting_of(site));
}

// Nobody has seen what the content has beyond the mastering display. A peak below SDR's is a writer's
// mistake.
double read_peak_luminance(const GstStructure* caps) {
  GstVideoMasteringDisplayInfo display;
  GstVideoContentLightLevel level;
  const std::string mastering = string_field(caps, kMasteringField);
  const std::string light = string_field(caps, kLightLevelField);
  const bool has_display =
      !mastering.empty() && gst_video_mastering_display_info_from_string(&display, mastering.c_str());
  const bool has_level = !light.empty() && gst_video_content_light_level_from_string(&level, light.c_str());
  return peak_luminance(has_display ? display.max_display_mastering_luminance / 10000.0 : 0,
                        has_level ? level.max_content_light_level : 0);
}

ColourHint read_colour_hint(const GstStructure* caps) {
  if (caps == nullptr) return {};
  const std::string colorimetry = string_field(caps, "colorimetry");
  const std::string space = string_field(caps, "colorspace");
  const std::string sampling = string_field(caps, "sampling");
  const std::string components = string_field(caps, kComponentsField);
  int frames = 0;
  int seconds = 1;
  gst_structure_get_fraction(caps, "framerate", &frames, &seconds);
  // qtdemux gives these. It calls all tagged video limited range, and has no rate for a single frame.
  const bool is_quicktime = gst_structure_has_name(caps, "image/x-j2c") &&
                            !gst_structure_has_field(caps, "parsed") &&
                            gst_structure_has_field(caps, "fields");
  ColourHint hint{.signal = parse_colorimetry(colorimetry),
                  .siting = read_siting(caps),
                  .is_bgr = sampling.starts_with("BGR"),
                  // Numbered files are stills, at whatever rate they are played.
                  .is_video = is_quicktime || (frames > 0 && !gst_structure_has_name(caps, "image/jp2")),
                  .may_hide_full_range = is_quicktime,
                  .is_assumed = !colorimetry.empty() && colorimetry == string_field(caps, kAssumedField),
                  .peak_luminance = read_peak_luminance(caps)};
  if (space == "sRGB" || components == "rgb" || sampling.starts_with("RGB") || hint.is_bgr)
    hint.model = ColourModel::kRgb;
  if (space == "sYUV" || components == "ycbcr" || sampling.starts_with("YCbCr"))
    hint.model = ColourModel::kYcbcr;
  if (space == "XYZ" || components == "xyz") hint.model = ColourModel::kXyz;
  return hint;
}

}  // namespace j2kcuda::gst
