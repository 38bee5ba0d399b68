#include "formats/package/writing/documents.h"

#include "formats/package/packing_list.h"
#include "formats/package/playlist.h"
#include "formats/package/writing/xml_tree.h"

namespace j2kcuda::package {
namespace {

constexpr const char* kCreator = "j2kcuda " J2KCUDA_VERSION;

std::string new_urn() { return urn_text(mxf::random_uuid()); }
std::string rate_pair(const Rational& rate) { return concat(rate.numerator, " ", rate.denominator); }

XmlTree cinema_playlist(const PackageSettings& settings, const Contents& contents, const Uuid& id) {
  const std::string& title = settings.naming.title;
  const mxf::Picture& picture = contents.format.picture;
  const Rational& rate = contents.format.rate;
  XmlTree tree(kPlaylistRoot, "http://www.smpte-ra.org/schemas/429-7/2006/CPL");
  const XmlNode root = tree.root();
  root.with("Id", urn_text(id)).with("AnnotationText", title).with("IssueDate", date_now());
  root.with("Issuer", settings.issuer).with("Creator", kCreator).with("ContentTitleText", title);
  root.with("ContentKind", settings.kind)
      .add("ContentVersion")
      .with("Id", new_urn())
      .with("LabelText", title);
  root.add("RatingList");
  const XmlNode reels = root.add("ReelList");
  uint64_t start = 0;
  for (const WrittenFile& file : contents.pictures) {
    const XmlNode assets = reels.add("Reel").with("Id", new_urn()).add("AssetList");
    const auto describe = [&](const XmlNode& asset, const WrittenFile& each, uint64_t entry) {
      // The children of a stereoscopic picture are in the playlist's namespace.
      for (const auto& [name, text] : {std::pair{"Id", urn_text(each.track.id)},
                                       {"EditRate", rate_pair(rate)},
                                       {"IntrinsicDuration", concat(each.track.duration)},
                                       {"EntryPoint", concat(entry)},
                                       {"Duration", concat(file.track.duration)},
                                       {"Hash", each.digest.hash}})
        asset.add(name, text, "http://www.smpte-ra.org/schemas/429-7/2006/CPL");
    };
    const auto add_picture = [&](const XmlNode& asset, int eyes) {
      describe(asset, file, 0);
      for (const auto& [name, ratio] :
           {std::pair{"FrameRate", Rational{eyes * rate.numerator, rate.denominator}},
            {"ScreenAspectRatio", Rational{picture.width, picture.height}}})
        asset.add(name, rate_pair(ratio), "http://www.smpte-ra.org/schemas/429-7/2006/CPL");
    };
    // The schema wants extensions after the sound.
    if (!picture.is_stereoscopic) add_picture(assets.add("MainPicture"), 1);
    describe(assets.add("MainSound"), contents.sounds.at(0), start);
    if (picture.is_stereoscopic)
      add_picture(assets.add("MainStereoscopicPicture", "",
                             "http://www.smpte-ra.org/schemas/429-10/2008/Main-Stereo-Picture-CPL"),
                  2);
    start += file.track.duration;
  }
  return tree;
}

XmlTree imf_playlist(const PackageSettings& settings, const Contents& contents, const Uuid& id) {
  constexpr const char* kOwnSpace = "http://www.smpte-ra.org/schemas/2067-3/2016";
  constexpr const char* kCoreSpace = "http://www.smpte-ra.org/ns/2067-2/2020";
  const mxf::PictureFormat& format = contents.format;
  XmlTree tree(kPlaylistRoot, kOwnSpace);
  const XmlNode root = tree.root();
  root.with("Id", urn_text(id)).with("Annotation", settings.naming.title).with("IssueDate", date_now());
  root.with("Issuer", settings.issuer).with("Creator", kCreator).with("ContentTitle", settings.naming.title);
  const XmlNode descriptors = root.with("ContentKind", settings.kind).add("EssenceDescriptorList");
  root.add("CompositionTimecode")
      .with("TimecodeDropFrame", format.start.drops_frames ? "true" : "false")
      .with("TimecodeRate", std::lround(format.rate.value()))
      .with("TimecodeStartAddress", mxf::timecode_text(format.start, format.rate));
  const XmlNode extensions = root.with("EditRate", rate_pair(format.rate)).add("ExtensionProperties");
  extensions.add("ApplicationIdentification", "http://www.smpte-ra.org/ns/2067-21/2021", kCoreSpace);
  if (const std::optional<mxf::LightLevel>& level = format.picture.light_level) {
    for (const auto& [name, value] : {std::pair{"MaxCLL", level->content}, {"MaxFALL", level->frame_average}})
      extensions.add(name, concat(value), "http://www.smpte-ra.org/ns/2067-21/2020");
  }
  const XmlNode sequences = root.add("SegmentList").add("Segment").with("Id", new_urn()).add("SequenceList");
  const auto add_sequence = [&](const char* name) {
    const XmlNode sequence = sequences.add(name, "", kCoreSpace);
    sequence.add("Id", new_urn(), kOwnSpace);
    sequence.add("TrackId", new_urn(), kOwnSpace);
    return sequence.add("ResourceList", "", kOwnSpace);
  };
  std::map<Uuid, std::string> encodings;
  const auto add_resource = [&](const XmlNode& list, const WrittenFile& file, uint64_t duration,
                                uint64_t entry = 0, uint64_t repeats = 1) {
    const auto [known, is_new] = encodings.try_emplace(file.track.id, new_urn());
    const std::string& encoding = known->second;
    if (is_new)
      descriptors.add("EssenceDescriptor").with("Id", encoding).add_descriptor(file.track.descriptors);
    const XmlNode resource = list.add("Resource");
    resource.set_schema_type("TrackFileResourceType");
    resource.with("Id", new_urn()).with("EditRate", rate_pair(file.track.edit_rate));
    resource.with("IntrinsicDuration", file.track.duration)
        .with("EntryPoint", entry)
        .with("SourceDuration", duration);
    if (repeats > 1) resource.with("RepeatCount", repeats);
    resource.with("SourceEncoding", encoding).with("TrackFileId", urn_text(file.track.id));
    resource.with("Hash", file.digest.hash).add_hash_algorithm();
  };
  const XmlNode pictures = add_sequence("MainImageSequence");
  uint64_t frames = contents.repeats;
  for (const WrittenFile& file : contents.pictures) {
    add_resource(pictures, file, file.track.duration);
    frames += file.track.duration;
  }
  if (const WrittenFile& last = contents.pictures.back(); contents.repeats > 0)
    add_resource(pictures, last, 1, last.track.duration - 1, contents.repeats);
  for (const WrittenFile& file : contents.sounds)
    add_resource(add_sequence("MainAudioSequence"), file,
                 mxf::rescale(frames, format.rate, file.track.edit_rate));
  return tree;
}

XmlTree packing_list_of(const PackageSettings& settings, std::span<const WrittenFile> files, const Uuid& id) {
  const bool is_imf = settings.application == mxf::Application::kImf;
  XmlTree tree(kPackingListRoot, is_imf ? "http://www.smpte-ra.org/schemas/2067-2/2016/PKL"
                                        : "http://www.smpte-ra.org/schemas/429-8/2007/PKL");
  const XmlNode root = tree.root();
  root.with("Id", urn_text(id)).with("AnnotationText", settings.naming.title).with("IssueDate", date_now());
  const XmlNode list = root.with("Issuer", settings.issuer).with("Creator", kCreator).add("AssetList");
  for (const WrittenFile& file : files) {
    const XmlNode asset = list.add("Asset");
    asset.with("Id", urn_text(file.track.id)).with("Hash", file.digest.hash).with("Size", file.digest.size);
    asset.with("Type", file.name.ends_with(".mxf") ? "application/mxf" : "text/xml")
        .with("OriginalFileName", file.name);
    if (is_imf) asset.add_hash_algorithm();
  }
  return tree;
}

// The last file is the packing list.
XmlTree asset_map_of(const PackageSettings& settings, std::span<const WrittenFile> files, const char* space) {
  XmlTree tree("AssetMap", space);
  const XmlNode root = tree.root();
  root.with("Id", new_urn()).with("AnnotationText", settings.naming.title).with("Creator", kCreator);
  root.with("VolumeCount", 1).with("IssueDate", date_now()).with("Issuer", settings.issuer);
  const XmlNode list = root.add("AssetList");
  for (const WrittenFile& file : files) {
    const XmlNode asset = list.add("Asset");
    asset.with("Id", urn_text(file.track.id));
    if (&file == &files.back()) asset.with("PackingList", "true");
    const XmlNode chunk = asset.add("ChunkList").add("Chunk");
    chunk.with("Path", file.name).with("VolumeIndex", 1).with("Offset", 0).with("Length", file.digest.size);
  }
  return tree;
}

}  // namespace

void write_documents(const PackageSettings& settings, const Contents& contents,
                     const std::function<std::filesystem::path(const std::string&)>& name_file) {
  constexpr const char* kMapSpace = "http://www.smpte-ra.org/schemas/429-9/2007/AM";
  const bool is_dcp = settings.application == mxf::Application::kDcp;
  std::vector<WrittenFile> files = contents.pictures;
  files.insert(files.end(), contents.sounds.begin(), contents.sounds.end());
  const auto save = [&](const char* prefix, const Uuid& id, const XmlTree& tree) {
    const std::string name = concat(prefix, uuid_text(id), ".xml");
    const std::filesystem::path path = name_file(name);
    tree.save(path);
    files.push_back({name, {id}, digest_of(path)});
  };
  const Uuid playlist = mxf::random_uuid();
  save("CPL_", playlist, (is_dcp ? cinema_playlist : imf_playlist)(settings, contents, playlist));
  const Uuid list = mxf::random_uuid();
  save("PKL_", list, packing_list_of(settings, files, list));
  if (is_dcp) {
    const XmlTree index("VolumeIndex", kMapSpace);
    index.root().with("Index", 1);
    index.save(name_file("VOLINDEX.xml"));
  }
  asset_map_of(settings, files, kMapSpace).save(name_file("ASSETMAP.xml"));
}

}  // namespace j2kcuda::package
