// Sends one frame period of j2ktsmux's stream at a time.
#pragma once

#include "common/element/packet_pacer.h"
#include "ts/mux_inputs.h"
#include "ts/tables.h"

namespace j2kcuda::gst {

struct TsMuxSettings {
  uint32_t bitrate = 0;  // In kbit/s.
  int programme_number = 1;
};

struct TsSlot {
  ts::Ticks start = 0;
  ts::Ticks end = 0;
  bool is_jump = false;  // It does not follow the one before.
  ts::VideoFormat format;
  std::optional<TsFrame> frame;
  std::map<uint16_t, std::vector<SoundPiece>> sound;  // By PID, with every track.
};

class TsSender {
 public:
  TsSender(GstElement* element, GstPad* source, const TsMuxSettings& settings);

  // Throws if the bit rate is too low.
  GstFlowReturn send(const TsSlot& slot);

 private:
  void open_stream();
  void update_tables(const TsSlot& slot);
  void add_datagram(Bytes datagram, ts::Ticks time);

  GstElement* const element_;
  GstPad* const source_;
  const TsMuxSettings settings_;
  const uint64_t bit_rate_;
  PacketPacer pacer_;
  ts::Multiplexer multiplexer_;
  std::optional<TsTables> tables_;
  unsigned version_ = 0;
  ts::Ticks delay_ = 0;  // From the clock to the stamps.
};

}  // namespace j2kcuda::gst
