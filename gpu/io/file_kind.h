// What a picture file's extension says of it.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "io/files.h"

namespace j2kcuda {

enum class FileKind { kOther, kRaw, kJpeg, kFile, kCodestream };

inline FileKind kind_of(const std::filesystem::path& path) {
  static const std::map<std::string, FileKind> kinds = {
      {".png", FileKind::kRaw},        {".ppm", FileKind::kRaw},        {".pgm", FileKind::kRaw},
      {".pnm", FileKind::kRaw},        {".jpg", FileKind::kJpeg},       {".jpeg", FileKind::kJpeg},
      {".jp2", FileKind::kFile},       {".jph", FileKind::kFile},       {".jpx", FileKind::kFile},
      {".jpf", FileKind::kFile},       {".j2c", FileKind::kCodestream}, {".j2k", FileKind::kCodestream},
      {".jpc", FileKind::kCodestream}, {".jhc", FileKind::kCodestream}};
  const auto found = kinds.find(lower_case_extension(path));
  return found != kinds.end() ? found->second : FileKind::kOther;
}

// Hidden files are other programs' notes, such as the ._ twins that macOS leaves.
inline bool is_hidden(const std::filesystem::path& path) { return path.filename().string().starts_with('.'); }

}  // namespace j2kcuda
