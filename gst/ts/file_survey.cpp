#include "ts/file_survey.h"

#include "formats/ts/pes.h"
#include "runtime/error.h"
#include "ts/programmes.h"

namespace j2kcuda::gst {
namespace {

// Returns whether every track's format is known.
bool note_sound(const ts::Packet& packet, const std::vector<uint16_t>& pids,
                std::vector<ts::SoundFormat>& sounds) {
  sounds.resize(std::max(sounds.size(), pids.size()));
  const auto track = static_cast<size_t>(std::ranges::find(pids, packet.pid) - pids.begin());
  if (track < pids.size() && packet.starts_unit && sounds[track].channels == 0) {
    if (const std::optional<ts::PesHeader> header = ts::read_pes_header(packet.payload))
      guarded([&] { sounds[track] = ts::read_sound(packet.payload.subspan(header->size)).format; });
  }
  return std::ranges::count(std::span(sounds).first(pids.size()), 0, &ts::SoundFormat::channels) == 0;
}

}  // namespace

TsFileSurvey survey_ts_file(const ByteSource& file, int programme_number) {
  constexpr uint64_t kSamples = 16;
  TsFileSurvey survey;
  // The last stretch is halved again and again, so that the last part is seen however short it is.
  for (uint64_t at = 0; at + ts::kPacketBytes < file.size();) {
    ProgrammeFinder finder(programme_number);
    const std::optional<TsProgramme>& programme = finder.chosen();
    const uint64_t next =
        at + std::max<uint64_t>(std::min(file.size() / kSamples, (file.size() - at) / 2), ts::kPacketBytes);
    ts::scan_packets(file, at, [&](const ts::Packet& packet, uint64_t offset) {
      const bool has_changed = finder.add(packet);
      if (!programme || (!programme->video_pid && !programme->unnamed_pids.empty())) return false;
      if (has_changed && (survey.parts.empty() || survey.parts.back().offset < offset))
        survey.parts.push_back({offset, programme->pcr_pid, programme->video_pid, programme->sound_pids});
      return note_sound(packet, programme->sound_pids, survey.sounds) || offset >= next;
    });
    // Private data that never starts a unit must not cost the file its duration.
    if (programme && survey.parts.empty())
      survey.parts.push_back({at, programme->pcr_pid, programme->video_pid, programme->sound_pids});
    at = next;
  }
  return survey;
}

}  // namespace j2kcuda::gst
