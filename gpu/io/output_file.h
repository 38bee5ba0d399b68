// Files that are written piece by piece. Their methods throw Error with the system's reason.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>

#include "runtime/error.h"
#include "tables/picture.h"

namespace j2kcuda {

// What a format's writer writes to. It may go back to correct what it has written.
class ByteSink {
 public:
  virtual ~ByteSink() = default;
  virtual void write(uint64_t offset, Bytes bytes) = 0;
};

class OutputFile final : public ByteSink {
 public:
  // No file may have that name yet.
  explicit OutputFile(std::filesystem::path path)
      : path_(std::move(path)),
        descriptor_(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) {
    check(descriptor_ >= 0);
  }
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile() override { close(descriptor_); }

  void write(uint64_t offset, Bytes bytes) override {
    while (!bytes.empty()) {
      const ssize_t written = pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
      if (written < 0 && errno == EINTR) continue;
      check(written > 0);
      offset += written;
      bytes = bytes.subspan(written);
    }
  }

  // Returns when all is on the disk.
  void sync() { check(fdatasync(descriptor_) == 0); }

 private:
  void check(bool has_worked) const {
    if (!has_worked)
      fail(StatusCode::kBadArgument, "cannot write ", path_.string(), ": ", std::strerror(errno));
  }

  const std::filesystem::path path_;
  const int descriptor_;
};

// A temporary file for what must wait, and would otherwise make memory grow. It is filled, and then read
// once.
class Spool {
 public:
  void add(Bytes bytes) {
    if (!file_) file_.reset(std::tmpfile());
    check(file_ && std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size());
  }

  // Every piece but the last has `piece_bytes`.
  template <class Take>
  void drain(size_t piece_bytes, Take take) {
    const File file = std::move(file_);
    if (!file) return;
    check(std::fseek(file.get(), 0, SEEK_SET) == 0);
    std::vector<uint8_t> piece(piece_bytes);
    while (std::feof(file.get()) == 0) {
      const size_t length = std::fread(piece.data(), 1, piece.size(), file.get());
      check(std::ferror(file.get()) == 0);
      if (length > 0) take(Bytes(piece).first(length));
    }
  }

 private:
  struct Closer {
    void operator()(FILE* file) const { std::fclose(file); }
  };
  using File = std::unique_ptr<FILE, Closer>;

  static void check(bool has_worked) {
    if (!has_worked) fail(StatusCode::kBadArgument, "cannot use a temporary file: ", std::strerror(errno));
  }

  File file_;
};

}  // namespace j2kcuda
