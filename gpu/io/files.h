// Whole files. Reading and writing throw Error with the system's reason.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <vector>

namespace j2kcuda {

std::string lower_case_extension(const std::filesystem::path& path);

std::vector<uint8_t> read_file(const std::filesystem::path& path);

// In no order. An empty path is the current folder.
void for_each_entry(const std::filesystem::path& folder,
                    const std::function<void(const std::filesystem::directory_entry&)>& visit);

// Makes its folder, and gives it its name only when all of it is on the disk. While `before_renaming` runs,
// no other process can be writing that name through this function. It may throw, which leaves any old file as
// it was.
void write_whole_file(const std::filesystem::path& name, std::span<const uint8_t> bytes,
                      const std::function<void()>& before_renaming = {});

// FOLDER/.NAME with the suffix.
std::filesystem::path hidden_beside(const std::filesystem::path& path, const char* suffix);

}  // namespace j2kcuda
