// The files that the command reads and writes.
#pragma once

#include <j2kcuda/decoder.h>

#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

namespace j2kcuda::cli {

// Each throws Error with the file's name and the system's reason.
std::string lower_case_extension(const std::filesystem::path& path);

std::vector<uint8_t> read_file(const std::filesystem::path& path);

// Makes its folder, and gives it its name only when all of it is on the disk.
void write_whole_file(const std::filesystem::path& path, std::span<const uint8_t> bytes);

// One component, in the format of the conformance suite (T.803 B.2.6).
void write_pgx(const std::filesystem::path& path, const ComponentInfo& component,
               std::span<const int32_t> samples);

// Interleaved grey or sRGB, with alpha if `channels` is 2 or 4; 16-bit samples are little-endian.
void write_png(const std::filesystem::path& path, uint32_t width, uint32_t height, int channels, int depth,
               std::span<const uint8_t> samples);

}  // namespace j2kcuda::cli
