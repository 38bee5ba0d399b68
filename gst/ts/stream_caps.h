// The caps, the pads and the times of transport streams.
#pragma once

#include "common/handles.h"
#include "formats/ts/packet.h"
#include "runtime/error.h"

namespace j2kcuda::gst {

constexpr const char* kTsCaps = "video/mpegts, systemstream=true, packetsize=188";

// Our typefinder adds this field. decodebin plugs an element only if the caps have all of its template's
// fields, so it leaves other streams to tsdemux.
constexpr const char* kJpeg2000TsCaps = "video/mpegts, systemstream=true, packetsize=188, j2k-video=true";

constexpr int kMostSoundPads = 16;

inline std::string sound_pad_name(int index) { return concat("audio_", index); }

// Nothing for the name of no sound pad.
inline std::optional<int> sound_pad_index(const std::string& name) {
  for (int index = 0; index < kMostSoundPads; ++index) {
    if (name == sound_pad_name(index)) return index;
  }
  return std::nullopt;
}

inline Object<GstPad> pad_named(GstElement* element, const std::string& name) {
  return Object<GstPad>(gst_element_get_static_pad(element, name.c_str()));
}

constexpr int64_t nanoseconds_of(ts::Ticks ticks) { return ticks / 27 * 1000 + ticks % 27 * 1000 / 27; }
constexpr ts::Ticks ticks_of(int64_t nanoseconds) {
  return nanoseconds / 1000 * 27 + (nanoseconds % 1000 * 27 + 500) / 1000;
}

}  // namespace j2kcuda::gst
