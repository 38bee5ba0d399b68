#include "formats/package/timeline.h"

namespace j2kcuda::package {

std::optional<Timeline> Timeline::of_pictures(const Composition& composition, const TrackOfFile& track_of) {
  Timeline timeline(composition.rate);
  for (const Segment& segment : composition.segments) {
    for (const Resource& resource : segment.pictures) {
      const mxf::Track& track = track_of(resource.file);
      if (!track.picture())
        fail(StatusCode::kInvalid, "the picture asset ", uuid_text(resource.file), " holds sound");
      timeline.add(resource, track);
    }
    timeline.end_at(segment.start + segment.frames);
  }
  return timeline.has_file_ ? std::optional(std::move(timeline)) : std::nullopt;
}

std::optional<Timeline> Timeline::of_sound(const Composition& composition, size_t track,
                                           const TrackOfFile& track_of, const mxf::Warn& warn) {
  std::optional<Timeline> timeline;
  bool has_warned = false;
  for (const Segment& segment : composition.segments) {
    const auto sequence = segment.sounds.find(track);
    const std::span resources =
        sequence != segment.sounds.end() ? std::span(sequence->second) : std::span<const Resource>();
    for (const Resource& resource : resources) {
      const mxf::Track& file = track_of(resource.file);
      if (!file.sound())
        fail(StatusCode::kInvalid, "the sound asset ", uuid_text(resource.file), " holds pictures");
      const Rational rate{file.sound()->rate};
      if (!timeline) {
        timeline = Timeline(rate);
        timeline->end_at(rescale(segment.start, composition.rate, rate));
      }
      if (rate != timeline->rate_)
        fail(StatusCode::kUnsupported, "its sound changes from ", timeline->rate_.numerator, " to ",
             rate.numerator, " Hz");
      timeline->add(resource, file);
    }
    if (!timeline) continue;
    // At some rates a frame ends between two samples.
    const uint64_t end = rescale(segment.start + segment.frames, composition.rate, timeline->rate_);
    const uint64_t length = timeline->length();
    if (length + 1 >= end && length <= end + 1) continue;
    if (!resources.empty() && !segment.pictures.empty() && !std::exchange(has_warned, true)) {
      warn(concat("the sound of ", composition.segment_word(), " ",
                  &segment - composition.segments.data() + 1, " is ",
                  length > end
                      ? concat(length - end, " samples longer than its picture, and is cut")
                      : concat(end - length, " samples shorter than its picture, and silence is added")));
    }
    timeline->end_at(end);
  }
  return timeline;
}

void Timeline::add(const Resource& resource, const mxf::Track& track) {
  constexpr uint64_t kLongest = uint64_t{1} << 46;
  const uint64_t entry = rescale(resource.entry, resource.rate, rate_);
  const uint64_t end = rescale(resource.entry + resource.duration, resource.rate, rate_);
  const uint64_t frames =
      track.frames > 0 ? track.frames - std::min(track.frames, track.origin) : mxf::kMaxFrames;
  const uint64_t stored = track.picture()         ? frames
                          : track.is_sound_clip() ? track.sound()->samples
                                                  : track.first_sample(frames);
  if (end > stored) {
    fail(StatusCode::kInvalid, "the playlist needs ", end, track.picture() ? " frames" : " samples",
         " of asset ", uuid_text(resource.file), ", which has ", stored);
  }
  if (end == entry) return;
  if (end - entry > kLongest / resource.repeats)
    fail(StatusCode::kTooLarge, "asset ", uuid_text(resource.file), " is played for too long");
  runs_.push_back({length(), (end - entry) * resource.repeats, &track, resource.file, entry, end - entry});
  if (!std::exchange(has_file_, true)) first_file_ = resource.file;
}

void Timeline::end_at(uint64_t end) {
  if (end > length()) return runs_.push_back({length(), end - length()});
  while (!runs_.empty() && runs_.back().start >= end) runs_.pop_back();
  if (!runs_.empty()) runs_.back().length = end - runs_.back().start;
}

Piece Timeline::piece_at(uint64_t unit) const {
  const Run& run = *std::prev(std::ranges::upper_bound(runs_, unit, {}, &Run::start));
  const uint64_t run_end = run.start + run.length;
  if (run.track == nullptr) {
    // About a tenth of a second at a time.
    const auto step = static_cast<uint64_t>(std::ceil(rate_.value() / 10));
    const uint64_t start = unit - (unit - run.start) % step;
    return {start, std::min(step, run_end - start)};
  }
  const uint64_t stored = run.entry + (unit - run.start) % run.period;
  if (run.track->picture()) return {unit, 1, run.file, stored, 0, true};
  const uint64_t frame = run.track->frame_with_sample(stored);
  const uint64_t frame_start = run.track->first_sample(frame);
  const uint64_t frame_end = run.track->first_sample(frame + 1);
  const uint64_t first = std::max(frame_start, run.entry);
  const uint64_t start = unit - (stored - first);
  const uint64_t length = std::min(std::min(frame_end, run.entry + run.period) - first, run_end - start);
  return {start, length, run.file, frame, first - frame_start, first + length == frame_end};
}

}  // namespace j2kcuda::package
