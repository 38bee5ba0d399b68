#include "io/files.h"

#include <fcntl.h>
#include <sys/file.h>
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

bool write_all(const File& file, std::span<const uint8_t> bytes) {
  return std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
         std::fflush(file.get()) == 0;
}

void write_to_pipe(const std::filesystem::path& path, std::span<const uint8_t> bytes) {
  const File file(std::fopen(path.c_str(), "wb"));
  if (!file || !write_all(file, bytes)) fail_to_write(path);
}

// Also to a file that is not there yet.
std::filesystem::path follow_links(const std::filesystem::path& name) {
  constexpr int kMostLinks = 40;
  std::filesystem::path path = name;
  std::error_code ignored;
  for (int links = 0; std::filesystem::is_symlink(path, ignored); ++links) {
    errno = ELOOP;
    if (links == kMostLinks) fail_to_write(name);
    path = path.parent_path() / std::filesystem::read_symlink(path, ignored);
  }
  return path;
}

// Writers of one name take turns. The one before may have renamed the file while this one waited for it.
File open_alone(const std::filesystem::path& partial, const std::filesystem::path& name) {
  for (;;) {
    File file(
        fdopen(open(partial.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0666), "wb"));
    if (!file) fail_to_write(name);
    flock(fileno(file.get()), LOCK_EX);  // A file system without locks still serves one writer.
    if (has_name(file, partial)) return file;
  }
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

void for_each_entry(const std::filesystem::path& folder,
                    const std::function<void(const std::filesystem::directory_entry&)>& visit) {
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder.empty() ? "." : folder, error);
       !error && entry != std::filesystem::directory_iterator(); entry.increment(error))
    visit(*entry);
  if (error) fail(StatusCode::kBadArgument, "the folder cannot be read: ", error.message());
}

void write_whole_file(const std::filesystem::path& name, std::span<const uint8_t> bytes,
                      const std::function<void()>& before_renaming) {
  std::error_code ignored;  // Creating the file gives the reason.
  if (std::filesystem::is_other(name, ignored)) return write_to_pipe(name, bytes);
  const std::filesystem::path path = follow_links(name);
  std::filesystem::create_directories(path.parent_path(), ignored);
  // Always the same name, so that a rerun replaces what a killed run has left.
  const std::filesystem::path partial = hidden_beside(path, ".part");
  const File file = open_alone(partial, name);
  const Status status = guarded([&] {
    if (ftruncate(fileno(file.get()), 0) != 0 || !write_all(file, bytes) ||
        fdatasync(fileno(file.get())) != 0)
      fail_to_write(name);
    if (before_renaming) before_renaming();
    if (!has_name(file, partial) || std::rename(partial.c_str(), path.c_str()) != 0) fail_to_write(name);
  });
  if (status.ok()) return;
  if (has_name(file, partial)) std::filesystem::remove(partial, ignored);
  throw Error(status.code, status.message);
}

std::filesystem::path hidden_beside(const std::filesystem::path& path, const char* suffix) {
  return path.parent_path() / concat(".", path.filename().string(), suffix);
}

}  // namespace j2kcuda
