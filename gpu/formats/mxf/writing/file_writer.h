// The frame of a track file: partitions, header metadata, index and timecode. A DCP's is OP-Atom (SMPTE ST
// 429-3), and IMF's is OP1a with header, essence and index in partitions of their own (ST 2067-5).
#pragma once

#include "formats/mxf/writing/picture_rules.h"
#include "formats/mxf/writing/sets.h"
#include "io/output_file.h"

namespace j2kcuda::mxf {

struct StartTimecode {
  uint64_t frames = 0;  // Since midnight.
  bool drops_frames = false;
};

// HH:MM:SS:FF, with a semicolon before the frames if numbers are dropped.
std::string timecode_text(const StartTimecode& start, const Rational& rate);

// What a playlist needs to know of a finished file.
struct WrittenTrack {
  Label id;
  Rational edit_rate;
  uint64_t duration = 0;
  std::vector<Set> descriptors;  // The file's descriptor, and then its sub-descriptors.
};

struct FileLayout {
  Application application;
  Label container;
  uint32_t track_number;
  Rational edit_rate;
  Rational sample_rate;
  Rational frame_rate;  // Of the timecode.
  StartTimecode start;
  std::vector<Set> descriptors;
  uint32_t unit_bytes = 0;  // In the index, if all edit units have one size.
  bool is_clip = false;
};

// A SMPTE ST 330 identifier that ends with the UUID.
Blob umid_of(const Label& id);

// The methods throw. Until it is finished, the file says that it is open and incomplete.
class FileWriter {
 public:
  FileWriter(ByteSink& sink, FileLayout layout);

  // An edit unit, with an element for each part. For a clip, any number of whole edit units.
  void add(std::span<const Bytes> parts);
  WrittenTrack finish();

 private:
  void append(Bytes bytes);
  [[nodiscard]] Blob partition_pack(size_t number, uint64_t index_bytes = 0) const;
  [[nodiscard]] Blob essence_head(uint64_t length) const;
  [[nodiscard]] std::vector<Set> descriptors() const;
  Label add_track(std::vector<Set>& sets, uint32_t id, bool is_source) const;
  [[nodiscard]] std::vector<Set> metadata() const;
  void write_start();
  void write_index();

  ByteSink& sink_;
  const FileLayout layout_;
  const Label id_ = random_uuid();
  std::vector<uint64_t> partitions_;  // Where each starts.
  uint64_t footer_ = 0;               // 0 until it is finished.
  uint64_t essence_start_ = 0;
  uint64_t end_ = 0;
  uint64_t duration_ = 0;
  Spool index_entries_;
};

}  // namespace j2kcuda::mxf
