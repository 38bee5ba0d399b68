#include "formats/mxf/sound.h"

namespace j2kcuda::mxf {
namespace {

enum SoundTag : uint16_t {
  kSampleBits = 0x3D01,
  kAudioRate = 0x3D03,
  kSoundCoding = 0x3D06,
  kChannels = 0x3D07,
};

// Properties whose tags the primer gives.
constexpr uint64_t kChannelAssignment = 0x0402010105000000;
constexpr uint64_t kLabelMeaning = 0x0103070101000000;
constexpr uint64_t kLabelGroup = 0x0103070106000000;
constexpr uint64_t kSpokenLanguage = 0x0301010203150000;

constexpr uint8_t kChannelLabel = 0x6B;

Speaker speaker_of(const Label& meaning) {
  using enum Speaker;
  // IMF adds two monos, and the channels of matrix-coded sound.
  constexpr std::array kOfImf{kUnknown, kUnknown,      kUnknown,       kLeft,
                              kRight,   kLeftSurround, kRightSurround, kCentreSurround};
  if (meaning.starts(0x03020120, 4))
    return meaning.byte(13) < kOfImf.size() ? kOfImf[meaning.byte(13)] : kUnknown;
  const auto speaker = static_cast<Speaker>(meaning.byte(12));
  return meaning.starts(0x030201, 3) && speaker <= kNarration ? speaker : kUnknown;
}

bool is_loudspeaker(Speaker speaker) {
  return speaker != Speaker::kUnknown && speaker < Speaker::kHearingImpaired;
}

void assign(std::initializer_list<Speaker> order, Sound& sound) {
  for (const Speaker speaker : order) sound.labels.push_back({speaker, is_loudspeaker(speaker)});
  sound.labels.resize(sound.channels);
}

// The main sound field is the group of the first channel that has a loudspeaker.
void read_channel_labels(const Metadata& metadata, const LocalSet& descriptor, Sound& sound) {
  std::vector<Label> groups(sound.channels);
  std::vector<size_t> unknown;
  uint64_t count = 0;
  for (const LocalSet* set : metadata.sub_descriptors(descriptor)) {
    if (sound.language.empty()) {
      for (const uint8_t letter : set->bytes(metadata.tag_of(kSpokenLanguage))) {
        if (letter < 0x80 && (std::isalnum(letter) != 0 || letter == '-'))
          sound.language += static_cast<char>(letter);
      }
    }
    if (set->type() != kChannelLabel) continue;
    const uint64_t channel = set->number(metadata.tag_of(kLabelledChannel)).value_or(++count) - 1;
    if (channel >= groups.size()) continue;
    sound.labels.resize(groups.size());
    const Label meaning = set->label(metadata.tag_of(kLabelMeaning));
    sound.labels[channel].speaker = speaker_of(meaning);
    // Signals for seats and other machines have labels below those of IMF, or private ones.
    if (sound.labels[channel].speaker == Speaker::kUnknown && meaning.starts(0x030201, 3) &&
        meaning.byte(12) >= 0x20)
      unknown.push_back(channel);
    groups[channel] = set->label(metadata.tag_of(kLabelGroup));
  }
  std::optional<Label> main_group;
  std::set<Speaker> taken;
  for (size_t c = 0; c < sound.labels.size(); ++c) {
    Channel& channel = sound.labels[c];
    if (!is_loudspeaker(channel.speaker)) continue;
    if (!main_group) main_group = groups[c];
    channel.is_programme = groups[c] == main_group && taken.insert(channel.speaker).second;
  }
  for (const size_t channel : unknown) sound.unplaced += groups[channel] == main_group ? 1 : 0;
}

// The configurations of ST 429-2 that differ from the usual cinema order.
void read_configuration(const Label& assignment, Sound& sound) {
  using enum Speaker;
  if (!assignment.starts(0x040202100301, 6)) return;
  const auto with = [&](Speaker fifth, Speaker sixth, Speaker seventh, Speaker eighth) {
    assign(
        {kLeft, kRight, kCentre, kLowFrequency, fifth, sixth, seventh, eighth, kHearingImpaired, kNarration},
        sound);
  };
  switch (assignment.byte(15)) {
    case 2: return with(kLeftSurround, kRightSurround, kCentreSurround, kUnknown);
    case 3: return with(kLeftSurround, kRightSurround, kLeftCentre, kRightCentre);
    case 5: return with(kLeftSide, kRightSide, kLeftRear, kRightRear);
    default: return assume_cinema_order(sound);
  }
}

}  // namespace

Sound read_sound(const Metadata& metadata, const LocalSet& descriptor, const Label& container) {
  constexpr uint64_t kMaxChannels = 64;
  constexpr double kLowestRate = 1000;
  constexpr double kHighestRate = 768000;
  const Label coding = descriptor.label(kSoundCoding);
  if (!is_pcm_container(container) || coding.starts(0x04020202, 4))
    fail(StatusCode::kUnsupported, "it is not PCM; use mxfdemux");
  const double rate = descriptor.positive_rational(kAudioRate).value_or(Rational()).value();
  const uint64_t channels = descriptor.number(kChannels).value_or(0);
  const uint64_t bits = descriptor.number(kSampleBits).value_or(0);
  if (rate < kLowestRate || rate > kHighestRate || channels == 0 || channels > kMaxChannels || bits == 0 ||
      bits > 32)
    fail(StatusCode::kInvalid, "it has ", channels, " channels of ", bits, " bits at ", rate, " Hz");
  Sound sound{static_cast<int>(std::lround(rate)), static_cast<int>(channels), static_cast<int>(bits + 7) / 8,
              coding.starts(0x040202017E, 5)};
  read_channel_labels(metadata, descriptor, sound);
  if (sound.labels.empty()) read_configuration(descriptor.label(metadata.tag_of(kChannelAssignment)), sound);
  return sound;
}

void assume_cinema_order(Sound& sound) {
  using enum Speaker;
  if (!sound.labels.empty()) return;
  assign({sound.channels == 1 ? kCentre : kLeft, kRight, kCentre, kLowFrequency, kLeftSurround,
          kRightSurround, kHearingImpaired, kNarration, kUnknown, kUnknown, kLeftRear, kRightRear},
         sound);
}

const char* speaker_symbol(Speaker speaker) {
  constexpr std::array kSymbols{"-",   "L",   "R",   "C",  "LFE", "Ls", "Rs", "Lss",
                                "Rss", "Lrs", "Rrs", "Lc", "Rc",  "Cs", "HI", "VIN"};
  return kSymbols.at(static_cast<size_t>(speaker));
}

}  // namespace j2kcuda::mxf
