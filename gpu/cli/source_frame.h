// The picture that `decode` is asked for: a file's, or one frame of a track or a package.
#pragma once

#include "cli/commands.h"
#include "formats/mxf/track.h"

namespace j2kcuda::cli {

// Whether it is an MXF file.
bool is_track(const std::filesystem::path& path);

struct SourceFrame {
  std::vector<std::vector<uint8_t>> parts;  // One codestream, or the upper field and the lower.
  std::optional<mxf::Picture> descriptor;
};

// Throws.
SourceFrame read_source_frame(const std::filesystem::path& input, const SourceArguments& arguments);

}  // namespace j2kcuda::cli
