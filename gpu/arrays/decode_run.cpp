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
    size_t wanted = outcomes_.size();
    size_t limit = 1;
    for (size_t begun = 0, ended = 0; ended < wanted; ++ended) {
      for (; begun < wanted && begun - ended < limit; ++begun) {
        // Waking a thread would only delay the first.
        begun == 0 ? begin(0) : station_.readers().post([this, begun] { begin(begun); });
        if (begun == 0) limit = affordable();
      }
      const bool has_failed = !end_one().ok();
      limit = affordable();
      if ((has_failed && run_.on_error == OnError::kStop) || (run_.is_interrupted && run_.is_interrupted()))
        wanted = begun;
    }
    // The last reader may not have let go of it yet.
    const std::lock_guard lock(submitting_);
    return std::move(outcomes_);
  }

 private:
  struct Begun {
    size_t index;
    std::unique_ptr<OpenedPicture> opened;  // Null if it has failed already.
  };

  // By the largest picture so far.
  size_t affordable() {
    const std::lock_guard lock(mutex_);
    const size_t most = station_.has_gpu() ? kMostPictures : 2 * available_cores_;
    return std::clamp<size_t>(std::min(kMostSamples / most_samples_, kMostFileBytes / most_bytes_), 1, most);
  }

  void begin(size_t index) {
    Begun begun{index, nullptr};
    Picture picture = run_.wanted;
    uint64_t samples = 1;
    Status& status = outcomes_[index].status;
    status = guarded([&] {
      begun.opened = std::make_unique<OpenedPicture>(run_.origins[index], run_.reads_in_part, &station_);
      samples = prepare(index, *begun.opened, picture);
    });
    // The queue must have the order of submission.
    const std::lock_guard one_at_a_time(submitting_);
    if (status.ok()) status = guarded([&] { decoder_->submit({&picture, 1}); });
    if (!status.ok()) begun.opened.reset();
    const std::lock_guard lock(mutex_);
    most_samples_ = std::max(most_samples_, samples);
    most_bytes_ = std::max<uint64_t>(most_bytes_, picture.bytes.size());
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

  const Status& end_one() {
    station_.note_use();
    std::unique_lock lock(mutex_);
    has_begun_.wait(lock, [&] { return !begun_.empty(); });
    const Begun oldest = std::move(begun_.front());
    begun_.pop_front();
    lock.unlock();
    Status& status = outcomes_[oldest.index].status;
    if (oldest.opened) status = decoder_->collect();
    return status;
  }

  Station& station_;
  const DecodeRun& run_;
  const Spares<Decoder>::Lease decoder_;
  const size_t available_cores_ = available_cores();
  std::vector<Outcome> outcomes_;
  std::mutex submitting_;
  std::mutex mutex_;
  std::condition_variable has_begun_;
  std::deque<Begun> begun_;
  uint64_t most_samples_ = 1;
  uint64_t most_bytes_ = 1;
};

}  // namespace

std::vector<Outcome> run_decoding(Station& station, const DecodeRun& run) {
  return Runner(station, run).finish();
}

}  // namespace j2kcuda::arrays
