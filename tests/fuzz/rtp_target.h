// All that j2krtpdepay reads of RTP payloads, and what j2krtppay reads of a codestream.
#pragma once

#include "formats/rtp/field_pairing.h"
#include "formats/rtp/frame_rate.h"
#include "fuzz/checks.h"
#include "io/byte_reader.h"

namespace j2kcuda::fuzz::rtp_target {

inline void check_cutting(Bytes codestream, rtp::Format format, size_t most_data) {
  size_t sent = 0;
  rtp::packetise(codestream, {.format = format, .most_data = most_data}, [&](const auto&, Bytes data) {
    require(data.data() == &codestream[sent] && !data.empty() && data.size() <= most_data,
            "packets follow each other, and fit");
    sent += data.size();
  });
  require(sent == codestream.size(), "the packets hold all of a codestream");
}

// The first byte chooses the format. Each packet then has a byte each for its length, its marker, and the
// steps of its sequence number and its timestamp.
inline bool run(Bytes bytes) {
  if (bytes.empty()) return false;
  const rtp::Format format = bytes[0] % 2 == 0 ? rtp::Format::kRfc5371 : rtp::Format::kRfc9828;
  rtp::Reassembly reassembly(format);
  rtp::FieldPairing pairing;
  std::vector<uint32_t> stamps;
  size_t given = 0;
  const auto take_frame = [&](const rtp::Frame& frame) {
    const size_t whole = frame.scanning == rtp::Scanning::kProgressive ? 1 : 2;
    require(frame.parts.size() == whole || frame.parts.at(0).is_damaged, "a lone field is flagged");
    require(frame.parts.size() == 1 || frame.parts[0].part != frame.parts[1].part, "a pair's fields differ");
    stamps.push_back(frame.parts[0].timestamp);
    for (const rtp::Codestream& part : frame.parts) {
      given += part.bytes.size();
      if (part.is_damaged) continue;
      require(part.bytes.size() <= bytes.size(), "nothing is made up in a codestream that is not flagged");
      check_cutting(part.bytes, format, 2 + bytes[0] / 2);
    }
  };
  const auto take = [&](rtp::Codestream codestream) { pairing.add(std::move(codestream), take_frame); };
  rtp::Packet packet{.sequence = 0xFFF0, .timestamp = 0xFFFFF000};
  for (ByteReader in(bytes.subspan(1), "input"); in.remaining() >= 4 && given < (4 << 20);) {
    const size_t length = in.u8();
    packet.has_marker = in.u8() % 2 != 0;
    packet.sequence += in.u8();
    packet.timestamp += 100 * static_cast<int8_t>(in.u8());
    const Bytes payload = in.take(std::min(length, in.remaining()));
    const std::vector<uint8_t> alone(payload.begin(), payload.end());
    packet.payload = alone;
    reassembly.add(packet, take);
  }
  reassembly.finish(take);
  pairing.finish(take_frame);
  require(rtp::rate_of_stamps(stamps).second > 0, "a frame rate has a denominator");
  return given < (1 << 18);
}

}  // namespace j2kcuda::fuzz::rtp_target
