#include "ts/programme_reader.h"

namespace j2kcuda::gst {
namespace {

// A stream that stays keeps its track, so that no pad changes its language. New ones take the lowest that are
// free.
std::vector<uint16_t> place_sound(std::vector<uint16_t> tracks, const std::vector<uint16_t>& listed) {
  for (uint16_t& pid : tracks) pid = std::ranges::count(listed, pid) > 0 ? pid : ts::kNullPid;
  for (const uint16_t pid : listed) {
    if (std::ranges::count(tracks, pid) > 0) continue;
    const auto free = std::ranges::find(tracks, ts::kNullPid);
    (free != tracks.end() ? *free : tracks.emplace_back()) = pid;
  }
  while (!tracks.empty() && tracks.back() == ts::kNullPid) tracks.pop_back();
  return tracks;
}

}  // namespace

void ProgrammeReader::feed(Bytes bytes, std::optional<ts::Ticks> arrival) {
  if (arrival) arrival_ = arrival;
  packets_.feed(bytes, [&](const ts::Packet& packet, uint64_t) {
    if (packet.pid == ts::kNullPid) return;
    read_tables(packet);
    if (packet.pcr && programmes_.chosen() && packet.pid == programmes_.chosen()->pcr_pid)
      note_pcr(packet, arrival);
    const auto found = streams_.find(packet.pid);
    if (found == streams_.end()) return;
    if (!has_pcr_ && packet.starts_unit) {
      if (const auto header = ts::read_pes_header(packet.payload); header && header->pts) {
        clock_ = {*header->pts, clock_ ? clock_->time_of(*header->pts) : 0};
        if (arrival_) follower_.note(clock_->time, *arrival_);
      }
    }
    std::optional<ts::ClockMark> clock = clock_;
    if (clock) clock->time += follower_.offset().value_or(0);
    found->second.assembler.add(packet, clock, emitter(found->second.track));
  });
}

void ProgrammeReader::read_tables(const ts::Packet& packet) {
  if (!programmes_.add(packet)) return;
  TsProgramme programme = *programmes_.chosen();
  programme.sound_pids = place_sound(programme_.sound_pids, programme.sound_pids);
  std::map<uint16_t, Stream> streams;
  const auto keep = [&](uint16_t pid, int track) {
    const auto old = streams_.find(pid);
    const bool is_same = old != streams_.end() && old->second.track == track;
    streams.try_emplace(pid, is_same ? std::move(streams_.extract(old).mapped()) : Stream{track});
  };
  if (programme.video_pid) keep(*programme.video_pid, kVideoTrack);
  for (size_t i = 0; i < programme.sound_pids.size(); ++i) keep(programme.sound_pids[i], static_cast<int>(i));
  finish();  // Those that have gone.
  streams_ = std::move(streams);
  programme_ = std::move(programme);
}

void ProgrammeReader::note_pcr(const ts::Packet& packet, std::optional<ts::Ticks> arrival) {
  const ts::Ticks pcr = *packet.pcr;
  if (!has_pcr_) {
    clock_ = {pcr, clock_ ? clock_->time_of(pcr) : 0};
    follower_.restart();
  } else {
    if (arrival && (packet.is_discontinuous || clock_->jumps_to(pcr))) follower_.restart();
    clock_ = clock_->followed_by(pcr, packet.is_discontinuous);
  }
  has_pcr_ = true;
  if (arrival || (arrival_ && !follower_.offset())) follower_.note(clock_->time, *arrival_);
}

ts::UnitAssembler::Emit ProgrammeReader::emitter(int track) {
  return [this, track](ts::Unit unit) {
    std::optional<ts::Ticks> time;
    // A stamp that far from the clock is of another time base, whose PCR was lost.
    if (unit.clock && unit.header.pts &&
        std::abs(ts::ticks_between(unit.clock->pcr, *unit.header.pts)) < 10 * ts::kSecond)
      time = unit.clock->time_of(*unit.header.pts);
    emit_(track, std::move(unit), time);
  };
}

void ProgrammeReader::finish() {
  for (auto& [pid, stream] : streams_) stream.assembler.finish(emitter(stream.track));
}

void ProgrammeReader::restart(std::optional<ts::ClockMark> clock) {
  packets_ = {};
  for (auto& [pid, stream] : streams_) stream.assembler = {};
  clock_ = clock;
  has_pcr_ = clock.has_value();
  follower_.restart();
  arrival_.reset();
}

}  // namespace j2kcuda::gst
