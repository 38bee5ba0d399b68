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
#include "runtime/worker_pool.h"

namespace j2kcuda {

// Its methods throw Error.
class FileSource final : public ByteSource {
 public:
  explicit FileSource(const std::filesystem::path& path)
      : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (descriptor_ < 0) fail(StatusCode::kBadArgument, "cannot be read: ", std::strerror(errno));
    struct stat status{};
    if (fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode)) size_ = status.st_size;
  }
  FileSource(const FileSource&) = delete;
  FileSource& operator=(const FileSource&) = delete;
  ~FileSource() override { close(descriptor_); }

  // 0 for a pipe or a device.
  [[nodiscard]] size_t size() const override { return size_; }

  void read(size_t offset, std::span<uint8_t> out) const override {
    constexpr size_t kPartBytes = size_t{1} << 17;
    std::atomic<bool> is_whole = true;
    helpers_.share((out.size() + kPartBytes - 1) / kPartBytes, [&](size_t index) {
      const size_t begin = index * kPartBytes;
      const size_t length = std::min(kPartBytes, out.size() - begin);
      if (std::cmp_not_equal(pread(descriptor_, &out[begin], length, static_cast<off_t>(offset + begin)),
                             length))
        is_whole = false;
    });
    if (!is_whole) fail(StatusCode::kInvalid, "its ", out.size(), " bytes at ", offset, " cannot be read");
  }

 private:
  mutable WorkerPool helpers_{std::min(available_cores() / 2, 4)};
  const int descriptor_;
  size_t size_ = 0;
};

}  // namespace j2kcuda
