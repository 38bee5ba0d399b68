#include "formats/mxf/reader.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "formats/mxf/descriptors.h"
#include "formats/mxf/sound.h"
#include "formats/mxf/triplet.h"
#include "runtime/limits.h"

namespace j2kcuda::mxf {
namespace {

// 0 if the element has none.
uint64_t sequence_number(const ByteSource& source, const Klv& klv) {
  const SourceRange value(source, klv.value, klv.end);
  const std::optional<Triplet> triplet = Triplet::read(value);
  std::array<uint8_t, 8> number{};
  if (triplet && triplet->items[Triplet::kSequence].bytes > 0)
    value.read(triplet->items[Triplet::kSequence].value, number);
  return number_of(number);
}

}  // namespace

Reader::Reader(const ByteSource& source, Access access, Warn warn, bool as_stored)
    : source_(source),
      access_(access),
      warn_(std::move(warn)),
      as_stored_(as_stored),
      has_all_bytes_(access == Access::kRandom) {}

std::optional<Element> Reader::next() {
  std::optional<Element> element = next_beside();
  if (!element) element = next_in_order();
  return element ? element : next_beside();
}

// A sound clip lies far from the pictures that it goes with. Each of its frames follows the first track's.
std::optional<Element> Reader::next_beside() {
  if (clips_beside_.empty()) return std::nullopt;
  const Track& leader = tracks_[*leader_];
  const uint64_t whole = progress_[*leader_].elements / leader.elements_per_frame;
  const uint64_t due = is_finished_ ? UINT64_MAX : whole - std::min(whole, leader.origin);
  const auto next_frame = [this](const SoundClip& clip) { return clip.next_frame(source_.size()); };
  SoundClip& clip = *std::ranges::min_element(clips_beside_, {}, next_frame);
  return next_frame(clip) < due ? std::optional(clip.take()) : std::nullopt;
}

void Reader::find_clips_beside() {
  std::set<size_t> missing;
  for (size_t i = 1; i < tracks_.size(); ++i) {
    if (tracks_[i].is_sound_clip()) missing.insert(i);
  }
  for (std::optional<Klv> klv = header_; !missing.empty() && (klv = read_klv(source_, klv->end));) {
    const std::optional<size_t> track = track_of(*klv);
    if (!track || missing.erase(*track) == 0) continue;
    if (klv->end > source_.size()) warn_("its clip-wrapped sound is cut short");
    clips_beside_.emplace_back(*track, tracks_[*track], *klv);
  }
  if (!missing.empty()) warn_("its clip-wrapped sound cannot be found");
}

std::optional<Element> Reader::next_in_order() {
  if (!header_ && !find_header()) return std::nullopt;
  while (!is_finished_ && (!lost_at_ || resynchronise())) {
    if (const Clip* clip = clip_at(position_)) {
      const std::optional<Klv> frame = take_from_clip(*clip);
      if (!frame && position_ != clip->end) break;
      if (const std::optional<Element> element = frame ? count_element(clip->track, *frame) : std::nullopt)
        return element;
      continue;
    }
    const std::optional<Klv> klv = take_klv();
    if (!klv && !lost_at_) break;
    if (const std::optional<Element> element = klv ? handle(*klv) : std::nullopt) return element;
  }
  return std::nullopt;
}

bool Reader::find_header() {
  header_ = find_header_partition(source_);
  if (!header_ && (has_all_bytes_ || source_.size() > kLongestRunIn + kLongestKlvHeader))
    fail(StatusCode::kInvalid, "it does not start with an MXF header partition");
  if (header_) position_ = header_->start;
  return header_.has_value();
}

const Reader::Clip* Reader::clip_at(uint64_t offset) const {
  const auto found = clips_.upper_bound(offset);
  return found != clips_.end() && found->second.start <= offset ? &found->second : nullptr;
}

std::optional<Klv> Reader::take_from_clip(const Clip& clip) {
  std::optional<Klv> frame;
  if (const Sound* sound = tracks_[clip.track].sound()) {
    const Track& track = tracks_[clip.track];
    const uint64_t number = progress_[clip.track].elements;
    const uint64_t samples = track.first_sample(number + 1) - track.first_sample(number);
    const uint64_t end = std::min(position_ + samples * sound->block_bytes(), clip.end);
    if (end <= source_.size()) frame = {{}, Kind::kEssence, position_, position_, end};
  } else {
    frame = cutter_.cut(source_, position_, clip.end);
  }
  if (frame || source_.size() >= clip.end) {
    position_ = frame ? frame->end : clip.end;
    cutter_ = {};
  } else if (has_all_bytes_) {
    finish(true);
  }
  return frame;
}

std::optional<size_t> Reader::clip_track_of(const Klv& klv) {
  if (klv.kind != Kind::kEssence || klv.length() == 0) return std::nullopt;
  read_tracks();
  const std::optional<size_t> track = track_of(klv);
  // FFmpeg labels the one clip of an OP-Atom file as frame-wrapped. No frame's length takes so many bytes.
  if (track && !leader_ && is_atom_ && tracks_[*track].picture() &&
      klv.value - klv.start == kLongestKlvHeader)
    tracks_[*track].is_clip_wrapped = true;
  return track && tracks_[*track].is_clip_wrapped && (track == 0 || tracks_[*track].picture()) ? track
                                                                                               : std::nullopt;
}

void Reader::enter_clip(size_t track, const Klv& klv) {
  position_ = klv.value;
  if (tracks_[track].sound() && !first_sound_clip_)
    position_ = first_sound_clip_.emplace(track, tracks_[track], klv).offset_of(0);
  position_ = clips_.try_emplace(klv.end, Clip{track, position_, klv.end}).first->second.start;
}

// An encrypted element holds the key that it had in the clear, which starts no item.
std::optional<Klv> Reader::find_item(uint64_t from, uint64_t end) const {
  std::optional<Klv> klv = find_klv(source_, from, end);
  while (klv && is_encrypted_ && klv->kind == Kind::kEssence) klv = find_klv(source_, klv->start + 1, end);
  return klv;
}

// A length is believed if a key follows the value, or if none lies inside it.
std::optional<Klv> Reader::take_klv() {
  const uint64_t size = source_.size();
  if (!has_all_bytes_ && size < position_ + kLongestKlvHeader + kSignatureBytes) return std::nullopt;
  std::optional<Klv> klv = read_damaged_klv(source_, position_);
  if (!klv || !(klv->key.is_universal() || track_of_damaged(*klv))) {
    size < position_ + kLongestKlvHeader || has_seen_footer_ ? finish(position_ < size) : lose_track();
    return std::nullopt;
  }
  if (const std::optional<size_t> track = clip_track_of(*klv)) {
    enter_clip(*track, *klv);
    return klv;
  }
  const bool may_arrive = !has_all_bytes_ && klv->length() <= limits::kMaxFrameBytes;
  if (may_arrive && size < klv->end + kLongestKlvHeader) return std::nullopt;
  if (klv->end != size && !read_klv(source_, klv->end)) {
    if (const std::optional<Klv> inside = find_item(klv->value, klv->end)) {
      warn_(concat("the length of the item at byte ", klv->start, " is wrong"));
      klv->end = inside->start;
    } else if (klv->end > size) {
      has_all_bytes_ ? finish(true) : lose_track();
      return std::nullopt;
    }
  }
  position_ = klv->end;
  return klv;
}

std::optional<Element> Reader::handle(const Klv& klv) {
  if (klv.start == header_->start) {
    header_ = klv;
    const Partition partition = read_partition(source_, klv);
    is_encrypted_ = partition.is_encrypted();
    is_atom_ = partition.is_atom();
    if (!partition.is_single_item())
      warn_("it is neither OP1a nor OP-Atom, so its essence plays as it is stored, with no edits");
    return std::nullopt;
  }
  // Later copies of the metadata can differ only in durations, which the index gives too.
  if (tracks_.empty() && (klv.kind == Kind::kPrimer || klv.kind == Kind::kMetadataSet))
    metadata_.add(source_, klv);
  if (is_content(klv.kind) || is_partition(klv.kind)) read_tracks();
  if (klv.kind == Kind::kEncryptedEssence && !tracks_.front().encryption) {
    is_encrypted_ = true;
    fail(StatusCode::kInvalid, "its essence is encrypted, but its header names no key");
  }
  has_seen_footer_ |= klv.kind == Kind::kFooterPartition;
  if (const std::optional<size_t> track = track_of(klv))
    return tracks_[*track].is_clip_wrapped ? std::nullopt : count_element(*track, klv);
  const std::optional<size_t> track = track_of_damaged(klv);
  if (!track) return std::nullopt;
  if (std::exchange(damaged_key_, klv.key) != klv.key)
    warn_(concat("the key at byte ", klv.start, " is damaged; its contents are played"));
  if (!tracks_[*track].is_clip_wrapped) return count_element(*track, klv);
  if (klv.length() > 0 && access_ == Access::kRandom && (track == 0 || tracks_[*track].picture()))
    enter_clip(*track, klv);
  return std::nullopt;
}

// An item that belongs to no track is taken for a track's if it has that number or nearly so, or if it holds
// a codestream.
std::optional<size_t> Reader::track_of_damaged(const Klv& klv) {
  constexpr uint64_t kGenericStream = 0x0D010509;
  const uint32_t number = klv.track_number();
  if (has_seen_footer_ || other_numbers_.contains(number) || klv.key.starts(kGenericStream, 4))
    return std::nullopt;
  // A stream's element may be yet to come, but its first item is there.
  if (!tracks_.empty() && tracks_.front().encryption) {
    const std::optional<Length> first = read_length(source_, klv.value);
    return first && first->bytes == kLabelBytes && klv.length() > 4 * kLabelBytes ? std::optional<size_t>(0)
                                                                                  : std::nullopt;
  }
  const bool is_picture = klv.length() >= kSignatureBytes && starts_frame(source_, klv.value);
  if (is_picture) read_tracks();
  std::optional<size_t> found;
  for (size_t i = 0; i < tracks_.size(); ++i) {
    const bool is_near = tracks_[i].number != 0 &&
                         std::popcount(tracks_[i].number ^ number) <= (klv.kind == Kind::kEssence ? 1 : 0);
    const bool fits = tracks_[i].picture() ? is_picture : is_near && !is_picture;
    if (fits && (!found || progress_[i].elements < progress_[*found].elements)) found = i;
  }
  return found;
}

void Reader::read_tracks() {
  if (!tracks_.empty()) return;
  std::vector<Track> tracks = metadata_.tracks(warn_);
  Track& first = tracks.front();
  if (first.frames == 0 && access_ == Access::kRandom && !first.is_sound_clip())
    first.frames = index().edit_units() / first.edit_units_per_frame;
  if (first.is_sound_clip() && as_stored_) std::get<Sound>(first.essence).origin = 0;
  // Of all OP-Atom sound, only a DCP's is frame-wrapped.
  if (is_atom_ && first.sound() && !first.is_clip_wrapped)
    assume_cinema_order(std::get<Sound>(first.essence));
  const auto left_out = std::remove_if(tracks.begin() + 1, tracks.end(), [&](const Track& track) {
    return track.is_sound_clip() &&
           (access_ == Access::kStream || first.frame_rate.value() > track.sound()->rate);
  });
  if (left_out != tracks.end())
    warn_(
        "clip-wrapped sound is left out, since beside another track it needs a file that can be read "
        "anywhere");
  tracks.erase(left_out, tracks.end());
  is_encrypted_ = first.encryption.has_value();
  tracks_ = std::move(tracks);
  progress_.resize(tracks_.size());
  other_numbers_ = metadata_.track_numbers();
  for (const Track& track : tracks_) other_numbers_.erase(track.number);
  metadata_ = {};
}

// When the first element has been seen.
void Reader::settle_tracks() {
  const Track& first = tracks_.front();
  const bool is_unusable = first.origin >= (first.frames > 0 ? first.frames : kMaxFrames);
  if (is_unusable && !as_stored_) warn_("its origin lies past its end, and is ignored");
  for (Track& track : tracks_) {
    if (track.sound()) track.follow(first);
    if (is_unusable || as_stored_) track.origin = 0;
    if (track.picture() && as_stored_) std::get<Picture>(track.essence).display = {};
    if (track.sound() && as_stored_) std::get<Sound>(track.essence).origin = 0;
  }
  find_clips_beside();
}

std::optional<size_t> Reader::track_of(const Klv& klv) {
  if (klv.kind == Kind::kEncryptedEssence && is_encrypted_ && !tracks_.empty()) return 0;
  const uint32_t number = klv.track_number();
  if (klv.kind != Kind::kEssence || number == 0) return std::nullopt;
  auto found = std::ranges::find(tracks_, number, &Track::number);
  // A track with no number takes the first elements of its kind, and so does a file's only track.
  if (found == tracks_.end()) {
    found = std::ranges::find_if(tracks_, [&](const Track& track) {
      return (track.number == 0 || (tracks_.size() == 1 && !leader_)) &&
             (track.picture() ? is_picture_element(number) &&
                                    (number >> 8 & 0xFF) == (track.is_clip_wrapped ? 0x09U : 0x08U)
                              : is_sound_element(number));
    });
    if (found == tracks_.end()) return std::nullopt;
    found->number = number;
  }
  return found - tracks_.begin();
}

std::optional<Element> Reader::count_element(size_t track, const Klv& klv) {
  if (!leader_) {
    if (tracks_[track].picture() && !is_encrypted_)
      recognise_single_fields(SourceRange(source_, klv.value, klv.end), tracks_[track]);
    settle_tracks();
    leader_ = track;
  }
  Progress& progress = progress_[track];
  // With no index, only this says how many elements the damage has hidden.
  if (const uint64_t hidden = std::exchange(most_hidden_, 0); hidden > 0 && is_encrypted_) {
    const uint64_t before = sequence_number(source_, klv) - 1;
    if (before - progress.elements <= hidden) progress.elements = before;
  }
  const int parts = tracks_[track].elements_per_frame;
  const uint64_t frame = progress.elements / parts;
  const auto part = static_cast<int>(progress.elements++ % parts);
  if (frame >= kMaxFrames) fail(StatusCode::kTooLarge, "it has more than ", kMaxFrames, " frames");
  if (track == leader_ && part == 0 && frame == seen_starts_.size() && !first_sound_clip_)
    seen_starts_.push_back(klv.start);
  const uint64_t origin = tracks_[track].origin;
  if (frame < origin || frame - origin < first_wanted_) return std::nullopt;
  if (klv.length() == 0 || klv.length() > limits::kMaxFrameBytes) {
    warn_(concat("frame ", frame, " is left out, since it has ", klv.length(), " bytes"));
    progress.follows_gap = true;
    return std::nullopt;
  }
  return Element{track,
                 frame - origin,
                 part,
                 klv.value,
                 klv.length(),
                 std::exchange(progress.follows_gap, false),
                 progress.elements};
}

void Reader::lose_track() {
  if (tracks_.empty()) {
    const Status status = guarded([&] { read_tracks(); });
    if (!status.ok())
      fail(status.code, "its header is damaged at byte ", position_, ", and ", status.message);
  }
  lost_at_ = position_++;
}

// Goes to the start of the next frame. Only an index can tell how many were lost on the way.
bool Reader::resynchronise() {
  const uint64_t size = source_.size();
  const uint64_t end = has_all_bytes_ ? size : size - std::min<uint64_t>(size, kLongestKlvHeader);
  std::optional<Klv> klv;
  for (; (klv = find_item(position_, end)); position_ = klv->start + 1) {
    const std::optional<size_t> track = track_of(*klv);
    if (track && track == leader_.value_or(*track)) break;
  }
  if (!klv) {
    position_ = std::max(position_, end);
    if (!has_all_bytes_) return false;
    warn_(concat("it is damaged from byte ", *lost_at_, " on"));
    lost_at_.reset();
    finish(false);
    return false;
  }
  warn_(concat("it is damaged from byte ", *lost_at_, " to byte ", klv->start));
  const int units = tracks_.front().edit_units_per_frame;
  const std::optional<uint64_t> unit = index().edit_unit_at(klv->start);
  const uint64_t frame = std::max(unit.value_or(0) / units, frames_begun());
  // Where the damage reaches into a pair, the element that was found may be its second.
  const bool is_in_pair = unit && tracks_[*track_of(*klv)].elements_per_frame == 2 &&
                          index().locate(*unit / units * units) <= *lost_at_;
  const std::optional<uint64_t> after = is_in_pair ? indexed_start(*unit / units + 1) : std::nullopt;
  const uint64_t damaged_bytes = klv->start - *lost_at_;
  after > klv->start ? go_to(*unit / units + 1, *after) : go_to(frame, klv->start);
  most_hidden_ = unit ? 0 : damaged_bytes / (4 * kLabelBytes);
  return true;
}

void Reader::finish(bool is_cut) {
  is_finished_ = true;
  if (tracks_.empty() && !has_seen_footer_)
    fail(StatusCode::kInvalid, "it is cut short in its header, at byte ", source_.size());
  if (!leader_)
    fail(StatusCode::kInvalid,
         has_seen_footer_ ? "it holds no frame" : "it ends before its first whole frame");
  const Track& track = tracks_.front();
  const uint64_t frames = progress_.front().elements / track.elements_per_frame;
  if (track.origin > 0 && frames <= track.origin)
    fail(StatusCode::kInvalid, "it ends before its origin, which is frame ", track.origin);
  if (has_seen_footer_ && frames < track.frames)
    warn_(concat("only ", frames, " of its ", track.frames, " frames were found"));
  if (has_seen_footer_ || (!is_cut && frames >= track.frames && track.frames > 0)) return;
  warn_(concat("it is cut short after ", frames, track.frames > 0 ? concat(" of its ", track.frames) : "",
               " frames"));
}

// A stream's index lies at its end, out of reach.
const Index& Reader::index() {
  if (!index_) index_ = access_ == Access::kRandom ? Index(source_, *header_) : Index();
  return *index_;
}

std::optional<uint64_t> Reader::indexed_start(uint64_t frame) {
  const std::optional<uint64_t> offset = index().locate(frame * tracks_.front().edit_units_per_frame);
  if (const std::optional<uint64_t> first = index().locate(0); offset && first && !clips_.empty()) {
    // Writers count a clip's offsets from its key or from its value.
    const uint64_t start = clips_.begin()->second.start + (*offset - *first);
    return clip_at(start) != nullptr && starts_frame(source_, start) ? std::optional(start) : std::nullopt;
  }
  const std::optional<Klv> klv = offset ? read_klv(source_, *offset) : std::nullopt;
  return klv && (klv->kind == Kind::kSystemItem || (leader_ && track_of(*klv) == leader_)) ? offset
                                                                                           : std::nullopt;
}

uint64_t Reader::stored_frame(uint64_t frame) const {
  return std::min(frame, kMaxFrames) + std::ranges::min(tracks_, {}, &Track::origin).origin;
}

void Reader::seek(uint64_t wanted) {
  first_wanted_ = std::min(wanted, kMaxFrames);
  const uint64_t frame = stored_frame(wanted);
  has_all_bytes_ = access_ == Access::kRandom;
  has_seen_footer_ = is_finished_ = false;
  for (SoundClip& clip : clips_beside_) clip.seek(first_wanted_);
  if (first_sound_clip_) {
    const uint64_t present = first_sound_clip_->frames_before(has_all_bytes_ ? source_.size() : UINT64_MAX);
    return go_to(std::min(frame, present), first_sound_clip_->offset_of(std::min(frame, present)));
  }
  if (frame >= seen_starts_.size()) {
    const uint64_t indexed = index().edit_units() / tracks_.front().edit_units_per_frame;
    const uint64_t nearest = std::min(frame, std::max<uint64_t>(indexed, 1) - 1);
    if (const std::optional<uint64_t> offset = indexed_start(nearest)) return go_to(nearest, *offset);
  }
  // The frames in between are walked over, unread.
  go_to(std::min<uint64_t>(frame, std::max<size_t>(seen_starts_.size(), 1) - 1), stream_offset(wanted));
}

uint64_t Reader::stream_offset(uint64_t frame) const {
  if (first_sound_clip_) return first_sound_clip_->offset_of(stored_frame(frame));
  return seen_starts_.empty()
             ? header_->end
             : seen_starts_[std::min<uint64_t>(stored_frame(frame), seen_starts_.size() - 1)];
}

void Reader::go_to(uint64_t frame, uint64_t offset) {
  position_ = offset;
  cutter_ = {};
  lost_at_.reset();
  most_hidden_ = 0;
  for (size_t i = 0; i < tracks_.size(); ++i) progress_[i] = {frame * tracks_[i].elements_per_frame};
}

uint64_t Reader::frames_begun() const {
  if (!leader_) return 0;
  const int parts = tracks_[*leader_].elements_per_frame;
  return (progress_[*leader_].elements + parts - 1) / parts;
}

}  // namespace j2kcuda::mxf
