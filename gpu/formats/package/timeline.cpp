#include "formats/package/timeline.h"

#include <utility>

namespace j2kcuda::package {

namespace {

// Only the first of each kind is given, since a playlist may have thousands.
class FirstWarning {
 public:
  FirstWarning(const Composition& composition, const mxf::Warn& warn)
      : composition_(composition), warn_(warn) {}

  void operator()(const Segment& segment, const std::string& text) {
    if (!std::exchange(is_given_, true))
      warn_(concat(composition_.segment_word(), " ", &segment - composition_.segments.data() + 1, " ", text));
  }

 private:
  const Composition& composition_;
  const mxf::Warn& warn_;
  bool is_given_ = false;
};

std::pair<std::set<mxf::Speaker>, int> field_of(const mxf::Sound& sound) {
  std::set<mxf::Speaker> speakers;
  for (const mxf::Channel& channel : sound.labels) {
    if (channel.is_programme) speakers.insert(channel.speaker);
  }
  return {speakers, speakers.empty() ? sound.channels : 0};
}

}  // namespace

std::optional<Timeline> Timeline::of_pictures(const Composition& composition, const TrackOfFile& track_of,
                                              const mxf::Warn& warn) {
  if (std::ranges::all_of(composition.segments,
                          [](const Segment& segment) { return segment.pictures.empty(); }))
    return std::nullopt;
  Timeline timeline(composition.rate);
  FirstWarning warn_of_gap(composition, warn);
  for (const Segment& segment : composition.segments) {
    for (const Resource& resource : segment.pictures) {
      const mxf::Track& track = track_of(resource.file);
      if (!track.picture())
        fail(StatusCode::kInvalid, "the picture asset ", uuid_text(resource.file), " holds sound");
      timeline.add(resource, track);
    }
    if (segment.pictures.empty() && segment.frames > 0)
      warn_of_gap(segment, concat("has no picture for its ", segment.frames, " frames"));
    timeline.end_at(segment.start + segment.frames);
  }
  return timeline;
}

std::optional<Timeline> Timeline::of_sound(const Composition& composition, size_t track,
                                           const TrackOfFile& track_of, const mxf::Warn& warn) {
  const auto resources_of = [track](const Segment& segment) {
    const auto found = segment.sounds.find(track);
    return found != segment.sounds.end() ? std::span(found->second) : std::span<const Resource>();
  };
  const auto sound_of = [&](const Resource& resource) -> const mxf::Sound& {
    const mxf::Sound* sound = track_of(resource.file).sound();
    if (sound == nullptr)
      fail(StatusCode::kInvalid, "the sound asset ", uuid_text(resource.file), " holds pictures");
    return *sound;
  };
  const auto earliest = std::ranges::find_if(
      composition.segments, [&](const Segment& segment) { return !resources_of(segment).empty(); });
  if (earliest == composition.segments.end()) return std::nullopt;
  const mxf::Sound& first = sound_of(resources_of(*earliest).front());
  Timeline timeline({first.rate});
  FirstWarning warn_of_length(composition, warn);
  FirstWarning warn_of_field(composition, warn);
  for (const Segment& segment : composition.segments) {
    for (const Resource& resource : resources_of(segment)) {
      const mxf::Sound& sound = sound_of(resource);
      if (sound.rate != first.rate)
        fail(StatusCode::kUnsupported, "its sound changes from ", first.rate, " to ", sound.rate, " Hz");
      if (field_of(sound) != field_of(first))
        warn_of_field(segment, "changes the channels of the sound, which no muxer takes");
      timeline.add(resource, track_of(resource.file));
    }
    // At some rates a frame ends between two samples.
    const uint64_t end = rescale(segment.start + segment.frames, composition.rate, timeline.rate_);
    const uint64_t length = timeline.length();
    if (length + 1 >= end && length <= end + 1) continue;
    if (!segment.pictures.empty()) {
      warn_of_length(segment,
                     length > end
                         ? concat("has ", length - end, " samples of sound beyond its picture, which are cut")
                         : concat("lacks ", end - length, " samples of sound, so silence is added"));
    }
    timeline.end_at(end);
  }
  return timeline.first_file_ ? std::optional(std::move(timeline)) : std::nullopt;
}

void Timeline::add(const Resource& resource, const mxf::Track& track) {
  constexpr uint64_t kLongest = uint64_t{1} << 46;
  const uint64_t entry = rescale(resource.entry, resource.rate, rate_);
  const uint64_t end = rescale(resource.entry + resource.duration, resource.rate, rate_);
  const uint64_t frames = track.frames > 0 ? track.frames_from_origin() : mxf::kMaxFrames;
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
  if (!first_file_) first_file_ = resource.file;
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
