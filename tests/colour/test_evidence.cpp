// What the decoder and the command take a picture's colours to be.
#include "colour/helpers.h"

namespace j2kcuda::test {
namespace {

// An orange of 200, 100, 50, in several forms.
constexpr Codes kOrange{200, 100, 50};
constexpr Codes kOrangeInSycc{124, 86, 182};
constexpr Codes kOrangeInBt601{123, 91, 175};
constexpr Codes kOrangeInBt709{117, 96, 174};

struct Shown {
  Codes pixel;
  std::vector<std::string> assumptions;
};

Shown show_with(const std::string& description) {
  Pipeline pipeline(description + " ! video/x-raw,format=RGB");
  Shown shown{first_pixel(image_of(pipeline.pull().get()))};
  while (const Mini<GstMessage> message{
      gst_bus_pop_filtered(GST_ELEMENT_BUS(pipeline.get()), GST_MESSAGE_INFO)}) {
    gchar* text = nullptr;
    gst_message_parse_info(message.get(), nullptr, &text);
    shown.assumptions.push_back(gst::take_string(text));
  }
  return shown;
}

Shown show_bytes(const Blob& bytes, const std::string& caps, const std::string& properties = "") {
  const TemporaryFile file(bytes);
  return show_with(concat(file.source(), " ! ", caps, " ! j2kcudadec backend=cpu ", properties));
}

Blob with_comment(const Blob& codestream, std::string_view text) {
  return insert_at(codestream, find_marker(codestream, kSotMarker),
                   segment(kCommentMarker, join({{0, 1}, text_bytes(text)})));
}

class Evidence : public testing::Test {
 protected:
  const Canvas full = make_canvas(16, 16, 3, 8);
  const Canvas halved = make_ycbcr_canvas(16, 16, 8, 2, 1);
};

TEST_F(Evidence, EveryRtpSamplingIsBelieved) {
  const std::tuple<const char*, Canvas, Codes> cases[] = {
      {"RGB", full, kOrange},
      {"RGBA", make_canvas(16, 16, 4, 8), kOrange},
      {"BGR", full, {50, 100, 200}},
      {"BGRA", make_canvas(16, 16, 4, 8), {50, 100, 200}},
      {"YCbCr-4:4:4", full, kOrangeInBt601},
      {"YCbCr-4:2:2", halved, kOrangeInBt601},
      {"YCbCr-4:2:0", make_ycbcr_canvas(16, 16, 8, 2, 2), kOrangeInBt601},
      {"YCbCr-4:1:1", make_ycbcr_canvas(16, 16, 8, 4, 1), kOrangeInBt601}};
  for (const auto& [sampling, canvas, codes] : cases) {
    for (const char* between : {"", " ! j2kframeparse", " ! j2kcudatranscode backend=cpu"}) {
      EXPECT_THAT(show_bytes(flat_picture(canvas, codes, {.levels = 1}),
                             concat("image/x-jpc,sampling=", sampling, between))
                      .pixel,
                  near_codes(kOrange, 2))
          << sampling << between;
    }
  }
}

TEST_F(Evidence, FramesThatDifferOnlyInTheirCommentsAreEachBelieved) {
  const Blob rgb = flat_picture(full, kOrange);
  const Blob ycbcr =
      with_comment(flat_picture(full, kOrangeInBt709),
                   "j2kcuda colour: model=ycbcr primaries=1 transfer=13 matrix=1 full-range=0");
  const TemporaryFile file(join({rgb, ycbcr, ycbcr, rgb}));
  Pipeline pipeline(file.source() + " ! j2kcudadec backend=cpu ! video/x-raw,format=RGB");
  for (int frame = 0; frame < 4; ++frame)
    EXPECT_THAT(first_pixel(image_of(pipeline.pull().get())), near_codes(kOrange, 2)) << frame;
}

TEST_F(Evidence, AContainersMatrixOrAUsersMakesYcbcr) {
  const Blob bytes = flat_picture(full, kOrangeInBt709);
  for (const Shown& shown : {show_bytes(bytes, "image/x-jpc,colorimetry=bt709"),
                             show_bytes(bytes, "image/x-jpc", "colorimetry=bt709"),
                             show_bytes(bytes, "image/x-jpc ! j2kframeparse", "colorimetry=bt709")}) {
    EXPECT_THAT(shown.pixel, near_codes(kOrange));
    EXPECT_THAT(shown.assumptions, IsEmpty());
  }
  // The component transform is only for RGB.
  EXPECT_EQ(
      show_bytes(flat_picture(full, kOrange, {.component_transform = true}), "image/x-jpc,colorimetry=bt709")
          .pixel,
      kOrange);
}

TEST_F(Evidence, WhatIsAssumedIsSaidOnce) {
  for (const char* caps : {"image/x-jpc", "image/x-jpc ! j2kframeparse"}) {
    const Blob rgb = flat_picture(full, kOrange);
    EXPECT_THAT(show_bytes(join({rgb, rgb}), caps).assumptions, ElementsAre(HasSubstr("RGB is assumed")));
    EXPECT_THAT(show_bytes(flat_picture(halved, kOrangeInBt601), caps).assumptions,
                ElementsAre(HasSubstr("limited-range BT.601 YCbCr is assumed")));
    EXPECT_THAT(show_bytes(flat_picture(full, kOrange, {.component_transform = true}), caps).assumptions,
                IsEmpty());
  }
}

TEST_F(Evidence, AnSyccBoxIsFullRangeUnlessAVideoEncoderWroteIt) {
  const auto file = [&](const Blob& codestream, uint32_t space) {
    return make_file(halved, codestream, enumerated_colour(space));
  };
  for (const uint32_t space : {18, 24}) {
    const Shown still = show_bytes(file(flat_picture(halved, kOrangeInSycc), space), "image/jp2");
    EXPECT_THAT(still.pixel, near_codes(kOrange));
    // The tests code with OpenJPEG, as FFmpeg may.
    EXPECT_THAT(still.assumptions, ElementsAre(HasSubstr("full-range BT.601")));
  }
  const Blob video = flat_picture(halved, kOrangeInBt601);
  for (const Shown& shown : {show_bytes(file(with_comment(video, "Lavc59.37.100"), 18), "image/jp2"),
                             show_bytes(file(video, 18), "image/x-j2c,framerate=25/1"),
                             show_bytes(file(video, 18), "image/x-j2c,fields=1")}) {
    EXPECT_THAT(shown.pixel, near_codes(kOrange, 2));
    EXPECT_THAT(shown.assumptions, ElementsAre(HasSubstr("limited-range BT.601")));
  }
}

TEST_F(Evidence, BoxesCountWhereverTheyLie) {
  const Blob plain = make_file(full, flat_picture(full, kOrangeInSycc), {});
  const size_t header = 32;
  const size_t codestream = header + read_number(plain, header, 4);
  const Blob sycc = enumerated_colour(18);
  const Blob code_points = box("colr", {5, 1, 0, 0, 1, 0, 13, 0, 6, 0x80});
  const Blob files[] = {insert_at(plain, codestream, sycc),
                        insert_at(plain, codestream, box("jplh", box("cgrp", sycc))),
                        insert_at(plain, codestream, join({enumerated_colour(16), code_points})),
                        join({slice(plain, 0, header), slice(plain, codestream),
                              box("jp2h", join({slice(plain, header + 8, codestream), sycc}))})};
  for (const Blob& file : files)
    EXPECT_THAT(show_bytes(file, "image/jp2").pixel, near_codes(kOrange)) << &file - files;
}

TEST_F(Evidence, RegistrationSaysWhereChromaLies) {
  const Blob plain = flat_picture(halved, kOrangeInBt601);
  const Blob centred = insert_at(plain, find_marker(plain, kSotMarker),
                                 segment(0xFF63, {0, 0, 0, 0, 64, 0, 0, 0, 64, 0, 0, 0}));
  EXPECT_EQ(Harness("backend=cpu").decode(plain).field("chroma-site"), "mpeg2");
  EXPECT_EQ(Harness("backend=cpu").decode(centred).field("chroma-site"), "jpeg");
}

TEST_F(Evidence, FfmpegsFilesShowTheirColours) {
  NEED_FFMPEG();
  const TemporaryFolder folder;
  for (const auto& [name, pixels, format] : {std::tuple{"a.jp2", "yuv422p", "jp2"},
                                             {"b.jp2", "yuv444p", "jp2"},
                                             {"c.mov", "yuv422p", "jp2"},
                                             {"d.mp4", "yuv420p", "jp2"},
                                             {"e.mov", "rgb24", "j2k"},
                                             {"f.mxf", "rgb24", "j2k"},
                                             {"g.mxf", "yuv444p", "j2k"},
                                             {"h.mxf", "yuv422p", "jp2"}}) {
    // A bare codestream of high definition would be BT.709.
    const std::string size = std::string_view(format) == "jp2" ? "96x720" : "96x64";
    ASSERT_EQ(run_program({"ffmpeg", "-v", "error", "-f", "lavfi", "-i",
                           "color=0xC86432:s=" + size + ",format=rgb24", "-frames:v", "1", "-c:v", "jpeg2000",
                           "-pred", "1", "-format", format, "-pix_fmt", pixels, folder / name})
                  .exit_status,
              0);
    EXPECT_THAT(show_with("filesrc location=" + folder / name + " ! decodebin ! videoconvert").pixel,
                near_codes(kOrange, 4))
        << name;
  }
}

TEST_F(Evidence, TaggedRgbInQuickTimeIsFullRange) {
  NEED_FFMPEG();
  const TemporaryFolder folder;
  ASSERT_EQ(run_program({"ffmpeg",
                         "-v",
                         "error",
                         "-f",
                         "lavfi",
                         "-i",
                         "color=0xC86432:s=96x64,format=rgb24",
                         "-frames:v",
                         "3",
                         "-c:v",
                         "jpeg2000",
                         "-pred",
                         "1",
                         "-colorspace",
                         "rgb",
                         "-color_primaries",
                         "bt709",
                         "-color_trc",
                         "bt709",
                         folder / "a.mov"})
                .exit_status,
            0);
  EXPECT_THAT(show_with("filesrc location=" + folder / "a.mov" + " ! qtdemux ! j2kcudadec backend=cpu").pixel,
              near_codes(kOrange, 2));
}

TEST_F(Evidence, YcbcrUnderTheRgbDescriptorOfMxfIsKnownByItsLayout) {
  const TemporaryFile track(MxfFile{.descriptor = {{0x3401, {'Y', 8, 'U', 8, 'V', 8, 0, 0}}},
                                    .pictures = {{flat_picture(full, kOrangeInBt601)}}}
                                .write());
  EXPECT_THAT(show_with(track.source() + " ! j2kmxfdemux ! j2kcudadec backend=cpu").pixel,
              near_codes(kOrange, 2));
}

TEST_F(Evidence, ChromaSitingSurvivesOurEncoder) {
  for (const char* site : {"jpeg", "mpeg2", "cosited"}) {
    const Blob frame = bytes_of(
        Pipeline(concat("videotestsrc ! video/x-raw,format=I420,width=32,height=32,chroma-site=", site,
                        " ! j2kcudaenc backend=cpu"))
            .pull()
            .get());
    EXPECT_EQ(Harness("backend=cpu").decode(frame).field("chroma-site"), site);
  }
}

class ColourCommand : public Evidence {
 protected:
  Codes run(const Blob& bytes, std::vector<std::string> options, const std::string& result = "out.png") {
    write_file(folder / "in.j2c", bytes);
    const bool is_png = result.ends_with(".png");
    options.insert(options.begin(), {"j2kcuda", is_png ? "decode" : "transcode", folder / "in.j2c",
                                     folder / result, "--backend=cpu"});
    if (!is_png) options.insert(options.end(), {"--overwrite", "--verify", "--quality=100"});
    outcome = run_program(options);
    EXPECT_EQ(outcome.exit_status, 0) << outcome.errors;
    return pixel_of(folder / result);
  }

