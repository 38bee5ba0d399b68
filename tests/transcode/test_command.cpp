// j2kcuda transcode and j2kcuda encode. The command must be on the search path.
#include "elements/pipeline.h"
#include "transcode/transcoding.h"

namespace j2kcuda::test {
namespace {

namespace fs = std::filesystem;

class TranscodeCommand : public testing::Test {
 protected:
  TranscodeCommand() { fs::create_directories(folder / "in/reel"); }

  Outcome run(const char* verb, const char* input, const char* output, std::vector<std::string> more = {}) {
    more.insert(more.begin(), {"j2kcuda", verb, folder / input, folder / output});
    return run_program(more);
  }
  Image decoded(const char* name) { return oracle_decode(read_file(folder / name)); }
  uint32_t brand(const char* name) { return read_boxes(read_file(folder / name)).brand; }

  std::vector<std::string> results() {
    std::vector<std::string> names;
    for (const auto& entry : fs::recursive_directory_iterator(folder / "out")) {
      if (entry.is_regular_file() && entry.path().extension() != ".j2kcuda")
        names.push_back(entry.path().lexically_relative(folder / "out"));
    }
    std::ranges::sort(names);
    return names;
  }

  TemporaryFolder folder;
  const Sample sample{make_canvas(70, 50, 3, 8)};
  const Blob file = make_file(sample.canvas, sample.bytes, enumerated_colour(16));
  const Blob jpeg = transcode(Backend::kCpu, sample.bytes, {.format = Format::kJpeg});
};

TEST_F(TranscodeCommand, AFolderGoesOnPastABadFileAndARerunSkipsWhatIsDone) {
  write_file(folder / "in/a.j2c", slice(sample.bytes, 0, 900));
  write_file(folder / "in/b.jp2", file);
  write_file(folder / "in/reel/c.J2K", sample.bytes);
  write_file(folder / "in/reel/d.jpg", jpeg);
  write_file(folder / "in/notes.txt", text_bytes("no picture"));
  const Outcome first = run("transcode", "in", "out", {"--verify", "--progress"});
  EXPECT_EQ(first.exit_status, 1);
  EXPECT_THAT(first.errors, testing::ContainsRegex("#\\] 4/4.*failed:\n.*a.j2c: .*cut short"));
  EXPECT_THAT(first.output,
              testing::ContainsRegex("3 written, 0 skipped as done, 1 failed.*the same samples"));
  EXPECT_THAT(results(), ElementsAre("b.jph", "reel/c.J2K", "reel/d.jph"));
  EXPECT_EQ(brand("out/b.jph"), box_type("jph "));
  EXPECT_EQ(peak_error(decoded("out/reel/c.J2K"), sample.image), 0);
  EXPECT_EQ(peak_error(decoded("out/reel/d.jph"), image_of(decode_jpeg_planes(jpeg))), 0);

  // As a killed run leaves it.
  fs::rename(folder / "out/b.jph", folder / "out/.b.jph.part");
  const Outcome second = run("transcode", "in", "out", {"--no-strict"});
  EXPECT_EQ(second.exit_status, 3);
  EXPECT_THAT(second.output, HasSubstr("2 written, 2 skipped as done, 0 failed"));
  EXPECT_THAT(results(), ElementsAre("a.j2c", "b.jph", "reel/c.J2K", "reel/d.jph"));

  write_file(folder / "in/b.jp2", join({file, box("xml ", text_bytes("<new/>"))}));
  EXPECT_THAT(run("transcode", "in", "out").output, HasSubstr("1 written, 2 skipped as done, 1 failed"));
  EXPECT_THAT(run("transcode", "in", "out", {"--overwrite"}).output, HasSubstr("3 written, 0 skipped"));
}

TEST_F(TranscodeCommand, APipeInAFolderHoldsUpNoOtherFile) {
  ASSERT_EQ(run_program({"mkfifo", folder / "in/a.jp2"}).exit_status, 0);
  write_file(folder / "in/b.jp2", file);
  EXPECT_THAT(run("transcode", "in", "out").errors, HasSubstr("a.jp2: it is no regular file"));
  EXPECT_THAT(results(), ElementsAre("b.jph"));
}

TEST_F(TranscodeCommand, TheExtensionGivesTheFormat) {
  write_file(folder / "in/a.j2c", sample.bytes);
  EXPECT_EQ(run("transcode", "in/a.j2c", "a.jph").exit_status, 0);
  EXPECT_EQ(run("transcode", "a.jph", "a.jp2").exit_status, 0);
  EXPECT_EQ(brand("a.jp2"), box_type("jp2 "));
  EXPECT_EQ(peak_error(decoded("a.jp2"), sample.image), 0);
  EXPECT_EQ(
      run("transcode", "in", "out", {"--extension", "jpg", "--reduce", "1", "--verify", "--min-psnr", "15"})
          .exit_status,
      0);
  EXPECT_EQ(read_jpeg_header(read_file(folder / "out/a.jpg")).shape.width, 35);
  EXPECT_EQ(run("transcode", "in/a.j2c", "b.jp2", {"--coder", "ht"}).exit_status, 2);
  EXPECT_EQ(run("transcode", "in/a.j2c", "b.txt").exit_status, 2);
  EXPECT_EQ(run("transcode", "in", "in").exit_status, 2);
}

TEST_F(TranscodeCommand, NothingIsWrittenThatFailsVerificationOrWouldShareAName) {
  write_file(folder / "in/a.jp2", file);
  const Outcome poor =
      run("transcode", "in/a.jp2", "a.jpg", {"--quality", "1", "--verify", "--min-psnr", "40"});
  EXPECT_EQ(poor.exit_status, 1);
  EXPECT_THAT(poor.errors, HasSubstr("verification failed"));
  EXPECT_FALSE(fs::exists(folder / "a.jpg"));
  write_file(folder / "in/a.jpg", jpeg);
  EXPECT_THAT(run("transcode", "in", "out").errors, HasSubstr("a.jpg: its result would have the same name"));
  EXPECT_EQ(peak_error(decoded("out/a.jph"), sample.image), 0);
}

TEST_F(TranscodeCommand, APictureTooLargeForAThreadsShareOfMemoryGoesAlone) {
  const Sample large(make_canvas(400, 300, 3, 8));
  for (const char* name : {"in/a.j2c", "in/b.j2c"}) write_file(folder / name, large.bytes);
  EXPECT_EQ(run("transcode", "in", "out", {"--max-device-memory", "4000000"}).exit_status, 0);
  EXPECT_THAT(run("transcode", "in", "out", {"--max-device-memory", "1000000", "--overwrite"}).errors,
              HasSubstr("working memory"));
}

TEST_F(TranscodeCommand, EncodeReadsPngPnmAndJpeg) {
  const Sample with_alpha(make_canvas(31, 17, 4, 16));
  write_file(folder / "rgba.j2c", with_alpha.bytes);
  ASSERT_EQ(run("decode", "rgba.j2c", "in/a.png").exit_status, 0);
  write_file(folder / "in/b.pgm", join({text_bytes("P5\n# scan\n2 1\n1023\n"), {3, 255, 0, 5}}));
  write_file(folder / "in/c.jpeg", jpeg);
  write_file(folder / "in/d.png", slice(read_file(folder / "in/a.png"), 0, 200));
  write_file(folder / "in/e.ppm", text_bytes("P6 9 9 255 abc"));
  const Outcome outcome = run("encode", "in", "out", {"--verify"});
  EXPECT_EQ(outcome.exit_status, 1);
  EXPECT_THAT(outcome.errors, testing::ContainsRegex("d.png: .*cut short.*e.ppm: .*too short"));
  EXPECT_THAT(results(), ElementsAre("a.jp2", "b.jp2", "c.jp2"));
  EXPECT_EQ(peak_error(decoded("out/a.jp2"), with_alpha.image), 0);
  EXPECT_THAT(decoded("out/b.jp2").at(0).samples, ElementsAre(1023, 5));
  EXPECT_EQ(decoded("out/b.jp2").at(0).depth, 10);
}

TEST_F(TranscodeCommand, EncodeTakesTheEncodersSettings) {
  write_file(folder / "rgb.j2c", sample.bytes);
  ASSERT_EQ(run("decode", "rgb.j2c", "a.png").exit_status, 0);
  const Outcome capped =
      run("encode", "a.png", "a.jph", {"--max-bytes", "3000", "--levels", "2", "--verify"});
  EXPECT_THAT(capped.output, HasSubstr("dB or more")) << capped.errors;
  const Blob result = read_file(folder / "a.jph");
  EXPECT_LE(result.size(), 3000U);
  EXPECT_EQ(HeaderReader().read(result).layout->main_style.levels, 2);
  EXPECT_EQ(
      run("encode", "a.png", "a.j2c", {"--profile", "dci-2k", "--framerate", "24", "--verify"}).exit_status,
      0);
  EXPECT_EQ(run_program({"j2kcuda", "check", folder / "a.j2c", "--profile", "dci-2k"}).exit_status, 0);
}

}  // namespace
}  // namespace j2kcuda::test
