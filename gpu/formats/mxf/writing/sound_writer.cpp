#include "formats/mxf/writing/sound_writer.h"

#include "formats/mxf/sound.h"

namespace j2kcuda::mxf {
namespace {

struct SoundField {
  uint64_t label;  // 0 if the channels go unlabelled.
  const char* symbol;
  const char* name;
  std::vector<Speaker> speakers;  // As they are stored.
};

SoundField choose_field(Application application, const std::vector<Speaker>& given) {
  using enum Speaker;
  const bool is_dcp = application == Application::kDcp;
  if (is_dcp && given.size() <= 16 && std::ranges::count(given, kUnknown) == std::ssize(given))
    return {0, "", "", std::vector(std::max<size_t>(6, given.size() + given.size() % 2), kUnknown)};
  std::vector<SoundField> fields{
      {0x0302020500000000, "sgM", "Monaural", {kCentre}},
      {0x0302022001000000, "sgST", "Standard Stereo", {kLeft, kRight}},
      {0x0302020100000000,
       "sg51",
       "5.1",
       {kLeft, kRight, kCentre, kLowFrequency, kLeftSurround, kRightSurround}},
      {0x0302020200000000,
       "sg71",
       "7.1DS",
       {kLeft, kRight, kCentre, kLowFrequency, kLeftSide, kRightSide, kLeftRear, kRightRear}}};
  if (is_dcp) {
    // Cinemas wire channels 7 to 10 to other things than loudspeakers.
    fields.back().speakers.insert(fields.back().speakers.begin() + 6, 4, kUnknown);
    fields.erase(fields.begin(), fields.begin() + 2);
  }
  for (const SoundField& field : fields) {
    if (std::ranges::all_of(given, [&](Speaker speaker) {
          return speaker != kUnknown && std::ranges::count(field.speakers, speaker) == 1;
        }))
      return field;
  }
  if (!is_dcp && std::ranges::count(given, Speaker::kUnknown) > 0)
    fail(StatusCode::kInvalid, "the sound's ", given.size(),
         " channels have no positions; give their caps a channel-mask, or give the script --speakers");
  fail(StatusCode::kInvalid, "the sound's ", given.size(),
       " channels must be those of mono, stereo, 5.1 or 7.1",
       is_dcp ? ", or at most 16 with no positions" : "", "; mix them with audioconvert");
}

Set label_set(uint8_t type, const char* xml_name, uint64_t meaning, const Label& link,
              const std::string& symbol, const char* name, const Naming& naming) {
  Set set(type, xml_name);
  set.label({0, 14, 0x0103070101000000, "MCALabelDictionaryID"}, registered_label(13, meaning))
      .label({0, 14, 0x0103070105000000, "MCALinkID"}, link)
      .text({0, 14, 0x0103070102000000, "MCATagSymbol"}, symbol)
      .text({0, 14, 0x0103070103000000, "MCATagName"}, name)
      .raw({0, 13, 0x0301010203150000, "RFC5646SpokenLanguage"},
           {naming.language.begin(), naming.language.end()}, naming.language);
  return set;
}

std::vector<Set> sound_sets(Application application, const SoundField& field, int rate,
                            const Naming& naming) {
  // In the order of Speaker.
  constexpr std::array kNames{"",
                              "Left",
                              "Right",
                              "Center",
                              "LFE",
                              "Left Surround",
                              "Right Surround",
                              "Left Side Surround",
                              "Right Side Surround",
                              "Left Rear Surround",
                              "Right Rear Surround"};
  const size_t block = kSampleBytes * field.speakers.size();
  std::vector sets{Set(0x48, "WAVEPCMDescriptor")};
  sets[0]
      .rational({0x3D03, 5, 0x0402030101010000, "AudioSampleRate"}, {rate})
      .number({0x3D02, 4, 0x0402030104000000, "Locked"}, 1, 1, "True")
      .number({0x3D07, 5, 0x0402010104000000, "ChannelCount"}, field.speakers.size(), 4)
      .number({0x3D01, 4, 0x0402030304000000, "QuantizationBits"}, 8 * kSampleBytes, 4)
      .number({0x3D0A, 5, 0x0402030201000000, "BlockAlign"}, block, 2)
      .number({0x3D09, 5, 0x0402030305000000, "AverageBytesPerSecond"}, block * rate, 4)
      .label({0x3D32, 7, 0x0402010105000000, "ChannelAssignment"},
             application == Application::kDcp ? registered_label(11, 0x0402021003010400)
                                              : registered_label(13, 0x0402021004010000));
  if (field.label == 0) return sets;
  const Label group = random_uuid();
  sets.push_back(label_set(0x6C, "SoundfieldGroupLabelSubDescriptor", field.label, group, field.symbol,
                           field.name, naming));
  if (application == Application::kImf) {
    sets.back()
        .text({0, 14, 0x0105100000000000, "MCATitle"}, naming.title)
        .text({0, 14, 0x0105110000000000, "MCATitleVersion"}, "1")
        .text({0, 14, 0x0302010220000000, "MCAAudioContentKind"}, "PRM")    // The primary programme,
        .text({0, 14, 0x0302010221000000, "MCAAudioElementKind"}, "FCMP");  // as a final complete mix.
  }
  for (size_t c = 0; c < field.speakers.size(); ++c) {
    const Speaker speaker = field.speakers[c];
    if (speaker == Speaker::kUnknown) continue;
    const auto number = static_cast<uint64_t>(speaker);
    sets.push_back(label_set(0x6B, "AudioChannelLabelSubDescriptor", 0x0302010000000000 + (number << 32),
                             random_uuid(), concat("ch", speaker_symbol(speaker)), kNames.at(number),
                             naming));
    sets.back()
        .number({0, 14, kLabelledChannel, "MCAChannelID"}, c + 1, 4)
        .label({0, 14, 0x0103070106000000, "SoundfieldGroupLinkID"}, group);
  }
  return sets;
}

}  // namespace

void Naming::check() const {
  check_text(title, "title");
  const auto is_plain = [](unsigned char letter) {
    return letter < 0x80 && (std::isalnum(letter) != 0 || letter == '-');
  };
  if (language.size() < 2 || language.size() > 35 || !std::ranges::all_of(language, is_plain))
    fail(StatusCode::kBadArgument, "the language must be a tag such as en or pt-BR");
}

SoundWriter::SoundWriter(ByteSink& sink, Application application, const SoundFormat& format,
                         const Naming& naming, const Rational& frame_rate, const StartTimecode& start)
    : input_block_(format.block_bytes()), is_clip_(application == Application::kImf) {
  const SoundField field = choose_field(application, format.speakers);
  for (const Speaker speaker : field.speakers) {
    const auto found = std::ranges::find(format.speakers, speaker);
    const size_t source = field.label == 0 ? sources_.size() : found - format.speakers.begin();
    sources_.push_back(source < format.speakers.size() ? static_cast<int>(source) : -1);
  }
  if (!is_clip_ && format.rate * frame_rate.denominator % frame_rate.numerator != 0)
    fail(StatusCode::kInvalid, "a DCP's frame must have a whole number of samples; change the frame rate");
  const size_t block = kSampleBytes * sources_.size();
  gathered_.resize(block * rescale(1, frame_rate, {format.rate}));
  const Rational edit_rate = is_clip_ ? Rational{format.rate} : frame_rate;
  const size_t element_bytes = klv_head({}, 0).size() + gathered_.size();
  file_.emplace(
      sink, FileLayout{.application = application,
                       .container = registered_label(1, is_clip_ ? 0x0D01030102060200 : 0x0D01030102060100),
                       .track_number = is_clip_ ? 0x16010201U : 0x16010101U,
                       .edit_rate = edit_rate,
                       .sample_rate = edit_rate,
                       .frame_rate = frame_rate,
                       .start = start,
                       .descriptors = sound_sets(application, field, format.rate, naming),
                       .unit_bytes = static_cast<uint32_t>(is_clip_ ? block : element_bytes),
                       .is_clip = is_clip_});
}

void SoundWriter::add(Bytes samples) {
  if (samples.size() % input_block_ != 0)
    fail(StatusCode::kInvalid, "a buffer of sound ends within a sample");
  for (size_t at = 0; at < samples.size(); at += input_block_, ++samples_) {
    for (const int source : sources_) {
      if (source >= 0) std::memcpy(&gathered_[filled_], &samples[at + kSampleBytes * source], kSampleBytes);
      filled_ += kSampleBytes;
    }
    if (filled_ == gathered_.size()) write_gathered();
  }
}

void SoundWriter::add_silence(uint64_t samples) {
  const size_t block = kSampleBytes * sources_.size();
  for (samples_ += samples; samples > 0;) {
    const uint64_t count = std::min(samples, (gathered_.size() - filled_) / block);
    samples -= count;
    filled_ += count * block;
    if (filled_ == gathered_.size()) write_gathered();
  }
}

void SoundWriter::write_gathered() {
  file_->add(std::array{Bytes(gathered_).first(is_clip_ ? filled_ : gathered_.size())});
  std::ranges::fill(gathered_, 0);
  filled_ = 0;
}

WrittenTrack SoundWriter::finish() {
  if (filled_ > 0) write_gathered();
  return file_->finish();
}

}  // namespace j2kcuda::mxf
