// Walks an MXF file and says where each track's frames lie. Of the essence it reads only markers.
#pragma once

#include "formats/mxf/essence.h"
#include "formats/mxf/index.h"
#include "formats/mxf/metadata.h"
#include "formats/mxf/sound_clip.h"

namespace j2kcuda::mxf {

// The source is either a whole file, or a stream whose size grows and that keeps only the bytes from
// position() on. Methods throw Error for a file that cannot be played, and pass on what the source throws.
class Reader {
 public:
  enum class Access { kRandom, kStream };

  // With `as_stored`, the tracks have no origin and no display rectangle.
  Reader(const ByteSource& source, Access access, Warn warn, bool as_stored = false);

  // Nothing at the end of the file, or until a stream has more bytes.
  std::optional<Element> next();

  // The stream will grow no more, until the next seek.
  void end_stream() { has_all_bytes_ = true; }

  [[nodiscard]] uint64_t position() const { return position_; }
  [[nodiscard]] bool is_encrypted() const { return is_encrypted_; }

  // The rest is valid once there has been an element.

  // The first is the picture, if there is one.
  [[nodiscard]] const std::vector<Track>& tracks() const { return tracks_; }

  // The next element will be of this frame.
  void seek(uint64_t wanted);

  // Where a stream must go on from for such a seek: the start of the nearest frame that has been seen.
  [[nodiscard]] uint64_t stream_offset(uint64_t frame) const;

  // The stored frames up to the reader's place. At the end, those that the file really has.
  [[nodiscard]] uint64_t frames_begun() const;

 private:
  struct Progress {
    uint64_t elements = 0;
    bool follows_gap = true;
  };

  struct Clip {
    size_t track;
    uint64_t start;
    uint64_t end;
  };

  std::optional<Element> next_in_order();
  std::optional<Element> next_beside();
  void find_clips_beside();
  void enter_clip(size_t track, const Klv& klv);
  bool find_header();
  [[nodiscard]] const Clip* clip_at(uint64_t offset) const;
  std::optional<Klv> take_from_clip(const Clip& clip);
  std::optional<size_t> clip_track_of(const Klv& klv);
  std::optional<size_t> track_of_damaged(const Klv& klv);
  void settle_tracks();
  [[nodiscard]] uint64_t stored_frame(uint64_t frame) const;
  [[nodiscard]] std::optional<Klv> find_item(uint64_t from, uint64_t end) const;
  std::optional<Klv> take_klv();
  std::optional<Element> handle(const Klv& klv);
  void read_tracks();
  std::optional<size_t> track_of(const Klv& klv);
  std::optional<Element> count_element(size_t track, const Klv& klv);
  void lose_track();
  bool resynchronise();
  void finish(bool is_cut);

  const Index& index();
  std::optional<uint64_t> indexed_start(uint64_t frame);
  void go_to(uint64_t frame, uint64_t offset);

  const ByteSource& source_;
  const Access access_;
  const Warn warn_;
  const bool as_stored_;
  bool has_all_bytes_;

  std::optional<Klv> header_;
  Metadata metadata_;
  std::vector<Track> tracks_;
  std::set<uint32_t> other_numbers_;           // Of the tracks that are not played.
  std::map<uint64_t, Clip> clips_;             // Those seen so far, by their ends.
  std::optional<SoundClip> first_sound_clip_;  // If that is what the first track is.
  std::vector<SoundClip> clips_beside_;
  std::optional<Index> index_;
  std::optional<size_t> leader_;       // The track whose element comes first in each frame.
  std::vector<uint64_t> seen_starts_;  // Of the first frames, for seeking with no index.

  uint64_t position_ = 0;
  std::vector<Progress> progress_;
  uint64_t first_wanted_ = 0;
  ClipCutter cutter_;
  std::optional<uint64_t> lost_at_;
  uint64_t most_hidden_ = 0;  // The elements that would fit into the damage just passed.
  Label damaged_key_;         // The last that was reported.
  bool has_seen_footer_ = false;
  bool is_finished_ = false;
  bool is_encrypted_ = false;
  bool is_atom_ = false;
};

}  // namespace j2kcuda::mxf
