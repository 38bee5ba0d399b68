// Whole pipelines on real material, and the examples in pipelines/.
#include "ingest/helpers.h"
#include "support/colour_reference.h"

namespace j2kcuda::test {
namespace {

constexpr const char* kTrack = "mxf/libdcp_test3.mxf";
constexpr const char* kFilmFrame = "wild/X_5_2K_24_235_CBR_STEM24_000.j2k";

std::string track_source() { return concat("filesrc location=", data_path(kTrack), " ! j2kmxfdemux"); }
std::string film_source() { return concat("filesrc location=", data_path(kFilmFrame), " ! image/x-jpc"); }

// As 8-bit RGB, by what the caps say. Deep RGB in CUDA memory is YCbCr on GStreamer 1.22.
Image as_rgb(GstSample* sample) {
  GstVideoInfo info;
  gst_video_info_from_caps(&info, gst_sample_get_caps(sample));
  const Image image = image_of(sample);
  const double unit = ((1 << image[0].depth) - 1) / 255.0;
  if (GST_VIDEO_INFO_IS_RGB(&info))
    return map_pixels(image, 8, [&](Triple v) { return Triple{v[0] / unit, v[1] / unit, v[2] / unit}; });
  EXPECT_EQ(info.colorimetry.range, GST_VIDEO_COLOR_RANGE_0_255);
  double red = 0;
  double blue = 0;
  gst_video_color_matrix_get_Kr_Kb(info.colorimetry.matrix, &red, &blue);
  const int middle = 1 << (image[0].depth - 1);
  return map_pixels(image, 8, [&](Triple v) {
    const double r = v[0] + 2 * (1 - red) * (v[2] - middle);
    const double b = v[0] + 2 * (1 - blue) * (v[1] - middle);
    return Triple{r / unit, (v[0] - red * r - blue * b) / (1 - red - blue) / unit, b / unit};
  });
}

class Cinema : public ElementTest {
 protected:
  static std::string decoder(const std::string& properties, const std::string& fields = "") {
    return concat(" ! j2kcudadec ", with(properties), " ! capsfilter caps=\"",
                  is_cuda() ? kCudaCaps : "video/x-raw", fields, "\"");
  }

  // The raw samples are checked against OpenJPEG's, and the colours against those samples.
  static void check(const std::string& source, const Blob& codestream, int frames) {
    const Mini<GstSample> first = Pipeline(source + decoder("", ",j2k-components=xyz")).pull();
    ASSERT_TRUE(first);
    const Image raw = image_of(first.get());
    EXPECT_LE(peak_error(raw, oracle_decode(codestream)), 1);

    Pipeline pipeline(source + decoder("") + (is_cuda() ? " ! cudadownload ! video/x-raw" : ""));
    int count = 0;
    for (Mini<GstSample> sample; (sample = pipeline.pull()); ++count) {
      if (count % 23 != 0) continue;
      // cudadownload takes no deep RGB in GStreamer 1.22, and YCbCr is made for a BT.709 screen.
      GstVideoInfo info;
      gst_video_info_from_caps(&info, gst_sample_get_caps(sample.get()));
      const bool is_rgb = GST_VIDEO_INFO_IS_RGB(&info);
      EXPECT_EQ(info.colorimetry.transfer, is_rgb ? GST_VIDEO_TRANSFER_SRGB : GST_VIDEO_TRANSFER_BT709);
      const Image expected = cinema_to_screen(raw, is_rgb ? Screen::kSrgb : Screen::kBt709, 8);
      EXPECT_LE(peak_error(as_rgb(sample.get()), expected), 1) << "frame " << count;
    }
    EXPECT_EQ(count, frames);
  }
};
INSTANTIATE_TEST_SUITE_P(, Cinema, testing::Values("cpu", "cuda"),
                         [](const auto& test) { return std::string(test.param); });

TEST_P(Cinema, ATrackPlaysInItsRightColours) {
  NEED_DATA(kTrack);
  check(track_source(), bytes_of(Pipeline(track_source()).pull().get()), 24);
}

TEST_P(Cinema, AFilmFrameShowsInItsRightColours) {
  NEED_DATA(kFilmFrame);
  check(film_source(), read_file(data_path(kFilmFrame)), 1);
}

TEST_P(Cinema, ASeekLandsOnItsFrame) {
  const TemporaryFolder folder;
  const std::string location = "location=" + folder / "clip.mj2";
  ASSERT_EQ(run_launch("videotestsrc num-buffers=48 ! video/x-raw,format=I420,framerate=24/1 ! j2kcudaenc ! "
                       "mj2mux ! filesink " +
                       location)
                .exit_status,
            0);
  Pipeline pipeline("filesrc " + location + " ! qtdemux" + decoder("max-frames-in-flight=8"));
  ASSERT_TRUE(pipeline.pull());
  for (const uint64_t first : {18, 6, 12}) {
    ASSERT_TRUE(pipeline.seek(first * GST_SECOND / 24));
    for (uint64_t frame = first; frame < first + 10; ++frame) {
      const Mini<GstSample> sample = pipeline.pull();
      ASSERT_TRUE(sample);
      EXPECT_NEAR(GST_BUFFER_PTS(gst_sample_get_buffer(sample.get())), frame * GST_SECOND / 24.0, 2);
    }
  }
}

TEST(Autoplugging, TheFirstFrameSuitsWhatIsLinkedToDecodebinLater) {
  const TemporaryFolder folder;
  write_file(folder / "in.j2c", Sample(make_ycbcr_canvas(64, 48, 8, 2, 2)).bytes);
  const Outcome outcome = run_program({"env", "GST_PLUGIN_FEATURE_RANK=j2kcudadec:MAX", "timeout", "20",
                                       "gst-launch-1.0", "-v", "filesrc", "location=" + folder / "in.j2c",
                                       "!", "decodebin", "!", "pngenc", "!", "fakesink"});
  EXPECT_EQ(outcome.exit_status, 0) << outcome.errors;
  EXPECT_THAT(outcome.output, HasSubstr("j2kcudadec"));
}

Outcome run_example(const std::string& name, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), source_path("pipelines") / name);
  return run_program(arguments);
}

