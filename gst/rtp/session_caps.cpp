#include "rtp/session_caps.h"

#include "common/caps/transport_caps.h"

namespace j2kcuda::gst {
namespace {

struct PixelName {
  const char* name;
  const char* sampling;
  Signal signal;
};

// RFC 9828's values of `pixel`.
constexpr PixelName kPixelNames[] = {
    {"rgb444sdr", "RGB", {1, 1, 0, true}},
    {"rgb444wcg", "RGB", {9, 1, 0, true}},
    {"rgb444pq", "RGB", {9, 16, 0, true}},
    {"rgb444hlg", "RGB", {9, 18, 0, true}},
    {"ycbcr420sdr", "YCbCr-4:2:0", {1, 1, 1, false}},
    {"ycbcr422sdr", "YCbCr-4:2:2", {1, 1, 1, false}},
    {"ycbcr422wcg", "YCbCr-4:2:2", {9, 1, 9, false}},
    {"ycbcr422pq", "YCbCr-4:2:2", {9, 16, 9, false}},
    {"ycbcr422hlg", "YCbCr-4:2:2", {9, 18, 9, false}},
};

}  // namespace

Structure session_parameters(rtp::Format format, const FrameDescriber& frames, rtp::Scanning scanning) {
  const GstStructure* picture = gst_caps_get_structure(frames.caps(), 0);
  Structure parameters(gst_structure_new_empty("parameters"));
  const auto set = [&](const char* name, const auto& value) {
    gst_structure_set(parameters.get(), name, G_TYPE_STRING, concat(value).c_str(), nullptr);
  };
  set("width", int_field(picture, "width"));
  set("height", int_field(picture, "height"));
  if (const auto [count, seconds] = frame_rate_of(picture); count > 0) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    set("a-framerate", g_ascii_formatd(text, sizeof text, "%.5g", static_cast<double>(count) / seconds));
  }
  const std::string sampling = string_field(picture, "sampling");
  if (format == rtp::Format::kRfc5371) {
    set("sampling", sampling);
    if (scanning != rtp::Scanning::kProgressive) set("interlace", 1);
    return parameters;
  }
  set("signal", std::array{"prog", "tff", "bff", "psf"}.at(static_cast<size_t>(scanning)));
  const Component& first = frames.size().canvas.components[0];
  if (!first.is_signed && std::ranges::count(std::array{8, 10, 12, 16}, first.depth) > 0)
    set("sample", first.depth);
  std::optional<Signal> signal = frames.known_signal();
  // BT.2020's two codes are for BT.709's curve.
  if (signal && (signal->transfer == 14 || signal->transfer == 15)) signal->transfer = Signal::kTransferBt709;
  for (const PixelName& pixel : kPixelNames) {
    if (sampling == pixel.sampling && signal == pixel.signal) set("pixel", pixel.name);
  }
  return parameters;
}

RtpSession read_session(const GstStructure* caps) {
  RtpSession session{.sampling = string_field(caps, "sampling")};
  if (string_field(caps, "encoding-name") == encoding_name(rtp::Format::kRfc9828))
    session.format = rtp::Format::kRfc9828;
  // A number that is typed into caps is no string.
  if (const GValue* rate = gst_structure_get_value(caps, "a-framerate")) {
    const std::string text = G_VALUE_HOLDS_STRING(rate) ? string_field(caps, "a-framerate")
                                                        : take_string(gst_value_serialize(rate));
    session.rate = rtp::nearest_rate(g_ascii_strtod(text.c_str(), nullptr), 0.0003);
  }
  for (const PixelName& pixel : kPixelNames) {
    if (string_field(caps, "pixel") != pixel.name) continue;
    session.signal = pixel.signal;
    session.sampling = pixel.sampling;
  }
  return session;
}

}  // namespace j2kcuda::gst
