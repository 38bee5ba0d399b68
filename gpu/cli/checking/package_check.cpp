#include "cli/checking/package_check.h"

#include <utility>

#include "cli/checking/track_check.h"
#include "formats/package/package.h"
#include "formats/package/packing_list.h"

namespace j2kcuda::cli {
namespace {

using package::Uuid;

class DeliveryCheck {
 public:
  DeliveryCheck(const CheckArguments& arguments, const Options& options)
      : arguments_(arguments), options_(options) {}

  Report run() {
    const std::filesystem::path& input = arguments_.input;
    std::error_code error;
    const std::filesystem::path place = std::filesystem::canonical(input, error);
    if (error) fail(StatusCode::kBadArgument, "cannot be read: ", error.message());
    report_.title = place.filename();
    report_.standard = package::names_package(input) ? "Package" : "MXF track";
    package::names_package(input) ? survey_package() : survey_track(place);
    check_files();
    for (const auto& [id, item] : items_) compare_with_lists(item, file_of(item));
    if (delivery_) {
      for (const package::Composition& composition : delivery_->compositions())
        check_composition(composition);
    }
    gather_findings();
    return std::move(report_);
  }

 private:
  // A file that is there.
  struct Item {
    package::MappedAsset asset;
    size_t place = 0;  // Among the report's files.
    bool is_played = false;
    bool is_in_playlist = false;
    std::vector<package::Digest> packed;  // From each list that names it.
  };

  void add_fault(const char* kind, const std::string& file, const std::string& text) {
    report_.findings.push_back({.kind = kind, .text = text, .file = file});
  }
  void attempt(const char* kind, const std::function<void()>& work) {
    if (const Status status = guarded(work); !status.ok()) add_fault(kind, "", status.message);
  }
  FileReport& file_of(const Item& item) { return report_.files[item.place]; }

  // Null if it is missing, which is reported once.
  Item* enter(const Uuid& id, const package::MappedAsset* asset) {
    if (const auto known = items_.find(id); known != items_.end()) return &known->second;
    if (std::error_code ignored; asset != nullptr && std::filesystem::is_regular_file(asset->path, ignored)) {
      const std::filesystem::path below = asset->path.lexically_relative(arguments_.input);
      report_.files.push_back(
          {below.empty() || *below.begin() == ".." || below == "." ? asset->path.filename() : below});
      return &items_.try_emplace(id, Item{*asset, report_.files.size() - 1}).first->second;
    }
    if (missing_.insert(id).second) {
      add_fault(
          "missing", asset != nullptr ? asset->path.filename() : "",
          concat("asset ", package::uuid_text(id), " is missing",
                 asset != nullptr ? "" : "; if another package holds it, name that with --base-packages"));
    }
    return nullptr;
  }

  void survey_track(const std::filesystem::path& place) {
    if (std::error_code ignored; !std::filesystem::is_regular_file(place, ignored))
      fail(StatusCode::kBadArgument, "a track must be a regular file");
    const package::MappedAsset track{.path = place};
    Item& item = *enter({}, &track);
    item.is_played = true;
    item.packed = package::promised_digests(place);
  }

  void survey_package() {
    const SourceArguments& source = arguments_.source;
    const Status opening = guarded(
        [&] { delivery_.emplace(package::Location{arguments_.input, source.playlist, source.bases}); });
    // That is the user's mistake, such as a playlist that it does not have.
    if (opening.code == StatusCode::kBadArgument) fail(opening.code, opening.message);
    if (!opening.ok()) return add_fault("document", "", opening.message);
    const package::AssetMap& map = delivery_->assets();
    for (const Status& failure : delivery_->failures()) add_fault("document", "", failure.message);
    const package::Composition& first = delivery_->compositions().front();
    if (!first.title.empty()) report_.title = first.title;
    report_.standard =
        std::array{"Interop DCP", "SMPTE DCP", "IMF package"}.at(static_cast<size_t>(first.standard));
    application_ =
        first.standard == package::Standard::kImf ? mxf::Application::kImf : mxf::Application::kDcp;
    for (const package::Composition& composition : delivery_->compositions()) {
      const auto enter_used = [&](const package::Resource& resource, bool is_played) {
        Item* item = enter(resource.file, map.find(resource.file));
        if (item == nullptr) return;
        item->is_in_playlist = true;
        item->is_played |= is_played;
      };
      for_each_resource(composition, [&](const package::Resource& resource) { enter_used(resource, true); });
      for (const package::Resource& eye : composition.right_eyes) enter_used(eye, true);
      for (const package::Resource& other : composition.other_files) enter_used(other, false);
    }
    for (const package::MappedAsset& asset : map.own()) enter(asset.id, &asset);
    attempt("document", [&] {
      for (const package::PackedAsset& packed : package::read_packing_lists(map)) {
        if (Item* item = enter(packed.id, map.find(packed.id))) item->packed.push_back(packed.digest);
      }
      for (const std::filesystem::path& base : source.bases) {
        for (const package::PackedAsset& packed :
             package::read_packing_lists(package::AssetMap(std::array{base}))) {
          const auto item = items_.find(packed.id);
          if (item != items_.end() && item->second.packed.empty())
            item->second.packed.push_back(packed.digest);
        }
      }
      for (const auto& [id, item] : items_) {
        if (item.packed.empty() &&
            (item.is_in_playlist || package::xml_root_of(item.asset.path) == package::kPlaylistRoot))
          file_of(item).add_fault("hash", "no packing list names it");
      }
    });
  }

