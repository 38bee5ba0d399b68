// Reads a file once from its start to its end, and hashes it on another thread meanwhile.
#pragma once

#include <deque>

#include "cli/run_on.h"
#include "formats/package/hashing.h"
#include "io/byte_source.h"
#include "runtime/result_memory.h"

namespace j2kcuda::cli {

struct SharedBytes {
  std::shared_ptr<const void> owner;
  Bytes bytes;
};

// Its methods throw.
class HashedReader {
 public:
  explicit HashedReader(const ByteSource& file) : file_(file) {}

  // What lies before these bytes is hashed too. Bytes that have been passed are only read again.
  SharedBytes take(uint64_t offset, uint64_t length) {
    if (offset < position_) return read(offset, length);
    if (offset - position_ > kPieceBytes) pass_to(offset);
    const uint64_t gap = offset - position_;
    SharedBytes piece = hash_next(gap + length);
    return {std::move(piece.owner), piece.bytes.subspan(gap)};
  }

  package::Digest finish() {
    pass_to(file_.size());
    for (; !queued_.empty(); queued_.pop_front()) queued_.front().get();
    return {sha_.text(), file_.size()};
  }

 private:
  static constexpr uint64_t kPieceBytes = 1 << 20;
  static constexpr size_t kMostQueued = 32;

  [[nodiscard]] SharedBytes read(uint64_t offset, uint64_t length) const {
    const std::shared_ptr<uint8_t> memory = memory_.ordinary(length);
    file_.read(offset, {memory.get(), length});
    return {memory, {memory.get(), length}};
  }

  SharedBytes hash_next(uint64_t length) {
    for (; queued_.size() >= kMostQueued; queued_.pop_front()) queued_.front().get();
    SharedBytes piece = read(position_, length);
    position_ += length;
    queued_.push_back(run_on(hasher_, [this, piece] { sha_.add(piece.bytes); }));
    return piece;
  }

  void pass_to(uint64_t end) {
    while (position_ < end) hash_next(std::min(kPieceBytes, end - position_));
  }

  const ByteSource& file_;
  const ResultMemory memory_{nullptr};
  uint64_t position_ = 0;
  package::Sha1 sha_;
  std::deque<std::future<void>> queued_;
  WorkerPool hasher_{1};
};

}  // namespace j2kcuda::cli
