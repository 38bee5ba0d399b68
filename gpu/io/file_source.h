// A file as a byte source. One thread reads the page cache more slowly than a GPU decodes, so large reads are
// shared among several.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <filesystem>
#include <utility>

#include "io/byte_source.h"
#include "runtime/error.h"
#include "runtime/limits.h"
#include "runtime/worker_pool.h"

namespace j2kcuda {

// Its methods throw Error.
class FileSource final : public ByteSource {
 public:
  // For a caller that has several threads of its own.
  static constexpr int kNoHelpers = 0;

  explicit FileSource(const std::filesystem::path& path, int helpers = std::min(available_cores() / 2, 4))
      : helpers_(helpers), descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (descriptor_ < 0) fail(StatusCode::kBadArgument, "cannot be read: ", std::strerror(errno));
    struct stat status{};
    is_regular_ = fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode);
    if (is_regular_) size_ = status.st_size;
  }
  FileSource(const FileSource&) = delete;
  FileSource& operator=(const FileSource&) = delete;
  ~FileSource() override { close(descriptor_); }

  // 0 for a pipe or a device.
  [[nodiscard]] size_t size() const override { return size_; }

  // Before all of it is read into memory as one picture.
  void check_holds_picture() const {
    if (!is_regular_) fail(StatusCode::kBadArgument, "it is no regular file");
    if (size_ == 0) fail(StatusCode::kInvalid, "it is empty");
    if (size_ > limits::kMaxFrameBytes)
      fail(StatusCode::kTooLarge, "the file is larger than ", limits::kMaxFrameBytes, " bytes");
  }

  void read(size_t offset, std::span<uint8_t> out) const override {
    const size_t part_bytes = size_t{1} << (helpers_.threads() > 0 ? 17 : 26);
    std::atomic<bool> is_whole = true;
    helpers_.share((out.size() + part_bytes - 1) / part_bytes, [&](size_t index) {
      const size_t begin = index * part_bytes;
      const size_t length = std::min(part_bytes, out.size() - begin);
      if (std::cmp_not_equal(pread(descriptor_, &out[begin], length, static_cast<off_t>(offset + begin)),
                             length))
        is_whole = false;
    });
    if (!is_whole) fail(StatusCode::kInvalid, "its ", out.size(), " bytes at ", offset, " cannot be read");
  }

 private:
  mutable WorkerPool helpers_;
  const int descriptor_;
  bool is_regular_ = false;
  size_t size_ = 0;
};

}  // namespace j2kcuda
