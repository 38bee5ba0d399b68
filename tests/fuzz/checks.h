// What the targets hold the parsers to, beside the sanitizers' rules.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>

#include "formats/j2k/framing.h"
#include "fuzz/inputs.h"
#include "runtime/error.h"

namespace j2kcuda::fuzz {

inline void check_message(const std::string& message) {
  require(!message.empty(), "a fault has a message");
  require(std::ranges::all_of(message, [](char letter) { return letter >= ' ' && letter <= '~'; }),
          "a message is printable, whatever the file holds");
}

// Says whether `work` ended without an error.
template <class Work>
bool attempt(Work&& work) {
  const Status status = guarded(work);
  if (!status.ok()) check_message(status.message);
  return status.ok();
}

// The first `arrived` bytes.
class CheckedSource final : public ByteSource {
 public:
  explicit CheckedSource(Bytes bytes) : arrived(bytes.size()), bytes_(bytes) {}

  [[nodiscard]] size_t size() const override { return arrived; }
  void read(size_t offset, std::span<uint8_t> out) const override {
    require(offset <= arrived && out.size() <= arrived - offset, "a read stays within its source");
    if (!out.empty()) std::memcpy(out.data(), &bytes_[offset], out.size());
  }

  size_t arrived;

 private:
  Bytes bytes_;
};

// Of just that size, unlike a pool's, and aligned as a workspace is.
class ExactMemory {
 public:
  explicit ExactMemory(size_t size) : data_(static_cast<uint8_t*>(::operator new(size, kAlignment))) {
    std::fill_n(data_, size, 0xA7);
  }
  ExactMemory(const ExactMemory&) = delete;
  ExactMemory& operator=(const ExactMemory&) = delete;
  ~ExactMemory() { ::operator delete(data_, kAlignment); }

  [[nodiscard]] uint8_t* data() const { return data_; }

 private:
  static constexpr std::align_val_t kAlignment{256};

  uint8_t* data_;
};

}  // namespace j2kcuda::fuzz
