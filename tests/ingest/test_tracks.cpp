// MXF tracks through the decoder: the samples, and made ones that are interlaced or HDR.
#include "ingest/helpers.h"

namespace j2kcuda::test {
namespace {

ON_BOTH_BACKENDS(Tracks);

struct SampleTrack {
  const char* name;
  size_t codestreams;
  const char* fields;
  int tolerance;  // Decoders round the irreversible wavelet differently.
};

constexpr SampleTrack kSamples[] = {
    {"regmxflib_video.mxf", 24, "width=640,height=360,framerate=24/1,colorimetry=(string)1:1:5:1", 0},
    {"photon_imf_ht.mxf", 80, "width=1920,height=1080,framerate=60000/1001,colorimetry=(string)1:1:5:1", 1},
    {"libdcp_test3.mxf", 24, "width=1998,height=1080,framerate=24/1,j2k-components=xyz", 1},
    {"libdcp_test8.mxf", 23, "width=1998,height=1080,framerate=24/1,j2k-components=xyz", 1},
    {"libdcp_3d.mxf", 48, "framerate=24/1,j2k-components=xyz,multiview-mode=frame-by-frame,views=2", 1},
};

std::string sample_source(const std::string& name) {
  return concat("filesrc location=", data_path("mxf/" + name), " ! j2kmxfdemux");
}

TEST(SampleTracks, HaveTheFramesThatFfprobeCounts) {
  NEED_DATA("mxf");
  NEED_FFMPEG();
  for (const SampleTrack& track : kSamples) {
    Pipeline pipeline(sample_source(track.name));
    EXPECT_EQ(concat(pull_to_end(pipeline).size()), ffprobe(data_path("mxf") / track.name, "nb_read_packets"))
        << track.name;
  }
}

// The CPU backend is slow, so it decodes only each track's last frame; the GPU decodes them all.
TEST_P(Tracks, TheSamplesGiveOpenJpegsPixels) {
  NEED_DATA("mxf");
  for (const SampleTrack& track : kSamples) {
    SCOPED_TRACE(track.name);
    Pipeline demuxed(sample_source(track.name));
    const std::vector<Mini<GstSample>> coded = pull_to_end(demuxed);
    ASSERT_EQ(coded.size(), track.codestreams);
    EXPECT_TRUE(has_fields(caps_of(coded[0]), track.fields));
    EXPECT_THAT(warnings_of(demuxed), IsEmpty());

    Harness harness(with("xyz-output=raw"), "video/x-raw", caps_text(caps_of(coded[0])));
    Blob last;
    Image expected;
    for (size_t i = is_cuda() ? 0 : coded.size() - 1; i < coded.size(); ++i) {
      const Blob bytes = bytes_of(coded[i].get());
      if (bytes != std::exchange(last, bytes)) expected = oracle_decode(bytes);
      Image image = harness.decode(bytes).image;
      image.resize(3);
      ASSERT_LE(peak_error(image, expected), track.tolerance) << "frame " << i;
    }
  }
}

TEST_P(Tracks, LargeFramesAreReadStraightIntoTheDecodersMemory) {
  const Sample sample(make_canvas(400, 300, 1, 8), Content::kNoise);
  MxfFile made;
  made.pictures.assign(3, {sample.bytes});
  const TemporaryFile file(made.write());
  const auto uploaded_behind = [&](const char* link) {
    std::atomic<size_t> pulled = 0;
    Pipeline pipeline(concat(file.source(), " name=f ! j2kmxfdemux ", link, " j2kcudadec name=d ", with()),
                      [&](Pipeline& new_one) {
                        const auto count = [](GstPad*, GstPadProbeInfo* info, gpointer sum) {
                          if (info->data != nullptr)
                            *static_cast<std::atomic<size_t>*>(sum) +=
                                gst_buffer_get_size(GST_BUFFER(info->data));
                          return GST_PAD_PROBE_OK;
                        };
                        gst_pad_add_probe(new_one.pad("f", "src").get(), GST_PAD_PROBE_TYPE_BUFFER, count,
                                          &pulled, nullptr);
                      });
    for (int i = 0; i < 3; ++i) EXPECT_EQ(peak_error(image_of(pipeline.pull().get()), sample.image), 0);
    EXPECT_GT(pulled, 0U);
    EXPECT_LT(pulled, 2 * sample.bytes.size());  // The first frame is pulled too, to compare it.
    return pipeline.statistic("d", "bytes-to-device");
  };
  // A frame in pinned memory takes its packet headers along.
  EXPECT_EQ(uploaded_behind("!") > uploaded_behind("! queue !"), is_cuda());
}

TEST_P(Tracks, EyesComeInPairsOrAlone) {
  MxfFile made{.wrapping = 1, .descriptor = {{0x3001, mxf_pair(50, 1)}}};
  std::vector<Sample> eyes;
  for (int i = 0; i < 6; ++i) eyes.emplace_back(make_canvas(24, 16, 3, 8), Content::kNoise, Coding(), i);
  for (int i = 0; i < 6; i += 2) made.pictures.push_back({eyes[i].bytes, eyes[i + 1].bytes});
  const TemporaryFile file(made.write());

  Pipeline both(file.source() + " ! j2kmxfdemux ! j2kframeparse ! j2kcudadec name=d " + with());
  for (size_t i = 0; i < eyes.size(); ++i) {
    const Mini<GstSample> sample = both.pull();
    EXPECT_EQ(peak_error(image_of(sample.get()), eyes[i].image), 0);
    EXPECT_EQ(GST_BUFFER_PTS(buffer_of(sample)), i / 2 * kFramePeriod);
    EXPECT_EQ(GST_BUFFER_FLAG_IS_SET(buffer_of(sample), GST_VIDEO_BUFFER_FLAG_FIRST_IN_BUNDLE), i % 2 == 0);
    EXPECT_TRUE(has_fields(caps_of(sample), "multiview-mode=frame-by-frame,views=2,framerate=25/1"));
  }
  EXPECT_EQ(both.statistic("d", "lost"), 0U);

  // 200 kbit/s is 1000 bytes for a pair.
  const Mini<GstSample> coded = Pipeline(concat(file.source(), " ! j2kmxfdemux ! j2kcudadec ", with(),
                                                " ! j2kcudaenc ", with("bitrate=200")))
                                    .pull();
  EXPECT_LE(bytes_of(coded.get()).size(), 500U);
  EXPECT_TRUE(has_fields(caps_of(coded), "multiview-mode=frame-by-frame,views=2"));
  EXPECT_TRUE(GST_BUFFER_FLAG_IS_SET(buffer_of(coded), GST_VIDEO_BUFFER_FLAG_FIRST_IN_BUNDLE));

  Pipeline right(file.source() + " ! j2kmxfdemux eye=right ! j2kcudadec " + with());
  ASSERT_TRUE(right.pull());
  ASSERT_TRUE(right.seek(2 * kFramePeriod));
  const std::vector<Mini<GstSample>> rest = pull_to_end(right);
  ASSERT_EQ(rest.size(), 1U);
  EXPECT_EQ(peak_error(image_of(rest[0].get()), eyes[5].image), 0);
  EXPECT_THAT(caps_text(caps_of(rest[0])), testing::Not(HasSubstr("frame-by-frame")));
}

struct FieldLayout {
  uint8_t wrapping;
  bool stores_top_first;
  uint8_t dominance;
  const char* order;
  const char* ffprobe_order;
};

constexpr FieldLayout kFieldLayouts[] = {
    {1, true, 1, "top-field-first", "tt"},     {3, true, 1, "top-field-first", "tt"},
    {3, false, 1, "bottom-field-first", "bb"}, {4, true, 1, "top-field-first", "tt"},
    {4, true, 2, "bottom-field-first", "tb"},  {5, false, 2, "top-field-first", "bt"},
};

const std::vector<InterlacedSample>& interlaced_frames() {
  static const Canvas canvas = make_ycbcr_canvas(48, 36, 10, 2, 1);
  static const std::vector frames{InterlacedSample(canvas, 1), InterlacedSample(canvas, 2),
                                  InterlacedSample(canvas, 3)};
  return frames;
}

MxfFile interlaced_track(const FieldLayout& layout) {
  MxfFile made{.wrapping = layout.wrapping,
               .descriptor_type = 0x28,
               .descriptor = {{0x320C, {1}},
                              {0x3203, big_endian(48, 4)},
                              {0x3202, big_endian(18, 4)},
                              {0x320E, mxf_pair(16, 9)},
                              {0x3212, {layout.dominance}},
                              {0x320D, mxf_batch({big_endian(21, 4),
                                                  big_endian(layout.stores_top_first ? 584 : 283, 4)})}},
               .rate = {layout.wrapping == 5 ? 50 : 25, 1}};
  for (const InterlacedSample& frame : interlaced_frames()) {
    const Blob& first = layout.stores_top_first ? frame.top : frame.bottom;
    const Blob& second = layout.stores_top_first ? frame.bottom : frame.top;
    if (layout.wrapping == 5)
      made.pictures.insert(made.pictures.end(), {{first}, {second}});
    else
      made.pictures.push_back(layout.wrapping == 3 ? std::vector{first, second}
                                                   : std::vector<Blob>{join({first, second})});
  }
  return made;
}

TEST_P(Tracks, FieldsAreWovenInTheirOrderHoweverTheyAreWrapped) {
  for (const FieldLayout& layout : kFieldLayouts) {
    SCOPED_TRACE(concat("wrapping ", layout.wrapping, " ", layout.ffprobe_order));
    const TemporaryFile file(interlaced_track(layout).write());
    Pipeline pipeline(file.source() + " ! j2kmxfdemux ! j2kframeparse ! j2kcudadec " + with());
    const auto expect_frame = [&](size_t i) {
      const Mini<GstSample> sample = pipeline.pull();
      EXPECT_EQ(peak_error(image_of(sample.get()), interlaced_frames()[i].image), 0);
      EXPECT_EQ(GST_BUFFER_PTS(buffer_of(sample)), i * kFramePeriod);
      EXPECT_TRUE(
          has_fields(caps_of(sample),
                     concat("interlace-mode=interleaved,framerate=25/1,pixel-aspect-ratio=4/3,field-order=",
                            layout.order)));
    };
    for (size_t i = 0; i < 3; ++i) expect_frame(i);
    EXPECT_FALSE(pipeline.pull());
    ASSERT_TRUE(pipeline.seek(kFramePeriod));
    expect_frame(1);
  }
}

TEST_P(Tracks, SegmentedFramesAndFieldsCodedTogetherKeepTheirScan) {
  MxfFile made = interlaced_track(kFieldLayouts[0]);
  const Sample whole(make_ycbcr_canvas(48, 36, 10, 2, 1));
  const auto check = [&](const Image& image, const std::string& fields) {
    const Mini<GstSample> sample =
        Pipeline(TemporaryFile(made.write()).source() + " ! j2kmxfdemux ! j2kcudadec " + with()).pull();
    EXPECT_EQ(peak_error(image_of(sample.get()), image), 0);
    EXPECT_TRUE(has_fields(caps_of(sample), fields));
  };
  made.descriptor[0x320C] = {4};
  check(interlaced_frames()[0].image, "interlace-mode=progressive");
  // As FFmpeg writes interlaced video.
  made.descriptor[0x320C] = {1};
  made.pictures = {{whole.bytes}};
  check(whole.image, "interlace-mode=interleaved,field-order=top-field-first");
}

constexpr const char* kHdrFields =
    "mastering-display-info=(string)34000:16000:13250:34500:7500:3000:15635:16450:10000000:50,content-light-"
    "level=(string)1000:400";

const Sample& hdr_frame() {
  static const Sample sample(make_canvas(48, 36, 3, 12));
  return sample;
}

// P3 and PQ, in limited range. The mastering primaries are in the recommended order: green, blue, red.
MxfFile hdr_track() {
  const auto point = [](uint32_t x, uint32_t y) { return big_endian(x << 16 | y, 4); };
  return {.descriptor = {{0x3203, big_endian(48, 4)},
                         {0x3202, big_endian(36, 4)},
                         {0x3219, mxf_name(0x0401010103060000)},
                         {0x3210, mxf_name(0x04010101010A0000)},
                         {0x3407, big_endian(256, 4)},
                         {MxfFile::kMasteringTag,
                          join({point(13250, 34500), point(7500, 3000), point(34000, 16000)})},
                         {MxfFile::kMasteringTag + 1, point(15635, 16450)},
                         {MxfFile::kMasteringTag + 2, big_endian(10000000, 4)},
                         {MxfFile::kMasteringTag + 3, big_endian(50, 4)},
                         {MxfFile::kLightLevelTag, big_endian(1000, 2)},
                         {MxfFile::kLightLevelTag + 1, big_endian(400, 2)}},
          .pictures = {{hdr_frame().bytes}}};
}

TEST_P(Tracks, HdrColourPassesToTheOutputAndThroughTheEncoder) {
  const TemporaryFile file(hdr_track().write());
  const std::string demuxed = file.source() + " ! j2kmxfdemux ! j2kframeparse";
  const std::string decoded = demuxed + " ! j2kcudadec " + with();
  const std::string encoded = decoded + " ! j2kcudaenc " + with();
  const std::string limited = " ! video/x-raw,colorimetry=2:1:14:11";
  for (const std::string& description :
       {demuxed, decoded + limited, encoded, concat(encoded, " ! j2kcudadec ", with(), limited)}) {
    const Mini<GstSample> sample = Pipeline(description).pull();
    EXPECT_TRUE(has_fields(caps_of(sample), concat("colorimetry=(string)2:1:14:11,", kHdrFields)))
        << description;
    const bool is_coded = description == demuxed || description == encoded;
    EXPECT_EQ(peak_error(is_coded ? oracle_decode(bytes_of(sample.get())) : image_of(sample.get()),
                         hdr_frame().image),
              0);
  }
}

TEST_P(Tracks, TheColorimetryPropertyOverridesTheTrack) {
  const TemporaryFile file(hdr_track().write());
  const auto decode = [&](const std::string& colorimetry) {
    return Pipeline(file.source() + " ! j2kmxfdemux ! j2kcudadec " + with("colorimetry=" + colorimetry))
        .pull();
  };
  const Mini<GstSample> plain = decode("sRGB");
  EXPECT_TRUE(has_fields(caps_of(plain), "colorimetry=sRGB"));
  EXPECT_THAT(caps_text(caps_of(plain)), testing::Not(HasSubstr("mastering")));
  EXPECT_EQ(peak_error(image_of(plain.get()), hdr_frame().image), 0);
  EXPECT_TRUE(has_fields(caps_of(decode("bt2100-hlg")), concat("colorimetry=(string)1:1:15:7,", kHdrFields)));
}

TEST(MadeTracks, AreWhatFfprobeTakesThemFor) {
  NEED_FFMPEG();
  for (const FieldLayout& layout : kFieldLayouts)
    EXPECT_EQ(ffprobe(TemporaryFile(interlaced_track(layout).write()).path(), "field_order"),
              layout.ffprobe_order);
  const TemporaryFile file(hdr_track().write());
  EXPECT_EQ(ffprobe(file.path(), "color_transfer,color_primaries"), "smpte2084,smpte432");
  EXPECT_THAT(run_program({"ffprobe", "-show_streams", file.path()}).output,
              HasSubstr("max_luminance=10000000/10000"));
}

}  // namespace
}  // namespace j2kcuda::test
