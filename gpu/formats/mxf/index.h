// Index tables (SMPTE ST 377-1, section 11): where in the file each edit unit starts.
#pragma once

#include <set>

#include "formats/mxf/partition.h"

namespace j2kcuda::mxf {

// Their starts, from the random index pack, which ends the file with its own size. Throws.
std::set<uint64_t> listed_partitions(const ByteSource& source, uint64_t origin);

class Index {
 public:
  Index() = default;

  // Visits the file's partitions, from its end. What is missing or damaged is left out.
  Index(const ByteSource& source, const Klv& header);

  // One past the last that is listed; 0 with no index.
  [[nodiscard]] uint64_t edit_units() const { return edit_units_; }

  // A claim of the file's, which the caller must check.
  [[nodiscard]] std::optional<uint64_t> locate(uint64_t edit_unit) const;

  // The last edit unit that starts at or before an offset in the file.
  [[nodiscard]] std::optional<uint64_t> edit_unit_at(uint64_t offset) const;

 private:
  // Each edit unit has either an offset in the essence container or the same size.
  struct Segment {
    std::vector<uint64_t> offsets;
    uint64_t unit_bytes = 0;
  };

  // A part of the essence container, as a range of the file.
  struct Run {
    uint64_t start = 0;
    uint64_t end = 0;
  };

  void read_partition_at(const ByteSource& source, uint64_t start, uint64_t end);
  void add_segment(const LocalSet& set, uint64_t file_size);

  std::map<uint64_t, Segment> segments_;  // By their first edit unit.
  std::map<uint64_t, Run> runs_;          // By their offset in the container.
  uint32_t body_id_ = 0;
  bool has_several_bodies_ = false;
  uint64_t edit_units_ = 0;
};

}  // namespace j2kcuda::mxf
