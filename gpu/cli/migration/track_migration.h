// Codes every frame of an IMF picture track with the other block coder.
#pragma once

#include "cli/commands.h"
#include "cli/verification.h"
#include "formats/mxf/writing/picture_sets.h"

namespace j2kcuda::cli {

// Threads read frames ahead, and others check and verify the results. In between, the calling thread keeps
// the codec full and writes the file. Returns how the new track is coded. Throws, also unless every frame is
// carried over exactly and meets the IMF profile of its coder.
mxf::Coding migrate_track(const std::filesystem::path& from, const std::filesystem::path& to,
                          const mxf::Label& id, const ConvertArguments& arguments, const Options& options,
                          Verifier& verifier);

}  // namespace j2kcuda::cli