Image read_png(const std::string& path) {
  const Mini<GstSample> sample =
      Pipeline("filesrc location=" + path + " ! pngdec ! videoconvert ! video/x-raw,format=RGB").pull();
  return sample ? as_rgb(sample.get()) : Image();
}

TEST(Examples, EachHasHelpAndRefusesWrongArguments) {
  for (const char* name : {"contribution-receive", "contribution-send", "dcp-thumbnails", "dcp-to-ht",
                           "dcp-to-proxy", "dcp-to-raw", "demo", "imf-to-frames", "quality-report",
                           "sequence-to-ht", "to-png", "video-to-dci"}) {
    const Outcome help = run_example(name, {"--help"});
    EXPECT_EQ(help.exit_status, 0);
    EXPECT_THAT(help.output, testing::StartsWith(concat("usage: ", name)));
    const Outcome wrong = run_example(name, {"a", "b", "c", "d", "e"});
    EXPECT_EQ(wrong.exit_status, 2);
    EXPECT_EQ(wrong.errors, help.output);
  }
}

TEST(Examples, ToPngWritesThePicture) {
  const TemporaryFolder folder;
  const Sample sample(make_canvas(70, 50, 3, 8));
  write_file(folder / "in put.j2c", sample.bytes);
  const Outcome outcome = run_example("to-png", {folder / "in put.j2c", folder / "out.png"});
  ASSERT_EQ(outcome.exit_status, 0) << outcome.errors;
  EXPECT_EQ(peak_error(read_png(folder / "out.png"), sample.image), 0);
}

TEST(Examples, SayWhatIsWrongWithTheirInput) {
  const TemporaryFolder folder;
  const Blob bytes = Sample(make_canvas(70, 50, 3, 8)).bytes;
  const auto convert = [&](const Blob& input, const char* output) {
    write_file(folder / "in", input);
    const Outcome outcome = run_example("to-png", {folder / "in", folder / output});
    EXPECT_EQ(read_file(folder / "in"), input);
    return concat(outcome.exit_status, " ", outcome.errors);
  };
  EXPECT_THAT(convert(slice(bytes, 0, bytes.size() / 2), "out.png"),
              testing::MatchesRegex("3 .*cut short.*"));
  EXPECT_THAT(convert(text_bytes("hello"), "out.png"), testing::MatchesRegex("1 .*not JPEG 2000.*"));
  EXPECT_THAT(convert({}, "out.png"), testing::MatchesRegex("1 .*is empty.*"));
  EXPECT_THAT(convert(bytes, "in"), testing::MatchesRegex("1 .*would be overwritten.*"));
  EXPECT_EQ(run_example("quality-report", {folder / "in"}).exit_status, 0);
}

