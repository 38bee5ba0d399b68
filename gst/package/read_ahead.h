// Reads and decrypts a timeline's pieces before they are needed. One thread is slower at that than a GPU
// decodes.
#pragma once

#include <deque>

#include "common/tracks/frame_buffers.h"
#include "common/tracks/track_pad.h"
#include "formats/package/package.h"
#include "io/read_queue.h"

namespace j2kcuda::gst {

struct ReadPiece {
  package::Piece piece;
  const package::Asset* asset = nullptr;  // Null in a gap.
  TrackPad::Parts parts;
  Status status;  // kDamaged if only this piece is lost.

  // The first part that was read, or null.
  [[nodiscard]] GstBuffer* first_part() const { return parts[parts[0] ? 0 : 1].get(); }
};

// For one thread at a time.
class ReadAhead {
 public:
  ReadAhead(const package::Package& package, const package::Timeline& timeline, Eye eye, mxf::Warn warn);

  // The pieces that hold the units from `begin` up to `end` will follow, or those in reverse.
  void start(uint64_t begin, uint64_t end, bool is_backward);

  // Nothing after the last. The allocator may be null.
  std::optional<ReadPiece> take(const std::shared_ptr<GstAllocator>& allocator);

 private:
  bool order_next(const std::shared_ptr<GstAllocator>& allocator);
  std::shared_ptr<package::TrackFile> open(const package::Asset& asset);

  const package::Package& package_;
  const package::Timeline& timeline_;
  const Eye eye_;
  const mxf::Warn warn_;
  const FrameBuffers buffers_{};
  std::deque<std::pair<const package::Asset*, std::shared_ptr<package::TrackFile>>>
      open_files_;      // Newest first.
  uint64_t begin_ = 0;  // Of what is yet to be ordered.
  uint64_t end_ = 0;
  bool is_backward_ = false;
  ReadQueue<ReadPiece> queue_;
};

}  // namespace j2kcuda::gst
