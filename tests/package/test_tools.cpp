// The command and the scripts, on tracks and packages.
#include <nlohmann/json.hpp>

#include "package/encrypting.h"
#include "package/playing.h"

namespace j2kcuda::test {
namespace {

nlohmann::json description_of(const std::string& path, int status = 0) {
  const Outcome outcome = run_program({"j2kcuda", "info", "--json", path});
  EXPECT_EQ(outcome.exit_status, status) << outcome.errors;
  return nlohmann::json::parse(outcome.output);
}

TEST(PackageTools, InfoDescribesAnyInput) {
  ThreeReels film;
  film.add_playlist(dcp_playlist(reel(reel_asset("MainPicture", 99, 0, 1)), 2, "\"Quotes\" \\ &#x202E;"), 2);
  nlohmann::json package = description_of(film.path(), 3);
  EXPECT_EQ(package["compositions"][0]["frames"], 9);
  EXPECT_EQ(package["compositions"][0]["segments"][2]["picture"][0]["entry_point"], 1);
  EXPECT_EQ(package["compositions"][0]["tracks"][1]["samples"], 9 * kSamplesPerFrame);
  EXPECT_EQ(package["compositions"][1]["title"], "\"Quotes\" \\ \xE2\x80\xAE");
  EXPECT_THAT(package["problems"][0].get<std::string>(), HasSubstr(uuid_of(asset_id(99))));
  EXPECT_THAT(run_program({"j2kcuda", "info", film.path()}).output,
              testing::AllOf(HasSubstr("9 frames at 25/1"), HasSubstr("\\xE2\\x80\\xAE")));
  nlohmann::json track = description_of(film.path("10.mxf"));
  EXPECT_EQ(track["tracks"][0]["frames"], 6);
  EXPECT_EQ(track["tracks"][0]["first_frame"]["width"], 16);
  EXPECT_EQ(description_of(film.write_beside("a.j2c", numbered_frame(1)))["components"][0]["depth"], 8);
}

TEST(PackageTools, DecodeTakesAFrameOfAPackageOrAnEncryptedTrack) {
  const ThreeReels film;
  const ContentKey key(1);
  const std::string track = film.write_beside("t.mxf", encrypted(picture_track(50, 3), key).write());
  const std::string keys = "--key-file=" + film.write_beside("keys", text_bytes(key.line()));
  const TemporaryFolder folder;
  const auto decode = [&](const std::string& input, const std::string& option,
                          const std::string& other = "--backend=cpu") {
    const Outcome outcome = run_program({"j2kcuda", "decode", input, folder / "f.pgx", option, other});
    return outcome.exit_status == 0 ? concat(read_pgx(folder / "f_0.pgx").samples[0]) : outcome.errors;
  };
  EXPECT_EQ(decode(film.path(), "--frame=7"), "31");
  EXPECT_THAT(decode(film.path(), "--frame=9"), HasSubstr("from 0 to 8"));
  EXPECT_THAT(decode(film.path(), "--reduce=0"), HasSubstr("--frame"));
  EXPECT_EQ(decode(track, "--frame=2", keys), "52");
  EXPECT_THAT(decode(track, "--frame=2"), HasSubstr(uuid_of(key.id)));
}

TEST(PackageTools, DecodeWeavesFields) {
  const InterlacedSample frame(make_canvas(48, 65, 1, 8));
  const TemporaryFolder folder;
  for (const MxfFile& file : {MxfFile{.wrapping = 3, .pictures = {{frame.top, frame.bottom}}},
                              MxfFile{.wrapping = 4, .pictures = {{join({frame.top, frame.bottom})}}}}) {
    ASSERT_EQ(
        run_program({"j2kcuda", "decode", TemporaryFile(file.write()).path(), folder / "f.pgx"}).exit_status,
        0);
    EXPECT_EQ(read_pgx(folder / "f_0.pgx").samples, frame.image[0].samples);
  }
}

TEST(PackageTools, TheScriptsTakeAPackageAndItsKeys) {
  TestPackage film;
  const ContentKey key(1);
  film.add_track(10, encrypted(picture_track(10, 3, 10), key));
  film.add_playlist(
      dcp_playlist(reel(reel_asset("MainPicture", 10, 1, 2) + reel_asset("MainSubtitle", 30, 0, 2))));
  const std::string keys = film.write_beside("my \"keys\" ! x\\y", text_bytes(key.line()));
  const TemporaryFolder folder;
  const auto run = [&](const char* script, std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {source_path("pipelines") / script, "--key-file", keys});
    const Outcome outcome = run_program(arguments);
    EXPECT_EQ(outcome.exit_status, 0) << outcome.errors;
    return outcome.output;
  };
  run("dcp-transcode", {film.path(), folder / "package"});
  run("dcp-transcode", {film.path("10.mxf"), folder / "track"});
  EXPECT_EQ(read_file(folder / "package/000001.jph"), read_file(folder / "track/000002.jph"));
  // Its frames are decrypted and decoded, but they are far too small for a DCP.
  const Outcome report =
      run_program({source_path("pipelines/quality-report"), "--key-file", keys, film.path("1.xml")});
  EXPECT_EQ(report.exit_status, 1);
  EXPECT_THAT(report.output, HasSubstr("a DCP's picture must be"));
  EXPECT_THAT(report.output, testing::Not(HasSubstr("frames are not checked")));
  EXPECT_THAT(run("black-and-frozen", {film.path()}), HasSubstr("2 frames"));
}

TEST(PackageTools, TheScreenerHasSound) {
  NEED_FFMPEG();
  J2K_NEED("x264", gst_registry_check_feature_version(gst_registry_get(), "x264enc", 1, 0, 0),
           "x264enc is not installed");
  const ThreeReels film;
  const TemporaryFolder folder;
  const Outcome outcome =
      run_program({source_path("pipelines/track-to-screener"), film.path(), folder / "s.mp4", "64x36"});
  ASSERT_EQ(outcome.exit_status, 0) << outcome.errors;
  EXPECT_EQ(ffprobe(folder / "s.mp4", "nb_read_packets"), "9");
  EXPECT_THAT(run_program({"ffprobe", folder / "s.mp4"}).errors,
              testing::ContainsRegex("Audio: aac.*48000 Hz, stereo"));
  EXPECT_THAT(
      run_program({source_path("pipelines/track-to-screener"), film.path("20.mxf"), folder / "t.mp4"}).errors,
      HasSubstr("has no JPEG 2000 picture"));

  // The script starts two pipelines, and a pipe can be read only once.
  const ContentKey key(1);
  const Outcome piped = run_program({"bash", "-c", R"("$0" "$1" "$2" 64x36 --key-file <(echo "$3"))",
                                     source_path("pipelines/track-to-screener"),
                                     film.write_beside("e.mxf", encrypted(picture_track(1, 2), key).write()),
                                     folder / "e.mp4", key.line()});
  EXPECT_EQ(piped.exit_status, 0) << piped.errors;
}

}  // namespace
}  // namespace j2kcuda::test