TEST(Examples, TheDemoLeavesColourBars) {
  const TemporaryFolder folder;
  const Outcome outcome = run_example("demo", {folder / "demo.png"});
  ASSERT_EQ(outcome.exit_status, 0) << outcome.errors;
  const Image image = read_png(folder / "demo.png");
  ASSERT_EQ(image.size(), 3U);
  const int x = image[0].width * 3 / 14;  // The middle of the yellow bar.
  EXPECT_THAT((std::array{image[0].at(x, 9), image[1].at(x, 9), image[2].at(x, 9)}),
              ElementsAre(255, 255, 0));
}

TEST(Examples, DcpThumbnailsAreSmall) {
  NEED_DATA(kTrack);
  const TemporaryFolder folder;
  const Outcome outcome = run_example("dcp-thumbnails", {data_path(kTrack), folder / "thumbnails"});
  ASSERT_EQ(outcome.exit_status, 0) << outcome.errors;
  EXPECT_EQ(read_png(folder / "thumbnails/000023.png").at(0).width, 500);
}

TEST(Examples, DcpToHtWritesFilesOfTheSameSamples) {
  NEED_DATA(kTrack);
  const TemporaryFolder folder;
  const Outcome outcome = run_example("dcp-to-ht", {data_path(kTrack), folder / "files"});
  ASSERT_EQ(outcome.exit_status, 0) << outcome.errors;
  EXPECT_LE(peak_error(oracle_decode(read_file(folder / "files/000000.jph")),
                       oracle_decode(bytes_of(Pipeline(track_source()).pull().get()))),
            1);
  EXPECT_TRUE(std::filesystem::exists(folder / "files/000023.jph"));
}

TEST(Examples, DcpToProxyWritesOneEyeAtHalfSizeInItsRightColours) {
  Image flat = make_image(make_canvas(64, 32, 3, 12), Content::kBlack);
  for (int c = 0; c < 3; ++c) std::ranges::fill(flat[c].samples, 3000 - 300 * c);
  const Blob left = encode(make_canvas(64, 32, 3, 12), flat, {.profile = 3});
  const Blob right = Sample(make_canvas(64, 32, 3, 12)).bytes;
  const TemporaryFile track(
      MxfFile{.descriptor = {{0x3001, mxf_pair(50, 1)}}, .pictures = {{left, right}, {left, right}}}.write());
  const Outcome outcome = run_example("dcp-to-proxy", {track.path(), track.path() + ".mov"});
  ASSERT_EQ(outcome.exit_status, 0) << outcome.errors;
  EXPECT_THAT(outcome.output, HasSubstr("progressreport"));
  Pipeline proxy(track.source() + ".mov ! qtdemux ! jpegdec ! videoconvert ! video/x-raw,format=RGB");
  const std::vector<Mini<GstSample>> frames = pull_to_end(proxy);
  ASSERT_EQ(frames.size(), 2U);
  for (Plane& plane : flat) plane = crop(plane, {0, 0, 32, 16});
  EXPECT_LE(peak_error(image_of(frames[1].get()), cinema_to_screen(flat, Screen::kSrgb, 8)), 3);
}

TEST(Examples, TrackToScreenerWritesBt709WithBorders) {
  NEED_FFMPEG();
  J2K_NEED("x264", gst_registry_check_feature_version(gst_registry_get(), "x264enc", 1, 0, 0),
           "x264enc is not installed");
  Image white = make_image(make_canvas(96, 32, 3, 12));
  for (int c = 0; c < 3; ++c) std::ranges::fill(white[c].samples, std::array{3883, 3960, 4092}[c]);
  const Blob frame = encode(make_canvas(96, 32, 3, 12), white, {.profile = kCinema2k});
  const TemporaryFile track(MxfFile{.pictures = {{frame}, {frame}}}.write());
  const std::string result = track.path() + ".mp4";
  ASSERT_EQ(run_example("track-to-screener", {track.path(), result, "64x36"}).exit_status, 0);
  EXPECT_EQ(
      ffprobe(result,
              "codec_name,width,height,pix_fmt,color_space,color_transfer,color_primaries,nb_read_packets"),
      "h264,64,36,yuv420p,bt709,bt709,bt709,2");
  ASSERT_EQ(
      run_program({"ffmpeg", "-v", "error", "-i", result, "-f", "rawvideo", result + ".raw"}).exit_status, 0);
  const Blob luma = read_file(result + ".raw");
  EXPECT_NEAR(luma.at(0), 16, 2);
  EXPECT_NEAR(luma.at(64 * 18 + 32), 235, 2);
  EXPECT_THAT(run_example("track-to-screener", {track.path(), result, "641x360"}).errors,
              HasSubstr("even numbers"));
}

