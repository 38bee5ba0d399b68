// The report as one HTML page, which has no script and loads nothing.
#include <utility>

#include "cli/checking/report.h"
#include "cli/printing.h"
#include "formats/package/hashing.h"

namespace j2kcuda::cli {
namespace {

constexpr const char* kPageStart = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2128; background: #fff; max-width: 960px; margin: 2em auto; padding: 0 1em; }
h1, h3, td { overflow-wrap: anywhere; }
h1 { margin-bottom: 0; } h2 { margin-top: 1.6em; } h3 { margin-bottom: 0; }
.quiet { color: #57606a; margin: .3em 0; }
.verdict { font-size: 1.3em; font-weight: 600; color: #fff; padding: .5em .8em; border-radius: 6px; }
.passed { background: #1a7f37; } .failed { background: #b42318; }
table { border-collapse: collapse; width: 100%; }
th, td { text-align: left; vertical-align: top; padding: .35em .6em; border-bottom: 1px solid #d8dee4; }
th, .short { white-space: nowrap; } .fault { color: #b42318; font-weight: 600; } .name { min-width: 9em; }
svg { width: 100%; font-size: 12px; }
.pictures { display: grid; grid-template-columns: repeat(auto-fill, minmax(145px, 1fr)); gap: 8px; }
figure { margin: 0; font-size: 12px; color: #57606a; } img { width: 100%; display: block; }
@media print { .verdict { color: #000; border: 2px solid; } }
</style>
)";

// All text of a package goes through this.
std::string escaped(const std::string& text) {
  std::ostringstream printable;
  print_line(printable, text);
  std::string html;
  for (const char letter : printable.str()) {
    if (letter == '\n') continue;
    html += std::string_view("<>&\"'").find(letter) != std::string_view::npos ? concat("&#", int{letter}, ";")
                                                                              : std::string(1, letter);
  }
  return html;
}

void write_findings(std::ostream& page, const Report& report) {
  if (report.findings.empty()) return;
  page << "<h2>Findings</h2><table><tr><th><th>File<th>Timecode<th>Frames<th>Finding</tr>\n";
  for (const Finding& finding : report.findings) {
    page << (finding.is_fault ? "<tr><td class='short fault'>Fault" : "<tr><td class=short>Note")
         << "<td class=name>" << escaped(finding.file) << "<td class=short>" << finding.timecode
         << "<td class=short>" << (finding.frame ? concat(finding.frames) : "") << "<td>"
         << escaped(finding.text) << "</tr>\n";
  }
  page << "</table>\n";
}

void write_plot(std::ostream& page, const FileReport& file) {
  constexpr double kLeft = 50;
  constexpr double kRight = 950;
  constexpr double kTop = 20;
  constexpr double kBottom = 170;
  const PictureMeasures& picture = *file.picture;
  const double highest = 1.1 * std::max({picture.cap, picture.peak, 0.1});
  const auto y = [&](double rate) { return kBottom - (kBottom - kTop) * rate / highest; };
  const auto label = [&](double at_x, double at_y, const char* anchor, const std::string& text) {
    page << "<text x='" << at_x << "' y='" << at_y << "' text-anchor='" << anchor << "'>" << text
         << "</text>";
  };
  page << "<svg viewBox='0 0 960 192' role='img' aria-label='Bit rate over time'>";
  for (const double rate : {0.0, highest / 2.2, highest / 1.1}) {
    page << "<path stroke='#d8dee4' d='M" << kLeft << " " << y(rate) << "H" << kRight << "'/>";
    label(kLeft - 6, y(rate) + 4, "end", level_text(rate));
  }
  page << "<path fill='#9ec5f0' stroke='#0b5cad' d='M" << kLeft << " " << kBottom;
  for (size_t i = 0; i < picture.peaks.size(); ++i)
    page << "V" << y(picture.peaks[i]) << "H"
         << kLeft + (kRight - kLeft) * static_cast<double>(i + 1) / static_cast<double>(picture.peaks.size());
  page << "V" << kBottom << "'/>";
  if (picture.cap > 0) {
    page << "<path stroke='#b42318' stroke-width='2' stroke-dasharray='6 4' d='M" << kLeft << " "
         << y(picture.cap) << "H" << kRight << "'/>";
    label(kRight, y(picture.cap) - 6, "end", "cap " + level_text(picture.cap));
  }
  label(0, 12, "start", "Mbit/s");
  label(kLeft, kBottom + 16, "start", "frame 0 of the file");
  label(kRight, kBottom + 16, "end", concat("frame ", file.frames - 1));
  page << "</svg>\n";
}

void write_picture(std::ostream& page, const FileReport& file) {
  const PictureMeasures& picture = *file.picture;
  page << "<h3>" << escaped(file.name) << "</h3><p class=quiet>" << picture.width << "&times;"
       << picture.height << ", " << file.frames << " frames at " << file.rate.value() << " a second, profile "
       << picture.profile << ". Mean " << level_text(picture.mean) << " Mbit/s, peak "
       << level_text(picture.peak) << (picture.cap > 0 ? "." : "; the profile sets no cap.") << "</p>\n";
  if (!picture.peaks.empty()) write_plot(page, file);
  page << "<div class=pictures>";
  for (const Thumbnail& thumbnail : picture.thumbnails) {
    page << "<figure><img alt='Frame " << thumbnail.frame << "' src='data:image/png;base64,"
         << package::base64_of(thumbnail.png) << "'><figcaption>" << thumbnail.timecode
         << "</figcaption></figure>\n";
  }
  page << "</div>\n";
}

void write_sounds(std::ostream& page, const Report& report) {
  if (std::ranges::none_of(report.files, [](const FileReport& file) { return file.sound.has_value(); }))
    return;
  page << "<h2>Sound</h2><table><tr><th>File<th>Loudness, LUFS<th>Sample peak of each channel, dBFS</tr>\n";
  for (const FileReport& file : report.files) {
    if (!file.sound) continue;
    page << "<tr><td class=name>" << escaped(file.name) << "<td>" << level_text(file.sound->loudness)
         << "<td>";
    for (const double& peak : file.sound->peaks)
      page << (&peak == file.sound->peaks.data() ? "" : ", ") << level_text(peak);
    page << "</tr>\n";
  }
  page << "</table>\n";
}

}  // namespace

std::string report_as_html(const Report& report) {
  const size_t faults = report.faults();
  std::ostringstream page;
  page << kPageStart << "<title>" << escaped(report.title) << "</title></head><body>\n<h1>"
       << escaped(report.title) << "</h1><p class=quiet>" << report.standard
       << ", checked by j2kcuda " J2KCUDA_VERSION "</p>\n"
       << (faults == 0
               ? "<p class='verdict passed'>Passed"
               : concat("<p class='verdict failed'>Failed, with ", faults, faults > 1 ? " faults" : " fault"))
       << "</p>\n";
  write_findings(page, report);
  for (bool is_first = true; const FileReport& file : report.files) {
    if (!file.picture) continue;
    if (std::exchange(is_first, false)) page << "<h2>Picture</h2>\n";
    write_picture(page, file);
  }
  write_sounds(page, report);
  page << "<h2>Files</h2><table><tr><th>File<th>Bytes<th>SHA-1</tr>\n";
  for (const FileReport& file : report.files)
    page << "<tr><td>" << escaped(file.name) << "<td class=short>" << file.bytes << "<td class=short>"
         << file.hash << "</tr>\n";
  page << "</table></body></html>\n";
  return page.str();
}

}  // namespace j2kcuda::cli
