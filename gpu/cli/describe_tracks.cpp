#include <iomanip>

#include "cli/descriptions.h"
#include "formats/j2k/colour/colorimetry_names.h"
#include "formats/mxf/descriptors.h"
#include "formats/mxf/sound.h"
#include "formats/package/package.h"

namespace j2kcuda::cli {
namespace {

using package::uuid_text;

std::string rate_text(const mxf::Rational& rate) { return concat(rate.numerator, "/", rate.denominator); }

std::string timecode_text(const package::Timecode& time) {
  return concat(std::setfill('0'), std::setw(2), time.hours, ":", std::setw(2), time.minutes, ":",
                std::setw(2), time.seconds, time.drops_frames ? ";" : ":", std::setw(2), time.frames);
}

bool has_keys(const encryption::KeySettings& keys) {
  return !keys.key_file.empty() || !keys.kdm.empty() || !keys.private_key.empty();
}

Json describe_sound(const mxf::Sound& sound) {
  Json labels = Json::array();
  for (const mxf::Channel& channel : sound.labels) labels.push_back(speaker_symbol(channel.speaker));
  Json description{{"kind", "sound"},
                   {"sample_rate", sound.rate},
                   {"bits", 8 * sound.sample_bytes},
                   {"channels", sound.channels},
                   {"labels", labels}};
  if (!sound.language.empty()) description["language"] = sound.language;
  return description;
}

Json describe_descriptor(const mxf::Picture& picture) {
  constexpr const char* kScans[] = {"progressive", "segmented", "interlaced"};
  Json description{{"kind", "picture"},
                   {"width", picture.width},
                   {"height", picture.height},
                   {"scan", kScans[static_cast<int>(picture.scan)]},
                   {"stereoscopic", picture.is_stereoscopic}};
  if (const auto& display = picture.mastering_display)
    description["mastering_luminance"] = {display->min_luminance / 10000.0, display->max_luminance / 10000.0};
  return description;
}

Json describe_essence(const mxf::Track& track) {
  Json description = track.picture() ? describe_descriptor(*track.picture()) : describe_sound(*track.sound());
  if (track.encryption) description["key_id"] = uuid_text(track.encryption->key_id);
  return description;
}

// Nothing is added without its key.
void add_first_frame(package::TrackFile& file, uint64_t frame, const encryption::Decryptor* decryptor,
                     const DecodeArguments& arguments, Json& description) {
  const std::vector<mxf::Element> parts = file.locate(frame);
  if (parts.empty() || !file.track().picture() || (file.track().encryption && decryptor == nullptr)) return;
  ColourHint hint = colour_hint(*file.track().picture());
  hint.forced = parse_override(arguments.colour.colorimetry);
  description["first_frame"] =
      describe_picture(file.read(parts.front(), decryptor), hint, arguments.options.max_pixels);
}

Json describe_resources(const package::AssetMap& map, std::span<const package::Resource> resources) {
  Json list = Json::array();
  for (const package::Resource& resource : resources) {
    const package::MappedAsset* asset = map.find(resource.file);
    list.push_back({{"id", uuid_text(resource.file)},
                    {"path", asset != nullptr ? Json(asset->path.string()) : Json()},
                    {"edit_rate", rate_text(resource.rate)},
                    {"entry_point", resource.entry},
                    {"duration", resource.duration},
                    {"repeat_count", resource.repeats}});
  }
  return list;
}

Json describe_playlist(const package::AssetMap& map, const package::Composition& composition) {
  constexpr const char* kStandards[] = {"Interop DCP", "SMPTE DCP", "IMF"};
  Json segments = Json::array();
  for (const package::Segment& segment : composition.segments) {
    Json sounds = Json::array();
    for (size_t track = 0; track < composition.sound_tracks; ++track)
      sounds.push_back(segment.sounds.contains(track) ? describe_resources(map, segment.sounds.at(track))
                                                      : Json::array());
    segments.push_back({{"start", segment.start},
                        {"frames", segment.frames},
                        {"picture", describe_resources(map, segment.pictures)},
                        {"sound", sounds}});
  }
  Json markers = Json::array();
  for (const package::Marker& marker : composition.markers)
    markers.push_back({{"label", marker.label}, {"frame", marker.frame}});
  return {{"id", uuid_text(composition.id)},
          {"title", composition.title},
          {"content_kind", composition.kind},
          {"standard", kStandards[static_cast<int>(composition.standard)]},
          {"frame_rate", rate_text(composition.rate)},
          {"frames", composition.frames},
          {"timecode", timecode_text(composition.start)},
          {"segments", segments},
          {"markers", markers},
          {"not_rendered", composition.unplayed},
          {"tracks", Json::array()},
          {"key_ids", Json::array()}};
}

// Each track is described by its first file.
void add_tracks(package::Package& opened, const DecodeArguments& arguments, Json& description) {
  Json& tracks = description["tracks"];
  const auto add = [&](const package::Timeline& timeline, const char* units) {
    tracks.push_back(describe_essence(opened.assets().at(timeline.first_file()).track));
    tracks.back().erase("key_id");
    tracks.back()[units] = timeline.length();
  };
  if (opened.pictures()) add(*opened.pictures(), "frames");
  for (const package::Timeline& sound : opened.sounds()) add(sound, "samples");
  std::set<std::string> key_ids;
  for (const auto& [id, asset] : opened.assets()) {
    if (asset.track.encryption) key_ids.insert(uuid_text(asset.track.encryption->key_id));
  }
  description.at("key_ids") = key_ids;
  if (has_keys(arguments.source.keys)) opened.unlock(arguments.source.keys);
  if (!opened.pictures()) return;
  const package::Asset& first = opened.assets().at(opened.pictures()->first_file());
  package::TrackFile file(first.path, [](const std::string&) {});
  add_first_frame(file, opened.pictures()->piece_at(0).frame, first.decryptor.get(), arguments,
                  tracks.front());
}

}  // namespace

Json describe_track(const DecodeArguments& arguments) {
  Json problems = Json::array();
  package::TrackFile file(arguments.input, [&](const std::string& text) { problems.push_back(text); });
  Json tracks = Json::array();
  for (const mxf::Track& track : file.tracks()) {
    tracks.push_back(describe_essence(track));
    if (track.is_sound_clip()) {
      tracks.back()["samples"] = track.sound()->samples;
    } else if (track.picture()) {
      tracks.back().update(
          {{"frame_rate", rate_text(track.frame_rate)}, {"frames", track.frames_from_origin()}});
    } else {
      tracks.back()["samples"] = track.first_sample(track.frames_from_origin());
    }
  }
  const Status status = guarded([&] {
    const encryption::KeySettings& keys = arguments.source.keys;
    const auto decryptor = has_keys(keys) ? package::unlock_track(file, keys) : nullptr;
    add_first_frame(file, 0, decryptor.get(), arguments, tracks.front());
    if (const uint64_t frames = file.track().frames_from_origin(); frames > 0) file.locate(frames - 1);
  });
  if (!status.ok()) problems.push_back(status.message);
  return {{"type", "track"},      {"format", "MXF"},
          {"bytes", file.size()}, {"id", uuid_text(file.track().file_id)},
          {"tracks", tracks},     {"problems", problems}};
}

Json describe_package(const DecodeArguments& arguments) {
  const package::Delivery delivery({arguments.input, arguments.source.playlist, arguments.source.bases});
  Json compositions = Json::array();
  Json problems = Json::array();
  for (const Status& failure : delivery.failures()) problems.push_back(failure.message);
  for (const package::Composition& composition : delivery.compositions()) {
    const auto note = [&](const std::string& text) {
      problems.push_back(delivery.compositions().size() > 1
                             ? concat("playlist ", uuid_text(composition.id), ": ", text)
                             : text);
    };
    compositions.push_back(describe_playlist(delivery.assets(), composition));
    const Status status = guarded([&] {
      package::Package opened(delivery.assets(), composition, note);
      add_tracks(opened, arguments, compositions.back());
    });
    if (!status.ok()) note(status.message);
  }
  return {{"type", "package"}, {"compositions", compositions}, {"problems", problems}};
}

}  // namespace j2kcuda::cli
