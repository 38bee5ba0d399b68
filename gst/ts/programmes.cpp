#include "ts/programmes.h"

#include <cstring>

#include "formats/ts/pes.h"
#include "formats/ts/sound.h"
#include "io/byte_reader.h"
#include "ts/mpegts_library.h"
#include "ts/stream_caps.h"

namespace j2kcuda::gst {
namespace {

constexpr size_t kMostProgrammes = 256;

Mini<GstMpegtsSection> parse_section(uint16_t pid, Bytes bytes) {
  return Mini<GstMpegtsSection>(
      gst_mpegts_section_new(pid, static_cast<guint8*>(g_memdup2(bytes.data(), bytes.size())), bytes.size()));
}

void add_stream(const GstMpegtsPMTStream& stream, TsProgramme& programme) {
  // MPEG audio, AAC and AC-3, and the tags by which DVB marks AC-3 and its successor.
  constexpr std::array<uint8_t, 6> kOtherSoundTypes = {0x03, 0x04, 0x0F, 0x11, 0x81, 0x87};
  constexpr std::array<uint8_t, 2> kOtherSoundTags = {0x6A, 0x7A};
  bool is_sound = false;
  bool is_named = false;
  ts::VideoFormat format;
  for (const GstMpegtsDescriptor* descriptor : items_of<GstMpegtsDescriptor>(stream.descriptors)) {
    const Bytes body(descriptor->data + 2, descriptor->length);
    const bool is_registration = descriptor->tag == GST_MTS_DESC_REGISTRATION;
    is_sound |=
        is_registration && body.size() >= 4 && std::memcmp(body.data(), ts::kSoundRegistration, 4) == 0;
    is_named |= is_registration || descriptor->tag == GST_MTS_DESC_DVB_TELETEXT ||
                descriptor->tag == GST_MTS_DESC_DVB_SUBTITLING;
    programme.has_other_sound |= std::ranges::count(kOtherSoundTags, descriptor->tag) > 0;
    // Each frame's header says enough without it.
    if (descriptor->tag == ts::kVideoDescriptorTag)
      guarded([&] { format = ts::read_video_descriptor(body); });
  }
  programme.has_other_sound |= std::ranges::count(kOtherSoundTypes, stream.stream_type) > 0;
  if (stream.stream_type == ts::kVideoStreamType && !programme.video_pid) {
    programme.video_pid = stream.pid;
    programme.video = format;
  } else if (is_sound && std::ssize(programme.sound_pids) < kMostSoundPads) {
    programme.sound_pids.push_back(stream.pid);
  } else if (stream.stream_type == ts::kPrivateStreamType && !is_named) {
    programme.unnamed_pids.push_back(stream.pid);
  }
}

}  // namespace

ProgrammeFinder::ProgrammeFinder(int wanted) : wanted_(wanted) { gst_mpegts_initialize(); }

bool ProgrammeFinder::add(const ts::Packet& packet) {
  if (const auto found = sections_.find(packet.pid); found != sections_.end()) {
    found->second.add(packet, [&](Bytes section) {
      if (section[0] == ts::kPatId && packet.pid == 0) read_pat(section);
      if (section[0] == ts::kPmtId && packet.pid != 0) read_pmt(packet.pid, section);
    });
  } else if (packet.starts_unit) {
    look_into(packet);
  } else {
    return false;
  }
  if (number_ && !entries_.contains(*number_)) number_.reset();
  for (const auto& [number, entry] : entries_) {
    if (number_ || !entry.programme) continue;
    if (wanted_ >= 0 ? number == wanted_ : entries_.size() == 1 || entry.programme->video_pid)
      number_ = number;
  }
  if (!number_ || !entries_[*number_].programme || chosen_ == entries_[*number_].programme) return false;
  chosen_ = entries_[*number_].programme;
  return true;
}

void ProgrammeFinder::read_pat(Bytes section) {
  const Mini<GstMpegtsSection> parsed = parse_section(0, section);
  GPtrArray* programmes = parsed ? gst_mpegts_section_get_pat(parsed.get()) : nullptr;
  if (programmes == nullptr) return;
  // A PAT of several sections only adds to what is known.
  std::map<uint16_t, Entry> entries = parsed->last_section_number > 0 ? entries_ : decltype(entries_){};
  for (const GstMpegtsPatProgram* listed : items_of<GstMpegtsPatProgram>(programmes)) {
    const uint16_t pid = listed->network_or_program_map_PID;
    if (listed->program_number == 0 || entries.size() >= kMostProgrammes) continue;
    const auto old = entries_.find(listed->program_number);
    entries[listed->program_number] =
        old != entries_.end() && old->second.pid == pid ? old->second : Entry{pid};
  }
  g_ptr_array_unref(programmes);
  entries_ = std::move(entries);
  has_whole_pat_ = parsed->last_section_number == 0 && !entries_.empty();
  std::erase_if(sections_, [&](const auto& assembler) {
    return assembler.first != 0 && std::ranges::none_of(entries_, [&](const auto& entry) {
             return entry.second.pid == assembler.first;
           });
  });
  for (const auto& [number, entry] : entries_) sections_.try_emplace(entry.pid);
}

void ProgrammeFinder::read_pmt(uint16_t pid, Bytes section) {
  const auto found = entries_.find(big_endian_16(&section[3]));
  if (found == entries_.end() || found->second.pid != pid ||
      std::ranges::equal(section, found->second.section))
    return;
  const Mini<GstMpegtsSection> parsed = parse_section(pid, section);
  const GstMpegtsPMT* table = parsed ? gst_mpegts_section_get_pmt(parsed.get()) : nullptr;
  if (table == nullptr) return;
  TsProgramme programme{.pcr_pid = table->pcr_pid};
  for (const GstMpegtsPMTStream* stream : items_of<GstMpegtsPMTStream>(table->streams))
    add_stream(*stream, programme);
  found->second = {pid, {section.begin(), section.end()}, std::move(programme)};
}

void ProgrammeFinder::look_into(const ts::Packet& packet) {
  const std::optional<ts::PesHeader> header = ts::read_pes_header(packet.payload);
  if (!header) return;
  for (auto& [number, entry] : entries_) {
    std::optional<TsProgramme>& programme = entry.programme;
    if (!programme || programme->video_pid || std::erase(programme->unnamed_pids, packet.pid) == 0) continue;
    if (!ts::read_access_unit(packet.payload.subspan(header->size)).codestreams.empty())
      programme->video_pid = packet.pid;
  }
}

bool ProgrammeFinder::knows_all() const {
  return !entries_.empty() && std::ranges::all_of(entries_, [](const auto& entry) {
    const std::optional<TsProgramme>& programme = entry.second.programme;
    return programme && (programme->video_pid || programme->unnamed_pids.empty());
  });
}

std::string ProgrammeFinder::numbers() const {
  std::string text;
  for (const auto& [number, entry] : entries_) text += concat(text.empty() ? "" : ", ", number);
  return text;
}

}  // namespace j2kcuda::gst
