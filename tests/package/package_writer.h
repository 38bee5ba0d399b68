// Writes the little of a DCP or IMF package that a player reads: an asset map, playlists and tracks.
#pragma once

#include "ingest/mxf_writer.h"
#include "runtime/error.h"
#include "support/files.h"

namespace j2kcuda::test {

inline Blob asset_id(int number) { return join({Blob(12, 0xA5), big_endian(number, 4)}); }

inline std::string hex_of(const Blob& bytes) {
  std::string text;
  for (const uint8_t byte : bytes) text += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
  return text;
}

inline std::string uuid_of(const Blob& id) {
  std::string text = hex_of(id);
  for (const size_t place : {20, 16, 12, 8}) text.insert(place, 1, '-');
  return text;
}

template <class... Parts>
std::string tag(const std::string& name, const Parts&... parts) {
  return concat("<", name, ">", parts..., "</", name, ">");
}

inline std::string id_tag(const std::string& name, int number) {
  return tag(name, "urn:uuid:", uuid_of(asset_id(number)));
}

// `kind` is MainPicture, MainSound and so on.
inline std::string reel_asset(const std::string& kind, int asset, int entry, int duration,
                              const std::string& more = "") {
  return tag(kind, id_tag("Id", asset), tag("EditRate", "25 1"), tag("IntrinsicDuration", entry + duration),
             tag("EntryPoint", entry), tag("Duration", duration), more);
}

inline std::string reel(const std::string& assets) { return tag("Reel", tag("AssetList", assets)); }

inline std::string dcp_playlist(const std::string& reels, int id = 1, const std::string& title = "A Film") {
  return concat(R"(<CompositionPlaylist xmlns="http://www.smpte-ra.org/schemas/429-7/2006/CPL">)",
                id_tag("Id", id), tag("ContentTitleText", title), tag("ReelList", reels),
                "</CompositionPlaylist>");
}

inline std::string resource(int asset, uint64_t entry, uint64_t duration, uint64_t repeats = 1,
                            const std::string& more = "") {
  return tag("Resource", more, tag("IntrinsicDuration", entry + duration), tag("EntryPoint", entry),
             tag("SourceDuration", duration), tag("RepeatCount", repeats), id_tag("TrackFileId", asset));
}

inline std::string samples_of(int asset, uint64_t entry, uint64_t duration, uint64_t repeats = 1) {
  return resource(asset, entry, duration, repeats, tag("EditRate", "48000 1"));
}

// `kind` is MainImage, MainAudio and so on.
inline std::string sequence(const std::string& kind, const std::string& resources, int track = 0) {
  return tag(concat("c:", kind, "Sequence"), id_tag("TrackId", 500 + track), tag("ResourceList", resources));
}

inline std::string imf_segment(const std::string& sequences) {
  return tag("Segment", tag("SequenceList", sequences));
}

inline std::string imf_playlist(const std::string& segments,
                                const std::string& head = tag("EditRate", "25 1")) {
  return concat(R"(<CompositionPlaylist xmlns="http://www.smpte-ra.org/schemas/2067-3/2016" )",
                R"(xmlns:c="http://www.smpte-ra.org/schemas/2067-2/2016">)", id_tag("Id", 1),
                tag("ContentTitle", "A Film"), head, tag("SegmentList", segments), "</CompositionPlaylist>");
}

inline std::string mapped_asset(int asset, const std::string& path, size_t bytes) {
  return tag("Asset", id_tag("Id", asset),
             tag("ChunkList", tag("Chunk", tag("Path", path), tag("Length", bytes))));
}

inline std::string asset_map(const std::string& assets) {
  return concat(R"(<AssetMap xmlns="http://www.smpte-ra.org/schemas/429-9/2007/AM">)",
                tag("AssetList", assets), "</AssetMap>");
}

// Asset N is the file N.mxf, and playlist N is N.xml.
class PackageWriter {
 public:
  explicit PackageWriter(std::filesystem::path folder) : folder_(std::move(folder)) {
    create_directories(folder_);
  }

  void add_track(int asset, MxfFile file) {
    file.id = asset_id(asset);
    add_file(asset, concat(asset, ".mxf"), file.write());
  }

  void add_file(int asset, const std::string& name, const Blob& bytes) {
    write_file(folder_ / name, bytes);
    list(asset, name, bytes.size());
  }

  void list(int asset, const std::string& path, size_t bytes = 0) {
    assets_ += mapped_asset(asset, path, bytes);
  }

  // Also writes the asset map.
  void add_playlist(const std::string& playlist, int id = 1) {
    add_file(id, concat(id, ".xml"), text_bytes(playlist));
    write_file(folder_ / "ASSETMAP.xml", text_bytes(asset_map(assets_)));
  }

  [[nodiscard]] std::string path(const std::string& name = "") const {
    return name.empty() ? folder_ : folder_ / name;
  }

 private:
  std::filesystem::path folder_;
  std::string assets_;
};

}  // namespace j2kcuda::test