  static Codes pixel_of(const std::string& path) {
    return show_with(concat("filesrc location=", path, path.ends_with(".png") ? " ! pngdec" : " ! jpegdec",
                            " ! videoconvert"))
        .pixel;
  }

  TemporaryFolder folder;
  Outcome outcome;
};

TEST_F(ColourCommand, TakesAColorimetry) {
  const Blob tile = flat_picture(halved, kOrangeInSycc);
  EXPECT_THAT(run(tile, {"--colorimetry", "1:4:7:1"}), near_codes(kOrange));
  EXPECT_EQ(outcome.errors, "");
  EXPECT_THAT(run(tile, {"--colorimetry", "1:4:7:1"}, "out.jpg"), near_codes(kOrange, 3));
  run(tile, {});
  EXPECT_THAT(outcome.errors, HasSubstr("limited-range BT.601 YCbCr is assumed"));
  EXPECT_EQ(
      run_program({"j2kcuda", "decode", folder / "in.j2c", folder / "out.png", "--colorimetry", "vivid"})
          .exit_status,
      2);
}

TEST_F(ColourCommand, ConvertsForFilesThatCarryNoLabel) {
  const Blob p3 = with_comment(flat_picture(full, {60, 200, 80}),
                               "j2kcuda colour: model=rgb primaries=12 transfer=13 matrix=0 full-range=1");
  EXPECT_THAT(run(p3, {}), near_codes({0, 203, 58}));
  EXPECT_THAT(run(p3, {}, "out.jpg"), near_codes({0, 203, 58}, 3));
  ASSERT_EQ(
      run_program({source_path("pipelines/to-png"), folder / "in.j2c", folder / "script.png"}).exit_status,
      0);
  EXPECT_THAT(pixel_of(folder / "script.png"), near_codes({0, 203, 58}));
  const Blob white = flat_picture(make_canvas(16, 16, 3, 12), {3794, 3960, 3890}, {.profile = kCinema2k});
  EXPECT_THAT(run(white, {"--srgb", "--xyz-white=dci"}), near_codes({255, 255, 255}));
}

}  // namespace
}  // namespace j2kcuda::test
