// A text file that names a picture on each line.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace j2kcuda {

// The paths in their order, whether or not the files exist. Relative ones start from the list's folder, or
// from the current folder if only that has any of them. Throws kBadArgument if it is no such list.
std::vector<std::string> read_name_list(const std::filesystem::path& list);

}  // namespace j2kcuda
