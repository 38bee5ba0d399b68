// The subcommands. Each returns the exit status, or throws Error.
#pragma once

#include <j2kcuda/decoder.h>
#include <j2kcuda/encode_settings.h>

#include <filesystem>
#include <string>

namespace j2kcuda::cli {

constexpr int kExitFailed = 1;
constexpr int kExitUsage = 2;
constexpr int kExitDamaged = 3;
constexpr int kExitBreaksRules = 4;

struct DecodeArguments {
  std::filesystem::path input;
  std::filesystem::path output;
  std::string backend = "auto";
  Options options;
  Selection selection;
  bool srgb = false;
};

int run_info(const std::filesystem::path& input, uint64_t max_pixels);
int run_check(const std::filesystem::path& input, Profile profile, FrameRate rate, uint64_t max_pixels);
int run_decode(const DecodeArguments& arguments);

}  // namespace j2kcuda::cli
