// The j2kcuda command, which must be on the search path.
#include "elements/pipeline.h"
#include "support/conformance.h"

namespace j2kcuda::test {
namespace {

class Command : public testing::Test {
 protected:
  Outcome run(const std::string& verb, const Blob& input, std::vector<std::string> arguments) {
    write_file(folder / "in.j2c", input);
    arguments.insert(arguments.begin(), {"j2kcuda", verb, folder / "in.j2c"});
    return run_program(arguments);
  }

  Image read_components(int count) {
    Image image;
    for (int c = 0; c < count; ++c) image.push_back(read_pgx(folder / ("out_" + std::to_string(c) + ".pgx")));
    return image;
  }

  TemporaryFolder folder;
  const Sample sample{
      {{0, 0, 90, 70}, {{12, true}, {5, false, 2, 1}}}, Content::kScene, {.layer_ratios = {20, 0}}};
};

TEST_F(Command, InfoDescribesThePicture) {
  const Outcome outcome = run("info", sample.bytes, {});
  EXPECT_EQ(outcome.exit_status, 0);
  for (const char* fact : {"90x70", "5/3", "LRCP", "32x32"}) EXPECT_THAT(outcome.output, HasSubstr(fact));
}

TEST_F(Command, DecodeWritesEachComponentAsCoded) {
  const Outcome outcome = run("decode", sample.bytes, {folder / "out.pgx"});
  EXPECT_EQ(outcome.exit_status, 0);
  EXPECT_EQ(outcome.errors.find("CPU") != std::string::npos, gpu_problem(0).has_value());
  const Image image = read_components(2);
  EXPECT_EQ(peak_error(image, sample.image), 0);
  EXPECT_TRUE(image[0].is_signed);
  EXPECT_EQ(image[1].depth, 5);
}

TEST_F(Command, DecodesLess) {
  EXPECT_EQ(run("decode", sample.bytes,
                {folder / "out.pgx", "--reduce", "1", "--max-layers", "1", "--crop-x", "8", "--crop-y", "4",
                 "--crop-width", "40", "--crop-height", "20"})
                .exit_status,
            0);
  const Image half = oracle_decode(sample.bytes, 1, 1);
  EXPECT_EQ(peak_error(read_components(2), {crop(half[0], {4, 2, 24, 12}), crop(half[1], {2, 2, 12, 12})}),
            0);
}

TEST_F(Command, WritesSrgbAsPgxAndPng) {
  NEED_DATA("conformance");
  const ConformanceCase palette = conformance_cases().back();
  ASSERT_TRUE(palette.in_srgb);
  EXPECT_EQ(run("decode", palette.bytes(), {folder / "out.pgx", "--srgb"}).exit_status, 0);
  const Image image = read_components(3);
  EXPECT_EQ(palette.grade(image), "");

  EXPECT_EQ(run("decode", palette.bytes(), {folder / "out.png"}).exit_status, 0);
  GstHarness* reader = gst_harness_new("pngdec");
  gst_harness_set_src_caps_str(reader, "image/png");
  const Mini<GstBuffer> frame(
      gst_harness_push_and_pull(reader, make_buffer(read_file(folder / "out.png")).release()));
  EXPECT_EQ(
      peak_error(read_frame(frame.get(), Mini<GstCaps>(gst_pad_get_current_caps(reader->sinkpad)).get()),
                 image),
      0);
  gst_harness_teardown(reader);
}

TEST_F(Command, CheckListsEachBrokenRule) {
  const Outcome broken = run("check", sample.bytes, {"--profile", "dci-2k"});
  EXPECT_EQ(broken.exit_status, 4);
  for (const char* rule : {"3 components", "12 bits", "TLM", "CPRL", "Rsiz", "1 layer"})
    EXPECT_THAT(broken.output, HasSubstr(rule));
  ASSERT_EQ(run_launch("videotestsrc num-buffers=1 ! video/x-raw,format=RGB ! j2kcudaenc profile=imf ! "
                       "filesink location=" +
                       folder / "imf.j2c")
                .exit_status,
            0);
  EXPECT_EQ(run("check", read_file(folder / "imf.j2c"), {"--profile", "imf", "--framerate", "60000/1001"})
                .exit_status,
            0);
  EXPECT_THAT(run("check", read_file(folder / "imf.j2c"), {"--profile", "imf", "--framerate", "1000"}).output,
              HasSubstr("level 1 allows"));
}

TEST_F(Command, ItsExitStatusSaysWhatWentWrong) {
  const auto expect = [](const Outcome& outcome, int status, const char* text) {
    EXPECT_EQ(outcome.exit_status, status);
    EXPECT_THAT(outcome.errors, HasSubstr(text));
  };
  expect(run("decode", Blob(99), {folder / "out.pgx"}), 1, "JPEG 2000");
  expect(run("decode", sample.bytes, {"/dev/null/out.pgx"}), 1, "cannot write");
  expect(run("decode", sample.bytes, {folder / "out.pgx", "--backend", "cuda", "--cuda-device-id", "999"}), 1,
         "CUDA");
  expect(run("decode", sample.bytes, {folder / "out.pgx", "--backend", "abacus"}), 2, "--backend");
  expect(run("decode", slice(sample.bytes, 0, sample.bytes.size() - 30), {folder / "out.pgx"}), 3, "damaged");
  EXPECT_EQ(read_components(2)[0].width, 90);
}

}  // namespace
}  // namespace j2kcuda::test