  template <class Visit>
  static void for_each_resource(const package::Composition& composition, Visit visit) {
    for (const package::Segment& segment : composition.segments) {
      std::ranges::for_each(segment.pictures, visit);
      for (const auto& [track, resources] : segment.sounds) std::ranges::for_each(resources, visit);
    }
  }

  // Key files may be pipes, so they are read once.
  const encryption::Keys& keys_for(const Uuid& needed) {
    const std::lock_guard lock(mutex_);
    if (!keys_ && key_failure_.ok())
      key_failure_ = guarded([&] { keys_.emplace(encryption::load_keys(arguments_.source.keys, needed)); });
    if (!keys_) fail(key_failure_.code, key_failure_.message);
    return *keys_;
  }

  // Each file keeps a thread busy with reading, and another with hashing.
  void check_files() {
    constexpr size_t kThumbnails = 60;  // Shared by the files that are played, of which half are sound.
    const size_t played =
        std::ranges::count_if(items_, [](const auto& entry) { return entry.second.is_played; });
    const TrackRules rules{
        application_, arguments_.profile,
        arguments_.html.empty() ? 0 : std::clamp<size_t>(kThumbnails / std::max<size_t>(played, 1), 1, 6)};
    std::vector<std::future<void>> work;
    {
      WorkerPool pool(std::clamp(available_cores() / 2, 1, 6));
      for (const auto& entry : items_) {
        work.push_back(run_on(pool, [&, &item = entry.second] {
          check_file(
              item.asset.path, item.is_played, rules,
              [this](const Uuid& id) -> const encryption::Keys& { return keys_for(id); }, options_,
              file_of(item));
        }));
      }
    }
    for (std::future<void>& each : work) each.get();
  }

  void compare_with_lists(const Item& item, FileReport& file) const {
    if (file.hash.empty()) return;
    for (const package::Digest& packed : item.packed) {
      if (packed.size != file.bytes)
        file.add_fault("size",
                       concat("it has ", file.bytes, " bytes, and the packing list says ", packed.size));
      if (packed.hash != file.hash)
        file.add_fault("hash", concat("its hash is ", file.hash, ", and the packing list says ",
                                      package::quoted_text(packed.hash)));
    }
    if (item.asset.stated_bytes != 0 && item.asset.stated_bytes != file.bytes)
      file.add_fault(
          "size", concat("it has ", file.bytes, " bytes, and the asset map says ", item.asset.stated_bytes));
    if (delivery_ && file.id && file.id != item.asset.id)
      file.add_fault("descriptor", concat("its own id is ", package::uuid_text(*file.id),
                                          ", and the playlist asks for ", package::uuid_text(item.asset.id)));
  }

  static void compare_picture_with_playlist(const package::Resource& resource, const PictureMeasures& picture,
                                            FileReport& file) {
    if (picture.is_stereoscopic != resource.is_stereoscopic)
      file.add_fault("descriptor", resource.is_stereoscopic ? "it has one eye, and the playlist says two"
                                                            : "it has two eyes, and the playlist says one");
    const double rate = file.rate.value() * (picture.is_stereoscopic ? 2 : 1);
    if (resource.frame_rate > 0 && std::abs(resource.frame_rate - rate) > 0.001)
      file.add_fault("descriptor",
                     concat("it has ", rate, " pictures a second, and the playlist's FrameRate is ",
                            resource.frame_rate));
    // Some writers give the shape of what lies within black borders.
    const double aspect = 1.0 * picture.width / std::max(picture.height, 1);
    if (resource.aspect > 0 && std::abs(resource.aspect - aspect) > 0.03 &&
        std::ranges::count(file.findings, "aspect", &Finding::kind) == 0)
      file.findings.push_back({false, "aspect",
                               concat("it is ", picture.width, "x", picture.height,
                                      ", and the playlist's ScreenAspectRatio is ", resource.aspect)});
  }

