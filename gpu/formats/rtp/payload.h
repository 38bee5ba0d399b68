// The payload headers of JPEG 2000 in RTP, by RFC 5371 and by RFC 9828, and how a codestream is cut for each.
#pragma once

#include <array>
#include <functional>
#include <optional>

#include "tables/picture.h"

namespace j2kcuda::rtp {

enum class Format { kRfc5371, kRfc9828 };

constexpr int kClockRate = 90'000;
constexpr size_t kHeaderBytes = 8;

// What a codestream is of its frame. The first seven are RFC 9828's numbers. RFC 5371 knows only which lines
// a field has, and not whether it is the earlier one.
enum class Part {
  kFrame,
  kTopFirst,
  kBottomSecond,
  kBottomFirst,
  kTopSecond,
  kFirstSegment,
  kSecondSegment,
  kOddField,
  kEvenField,
};

struct Payload {
  Part part = Part::kFrame;
  bool starts_codestream = false;
  uint32_t offset = 0;           // RFC 5371: in the codestream, modulo 2^24.
  uint8_t sequence_high = 0;     // RFC 9828: the bits above RTP's 16.
  std::optional<Signal> signal;  // RFC 9828.
  bool repeats_blocks = false;   // RFC 9828: an empty code-block stands for that of an earlier frame.
  Bytes data;
};

// Nothing for a payload that is too short, or of a type that is to be discarded.
std::optional<Payload> read_payload(Format format, Bytes bytes);

struct Packetising {
  Format format = Format::kRfc5371;
  Part part = Part::kFrame;  // One of RFC 9828's.
  std::optional<Signal> signal;
  size_t most_data = 0;   // In a packet, after the payload header. At least 2.
  uint32_t sequence = 0;  // Of the first packet.
};

using PayloadHeader = std::array<uint8_t, kHeaderBytes>;

// Gives each packet's header and data in turn.
void packetise(Bytes codestream, const Packetising& how,
               const std::function<void(const PayloadHeader&, Bytes data)>& emit);

}  // namespace j2kcuda::rtp
