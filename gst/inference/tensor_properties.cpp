#include "inference/tensor_properties.h"

#include <cmath>

#include "inference/tensor_format.h"
#include "inference/tensor_meta.h"
#include "runtime/error.h"

namespace j2kcuda::gst {
namespace {

template <class Enum>
constexpr GEnumValue choice(Enum value, const char* description, const char* name) {
  return {static_cast<int>(value), description, name};
}

constexpr GEnumValue type_choice(TensorType type, const char* description) {
  return choice(type, description, kTensorTypeNames[static_cast<size_t>(type)]);
}

constexpr GEnumValue kLayouts[] = {
    choice(TensorLayout::kNchw, "A plane for each channel", "nchw"),
    choice(TensorLayout::kNhwc, "Each pixel's channels side by side", "nhwc"),
    {},
};

constexpr GEnumValue kTypes[] = {
    type_choice(TensorType::kFloat32, "Single precision"),
    type_choice(TensorType::kFloat16, "Half precision"),
    type_choice(TensorType::kBfloat16, "The top half of single precision"),
    type_choice(TensorType::kUint8, "Unsigned, 8 bits"),
    type_choice(TensorType::kUint16, "Unsigned, 16 bits"),
    type_choice(TensorType::kInt16, "Signed, 16 bits"),
    type_choice(TensorType::kInt32, "Signed, 32 bits"),
    {},
};

constexpr GEnumValue kColours[] = {
    choice(TensorColours::kRgb, "Red, green, blue", "rgb"),
    choice(TensorColours::kBgr, "Blue, green, red", "bgr"),
    choice(TensorColours::kRgba, "Red, green, blue, alpha", "rgba"),
    choice(TensorColours::kGrey, "Luma", "gray"),
    {},
};

constexpr GEnumValue kNormalisations[] = {
    choice(Normalisation::kAuto, "As the other properties imply; else unit for floats and none for integers",
           "auto"),
    choice(Normalisation::kNone, "Sample values, scaled down if an integer type cannot hold them", "none"),
    choice(Normalisation::kUnit, "From 0 to 1", "unit"),
    choice(Normalisation::kMeanStd, "From 0 to 1, less mean, over std", "mean-std"),
    {},
};

constexpr GEnumValue kInterpolations[] = {
    choice(Interpolation::kNearest, "The nearest pixel", "nearest"),
    choice(Interpolation::kBilinear, "The four nearest pixels", "bilinear"),
    choice(Interpolation::kAntialias, "Bilinear, widened to cover every pixel when shrinking", "antialias"),
    {},
};

// DeepStream's configurations separate their values by semicolons.
std::vector<double> parse_list(const char* name, const std::string& text) {
  std::vector<double> values;
  const std::unique_ptr<gchar*, Releaser<g_strfreev>> words(g_strsplit_set(text.c_str(), ",;", -1));
  for (gchar** word = words.get(); *word != nullptr; ++word) {
    if (*g_strstrip(*word) == '\0' && word[1] == nullptr) break;
    gchar* end = nullptr;
    values.push_back(g_ascii_strtod(*word, &end));
    if (end == *word || *end != '\0' || !std::isfinite(values.back()))
      fail(StatusCode::kBadArgument, name, " must be numbers with commas between them, not \"", text, "\"");
  }
  return values;
}

}  // namespace

TensorProperties TensorProperties::resolved() const {
  TensorProperties result = *this;
  result.tensor.mean = parse_list("mean", mean);
  result.tensor.deviation = parse_list("std", deviation);
  result.tensor.offsets = parse_list("offsets", offsets);
  result.tensor.check();
  if (!attaches_tensors) return result;
  if (!has_tensor_meta())
    fail(StatusCode::kBadArgument,
         "attach-tensors needs a build for GStreamer 1.26 or later, with its analytics library");
  if (batch_size != 1 || keeps_frames || tensor_id.empty())
    fail(StatusCode::kBadArgument,
         "attach-tensors gives each frame its own tensor, so it needs batch-size=1, keep-frames=false and a "
         "tensor-id");
  return result;
}

void TensorProperties::add_properties(PropertyTable<TensorProperties>& table) {
  constexpr Mutable kReady = Mutable::kInReady;
  table.add_enum({"layout", "Layout", "The order of the tensor's dimensions", kReady},
                 J2K_FIELD(tensor.layout), "GstJ2kCudaTensorLayout", kLayouts);
  table.add_enum({"dtype", "Type", "The type of the tensor's values", kReady}, J2K_FIELD(tensor.type),
                 "GstJ2kCudaTensorType", kTypes);
  table.add_enum({"color-format", "Colour format", "The tensor's channels", kReady},
                 J2K_FIELD(tensor.colours), "GstJ2kCudaTensorColours", kColours);
  table.add({"keep-colorimetry", "Keep colorimetry",
             "Keep the source's primaries and transfer; else HDR and wide gamuts become sRGB", kReady},
            J2K_FIELD(tensor.keeps_colorimetry));
  table.add_enum({"normalize", "Normalisation", "How samples become the tensor's values", kReady},
                 J2K_FIELD(tensor.normalisation), "GstJ2kCudaNormalisation", kNormalisations);
  table.add(
      {"mean", "Mean", "For mean-std: a value from 0 to 1 for each channel, with commas between", kReady},
      J2K_FIELD(mean));
  table.add(
      {"std", "Standard deviation", "For mean-std: a divisor for each channel, with commas between", kReady},
      J2K_FIELD(deviation));
  table.add({"net-scale-factor", "Scale factor",
             "As nvinfer's: it multiplies the sample, from 0 to 255, less its offset (0: not used)", kReady},
            J2K_FIELD(tensor.net_scale_factor), 0, G_MAXFLOAT);
  table.add({"offsets", "Offsets", "As nvinfer's: a value from 0 to 255 for each channel", kReady},
            J2K_FIELD(offsets));
  table.add({"width", "Width", "The tensor's width (0: the picture's, after the crop)", kReady},
            J2K_FIELD(tensor.width), 0, kMaxTensorSide);
  table.add({"height", "Height", "The tensor's height (0: the picture's, after the crop)", kReady},
            J2K_FIELD(tensor.height), 0, kMaxTensorSide);
  table.add({"crop-x", "Crop x", "Left edge of the crop, in full-size pixels", kReady},
            J2K_FIELD(tensor.crop.x), 0, G_MAXINT);
  table.add({"crop-y", "Crop y", "Top edge of the crop, in full-size pixels", kReady},
            J2K_FIELD(tensor.crop.y), 0, G_MAXINT);
  table.add(
      {"crop-width", "Crop width", "Width of the crop, in full-size pixels (0: to the right edge)", kReady},
      J2K_FIELD(tensor.crop.width), 0, G_MAXINT);
  table.add({"crop-height", "Crop height", "Height of the crop, in full-size pixels (0: to the bottom edge)",
             kReady},
            J2K_FIELD(tensor.crop.height), 0, G_MAXINT);
  table.add_enum({"interpolation", "Interpolation", "How pictures are resized", kReady},
                 J2K_FIELD(tensor.interpolation), "GstJ2kCudaInterpolation", kInterpolations);
  table.add({"maintain-aspect-ratio", "Keep proportions", "Scale both axes alike, and pad the rest", kReady},
            J2K_FIELD(tensor.maintain_aspect_ratio));
  table.add(
      {"symmetric-padding", "Symmetric padding", "Centre the picture; else pad only right and below", kReady},
      J2K_FIELD(tensor.symmetric_padding));
  table.add(
      {"pad-value", "Padding", "The padding's grey, from 0 to 255, normalised as the picture is", kReady},
      J2K_FIELD(tensor.pad_value), 0, 255);
  table.add({"batch-size", "Batch size", "Pictures in a tensor", kReady}, J2K_FIELD(batch_size), 1, 4096);
  table.add({"batch-timeout", "Batch timeout",
             "Nanoseconds after its first picture at which a batch leaves, full or not (0: never)", kReady},
            J2K_FIELD(batch_timeout), 0, 3600 * GST_SECOND);
  table.add({"keep-frames", "Keep frames", "Let each item of a batch hold its source frame", kReady},
            J2K_FIELD(keeps_frames));
  table.add(
      {"attach-tensors", "Attach tensors",
       "Pass the video on, with each frame's tensor as a GstTensorMeta (GStreamer 1.26 and later)", kReady},
      J2K_FIELD(attaches_tensors));
  table.add({"tensor-id", "Tensor id", "The id of an attached tensor", kReady}, J2K_FIELD(tensor_id));
}

}  // namespace j2kcuda::gst
