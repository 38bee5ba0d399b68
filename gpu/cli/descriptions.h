// What `info` finds in a picture, a track or a package, as JSON. docs/command.md lists the fields.
#pragma once

#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "formats/j2k/colour/colour_description.h"

namespace j2kcuda::cli {

using Json = nlohmann::ordered_json;

// These throw. What is wrong but leaves something to describe is listed under "problems".
Json describe_picture(Bytes file, const ColourHint& hint, uint64_t max_pixels);
Json describe_track(const DecodeArguments& arguments);
Json describe_package(const DecodeArguments& arguments);

}  // namespace j2kcuda::cli
