// The subcommands. Each returns the exit status, or throws Error.
#pragma once

#include <j2kcuda/decoder.h>
#include <j2kcuda/transcoder.h>

#include <filesystem>
#include <optional>
#include <string>

#include "cli/printing.h"
#include "formats/encryption/keys.h"
#include "io/sequence.h"
#include "runtime/device.h"
#include "runtime/error.h"

namespace j2kcuda::cli {

constexpr int kExitFailed = 1;
constexpr int kExitUsage = 2;
constexpr int kExitDamaged = 3;
constexpr int kExitBreaksRules = 4;

struct CodecArguments {
  std::filesystem::path input;
  std::filesystem::path output;
  std::string backend = "auto";
  Options options;
  ColourSettings colour;
};

// For an IN that is a track or a package.
struct SourceArguments {
  std::string playlist;
  std::vector<std::filesystem::path> bases;
  encryption::KeySettings keys;
  std::optional<uint64_t> frame;
  bool takes_right_eye = false;
};

struct DecodeArguments : CodecArguments {
  SourceArguments source;
  Selection selection;
  bool srgb = false;
};

struct CheckArguments : CodecArguments {
  SourceArguments source;
  Profile profile = Profile::kNone;  // By default a track's own.
  FrameRate rate;
  std::filesystem::path json;
  std::filesystem::path html;
};

struct ConvertArguments : CodecArguments {
  bool encodes = false;  // Otherwise it transcodes.
  NumberRange numbers;
  EncodeSettings coding;
  uint32_t reduce = 0;
  bool strict = true;
  std::string extension;  // Of the results in a folder, with no dot; empty to follow each source.
  bool verifies = false;
  double least_psnr = 20;
  bool overwrites = false;
  bool allows_gaps = false;
  std::optional<bool> shows_progress;  // By default on a terminal.
};

// Says what it is `doing` on the CPU, and why, if it was left to choose and there is no GPU.
inline Options choose_backend(const CodecArguments& arguments, const char* doing) {
  Options options = arguments.options;
  if (arguments.backend == "cpu") options.backend = Backend::kCpu;
  if (arguments.backend != "auto") return options;
  if (const Status tried = guarded([&] { open_device(primary_context(options.device_id)); });
      tried.code == StatusCode::kNoGpu) {
    complain(doing, " on the CPU, since ", tried.message);
    options.backend = Backend::kCpu;
  }
  return options;
}

int run_info(const DecodeArguments& arguments, bool prints_json);
int run_check(const CheckArguments& arguments);
int run_decode(const DecodeArguments& arguments);
int run_convert(const ConvertArguments& arguments);
int run_worker(const ConvertArguments& arguments);

}  // namespace j2kcuda::cli
