// One track of a composition, as a line of frames or samples. Repeats take no memory.
#pragma once

#include "formats/mxf/metadata.h"
#include "formats/package/playlist.h"

namespace j2kcuda::package {

// What each file of a composition holds.
using TrackOfFile = std::function<const mxf::Track&(const Uuid& file)>;

// A stretch of a timeline that comes from one edit unit of one file, or from none.
struct Piece {
  uint64_t start = 0;
  uint64_t length = 0;
  std::optional<Uuid> file;  // Nothing in a gap.
  uint64_t frame = 0;        // Of the file.
  uint64_t skipped = 0;      // The samples of that frame which come before it.
  bool takes_rest = false;   // It ends with the frame.

  [[nodiscard]] uint64_t end() const { return start + length; }
};

// It refers to the tracks that it is given. Its makers throw if a file does not fit its place.
class Timeline {
 public:
  // Nothing if no resource is on it.
  static std::optional<Timeline> of_pictures(const Composition& composition, const TrackOfFile& track_of,
                                             const mxf::Warn& warn);
  static std::optional<Timeline> of_sound(const Composition& composition, size_t track,
                                          const TrackOfFile& track_of, const mxf::Warn& warn);

  // Its units, which are frames or samples, in a second.
  [[nodiscard]] Rational rate() const { return rate_; }
  [[nodiscard]] uint64_t length() const {
    return runs_.empty() ? 0 : runs_.back().start + runs_.back().length;
  }
  [[nodiscard]] const Uuid& first_file() const { return *first_file_; }

  // `unit` must be below the length.
  [[nodiscard]] Piece piece_at(uint64_t unit) const;

 private:
  struct Run {
    uint64_t start = 0;
    uint64_t length = 0;
    const mxf::Track* track = nullptr;  // Null in a gap.
    Uuid file;
    uint64_t entry = 0;
    uint64_t period = 0;  // Of its repeats.
  };

  explicit Timeline(Rational rate) : rate_(rate) {}

  void add(const Resource& resource, const mxf::Track& track);
  // By cutting, or with a gap.
  void end_at(uint64_t end);

  Rational rate_;
  std::vector<Run> runs_;
  std::optional<Uuid> first_file_;  // Every timeline that is given out has one.
};

}  // namespace j2kcuda::package
