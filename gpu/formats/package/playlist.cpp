#include "formats/package/playlist.h"

#include <numeric>

#include "formats/package/context.h"
#include "formats/package/packing_list.h"

namespace j2kcuda::package {
namespace {

// More samples than a composition of the most frames has.
constexpr uint64_t kMaxUnits = uint64_t{1} << 42;

std::optional<uint64_t> read_count(const XmlElement& parent, std::string_view child) {
  const XmlElement* element = parent.find(child);
  if (element == nullptr) return std::nullopt;
  const std::string& text = element->text;
  uint64_t count = 0;
  const auto [end, error] =
      std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size() || count > kMaxUnits)
    fail(StatusCode::kInvalid, "its ", child, " is not a whole number from 0 to ", kMaxUnits, ": ",
         quoted_text(text));
  return count;
}

Rational read_rate(const XmlElement& parent, std::optional<Rational> inherited = {}) {
  if (inherited && parent.find("EditRate") == nullptr) return *inherited;
  std::istringstream in(parent["EditRate"].text);
  Rational rate{0, 0};
  in >> rate.numerator >> rate.denominator;
  if (!in || rate.denominator <= 0 || std::max(rate.numerator, rate.denominator) > INT32_MAX / 2 ||
      rate.value() < mxf::kLowestFrameRate)
    fail(StatusCode::kInvalid, "its EditRate cannot be used: ", quoted_text(parent["EditRate"].text));
  const int64_t divisor = std::gcd(rate.numerator, rate.denominator);
  return {rate.numerator / divisor, rate.denominator / divisor};
}

// Two numbers, or one.
double read_ratio(const XmlElement& element) {
  std::istringstream in(element.text);
  double dividend = 0;
  double divisor = 0;
  in >> dividend >> divisor;
  return divisor > 0 ? dividend / divisor : dividend;
}

std::optional<mxf::LightLevel> read_light_level(const XmlElement& extensions) {
  mxf::LightLevel level;
  for (const XmlElement& each : extensions.children) {
    if (each.name == "MaxCLL" || each.name == "MaxFALL")
      std::from_chars(each.text.data(), each.text.data() + each.text.size(),
                      each.name == "MaxCLL" ? level.content : level.frame_average);
  }
  return level.content > 0 ? std::optional(level) : std::nullopt;
}

// All but its file.
Resource read_stretch(const XmlElement& element, std::string_view duration,
                      std::optional<Rational> rate = {}) {
  Resource resource{{}, read_rate(element, rate), read_count(element, "EntryPoint").value_or(0)};
  const std::optional<uint64_t> whole = read_count(element, "IntrinsicDuration");
  if (!whole) fail(StatusCode::kInvalid, "its ", element.name, " has no IntrinsicDuration");
  resource.duration = read_count(element, duration).value_or(*whole - std::min(*whole, resource.entry));
  if (resource.entry + resource.duration > *whole) {
    fail(StatusCode::kInvalid, "its ", element.name, " plays up to edit unit ",
         resource.entry + resource.duration, " of only ", *whole);
  }
  resource.repeats = read_count(element, "RepeatCount").value_or(1);
  if (resource.repeats > kMaxRepeats) fail(StatusCode::kTooLarge, "its RepeatCount is above ", kMaxRepeats);
  resource.intrinsic_duration = *whole;
  resource.hash = hash_in(element);
  resource.is_encrypted = element.find("KeyId") != nullptr;
  return resource;
}

// What a track that is not played is called in a warning.
std::string kind_of_track(const std::string& name) {
  const auto has = [&](std::initializer_list<const char*> parts) {
    return std::ranges::any_of(parts, [&](const char* part) { return name.find(part) != std::string::npos; });
  };
  if (has({"Subtitle", "Caption", "Text", "Commentary", "Karaoke", "ForcedNarrative"})) return "subtitles";
  return has({"AuxData", "IAB", "ADM"}) ? "immersive sound" : "data tracks";
}

class PlaylistReader {
 public:
  explicit PlaylistReader(const XmlDocument& playlist) {
    if (playlist.name != kPlaylistRoot) fail(StatusCode::kInvalid, "it is no composition playlist");
    const auto is_under = [&](const char* part) {
      return playlist.root_namespace.find(part) != std::string::npos;
    };
    const bool is_imf = is_under("/2067-3/");
    if (!is_imf && !is_under("/429-7/") && !is_under("PROTO-ASDCP-CPL"))
      fail(StatusCode::kUnsupported,
           "its namespace is neither a DCP's nor IMF's: ", quoted_text(playlist.root_namespace));
    composition.standard = is_imf                ? Standard::kImf
                           : is_under("/429-7/") ? Standard::kSmpte
                                                 : Standard::kInterop;
    composition.id = read_uuid(playlist, "Id");
    composition.title = playlist[is_imf ? "ContentTitle" : "ContentTitleText"].text;
    composition.kind = playlist["ContentKind"].text;
    if (is_imf) {
      composition.rate = read_rate(playlist);
      read_timecode(playlist["CompositionTimecode"]);
      composition.light_level = read_light_level(playlist["ExtensionProperties"]);
    }
    const std::vector<XmlElement>& segments = playlist[is_imf ? "SegmentList" : "ReelList"].children;
    if (segments.size() > kMaxSegments)
      fail(StatusCode::kTooLarge, "it has more than ", kMaxSegments, " ", composition.segment_word(), "s");
    for (const XmlElement& element : segments) {
      composition.segments.push_back(
          {element[is_imf ? "Annotation" : "AnnotationText"].text, composition.frames});
      in_context(concat(composition.segment_word(), " ", composition.segments.size()), [&] {
        is_imf ? read_segment(element) : read_reel(element);
        measure_segment();
      });
    }
    if (composition.frames == 0) fail(StatusCode::kInvalid, "it plays no picture and no sound");
    std::erase_if(composition.markers,
                  [&](const Marker& marker) { return marker.frame > composition.frames; });
    std::ranges::stable_sort(composition.markers, {}, &Marker::frame);
  }

