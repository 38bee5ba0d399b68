// Checks each codestream of a picture track against its descriptor and its profile, and by decoding it.
#pragma once

#include <deque>

#include "cli/checking/hashed_reader.h"
#include "cli/checking/picture_content.h"
#include "cli/checking/track_structure.h"
#include "cli/commands.h"

namespace j2kcuda::cli {

struct TrackRules {
  std::optional<mxf::Application> application;  // That of its package, if it is in one.
  Profile profile = Profile::kNone;             // If the user names one.
  size_t thumbnails = 0;
  bool is_lone = false;  // Then its application is only what its wrapping suggests.
};

// Throws it if it says nothing about the input.
void pass_on_machine_failure(const Status& status);

// It adds to the report. Its methods throw only if the device or the memory fails.
class PictureCheck {
 public:
  PictureCheck(const TrackHeader& header, const mxf::Track& track, const TrackRules& rules,
               const Options& options, FileReport& report);

  void add(const mxf::Element& element, const SharedBytes& value);
  void finish();

 private:
  // Each codestream is decoded whole, to memory that nobody reads. A frame's first is also decoded small.
  struct Decoding {
    uint64_t frame = 0;
    std::shared_ptr<const void> source;
    MemoryPool::Block whole;
    SmallPicture small;
  };

  void begin(const Header& header);
  void check_descriptor(const Header& header, uint64_t frame);
  void count_bytes(uint64_t frame, size_t bytes);
  void submit(const Header& header, uint64_t frame, const SharedBytes& codestream, bool is_first);
  void collect();

  const TrackHeader& header_;
  const mxf::Track track_;
  TrackRules rules_;
  const Options options_;
  FileReport& report_;
  PictureMeasures& measures_;
  PictureContent content_;
  HeaderReader headers_;
  std::shared_ptr<const Layout> described_;
  size_t codestreams_per_frame_ = 1;
  Picture small_;  // How the small copies are decoded.
  SmallPicture small_shape_;
  std::shared_ptr<const Layout> small_layout_;
  uint64_t counted_frame_ = 0;
  uint64_t frame_bytes_ = 0;
  uint64_t all_bytes_ = 0;
  MemoryPool scratch_;
  std::deque<Decoding> decodings_;
  size_t held_bytes_ = 0;
  Decoder decoder_;  // Last, since it writes to the memory above.
};

}  // namespace j2kcuda::cli
