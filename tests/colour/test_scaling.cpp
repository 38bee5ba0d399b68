// The decoder scales for a downstream that does not take the picture's size.
#include "colour/helpers.h"

namespace j2kcuda::test {
namespace {

ON_BOTH_BACKENDS(Scaled);

TEST_P(Scaled, PicturesKeepTheirShape) {
  const Sample sample(make_canvas(240, 100, 3, 8));
  const std::pair<const char*, const char*> cases[] = {
      {"width=120", "width=120,height=50,pixel-aspect-ratio=1/1"},
      {"height=30", "width=72,height=30,pixel-aspect-ratio=1/1"},
      {"width=[16,96],height=[16,96]", "width=96,height=40,pixel-aspect-ratio=1/1"},
      {"width=160,height=90", "width=160,height=90,pixel-aspect-ratio=27/20"},
      {"pixel-aspect-ratio=2/1", "width=120,height=100"},
      {"width=120; video/x-raw,format=GRAY8", "format=GRAY8,width=240,height=100"},
  };
  for (const auto& [wanted, expected] : cases)
    EXPECT_TRUE(has_fields(Harness(with(), concat("video/x-raw,", wanted)).decode(sample.bytes).caps.get(),
                           expected));
}

TEST_P(Scaled, PicturesMatchTheirReference) {
  const ExactConversion::Scaled sizes[] = {{{}, 0, 300, 45, {0, 0, 300, 45}},
                                           {{}, 0, 600, 90, {0, 0, 600, 90}},
                                           {{}, 1, 160, 90, {0, 32, 160, 56}},
                                           {{}, 2, 100, 12, {10, 0, 90, 12}}};
  const std::tuple<Canvas, const char*, VideoKind> sources[] = {
      {make_canvas(400, 60, 3, 12), "colorspace=XYZ", kCinemaKind},
      {make_ycbcr_canvas(400, 60, 10, 2, 1), "colorimetry=bt709", kVideoKind},
      {make_ycbcr_canvas(400, 60, 8, 2, 2), "colorimetry=bt2100-hlg", {ColourModel::kYcbcr, kBt2100Hlg}}};
  for (const auto& [canvas, caps, kind] : sources) {
    const Sample sample(canvas);
    for (ExactConversion::Scaled size : sizes) {
      size.full = canvas.area;
      for (const char* format : {"NV12,colorimetry=bt709", "BGRx,colorimetry=sRGB"}) {
        const std::string fields =
            concat(",pixel-aspect-ratio=1/1,width=", size.width, ",height=", size.height, ",format=", format);
        const Output output =
            Harness(with(), raw_caps(is_cuda(), fields), concat("image/x-jpc,", caps)).decode(sample.bytes);
        EXPECT_TRUE(is_what_its_caps_say(output, oracle_decode(sample.bytes, size.levels),
                                         {.from = kind, .scaled = size}))
            << caps;
      }
    }
  }
}

// Where a primary's light is nearly 0, BT.709's curve magnifies the least error. Every colour here has no
// red.
TEST_P(Scaled, ColoursAtTheEdgeOfTheGamutMatchTheirReference) {
  const Canvas canvas = make_canvas(400, 200, 3, 12);
  constexpr double kGreen[] = {0.357584, 0.715169, 0.119195};  // X, Y and Z.
  constexpr double kBlue[] = {0.180481, 0.072192, 0.950532};
  Image image = make_image(canvas);
  for (int i = 0; i < 3 * 400 * 200; ++i) {
    const int c = i % 3;
    const int pixel = i / 3;
    const double light =
        kGreen[c] * (0.8 + pixel % 400 / 2000.0) + kBlue[c] * (0.8 + (pixel - pixel % 400) / 4e5);
    image[c].samples[pixel] = static_cast<int>(std::lround(4095 * std::pow(light * 48 / 52.37, 1 / 2.6)));
  }
  const Output output =
      Harness(with(), raw_caps(is_cuda(), ",format=RGBx,colorimetry=1:1:5:1,width=373,height=187"),
              "image/x-jpc,colorspace=XYZ")
          .decode(encode(canvas, image));
  EXPECT_TRUE(is_what_its_caps_say(
      output, image, {.from = kCinemaKind, .scaled = {{canvas.area, 0, 373, 187, {0, 0, 373, 187}}}}));
}

TEST_P(Scaled, AnExactHalfIsTheLowerResolutionAsItIs) {
  const Sample sample(make_canvas(128, 96, 3, 8));
  Harness harness(with(), "video/x-raw,width=64,height=48");
  EXPECT_EQ(peak_error(harness.decode(sample.bytes).image, oracle_decode(sample.bytes, 1)), 0);
}

// Each field is flat, and then each row has its own number, so that any mixing or shift shows.
TEST_P(Scaled, FieldsStayApartAndInPlace) {
  const Canvas canvas = make_canvas(32, 64, 1, 8);
  Image frame = make_image(canvas);
  for (int i = 0; i < 32 * 64; ++i) frame[0].samples[i] = 2 * (i / 32) + 100 * (i / 32 % 2);
  const Canvas half = make_canvas(32, 32, 1, 8);
  const Blob fields = join({encode(half, field_of(frame, 0)), encode(half, field_of(frame, 1))});
  for (const int height : {96, 24}) {
    for (const bool is_whole : {false, true}) {
      const Output output =
          Harness(with(), concat("video/x-raw,width=32,height=", height),
                  concat("image/x-jpc,interlace-mode=interleaved", is_whole ? ",fields=1" : ""))
              .decode(is_whole ? encode(canvas, frame) : fields);
      EXPECT_EQ(output.field("interlace-mode"), "interleaved");
      for (int y = 4; y < height - 4; ++y)
        EXPECT_NEAR(output.image[0].at(5, y), 2 * ((y + 0.5) * 64 / height - 0.5) + 100 * (y % 2), 1)
            << height << " row " << y;
    }
  }
}

TEST_P(Scaled, StripesFillTheFrame) {
  Image picture = make_image(make_canvas(40, 48, 1, 8));
  for (int i = 0; i < 40 * 48; ++i) picture[0].samples[i] = 50 + 2 * (i / 40);
  Harness harness(with(), "video/x-raw,width=40,height=70,pixel-aspect-ratio=1/1",
                  "image/x-jpc-striped,num-stripes=3");
  for (int top = 0; top < 48; top += 16)
    harness.push_at(encode(make_canvas(40, 16, 1, 8), {crop(picture[0], {0, top, 40, top + 16})}), 0);
  const Plane plane = harness.pull().image[0];
  for (int y = 0; y < 70; ++y) EXPECT_EQ(plane.at(7, y), y < 10 || y >= 58 ? 0 : 50 + 2 * (y - 10)) << y;
}

TEST_P(Scaled, APaletteIsLookedUpFirst) {
  const Canvas canvas = make_canvas(32, 16, 1, 8);
  Image indices = make_image(canvas);
  for (int i = 0; i < 32 * 16; ++i) indices[0].samples[i] = 2 * (i % 2);
  const Blob boxes =
      join({enumerated_colour(16), box("pclr", {0, 3, 3, 7, 7, 7, 0, 0, 0, 255, 0, 255, 0, 200, 0}),
            box("cmap", {0, 0, 1, 0, 0, 0, 1, 1, 0, 0, 1, 2})});
  const Image image = Harness(with(), "video/x-raw,width=8", "image/jp2")
                          .decode(make_file(canvas, encode(canvas, indices), boxes))
                          .image;
  EXPECT_THAT((Codes{image[0].at(4, 2), image[1].at(4, 2), image[2].at(4, 2)}), near_codes({0, 100, 0}));
}

TEST_P(Scaled, AnAbsurdSizeIsRefused) {
  Harness harness(with(), "video/x-raw,width=30000");
  harness.push(Sample(make_canvas(1, 300, 1, 8), Content::kScene, {.levels = 0}).bytes);
  EXPECT_THAT(harness.finish(), IsEmpty());
  EXPECT_THAT(harness.warnings(), ElementsAre(HasSubstr("scaled to 30000x9000000")));
}

class Screeners : public ElementTest {
 protected:
  static Mini<GstSample> play(const std::string& track, const std::string& fields) {
    return Pipeline(concat("filesrc location=", track, " ! j2kmxfdemux ! j2kcudadec ", with(), " ! ",
                           is_cuda() ? kCudaCaps : "video/x-raw",
                           ",format=NV12,colorimetry=bt709,width=1920,height=1080", fields))
        .pull();
  }

