// One pass over one file of a package, or over a lone track.
#pragma once

#include "cli/checking/picture_check.h"

namespace j2kcuda::cli {

// Gives the keys, or throws the reason why there are none. It gets the id of the one that is needed.
using KeysFor = std::function<const encryption::Keys&(const mxf::Label&)>;

// Any file is hashed; one that `is_track` is looked into as well. Throws only if the device or the memory
// fails.
void check_file(const std::filesystem::path& path, bool is_track, TrackRules rules, const KeysFor& keys,
                const Options& options, FileReport& report);

}  // namespace j2kcuda::cli
