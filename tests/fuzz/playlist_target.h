// The readers of playlists and asset maps, and the timelines that are made of a playlist.
#pragma once

#include "formats/package/asset_map.h"
#include "formats/package/timeline.h"
#include "fuzz/checks.h"
#include "package/contents.h"

namespace j2kcuda::fuzz::playlist_target {

inline void walk(const package::Timeline& timeline) {
  for (const uint64_t first : {uint64_t{0}, timeline.length() / 3, timeline.length() - 1}) {
    uint64_t unit = first;
    for (int pieces = 0; pieces < 20 && unit < timeline.length(); ++pieces) {
      const package::Piece piece = timeline.piece_at(unit);
      require(piece.start <= unit && unit < piece.end() && piece.end() <= timeline.length(),
              "a piece holds its unit");
      require(pieces == 0 || piece.start == unit, "pieces follow each other");
      require(timeline.piece_at(piece.end() - 1).start == piece.start, "backwards, the pieces are the same");
      unit = piece.end();
    }
  }
}

inline void play(const package::Composition& composition) {
  const mxf::Track picture{.frame_rate = {24}};
  const mxf::Track sound{.frame_rate = {30000, 1001}, .essence = mxf::Sound{48000, 2, 3}};
  gst::make_tags(composition);
  gst::make_contents(composition);
  require(gst::timecode_of(composition, composition.frames - 1) || composition.rate.value() < 1,
          "a frame has a timecode");
  if (const auto pictures = package::Timeline::of_pictures(
          composition, [&](const package::Uuid&) -> auto& { return picture; }, check_message)) {
    require(pictures->length() == composition.frames, "the pictures fill the composition");
    walk(*pictures);
  }
  for (size_t track = 0; track < composition.sound_tracks; ++track) {
    if (const auto samples = package::Timeline::of_sound(
            composition, track, [&](const package::Uuid&) -> auto& { return sound; }, check_message))
      walk(*samples);
  }
}

// These messages may quote the document, so they need not be ASCII.
inline bool run(Bytes bytes) {
  const CheckedSource source(bytes);
  const std::string root = package::xml_root_name(source);
  guarded([&] {
    const package::XmlDocument document = package::read_xml(source);
    require(document.name == root, "a glance finds the same root");
    if (root == package::kPlaylistRoot) return play(package::read_playlist(document));
    for (const package::MappedAsset& asset : package::read_asset_list(document))
      require(("/package" / asset.path).lexically_normal().string().starts_with("/package"),
              "a path stays in its package");
  });
  return true;
}

}  // namespace j2kcuda::fuzz::playlist_target
