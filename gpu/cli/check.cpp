#include <iostream>

#include "cli/commands.h"
#include "formats/j2k/profiles.h"
#include "io/files.h"

namespace j2kcuda::cli {

int run_check(const std::filesystem::path& input, Profile profile, FrameRate rate, uint64_t max_pixels) {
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

}  // namespace j2kcuda::cli
