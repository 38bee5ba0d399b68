// Packages that are broken, or past a limit, get an error that names the cause.
#include "package/playing.h"

namespace j2kcuda::test {
namespace {

std::string repeated(const std::string& text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

std::string error_with_playlist(const std::string& playlist) {
  TestPackage film;
  film.add_track(10, picture_track(10, 3));
  film.add_track(20, sound_clip(0, 100));
  film.add_playlist(playlist);
  return first_error(film.source("video"));
}

std::string pictures_of(const std::string& resources) {
  return imf_playlist(imf_segment(sequence("MainImage", resources)));
}

TEST(BadPackages, XmlLoadsNothingElse) {
  const TemporaryFile secret(text_bytes("classified"), "secret");
  const std::string playlist = dcp_playlist(reel(reel_asset("MainPicture", 10, 0, 1)), 1, "&a;");
  for (const std::string& type :
       {concat("[<!ENTITY a SYSTEM \"file://", secret.path(), "\">]"),
        concat("SYSTEM \"", secret.path(), "\""), std::string("[<!ENTITY a \"b\">]")})
    EXPECT_THAT(error_with_playlist(concat("<!DOCTYPE CompositionPlaylist ", type, ">", playlist)),
                HasSubstr("1.xml: it has a DOCTYPE"));
}

TEST(BadPackages, EachLimitHasItsMessage) {
  const std::string one = resource(10, 0, 1);
  std::string attributes;
  for (int i = 0; i < 129; ++i) attributes += concat(" a", i, "=''");
  const std::pair<std::string, const char*> cases[] = {
      {pictures_of(one) + std::string(16 << 20, ' '), "more than 16777216 bytes"},
      {dcp_playlist(repeated("<a>", 63) + repeated("</a>", 63)), "nested more than 64"},
      {dcp_playlist(repeated("<a/>", 500000)), "500000 elements"},
      {dcp_playlist(concat("<a", attributes, "/>")), "128 attributes"},
      {pictures_of(repeated(one, 20001)), "20000 resources"},
      {pictures_of(resource(10, 0, 1, 1000001)), "RepeatCount is above"},
      {pictures_of(repeated(resource(10, 0, 3, 1000000), 45)), "134217728 frames"},
      {dcp_playlist(repeated(reel(""), 5001)), "5000 reels"},
  };
  for (const auto& [playlist, cause] : cases) EXPECT_THAT(error_with_playlist(playlist), HasSubstr(cause));
}

TEST(BadPackages, EachFaultOfAPlaylistHasItsMessage) {
  const std::string good = pictures_of(resource(10, 0, 1));
  const std::pair<std::string, std::string> cases[] = {
      {good.substr(0, good.size() - 30), "1.xml: it is"},
      {"", "1.xml does not start as XML must"},
      {dcp_playlist("", 1, "A & B"), "not well-formed XML at line 1"},
      {dcp_playlist(""), "no picture and no sound"},
      {pictures_of(resource(10, 2, 2)), "needs 4 frames of asset " + uuid_of(asset_id(10))},
      {pictures_of(resource(20, 0, 1)), "holds sound"},
      {pictures_of(resource(10, 0, 1, 1, tag("EntryPoint", -1))),
       "segment 1: its EntryPoint is not a whole number"},
      {pictures_of(resource(10, 0, 1, 1, tag("SourceDuration", 2))), "up to edit unit 2 of only 1"},
      {pictures_of(resource(10, 0, 1, 1, tag("EditRate", "24 0"))), "EditRate"},
      {pictures_of(resource(10, 0, 1, 1, tag("EditRate", "24 1"))),
       "24 frames a second, and the composition 25"},
  };
  for (const auto& [playlist, cause] : cases) EXPECT_THAT(error_with_playlist(playlist), HasSubstr(cause));
}

TEST(BadPackages, SoundWithFramesOfNoSampleIsRefused) {
  TestPackage film;
  film.add_track(20, {.rate = {192000, 1}, .sound = std::vector(24, Blob(6))});
  film.add_playlist(dcp_playlist(reel(reel_asset("MainSound", 20, 0, 1))));
  EXPECT_THAT(first_error(film.source("audio_0")), HasSubstr("edit rate is above its sample rate"));
}

TEST(BadPackages, NoPathLeavesThePackage) {
  for (const std::string path : {"../outside.mxf", "a/../../outside.mxf", "%2e%2e/outside.mxf",
                                 "file:///../outside.mxf", "..\\outside.mxf", "link.mxf", "/"}) {
    TestPackage film;
    const std::string outside = film.write_beside("outside.mxf", picture_track(10, 1, 10).write());
    std::filesystem::create_symlink(outside, film.path("link.mxf"));
    film.list(10, path == "/" ? outside : path);
    film.add_playlist(pictures_of(resource(10, 0, 1)));
    EXPECT_THAT(first_error(film.source("video")), HasSubstr("out of its package")) << path;
  }
}

TEST(BadPackages, PathsAndTextMayBeWrittenInSeveralWays) {
  for (const char* path : {"a b%.mxf", "a%20b%25.mxf", "file:///a%20b%25.mxf", "\n  ./a b%.mxf\n"}) {
    TestPackage film;
    write_file(film.path("a b%.mxf"), picture_track(10, 1, 10).write());
    film.list(10, path);
    std::string wide = "\xFF\xFE";
    for (const char letter :
         "<?xml version='1.0' encoding='UTF-16'?>\r\n<!-- made by hand -->" + pictures_of(resource(10, 0, 1)))
      wide += {letter, '\0'};
    film.add_playlist(wide);
    EXPECT_THAT(play(film.source("video")).numbers(), ElementsAre(10)) << path;
  }
}

TEST(BadPackages, MissingAndCutFilesAreNamedBeforeAnythingPlays) {
  const ThreeReels film;
  std::filesystem::copy_file(film.path("10.mxf"), film.path("11.mxf"),
                             std::filesystem::copy_options::overwrite_existing);
  EXPECT_THAT(play(film.source("video")).warnings,
              ElementsAre(HasSubstr("11.mxf: its own id is " + uuid_of(asset_id(10)))));
  std::filesystem::resize_file(film.path("22.mxf"), 20000);
  EXPECT_THAT(first_error(film.source("video")), HasSubstr("22.mxf: it is cut short"));
  for (const char* name : {"12.mxf", "21.mxf"}) std::filesystem::remove(film.path(name));
  EXPECT_THAT(first_error(film.source("video")),
              testing::AllOf(HasSubstr("2 assets are missing"), HasSubstr("12.mxf"), HasSubstr("21.mxf")));
  EXPECT_THAT(first_error("j2kpackagesrc location=" + film.path("10.mxf")),
              HasSubstr("neither a folder nor"));
  std::filesystem::remove(film.path("ASSETMAP.xml"));
  EXPECT_THAT(first_error(film.source("video")), HasSubstr("is no package"));
}

}  // namespace
}  // namespace j2kcuda::test
