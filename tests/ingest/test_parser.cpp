// Typefinding, j2kframeparse, and what decodebin and playbin make of real files.
#include <gst/base/gsttypefindhelper.h>

#include "ingest/helpers.h"

namespace j2kcuda::test {
namespace {

using testing::Not;

const Sample kPicture(make_canvas(64, 48, 3, 8));

std::string type_of(const Blob& bytes) {
  const Mini<GstCaps> caps(gst_type_find_helper_for_data(nullptr, bytes.data(), bytes.size(), nullptr));
  return caps ? gst_structure_get_name(gst_caps_get_structure(caps.get(), 0)) : "";
}

Harness parser(const std::string& output, const std::string& input = "image/x-jpc,framerate=25/1") {
  return Harness("", output, input, nullptr, "j2kframeparse");
}

Mini<GstCaps> output_caps(const Harness& harness) {
  return Mini<GstCaps>(gst_pad_get_current_caps(harness.get()->sinkpad));
}

Blob with_end_marker_in_a_length(const Blob& codestream) {
  const size_t field = find_marker(codestream, kSotMarker) + kTilePartLengthOffset;
  return add_to_tile_header(codestream,
                            segment(kCommentMarker, Blob(0xFFD9 - read_number(codestream, field, 4) - 4)));
}

TEST(Typefinding, KnowsHtAndClaimsOnlyOurMxf) {
  const Blob ht = bytes_of(Pipeline("videotestsrc ! j2kcudaenc backend=cpu coder=ht").pull().get());
  EXPECT_EQ(type_of(ht), "image/x-jpc");
  EXPECT_EQ(type_of(box("jp2c", ht)), "image/x-j2c");
  for (const char* brand : {"jph ", "jpx ", "jp2 "})
    EXPECT_EQ(type_of(make_file(kPicture.canvas, ht, enumerated_colour(16), brand)), "image/jp2");
  EXPECT_EQ(type_of(make_file(kPicture.canvas, ht, enumerated_colour(16), "mjp2")), "video/mj2");

  MxfFile made{.pictures = {{ht}}, .sound = {Blob(60)}};
  EXPECT_EQ(type_of(made.write()), "application/x-j2k-mxf");
  made.wrapping = 2;
  EXPECT_EQ(type_of(made.write()), "application/x-j2k-mxf");
  made.pictures.clear();
  EXPECT_EQ(type_of(made.write()), "application/x-j2k-mxf");
  Blob other = made.write();
  // The container of D-10 in place of that of PCM.
  std::ranges::search(other, mxf_name(0x0D01030102060100))[13] = 1;
  EXPECT_EQ(type_of(other), "application/mxf");
}

TEST(Parser, FindsFramesByTheirLengthsAndStampsThem) {
  const Blob tricky = with_end_marker_in_a_length(kPicture.bytes);
  const Blob stream = join({tricky, kPicture.bytes, tricky});
  Harness harness = parser("image/x-jpc");
  for (size_t at = 0; at < stream.size(); at += 999)
    harness.push_at(slice(stream, at, at + 999), GST_CLOCK_TIME_NONE);
  for (uint64_t i = 0; i < 3; ++i) {
    GstClockTime time = 0;
    EXPECT_EQ(harness.pull_bytes(&time), i == 1 ? kPicture.bytes : tricky);
    EXPECT_EQ(time, i * kFramePeriod);
  }
}

TEST(Parser, StatesWhatTheCodestreamSaysAndKeepsWhatItCannotKnow) {
  Harness harness = parser("image/x-jpc",
                           "image/x-jpc,width=640,height=480,colorspace=sRGB,pixel-aspect-ratio=16/"
                           "15,content-light-level=(string)9:8");
  harness.push(Sample(make_ycbcr_canvas(32, 24, 10, 2, 1), Content::kScene, {.profile = 0x0904}).bytes);
  EXPECT_TRUE(
      has_fields(output_caps(harness).get(),
                 "width=32,height=24,colorspace=sYUV,sampling=YCbCr-4:2:2,colorimetry=bt601,profile=2308,"
                 "main-level=(uint)4,"
                 "parsed=true,alignment=frame,pixel-aspect-ratio=16/15,content-light-level=(string)9:8"));
  harness.push(Sample(make_canvas(16, 20, 3, 12), Content::kScene, {.profile = 3}).bytes);
  EXPECT_TRUE(
      has_fields(output_caps(harness).get(), "width=16,height=20,sampling=RGB,j2k-components=xyz,profile=3"));
  harness.push(Sample(make_canvas(16, 20, 5, 8)).bytes);
  EXPECT_TRUE(has_fields(output_caps(harness).get(), "num-components=5"));
  EXPECT_EQ(harness.push(Blob(300, 1)), GST_FLOW_OK);
  EXPECT_EQ(gst_harness_buffers_in_queue(harness.get()), 4U);
}

TEST(Parser, KeepsAFilesBoxesUnlessDownstreamRefusesThem) {
  const Blob file = make_file(kPicture.canvas, kPicture.bytes, enumerated_colour(18));
  for (const auto& [output, expected] :
       std::map<std::string, Blob>{{"image/x-jpc;image/jp2", file},
                                   {"image/x-jpc", kPicture.bytes},
                                   {"image/x-j2c", box("jp2c", kPicture.bytes)}}) {
    Harness harness = parser(output);
    harness.push(file);
    EXPECT_EQ(harness.pull_bytes(), expected) << output;
    EXPECT_TRUE(has_fields(output_caps(harness).get(), "colorspace=sYUV,sampling=YCbCr-4:4:4"));
  }
}

TEST(Parser, NothingToParseIsAnError) {
  Harness harness = parser("image/x-jpc");
  EXPECT_THAT(harness.finish(), IsEmpty());
  EXPECT_THAT(harness.errors(), ElementsAre(HasSubstr("no JPEG 2000 frame")));
}

TEST(Parser, FeedsStockMuxersAndPayloaders) {
  const TemporaryFile file(join({kPicture.bytes, kPicture.bytes}));
  for (const char* route : {"mpegtsmux ! tsdemux", "rtpj2kpay ! rtpj2kdepay"})
    EXPECT_EQ(bytes_of(Pipeline(file.source() + " ! image/x-jpc,framerate=25/1 ! j2kframeparse ! " + route)
                           .pull()
                           .get()),
              kPicture.bytes);
}

// In a process of its own, since ranks are the registry's.
Outcome launch_with_ranks(const std::string& ranks, const std::string& description) {
  std::istringstream words(
      concat("env GST_PLUGIN_FEATURE_RANK=", ranks, " timeout 60 gst-launch-1.0 -v ", description));
  return run_program({std::istream_iterator<std::string>(words), {}});
}

TEST(Autoplugging, OpenjpegdecGetsWholeFramesWithNoStockParserBetween) {
  NEED_OPENJPEG_ELEMENTS();
  const Sample grey(make_canvas(64, 48, 1, 8));
  const TemporaryFile file(with_end_marker_in_a_length(grey.bytes), "frame.j2c");
  for (const char* bin : {"decodebin", "decodebin3"}) {
    const Outcome outcome = launch_with_ranks(
        "openjpegdec:MAX", concat(file.source(), " ! ", bin, " ! filesink location=", file.path(), ".raw"));
    ASSERT_EQ(outcome.exit_status, 0) << outcome.errors;
    EXPECT_THAT(outcome.output, testing::AllOf(HasSubstr("j2kframeparse"), HasSubstr("openjpegdec"),
                                               Not(HasSubstr("jpeg2000parse"))));
    EXPECT_EQ(read_file(file.path() + ".raw"), raw_planes(grey.image));
  }
}

TEST(Autoplugging, OpenjpegdecIsChosenOnlyIfTheUserAsksForIt) {
  NEED_OPENJPEG_ELEMENTS();
  const TemporaryFile file(Sample(make_canvas(64, 48, 3, 8)).bytes, "frame.j2c");
  for (const char* bin : {"decodebin", "decodebin3"}) {
    const std::string description = concat(file.source(), " ! ", bin, " ! fakesink");
    EXPECT_THAT(launch_with_ranks("", description).output, HasSubstr("j2kcudadec"));
    EXPECT_THAT(launch_with_ranks("j2kcudadec:NONE", description).output, HasSubstr("openjpegdec"));
  }
}

// With no GPU only a corner is decoded, to save time.
void spare_the_cpu(GstElement* pipeline) {
  static const bool has_gpu = !gpu_problem(0);
  const auto set_window = +[](GstBin*, GstBin*, GstElement* element, gpointer) {
    if (g_str_has_prefix(GST_OBJECT_NAME(element), "j2kcudadec"))
      g_object_set(element, "crop-width", 64, "crop-height", 64, "max-frames-in-flight", 1, nullptr);
  };
  if (!has_gpu) g_signal_connect(pipeline, "deep-element-added", G_CALLBACK(set_window), nullptr);
}

Mini<GstSample> first_frame(const std::string& path, const std::string& route) {
  return Pipeline("filesrc location=" + path + " ! " + route,
                  [](Pipeline& made) { spare_the_cpu(made.get()); })
      .pull();
}

std::string plain_decoder() {
  return gpu_problem(0) ? "j2kcudadec crop-width=64 crop-height=64 max-frames-in-flight=1" : "j2kcudadec";
}

// The first frame that playbin shows.
Mini<GstSample> preroll(const std::string& path) {
  const Object<GstElement> player(
      gst_parse_launch(concat("playbin audio-sink=fakesink uri=file://", path).c_str(), nullptr));
  GstElement* sink = gst_parse_launch("appsink caps=video/x-raw", nullptr);
  g_object_set(player.get(), "video-sink", sink, nullptr);
  spare_the_cpu(player.get());
  gst_element_set_state(player.get(), GST_STATE_PAUSED);
  const bool is_ready =
      gst_element_get_state(player.get(), nullptr, nullptr, 60 * GST_SECOND) == GST_STATE_CHANGE_SUCCESS;
  Mini<GstSample> sample(is_ready ? gst_app_sink_pull_preroll(GST_APP_SINK(sink)) : nullptr);
  EXPECT_THAT(take_messages(GST_ELEMENT_BUS(player.get()), GST_MESSAGE_ERROR), IsEmpty());
  gst_element_set_state(player.get(), GST_STATE_NULL);
  return sample;
}

// openjpegdec decodes the whole picture, has no format for RGB without padding, and rounds lossy samples its
// own way.
void expect_same_picture(const Mini<GstSample>& played, const Mini<GstSample>& direct) {
  Image image = image_of(played.get());
  const Image expected = image_of(direct.get());
  image.resize(expected.size());
  for (size_t c = 0; c < image.size() && gpu_problem(0); ++c) {
    if (image[c].width >= expected[c].width && image[c].height >= expected[c].height)
      image[c] = crop(image[c], {0, 0, expected[c].width, expected[c].height});
  }
  EXPECT_LE(peak_error(image, expected), 1);
}

TEST(Autoplugging, EveryWildFilePlaysAsTheDecoderAloneShowsIt) {
  NEED_DATA("wild");
  const std::vector<Row> rows = read_table(data_path("wild/manifest.tsv"));
  ASSERT_GT(rows.size(), 30U);
  for (const Row& row : rows) {
    const std::string path = canonical(data_path("wild/" + row.at("file")));
    SCOPED_TRACE(path);
    const Mini<GstSample> direct = first_frame(path, "image/jp2 ! " + plain_decoder());
    expect_same_picture(first_frame(path, "decodebin"), direct);
    expect_same_picture(preroll(path), direct);
  }
}

TEST(Autoplugging, EverySampleTrackPlaysAndTheEncryptedOneSaysWhyNot) {
  NEED_DATA("mxf");
  for (const char* name : {"regmxflib_video", "photon_imf_ht", "libdcp_test3", "libdcp_test8", "libdcp_3d"}) {
    const std::string path = canonical(data_path(concat("mxf/", name, ".mxf")));
    SCOPED_TRACE(path);
    expect_same_picture(preroll(path), first_frame(path, "j2kmxfdemux ! " + plain_decoder()));
  }
  // The error comes at once, and races with decodebin's setting up.
  for (int run = 0; run < 50; ++run) {
    ASSERT_THAT(
        first_error(concat("filesrc location=", data_path("mxf/libdcp_encrypted.mxf"), " ! decodebin")),
        HasSubstr("essence is encrypted"));
  }
}

TEST(Autoplugging, PicturesAndSoundPlayTogetherFromAFileOrAStream) {
  MxfFile made;
  for (int i = 0; i < 5; ++i) {
    made.pictures.push_back({kPicture.bytes});
    made.sound.emplace_back(1920 * MxfFile::kSoundBlock, i);
  }
  const TemporaryFile file(made.write());
  for (const char* between : {"", " ! queue"}) {
    Pipeline pipeline(file.source() + between +
                      " ! decodebin name=d ! video/x-raw ! queue ! fakesink d. ! audio/x-raw ! queue");
    EXPECT_EQ(pull_to_end(pipeline).size(), 5U);
    ASSERT_TRUE(pipeline.seek(3 * kFramePeriod));
    EXPECT_EQ(bytes_of(pipeline.pull().get()), made.sound[3]);
  }
  expect_same_picture(preroll(file.path()), Pipeline(file.source() + " ! j2kmxfdemux ! j2kcudadec").pull());
}

}  // namespace
}  // namespace j2kcuda::test
