#include "io/files.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cctype>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "runtime/error.h"
#include "runtime/limits.h"

namespace j2kcuda {
namespace {

struct FileCloser {
  void operator()(FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<FILE, FileCloser>;

[[noreturn]] void fail_to_write(const std::filesystem::path& path) {
  fail(StatusCode::kBadArgument, "cannot write ", path.string(), ": ", std::strerror(errno));
}

bool has_name(const File& file, const std::filesystem::path& path) {
  struct stat opened{};
  struct stat named{};
  errno = EBUSY;
  return fstat(fileno(file.get()), &opened) == 0 && stat(path.c_str(), &named) == 0 &&
         opened.st_ino == named.st_ino;
}

}  // namespace

std::string lower_case_extension(const std::filesystem::path& path) {
  std::string extension = path.extension().string();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return extension;
}

std::vector<uint8_t> read_file(const std::filesystem::path& path) {
  constexpr size_t kChunkBytes = size_t{1} << 20;
  const File file(std::fopen(path.c_str(), "rb"));
  if (!file) fail(StatusCode::kBadArgument, "cannot be read: ", std::strerror(errno));
  std::vector<uint8_t> bytes;
  std::error_code has_no_size;  // A pipe shows its size only as it is read.
  const uint64_t stated = std::filesystem::file_size(path, has_no_size);
  while (std::feof(file.get()) == 0) {
    const size_t size = bytes.size();
    if (std::max(size, has_no_size ? 0 : stated) > limits::kMaxFrameBytes)
      fail(StatusCode::kTooLarge, "the file is larger than ", limits::kMaxFrameBytes, " bytes");
    bytes.resize(size + kChunkBytes);
    bytes.resize(size + std::fread(&bytes[size], 1, kChunkBytes, file.get()));
    if (std::ferror(file.get()) != 0)
      fail(StatusCode::kBadArgument, "cannot be read: ", std::strerror(errno));
  }
  return bytes;
}

void write_whole_file(const std::filesystem::path& path, std::span<const uint8_t> bytes) {
  // Always the same name, so that a rerun replaces what a killed run has left.
  const std::filesystem::path partial = path.parent_path() / concat(".", path.filename().string(), ".part");
  std::error_code ignored;  // Creating the file gives the reason.
  std::filesystem::create_directories(path.parent_path(), ignored);
  // A worker that was given up for lost may still be writing, so each makes a new file and renames only its
  // own.
  std::filesystem::remove(partial, ignored);
  File file(std::fopen(partial.c_str(), "wbx"));
  const bool is_whole = file && std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
                        std::fflush(file.get()) == 0 && fdatasync(fileno(file.get())) == 0 &&
                        has_name(file, partial) && std::fclose(file.release()) == 0 &&
                        std::rename(partial.c_str(), path.c_str()) == 0;
  if (is_whole) return;
  const int reason = errno;
  std::filesystem::remove(partial, ignored);
  errno = reason;
  fail_to_write(path);
}

void write_in_place(const std::filesystem::path& path, std::span<const uint8_t> bytes) {
  File file(std::fopen(path.c_str(), "wb"));
  if (!file || std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size() ||
      std::fclose(file.release()) != 0)
    fail_to_write(path);
}

}  // namespace j2kcuda
