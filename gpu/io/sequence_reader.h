// Reads a sequence's files ahead of their use, into memory that the caller provides.
#pragma once

#include <functional>

#include "io/file_source.h"
#include "io/read_queue.h"
#include "io/sequence.h"

namespace j2kcuda {

// For one thread at a time. A frame is a place in time. Past the sequence's end, frames go round it again.
template <class Contents>
class SequenceReader {
 public:
  struct Item {
    uint64_t frame = 0;
    Sequence::Span files;  // The indices of one file, or of a whole gap.
    Contents contents{};
    Status status;  // Why there are no contents, as a clause about the first of those files.
  };

  // Copies a file to where it is wanted, on one of the reader's threads. It may throw.
  using Load = std::function<Contents(const ByteSource& file, uint64_t index, const std::string& name)>;

  // The sequence must outlive it.
  explicit SequenceReader(const Sequence& sequence) : sequence_(sequence) {}

  // Files that have been ordered already keep the one before.
  void set_load(Load load) { load_ = std::make_shared<const Load>(std::move(load)); }

  // The frames from `begin` up to `end` will follow, or those in reverse.
  void start(uint64_t begin, uint64_t end, bool is_backward) {
    begin_ = begin;
    end_ = end;
    is_backward_ = is_backward;
    queue_.clear();
  }

  // Nothing after the last.
  std::optional<Item> take() {
    std::optional<Attempt> attempt = queue_.take([this] { return order_next(); });
    if (!attempt) return std::nullopt;
    expected_bytes_ = std::max(attempt->bytes, expected_bytes_ - expected_bytes_ / 8);
    return attempt->is_put_off ? read(std::move(attempt->item), *load_, UINT64_MAX).item
                               : std::move(attempt->item);
  }

 private:
  struct Attempt {
    Item item;
    uint64_t bytes = 0;
    bool is_put_off = false;
  };

  // Sizes are not known until the files are open. So that the lead's memory stays bounded, a file that is far
  // larger than those before it is put off until its turn.
  bool order_next() {
    constexpr uint64_t kSlackBytes = uint64_t{4} << 20;
    if (begin_ >= end_) return false;
    const uint64_t frame = is_backward_ ? end_ - 1 : begin_;
    const uint64_t index = frame % sequence_.size();
    const Sequence::Span gap = sequence_.gap_at(index);
    const Sequence::Span files = gap.size() > 0 ? gap : Sequence::Span{index, index + 1};
    (is_backward_ ? end_ : begin_) = frame - index + (is_backward_ ? files.begin : files.end);
    queue_.order(expected_bytes_, [this, frame, files, is_gap = gap.size() > 0, load = load_,
                                   most_bytes = 2 * expected_bytes_ + kSlackBytes] {
      if (!is_gap) return read({frame, files}, *load, most_bytes);
      return Attempt{{frame, files, {}, {StatusCode::kBadArgument, sequence_.describe_gap(files)}}};
    });
    return true;
  }

  [[nodiscard]] Attempt read(Item item, const Load& load, uint64_t most_bytes) const {
    Attempt attempt{std::move(item)};
    attempt.item.status = guarded([&] {
      const std::string name = sequence_.name(attempt.item.files.begin);
      const FileSource file(name, FileSource::kNoHelpers);
      file.check_holds_picture();
      attempt.bytes = file.size();
      attempt.is_put_off = attempt.bytes > most_bytes;
      if (!attempt.is_put_off) attempt.item.contents = load(file, attempt.item.files.begin, name);
    });
    return attempt;
  }

  // Small files take so little time that the lead must be long to outlast a reader's wait for a core.
  static constexpr size_t kMostAhead = 128;

  const Sequence& sequence_;
  std::shared_ptr<const Load> load_;
  uint64_t begin_ = 0;  // Of what is yet to be ordered.
  uint64_t end_ = 0;
  bool is_backward_ = false;
  uint64_t expected_bytes_ = 0;
  // The decoder needs some of the cores. A disk needs a few threads even where there are few.
  ReadQueue<Attempt> queue_{std::clamp(available_cores() * 3 / 4, 4, 12), kMostAhead};
};

}  // namespace j2kcuda
