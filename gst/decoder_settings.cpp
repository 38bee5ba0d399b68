#include "decoder_settings.h"

namespace j2kcuda::gst {
namespace {

enum Property : guint {
  kBackend = DecoderSettings::kStatsProperty + 1,
  kDeviceId,
  kMaxFramesInFlight,
  kMaxDeviceMemory,
  kMaxPixels,
  kXyzOutput,
  kApplyIcc,
  kReduce,
  kMaxLayers,
  kCropX,
  kCropY,
  kCropWidth,
  kCropHeight,
};

constexpr guint kMostFramesInFlight = 1024;
constexpr guint64 kLeastDeviceMemory = guint64{1} << 20;

constexpr GEnumValue kBackends[] = {
    {static_cast<int>(BackendChoice::kAuto), "The GPU if one is usable, else the CPU with a warning", "auto"},
    {static_cast<int>(BackendChoice::kCuda), "The GPU, or an error", "cuda"},
    {static_cast<int>(BackendChoice::kCpu), "The CPU, which is slow", "cpu"},
    {},
};

// 0 is auto; the others are one more than their XyzOutput.
constexpr GEnumValue kXyzOutputs[] = {
    {0, "Raw if downstream names j2k-components=xyz, else sRGB", "auto"},
    {1, "Unchanged, as X'Y'Z' in the R, G and B channels", "raw"},
    {2, "sRGB", "srgb"},
    {3, "BT.709 primaries for a BT.1886 (gamma 2.4) screen", "bt709"},
    {4, "Display P3", "p3"},
    {},
};

constexpr GParamFlags flags(int mutability) {
  return static_cast<GParamFlags>(G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | mutability);
}
constexpr GParamFlags kInNull = flags(0);
constexpr GParamFlags kInReady = flags(GST_PARAM_MUTABLE_READY);
constexpr GParamFlags kWhilePlaying = flags(GST_PARAM_MUTABLE_PLAYING);

// The properties that are plain unsigned numbers.
template <class Settings>
auto* number_of(Settings& settings, guint id) {
  auto& selection = settings.picture.selection;
  switch (id) {
    case kMaxFramesInFlight: return &settings.max_frames_in_flight;
    case kReduce: return &selection.reduce;
    case kMaxLayers: return &selection.max_layers;
    case kCropX: return &selection.window.x;
    case kCropY: return &selection.window.y;
    case kCropWidth: return &selection.window.width;
    case kCropHeight: return &selection.window.height;
    default: return static_cast<decltype(&selection.reduce)>(nullptr);
  }
}

}  // namespace

void DecoderSettings::install_properties(GObjectClass* klass) {
  const DecoderSettings defaults;
  const auto install = [&](guint id, GParamSpec* spec) { g_object_class_install_property(klass, id, spec); };
  const auto install_number = [&](guint id, const char* name, const char* nick, const char* blurb,
                                  guint most) {
    install(id, g_param_spec_uint(name, nick, blurb, 0, most, 0, kWhilePlaying));
  };
  const GType backends = g_enum_register_static("GstJ2kCudaBackend", kBackends);
  const GType xyz_outputs = g_enum_register_static("GstJ2kCudaXyzOutput", kXyzOutputs);

  install(
      kStatsProperty,
      g_param_spec_boxed("stats", "Statistics", "Counters since the element last started", GST_TYPE_STRUCTURE,
                         static_cast<GParamFlags>(G_PARAM_READABLE | G_PARAM_STATIC_STRINGS)));
  install(kBackend, g_param_spec_enum("backend", "Backend", "Where to decode", backends, 0, kInNull));
  install(kDeviceId,
          g_param_spec_int("cuda-device-id", "CUDA device",
                           "The GPU to use (-1: that of the pipeline's CUDA context, or else the first)", -1,
                           G_MAXINT, defaults.device_id, kInNull));
  install_number(kMaxFramesInFlight, "max-frames-in-flight", "Frames in flight",
                 "The most frames being decoded or waiting to leave (0: chosen from their size)",
                 kMostFramesInFlight);
  install(
      kMaxDeviceMemory,
      g_param_spec_uint64("max-device-memory", "Working memory",
                          "Cap on working memory in bytes, output buffers not included; nothing is reserved",
                          kLeastDeviceMemory, G_MAXUINT64, defaults.max_device_memory, kInReady));
  install(kMaxPixels,
          g_param_spec_uint64("max-pixels", "Largest picture", "Pictures with more pixels are refused", 1,
                              limits::kMaxPixels, defaults.max_pixels, kWhilePlaying));
  install(kXyzOutput, g_param_spec_enum("xyz-output", "X'Y'Z' output", "What becomes of cinema X'Y'Z'",
                                        xyz_outputs, 0, kWhilePlaying));
  install(kApplyIcc, g_param_spec_boolean("apply-icc", "Apply ICC profiles",
                                          "Convert pictures that have an ICC profile to sRGB",
                                          defaults.picture.apply_icc, kWhilePlaying));
  install_number(kReduce, "reduce", "Reduce",
                 "Resolution levels to discard; each halves the width and height", kMaxLevels);
  install_number(kMaxLayers, "max-layers", "Layers", "Quality layers to decode (0: all)", G_MAXUINT16);
  install_number(kCropX, "crop-x", "Crop x", "Left edge of the window, in full-size pixels", G_MAXINT);
  install_number(kCropY, "crop-y", "Crop y", "Top edge of the window, in full-size pixels", G_MAXINT);
  install_number(kCropWidth, "crop-width", "Crop width",
                 "Width of the window, in full-size pixels (0: to the right edge)", G_MAXINT);
  install_number(kCropHeight, "crop-height", "Crop height",
                 "Height of the window, in full-size pixels (0: to the bottom edge)", G_MAXINT);
}

bool DecoderSettings::set(guint id, const GValue* value) {
  switch (id) {
    case kBackend: backend = static_cast<BackendChoice>(g_value_get_enum(value)); return true;
    case kDeviceId: device_id = g_value_get_int(value); return true;
    case kMaxDeviceMemory: max_device_memory = g_value_get_uint64(value); return true;
    case kMaxPixels: max_pixels = g_value_get_uint64(value); return true;
    case kApplyIcc: picture.apply_icc = g_value_get_boolean(value); return true;
    case kXyzOutput:
      picture.xyz.reset();
      if (g_value_get_enum(value) != 0) picture.xyz = static_cast<XyzOutput>(g_value_get_enum(value) - 1);
      return true;
    default: break;
  }
  uint32_t* number = number_of(*this, id);
  if (number != nullptr) *number = g_value_get_uint(value);
  return number != nullptr;
}

bool DecoderSettings::get(guint id, GValue* value) const {
  switch (id) {
    case kBackend: g_value_set_enum(value, static_cast<int>(backend)); return true;
    case kDeviceId: g_value_set_int(value, device_id); return true;
    case kMaxDeviceMemory: g_value_set_uint64(value, max_device_memory); return true;
    case kMaxPixels: g_value_set_uint64(value, max_pixels); return true;
    case kApplyIcc: g_value_set_boolean(value, picture.apply_icc); return true;
    case kXyzOutput:
      g_value_set_enum(value, picture.xyz ? static_cast<int>(*picture.xyz) + 1 : 0);
      return true;
    default: break;
  }
  const uint32_t* number = number_of(*this, id);
  if (number != nullptr) g_value_set_uint(value, *number);
  return number != nullptr;
}

}  // namespace j2kcuda::gst
