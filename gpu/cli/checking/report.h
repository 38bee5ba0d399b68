// What check has found in a package or a track, and its three forms.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/mxf/writing/file_writer.h"
#include "formats/package/playlist.h"

namespace j2kcuda::cli {

struct Finding {
  bool is_fault = true;  // Otherwise it is information.
  std::string kind;      // One word; docs/checking.md lists them.
  std::string text;
  std::optional<uint64_t> frame;  // The first that it holds for, counted in its file.
  std::optional<uint64_t> last_frame;
  uint64_t frames = 1;
  std::string file;
  std::string timecode;
};

struct Thumbnail {
  uint64_t frame = 0;
  std::vector<uint8_t> png;
  std::string timecode;
};

struct PictureMeasures {
  int width = 0;
  int height = 0;
  bool is_stereoscopic = false;
  std::string profile;
  // In Mbit/s.
  double cap = 0;  // 0 if there is none.
  double mean = 0;
  double peak = 0;
  std::vector<double> peaks;  // Of equal stretches of the file.
  uint64_t frames_per_peak = 1;
  std::vector<Thumbnail> thumbnails;
};

struct SoundMeasures {
  int rate = 0;
  double loudness = 0;        // Integrated, in LUFS; minus infinity for silence.
  std::vector<double> peaks;  // Each channel's largest sample, in dBFS.
};

struct FileReport {
  std::string name;
  uint64_t bytes = 0;
  std::string hash;
  std::optional<mxf::Label> id;  // Of a track whose header could be read.
  mxf::Rational rate;
  mxf::StartTimecode start;
  uint64_t frames = 0;
  uint64_t samples = 0;
  std::optional<PictureMeasures> picture;
  std::optional<SoundMeasures> sound;
  std::vector<Finding> findings;

  // Those that differ only in their numbers are counted as one, and there is a limit to the rest.
  void add_fault(const char* kind, const std::string& text, std::optional<uint64_t> frame = std::nullopt);
};

struct Report {
  std::string title;
  std::string standard;
  std::vector<FileReport> files;
  std::vector<Finding> findings;  // Faults first.

  [[nodiscard]] size_t faults() const;
};

// HH:MM:SS:FF of a frame, counted from `start`.
std::string timecode_of(uint64_t frame, const mxf::Rational& rate, const package::Timecode& start);
// With one decimal, or "silent".
std::string level_text(double decibels);

void print_report(const Report& report);
std::string report_as_json(const Report& report);
std::string report_as_html(const Report& report);

}  // namespace j2kcuda::cli
