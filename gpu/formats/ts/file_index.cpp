#include "formats/ts/file_index.h"

#include "formats/ts/pes.h"
#include "formats/ts/sound.h"

namespace j2kcuda::ts {
namespace {

std::optional<Ticks> stamp_in(const Packet& packet) {
  const std::optional<PesHeader> header = packet.starts_unit ? read_pes_header(packet.payload) : std::nullopt;
  return header ? header->pts : std::nullopt;
}

double pace_of(Ticks ticks, uint64_t bytes) {
  return static_cast<double>(ticks) / static_cast<double>(bytes);
}

}  // namespace

FileIndex::FileIndex(const ByteSource& file, std::vector<FilePart> parts)
    : file_(file), parts_(std::move(parts)) {
  for (const FilePart& part : parts_) pcr_pids_.insert(part.pcr_pid);
  constexpr uint64_t kSamples = 64;
  std::vector<Sample> samples;
  std::vector<double> paces;
  // The last stretch is halved again and again, so that a jump near the end is seen too.
  for (uint64_t at = 0; at < file.size();) {
    const std::optional<Sample> sample = sample_from(at);
    if (!sample) break;
    if (!samples.empty())
      paces.push_back(
          pace_of(ticks_between(samples.back().pcr, sample->pcr), sample->offset - samples.back().offset));
    samples.push_back(*sample);
    at = sample->offset + 1 + std::min(file.size() / kSamples, (file.size() - sample->offset) / 2);
  }
  if (samples.empty()) return;
  std::ranges::sort(paces);
  places_.push_back({samples[0].offset, {samples[0].pcr, 0}});
  for (size_t i = 1; i < samples.size(); ++i) extend_to(samples[i], paces[paces.size() / 2]);
  if (find_start()) find_end();
}

std::optional<FileIndex::Sample> FileIndex::sample_from(uint64_t offset) const {
  std::optional<Sample> sample;
  scan_packets(file_, offset, [&](const Packet& packet, uint64_t at) {
    if (packet.pcr && pcr_pids_.contains(packet.pid)) sample = {at, *packet.pcr, packet.is_discontinuous};
    return sample.has_value();
  });
  return sample;
}

// Where the clock has moved much more or less than the bytes suggest, the jump is sought by halving.
void FileIndex::extend_to(const Sample& sample, double usual_pace) {
  for (std::vector<Sample> ahead{sample}; !ahead.empty();) {
    const Place last = places_.back();
    const Sample next = ahead.back();
    const double pace = pace_of(ticks_between(last.clock.pcr, next.pcr), next.offset - last.offset);
    const bool is_even = pace > usual_pace / 2 && pace < usual_pace * 2 && !next.is_discontinuous;
    if (!is_even && probes_left_ > 0) {
      --probes_left_;
      std::optional<Sample> between = sample_from((last.offset + next.offset) / 2);
      if (!between || between->offset >= next.offset) between = sample_from(last.offset + 1);
      if (between && between->offset > last.offset && between->offset < next.offset) {
        ahead.push_back(*between);
        continue;
      }
    }
    const bool runs_on = is_even || (probes_left_ == 0 && pace > 0);
    places_.push_back({next.offset, runs_on ? ClockMark{next.pcr, last.clock.time_of(next.pcr)}
                                            : last.clock.followed_by(next.pcr, next.is_discontinuous)});
    ahead.pop_back();
  }
}

const FilePart& FileIndex::part_at(uint64_t offset) const {
  return std::ranges::upper_bound(parts_.begin() + 1, parts_.end(), offset, {}, &FilePart::offset)[-1];
}

bool FileIndex::find_start() {
  std::set<uint16_t> unseen(parts_[0].sound_pids.begin(), parts_[0].sound_pids.end());
  if (parts_[0].video_pid) unseen.insert(*parts_[0].video_pid);
  std::optional<Ticks> first;
  scan_packets(file_, 0, [&](const Packet& packet, uint64_t at) {
    if (const std::optional<Ticks> stamp = stamp_in(packet); stamp && unseen.erase(packet.pid) > 0)
      first = std::min(first.value_or(INT64_MAX), time_at(at, *stamp));
    return unseen.empty();
  });
  for (Place& place : places_) place.clock.time -= first.value_or(0);
  return first.has_value();
}

void FileIndex::find_end() {
  for (const uint64_t tail : {1U << 20, 16U << 20}) {
    std::optional<Ticks> last_frame;
    scan_packets(file_, file_.size() - std::min(file_.size(), tail), [&](const Packet& packet, uint64_t at) {
      const std::optional<Ticks> stamp = stamp_in(packet);
      if (!stamp) return false;
      const FilePart& part = part_at(at);
      const Ticks time = time_at(at, *stamp);
      if (packet.pid == part.video_pid) {
        frame_step_ = std::clamp<Ticks>(time - last_frame.value_or(time), 0, kSecond);
        last_frame = time;
      } else if (std::ranges::count(part.sound_pids, packet.pid) > 0) {
        const size_t instants =
            stated_instants(packet.payload.subspan(read_pes_header(packet.payload)->size));
        duration_ =
            std::max(duration_.value_or(0), time + static_cast<Ticks>(instants) * kSecond / kSampleRate);
      }
      return false;
    });
    if (last_frame) duration_ = std::max(duration_.value_or(0), *last_frame + frame_step_);
    if (parts_.back().video_pid ? frame_step_ > 0 : duration_.has_value()) return;
  }
}

Ticks FileIndex::time_at(uint64_t offset, Ticks stamp) const {
  const auto after = std::ranges::upper_bound(places_.begin() + 1, places_.end(), offset, {}, &Place::offset);
  return after[-1].clock.time_of(stamp);
}

FileIndex::Place FileIndex::place_before(Ticks time) const {
  // H.222.0 lets data wait up to a second for its time, and a unit that began earlier may still last.
  time -= kSecond + kSecond / 4;
  const auto after =
      std::ranges::find_if(places_, [&](const Place& place) { return place.clock.time > time; });
  if (after == places_.begin()) return {0, after->clock};
  Place found = after[-1];
  for (uint64_t end = after != places_.end() ? after->offset : found.offset;
       end > found.offset + (256 << 10);) {
    const uint64_t middle = (found.offset + end) / 2;
    const std::optional<Sample> sample = sample_from(middle);
    const Ticks then = sample ? found.clock.time_of(sample->pcr) : 0;
    if (sample && sample->offset < end && then >= found.clock.time && then <= time) {
      found = {sample->offset, {sample->pcr, then}};
    } else {
      end = middle;
    }
  }
  return found;
}

}  // namespace j2kcuda::ts
