// The caps and the times of transport streams.
#pragma once

#include "formats/ts/packet.h"

namespace j2kcuda::gst {

constexpr const char* kTsCaps = "video/mpegts, systemstream=true, packetsize=188";

// Our typefinder adds this field. decodebin plugs an element only if the caps have all of its template's
// fields, so it leaves other streams to tsdemux.
constexpr const char* kJpeg2000TsCaps = "video/mpegts, systemstream=true, packetsize=188, j2k-video=true";

constexpr int64_t nanoseconds_of(ts::Ticks ticks) { return ticks / 27 * 1000 + ticks % 27 * 1000 / 27; }
constexpr ts::Ticks ticks_of(int64_t nanoseconds) {
  return nanoseconds / 1000 * 27 + (nanoseconds % 1000 * 27 + 500) / 1000;
}

}  // namespace j2kcuda::gst
