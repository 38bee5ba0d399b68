#include "formats/package/package.h"

#include "formats/mxf/sound.h"
#include "formats/package/context.h"

namespace j2kcuda::package {
namespace {

// What a composition asks of a file.
struct Use {
  Uuid id;
  Resource furthest;
  bool is_encrypted = false;
  const MappedAsset* mapped = nullptr;
  mxf::Track track;
  Status status;
  std::vector<std::string> warnings;
};

std::vector<Use> uses_of(const Composition& composition) {
  std::vector<Use> uses;
  std::map<Uuid, size_t> places;
  const auto add = [&](const std::vector<Resource>& sequence) {
    for (const Resource& resource : sequence) {
      const auto [place, is_new] = places.try_emplace(resource.file, uses.size());
      Use& use = is_new ? uses.emplace_back(Use{resource.file, resource}) : uses[place->second];
      if (resource.entry + resource.duration > use.furthest.entry + use.furthest.duration)
        use.furthest = resource;
      use.is_encrypted |= resource.is_encrypted;
    }
  };
  for (const Segment& segment : composition.segments) {
    add(segment.pictures);
    for (const auto& [track, sequence] : segment.sounds) add(sequence);
  }
  return uses;
}

void find_files(const AssetMap& map, std::span<Use> uses) {
  constexpr size_t kMostNamed = 50;
  std::string missing;
  size_t count = 0;
  bool needs_base = false;
  for (Use& use : uses) {
    use.mapped = map.find(use.id);
    std::error_code ignored;
    if (use.mapped != nullptr && std::filesystem::is_regular_file(use.mapped->path, ignored)) continue;
    needs_base |= use.mapped == nullptr;
    if (++count > kMostNamed) continue;
    missing += concat(count > 1 ? ", " : "", uuid_text(use.id),
                      use.mapped != nullptr ? " (" + use.mapped->path.filename().string() + ")" : "");
  }
  if (count == 0) return;
  fail(StatusCode::kInvalid, count, count > 1 ? " assets are" : " asset is", " missing: ", missing,
       count > kMostNamed ? " and more" : "",
       needs_base ? "; if it is a version file or a supplemental package, name its original in base-packages"
                  : "");
}

void look_into(Use& use) {
  if (use.mapped->is_split) fail(StatusCode::kUnsupported, "the asset map splits it into several chunks");
  // The reader gives its warnings again when the file is played.
  TrackFile file(use.mapped->path, [](const std::string&) {});
  const mxf::Track& track = use.track = file.track();
  const Resource& last = use.furthest;
  if (const uint64_t stated = use.mapped->stated_bytes; stated == 0 || file.size() < stated) {
    const uint64_t end = last.entry + last.duration;
    const uint64_t frame =
        track.picture() ? end - 1
                        : track.frame_with_sample(
                              std::max<uint64_t>(rescale(end, last.rate, {track.sound()->rate}), 1) - 1);
    // The timeline has the error for a playlist that asks for more than the header promises.
    if ((track.frames == 0 || frame + track.origin < track.frames) &&
        !guarded([&] { file.locate(frame); }).ok())
      fail(StatusCode::kInvalid, "it is cut short, at ", file.size(), " bytes");
  }
  if (track.file_id != use.id)
    use.warnings.push_back(concat("its own id is ", uuid_text(track.file_id), ", but the playlist asks for ",
                                  uuid_text(use.id)));
  if (use.is_encrypted && !track.encryption)
    use.warnings.emplace_back("it is in the clear, but the playlist gives it a key");
  if (track.picture() && track.frame_rate != last.rate)
    use.warnings.push_back(concat("it has ", track.frame_rate.value(),
                                  " frames a second, and is played at the playlist's ", last.rate.value()));
}

// A damaged frame looks as if the key were wrong, so a few are tried.
std::shared_ptr<const encryption::Decryptor> try_keys(TrackFile& file, const encryption::Keys& keys) {
  constexpr uint64_t kTriedFrames = 3;
  if (!file.track().encryption) return nullptr;
  auto decryptor = std::make_shared<encryption::Decryptor>(file.track(), keys);
  Status verdict;
  for (uint64_t frame = 0; frame < kTriedFrames; ++frame) {
    const Status status = guarded([&] {
      for (const mxf::Element& part : file.locate(frame)) decryptor->try_key(file.bytes_of(part));
    });
    if (status.code == encryption::kWrongKey) verdict = status;
    if (decryptor->has_right_key()) return decryptor;
  }
  if (!verdict.ok()) throw Error(verdict.code, verdict.message);
  return decryptor;
}

}  // namespace

std::shared_ptr<const encryption::Decryptor> unlock_track(TrackFile& file,
                                                          const encryption::KeySettings& settings) {
  const std::optional<mxf::Encryption>& context = file.track().encryption;
  return context ? try_keys(file, encryption::load_keys(settings, context->key_id)) : nullptr;
}

Package::Package(const AssetMap& map, Composition composition, const mxf::Warn& warn)
    : composition_(std::move(composition)) {
  constexpr size_t kMostWarnings = 20;
  std::vector<Use> uses = uses_of(composition_);
  find_files(map, uses);
  // Storage may be slow to answer.
  WorkerPool(std::min(static_cast<int>(uses.size()) - 1, 4)).share(uses.size(), [&](size_t index) {
    Use& use = uses[index];
    use.status = guarded([&] { in_file(use.mapped->path, [&] { look_into(use); }); });
  });
  size_t warnings = 0;
  for (Use& use : uses) {
    if (!use.status.ok()) throw Error(use.status.code, use.status.message);
    for (const std::string& text : use.warnings) {
      if (++warnings <= kMostWarnings) warn(concat(use.mapped->path.filename().string(), ": ", text));
    }
    if (use.track.sound() && composition_.standard != Standard::kImf)
      mxf::assume_cinema_order(std::get<mxf::Sound>(use.track.essence));
    if (auto* picture = std::get_if<mxf::Picture>(&use.track.essence);
        picture != nullptr && composition_.light_level)
      picture->light_level = composition_.light_level;
    assets_.emplace(use.id, Asset{use.mapped->path, std::move(use.track)});
  }
  const TrackOfFile track_of = [this](const Uuid& id) -> const mxf::Track& { return assets_.at(id).track; };
  pictures_ = Timeline::of_pictures(composition_, track_of, warn);
  for (size_t track = 0; track < composition_.sound_tracks; ++track) {
    std::optional<Timeline> sound = Timeline::of_sound(composition_, track, track_of, warn);
    if (sound) sounds_.push_back(std::move(*sound));
  }
  if (!pictures_ && sounds_.empty()) fail(StatusCode::kInvalid, "it plays no picture and no sound");
}

void Package::unlock(const encryption::KeySettings& settings) {
  std::optional<encryption::Keys> keys;
  for (auto& [id, asset] : assets_) {
    if (!asset.track.encryption) continue;
    in_file(asset.path, [&, &asset = asset] {
      if (!keys) keys.emplace(encryption::load_keys(settings, asset.track.encryption->key_id));
      TrackFile file(asset.path, [](const std::string&) {});
      asset.decryptor = try_keys(file, *keys);
    });
  }
}

}  // namespace j2kcuda::package
