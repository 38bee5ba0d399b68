// Writes a whole SMPTE DCP or IMF package from frames and sound as they come.
#pragma once

#include <deque>
#include <future>
#include <mutex>

#include "formats/mxf/metadata.h"
#include "formats/package/writing/documents.h"

namespace j2kcuda::package {

// The codestreams of one edit unit, and what keeps their bytes.
struct CodedFrame {
  std::vector<Bytes> codestreams;
  std::shared_ptr<void> owner;
};

// One thread may add pictures while another adds to each sound track, and none waits for another. The methods
// throw. Unless it has been finished, it removes its files when it is destroyed.
class PackageWriter {
 public:
  // The folder must be empty, or not exist.
  explicit PackageWriter(PackageSettings settings);
  PackageWriter(const PackageWriter&) = delete;
  PackageWriter& operator=(const PackageWriter&) = delete;
  ~PackageWriter();

  // Times are in seconds, on a clock that all tracks share. Sound is cut or delayed to start with the
  // picture.
  void begin_pictures(const mxf::PictureFormat& format, double time);
  void add_picture(CodedFrame frame);
  // Tracks are listed in the order of their numbers.
  void begin_sound(size_t track, const mxf::SoundFormat& format, double time);
  void add_sound(size_t track, Bytes samples);

  // When nothing more is being added.
  void finish(const mxf::Warn& warn);

 private:
  struct SoundTrack {
    mxf::SoundFormat format;
    double time = 0;
    Spool early;           // What has come before the first picture, which sets the rate and the start.
    uint64_t surplus = 0;  // Bytes that are yet to be cut from its start.
    std::string name;
    std::unique_ptr<OutputFile> file;
    std::optional<mxf::SoundWriter> writer;
  };

  std::filesystem::path name_file(const std::string& name);
  void write_oldest_picture();
  void end_reel();
  bool open_sound(size_t number, SoundTrack& track);
  std::future<WrittenFile> seal(std::string name, std::unique_ptr<OutputFile> file, mxf::WrittenTrack track);

  const PackageSettings settings_;
  int folder_lock_ = -1;
  bool has_made_folder_ = false;
  bool is_finished_ = false;
  std::atomic<bool> is_cancelled_ = false;

  std::mutex mutex_;  // For the next four.
  std::vector<std::filesystem::path> paths_;
  std::optional<mxf::PictureFormat> format_;
  std::optional<double> picture_time_;  // Set once a picture has been accepted.
  std::map<size_t, SoundTrack> sounds_;

  double first_time_ = 0;
  std::deque<CodedFrame> held_;
  uint64_t frames_ = 0;
  uint64_t reel_start_ = 0;
  mxf::Picture picture_;
  std::string reel_name_;
  std::unique_ptr<OutputFile> reel_file_;
  std::optional<mxf::PictureWriter> reel_;
  std::vector<std::future<WrittenFile>> reels_;
};

}  // namespace j2kcuda::package
