// The sets of a file's header metadata, and the tracks that they describe.
#pragma once

#include <functional>
#include <set>
#include <string>

#include "formats/mxf/track.h"

namespace j2kcuda::mxf {

// Takes a sentence without its full stop.
using Warn = std::function<void(const std::string&)>;

class Metadata {
 public:
  // Takes the primer or a set. Throws if they grow past the limit.
  void add(const ByteSource& source, const Klv& klv);

  // The JPEG 2000 and PCM tracks, pictures first; there is a warning for each other picture or sound
  // track. Throws if there is none.
  [[nodiscard]] std::vector<Track> tracks(const Warn& warn) const;

  // Of every track, also of those that are not played.
  [[nodiscard]] std::set<uint32_t> track_numbers() const;

  // Newer properties have no fixed tag: the primer gives one to the second half of their label. 0 if the
  // file has none.
  [[nodiscard]] uint16_t tag_of(uint64_t item) const;

  // The sets that a property lists, each once.
  [[nodiscard]] std::vector<const LocalSet*> children(const LocalSet& parent, uint16_t tag) const;
  [[nodiscard]] std::vector<const LocalSet*> sub_descriptors(const LocalSet& descriptor) const;

 private:
  [[nodiscard]] const LocalSet* find(const Label& instance) const;
  [[nodiscard]] Track describe(const LocalSet& track, const LocalSet& descriptor) const;
  [[nodiscard]] std::optional<Encryption> encryption() const;

  uint64_t bytes_ = 0;
  std::map<uint64_t, uint16_t> tags_;
  std::map<Label, LocalSet> sets_;
  std::optional<LocalSet> cryptographic_context_;
};

}  // namespace j2kcuda::mxf