  void compare_with_playlist(const package::Resource& resource) {
    const auto item = items_.find(resource.file);
    if (item == items_.end()) return;
    FileReport& file = file_of(item->second);
    if (!resource.hash.empty() && !file.hash.empty() && resource.hash != file.hash &&
        std::ranges::count(item->second.packed, resource.hash, &package::Digest::hash) == 0)
      file.add_fault("hash", concat("its hash is ", file.hash, ", and the playlist says ",
                                    package::quoted_text(resource.hash)));
    if (resource.duration == 0) return;
    const bool is_dcp = application_ == mxf::Application::kDcp;
    // A frame that cannot be decrypted has no samples to count.
    const uint64_t stored = is_dcp || file.picture ? file.frames
                            : file.sound ? mxf::rescale(file.samples, {file.sound->rate}, resource.rate)
                                         : 0;
    if (stored != 0 && resource.intrinsic_duration != 0 && stored != resource.intrinsic_duration)
      file.add_fault("duration", concat("it lasts ", stored, " edit units, and the playlist says ",
                                        resource.intrinsic_duration));
    if (is_dcp && file.sound && file.rate != resource.rate)
      file.add_fault("descriptor", concat("it is wrapped at ", file.rate.value(),
                                          " frames a second, and the playlist says ", resource.rate.value()));
    if (file.picture) compare_picture_with_playlist(resource, *file.picture, file);
  }

  void check_composition(const package::Composition& composition) {
    bool is_whole = true;
    for_each_resource(composition, [&](const package::Resource& resource) {
      is_whole &= items_.contains(resource.file) && file_of(items_.at(resource.file)).id;
      compare_with_playlist(resource);
    });
    for (const auto* files : {&composition.right_eyes, &composition.other_files}) {
      for (const package::Resource& resource : *files) compare_with_playlist(resource);
    }
    for (size_t i = 0; i < composition.segments.size() && application_ == mxf::Application::kDcp; ++i) {
      if (static_cast<double>(composition.segments[i].frames) < composition.rate.value())
        add_fault("duration", "", concat("reel ", i + 1, " lasts less than a second"));
    }
    for (const std::string& what : composition.unplayed) {
      if (what != package::kRightEyeKind)
        report_.findings.push_back(
            {false, "unchecked", "of its " + what + " only the sizes and hashes are checked"});
    }
    if (!is_whole) return;
    attempt("duration", [&] {
      const package::Package opened(delivery_->assets(), composition, [&](const std::string& text) {
        // These are a player's warnings. What follows ", so" says how it plays on, which check does not.
        if (text.find("its own id") == std::string::npos)
          add_fault("duration", "", text.substr(0, text.find(", so ")));
      });
    });
  }

  // Where a playlist first shows that frame, or else the file's own timecode.
  [[nodiscard]] std::string timecode_in(const Uuid& id, const FileReport& file, uint64_t frame) const {
    std::string in_file = mxf::timecode_text({file.start.frames + frame, file.start.drops_frames}, file.rate);
    if (!delivery_) return in_file;
    for (const package::Composition& composition : delivery_->compositions()) {
      for (const package::Segment& segment : composition.segments) {
        std::vector<const std::vector<package::Resource>*> sequences{&segment.pictures};
        for (const auto& [track, resources] : segment.sounds) sequences.push_back(&resources);
        for (const auto* sequence : sequences) {
          uint64_t start = segment.start;
          for (const package::Resource& resource : *sequence) {
            const uint64_t unit = file.picture ? frame : mxf::rescale(frame, file.rate, resource.rate);
            if (resource.file == id && unit - resource.entry < resource.duration)
              return timecode_of(start + mxf::rescale(unit - resource.entry, resource.rate, composition.rate),
                                 composition.rate, composition.start);
            start += mxf::rescale(resource.duration * resource.repeats, resource.rate, composition.rate);
          }
        }
      }
    }
    return in_file + " of the file";
  }

  void gather_findings() {
    std::map<size_t, Uuid> in_order;
    for (const auto& [id, item] : items_) in_order[item.place] = id;
    for (const auto& [place, id] : in_order) {
      FileReport& file = report_.files[place];
      for (Finding& finding : std::exchange(file.findings, {})) {
        finding.file = file.name;
        if (finding.frame) finding.timecode = timecode_in(id, file, *finding.frame);
        report_.findings.push_back(std::move(finding));
      }
      if (!file.picture) continue;
      for (Thumbnail& thumbnail : file.picture->thumbnails)
        thumbnail.timecode = timecode_in(id, file, thumbnail.frame);
    }
    std::ranges::stable_partition(report_.findings, &Finding::is_fault);
  }

  const CheckArguments& arguments_;
  const Options options_;
  Report report_;
  std::optional<package::Delivery> delivery_;
  std::optional<mxf::Application> application_;
  std::map<Uuid, Item> items_;
  std::set<Uuid> missing_;
  std::mutex mutex_;  // For the keys.
  std::optional<encryption::Keys> keys_;
  Status key_failure_;
};

}  // namespace

Report check_delivery(const CheckArguments& arguments, const Options& options) {
  return DeliveryCheck(arguments, options).run();
}

}  // namespace j2kcuda::cli
