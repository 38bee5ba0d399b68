// All that j2ktsdemux reads of a transport stream: packets, tables, frames, sound, and a file's index.
#pragma once

#include "formats/j2k/outline.h"
#include "formats/ts/file_index.h"
#include "formats/ts/sound.h"
#include "fuzz/checks.h"
#include "ts/file_survey.h"
#include "ts/programme_reader.h"

namespace j2kcuda::fuzz::ts_target {

// No search finds a checksum, so that of each section which starts and ends in one packet is made right.
inline void mend_checksums(std::vector<uint8_t>& stream) {
  for (size_t at = 0; at + ts::kPacketBytes <= stream.size(); at += ts::kPacketBytes) {
    const std::span packet = std::span(stream).subspan(at, ts::kPacketBytes);
    const size_t end = 8 + (big_endian_16(&packet[6]) & 0xFFF);
    if (packet[4] != 0 || packet[5] > ts::kPmtId || packet[6] < 0x80 || end < 12 || end > packet.size())
      continue;
    uint32_t sum = UINT32_MAX;
    for (const uint8_t byte : packet.subspan(5, end - 9)) {
      sum ^= uint32_t{byte} << 24;
      for (int bit = 0; bit < 8; ++bit) sum = sum << 1 ^ (sum >> 31 != 0 ? 0x04C11DB7 : 0);
    }
    for (int i = 0; i < 4; ++i) packet[end - 4 + i] = static_cast<uint8_t>(sum >> (24 - 8 * i));
  }
}

inline void check_frame(Bytes payload, const ts::VideoFormat& described) {
  const ts::AccessUnit frame = ts::read_access_unit(payload, described);
  size_t bytes = 0;
  for (const Bytes codestream : frame.codestreams) {
    require(!frame.is_whole || is_whole_codestream(codestream), "a whole frame has whole codestreams");
    bytes += codestream.size();
  }
  require(bytes <= payload.size(), "a frame is no larger than its packet");
}

inline void check_sound(Bytes payload) {
  attempt([&] {
    const ts::Sound sound = ts::read_sound(payload);
    if (sound.samples.size() > ts::kMostSamples) return;
    require(ts::read_sound(ts::write_sound(sound.format, sound.samples, 0)).samples == sound.samples,
            "sound comes back as it was written");
  });
}

// The first byte chooses the programme and whether the stream is live, and the second the pieces' size.
inline bool run(Bytes bytes) {
  Input<std::array<uint8_t, 2>> input(bytes);
  if (input.data.empty()) return false;
  mend_checksums(input.data);
  gst::ProgrammeReader reader(input.choices[0] % 4 - 1, [&](int track, const ts::Unit& unit, auto) {
    if (track != gst::ProgrammeReader::kVideoTrack) return check_sound(unit.payload());
    check_frame(unit.payload(), reader.programme().video);
  });
  const size_t piece = 1 + 8 * size_t{input.choices[1]};
  for (size_t at = 0; at < input.data.size(); at += piece) {
    reader.feed(Bytes(input.data).subspan(at, std::min(piece, input.data.size() - at)),
                (input.choices[0] & 4) != 0 ? std::optional<ts::Ticks>(at * 10'000) : std::nullopt);
  }
  reader.finish();
  const CheckedSource file(input.data);
  const ts::FileIndex index(file, gst::survey_ts_file(file, input.choices[0] % 4 - 1).parts);
  if (index.is_usable())
    require(index.place_before(index.duration()).offset < file.size(), "a seek lands within the file");
  return true;
}

}  // namespace j2kcuda::fuzz::ts_target