  Composition composition;

 private:
  Segment& segment() { return composition.segments.back(); }

  void add(Resource resource, const Uuid& file, std::vector<Resource>& sequence) {
    if (++resources_ > kMaxResources)
      fail(StatusCode::kTooLarge, "the playlist has more than ", kMaxResources, " resources");
    if (resource.duration > kMaxUnits / std::max<uint64_t>(resource.repeats, 1))
      fail(StatusCode::kTooLarge, "a resource plays more than ", kMaxUnits, " edit units");
    resource.file = file;
    if (resource.duration > 0 && resource.repeats > 0) sequence.push_back(resource);
  }

  static void note_file(const XmlElement& element, std::string_view id, std::vector<Resource>& files) {
    if (const std::optional<Uuid> file = parse_uuid(element[id].text))
      files.push_back({.file = *file, .hash = hash_in(element)});
  }

  std::vector<Resource>& sound_sequence(const Uuid& track_id) {
    const size_t track = sound_tracks_.try_emplace(track_id, sound_tracks_.size()).first->second;
    if (track == kMaxSoundTracks)
      fail(StatusCode::kTooLarge, "it has more than ", kMaxSoundTracks, " sound tracks");
    composition.sound_tracks = sound_tracks_.size();
    return segment().sounds[track];
  }

  // Returns the frame at which the element ends.
  uint64_t read_markers(const XmlElement& element, const XmlElement& list, const Resource& stretch,
                        uint64_t start) {
    const auto frames = [&](uint64_t units) {
      return std::min(rescale(units, stretch.rate, composition.rate), mxf::kMaxFrames);
    };
    for (const XmlElement& marker : list.children) {
      if (marker.name != "Marker") continue;
      if (composition.markers.size() == kMaxMarkers)
        fail(StatusCode::kTooLarge, "the playlist has more than ", kMaxMarkers, " markers");
      const uint64_t offset = read_count(marker, "Offset").value_or(0);
      const char* annotation = &list == &element ? "Annotation" : "AnnotationText";
      if (offset >= stretch.entry)
        composition.markers.push_back(
            {marker["Label"].text, marker[annotation].text, start + frames(offset - stretch.entry)});
    }
    return start + frames(stretch.duration * stretch.repeats);
  }

  void read_reel(const XmlElement& reel) {
    const XmlElement& assets = reel["AssetList"];
    for (const XmlElement& asset : assets.children) {
      const bool is_picture = asset.name == "MainPicture" || asset.name == "MainStereoscopicPicture";
      if (is_picture || asset.name == "MainSound") {
        std::vector<Resource>& sequence = is_picture ? segment().pictures : sound_sequence({});
        if (!sequence.empty())
          fail(StatusCode::kInvalid, "it has more than one ", is_picture ? "picture" : "sound");
        Resource resource = read_stretch(asset, "Duration");
        resource.is_stereoscopic = asset.name == "MainStereoscopicPicture";
        resource.frame_rate = read_ratio(asset["FrameRate"]);
        resource.aspect = read_ratio(asset["ScreenAspectRatio"]);
        add(resource, read_uuid(asset, "Id"), sequence);
        if (composition.frames == 0 && (is_picture || composition.rate.numerator == 0))
          composition.rate = resource.rate;
      } else if (asset.name != "MainMarkers" && asset.name != "CompositionMetadataAsset") {
        composition.unplayed.insert(kind_of_track(asset.name));
        note_file(asset, "Id", composition.other_files);
      }
    }
    if (const XmlElement* markers = assets.find("MainMarkers");
        markers != nullptr && composition.rate.numerator > 0) {
      read_markers(
          *markers, (*markers)["MarkerList"],
          {{}, read_rate(*markers, composition.rate), read_count(*markers, "EntryPoint").value_or(0)},
          segment().start);
    }
  }

