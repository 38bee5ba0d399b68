// What check reads of a track file that playing it does not need: its header's own words, its partitions and
// its index.
#pragma once

#include "cli/checking/report.h"
#include "formats/mxf/element.h"
#include "formats/mxf/index.h"
#include "formats/mxf/writing/picture_sets.h"

namespace j2kcuda::cli {

struct TrackHeader {
  // Of a file whose first element has been read. Throws.
  explicit TrackHeader(const ByteSource& file);

  // Which standard a lone track says that it is made to.
  [[nodiscard]] std::optional<mxf::Application> application_of(const mxf::Track& track) const;

  mxf::Klv pack;
  mxf::Partition partition;
  mxf::Primer primer;
  std::optional<mxf::LocalSet> descriptor;      // The picture's.
  std::optional<mxf::LocalSet> sub_descriptor;  // That of JPEG 2000.
  std::optional<mxf::LocalSet> timecode;
};

// Checks the partitions, the random index pack and the index, by which a server seeks. Faults go to the
// report.
class StructureCheck {
 public:
  StructureCheck(const ByteSource& file, const TrackHeader& header, const mxf::Track& track,
                 FileReport& report);

  // The first track's elements, in their order.
  void add(const mxf::Element& element);

 private:
  const ByteSource& file_;
  const mxf::Track track_;
  FileReport& report_;
  const mxf::Index index_;
  uint64_t last_end_ = 0;
};

}  // namespace j2kcuda::cli
