// The decoder's output is what its caps say.
#include "colour/helpers.h"
#include "formats/j2k/colour/colorimetry_names.h"

namespace j2kcuda::test {
namespace {

const std::string kMastering =
    ",mastering-display-info=34000:16000:13250:34500:7500:3000:15635:16450:40000000:50";

ON_BOTH_BACKENDS(Conversions);

TEST_P(Conversions, AreWithinOneCodeValueOfDoublePrecision) {
  struct Source {
    Canvas canvas;
    std::string caps;
    ExactConversion conversion;
  };
  const Source sources[] = {
      {make_canvas(283, 21, 3, 12), ",colorspace=XYZ", {kCinemaKind}},
      {make_canvas(283, 21, 3, 8), ",colorimetry=sRGB", {}},
      {make_canvas(283, 21, 3, 12),
       ",colorimetry=1:1:14:11" + kMastering,
       {.from = {.signal = kP3Pq}, .peak = 4000}},
      {make_canvas(283, 21, 3, 10), ",colorimetry=2:1:7:11", {{.signal = {12, 13, 0, false}}}},
      {make_ycbcr_canvas(283, 21, 10, 2, 1), ",colorimetry=bt709", {kVideoKind}},
      {make_ycbcr_canvas(283, 21, 8, 2, 2),
       ",colorimetry=bt709,chroma-site=jpeg",
       {{ColourModel::kYcbcr, kBt709Signal, {}}}},
      {make_ycbcr_canvas(283, 21, 10, 2, 1), ",colorimetry=bt2100-pq", {{ColourModel::kYcbcr, kBt2100Pq}}},
      {make_ycbcr_canvas(283, 21, 10, 2, 2),
       ",colorimetry=bt2100-hlg,chroma-site=cosited",
       {{ColourModel::kYcbcr, kBt2100Hlg, {true, true}}}},
  };
  for (const auto& [canvas, caps, conversion] : sources) {
    const Sample sample(canvas, Content::kNoise);
    for (const char* wanted :
         {"NV12", "P010_10LE", "RGBA", "BGRx", "NV12,colorimetry=bt709", "RGB,colorimetry=sRGB",
          "GBR_12LE,colorimetry=1:1:7:11", "I420,colorimetry=1:4:7:1",
          "I420,colorimetry=bt709,chroma-site=cosited", "I422_10LE,colorimetry=bt2100-pq",
          "P010_10LE,colorimetry=bt2100-hlg", "Y444,colorimetry=bt2020", "RGBA64_LE,colorimetry=2:1:5:1"}) {
      const Output output =
          Harness(with(), raw_caps(is_cuda(), concat(",format=", wanted)), "image/x-jpc" + caps)
              .decode(sample.bytes);
      EXPECT_TRUE(is_what_its_caps_say(output, sample.image, conversion)) << "from " << caps;
    }
  }
}

TEST_P(Conversions, OrdinaryPicturesKeepTheirValues) {
  const Sample rgb(make_canvas(40, 30, 3, 8), Content::kNoise);
  EXPECT_EQ(peak_error(Harness(with(), "video/x-raw,format=RGB,colorimetry=1:1:5:4").decode(rgb.bytes).image,
                       rgb.image),
            0);
  const Sample video(make_ycbcr_canvas(40, 30, 8, 2, 1), Content::kNoise);
  Harness relabelled(with(), "video/x-raw,colorimetry=2:4:7:1", "image/x-jpc,colorimetry=bt601");
  EXPECT_EQ(peak_error(relabelled.decode(video.bytes).image, video.image), 0);
}

TEST_P(Conversions, P3IsConvertedAndNotJustCalledSrgb) {
  const Blob green = flat_picture(make_canvas(16, 16, 3, 8), {60, 200, 80});
  // The second is how videoconvert passes on what its own downstream names.
  for (const char* caps : {"video/x-raw,format=RGB,colorimetry=sRGB",
                           "video/x-raw,format=YUY2,colorimetry=2:3:7:1; video/x-raw"}) {
    const Output output = Harness(with(), caps, "image/x-jpc,colorimetry=1:1:7:11").decode(green);
    EXPECT_EQ(output.field("colorimetry"), "sRGB");
    EXPECT_THAT(first_pixel(output.image), near_codes({0, 203, 58}));
  }
}

TEST_P(Conversions, AColorimetryBehindElementsThatOnlyRelabelCounts) {
  const TemporaryFile file(flat_picture(make_canvas(16, 16, 3, 8), {60, 200, 80}));
  const std::string decoded = file.source() + " ! image/x-jpc,colorimetry=1:1:7:11 ! j2kcudadec " + with();
  const std::string named = " ! videoconvert ! video/x-raw,colorimetry=sRGB";
  const std::string recoded = " ! j2kcudaenc " + with() + " ! j2kcudadec " + with();
  for (const std::string& rest : {" ! video/x-raw,format=GBR" + named + ",format=RGB", named + recoded})
    EXPECT_THAT(first_pixel(image_of(Pipeline(decoded + rest).pull().get())), near_codes({0, 203, 58}))
        << rest;

  // A preview does not change the master beside it.
  Pipeline both(decoded + " ! tee name=t ! queue" + named + " ! fakesink t. ! queue" + recoded);
  EXPECT_EQ(first_pixel(image_of(both.pull().get())), (Codes{60, 200, 80}));
}

TEST_P(Conversions, NoCapsOfAToneMappedPictureHaveHdrData) {
  const TemporaryFile file(Sample(make_ycbcr_canvas(40, 30, 10, 2, 1)).bytes);
  const Outcome run = run_program(
      {"sh", "-c",
       concat("gst-launch-1.0 -v ", file.source(), " ! image/x-jpc,colorimetry=bt2100-pq", kMastering,
              " ! j2kcudadec ", with(), " ! video/x-raw,colorimetry=bt709 ! fakesink")});
  EXPECT_THAT(run.output, HasSubstr("caps = video/x-raw"));
  EXPECT_THAT(run.output, testing::Not(testing::ContainsRegex("sink: caps = video/x-raw[^\n]*mastering")));
}

TEST_P(Conversions, HdrStaysHdrWhereDownstreamTakesIt) {
  const Sample sample(make_ycbcr_canvas(40, 30, 10, 2, 1), Content::kNoise);
  const std::string input =
      "image/x-jpc,colorimetry=bt2100-pq,content-light-level=(string)900:200" + kMastering;
  for (const char* caps : {"video/x-raw", "video/x-raw,colorimetry={bt709,bt2100-pq}",
                           "video/x-raw,colorimetry=bt709; video/x-raw,colorimetry=bt2100-pq"}) {
    const Output output = Harness(with(), caps, input).decode(sample.bytes);
    EXPECT_EQ(peak_error(output.image, sample.image), 0) << caps;
    EXPECT_TRUE(has_fields(output.caps.get(),
                           "colorimetry=bt2100-pq,content-light-level=(string)900:200" + kMastering));
  }
  const Output mapped = Harness(with(), "video/x-raw,colorimetry=bt709", input).decode(sample.bytes);
  EXPECT_EQ(mapped.field("mastering-display-info") + mapped.field("content-light-level"), "");
  EXPECT_TRUE(
      is_what_its_caps_say(mapped, sample.image, {.from = {ColourModel::kYcbcr, kBt2100Pq}, .peak = 900}));
}

TEST_P(Conversions, HighlightsKeepTheirHue) {
  // PQ's codes for 2000, 1000 and 250 cd/m2, whose ratios a clip of each colour would turn to white.
  const Blob orange = flat_picture(make_canvas(16, 16, 3, 12), {3388, 3079, 2467});
  const Codes linear = first_pixel(Harness(with(), "video/x-raw,format=GBR_12LE,colorimetry=1:1:1:1",
                                           "image/x-jpc,colorimetry=1:1:14:1" + kMastering)
                                       .decode(orange)
                                       .image);
  EXPECT_GT(linear[0], 4000);
  EXPECT_NEAR(1.0 * linear[1] / linear[0], 0.5, 0.005);
  EXPECT_NEAR(1.0 * linear[2] / linear[0], 0.125, 0.005);
}

TEST_P(Conversions, LimitedRgbIsExpandedUnlessItsSamplesAreWanted) {
  const Blob green = flat_picture(make_canvas(16, 16, 3, 8), {16, 235, 16});
  const auto pixel = [&](const std::string& caps) {
    return first_pixel(Harness(with(), caps, "image/x-jpc,colorimetry=2:1:7:1").decode(green).image);
  };
  EXPECT_EQ(pixel("video/x-raw"), (Codes{0, 255, 0}));
  for (const char* caps : {"video/x-raw,colorimetry=2:1:7:1", "video/x-raw,j2k-depth=8",
                           "video/x-raw; video/x-raw,j2k-components=rgb"})
    EXPECT_EQ(pixel(caps), (Codes{16, 235, 16})) << caps;
}

TEST_P(Conversions, CinemaFollowsDownstream) {
  const Sample cinema(make_canvas(40, 30, 3, 12), Content::kNoise, {.profile = kCinema2k});
  const auto decode = [&](const std::string& fields, const std::string& properties = "") {
    return Harness(with(properties), "video/x-raw," + fields).decode(cinema.bytes);
  };
  EXPECT_EQ(decode("format=NV12").field("colorimetry"), "bt709");
  EXPECT_EQ(decode("format=RGBA").field("colorimetry"), "sRGB");
  EXPECT_EQ(peak_error(decode("j2k-depth=12").image, cinema.image), 0);
  EXPECT_TRUE(is_what_its_caps_say(decode("colorimetry=sRGB", "xyz-output=p3"), cinema.image, {kCinemaKind}));

  Harness raw(with("xyz-output=raw"), "video/x-raw,colorimetry=sRGB");
  EXPECT_EQ(raw.push(cinema.bytes), GST_FLOW_NOT_NEGOTIATED);
  EXPECT_THAT(raw.errors(), ElementsAre(HasSubstr("no colorimetry describes")));
}

TEST_P(Conversions, VideoComesBackFromCinema) {
  for (const char* format : {"Y444", "I420", "v210", "NV12,interlace-mode=interleaved"}) {
    // Luma 44 is BT.709's grey of 32.
    const std::string source =
        "videotestsrc pattern=solid-color foreground-color=0xFF202020 ! video/x-raw,width=48,height=32,"
        "framerate=24/1,colorimetry=bt709,format=";
    Pipeline pipeline(concat(source, format, " ! j2kcudaenc profile=dci-2k ", with(), " ! j2kcudadec ",
                             with(), " ! video/x-raw,format=Y444"));
    EXPECT_THAT(first_pixel(image_of(pipeline.pull().get())), near_codes({43, 128, 128})) << format;
  }
}

TEST_P(Conversions, TheWhiteOfCinemaCanBeChosen) {
  const Canvas canvas = make_canvas(16, 16, 3, 12);
  // At 48 cd/m2, by SMPTE EG 432-1.
  const std::pair<const char*, Codes> whites[] = {
      {"d65", {3883, 3960, 4092}}, {"dci", {3794, 3960, 3890}}, {"d60", {3886, 3960, 3972}}};
  for (const auto& [name, codes] : whites) {
    const Blob white = flat_picture(canvas, codes, {.profile = kCinema2k});
    EXPECT_THAT(
        first_pixel(Harness(with(concat("xyz-white=", name)), "video/x-raw,format=RGB").decode(white).image),
        near_codes({255, 255, 255}))
        << name;
  }
}

TEST_P(Conversions, ACropEqualsThatPartOfTheWhole) {
  const Sample sample(make_ycbcr_canvas(70, 40, 10, 2, 2), Content::kNoise);
  const std::string caps = "video/x-raw,format=GBR_10LE";
  const Image whole = Harness(with(), caps).decode(sample.bytes).image;
  for (const Rect& window : {Rect{8, 4, 40, 20}, Rect{7, 5, 70, 38}, Rect{0, 0, 33, 11}}) {
    const Image part = Harness(with(concat("crop-x=", window.x0, " crop-y=", window.y0,
                                           " crop-width=", window.width(), " crop-height=", window.height())),
                               caps)
                           .decode(sample.bytes)
                           .image;
    EXPECT_EQ(peak_error(part, {crop(whole[0], window), crop(whole[1], window), crop(whole[2], window)}), 0);
  }
}

TEST_P(Conversions, InterlacedChromaIsResampledByField) {
  const std::string caps = "image/x-jpc,colorimetry=bt709,interlace-mode=interleaved";
  for (const int dy : {1, 2}) {
    const Canvas canvas = make_ycbcr_canvas(40, 32, 8, 2, dy);
    const InterlacedSample frame(canvas);
    const std::string wanted = dy == 1 ? "video/x-raw,format=NV12" : "video/x-raw,format=RGB";
    for (const bool is_whole : {false, true}) {
      const Output output =
          Harness(with(), wanted, caps + (is_whole ? ",fields=1" : ""))
              .decode(is_whole ? encode(canvas, frame.image) : join({frame.top, frame.bottom}));
      for (const int field : {0, 1}) {
        EXPECT_TRUE(is_what_its_caps_say(field_of(output.image, field), output.caps.get(),
                                         field_of(frame.image, field), {.from = kVideoKind, .field = field}));
      }
    }
  }
}

TEST_P(Conversions, ATensorIsSrgbUnlessItKeepsTheSource) {
  const Sample sample(make_ycbcr_canvas(40, 30, 10, 2, 1), Content::kNoise);
  const TemporaryFile file(sample.bytes);
  for (const bool keeps : {false, true}) {
    Pipeline pipeline(concat(file.source(), " ! image/x-jpc,colorimetry=bt2100-pq", kMastering,
                             " ! j2kcudadec ", with(), " ! cudatensorconvert dtype=uint8 ",
                             with(keeps ? "keep-colorimetry=true" : ""), " ! other/tensors"));
    const Blob tensor = bytes_of(pipeline.pull().get());
    const Signal target = keeps ? Signal{kBt2100Pq.primaries, kBt2100Pq.transfer} : kSrgbSignal;
    const Blob expected = raw_planes(
        convert_exactly(sample.image, {{ColourModel::kYcbcr, kBt2100Pq}, {.signal = target}, 4000}));
    EXPECT_TRUE(std::ranges::equal(tensor, expected, [](int a, int b) { return std::abs(a - b) <= 1; }))
        << keeps;
  }
}

TEST_P(Conversions, ATensorOfCinemaIsRawOnlyOnRequest) {
  const TemporaryFile file(
      flat_picture(make_canvas(16, 16, 3, 12), {3883, 3960, 4092}, {.profile = kCinema2k}));
  const auto first_value = [&](const std::string& properties) {
    const Blob tensor =
        bytes_of(Pipeline(concat(file.source(), " ! image/x-jpc ! j2kcudadec ", with(properties),
                                 " ! cudatensorconvert dtype=uint16 ", with(), " ! other/tensors"))
                     .pull()
                     .get());
    return tensor[0] + 256 * tensor[1];
  };
  EXPECT_NEAR(first_value(""), 4095, 4);
  EXPECT_EQ(first_value("xyz-output=raw"), 3883);
}

TEST(Colorimetries, AreReadAsGStreamerReadsThem) {
  std::vector<std::string> names{"bt601",  "bt709",     "smpte240m", "sRGB",
                                 "bt2020", "bt2020-10", "bt2100-pq", "bt2100-hlg"};
  for (int i = 0; i <= 16; ++i) names.push_back(concat(1 + i % 2, ":", i % 7, ":", i, ":", i % 13));
  for (const std::string& name : names) {
    GstVideoColorimetry theirs;
    ASSERT_TRUE(gst_video_colorimetry_from_string(&theirs, name.c_str()));
    EXPECT_EQ(parse_colorimetry(name).value().as_stored(),
              (Signal{static_cast<int>(gst_video_color_primaries_to_iso(theirs.primaries)),
                      static_cast<int>(gst_video_transfer_function_to_iso(theirs.transfer)),
                      static_cast<int>(gst_video_color_matrix_to_iso(theirs.matrix)),
                      theirs.range == GST_VIDEO_COLOR_RANGE_0_255}))
        << name;
  }
  for (const char* name : {"", "vivid", "1:1:7", "1:1:7:1:", "1:1:99:1", "1:1:-7:1"})
    EXPECT_FALSE(parse_colorimetry(name)) << name;
}

}  // namespace
}  // namespace j2kcuda::test
