#include "arrays/decode_run.h"

#include <deque>

#include "runtime/brief_locks.h"

namespace j2kcuda::arrays {
namespace {

// The GPU is full with any of these in flight.
constexpr size_t kMostPictures = 256;
constexpr uint64_t kMostSamples = uint64_t{640} << 20;
constexpr uint64_t kMostFileBytes = uint64_t{512} << 20;

class Runner {
 public:
  Runner(Station& station, const DecodeRun& run)
      : station_(station),
        run_(run),
        decoder_(station.decoder()),
        outcomes_(run.origins.size(), {{StatusCode::kCancelled, {}}, {}}) {
    spin_before_sleeping(submitting_);
    spin_before_sleeping(mutex_);
  }

  std::vector<Outcome> finish() {
    // Waking a thread would only delay the first.
    if (wanted_ > 0) {
      begun_count_ = reading_ = 1;
      begin(0);
    }
    for (std::unique_lock lock(mutex_); ended_ < wanted_; ++ended_, read_on()) {
      has_begun_.wait(lock, [&] { return !begun_.empty(); });
      Begun oldest = std::move(begun_.front());
      begun_.pop_front();
      lock.unlock();
      station_.note_use();
      Status& status = outcomes_[oldest.index].status;
      if (oldest.opened) status = decoder_->collect();
      oldest.opened.reset();
      const bool stops =
          (!status.ok() && run_.on_error == OnError::kStop) || (run_.is_interrupted && run_.is_interrupted());
      lock.lock();
      if (stops) wanted_ = begun_count_;
      samples_ -= oldest.samples;
      file_bytes_ -= oldest.file_bytes;
    }
    // The last reader may not have let go of it yet.
    const std::lock_guard lock(submitting_);
    return std::move(outcomes_);
  }

 private:
  struct Begun {
    size_t index;
    std::unique_ptr<OpenedPicture> opened;  // Null if it has failed already.
    uint64_t samples = 0;
    uint64_t file_bytes = 0;
  };

  // Needs the lock. A picture's size is known only once it is read, so few are read at a time.
  void read_on() {
    const size_t most_reading = 2 * static_cast<size_t>(station_.readers().threads());
    const size_t most = station_.has_gpu() ? kMostPictures : most_reading;
    for (; begun_count_ < wanted_ && reading_ < most_reading && begun_count_ - ended_ < most &&
           samples_ < kMostSamples && file_bytes_ < kMostFileBytes;
         ++reading_)
      station_.readers().post([this, index = begun_count_++] { begin(index); });
  }

  void begin(size_t index) {
    Begun begun{index, nullptr};
    Picture picture = run_.wanted;
    Status& status = outcomes_[index].status;
    status = guarded([&] {
      begun.opened = std::make_unique<OpenedPicture>(run_.origins[index], run_.reads_in_part, &station_);
      begun.samples = prepare(index, *begun.opened, picture);
      begun.file_bytes = picture.bytes.size();
    });
    // The queue must have the order of submission.
    const std::lock_guard one_at_a_time(submitting_);
    if (status.ok()) status = guarded([&] { decoder_->submit({&picture, 1}); });
    if (!status.ok()) begun.opened.reset();
    const std::lock_guard lock(mutex_);
    samples_ += begun.samples;
    file_bytes_ += begun.file_bytes;
    --reading_;
    read_on();
    begun_.push_back(std::move(begun));
    has_begun_.notify_one();
  }

  // Returns its number of samples.
  uint64_t prepare(size_t index, OpenedPicture& opened, Picture& picture) {
    const auto planner = station_.planner();
    picture.bytes = opened.bytes;
    picture.is_pinned = opened.is_pinned;
    const Header header = planner->read(picture, run_.max_pixels);
    if (has_more_codestreams(header)) fail(StatusCode::kUnsupported, kMoreCodestreams);
    if (run_.select) run_.select(index, header, picture);
    const PictureInfo info = planner->inspect(header, picture);
    if (std::cmp_greater(picture.selection.reduce, info.max_reduce))
      fail(StatusCode::kBadArgument, "it has a palette, so its lower resolutions would have wrong colours");
    const ComponentInfo& first = info.components.front();
    const uint64_t samples = uint64_t{first.width} * first.height * info.components.size();
    if (samples > limits::kSamplesPerPixel * run_.max_pixels)
      fail(StatusCode::kTooLarge, "its array would have ", samples, " samples; max-pixels allows ",
           limits::kSamplesPerPixel * run_.max_pixels);
    outcomes_[index].remark =
        info.caveat + (info.caveat.empty() || info.assumption.empty() ? "" : "; ") + info.assumption;
    run_.place(index, info, picture);
    if (opened.lacks_bodies()) opened.fetch(planner->needed_bytes(header, picture));
    return samples;
  }

  Station& station_;
  const DecodeRun& run_;
  const Spares<Decoder>::Lease decoder_;
  std::vector<Outcome> outcomes_;
  std::mutex submitting_;
  std::mutex mutex_;
  std::condition_variable has_begun_;
  std::deque<Begun> begun_;
  size_t wanted_ = outcomes_.size();
  size_t begun_count_ = 0;
  size_t reading_ = 0;
  size_t ended_ = 0;
  uint64_t samples_ = 0;  // These two are of the pictures in flight.
  uint64_t file_bytes_ = 0;
};

}  // namespace

std::vector<Outcome> run_decoding(Station& station, const DecodeRun& run) {
  return Runner(station, run).finish();
}

}  // namespace j2kcuda::arrays
