// What a format's reader reads from: a file, a pipeline's buffers or plain memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

namespace j2kcuda {

class ByteSource {
 public:
  virtual ~ByteSource() = default;
  [[nodiscard]] virtual size_t size() const = 0;
  // The bytes must lie within the size. `out` may be pinned memory, from which the GPU then fetches them.
  virtual void read(size_t offset, std::span<uint8_t> out) const = 0;
};

class MemorySource final : public ByteSource {
 public:
  explicit MemorySource(std::span<const uint8_t> bytes) : bytes_(bytes) {}

  [[nodiscard]] size_t size() const override { return bytes_.size(); }
  void read(size_t offset, std::span<uint8_t> out) const override {
    std::copy_n(bytes_.data() + offset, out.size(), out.data());
  }

 private:
  std::span<const uint8_t> bytes_;
};

// The bytes of another source from `begin` up to `end`, or as many of them as it has so far.
class SourceRange final : public ByteSource {
 public:
  SourceRange(const ByteSource& whole, size_t begin, size_t end) : whole_(whole), begin_(begin), end_(end) {}

  [[nodiscard]] size_t size() const override { return std::clamp(whole_.size(), begin_, end_) - begin_; }
  void read(size_t offset, std::span<uint8_t> out) const override { whole_.read(begin_ + offset, out); }

 private:
  const ByteSource& whole_;
  size_t begin_;
  size_t end_;
};

}  // namespace j2kcuda
