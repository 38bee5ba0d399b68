// Composition playlists: those of Interop and SMPTE DCPs (ST 429-7), and of IMF (ST 2067-3).
#pragma once

#include <set>

#include "formats/mxf/track.h"
#include "formats/package/uuid.h"

namespace j2kcuda::package {

using mxf::Rational;

constexpr size_t kMaxResources = 20'000;
constexpr uint64_t kMaxRepeats = 1'000'000;
constexpr size_t kMaxSegments = 5'000;
constexpr size_t kMaxMarkers = 5'000;
constexpr size_t kMaxSoundTracks = 64;

enum class Standard { kInterop, kSmpte, kImf };

// A stretch of a track file, in edit units of `rate`.
struct Resource {
  Uuid file;
  Rational rate;
  uint64_t entry = 0;
  uint64_t duration = 0;
  uint64_t repeats = 1;
  bool is_encrypted = false;        // As far as the playlist says.
  uint64_t intrinsic_duration = 0;  // Of the whole file, likewise.
  std::string hash;                 // Empty if the playlist gives none.
  bool is_stereoscopic = false;     // The file holds both eyes.
  // What a DCP says of its picture besides; 0 if that cannot be read.
  double frame_rate = 0;
  double aspect = 0;
};

// A DCP's reel, or an IMF segment.
struct Segment {
  std::string name;  // May be empty.
  uint64_t start = 0;
  uint64_t frames = 0;
  std::vector<Resource> pictures;
  std::map<size_t, std::vector<Resource>> sounds;  // By their tracks.
};

struct Marker {
  std::string label;
  std::string annotation;
  uint64_t frame = 0;
};

struct Timecode {
  uint32_t hours = 0;
  uint32_t minutes = 0;
  uint32_t seconds = 0;
  uint32_t frames = 0;  // At the composition's rate.
  bool drops_frames = false;
};

struct Composition {
  Uuid id;
  std::string title;
  std::string kind;
  Standard standard = Standard::kSmpte;
  Rational rate;
  uint64_t frames = 0;
  Timecode start;
  std::optional<mxf::LightLevel> light_level;
  std::vector<Segment> segments;
  size_t sound_tracks = 0;
  std::vector<Marker> markers;     // In the order of their frames.
  std::set<std::string> unplayed;  // What else it has, such as "subtitles".
  // The files of the unplayed tracks. Only their ids and hashes are filled in.
  std::vector<Resource> right_eyes;
  std::vector<Resource> other_files;

  [[nodiscard]] const char* segment_word() const { return standard == Standard::kImf ? "segment" : "reel"; }
};

constexpr const char* kRightEyeKind = "pictures for the right eye";
constexpr const char* kPlaylistRoot = "CompositionPlaylist";

// Throws.
Composition read_playlist(const XmlDocument& playlist);

}  // namespace j2kcuda::package
