// Frames of several codestreams, the colorimetry property, and validation.
#include "ingest/helpers.h"
#include "support/colour_reference.h"

namespace j2kcuda::test {
namespace {

constexpr const char* kInterlacedCaps = "image/x-jpc,framerate=25/1,interlace-mode=interleaved";

class Parts : public ElementTest {
 protected:
  // With a GPU, the parts are joined in its memory.
  static std::string output(const std::string& fields = "") {
    return (is_cuda() ? kCudaCaps : "video/x-raw") + fields;
  }
  static std::string bars(const std::string& fields) {
    return "videotestsrc num-buffers=2 pattern=zone-plate kx2=20 ky2=20 kt=9 ! "
           "video/x-raw,framerate=25/1,width=64," +
           fields;
  }
};
INSTANTIATE_TEST_SUITE_P(, Parts, testing::Values("cpu", "cuda"),
                         [](const auto& test) { return std::string(test.param); });

TEST_P(Parts, TwoFieldsInABufferAreOneFrame) {
  const auto check = [](int width, int height, const std::string& says, const std::string& memory) {
    const InterlacedSample frame(make_ycbcr_canvas(width, height, 10, 2, 1));
    Harness harness(with(), memory,
                    concat("image/x-jpc,framerate=25/1,width=", width, ",height=", height, ",", says));
    const Output woven = harness.decode(join({frame.top, frame.bottom}));
    EXPECT_EQ(peak_error(woven.image, frame.image), 0) << says;
    EXPECT_TRUE(has_fields(woven.caps.get(), "interlace-mode=interleaved,field-order=top-field-first"));
    EXPECT_EQ(woven.duration, kFramePeriod);
    EXPECT_THAT(harness.finish(), IsEmpty());
  };
  check(720, 576, "interlace-mode=interleaved", output());
  check(70, 36, "interlaced=true", output());
  check(70, 36, "fields=2", "video/x-raw");
}

TEST_P(Parts, ThePropertyGivesOrOverridesTheFieldOrder) {
  const InterlacedSample frame(make_ycbcr_canvas(32, 580, 8, 2, 2));
  for (const char* caps :
       {"image/x-jpc", "image/x-jpc,interlace-mode=interleaved,field-order=top-field-first"}) {
    Harness harness(with("field-order=bottom-field-first"), output(",format=I420"), caps);
    harness.push_at(frame.bottom, 0);
    harness.push_at(frame.top, kFramePeriod / 2);
    const Output woven = harness.pull();
    EXPECT_EQ(peak_error(woven.image, frame.image), 0);
    // The frame is of high definition, though a field's lines would not be.
    EXPECT_TRUE(has_fields(woven.caps.get(), "field-order=bottom-field-first,colorimetry=bt709"));
  }
}

TEST_P(Parts, FieldsCodedTogetherAreInterlacedUntilTheyAreReduced) {
  const Sample whole(make_canvas(32, 24, 1, 8));
  Harness harness(with(), "video/x-raw", concat(kInterlacedCaps, ",fields=1,field-order=bottom-field-first"));
  const Output output = harness.decode(whole.bytes);
  EXPECT_EQ(peak_error(output.image, whole.image), 0);
  EXPECT_EQ(output.field("field-order"), "bottom-field-first");
  harness.set("reduce", "1");
  EXPECT_EQ(harness.decode(whole.bytes).field("interlace-mode"), "progressive");
}

TEST_P(Parts, ALostFieldSpoilsOnlyItsFrame) {
  const InterlacedSample frame(make_canvas(32, 24, 1, 8));
  const Blob both = join({frame.top, frame.bottom});
  Harness harness(with(), "video/x-raw", kInterlacedCaps);
  for (const Blob& bytes : {frame.top, both, join({frame.top, slice(frame.bottom, 0, 50)}), both})
    harness.push(bytes);
  const std::vector<Output> outputs = harness.finish();
  ASSERT_EQ(outputs.size(), 4U);
  for (size_t i = 0; i < 4; ++i) {
    EXPECT_EQ(outputs[i].is_corrupt, i % 2 == 0);
    EXPECT_EQ(outputs[i].pts, i * kFramePeriod);
    EXPECT_EQ(peak_error(field_of(outputs[i].image, 1), field_of(frame.image, i % 2)), 0);
  }
  EXPECT_THAT(harness.warnings(),
              ElementsAre(HasSubstr("one field is missing"), HasSubstr("one field cannot be read")));
}

TEST_P(Parts, FieldsAreCroppedReducedAndMayBeOdd) {
  const InterlacedSample frame(make_canvas(40, 31, 1, 8));
  const auto decode = [&](const std::string& properties) {
    return Harness(with(properties), "video/x-raw", kInterlacedCaps)
        .decode(join({frame.top, frame.bottom}))
        .image;
  };
  EXPECT_EQ(peak_error(decode(""), frame.image), 0);
  EXPECT_EQ(peak_error(decode("crop-x=3 crop-y=5 crop-width=9 crop-height=8"),
                       {crop(frame.image[0], {3, 4, 12, 14})}),
            0);
  EXPECT_EQ(peak_error(field_of(decode("reduce=1"), 1), oracle_decode(frame.bottom, 1)), 0);

  // Fields of an odd height would each write a chroma row that 4:2:0 does not have.
  const InterlacedSample odd(make_ycbcr_canvas(32, 22, 8, 2, 1));
  Harness harness(with(), "video/x-raw,format={I420,Y444}", kInterlacedCaps);
  EXPECT_EQ(harness.decode(join({odd.top, odd.bottom})).field("format"), "Y444");
  Harness unequal(with(), "video/x-raw", kInterlacedCaps);
  unequal.push(join({frame.top, odd.bottom}));
  EXPECT_THAT(unequal.finish(), IsEmpty());
  EXPECT_THAT(unequal.warnings(), ElementsAre(HasSubstr("fields differ")));
}

TEST_P(Parts, TheEncoderSplitsFieldsInTheirOrder) {
  for (const char* format : {"I420", "I422_10LE", "RGB"}) {
    for (const int first : {0, 1}) {
      const std::string order = first == 0 ? "field-order=top-field-first" : "field-order=bottom-field-first";
      const std::string source =
          bars(concat("height=48,interlace-mode=interleaved,format=", format, ",", order));
      const Image picture = image_of(Pipeline(source).pull().get());
      const std::string encoded = source + " ! j2kcudaenc " + with();
      const Mini<GstSample> coded = Pipeline(encoded).pull();
      EXPECT_TRUE(has_fields(caps_of(coded), "height=48,fields=2,interlace-mode=interleaved," + order));
      EXPECT_EQ(peak_error(oracle_decode(bytes_of(coded.get())), field_of(picture, first)), 0) << format;
      // The second encoder reads the decoder's own memory.
      const std::string again =
          concat(" ! j2kcudadec ", with(), " ! j2kcudaenc ", with(), " ! j2kcudadec ", with());
      const Mini<GstSample> woven = Pipeline(encoded + again).pull();
      EXPECT_EQ(peak_error(image_of(woven.get()), picture), 0) << format;
      EXPECT_EQ(GST_BUFFER_FLAG_IS_SET(buffer_of(woven), GST_VIDEO_BUFFER_FLAG_TFF), first == 0);
    }
  }
}

TEST_P(Parts, TheEncodersCapIsSharedByTheFields) {
  for (const char* cap : {"max-frame-bytes=2000", "bitrate=400"}) {
    const size_t size =
        bytes_of(Pipeline(bars("height=64,interlace-mode=interleaved,format=Y42B ! j2kcudaenc ") + with(cap))
                     .pull()
                     .get())
            .size();
    EXPECT_LE(size, 2000U);
    EXPECT_GT(size, 1700U);
  }
}

TEST_P(Parts, TheEncoderKeepsFramesWholeWhereFieldsCannotGo) {
  const auto source = [](int height) {
    return bars(concat("interlace-mode=interleaved,format=I420,height=", height)) + " ! j2kcudaenc ";
  };
  for (const std::string& description :
       {source(48) + with("fields=1"), source(46) + with(), source(48) + with() + " ! image/jp2",
        source(48) + with() + " ! rtpj2kpay ! rtpj2kdepay", source(48) + with() + " ! mpegtsmux ! tsdemux",
        source(48) + with() + " ! mxfmux ! j2kmxfdemux"}) {
    EXPECT_GE(oracle_decode(bytes_of(Pipeline(description).pull().get())).at(0).height, 46) << description;
  }
  EXPECT_THAT(first_error(source(46) + with("fields=2")), HasSubstr("a multiple of 4"));
}

TEST_P(Parts, FieldsSurviveMotionJpeg2000) {
  const TemporaryFolder folder;
  const std::string source =
      bars("height=48,format=Y42B,interlace-mode=interleaved,field-order=bottom-field-first");
  ASSERT_EQ(
      run_launch(source + " ! j2kcudaenc " + with() + " ! mj2mux ! filesink location=" + folder / "clip")
          .exit_status,
      0);
  const Mini<GstSample> woven = Pipeline("filesrc location=" + folder / "clip" + " ! decodebin").pull();
  EXPECT_EQ(peak_error(image_of(woven.get()), image_of(Pipeline(source).pull().get())), 0);
  EXPECT_TRUE(has_fields(caps_of(woven), "field-order=bottom-field-first"));
}

TEST_P(Parts, OpenJpegsStripesAreOneFrame) {
  NEED_OPENJPEG_ELEMENTS();
  const std::string source = bars("height=100,format=I420");
  Pipeline pictures(source);
  Pipeline decoded(concat(source,
                          " ! openjpegenc num-stripes=3 ! image/x-jpc-striped ! j2kframeparse ! j2kcudadec ",
                          with(), " ! capsfilter caps=\"", output(), "\""));
  for (uint64_t i = 0; i < 2; ++i) {
    const Mini<GstSample> sample = decoded.pull();
    EXPECT_EQ(peak_error(image_of(sample.get()), image_of(pictures.pull().get())), 0);
    EXPECT_EQ(GST_BUFFER_PTS(buffer_of(sample)), i * kFramePeriod);
  }
  EXPECT_FALSE(decoded.pull());
}

TEST_P(Parts, StripesAreCroppedAndALostOneCostsOneFrame) {
  const Image picture = make_image(make_canvas(40, 30, 1, 8), Content::kNoise);
  std::vector<Blob> stripes;
  for (int top = 0; top < 30; top += 10)
    stripes.push_back(encode(make_canvas(40, 10, 1, 8), {crop(picture[0], {0, top, 40, top + 10})}));
  Harness harness(with("crop-y=13 crop-height=11"), "video/x-raw",
                  "image/x-jpc-striped,num-stripes=3,framerate=25/1");
  for (const int i : {0, 2}) harness.push_at(stripes[i], 0);
  for (const Blob& stripe : stripes) harness.push_at(stripe, kFramePeriod);
  const std::vector<Output> outputs = harness.finish();
  ASSERT_EQ(outputs.size(), 1U);
  EXPECT_EQ(peak_error(outputs[0].image, {crop(picture[0], {0, 13, 40, 24})}), 0);
  EXPECT_THAT(harness.warnings(), ElementsAre(HasSubstr("only 2 of its 3 stripes")));
}

ON_BOTH_BACKENDS(Overrides);

TEST_P(Overrides, ColorimetrySaysWhatTheSamplesAre) {
  const Sample plain(make_canvas(32, 24, 3, 12));
  const Image shown = Harness(with("colorimetry=xyz"), "video/x-raw,format=RGB").decode(plain.bytes).image;
  EXPECT_LE(peak_error(shown, cinema_to_screen(plain.image, Screen::kSrgb, 8)), 1);
  const Sample cinema(plain.canvas, Content::kScene, {.profile = 3});
  EXPECT_EQ(peak_error(Harness(with("colorimetry=sRGB")).decode(cinema.bytes).image, cinema.image), 0);

  // The encoder's comment says limited range, in which this grey would be 0.
  const Blob dark = bytes_of(
      Pipeline("videotestsrc pattern=black ! video/x-raw,format=Y444,width=16,height=16 ! j2kcudaenc " +
               with())
          .pull()
          .get());
  EXPECT_EQ(Harness(with("colorimetry=1:3:5:1"), "video/x-raw,format=RGB").decode(dark).image[0].at(0, 0),
            16);

  Harness wrong(with("colorimetry=vivid"));
  EXPECT_EQ(wrong.push(plain.bytes), GST_FLOW_NOT_NEGOTIATED);
  EXPECT_THAT(wrong.errors(), testing::Contains(HasSubstr("colorimetry is \"vivid\"")));
}

// As "frame profile: rule".
std::vector<std::string> violations(const std::string& description, size_t frames) {
  Pipeline pipeline(description);
  EXPECT_EQ(pull_to_end(pipeline).size(), frames);
  std::vector<std::string> found;
  while (const Mini<GstMessage> message{
      gst_bus_pop_filtered(GST_ELEMENT_BUS(pipeline.get()), GST_MESSAGE_ELEMENT)}) {
    const GstStructure* fields = gst_message_get_structure(message.get());
    guint64 frame = 0;
    if (gst_structure_has_name(fields, "j2kcuda-violation") &&
        gst_structure_get_uint64(fields, "frame", &frame))
      found.push_back(
          concat(frame, " ", gst::string_field(fields, "profile"), ": ", gst::string_field(fields, "rule")));
  }
  return found;
}

ON_BOTH_BACKENDS(Validation);

TEST_P(Validation, NamesEachBrokenRuleAndDecodesAnyway) {
  const Blob good =
      bytes_of(Pipeline("videotestsrc pattern=snow ! "
                        "video/x-raw,format=RGB,width=96,height=64,framerate=24/1 ! j2kcudaenc " +
                        with("profile=dci-2k"))
                   .pull()
                   .get());
  Blob bad = good;
  bad[find_marker(bad, 0xFF5C) + 4] += 0x20;
  const TemporaryFile file(join({good, bad, good}));
  const auto check = [&](const std::string& rate, const std::string& properties) {
    return violations(
        concat(file.source(), " ! image/x-jpc,framerate=", rate, " ! j2kcudadec ", with(properties)), 3);
  };
  EXPECT_THAT(check("24/1", "validate=true"),
              ElementsAre("1 dci-2k: the number of guard bits must be 1, not 2"));
  EXPECT_THAT(check("24/1", ""), IsEmpty());
  EXPECT_THAT(check("25000/1", "validate=true"),
              testing::Contains(concat("2 dci-2k: the frame may have 1250 bytes, not ", good.size())));
  EXPECT_THAT(check("24/1", "validate=true validate-profile=imf"),
              testing::Contains(HasSubstr("0 imf: Rsiz must name an IMF")));

  Harness unnamed(with("validate=true"));
  unnamed.decode(Sample(make_canvas(16, 16, 1, 8)).bytes);
  EXPECT_THAT(unnamed.warnings(), ElementsAre(HasSubstr("names no profile")));
}

TEST_P(Validation, HoldsATrackToWhatItsContainerPromises) {
  const TemporaryFile file(MxfFile{.wrapping = 1,
                                   .descriptor = {{0x3201, mxf_name(0x0401020203010103)}},
                                   .pictures = {{Sample(make_canvas(16, 16, 3, 12)).bytes}}}
                               .write());
  EXPECT_THAT(violations(file.source() + " ! j2kmxfdemux ! j2kcudadec " + with("validate=true"), 1),
              testing::Contains("0 dci-2k: Rsiz must be 3, not 0x0"));
}

}  // namespace
}  // namespace j2kcuda::test
