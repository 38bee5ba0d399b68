// transcode for an IMF package or track. The result gets its name only when all of it is there.
#pragma once

#include "cli/converter.h"

namespace j2kcuda::cli {

// Whether it is an MXF file, or a package's folder or asset map.
bool is_migratable(const std::filesystem::path& input);

// Throws kBadArgument for an option that does not apply.
void check_migration(const ConvertArguments& arguments);

Outcome migrate(const Task& task, const ConvertArguments& arguments, const Options& options);

}  // namespace j2kcuda::cli