  void read_segment(const XmlElement& element) {
    for (const XmlElement& sequence : element["SequenceList"].children) {
      const std::vector<XmlElement>& resources = sequence["ResourceList"].children;
      const auto stretch = [&](const XmlElement& resource) {
        return read_stretch(resource, "SourceDuration", composition.rate);
      };
      if (sequence.name == "MainImageSequence") {
        if (!segment().pictures.empty()) fail(StatusCode::kInvalid, "it has more than one MainImageSequence");
        for (const XmlElement& resource : resources) read_image(resource, stretch(resource));
      } else if (sequence.name == "MainAudioSequence") {
        std::vector<Resource>& sound = sound_sequence(read_uuid(sequence, "TrackId"));
        for (const XmlElement& resource : resources)
          add(stretch(resource), read_uuid(resource, "TrackFileId"), sound);
      } else if (sequence.name == "MarkerSequence") {
        uint64_t start = segment().start;
        for (const XmlElement& resource : resources)
          start = read_markers(resource, resource, stretch(resource), start);
      } else {
        composition.unplayed.insert(kind_of_track(sequence.name));
        for (const XmlElement& resource : resources)
          note_file(resource, "TrackFileId", composition.other_files);
      }
    }
  }

  // A stereoscopic resource is a stretch of two others.
  void read_image(const XmlElement& element, Resource resource) {
    const auto left = std::ranges::find(element.children, "LeftEye", &XmlElement::name);
    if (left != element.children.end()) {
      resource.entry += read_count(*left, "EntryPoint").value_or(0);
      resource.intrinsic_duration = read_count(*left, "IntrinsicDuration").value_or(0);
      resource.hash = hash_in(*left);
      composition.unplayed.insert(kRightEyeKind);
      const auto right = std::ranges::find(element.children, "RightEye", &XmlElement::name);
      if (right != element.children.end()) note_file(*right, "TrackFileId", composition.right_eyes);
    }
    add(resource, read_uuid(left != element.children.end() ? *left : element, "TrackFileId"),
        segment().pictures);
  }

  // A segment lasts as long as its picture, or else as its longest sound.
  void measure_segment() {
    const auto frames_of = [&](const std::vector<Resource>& sequence) {
      double frames = 0;
      for (const Resource& resource : sequence)
        frames += static_cast<double>(resource.duration * resource.repeats) *
                  (composition.rate.value() / resource.rate.value());
      return static_cast<uint64_t>(std::ceil(std::clamp<double>(frames - 1e-6, 0, mxf::kMaxFrames)));
    };
    for (const Resource& picture : segment().pictures) {
      if (picture.rate != composition.rate)
        fail(StatusCode::kUnsupported, "its picture has ", picture.rate.value(),
             " frames a second, and the composition ", composition.rate.value());
    }
    segment().frames = frames_of(segment().pictures);
    for (const auto& [track, sequence] : segment().sounds) {
      if (segment().pictures.empty()) segment().frames = std::max(segment().frames, frames_of(sequence));
    }
    composition.frames += segment().frames;
    if (composition.frames >= mxf::kMaxFrames)
      fail(StatusCode::kTooLarge, "the composition has ", mxf::kMaxFrames, " frames or more");
  }

  void read_timecode(const XmlElement& element) {
    if (element.children.empty()) return;
    const std::string& address = element["TimecodeStartAddress"].text;
    const uint64_t rate = read_count(element, "TimecodeRate").value_or(0);
    Timecode& start = composition.start;
    std::istringstream in(address);
    char separator = 0;
    in >> start.hours >> separator >> start.minutes >> separator >> start.seconds >> separator >>
        start.frames;
    if (!in || start.hours > 23 || start.minutes > 59 || start.seconds > 59 || start.frames >= rate)
      fail(StatusCode::kInvalid, "its timecode at ", rate, " frames a second cannot start at ",
           quoted_text(address));
    start.frames = static_cast<uint32_t>(
        start.frames * static_cast<uint64_t>(std::llround(composition.rate.value())) / rate);
    start.drops_frames =
        element["TimecodeDropFrame"].text == "true" || element["TimecodeDropFrame"].text == "1";
  }

  size_t resources_ = 0;
  std::map<Uuid, size_t> sound_tracks_;
};

}  // namespace

Composition read_playlist(const XmlDocument& playlist) {
  return std::move(PlaylistReader(playlist).composition);
}

}  // namespace j2kcuda::package
