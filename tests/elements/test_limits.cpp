// What a hostile file can cost the command and the elements, and what it can make them print.
#include <j2kcuda/transcoder.h>

#include "ingest/helpers.h"
#include "runtime/limits.h"
#include "support/claims.h"

namespace j2kcuda::test {
namespace {

// Threads' stacks count too, so they are made small.
void expect_refusal_within_100_mb(const std::string& command, const std::string& reason) {
  std::istringstream words("timeout 60 prlimit --data=100000000 --stack=262144 " + command);
  const Outcome outcome = run_program({std::istream_iterator<std::string>(words), {}});
  EXPECT_EQ(outcome.exit_status, 1) << command;
  EXPECT_THAT(outcome.output + outcome.errors, HasSubstr(reason)) << command;
}

void expect_cheap_transcoding_refusal(const TemporaryFile& file, const char* caps,
                                      const std::string& reason) {
  expect_refusal_within_100_mb(
      concat("j2kcuda transcode --backend cpu ", file.path(), " ", file.path(), ".jhc"), reason);
  EXPECT_THAT(first_error(concat(file.source(), " ! ", caps, " ! j2kcudatranscode")), HasSubstr(reason));
}

TEST(HostileFiles, AnExcessiveClaimIsRefusedInLittleMemory) {
  for (const Claim& claim : kExcessiveClaims) {
    const TemporaryFile file(claim.write(), "claim.j2c");
    expect_refusal_within_100_mb("j2kcuda info " + file.path(), claim.name);
    expect_refusal_within_100_mb(
        concat("j2kcuda decode --backend cpu ", file.path(), " ", file.path(), ".pgx"), claim.name);
    EXPECT_THAT(first_error(file.source() + " ! j2kframeparse ! j2kcudadec"), HasSubstr(claim.name));
    expect_cheap_transcoding_refusal(file, "image/x-jpc", claim.name);
  }
}

TEST(HostileFiles, AHugeJpegIsRefusedInLittleMemory) {
  constexpr uint32_t kFrameHeader = 0xFFC0;
  const Blob source = Sample(make_canvas(8, 8, 3, 8)).bytes;
  const Compressed picture{source, {.format = Format::kJpeg}};
  Blob jpeg = Transcoder({.backend = Backend::kCpu}).transcode({&picture, 1}).front().bytes;
  write_number(jpeg, find_marker(jpeg, kFrameHeader) + 5, 4, 65000U << 16 | 65000);
  expect_cheap_transcoding_refusal(TemporaryFile(jpeg, "huge.jpg"), "image/jpeg", "max-pixels");
}

TEST(HostileFiles, APngTooSmallForItsPixelsIsRefusedInLittleMemory) {
  constexpr uint32_t kHeaderChecksum = 0xF958CCC7;
  const TemporaryFile file(join({text_bytes("\x89PNG\r\n\x1A\n"),
                                 big_endian(13, 4),
                                 text_bytes("IHDR"),
                                 big_endian(16384, 4),
                                 big_endian(16384, 4),
                                 {16, 6, 0, 0, 0},
                                 big_endian(kHeaderChecksum, 4),
                                 big_endian(99, 4),
                                 text_bytes("IDAT"),
                                 Blob(99)}),
                           "huge.png");
  expect_refusal_within_100_mb(concat("j2kcuda encode --backend cpu ", file.path(), " ", file.path(), ".jph"),
                               "too small to hold 16384x16384");
}

TEST(HostileFiles, AFileOverTheLimitIsNotRead) {
  const TemporaryFile file(Claim().write(), "sparse.j2c");
  std::filesystem::resize_file(file.path(), limits::kMaxFrameBytes + 1);
  expect_refusal_within_100_mb("j2kcuda info " + file.path(), "larger than");
}

TEST(HostileFiles, AFramesStripesCountTogether) {
  for (const Claim& stripe :
       {Claim{.name = "max-pixels", .side = 1 << 12},
        Claim{.name = "too many code-blocks", .side = 64, .layers = 65535, .precinct_log2 = 5}}) {
    Harness harness("backend=cpu", "video/x-raw", "image/x-jpc-striped,num-stripes=300");
    for (int i = 0; i < 300; ++i) harness.push_at(stripe.write(), 0);
    EXPECT_THAT(harness.finish(), IsEmpty());
    EXPECT_THAT(harness.warnings(), ElementsAre(HasSubstr(stripe.name)));
  }
}

TEST(HostileFiles, CommentsArePrintedEscaped) {
  const Blob comment = segment(kCom, join({{0, 1}, text_bytes("title\x1B]0;x\a\r"), {0}}));
  const TemporaryFile file(add_to_tile_header(Sample(make_canvas(8, 8, 1, 8)).bytes, comment), "comment.j2c");
  EXPECT_THAT(run_program({"j2kcuda", "info", file.path()}).output,
              HasSubstr(R"(comment       title\x1B]0;x\x07\x0D\x00)"));
}

TEST(HostileFiles, NamesArePrintedEscaped) {
  const std::string name =
      "\x1B[2J\n\xC2\x9B\xFF\xE2\x80\xAE"
      "caf\xC3\xA9.j2c";
  const std::string shown = R"(\x1B[2J\x0A\xC2\x9B\xFF\xE2\x80\xAE)"
                            "caf\xC3\xA9.j2c";
  const Blob whole = Sample(make_canvas(32, 32, 1, 8)).bytes;
  const TemporaryFile cut(slice(whole, 0, whole.size() - 9), name);
  const std::string folder = std::filesystem::path(cut.path()).parent_path();
  const TemporaryFolder results;
  for (const std::vector<std::string>& command : std::initializer_list<std::vector<std::string>>{
           {"j2kcuda", "check", cut.path(), "--profile", "imf"},
           {"j2kcuda", "decode", cut.path(), results / "out.pgx"},
           {"j2kcuda", "transcode", folder, results / "out"},
           {"j2kcuda", "encode", cut.path(), results / "out.jph"},
           {"j2kcuda", "info", cut.path() + "-absent"},
           {"j2kcuda", "info", cut.path(), cut.path()},
       }) {
    const Outcome outcome = run_program(command);
    EXPECT_THAT(outcome.output + outcome.errors,
                testing::AllOf(HasSubstr(shown), testing::Not(HasSubstr("\x1B"))))
        << command[1];
  }
}

}  // namespace
}  // namespace j2kcuda::test
