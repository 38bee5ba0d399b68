#include "formats/package/writing/package_writer.h"

#include <sys/file.h>

#include "formats/package/context.h"
#include "formats/package/playlist.h"

namespace j2kcuda::package {
namespace {

void check_kind(const PackageSettings& settings) {
  constexpr std::array kKinds{"feature", "trailer",      "test", "teaser", "rating", "advertisement",
                              "short",   "transitional", "psa",  "policy", "episode"};
  if (std::ranges::find(kKinds, settings.kind) != kKinds.end()) return;
  std::string all;
  for (const char* kind : kKinds) all += concat(all.empty() ? "" : ", ", kind);
  fail(StatusCode::kBadArgument, "the content kind must be one of ", all);
}

uint64_t frames_in_a_second(const Rational& rate) { return static_cast<uint64_t>(std::ceil(rate.value())); }

}  // namespace

PackageWriter::PackageWriter(PackageSettings settings) : settings_(std::move(settings)) {
  const std::string& folder = settings_.location;
  if (folder.empty()) fail(StatusCode::kBadArgument, "no location is given");
  settings_.naming.check();
  mxf::check_text(settings_.issuer, "issuer");
  check_kind(settings_);
  std::error_code error;
  has_made_folder_ = std::filesystem::create_directories(folder, error);
  folder_lock_ = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder_lock_ < 0)
    fail(StatusCode::kBadArgument, "cannot write into ", folder, ": ",
         error ? error.message() : std::strerror(errno));
  // A file system without locks still serves one writer.
  const bool is_taken = flock(folder_lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  if (!is_taken && std::filesystem::is_empty(folder, error)) return;
  close(folder_lock_);
  fail(StatusCode::kBadArgument, folder, is_taken ? " is being written by another run" : " is not empty",
       "; choose a new or empty folder");
}

PackageWriter::~PackageWriter() {
  is_cancelled_ = true;
  reels_.clear();
  std::error_code ignored;
  for (; !is_finished_ && !paths_.empty(); paths_.pop_back()) std::filesystem::remove(paths_.back(), ignored);
  if (!is_finished_ && has_made_folder_) std::filesystem::remove(settings_.location, ignored);
  close(folder_lock_);
}

std::filesystem::path PackageWriter::name_file(const std::string& name) {
  const std::lock_guard lock(mutex_);
  return paths_.emplace_back(std::filesystem::path(settings_.location) / name);
}

// The hash covers the header, which holds the length. So it can be taken only now, beside the next reel.
std::future<WrittenFile> PackageWriter::seal(std::string name, std::unique_ptr<OutputFile> file,
                                             mxf::WrittenTrack track) {
  return std::async(std::launch::async, [this, name = std::move(name), file = std::move(file),
                                         track = std::move(track)]() mutable {
    const std::unique_ptr<OutputFile> closed_here = std::move(file);
    const Digest digest = digest_of(std::filesystem::path(settings_.location) / name, &is_cancelled_);
    closed_here->sync();
    return WrittenFile{name, track, digest};
  });
}

void PackageWriter::begin_pictures(const mxf::PictureFormat& format, double time) {
  const std::lock_guard lock(mutex_);
  format_ = format;
  first_time_ = time;
}

// A reel ends only when a second's worth of the next is at hand, since none may be shorter than that.
void PackageWriter::add_picture(CodedFrame frame) {
  held_.push_back(std::move(frame));
  const uint64_t second = frames_in_a_second(format_->rate);
  if (settings_.reel_seconds > 0 && frames_ - reel_start_ >= settings_.reel_seconds * second) {
    if (held_.size() < second) return;
    end_reel();
  }
  while (!held_.empty()) write_oldest_picture();
}

void PackageWriter::write_oldest_picture() {
  if (!reel_) {
    if (reels_.size() == kMaxSegments)
      fail(StatusCode::kTooLarge, "there would be more than ", kMaxSegments, " reels; raise reel-duration");
    reel_name_ = concat("picture_", reels_.size() + 1, ".mxf");
    reel_file_ = std::make_unique<OutputFile>(name_file(reel_name_));
    mxf::PictureFormat format = *format_;
    format.start.frames += frames_;
    reel_.emplace(*reel_file_, settings_.application, format);
  }
  in_context(concat("frame ", frames_), [&] {
    reel_->add(held_.front().codestreams);
    const mxf::Picture& picture = reel_->picture();
    if (frames_ == 0) picture_ = picture;
    if (picture.width != picture_.width || picture.height != picture_.height ||
        picture.signal != picture_.signal)
      fail(StatusCode::kInvalid,
           "its size or colour differs from the first frame's; encode all frames alike");
  });
  held_.pop_front();
  if (frames_++ > 0) return;
  const std::lock_guard lock(mutex_);
  picture_time_ = first_time_;
}

void PackageWriter::end_reel() {
  constexpr size_t kMostAtOnce = 4;
  mxf::WrittenTrack track = reel_->finish();
  reel_.reset();
  if (reels_.size() >= kMostAtOnce) reels_[reels_.size() - kMostAtOnce].wait();
  reels_.push_back(seal(reel_name_, std::move(reel_file_), std::move(track)));
  reel_start_ = frames_;
}

void PackageWriter::begin_sound(size_t track, const mxf::SoundFormat& format, double time) {
  const std::lock_guard lock(mutex_);
  if (settings_.application == mxf::Application::kDcp && !sounds_.empty())
    fail(StatusCode::kInvalid, "a DCP has one sound track; put all its channels into one stream");
  sounds_[track].format = format;
  sounds_[track].time = time;
}

// Returns whether it can be written yet.
bool PackageWriter::open_sound(size_t number, SoundTrack& track) {
  constexpr double kLongestDelay = 3600;
  if (track.writer) return true;
  std::unique_lock lock(mutex_);
  if (!picture_time_) return false;
  lock.unlock();
  if (track.time - *picture_time_ > kLongestDelay)
    fail(StatusCode::kInvalid, "the sound starts over an hour after the picture; correct its timestamps");
  track.name = concat("sound_", number + 1, ".mxf");
  track.file = std::make_unique<OutputFile>(name_file(track.name));
  track.writer.emplace(*track.file, settings_.application, track.format, settings_.naming, format_->rate,
                       format_->start);
  const int64_t delay = std::llround((track.time - *picture_time_) * track.format.rate);
  track.writer->add_silence(std::max<int64_t>(delay, 0));
  track.surplus = std::max<int64_t>(-delay, 0) * track.format.block_bytes();
  track.early.drain(4096 * track.format.block_bytes(), [&](Bytes samples) { add_sound(number, samples); });
  return true;
}

void PackageWriter::add_sound(size_t track, Bytes samples) {
  std::unique_lock lock(mutex_);
  SoundTrack& sound = sounds_.at(track);
  lock.unlock();
  if (!open_sound(track, sound)) return sound.early.add(samples);
  const size_t cut = std::min<uint64_t>(sound.surplus, samples.size());
  sound.surplus -= cut;
  sound.writer->add(samples.subspan(cut));
}

void PackageWriter::finish(const mxf::Warn& warn) {
  using enum mxf::Speaker;
  if (frames_ == 0) fail(StatusCode::kInvalid, "no picture has come");
  while (!held_.empty()) write_oldest_picture();
  const Rational rate = format_->rate;
  if (settings_.application == mxf::Application::kDcp) {
    if (frames_ < frames_in_a_second(rate))
      fail(StatusCode::kInvalid, "a DCP must last a second or more, and only ", frames_, " frames have come");
    // Not every server plays a DCP with no sound track.
    if (sounds_.empty()) begin_sound(0, {.speakers = {kLeft, kRight}}, first_time_);
  }
  end_reel();
  Contents contents{*format_};
  // IMF's tracks must end together, which at 30000/1001 they can only at every fifth frame.
  for (const auto& [number, track] : sounds_) {
    while ((frames_ + contents.repeats) * track.format.rate * rate.denominator % rate.numerator != 0)
      ++contents.repeats;
  }
  if (contents.repeats > 0)
    warn(concat("the last frame is shown ", contents.repeats + 1,
                " times, so that the picture ends on a sample of the sound"));
  std::vector<std::future<WrittenFile>> sealed;
  for (auto& [number, track] : sounds_) {
    open_sound(number, track);
    const uint64_t wanted = mxf::rescale(frames_ + contents.repeats, rate, {track.format.rate});
    const uint64_t present = track.writer->samples();
    // Compressed sound is padded, so a little too much is usual.
    if (present > wanted + track.format.rate / 4)
      warn(concat("the sound lasts ", static_cast<double>(present - wanted) / track.format.rate,
                  " seconds longer than the picture; the playlist leaves that out"));
    track.writer->add_silence(wanted - std::min(wanted, present));
    mxf::WrittenTrack written = track.writer->finish();
    sealed.push_back(seal(track.name, std::move(track.file), std::move(written)));
  }
  contents.format.picture = picture_;
  for (std::future<WrittenFile>& file : reels_) contents.pictures.push_back(file.get());
  for (std::future<WrittenFile>& file : sealed) contents.sounds.push_back(file.get());
  write_documents(settings_, contents, [this](const std::string& name) { return name_file(name); });
  fsync(folder_lock_);
  is_finished_ = true;
}

}  // namespace j2kcuda::package
