// Takes the sections of the programme tables out of their packets (H.222.0 2.4.4).
#pragma once

#include <functional>

#include "formats/ts/packet.h"

namespace j2kcuda::ts {

constexpr uint8_t kPatId = 0;
constexpr uint8_t kPmtId = 2;

// For the packets of one PID.
class SectionAssembler {
 public:
  // Gives each PAT and PMT that is in force and whose lengths add up. Its checksum is still to be tested.
  void add(const Packet& packet, const std::function<void(Bytes)>& emit);

 private:
  void append(Bytes bytes, const std::function<void(Bytes)>& emit);

  std::vector<uint8_t> bytes_;
};

}  // namespace j2kcuda::ts
