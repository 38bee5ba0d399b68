// Where the times of one programme lie in a file, found from a few of its PCRs.
#pragma once

#include <set>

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

// The programme's streams, from an offset at which its tables were seen.
struct FilePart {
  uint64_t offset = 0;
  uint16_t pcr_pid = kNullPid;
  std::optional<uint16_t> video_pid;
  std::vector<uint16_t> sound_pids;
};

class FileIndex {
 public:
  struct Place {
    uint64_t offset = 0;
    ClockMark clock;
  };

  // The file must outlive it. The parts are in its order.
  FileIndex(const ByteSource& file, std::vector<FilePart> parts);

  // False if the file has no PCR or no stamp. It then has no duration and no places.
  [[nodiscard]] bool is_usable() const { return duration_.has_value(); }

  // From the earliest stamp to the end of the last frame or sound.
  [[nodiscard]] Ticks duration() const { return *duration_; }

  // From the last frame but one to the last, which is taken to last as long; 0 if unknown.
  [[nodiscard]] Ticks frame_step() const { return frame_step_; }

  // From where to read so as to get all that is shown at that time and later.
  [[nodiscard]] Place place_before(Ticks time) const;

 private:
  struct Sample {
    uint64_t offset;
    Ticks pcr;
    bool is_discontinuous;
  };

  [[nodiscard]] std::optional<Sample> sample_from(uint64_t offset) const;
  [[nodiscard]] Ticks time_at(uint64_t offset, Ticks stamp) const;
  void extend_to(const Sample& sample, double usual_pace);
  [[nodiscard]] const FilePart& part_at(uint64_t offset) const;
  bool find_start();
  void find_end();

  const ByteSource& file_;
  const std::vector<FilePart> parts_;
  std::set<uint16_t> pcr_pids_;
  std::vector<Place> places_;
  std::optional<Ticks> duration_;
  Ticks frame_step_ = 0;
  int probes_left_ = 1024;
};

}  // namespace j2kcuda::ts
