// Which raw video the decoder gives, and what its samples mean.
#include "elements/harness.h"
#include "support/colour_reference.h"

namespace j2kcuda::test {
namespace {

const std::string kRaw = "video/x-raw";

// Full-range RGB to limited-range BT.601, which is the matrix for small pictures.
Triple to_bt601(Triple rgb, double top, int depth) {
  const double luma = (0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2]) / top;
  const double unit = 1 << (depth - 8);
  return {unit * (16 + 219 * luma), unit * (128 + 224 * (rgb[2] / top - luma) / 1.772),
          unit * (128 + 224 * (rgb[0] / top - luma) / 1.402)};
}

Image scaled(const Image& image, int depth) {
  const double factor = ((1 << depth) - 1.0) / ((1 << image[0].depth) - 1);
  return map_pixels(image, depth,
                    [&](Triple v) { return Triple{v[0] * factor, v[1] * factor, v[2] * factor}; });
}

Image colours_of(const Output& output) { return {output.image.begin(), output.image.begin() + 3}; }

ON_BOTH_BACKENDS(Formats);

TEST_P(Formats, ByDefaultKeepDepthAndSampling) {
  const std::pair<const char*, Canvas> cases[] = {
      {"GRAY8", make_canvas(45, 31, 1, 8)},
      {"GRAY16_LE", make_canvas(45, 31, 1, 16)},
      {"RGB", make_canvas(45, 31, 3, 8)},
      {"GBR_10LE", make_canvas(45, 31, 3, 10)},
      {"GBR_12LE", make_canvas(45, 31, 3, 12)},
      {"RGBA", make_canvas(45, 31, 4, 8)},
      {"RGBA64_LE", make_canvas(45, 31, 4, 16)},
      {"I420", make_ycbcr_canvas(45, 31, 8, 2, 2)},
      {"Y42B", make_ycbcr_canvas(45, 31, 8, 2, 1)},
      {"I422_10LE", make_ycbcr_canvas(45, 31, 10, 2, 1)},
      {"I420_12LE", make_ycbcr_canvas(45, 31, 12, 2, 2)},
  };
  Harness harness(with(), "ANY");
  for (const auto& [format, canvas] : cases) {
    const Sample sample(canvas);
    const Output output = harness.decode(sample.bytes);
    EXPECT_EQ(output.field("format"), format);
    EXPECT_FALSE(output.is_on_device());
    EXPECT_EQ(peak_error(output.image, sample.image), 0) << format;
  }
}

TEST_P(Formats, RgbIsPackedOnRequest) {
  const Sample sample(make_canvas(45, 31, 3, 12));
  for (const auto& [format, depth] : {std::pair{"RGBA", 8}, {"BGRx", 8}, {"RGB10A2_LE", 10}}) {
    const Output output = Harness(with(), kRaw + ",format=" + format).decode(sample.bytes);
    EXPECT_EQ(peak_error(colours_of(output), scaled(sample.image, depth)), 0) << format;
    if (output.image.size() == 4) {
      EXPECT_THAT(output.image[3].samples, testing::Each((1 << output.image[3].depth) - 1));
    }
  }
}

TEST_P(Formats, ChromaIsAveragedForNv12AndP010) {
  const Sample sample(make_ycbcr_canvas(46, 32, 10, 2, 1));
  for (const auto& [format, divisor] : {std::pair{"NV12", 4}, {"P010_10LE", 1}}) {
    const Output output = Harness(with(), kRaw + ",format=" + format).decode(sample.bytes);
    for (int c = 0; c < 3; ++c) {
      const int rows = c == 0 ? 1 : 2;
      for (int i = 0; i < std::ssize(output.image[c].samples); ++i) {
        const int x = i % output.image[c].width;
        const int top = i / output.image[c].width * rows;
        const double mean = (sample.image[c].at(x, top) + sample.image[c].at(x, top + rows - 1)) / 2.0;
        ASSERT_NEAR(output.image[c].samples[i], std::min(mean / divisor, 1024.0 / divisor - 1), 0.501)
            << format << " plane " << c;
      }
    }
  }
}

TEST_P(Formats, EveryOneShowsTheSameColour) {
  const Canvas canvas = make_canvas(21, 14, 3, 8);
  const Triple colour{200, 90, 30};
  const Blob bytes = encode(canvas, map_pixels(make_image(canvas), 8, [&](Triple) { return colour; }));
  for (const bool on_device : {false, true}) {
    if (on_device && !is_cuda()) continue;
    for (const std::string& format : template_formats(on_device)) {
      const GstVideoFormatInfo* info =
          gst_video_format_get_info(gst_video_format_from_string(format.c_str()));
      const bool is_ycbcr = GST_VIDEO_FORMAT_INFO_IS_YUV(info);
      const std::string caps =
          (on_device ? kCudaCaps : kRaw) + ",format=" + format + (is_ycbcr ? ",colorimetry=bt601" : "");
      const Output output = Harness(with(), caps).decode(bytes);
      ASSERT_EQ(output.is_on_device(), on_device);
      const int depth = output.image[0].depth;
      const double gain = ((1 << depth) - 1) / 255.0;
      Triple expected = is_ycbcr ? to_bt601(colour, 255, depth)
                                 : Triple{gain * colour[0], gain * colour[1], gain * colour[2]};
      if (GST_VIDEO_FORMAT_INFO_IS_GRAY(info))
        expected[0] = gain * (0.2126 * colour[0] + 0.7152 * colour[1] + 0.0722 * colour[2]);
      for (size_t c = 0; c < std::min<size_t>(output.image.size(), 3); ++c) {
        EXPECT_THAT(output.image[c].samples,
                    testing::Each(testing::ResultOf([](int v) { return v * 1.0; },
                                                    testing::DoubleNear(expected[c], 0.51))))
            << caps << " component " << c;
      }
    }
  }
}

TEST(DeviceFormats, HoldPicturesOfOddSize) {
  NEED_GPU();
  Harness harness("backend=cuda", kCudaCaps);
  for (const Canvas& canvas : {make_ycbcr_canvas(45, 31, 8, 2, 2), make_ycbcr_canvas(45, 31, 10, 2, 2),
                               make_ycbcr_canvas(45, 31, 10, 2, 1), make_ycbcr_canvas(257, 32, 10, 2, 2),
                               make_canvas(45, 31, 3, 8), make_canvas(1, 1, 4, 8)}) {
    const Sample sample(canvas, Content::kScene, {.levels = 0});
    const Output output = harness.decode(sample.bytes);
    EXPECT_TRUE(output.is_on_device());
    EXPECT_EQ(peak_error(output.image, sample.image), 0) << output.field("format");
  }
}

TEST_P(Formats, SignedAndOddDepthsAreRaisedAndScaled) {
  const Sample sample({{0, 0, 45, 31}, {{14, true}}}, Content::kNoise);
  const Output output = Harness(with()).decode(sample.bytes);
  EXPECT_EQ(output.field("format"), "GRAY16_LE");
  Image expected = sample.image;
  for (int32_t& value : expected[0].samples)
    value = static_cast<int32_t>(std::lround((value + 8192) * 65535.0 / 16383));
  EXPECT_LE(peak_error(output.image, expected), 1);
}

TEST_P(Formats, RealFilesGetTheirOwnCaps) {
  NEED_DATA("wild");
  const std::pair<const char*, const char*> cases[] = {{"issue142.j2k", "I422_10LE"},
                                                       {"issue411-ycc420.jp2", "I420"},
                                                       {"simple_dec_irv97_64x64_tiles_yuv.jph", "I420"},
                                                       {"basn6a08.jp2", "RGBA"},
                                                       {"made_ht_422_10bit_1080.j2c", "I422_10LE"}};
  Harness harness(with(), kRaw, "image/jp2");
  for (const auto& [file, format] : cases) {
    const Blob bytes = read_file(data_path("wild") / file);
    const Output output = harness.decode(bytes);
    EXPECT_EQ(output.field("format"), format) << file;
    EXPECT_LE(peak_error(output.image, oracle_decode(bytes)), 1) << file;
  }
}

TEST_P(Formats, EveryOrdinaryFileGivesAFrame) {
  NEED_DATA("wild");
  for (const std::string& caps : {kRaw, is_cuda() ? kCudaCaps : kRaw + ",format=RGBA"}) {
    Harness harness(with(), caps, "image/jp2,parsed=true");
    for (const Row& row : read_table(data_path("wild/manifest.tsv"))) {
      const Output output = harness.decode(read_file(data_path("wild") / row.at("file")));
      EXPECT_EQ(std::to_string(output.image[0].width) + "x" + std::to_string(output.image[0].height),
                row.at("size"))
          << row.at("file");
      EXPECT_EQ(output.is_corrupt, row.at("file").starts_with("made_cut")) << row.at("file");
    }
  }
}

TEST_P(Formats, ColourFilesMatchTheirSrgbReferences) {
  NEED_DATA("conformance");
  Harness harness(with(), kRaw + ",format=RGB", "image/jp2");
  for (const std::string number : {"2", "3", "5", "9"}) {  // Reordered sYCC, 4:2:0, ICC, palette.
    const Output output = harness.decode(read_file(data_path("conformance/jp2/file" + number + ".jp2")));
    for (int c = 0; c < 3; ++c) {
      const Plane reference =
          read_pgx(data_path("conformance/ref/jp2_" + number + "-" + std::to_string(c) + ".pgx.xz"));
      EXPECT_LE(difference(output.image[c], reference).peak, 4) << "file " << number;
    }
  }
}

TEST_P(Formats, TheCarrierIsUsedOnlyWhereItIsNamed) {
  const std::string memory = is_cuda() ? kCudaCaps : kRaw;
  for (const auto& [name, canvas] :
       {std::pair{"gray", make_canvas(45, 31, 1, 12)}, {"rgb", make_canvas(45, 31, 3, 13)}}) {
    const Sample sample(canvas);
    const Output carried =
        Harness(with(), memory + ",format=Y444_16LE,j2k-components={rgb,xyz,gray,ycbcr},j2k-depth=[1,16]")
            .decode(sample.bytes);
    EXPECT_EQ(carried.field("j2k-components"), name);
    EXPECT_EQ(carried.image[0].depth, canvas.components[0].depth);
    EXPECT_EQ(peak_error(carried.image, sample.image), 0);
    EXPECT_EQ(Harness(with(), memory).decode(sample.bytes).field("j2k-components"), "");
  }
}

TEST_P(Formats, CinemaBecomesWhatXyzOutputSays) {
  const Sample cinema(make_canvas(128, 96, 3, 12), Content::kNoise, {.profile = kCinema2k});
  Harness harness(with(), kRaw + ",format=RGB");
  for (const auto& [mode, screen] : {std::pair{"auto", Screen::kSrgb},
                                     {"bt709", Screen::kBt709},
                                     {"p3", Screen::kDisplayP3},
                                     {"srgb", Screen::kSrgb}}) {
    harness.set("xyz-output", mode);
    EXPECT_LE(peak_error(harness.decode(cinema.bytes).image, cinema_to_screen(cinema.image, screen, 8)), 1)
        << mode;
  }
  const Output deep = Harness(with()).decode(cinema.bytes);
  EXPECT_EQ(deep.field("format"), "GBR_12LE");
  EXPECT_LE(peak_error(deep.image, cinema_to_screen(cinema.image, Screen::kSrgb, 12)), 1);
  EXPECT_EQ(peak_error(Harness(with("xyz-output=raw")).decode(cinema.bytes).image, cinema.image), 0);

  const Output named = Harness(with(), kRaw + "; video/x-raw,j2k-components=xyz").decode(cinema.bytes);
  EXPECT_EQ(named.field("j2k-components"), "xyz");
  EXPECT_EQ(peak_error(named.image, cinema.image), 0);
}

TEST_P(Formats, CapsCanSayThatAPictureIsCinema) {
  const Sample plain(make_canvas(45, 31, 3, 12));
  const Output output =
      Harness(with(), kRaw + ",format=RGB", "image/x-jpc,colorspace=XYZ").decode(plain.bytes);
  EXPECT_LE(peak_error(output.image, cinema_to_screen(plain.image, Screen::kSrgb, 8)), 1);
}

TEST(Negotiation, FailsWithAReasonIfTheCpuIsAskedForDeviceMemory) {
  Harness harness("backend=cpu", kCudaCaps);
  EXPECT_EQ(harness.push(Sample(make_canvas(8, 8, 3, 8)).bytes), GST_FLOW_NOT_NEGOTIATED);
  EXPECT_THAT(harness.errors(), ElementsAre(HasSubstr("the CPU backend cannot write CUDAMemory")));
}

TEST(Negotiation, FollowsADownstreamThatChangesItsMind) {
  const Sample sample(make_canvas(20, 10, 3, 8));
  Harness harness("backend=cpu", kRaw + ",format=RGBA");
  EXPECT_EQ(harness.decode(sample.bytes).field("format"), "RGBA");
  gst_harness_set_sink_caps_str(harness.get(), "video/x-raw,format=BGRx");
  const Output output = harness.decode(sample.bytes);
  EXPECT_EQ(output.field("format"), "BGRx");
  EXPECT_EQ(peak_error(output.image, sample.image), 0);
}

}  // namespace
}  // namespace j2kcuda::test
