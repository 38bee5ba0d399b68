#include "cli/record.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <fstream>
#include <iomanip>

#include "cli/file_list.h"
#include "io/files.h"

namespace j2kcuda::cli {
namespace {

constexpr const char* kFirstLine = "j2kcuda record 1";

}  // namespace

std::string hash_of(Bytes bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return concat(std::hex, std::setfill('0'), std::setw(16), hash.high64, std::setw(16), hash.low64);
}

// A link in the last place is kept, so that two links to one file are two sources.
std::string source_name(const std::filesystem::path& source) {
  std::error_code ignored;
  return std::filesystem::weakly_canonical(std::filesystem::absolute(source, ignored).parent_path(),
                                           ignored) /
         source.filename();
}

// Those at their defaults are left out, so that a later version's new options do not outdate a record.
std::string options_of(const ConvertArguments& arguments) {
  std::string text;
  const auto add = [&](const char* name, const auto& value, const auto& usual) {
    if (value != usual) text += concat(text.empty() ? "" : " ", name, "=", value);
  };
  const EncodeSettings& coding = arguments.coding;
  add("coder", static_cast<int>(coder_for(arguments, {})), 0);
  add("max-bytes", coding.max_bytes, 0U);
  add("quality", coding.quality, 0U);
  add("psnr", coding.psnr, 0);
  add("profile", static_cast<int>(coding.profile), 0);
  add("framerate", concat(coding.frame_rate.frames, "/", coding.frame_rate.seconds), "0/1");
  add("levels", coding.levels, -1);
  add("block", concat(coding.block_width, "x", coding.block_height), "0x0");
  add("precinct", concat(coding.precinct_width, "x", coding.precinct_height), "0x0");
  add("tile", concat(coding.tile_width, "x", coding.tile_height), "0x0");
  add("progression", static_cast<int>(coding.progression), 0);
  add("layers", coding.layers, 1U);
  add("tlm-plt-sop-eph", concat(coding.tlm, coding.plt, coding.sop, coding.eph), "0000");
  add("reduce", arguments.reduce, 0U);
  add("colorimetry", arguments.colour.colorimetry, "");
  add("xyz-white", static_cast<int>(arguments.colour.xyz_white), 0);
  return text;
}

std::optional<Record> read_record(const std::filesystem::path& result) {
  std::ifstream in(hidden_beside(result, kRecordSuffix));
  std::string first;
  std::string name;
  Record record;
  std::getline(in, first);
  in >> name >> std::quoted(record.source) >> name >> record.source_hash >> name >>
      std::quoted(record.options) >> name >> record.result_hash >> name >> record.is_exact;
  return in && first == kFirstLine ? std::optional(record) : std::nullopt;
}

void write_record(const std::filesystem::path& result, const Record& record) {
  const std::string text = concat(kFirstLine, "\nsource ", std::quoted(record.source), "\nsource-xxh128 ",
                                  record.source_hash, "\noptions ", std::quoted(record.options),
                                  "\nresult-xxh128 ", record.result_hash, "\nexact ", record.is_exact, "\n");
  write_whole_file(hidden_beside(result, kRecordSuffix),
                   {reinterpret_cast<const uint8_t*>(text.data()), text.size()});
}

}  // namespace j2kcuda::cli
