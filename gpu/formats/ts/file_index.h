// Where the times of one programme lie in a file, found from a few of its PCRs.
#pragma once

#include "formats/ts/timeline.h"
#include "io/byte_source.h"

namespace j2kcuda::ts {

// Gives the packets from `offset` on to `take(packet, offset)` until that returns true, or 16 MiB have
// passed. At 800 Mbit/s that is more than lies between two PCRs or two tables.
template <class Take>
void scan_packets(const ByteSource& file, uint64_t offset, Take take) {
  constexpr uint64_t kPieceBytes = 64 << 10;
  const uint64_t end = std::min<uint64_t>(file.size(), offset + (16 << 20));
  PacketFinder finder;
  std::vector<uint8_t> piece;
  bool is_done = false;
  for (uint64_t at = offset; at < end && !is_done; at += piece.size()) {
    piece.resize(std::min(kPieceBytes, end - at));
    file.read(at, piece);
    finder.feed(piece, [&](const Packet& packet, uint64_t place) {
      is_done = is_done || take(packet, offset + place);
    });
  }
}

class FileIndex {
 public:
  struct Place {
    uint64_t offset = 0;
    ClockMark clock;
  };

  // The file must outlive it. `pids` are the streams', with the one that gives the duration first.
  FileIndex(const ByteSource& file, uint16_t pcr_pid, std::span<const uint16_t> pids);

  // False if the file has no PCR or no stamp. Nothing else may then be called.
  [[nodiscard]] bool is_usable() const { return duration_.has_value(); }

  // Times start at the earliest stamp. The last unit is taken to last as long as the one before it.
  [[nodiscard]] Ticks duration() const { return *duration_; }

  // From where to read so as to get all that is shown at that time and later.
  [[nodiscard]] Place place_before(Ticks time) const;

 private:
  struct Sample {
    uint64_t offset;
    Ticks pcr;
    bool is_discontinuous;
  };

  [[nodiscard]] std::optional<Sample> sample_from(uint64_t offset) const;
  void extend_to(const Sample& sample, double usual_pace);
  void find_ends(std::span<const uint16_t> pids);

  const ByteSource& file_;
  const uint16_t pcr_pid_;
  std::vector<Place> places_;
  std::optional<Ticks> duration_;
  int probes_left_ = 1024;
};

}  // namespace j2kcuda::ts
