// j2ksequencesrc between start and stop: a sequence's files as timed buffers.
#pragma once

#include <gst/base/gstbasesrc.h>

#include <set>

#include "common/tracks/frame_buffers.h"
#include "common/tracks/timing.h"
#include "io/sequence_reader.h"

namespace j2kcuda::gst {

struct SequenceSettings {
  std::string location;
  std::pair<int, int> framerate{24, 1};
  bool loops = false;
  NumberRange numbers;

  [[nodiscard]] mxf::Rational rate() const { return {framerate.first, framerate.second}; }
};

// For the streaming thread, or whoever holds its lock.
class SequenceSession {
 public:
  // Lists the files. Throws.
  SequenceSession(GstBaseSrc* source, const SequenceSettings& settings);

  // Completes a new segment, and plays it.
  void begin(GstSegment& segment);

  // Does nothing until a file has been read.
  bool negotiate();

  // Null for ordinary memory.
  void read_into(std::shared_ptr<GstAllocator> allocator);

  // Leaves out the files that cannot be read, with a warning each.
  GstFlowReturn create(GstBuffer** buffer);

 private:
  using Reader = SequenceReader<Mini<GstBuffer>>;

  bool leave_out(const Reader::Item& item);
  bool describe(GstBuffer* frame);

  GstBaseSrc* const source_;
  const SequenceSettings settings_;
  const mxf::Rational rate_;
  const Sequence sequence_;
  const FrameBuffers buffers_{};
  Reader reader_{sequence_};
  Structure format_;              // Of the last frame.
  std::set<uint64_t> reported_;   // Since the last seek, so that a loop names each file once.
  uint64_t unread_in_a_row_ = 0;  // Files.
};

}  // namespace j2kcuda::gst
