#include "cli/checking/report.h"

#include <iomanip>
#include <nlohmann/json.hpp>

#include <utility>

#include "cli/printing.h"

namespace j2kcuda::cli {
namespace {

std::string without_numbers(std::string text) {
  std::erase_if(text, [](char letter) { return letter >= '0' && letter <= '9'; });
  return text;
}

// A value that is not finite becomes null.
nlohmann::ordered_json file_as_json(const FileReport& file) {
  nlohmann::ordered_json entry{{"name", file.name}, {"bytes", file.bytes}, {"sha1", file.hash}};
  if (const auto& picture = file.picture) {
    entry["picture"] = {
        {"width", picture->width},      {"height", picture->height},
        {"frames", file.frames},        {"frame_rate", {file.rate.numerator, file.rate.denominator}},
        {"profile", picture->profile},  {"mean_mbit_s", picture->mean},
        {"peak_mbit_s", picture->peak}, {"cap_mbit_s", picture->cap > 0 ? picture->cap : NAN}};
  }
  if (const auto& sound = file.sound) {
    entry["sound"] = {{"samples", file.samples},
                      {"sample_rate", sound->rate},
                      {"loudness_lufs", sound->loudness},
                      {"peaks_dbfs", sound->peaks}};
  }
  return entry;
}

}  // namespace

void FileReport::add_fault(const char* kind, const std::string& text, std::optional<uint64_t> frame) {
  constexpr size_t kMostKinds = 100;
  const bool is_full =
      std::cmp_greater_equal(std::ranges::count(findings, true, &Finding::is_fault), kMostKinds);
  const std::string said = is_full ? "it has further faults, which are not listed" : text;
  const std::string pattern = without_numbers(said);
  for (Finding& known : findings) {
    if (known.is_fault &&
        (known.text == said || (frame && known.frame && without_numbers(known.text) == pattern))) {
      if (frame && frame != known.last_frame) ++known.frames;
      known.last_frame = frame;
      return;
    }
  }
  findings.push_back({.kind = kind, .text = said, .frame = frame, .last_frame = frame});
}

size_t Report::faults() const { return std::ranges::count(findings, true, &Finding::is_fault); }

std::string timecode_of(uint64_t frame, const mxf::Rational& rate, const package::Timecode& start) {
  const uint64_t base = std::max<int64_t>(std::llround(rate.value()), 1);
  const uint64_t minutes = uint64_t{60} * start.hours + start.minutes;
  const uint64_t skipped = start.drops_frames ? base / 15 * (minutes - minutes / 10) : 0;
  return mxf::timecode_text(
      {(60 * minutes + start.seconds) * base + start.frames - skipped + frame, start.drops_frames}, rate);
}

std::string level_text(double decibels) {
  return std::isfinite(decibels) ? concat(std::fixed, std::setprecision(1), decibels) : "silent";
}

void print_report(const Report& report) {
  for (const Finding& finding : report.findings) {
    const std::string when =
        finding.frame
            ? concat(" at ", finding.timecode, " (", finding.frames,
                     finding.frames > 1 ? " frames from frame " : " frame, frame ", *finding.frame, ")")
            : "";
    print_line(std::cout, finding.is_fault ? "fault: " : "note: ", finding.file, when,
               finding.file.empty() ? "" : ": ", finding.text);
  }
  const size_t faults = report.faults();
  std::cout << (faults == 0 ? "No damage, and no broken rule."
                            : concat("Failed, with ", faults, faults > 1 ? " faults." : " fault."))
            << "\n";
}

std::string report_as_json(const Report& report) {
  using Object = nlohmann::ordered_json;
  Object all{{"passed", report.faults() == 0},
             {"title", report.title},
             {"standard", report.standard},
             {"findings", Object::array()},
             {"files", Object::array()}};
  for (const Finding& finding : report.findings) {
    Object entry{
        {"fault", finding.is_fault}, {"kind", finding.kind}, {"file", finding.file}, {"text", finding.text}};
    if (finding.frame)
      entry.update({{"frame", *finding.frame}, {"frames", finding.frames}, {"timecode", finding.timecode}});
    all["findings"].push_back(entry);
  }
  for (const FileReport& file : report.files) all["files"].push_back(file_as_json(file));
  return all.dump(2, ' ', false, Object::error_handler_t::replace) + "\n";
}

}  // namespace j2kcuda::cli
