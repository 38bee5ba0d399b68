#include "cli/checking/track_check.h"

#include "cli/checking/sound_meter.h"
#include "formats/encryption/decryptor.h"
#include "formats/mxf/reader.h"
#include "io/file_source.h"

namespace j2kcuda::cli {
namespace {

void check_sound_format(const mxf::Sound& sound, mxf::Application application, FileReport& report) {
  if (sound.sample_bytes != 3 || (sound.rate != 48000 && sound.rate != 96000))
    report.add_fault("format", concat("sound must have 24 bits at 48000 or 96000 Hz, not ",
                                      8 * sound.sample_bytes, " at ", sound.rate));
  if (application == mxf::Application::kDcp && (sound.channels % 2 != 0 || sound.channels > 16))
    report.add_fault("format", concat("a DCP's sound must have an even number of channels up to 16, not ",
                                      sound.channels));
}

// The track's first timecode; zero if it has none, or one that counts at another rate than its frames.
mxf::StartTimecode start_of(const std::optional<mxf::LocalSet>& timecode, const mxf::Rational& rate) {
  enum Tag : uint16_t { kStart = 0x1501, kBase = 0x1502, kDropsFrames = 0x1503 };
  const uint64_t base = std::llround(rate.value());
  if (!timecode || timecode->number(kBase) != base) return {};
  return {timecode->number(kStart).value_or(0) % mxf::kMaxFrames,
          base % 30 == 0 && timecode->number(kDropsFrames) > 0};
}

void check_essence(const FileSource& file, HashedReader& hashed, TrackRules rules, const KeysFor& keys,
                   const Options& options, FileReport& report) {
  mxf::Reader reader(
      file, mxf::Reader::Access::kRandom, [&](const std::string& text) { report.add_fault("damage", text); },
      true);
  std::optional<mxf::Element> element = reader.next();
  const mxf::Track track = reader.tracks().front();
  const TrackHeader header(file);
  rules.is_lone = !rules.application;
  if (rules.is_lone) rules.application = header.application_of(track);
  std::optional<StructureCheck> structure;
  if (rules.application) structure.emplace(file, header, track, report);
  report.start = start_of(header.timecode, track.frame_rate);
  report.id = track.file_id;
  report.rate = track.frame_rate;
  if (track.sound() && rules.application) check_sound_format(*track.sound(), *rules.application, report);
  std::optional<encryption::Decryptor> decryptor;
  if (track.encryption) {
    const Status status = guarded([&] { decryptor.emplace(track, keys(track.encryption->key_id)); });
    if (!status.ok()) return report.add_fault("key", "its frames are not checked, since " + status.message);
  }
  std::optional<PictureCheck> pictures;
  std::optional<SoundMeter> meter;
  if (track.picture()) pictures.emplace(header, track, rules, options, report);
  if (track.sound()) meter.emplace(*track.sound());
  for (; element; element = reader.next()) {
    if (element->track != 0) continue;
    report.frames = element->frame + 1;
    SharedBytes value = hashed.take(element->offset, element->length);
    if (structure) structure->add(*element);
    const Status status = guarded([&] {
      if (!decryptor) return;
      const auto clear = std::make_shared<std::vector<uint8_t>>(
          decryptor->decrypt(MemorySource(value.bytes), element->number));
      value = {clear, *clear};
    });
    if (!status.ok()) {
      report.add_fault(status.code == encryption::kWrongKey ? "key" : "damage", status.message,
                       element->frame);
    } else if (pictures) {
      pictures->add(*element, value);
    } else {
      meter->add(value.bytes);
      report.samples += value.bytes.size() / track.sound()->block_bytes();
    }
  }
  if (pictures) pictures->finish();
  if (meter) report.sound = meter->measures();
  if (track.frames > 0 && report.frames > track.frames)
    report.add_fault("duration",
                     concat("it has ", report.frames, " frames, and its header says ", track.frames));
}

}  // namespace

void check_file(const std::filesystem::path& path, bool is_track, TrackRules rules, const KeysFor& keys,
                const Options& options, FileReport& report) {
  const auto attempt = [&](const std::function<void()>& work) {
    const Status status = guarded(work);
    pass_on_machine_failure(status);
    if (!status.ok()) report.add_fault("damage", status.message);
  };
  attempt([&] {
    const FileSource file(path, FileSource::kNoHelpers);
    report.bytes = file.size();
    HashedReader hashed(file);
    if (is_track) attempt([&] { check_essence(file, hashed, rules, keys, options, report); });
    report.hash = hashed.finish().hash;
  });
}

}  // namespace j2kcuda::cli
