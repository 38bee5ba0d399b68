#include <iostream>

#include "cli/checking/package_check.h"
#include "cli/file_list.h"
#include "cli/source_frame.h"
#include "formats/j2k/profiles.h"
#include "formats/package/delivery.h"
#include "formats/package/packing_list.h"
#include "io/files.h"

namespace j2kcuda::cli {
namespace {

int check_picture(const std::filesystem::path& input, Profile profile, FrameRate rate, uint64_t max_pixels) {
  const std::vector<uint8_t> bytes = read_file(input);
  const std::vector<std::string> rules = broken_rules(HeaderReader().read(bytes, max_pixels), profile, rate);
  const char* name = kProfileNames.at(static_cast<size_t>(profile));
  for (const std::string& rule : rules) print_line(std::cout, input.string(), ": ", name, ": ", rule);
  if (rules.empty()) print_line(std::cout, input.string(), ": breaks no rule of ", name);
  if (rate.frames == 0 && profile != Profile::kImfHt) {
    complain("with no --framerate, ", is_cinema(profile) ? "the byte caps of 24 frames a second apply"
                                                         : "the level's limits are not checked");
  }
  return rules.empty() ? 0 : kExitBreaksRules;
}

// A report must not take the place of what it is about.
void check_report_name(const std::filesystem::path& name) {
  if (!name.empty() && (is_track(name) || !package::xml_root_of(name).empty()) &&
      lower_case_extension(name) != ".html")
    fail(StatusCode::kBadArgument, name.string(), " is an MXF or XML file, and is not replaced by a report");
}

void save_text(const std::filesystem::path& path, const std::string& text) {
  write_whole_file(path, {reinterpret_cast<const uint8_t*>(text.data()), text.size()});
}

}  // namespace

int run_check(const CheckArguments& arguments) {
  const std::filesystem::path& input = arguments.input;
  const bool is_package = package::names_package(input);
  // A track whose start is damaged is still to be reported on.
  const bool is_picture = !is_package && !is_track(input) && lower_case_extension(input) != ".mxf";
  const bool is_usable = is_good_usage([&] {
    if (is_picture && arguments.profile == Profile::kNone && std::filesystem::exists(input))
      fail(StatusCode::kBadArgument, "--profile is required for a picture");
    if (is_picture && !(arguments.json.empty() && arguments.html.empty()) && std::filesystem::exists(input))
      fail(StatusCode::kBadArgument, "--json and --html are for a package or a track");
    if (!is_picture && arguments.rate.frames != 0)
      fail(StatusCode::kBadArgument, "--framerate is for a picture; a package or a track has its own");
    check_report_name(arguments.json);
    check_report_name(arguments.html);
  });
  if (!is_usable) return kExitUsage;
  if (is_picture)
    return check_picture(input, arguments.profile, arguments.rate, arguments.options.max_pixels);
  const Report report = check_delivery(arguments, choose_backend(arguments, "decoding"));
  print_report(report);
  if (!arguments.json.empty()) save_text(arguments.json, report_as_json(report));
  if (!arguments.html.empty()) save_text(arguments.html, report_as_html(report));
  return report.faults() == 0 ? 0 : kExitBreaksRules;
}

}  // namespace j2kcuda::cli
