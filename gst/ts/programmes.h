// Follows a transport stream's tables, and chooses the programme to play.
#pragma once

#include <map>

#include "formats/ts/sections.h"
#include "formats/ts/video.h"

namespace j2kcuda::gst {

struct TsProgramme {
  uint16_t pcr_pid = ts::kNullPid;
  std::optional<uint16_t> video_pid;
  ts::VideoFormat video;  // By its descriptor, if it has one.
  std::vector<uint16_t> sound_pids;
  std::vector<uint16_t>
      unnamed_pids;  // FFmpeg sends JPEG 2000 as private data, known only by its first bytes.
  bool has_other_sound = false;

  bool operator==(const TsProgramme&) const = default;
};

class ProgrammeFinder {
 public:
  // With -1 it takes the only programme, or else the first that proves to have JPEG 2000.
  explicit ProgrammeFinder(int wanted);

  // Returns whether the chosen programme has changed.
  bool add(const ts::Packet& packet);

  [[nodiscard]] const std::optional<TsProgramme>& chosen() const { return chosen_; }
  [[nodiscard]] std::optional<uint16_t> number() const { return number_; }

  // Whether every programme is known, with what each of its streams holds.
  [[nodiscard]] bool knows_all() const;

  // Whether the whole PAT has come, and the wanted programme has never been in it.
  [[nodiscard]] bool lacks_wanted() const {
    return wanted_ >= 0 && has_whole_pat_ && !chosen_ && !entries_.contains(wanted_);
  }

  // Those in the PAT, for a message.
  [[nodiscard]] std::string numbers() const;

 private:
  struct Entry {
    uint16_t pid = 0;
    std::vector<uint8_t> section;
    std::optional<TsProgramme> programme;
  };

  void read_pat(Bytes section);
  void read_pmt(uint16_t pid, Bytes section);
  void look_into(const ts::Packet& packet);

  const int wanted_;
  std::map<uint16_t, ts::SectionAssembler> sections_{{0, {}}};
  std::map<uint16_t, Entry> entries_;  // By programme number.
  bool has_whole_pat_ = false;
  std::optional<uint16_t> number_;
  std::optional<TsProgramme> chosen_;
};

}  // namespace j2kcuda::gst
