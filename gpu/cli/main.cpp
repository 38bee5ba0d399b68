#include <CLI/CLI.hpp>
#include <iostream>
#include <regex>

#include "cli/commands.h"
#include "cli/files.h"
#include "codestream/limits.h"
#include "codestream/profiles.h"
#include "runtime/error.h"

namespace j2kcuda::cli {
namespace {

void add_decode_options(CLI::App& decode, DecodeArguments& arguments) {
  Window& window = arguments.selection.window;
  decode
      .add_option("OUT", arguments.output,
                  "OUT.pgx for OUT_0.pgx, OUT_1.pgx, ... as coded, or OUT.png for sRGB")
      ->required()
      ->check([](const std::string& name) {
        const std::string extension = lower_case_extension(name);
        return extension == ".png" || extension == ".pgx" ? "" : "it must end in .pgx or .png";
      });
  decode.add_flag("--srgb", arguments.srgb, "Write 8-bit sRGB or grey, after palette and colour conversion");
  decode.add_option("--reduce", arguments.selection.reduce,
                    "Resolution levels to discard; each halves the size");
  decode.add_option("--max-layers", arguments.selection.max_layers, "Quality layers to decode (0: all)");
  decode.add_option("--crop-x", window.x, "Left edge of the window, in full-size pixels");
  decode.add_option("--crop-y", window.y, "Top edge of the window, in full-size pixels");
  decode.add_option("--crop-width", window.width, "Width of the window (0: to the right edge)");
  decode.add_option("--crop-height", window.height, "Height of the window (0: to the bottom edge)");
  decode.add_option("--backend", arguments.backend, "auto uses a GPU if there is one, and says so if not")
      ->check(CLI::IsMember({"auto", "cuda", "cpu"}))
      ->capture_default_str();
  decode.add_option("--cuda-device-id", arguments.options.device_id, "The GPU to use")->capture_default_str();
  decode
      .add_option("--max-device-memory", arguments.options.max_device_memory,
                  "Cap on working memory, in bytes")
      ->capture_default_str();
}

void add_check_options(CLI::App& check, Profile& profile, FrameRate& rate) {
  const std::vector<std::string> names(kProfileNames.begin() + 1, kProfileNames.end());
  const auto set_profile = [&profile](const std::string& name) {
    profile = static_cast<Profile>(std::ranges::find(kProfileNames, name) - kProfileNames.begin());
  };
  check.add_option_function<std::string>("--profile", set_profile, "The profile whose rules apply")
      ->required()
      ->check(CLI::IsMember(names));
  const auto set_rate = [&rate](const std::string& text) {
    std::smatch match;
    if (!std::regex_match(text, match, std::regex("([1-9][0-9]{0,7})(/([1-9][0-9]{0,7}))?")))
      throw CLI::ValidationError("--framerate", "it must be like 24 or 60000/1001");
    rate = {static_cast<uint32_t>(std::stoul(match[1])),
            match[3].matched ? static_cast<uint32_t>(std::stoul(match[3])) : 1};
  };
  check.add_option_function<std::string>("--framerate", set_rate,
                                         "For the level and the byte caps: 24, 60000/1001, ...");
}

int run(int argc, char** argv) {
  CLI::App app("Inspects, checks and decodes JPEG 2000 and HTJ2K pictures.", "j2kcuda");
  app.set_version_flag("--version", "j2kcuda " J2KCUDA_VERSION);
  app.footer(
      "Exit status: 0 done, 1 failed, 2 wrong usage, 3 done but the picture is damaged, 4 it breaks its "
      "profile.");
  app.require_subcommand(1);
  DecodeArguments arguments;
  CLI::App* info = app.add_subcommand("info", "Print a picture's size, colour and coding");
  CLI::App* decode = app.add_subcommand("decode", "Decode a picture to PGX or PNG");
  CLI::App* check = app.add_subcommand("check", "List the rules of a profile that a picture breaks");
  for (CLI::App* command : {info, decode, check}) {
    command->add_option("IN", arguments.input, "A codestream, or a JP2 or JPH file")->required();
    command->add_option("--max-pixels", arguments.options.max_pixels, "Refuse larger pictures")
        ->check(CLI::Range(uint64_t{1}, limits::kMaxPixels))
        ->capture_default_str();
  }
  add_decode_options(*decode, arguments);
  Profile profile = Profile::kNone;
  FrameRate rate;
  add_check_options(*check, profile, rate);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kExitUsage;
  }

  int exit_status = kExitFailed;
  const Status status = guarded([&] {
    exit_status = info->parsed()    ? run_info(arguments.input, arguments.options.max_pixels)
                  : check->parsed() ? run_check(arguments.input, profile, rate, arguments.options.max_pixels)
                                    : run_decode(arguments);
  });
  if (!status.ok()) std::cerr << "j2kcuda: " << arguments.input.string() << ": " << status.message << "\n";
  return exit_status;
}

}  // namespace
}  // namespace j2kcuda::cli

int main(int argc, char** argv) {
  try {
    return j2kcuda::cli::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "j2kcuda: " << error.what() << "\n";
    return j2kcuda::cli::kExitFailed;
  }
}
