#include <CLI/CLI.hpp>
#include <climits>
#include <iostream>
#include <regex>

#include "cli/commands.h"
#include "cli/manual.h"
#include "formats/j2k/colour/colorimetry_names.h"
#include "formats/j2k/profiles.h"
#include "formats/mxf/track.h"
#include "io/files.h"
#include "runtime/error.h"
#include "runtime/limits.h"

namespace j2kcuda::cli {
namespace {

void add_backend_options(CLI::App& command, CodecArguments& arguments) {
  command.add_option("--backend", arguments.backend, "auto uses a GPU if there is one, and says so if not")
      ->check(CLI::IsMember({"auto", "cuda", "cpu"}))
      ->capture_default_str();
  command.add_option("--cuda-device-id", arguments.options.device_id, "The GPU to use")
      ->capture_default_str();
  command
      .add_option("--max-device-memory", arguments.options.max_device_memory,
                  "Cap on working memory, in bytes")
      ->capture_default_str();
}

void add_colorimetry_option(CLI::App& command, ColourSettings& colour) {
  command
      .add_option("--colorimetry", colour.colorimetry,
                  "What the samples are, whatever the file says: xyz, or as in GStreamer bt709, bt601, sRGB, "
                  "bt2100-pq, 1:4:7:1, ...")
      ->check([](const std::string& name) { return guarded([&] { parse_override(name); }).message; });
}

void add_colour_options(CLI::App& command, ColourSettings& colour) {
  add_colorimetry_option(command, colour);
  const auto set_white = [&colour](const std::string& name) {
    colour.xyz_white = name == "dci"   ? CinemaWhite::kDci
                       : name == "d60" ? CinemaWhite::kD60
                                       : CinemaWhite::kD65;
  };
  command
      .add_option_function<std::string>("--xyz-white", set_white,
                                        "The white that cinema X'Y'Z' was graded to")
      ->check(CLI::IsMember({"d65", "dci", "d60"}));
}

void add_source_options(CLI::App& command, SourceArguments& source) {
  command.add_option("--cpl", source.playlist, "The id or title of a package's playlist, if it has several");
  command
      .add_option("--base-packages", source.bases,
                  "A folder that a version file or supplemental package draws on; may be repeated")
      ->allow_extra_args(false);
  command.add_option("--key-file", source.keys.key_file, "A file with a key id and a key on each line");
  command.add_option("--kdm", source.keys.kdm, "A key delivery message");
  command.add_option("--private-key", source.keys.private_key,
                     "The PEM file with the key that the KDM was made for");
  command.add_flag("--check-kdm-dates,!--no-check-kdm-dates", source.keys.checks_dates,
                   "Without it, a KDM is used outside its dates too");
}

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
  decode
      .add_option_function<uint64_t>(
          "--frame", [&arguments](uint64_t frame) { arguments.source.frame = frame; },
          "The frame of a track or a package, from 0")
      ->check(CLI::Range(uint64_t{0}, mxf::kMaxFrames));
  decode
      .add_option_function<std::string>(
          "--eye",
          [&arguments](const std::string& eye) { arguments.source.takes_right_eye = eye == "right"; },
          "Of a stereoscopic frame; by default the left")
      ->check(CLI::IsMember({"left", "right"}));
  decode.add_option("--reduce", arguments.selection.reduce,
                    "Resolution levels to discard; each halves the size");
  decode.add_option("--max-layers", arguments.selection.max_layers, "Quality layers to decode (0: all)");
  decode.add_option("--crop-x", window.x, "Left edge of the window, in full-size pixels");
  decode.add_option("--crop-y", window.y, "Top edge of the window, in full-size pixels");
  decode.add_option("--crop-width", window.width, "Width of the window (0: to the right edge)");
  decode.add_option("--crop-height", window.height, "Height of the window (0: to the bottom edge)");
  add_backend_options(decode, arguments);
}

// The choice at index i of `names` is the enumerator of value i + 1.
template <class Choice>
CLI::Option* add_choice(CLI::App& command, const char* option, Choice& choice,
                        const std::vector<std::string>& names, const char* help) {
  const auto set = [&choice, names](const std::string& name) {
    choice = static_cast<Choice>(std::ranges::find(names, name) - names.begin() + 1);
  };
  return command.add_option_function<std::string>(option, set, help)->check(CLI::IsMember(names));
}

CLI::Option* add_profile_option(CLI::App& command, Profile& profile) {
  return add_choice(command, "--profile", profile, {kProfileNames.begin() + 1, kProfileNames.end()},
                    "The profile whose rules apply");
}

void add_rate_option(CLI::App& command, FrameRate& rate) {
  const auto set_rate = [&rate](const std::string& text) {
    std::smatch match;
    if (!std::regex_match(text, match, std::regex("([1-9][0-9]{0,7})(/([1-9][0-9]{0,7}))?")))
      throw CLI::ValidationError("--framerate", "it must be like 24 or 60000/1001");
    rate = {static_cast<uint32_t>(std::stoul(match[1])),
            match[3].matched ? static_cast<uint32_t>(std::stoul(match[3])) : 1};
  };
  command.add_option_function<std::string>("--framerate", set_rate,
                                           "For a profile's level and the byte caps: 24, 60000/1001, ...");
}

void add_convert_options(CLI::App& command, ConvertArguments& arguments) {
  command.add_option("OUT", arguments.output, "A file, whose extension gives the format, or a folder")
      ->required();
  command
      .add_option("--extension", arguments.extension, "For the results in a folder: jph, jp2, j2c, jpg, ...")
      ->transform([](const std::string& text) { return text.substr(text.starts_with('.') ? 1 : 0); });
  command
      .add_option("--first-number", arguments.numbers.first,
                  "Of a pattern's files; by default the lowest that exists")
      ->check(CLI::Range(0, INT_MAX));
  command
      .add_option("--last-number", arguments.numbers.last,
                  "Of a pattern's files; by default the highest that exists")
      ->check(CLI::Range(0, INT_MAX));
  add_choice(command, "--coder", arguments.coding.coder, {"classic", "ht"},
             "The block coder, where the extension leaves it open");
  command
      .add_option("--quality", arguments.coding.quality,
                  "Makes the result lossy; for JPEG results it is libjpeg's, and 75 by default")
      ->check(CLI::Range(1, 100));
  command
      .add_option("--max-bytes", arguments.coding.max_bytes,
                  "A hard cap on each result, which makes it lossy")
      ->check(CLI::Range(uint64_t{1}, uint64_t{limits::kMaxFrameBytes}));
  add_rate_option(command, arguments.coding.frame_rate);
  command.add_flag("--strict,!--no-strict", arguments.strict,
                   "Without it, a picture that cannot be carried over exactly is written all the same");
  command.add_flag("--verify", arguments.verifies,
                   "Decode each result and its source, and write it only if they agree");
  command.add_option("--min-psnr", arguments.least_psnr, "What --verify asks of a lossy result, in dB")
      ->capture_default_str();
  command.add_flag("--overwrite", arguments.overwrites,
                   "Replace whatever has a result's name, unless it is a source");
  command.add_flag("--allow-gaps", arguments.allows_gaps,
                   "The numbered files of a folder are no sequence, so a missing number is no failure");
  command.add_flag_function(
      "--progress,!--no-progress", [&arguments](int64_t count) { arguments.shows_progress = count > 0; },
      "Show a progress bar; by default on a terminal");
  add_backend_options(command, arguments);
}

void add_encode_options(CLI::App& encode, EncodeSettings& coding) {
  encode.add_option("--psnr", coding.psnr, "The PSNR to reach, in dB");
  add_profile_option(encode, coding.profile);
  encode.add_option("--levels", coding.levels, "Wavelet levels");
  for (const auto& [name, size] : {std::pair{"--block-width", &coding.block_width},
                                   {"--block-height", &coding.block_height},
                                   {"--precinct-width", &coding.precinct_width},
                                   {"--precinct-height", &coding.precinct_height},
                                   {"--tile-width", &coding.tile_width},
                                   {"--tile-height", &coding.tile_height}}) {
    encode.add_option(name, *size, "In samples");
  }
  add_choice(encode, "--progression", coding.progression, {"lrcp", "rlcp", "rpcl", "pcrl", "cprl"},
             "The order of the packets");
  encode.add_option("--layers", coding.layers, "Quality layers; classic only");
  for (const auto& [name, flag] : {std::pair{"--tlm", &coding.tlm},
                                   {"--plt", &coding.plt},
                                   {"--sop", &coding.sop},
                                   {"--eph", &coding.eph}})
    encode.add_flag(name, *flag, "Write these markers");
}

void add_input_options(CLI::App& command, CodecArguments& arguments, const char* input) {
  command.add_option("IN", arguments.input, input)->required();
  command.add_option("--max-pixels", arguments.options.max_pixels, "Refuse larger pictures")
      ->check(CLI::Range(uint64_t{1}, limits::kMaxPixels))
      ->capture_default_str();
}

void add_check_options(CLI::App& check, CheckArguments& arguments) {
  add_input_options(check, arguments,
                    "A package's folder or playlist, an MXF track, a codestream, or a JP2 or JPH file");
  add_profile_option(check, arguments.profile);
  add_rate_option(check, arguments.rate);
  check.add_option("--json", arguments.json,
                   "Write the report on a package or a track to this file, as JSON");
  check.add_option("--html", arguments.html, "Write it to this file, as one self-contained page");
  add_source_options(check, arguments.source);
  add_backend_options(check, arguments);
}

int run(int argc, char** argv) {
  CLI::App app("Inspects, checks, decodes, encodes and transcodes JPEG 2000 and HTJ2K pictures.", "j2kcuda");
  app.set_version_flag("--version", "j2kcuda " J2KCUDA_VERSION);
  app.footer(
      "Exit status: 0 done, 1 failed, 2 wrong usage, 3 done but the picture is damaged, 4 check has found "
      "a fault.");
  app.require_subcommand(1);
  DecodeArguments arguments;
  CLI::App* info = app.add_subcommand("info", "Describe a picture, an MXF track or a package");
  CLI::App* decode =
      app.add_subcommand("decode", "Decode a picture, or a frame of a track or a package, to PGX or PNG");
  CLI::App* check = app.add_subcommand("check", "Find what is wrong with a package, a track or a picture");
  for (CLI::App* command : {info, decode}) {
    add_input_options(*command, arguments,
                      "A codestream, a JP2, JPH or MXF file, or a package's folder or playlist");
    add_source_options(*command, arguments.source);
  }
  bool prints_json = false;
  info->add_flag("--json", prints_json, "Print one JSON object");
  add_decode_options(*decode, arguments);
  add_colour_options(*decode, arguments.colour);
  add_colorimetry_option(*info, arguments.colour);
  CheckArguments checking;
  add_check_options(*check, checking);
  ConvertArguments conversion;
  CLI::App* transcode = app.add_subcommand(
      "transcode", "Classic to HT and back without loss, JPEG to either, or either to JPEG");
  add_input_options(*transcode, conversion,
                    "A JPEG 2000, HTJ2K or JPEG file; a folder, a pattern such as %04d.j2c or a .txt list of "
                    "them; or an IMF package or track");
  add_convert_options(*transcode, conversion);
  transcode->add_option("--reduce", conversion.reduce, "For JPEG results: resolution levels to discard");
  add_colour_options(*transcode, conversion.colour);
  const CLI::Option* worker = transcode->add_flag("--worker")->group("");
  CLI::App* encode = app.add_subcommand("encode", "Encode pictures, losslessly unless a rate is set");
  add_input_options(
      *encode, conversion,
      "A PNG, PGM, PPM or JPEG file; or a folder, a pattern such as %04d.png or a .txt list of them");
  add_convert_options(*encode, conversion);
  add_encode_options(*encode, conversion.coding);
  const auto write_manual = [&app] {
    print_manual(app);
    throw CLI::Success();
  };
  app.add_flag_callback("--manual", write_manual)->group("");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    complain(error.what(), "; see --help");
    return kExitUsage;
  }

  conversion.encodes = encode->parsed();
  const bool converts = conversion.encodes || transcode->parsed();
  int exit_status = kExitFailed;
  const Status status = guarded([&] {
    exit_status = *worker           ? run_worker(conversion)
                  : converts        ? run_convert(conversion)
                  : info->parsed()  ? run_info(arguments, prints_json)
                  : check->parsed() ? run_check(checking)
                                    : run_decode(arguments);
  });
  if (!status.ok())
    complain((converts          ? conversion.input
              : check->parsed() ? checking.input
                                : arguments.input)
                 .string(),
             ": ", status.message);
  return exit_status;
}

}  // namespace
}  // namespace j2kcuda::cli

int main(int argc, char** argv) {
  try {
    return j2kcuda::cli::run(argc, argv);
  } catch (const std::exception& error) {
    j2kcuda::cli::complain(error.what());
    return j2kcuda::cli::kExitFailed;
  }
}