  // The decoder's raw samples are checked against OpenJPEG elsewhere, and their last bit counts here.
  static Image samples_of(const std::string& track, int levels) {
    return image_of(Pipeline(concat("filesrc location=", track,
                                    " ! j2kmxfdemux ! j2kcudadec xyz-output=raw reduce=", levels, " ", with(),
                                    " ! video/x-raw"))
                        .pull()
                        .get());
  }
};
INSTANTIATE_TEST_SUITE_P(, Screeners, testing::Values("cpu", "cuda"),
                         [](const auto& test) { return std::string(test.param); });

TEST_P(Screeners, ComeFromAFilmTrack) {
  NEED_DATA("wild");
  const Blob frame = read_file(data_path("wild/X_5_2K_24_235_CBR_STEM24_000.j2k"));
  const TemporaryFile track(MxfFile{.wrapping = 1, .pictures = {{frame}, {frame}}}.write());
  const Image source = samples_of(track.path(), 0);
  for (const auto& [fields, content] :
       {std::pair{"", Rect{0, 0, 1920, 1080}}, {",pixel-aspect-ratio=1/1", {0, 138, 1920, 942}}}) {
    const Mini<GstSample> sample = play(track.path(), fields);
    EXPECT_TRUE(
        is_what_its_caps_say(image_of(sample.get()), caps_of(sample), source,
                             {.from = kCinemaKind, .scaled = {{{0, 0, 2048, 857}, 0, 1920, 1080, content}}}));
  }
}

TEST_P(Screeners, ComeFromAnHdrTrack) {
  NEED_DATA("packages/imf_photon_pq");
  const std::string track =
      data_path("packages/imf_photon_pq/VIDEO_23e9a145-f2da-4183-86b2-1c399db41afb.mxf");
  const Mini<GstSample> sample = play(track, "");
  EXPECT_TRUE(is_what_its_caps_say(image_of(sample.get()), caps_of(sample), samples_of(track, 1),
                                   {.from = {.signal = kP3Pq}, .peak = 4000}));
}

}  // namespace
}  // namespace j2kcuda::test
