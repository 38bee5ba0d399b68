// Translates between GStreamer's description of raw video and the core's.
#pragma once

#include <vector>

#include "common/handles.h"
#include "formats/j2k/colour/colorimetry_names.h"
#include "formats/j2k/colour/colour_description.h"
#include "stages/image/pixel_format.h"

namespace j2kcuda::gst {

// The caps fields with which our elements pass, in Y444_16LE planes, what CUDAMemory has no format for.
constexpr const char* kComponentsField = "j2k-components";
constexpr const char* kDepthField = "j2k-depth";
constexpr GstVideoFormat kCarrierFormat = GST_VIDEO_FORMAT_Y444_16LE;
constexpr GstVideoFormat kSubsampledCarrierFormat = GST_VIDEO_FORMAT_P016_LE;  // For YCbCr only.
constexpr bool is_carrier(GstVideoFormat format) {
  return format == kCarrierFormat || format == kSubsampledCarrierFormat;
}

// Our encoder names this, to ask for every band as it is coded: "samples" if it is lossless, and else "bands"
// too. It then gets the next two where they apply, and pictures with alpha may come in the third carrier.
constexpr const char* kKeepsField = "j2k-keeps";
constexpr const char* kSignedField = "j2k-signed";  // The samples were raised by half their range.
constexpr const char* kIccField = "j2k-icc-profile";
constexpr GstVideoFormat kAlphaCarrierFormat = GST_VIDEO_FORMAT_RGBA64_LE;

// Our parser and demuxer repeat in it a colorimetry that they only assumed, so that the decoder can say so.
constexpr const char* kAssumedField = "j2k-assumed-colorimetry";

// GStreamer's fields for HDR data.
constexpr const char* kMasteringField = "mastering-display-info";
constexpr const char* kLightLevelField = "content-light-level";

// The formats that can be written; among equals the earlier is preferred.
const std::vector<GstVideoFormat>& video_formats();

// All of them in system memory, after those that CUDAMemory and NVMM can hold.
Mini<GstCaps> raw_video_caps(const std::vector<GstVideoFormat>& formats, const std::string& more_fields = "");

// Its signal is left for the caller to set.
PixelFormat describe_format(GstVideoFormat format);

// The carrier: the model's channels in plane order, each value in the top `depth` bits of its word.
PixelFormat describe_carrier(GstVideoFormat format, ColourModel model, int depth);

// The value of kComponentsField.
const char* components_name(ColourModel model);

std::string colorimetry_name(const Signal& signal);
Signal signal_of(const GstVideoColorimetry& colorimetry);

std::string siting_name(const Siting& siting);
Siting siting_of(GstVideoChromaSite site);
// Nothing if the caps have no `chroma-site`.
std::optional<Siting> read_siting(const GstStructure* caps);

// In cd/m2, by the caps' HDR data; 0 if they have none.
double read_peak_luminance(const GstStructure* caps);

// What the caps of compressed frames say of their colour.
ColourHint read_colour_hint(const GstStructure* caps);

}  // namespace j2kcuda::gst
