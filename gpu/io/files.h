// Whole files. Reading and writing throw Error with the system's reason.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

namespace j2kcuda {

std::string lower_case_extension(const std::filesystem::path& path);

std::vector<uint8_t> read_file(const std::filesystem::path& path);

// Makes its folder, and gives it its name only when all of it is on the disk.
void write_whole_file(const std::filesystem::path& path, std::span<const uint8_t> bytes);

// Writes under the name itself, which may be that of a pipe.
void write_in_place(const std::filesystem::path& path, std::span<const uint8_t> bytes);

}  // namespace j2kcuda
