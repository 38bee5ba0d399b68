// From the bytes of a transport stream to the timed units of one programme.
#pragma once

#include "formats/ts/pes.h"
#include "ts/programmes.h"

namespace j2kcuda::gst {

class ProgrammeReader {
 public:
  static constexpr int kVideoTrack = -1;  // The sound tracks count from 0.
  using Emit = std::function<void(int track, ts::Unit unit, std::optional<ts::Ticks> time)>;

  ProgrammeReader(int wanted_programme, Emit emit) : programmes_(wanted_programme), emit_(std::move(emit)) {}

  // With a time of arrival, the units' times are on the same clock. Otherwise they start at the first PCR.
  void feed(Bytes bytes, std::optional<ts::Ticks> arrival);

  // Gives out the units that are still open.
  void finish();

  // Forgets all but the tables. With a mark, the times go on from that.
  void restart(std::optional<ts::ClockMark> clock);

  // For a look at a file before it is played.
  void read_tables(const ts::Packet& packet);

  [[nodiscard]] const ProgrammeFinder& programmes() const { return programmes_; }
  // The chosen one, with each sound PID in its track's place, and the null PID for a track that has gone.
  [[nodiscard]] const TsProgramme& programme() const { return programme_; }

 private:
  struct Stream {
    int track = 0;
    ts::UnitAssembler assembler;
  };

  void note_pcr(const ts::Packet& packet, std::optional<ts::Ticks> arrival);
  ts::UnitAssembler::Emit emitter(int track);

  ts::PacketFinder packets_;
  ProgrammeFinder programmes_;
  TsProgramme programme_;
  const Emit emit_;
  std::map<uint16_t, Stream> streams_;
  std::optional<ts::ClockMark> clock_;
  bool has_pcr_ = false;  // Until then, stamps stand in for the clock.
  ts::ClockFollower follower_;
  std::optional<ts::Ticks> arrival_;  // The last that was known.
};

}  // namespace j2kcuda::gst
