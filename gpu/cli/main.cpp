#include <CLI/CLI.hpp>
#include <iostream>

#include "cli/commands.h"
#include "cli/files.h"
#include "codestream/limits.h"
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

int run(int argc, char** argv) {
  CLI::App app("Inspects and decodes JPEG 2000 and HTJ2K pictures.", "j2kcuda");
  app.set_version_flag("--version", "j2kcuda " J2KCUDA_VERSION);
  app.footer("Exit status: 0 done, 1 failed, 2 wrong usage, 3 done but the picture is damaged.");
  app.require_subcommand(1);
  DecodeArguments arguments;
  CLI::App* info = app.add_subcommand("info", "Print a picture's size, colour and coding");
  CLI::App* decode = app.add_subcommand("decode", "Decode a picture to PGX or PNG");
  for (CLI::App* command : {info, decode}) {
    command->add_option("IN", arguments.input, "A codestream, or a JP2 or JPH file")->required();
    command->add_option("--max-pixels", arguments.options.max_pixels, "Refuse larger pictures")
        ->check(CLI::Range(uint64_t{1}, limits::kMaxPixels))
        ->capture_default_str();
  }
  add_decode_options(*decode, arguments);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kExitUsage;
  }

  int exit_status = kExitFailed;
  const Status status = guarded([&] {
    exit_status =
        info->parsed() ? run_info(arguments.input, arguments.options.max_pixels) : run_decode(arguments);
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
