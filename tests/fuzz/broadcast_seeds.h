// The first inputs of the targets ts and rtp, made by our own multiplexer and packetiser.
#pragma once

#include "formats/rtp/payload.h"
#include "formats/ts/pes.h"
#include "formats/ts/sound.h"
#include "ts/tables.h"

namespace j2kcuda::fuzz {

inline std::vector<std::vector<uint8_t>> ts_seeds(Bytes codestream) {
  const ts::VideoFormat formats[] = {
      {.frames = 25, .seconds = 1, .signal = Signal{1, 1, 1, false}},
      {.frames = 30000, .seconds = 1001, .is_interlaced = true, .is_bottom_first = true},
      {.frames = 50,
       .seconds = 1,
       .signal = Signal{9, 18, 9, false},
       .stripes = 2,
       .mastering = ts::Mastering{}},
  };
  std::vector<std::vector<uint8_t>> seeds;
  for (int kind = 0; kind < 6; ++kind) {
    const ts::VideoFormat& format = formats[kind % 3];
    std::vector<uint8_t>& seed =
        seeds.emplace_back(std::vector<uint8_t>{static_cast<uint8_t>(kind / 3 * 4), 40});
    ts::Multiplexer multiplexer(
        0, [&](Bytes bytes, ts::Ticks) { seed.insert(seed.end(), bytes.begin(), bytes.end()); });
    gst::set_tables({1, format, {gst::kFirstSoundPid}}, 0, multiplexer);
    const std::vector<Bytes> parts(kind % 3 == 0 ? 1 : 2, codestream);
    for (int frame = 0; frame < 2; ++frame) {
      const ts::Ticks time = (frame - kind / 3) * 20 * ts::kMillisecond;
      const auto header =
          kind == 3 ? std::vector<uint8_t>() : ts::write_access_unit_header(format, {1, 2, 3, 4}, parts);
      const auto sound = ts::write_sound({2 + kind / 3 * 2, 16 + kind % 3 * 4}, codestream.first(48), 0);
      const auto video_start = ts::write_pes_header(time, 0);
      const auto sound_start = ts::write_pes_header(time, sound.size());
      ts::Payload video{gst::kVideoPid, {video_start, header}};
      video.pieces.insert(video.pieces.end(), parts.begin(), parts.end());
      multiplexer.send_slot(time, time + 20 * ts::kMillisecond,
                            {video, {gst::kFirstSoundPid, {sound_start, sound}}});
    }
  }
  return seeds;
}

inline std::vector<std::vector<uint8_t>> rtp_seeds(Bytes codestream) {
  std::vector<std::vector<uint8_t>> seeds;
  for (const rtp::Format format : {rtp::Format::kRfc5371, rtp::Format::kRfc9828}) {
    for (const int first : {0, 1, 3, 5}) {
      std::vector<uint8_t>& seed = seeds.emplace_back(1, static_cast<uint8_t>(60 + static_cast<int>(format)));
      for (int i = 0; i < 4; ++i) {
        const auto part = static_cast<rtp::Part>(first == 0 ? 0 : first + i % 2);
        rtp::packetise(
            codestream, {format, part, Signal{}, 100}, [&](const rtp::PayloadHeader& header, Bytes data) {
              const bool is_later = data.begin() == codestream.begin() && (first < 3 || i % 2 == 0);
              seed.insert(seed.end(),
                          {static_cast<uint8_t>(header.size() + data.size()), data.end() == codestream.end(),
                           1, static_cast<uint8_t>(is_later ? 18 : 0)});
              seed.insert(seed.end(), header.begin(), header.end());
              seed.insert(seed.end(), data.begin(), data.end());
            });
      }
    }
  }
  return seeds;
}

}  // namespace j2kcuda::fuzz
