// The PAT and the PMT of the one programme that j2ktsmux sends.
#pragma once

#include "formats/ts/multiplexer.h"
#include "formats/ts/video.h"

namespace j2kcuda::gst {

constexpr uint16_t kPmtPid = 0x20;
constexpr uint16_t kVideoPid = 0x101;
constexpr uint16_t kFirstSoundPid = 0x110;

struct TsTables {
  int programme_number = 1;
  ts::VideoFormat video;
  std::vector<uint16_t> sound_pids;

  bool operator==(const TsTables&) const = default;
};

// A receiver reads the PMT again only if its version has changed.
void set_tables(const TsTables& tables, unsigned version, ts::Multiplexer& multiplexer);

}  // namespace j2kcuda::gst
