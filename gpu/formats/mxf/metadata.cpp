#include "formats/mxf/metadata.h"

#include <algorithm>
#include <set>

#include "formats/mxf/descriptors.h"
#include "formats/mxf/sound.h"

namespace j2kcuda::mxf {
namespace {

constexpr uint8_t kSourcePackage = 0x37;
constexpr uint8_t kMultipleDescriptor = 0x44;

enum MetadataTag : uint16_t {
  kDuration = 0x0202,
  kSampleRate = 0x3001,
  kContainerDuration = 0x3002,
  kEssenceContainer = 0x3004,
  kLinkedTrack = 0x3006,
  kInstance = 0x3C0A,
  kFileDescriptors = 0x3F01,
  kPackageId = 0x4401,
  kPackageTracks = 0x4403,
  kPackageDescriptor = 0x4701,
  kTrackId = 0x4801,
  kSequence = 0x4803,
  kTrackNumber = 0x4804,
  kEditRate = 0x4B01,
  kOrigin = 0x4B02,
};

// Properties whose tags the primer gives.
constexpr uint64_t kSubDescriptors = 0x0601010406100000;
constexpr uint64_t kContextId = 0x0101151100000000;
constexpr uint64_t kSourceContainer = 0x0601010202000000;
constexpr uint64_t kIntegrityAlgorithm = 0x0209030201000000;
constexpr uint64_t kKeyId = 0x0209030102000000;

constexpr size_t kMaxDescriptors = 256;

void cut_as_clip(Track& track) {
  constexpr Rational kPiecesPerSecond{25};
  auto& sound = std::get<Sound>(track.essence);
  sound.origin = rescale(track.origin, track.frame_rate, {sound.rate});
  track.is_clip_wrapped = true;
  track.frame_rate = kPiecesPerSecond;
  track.frames = track.origin = 0;
}

// A lone descriptor need not name its track: then that is the one with essence, or else the last, since
// timecode comes first.
const LocalSet* linked_track(const std::vector<const LocalSet*>& tracks, const LocalSet& descriptor) {
  const std::optional<uint64_t> linked = descriptor.number(kLinkedTrack);
  for (const LocalSet* track : tracks) {
    if (linked && track->number(kTrackId) == linked) return track;
  }
  for (const LocalSet* track : tracks) {
    const uint64_t number = track->number(kTrackNumber).value_or(0);
    if (number != 0 && is_picture_element(number) == is_picture_descriptor(descriptor)) return track;
  }
  return tracks.empty() ? nullptr : tracks.back();
}

}  // namespace

void Metadata::add(const ByteSource& source, const Klv& klv) {
  bytes_ += klv.end - klv.start;
  if (bytes_ > kMaxMetadataBytes)
    fail(StatusCode::kTooLarge, "its header metadata has more than ", kMaxMetadataBytes, " bytes");
  const std::vector<uint8_t> value = read_value(source, klv);
  if (klv.kind == Kind::kPrimer) {
    for (const Bytes entry : read_batch(value)) {
      ByteReader in(entry, "primer pack");
      const uint16_t tag = in.u16();
      tags_[Label::read(in).item] = tag;
    }
    return;
  }
  LocalSet set(klv.key, value);
  if (klv.key.starts(kCryptographicContext, 6)) {
    cryptographic_context_ = std::move(set);
  } else if (const Label instance = set.label(kInstance); instance != Label()) {
    sets_.insert_or_assign(instance, std::move(set));
  }
}

uint16_t Metadata::tag_of(uint64_t item) const {
  const auto found = tags_.find(item);
  return found != tags_.end() ? found->second : 0;
}

const LocalSet* Metadata::find(const Label& instance) const {
  const auto found = sets_.find(instance);
  return found != sets_.end() ? &found->second : nullptr;
}

std::vector<const LocalSet*> Metadata::children(const LocalSet& parent, uint16_t tag) const {
  std::vector<const LocalSet*> found;
  std::set<const LocalSet*> seen{nullptr};
  for (const Bytes reference : parent.batch(tag)) {
    if (const LocalSet* child = find(label_of(reference)); seen.insert(child).second) found.push_back(child);
  }
  return found;
}

std::vector<const LocalSet*> Metadata::sub_descriptors(const LocalSet& descriptor) const {
  return children(descriptor, tag_of(kSubDescriptors));
}

std::optional<Encryption> Metadata::encryption() const {
  if (!cryptographic_context_) return std::nullopt;
  const auto label = [&](uint64_t item) { return cryptographic_context_->label(tag_of(item)); };
  return Encryption{label(kContextId), label(kKeyId), label(kIntegrityAlgorithm).is_universal()};
}

Track Metadata::describe(const LocalSet& set, const LocalSet& descriptor) const {
  const std::optional<Rational> sample_rate = descriptor.positive_rational(kSampleRate);
  std::optional<Rational> edit_rate = set.positive_rational(kEditRate);
  if (!edit_rate) edit_rate = sample_rate;
  if (!edit_rate || edit_rate->value() < 2 * kLowestFrameRate || edit_rate->denominator > INT32_MAX / 2)
    fail(StatusCode::kInvalid, "it has no usable edit rate");

  Track track;
  track.number = static_cast<uint32_t>(set.number(kTrackNumber).value_or(0));
  track.frame_rate = *edit_rate;
  if (const std::optional<uint64_t> origin = set.number(kOrigin); origin < INT64_MAX)
    track.origin = origin.value_or(0);
  // An unknown duration is written as 0 or -1.
  const LocalSet* sequence = find(set.label(kSequence));
  for (const auto duration :
       {descriptor.number(kContainerDuration), sequence ? sequence->number(kDuration) : std::nullopt}) {
    // Some writers count the sequence from the origin, and the container from its start.
    if (duration > 0 && duration < kMaxFrames)
      track.frames = std::max(*duration, track.origin > 0 ? track.frames : 0);
  }

  Label container = descriptor.label(kEssenceContainer);
  if (cryptographic_context_ && is_encrypted_container(container))
    container = cryptographic_context_->label(tag_of(kSourceContainer));
  track.encryption = encryption();
  if (!is_picture_descriptor(descriptor)) {
    track.essence = read_sound(*this, descriptor, container);
    if (container.byte(15) == 2 || container.byte(15) == 4) cut_as_clip(track);
    if (track.frame_rate.value() > track.sound()->rate)
      fail(StatusCode::kInvalid, "its edit rate is above its sample rate");
    return track;
  }
  const std::optional<Wrapping> wrapping = jpeg2000_wrapping(container);
  if (!wrapping) fail(StatusCode::kUnsupported, "it is not JPEG 2000; use mxfdemux");
  track.is_clip_wrapped = wrapping == Wrapping::kClip;
  Picture picture = read_picture(*this, descriptor, *wrapping);
  const bool has_two_samples = sample_rate && sample_rate->numerator * edit_rate->denominator ==
                                                  2 * edit_rate->numerator * sample_rate->denominator;
  // Interop cinema tracks say that they are stereoscopic by their rates alone.
  picture.is_stereoscopic =
      (picture.is_stereoscopic || has_two_samples) && picture.scan == Scan::kProgressive;
  if (picture.is_stereoscopic || wrapping == Wrapping::kFieldsApart || wrapping == Wrapping::kField)
    track.elements_per_frame = 2;
  if (wrapping == Wrapping::kField && !has_two_samples) track.pair_edit_units();
  track.essence = picture;
  return track;
}

std::vector<Track> Metadata::tracks(const Warn& warn) const {
  std::vector<Track> found;
  std::vector<std::string> refusals;
  size_t descriptors = 0;
  for (const auto& [instance, package] : sets_) {
    const LocalSet* top =
        package.type() == kSourcePackage ? find(package.label(kPackageDescriptor)) : nullptr;
    if (top == nullptr) continue;
    const std::vector<const LocalSet*> sets = children(package, kPackageTracks);
    for (const LocalSet* descriptor :
         top->type() == kMultipleDescriptor ? children(*top, kFileDescriptors) : std::vector{top}) {
      if (++descriptors > kMaxDescriptors)
        fail(StatusCode::kTooLarge, "it has more than ", kMaxDescriptors, " tracks");
      const bool is_picture = is_picture_descriptor(*descriptor);
      const LocalSet* set = linked_track(sets, *descriptor);
      if (set == nullptr || !(is_picture || is_sound_descriptor(*descriptor))) continue;
      if (const Status status = guarded([&] { found.push_back(describe(*set, *descriptor)); }); status.ok()) {
        const Bytes umid = package.bytes(kPackageId);
        found.back().file_id = label_of(umid.last(std::min(umid.size(), kLabelBytes)));
      } else {
        refusals.push_back(concat(is_picture ? "picture" : "sound", " track ",
                                  set->number(kTrackId).value_or(0), " is left out, since ", status.message));
      }
    }
  }
  if (found.empty()) {
    fail(StatusCode::kInvalid,
         refusals.empty() ? "its header metadata describes no picture or sound track" : refusals.front());
  }
  Track& first = found.front();
  // FFmpeg labels the one clip of its OP-Atom sound as frame-wrapped.
  if (descriptors == 1 && first.sound() && first.frame_rate == Rational{first.sound()->rate})
    cut_as_clip(first);
  if (first.encryption && (found.size() > 1 || first.is_clip_wrapped))
    fail(StatusCode::kUnsupported, "it is encrypted, and is not one frame-wrapped track");
  std::ranges::for_each(refusals, warn);
  std::ranges::stable_partition(found, [](const Track& track) { return track.picture() != nullptr; });
  return found;
}

std::set<uint32_t> Metadata::track_numbers() const {
  std::set<uint32_t> numbers;
  for (const auto& [instance, set] : sets_)
    numbers.insert(static_cast<uint32_t>(set.number(kTrackNumber).value_or(0)));
  return numbers;
}

}  // namespace j2kcuda::mxf
