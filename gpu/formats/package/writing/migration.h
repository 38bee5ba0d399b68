// Copies an IMF package with other picture tracks. Sound and other assets keep their bytes and ids. Pictures,
// playlists, packing lists and the asset map get new ids, and lose their signatures.
#pragma once

#include <filesystem>
#include <functional>

#include "formats/mxf/writing/picture_sets.h"

namespace j2kcuda::package {

// Writes a picture track with that id, and says how it is coded now. Two threads may call it at once.
using RecodeTrack = std::function<mxf::Coding(const std::filesystem::path& from,
                                              const std::filesystem::path& to, const Uuid& id)>;

// `to` is an empty folder. Returns what a user should know. Throws, also if a source does not have the hash
// that its packing list gives, since new hashes would hide that damage.
std::string migrate_package(const std::filesystem::path& from, const std::filesystem::path& to,
                            const RecodeTrack& recode);

}  // namespace j2kcuda::package
