// j2kcudaenc: its formats, its caps, its flow, and what comes back through the decoder.
#include "elements/pipeline.h"
#include "runtime/error.h"

namespace j2kcuda::test {
namespace {

constexpr const char* kSize = "width=94,height=62,framerate=25/1";

std::string bars(const std::string& fields, int frames = 1) {
  return concat("videotestsrc pattern=smpte num-buffers=", frames, " ! video/x-raw,", fields);
}

std::vector<Blob> pull_all(const std::string& description) {
  Pipeline pipeline(description);
  std::vector<Blob> frames;
  while (const Mini<GstSample> sample = pipeline.pull()) frames.push_back(bytes_of(sample.get()));
  return frames;
}

Mini<GstBuffer> random_frame(const std::string& caps, Image& image) {
  const Mini<GstCaps> parsed(gst_caps_from_string(caps.c_str()));
  GstVideoInfo info;
  gst_video_info_from_caps(&info, parsed.get());
  Random random(1);
  Blob bytes(info.size);
  for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(random.between(0, 255));
  Mini<GstBuffer> buffer = make_buffer(bytes, 0);
  image = read_frame(buffer.get(), parsed.get());
  for (Plane& plane : image) {
    for (int32_t& sample : plane.samples) sample &= (1 << plane.depth) - 1;
  }
  return buffer;
}

class EncoderElement : public ElementTest {
 protected:
  static std::string encoder(const std::string& properties = "") {
    return " ! j2kcudaenc " + with(properties);
  }
  static std::string decoder(const std::string& properties = "") {
    return " ! j2kcudadec " + with(properties);
  }
  static Harness make(const std::string& properties, const std::string& input_caps,
                      const std::string& output_caps = "image/x-jpc") {
    return Harness(with(properties), output_caps, input_caps, nullptr, "j2kcudaenc");
  }
};
INSTANTIATE_TEST_SUITE_P(, EncoderElement, testing::Values("cpu", "cuda"),
                         [](const auto& test) { return std::string(test.param); });

TEST_P(EncoderElement, EveryFormatIsLosslessWithItsOwnComponents) {
  std::vector<std::string> formats = template_formats(false);
  formats.insert(formats.end(), {"UYVY", "YUY2"});
  for (size_t i = 0; i < formats.size(); ++i) {
    const std::string caps = "video/x-raw,width=45,height=31,framerate=25/1,format=" + formats[i];
    Image image;
    Harness harness = make(i % 2 == 0 ? "coder=ht" : "", caps);
    gst_harness_push(harness.get(), random_frame(caps, image).release());
    const Blob bytes = harness.pull_bytes();
    EXPECT_EQ(peak_error(oracle_decode(bytes), image), 0) << formats[i];
    const bool is_rgb = GST_VIDEO_FORMAT_INFO_IS_RGB(
        gst_video_format_get_info(gst_video_format_from_string(formats[i].c_str())));
    EXPECT_EQ(copy_segment(bytes, 0xFF52)[8], is_rgb ? 1 : 0)
        << "the component transform, for " << formats[i];
  }
}

// Few packets of many blocks each, which the CUDA backend downloads straight to their places.
TEST_P(EncoderElement, LargePacketsAreWhole) {
  const std::string caps = "video/x-raw,format=GRAY8,width=400,height=300,framerate=25/1";
  for (const char* rate : {"", "bitrate=10000", "coder=ht", "coder=ht bitrate=10000"}) {
    Harness harness = make(concat("levels=1 block-width=16 block-height=16 sop=true eph=true ", rate), caps);
    Image image;
    gst_harness_push(harness.get(), random_frame(caps, image).release());
    const Blob bytes = harness.pull_bytes();
    const bool is_capped = std::string_view(rate).ends_with("0");
    EXPECT_GT(psnr(oracle_decode(bytes), image), is_capped ? 20 : 1000) << rate;
    EXPECT_EQ(bytes.size() <= 50000 && bytes.size() >= 48500, is_capped) << rate << ": " << bytes.size();
  }
}

TEST_P(EncoderElement, V210IsUnpacked) {
  const std::string source = bars(concat("format=v210,", kSize));
  const Mini<GstSample> planar =
      Pipeline(source + " ! videoconvert chroma-mode=none dither=none ! video/x-raw,format=I422_10LE").pull();
  EXPECT_EQ(peak_error(oracle_decode(pull_all(source + encoder()).at(0)), image_of(planar.get())), 0);
}

TEST_P(EncoderElement, AConverterInFrontKeepsDepthAndAlpha) {
  const Image image =
      oracle_decode(pull_all(bars(concat("format=ARGB64,", kSize)) + " ! videoconvert" + encoder()).at(0));
  EXPECT_EQ(image.size(), 4U);
  EXPECT_EQ(image.at(0).depth, 16);
}

TEST_P(EncoderElement, CapsSayWhatMuxersNeed) {
  const Mini<GstSample> sample =
      Pipeline(bars(concat("format=I422_10LE,colorimetry=bt709,interlace-mode=interleaved,", kSize)) +
               encoder("profile=broadcast"))
          .pull();
  const Mini<GstCaps> expected(gst_caps_from_string(
      "image/x-jpc,alignment=frame,parsed=true,width=94,height=62,framerate=25/"
      "1,sampling=YCbCr-4:2:2,colorspace=sYUV,colorimetry=bt709,"
      "num-components=3,interlace-mode=interleaved,fields=2,profile=257,main-level=(uint)1"));
  EXPECT_TRUE(gst_caps_is_subset(gst_sample_get_caps(sample.get()), expected.get()))
      << gst::take_string(gst_caps_to_string(gst_sample_get_caps(sample.get())));
}

TEST_P(EncoderElement, WritesTheContainerThatDownstreamNames) {
  const auto start = [](const std::string& properties, const std::string& type) {
    const Blob bytes =
        pull_all(bars(concat("format=RGBA,", kSize)) + encoder(properties) + " ! " + type).at(0);
    return std::string(bytes.begin(), bytes.begin() + 120);
  };
  EXPECT_EQ(start("", "image/x-j2c").substr(4, 6), "jp2c\xFF\x4F");
  EXPECT_THAT(start("", "image/jp2"),
              testing::AllOf(HasSubstr("ftypjp2 "), HasSubstr("colr"), HasSubstr("cdef")));
  EXPECT_THAT(start("coder=ht", "image/jp2"), HasSubstr("ftypjph "));
}

TEST_P(EncoderElement, ColourSurvivesWithNoCapsToCarryIt) {
  for (const char* type : {"image/x-jpc", "image/jp2"}) {
    for (const auto& [format, colorimetry] :
         {std::pair{"Y444", "bt709"}, {"Y444_10LE", "bt2100-pq"}, {"I420", "1:4:7:1"}, {"RGB", "2:1:5:1"}}) {
      const std::string source = bars(concat("format=", format, ",colorimetry=", colorimetry, ",", kSize));
      const Output output = Harness(with(), "video/x-raw; video/x-raw,j2k-components=rgb", "image/x-jpc")
                                .decode(pull_all(source + encoder() + " ! " + type).at(0));
      EXPECT_EQ(output.field("format"), format);
      EXPECT_EQ(output.field("colorimetry"), colorimetry);
    }
  }
}

TEST_P(EncoderElement, YcbcrBecomesCinemaInItsRightColours) {
  const std::string flat =
      "videotestsrc num-buffers=1 pattern=solid-color foreground-color=0xFFC85A40 ! "
      "video/x-raw,width=1280,height=720,framerate=24/1,";
  for (const char* format : {"format=I422_10LE", "format=v210", "format=NV12"}) {
    const Mini<GstSample> sample =
        Pipeline(flat + format + encoder("profile=dci-2k") + decoder("xyz-output=bt709 reduce=5") +
                 " ! video/x-raw,format=RGB")
            .pull();
    const Image image = image_of(sample.get());
    EXPECT_NEAR(image[0].at(9, 9), 0xC8, 2) << format;
    EXPECT_NEAR(image[1].at(9, 9), 0x5A, 2) << format;
    EXPECT_NEAR(image[2].at(9, 9), 0x40, 2) << format;
  }
}

TEST_P(EncoderElement, BehindTheDecoderKeepsEveryBitAndMovesNoPixel) {
  const TemporaryFolder folder;
  const std::vector<Sample> samples{Sample(make_canvas(320, 240, 1, 12), Content::kBlack),
                                    Sample(make_canvas(320, 240, 1, 8)),
                                    Sample(make_canvas(320, 240, 3, 12)),
                                    Sample(make_canvas(320, 240, 3, 16)),
                                    Sample(make_canvas(320, 240, 4, 8)),
                                    Sample(make_canvas(320, 240, 3, 12), Content::kScene, {.profile = 3}),
                                    Sample(make_ycbcr_canvas(320, 240, 10, 2, 1)),
                                    Sample(make_ycbcr_canvas(320, 240, 12, 2, 2)),
                                    Sample(make_canvas(320, 240, 4, 16))};
  for (const Sample& sample : samples) {
    write_file(folder / "in.j2c", sample.bytes);
    Pipeline pipeline("filesrc location=" + folder / "in.j2c" + " ! image/x-jpc" + decoder("name=decoder") +
                      " ! queue" + encoder("name=encoder"));
    const Blob bytes = bytes_of(pipeline.pull().get());
    const Image image = oracle_decode(bytes);
    EXPECT_EQ(peak_error(image, sample.image), 0) << &sample - samples.data();
    EXPECT_EQ(image.at(0).depth, sample.image[0].depth);
    EXPECT_EQ(std::string(bytes.begin(), bytes.end()).find("model=xyz") != std::string::npos,
              read_number(sample.bytes, 6, 2) == 3);
    // CUDA memory has no format for deep alpha.
    if (&sample == &samples.back()) continue;
    EXPECT_EQ(pipeline.statistic("decoder", "bytes-from-device"), 0U);
    EXPECT_LT(pipeline.statistic("encoder", "bytes-to-device"), 12000U);
    EXPECT_LT(pipeline.statistic("encoder", "bytes-from-device"), bytes.size() + 2000);
  }
}

TEST_P(EncoderElement, BitrateIsACapThatCanChangeWhilePlaying) {
  const std::string caps = "video/x-raw,format=RGB,width=320,height=240,framerate=25/1";
  for (const char* coder : {"coder=classic", "coder=ht"}) {
    Harness harness = make(concat(coder, " block-width=32 block-height=32"), caps);
    Image image;
    for (const int kilobits : {20000, 8000, 30000}) {
      harness.set("bitrate", concat(kilobits));
      gst_harness_push(harness.get(), random_frame(caps, image).release());
      EXPECT_THAT(harness.pull_bytes().size(),
                  testing::AllOf(testing::Le(kilobits * 5), testing::Ge(kilobits * 5 * 97 / 100)));
    }
  }
}

TEST_P(EncoderElement, KeepsOrderAndTimeAcrossAFlush) {
  const Canvas canvas = make_canvas(160, 120, 1, 8);
  const Image images[] = {make_image(canvas, Content::kNoise), make_image(canvas, Content::kBlack)};
  Harness harness =
      make("max-frames-in-flight=16", "video/x-raw,format=GRAY8,width=160,height=120,framerate=25/1");
  gst_harness_set_live(harness.get(), FALSE);  // Or a slow frame would raise the latency.
  for (int i = 0; i < 10; ++i) harness.push(raw_planes(images[i % 2]));
  gst_harness_push_event(harness.get(), gst_event_new_flush_start());
  gst_harness_push_event(harness.get(), gst_event_new_flush_stop(TRUE));
  while (gst_harness_buffers_in_queue(harness.get()) > 0) harness.pull_bytes();
  gst_harness_set_src_caps_str(harness.get(), "video/x-raw,format=GRAY8,width=160,height=120,framerate=25/1");
  for (int i = 10; i < 40; ++i) ASSERT_EQ(harness.push(raw_planes(images[i % 2])), GST_FLOW_OK);
  gst_harness_push_event(harness.get(), gst_event_new_eos());
  ASSERT_EQ(gst_harness_buffers_in_queue(harness.get()), 30U);
  for (int i = 10; i < 40; ++i) {
    GstClockTime pts = 0;
    EXPECT_EQ(peak_error(oracle_decode(harness.pull_bytes(&pts)), images[i % 2]), 0);
    EXPECT_EQ(pts, i * kFramePeriod);
  }
  EXPECT_EQ(gst_harness_query_latency(harness.get()), kFramePeriod);
}

TEST_P(EncoderElement, RoundTripsThroughContainers) {
  const TemporaryFolder folder;
  const std::string source = bars(concat("format=I422_10LE,colorimetry=bt709,", kSize), 5);
  const std::vector<Blob> expected = pull_all(source + encoder());
  for (const auto& [muxer, demuxer] :
       {std::pair{"mxfmux", "mxfdemux"}, {"mpegtsmux", "tsdemux"}, {"mj2mux", "qtdemux"}}) {
    for (const char* coder : {"coder=classic", "coder=ht"}) {
      const Outcome outcome =
          run_launch(concat(source, encoder(coder), " ! ", muxer, " ! filesink location=", folder / "clip"));
      ASSERT_EQ(outcome.exit_status, 0) << muxer << outcome.errors;
      EXPECT_TRUE(pull_all(concat("filesrc location=", folder / "clip", " ! ", demuxer, decoder(),
                                  encoder())) == expected)
          << muxer << " " << coder;
    }
  }
}

TEST_P(EncoderElement, RoundTripsThroughRtpOnLoopback) {
  const std::string source = bars(concat("format=I422_10LE,colorimetry=bt709,", kSize), 5);
  Pipeline receiver(
      concat("udpsrc name=source address=127.0.0.1 port=0 "
             "caps=application/x-rtp,media=video,clock-rate=90000,encoding-name=JPEG2000,"
             "sampling=YCbCr-4:2:2 ! rtpj2kdepay",
             decoder(), encoder()));
  int port = 0;
  g_object_get(receiver.element("source").get(), "port", &port, nullptr);
  ASSERT_EQ(
      run_launch(concat(source, encoder("coder=ht"), " ! rtpj2kpay ! udpsink host=127.0.0.1 port=", port))
          .exit_status,
      0);
  for (const Blob& expected : pull_all(source + encoder()))
    EXPECT_TRUE(bytes_of(receiver.pull().get()) == expected);
}

TEST(EncoderErrors, SayWhatToChange) {
  const auto errors = [](const std::string& properties, const std::string& fields) {
    Harness harness("backend=cpu " + properties, "image/x-jpc", "video/x-raw,width=64,height=64," + fields,
                    nullptr, "j2kcudaenc");
    EXPECT_EQ(harness.push(Blob(64 * 64 * 4)), GST_FLOW_NOT_NEGOTIATED);
    return harness.errors().at(0);
  };
  EXPECT_THAT(errors("bitrate=1000", "format=RGB,framerate=0/1"), HasSubstr("max-frame-bytes"));
  EXPECT_THAT(errors("profile=broadcast", "format=I420,framerate=25/1"), HasSubstr("4:2:2"));
  EXPECT_THAT(errors("profile=imf-ht coder=classic", "format=RGB,framerate=25/1"),
              HasSubstr("coder must be ht"));
  EXPECT_THAT(errors("profile=dci-2k", "format=I420_10LE,colorimetry=bt2100-pq,framerate=24/1"),
              HasSubstr("tone-map"));
}

}  // namespace
}  // namespace j2kcuda::test