TEST(Examples, ImfToFramesKeepsTheRangeOfRawPlanes) {
  const Sample frame(make_canvas(64, 32, 3, 12), Content::kNoise);
  const TemporaryFile track(
      MxfFile{.descriptor = {{0x3407, big_endian(256, 4)}}, .pictures = {{frame.bytes}}}.write());
  const TemporaryFolder folder;
  ASSERT_EQ(run_example("imf-to-frames", {track.path(), folder / "out", "GBR_12LE"}).exit_status, 0);
  EXPECT_EQ(read_file(folder / "out/000000.raw"),
            raw_planes({frame.image[1], frame.image[2], frame.image[0]}));
}

TEST(Examples, ImfToFramesWritesPngsOrRawPlanes) {
  const Sample frame(make_ycbcr_canvas(64, 32, 10, 2, 1));
  const TemporaryFile track(
      MxfFile{.descriptor_type = 0x28, .pictures = {{frame.bytes}, {frame.bytes}}}.write());
  const TemporaryFolder folder;
  ASSERT_EQ(run_example("imf-to-frames", {track.path(), folder / "out"}).exit_status, 0);
  EXPECT_EQ(peak_error(read_png(folder / "out/000001.png"),
                       Harness("", "video/x-raw,format=RGB").decode(frame.bytes).image),
            0);
  ASSERT_EQ(run_example("imf-to-frames", {track.path(), folder / "1%s", "I422_10LE"}).exit_status, 0);
  EXPECT_EQ(read_file(folder / "1%s/000001.raw"), raw_planes(frame.image));
}

TEST(Examples, SequenceToHtKeepsNumbersAndPixels) {
  const TemporaryFolder folder;
  ASSERT_EQ(run_launch("videotestsrc num-buffers=3 pattern=snow ! video/x-raw,format=RGB,width=48,height=32 "
                       "! pngenc ! multifilesink index=7 location=" +
                       folder / "%d.png")
                .exit_status,
            0);
  const Outcome outcome = run_example("sequence-to-ht", {folder / "%d.png", folder / "out", "7"});
  ASSERT_EQ(outcome.exit_status, 0) << outcome.errors;
  EXPECT_EQ(peak_error(oracle_decode(read_file(folder / "out/000009.jph")), read_png(folder / "9.png")), 0);
}

TEST(Examples, VideoToDciWritesFramesThatTheQualityReportPasses) {
  const TemporaryFolder folder;
  ASSERT_EQ(
      run_launch(
          "videotestsrc num-buffers=1 pattern=white ! "
          "video/x-raw,format=I420,width=64,height=48,framerate=24/1 ! jpegenc ! qtmux ! filesink location=" +
          folder / "in.mov")
          .exit_status,
      0);
  const Outcome outcome = run_example("video-to-dci", {folder / "in.mov", folder / "out"});
  ASSERT_EQ(outcome.exit_status, 0) << outcome.errors;
  Blob frame = read_file(folder / "out/000000.j2c");
  const Plane luminance = oracle_decode(frame).at(1);
  EXPECT_EQ(luminance.width, 1998);
  EXPECT_LT(luminance.at(100, 540), 40);
  EXPECT_GT(luminance.at(999, 540), 3600);
  const Outcome report = run_example("quality-report", {folder / "out/000000.j2c"});
  EXPECT_EQ(report.exit_status, 0);
  EXPECT_EQ(report.output, "No damage, and no broken rule.\n");
}

TEST(Examples, TheQualityReportListsDamageAndBrokenRules) {
  const Blob frame = Sample(make_canvas(32, 32, 3, 8), Content::kScene, {.profile = 3}).bytes;
  const TemporaryFile track(MxfFile{.pictures = {{frame}, {slice(frame, 0, frame.size() - 40)}}}.write());
  const Outcome report = run_example("quality-report", {track.path()});
  EXPECT_EQ(report.exit_status, 1);
  EXPECT_THAT(
      report.output,
      HasSubstr("(2 frames from frame 0): dci-2k: samples must be unsigned and have 12 bits, not 8\n"));
  EXPECT_THAT(report.output, HasSubstr("at 00:00:00:01 (1 frame, frame 1): tile 0 is cut short"));
}

TEST(Examples, DcpToRawWritesEveryFrame) {
  NEED_GPU();
  NEED_DATA(kTrack);
  const TemporaryFolder folder;
  const Outcome outcome = run_example("dcp-to-raw", {data_path(kTrack), folder / "out.raw"});
  ASSERT_EQ(outcome.exit_status, 0) << outcome.errors;
  EXPECT_EQ(std::filesystem::file_size(folder / "out.raw"), 24U * 1998 * 1080 * 6);
}

}  // namespace
}  // namespace j2kcuda::test
