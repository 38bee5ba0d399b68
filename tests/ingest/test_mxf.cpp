// j2kmxfdemux alone, pulling and pushed to: its frames, sound and seeks, and damaged files.
#include "ingest/helpers.h"

namespace j2kcuda::test {
namespace {

constexpr size_t kFrames = 10;

// At 30000/1001 frames a second, whose sound comes in pieces of two sizes.
const MxfFile& clip() {
  static const MxfFile file = [] {
    MxfFile made{.rate = {30000, 1001}};
    for (size_t i = 0; i < kFrames; ++i) {
      made.pictures.push_back({Sample(make_canvas(24, 16, 3, 8), Content::kNoise, {}, i).bytes});
      made.sound.emplace_back((i % 5 % 2 == 0 ? 1602 : 1601) * MxfFile::kSoundBlock, i);
    }
    return made;
  }();
  return file;
}

GstClockTime time_of(uint64_t frame) { return frame * 1001 * GST_SECOND / 30000; }

size_t offset_of(const Blob& file, const Blob& part) {
  return std::ranges::search(file, part).begin() - file.begin();
}

void expect_frames(Pipeline& pipeline, const std::vector<size_t>& numbers, bool checks_times = true) {
  const std::vector<Mini<GstSample>> samples = pull_to_end(pipeline);
  ASSERT_EQ(samples.size(), numbers.size());
  for (size_t i = 0; i < numbers.size(); ++i) {
    EXPECT_EQ(bytes_of(samples[i].get()), clip().pictures[numbers[i]][0]) << "frame " << numbers[i];
    EXPECT_TRUE(!checks_times || GST_BUFFER_PTS(buffer_of(samples[i])) == time_of(numbers[i]))
        << "frame " << numbers[i];
  }
}

class Demuxer : public testing::TestWithParam<const char*> {
 protected:
  static bool pulls() { return std::string_view(GetParam()) == "pull"; }
  static std::string demuxed(const std::string& path, const std::string& pad = "video_0") {
    return concat("filesrc blocksize=1000 location=", path, pulls() ? "" : " ! application/mxf ! queue",
                  " ! j2kmxfdemux name=d d.", pad);
  }

  static std::string outcome_of(const std::string& path, bool seeks = false) {
    return first_error(demuxed(path), seeks ? std::optional(time_of(7)) : std::nullopt);
  }
};
INSTANTIATE_TEST_SUITE_P(, Demuxer, testing::Values("pull", "push"),
                         [](const auto& test) { return std::string(test.param); });

TEST_P(Demuxer, GivesEveryFrameWithItsTime) {
  const TemporaryFile file(join({Blob(3000, 'r'), clip().write()}));
  Pipeline pipeline(demuxed(file.path()));
  expect_frames(pipeline, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9});
  gint64 duration = 0;
  EXPECT_TRUE(gst_element_query_duration(pipeline.get(), GST_FORMAT_TIME, &duration));
  EXPECT_EQ(duration, time_of(kFrames));
  EXPECT_THAT(warnings_of(pipeline), IsEmpty());
}

TEST_P(Demuxer, GivesSoundWithOrWithoutPictures) {
  MxfFile alone = clip();
  alone.pictures.clear();
  for (const MxfFile& made : {clip(), alone}) {
    const TemporaryFile file(made.write());
    Pipeline pipeline(demuxed(file.path(), "audio_0"));
    const Mini<GstSample> first = pipeline.pull();
    EXPECT_TRUE(has_fields(caps_of(first),
                           "format=S24LE,rate=48000,channels=2,layout=interleaved,channel-mask=(bitmask)3"));
    ASSERT_TRUE(pipeline.seek(time_of(3)));
    uint64_t samples = 1602 + 1601 + 1602;
    for (size_t i = 3; i < kFrames; ++i) {
      const Mini<GstSample> sample = pipeline.pull();
      EXPECT_EQ(bytes_of(sample.get()), made.sound[i]);
      EXPECT_EQ(GST_BUFFER_PTS(buffer_of(sample)), samples * GST_SECOND / MxfFile::kSoundRate);
      samples += made.sound[i].size() / MxfFile::kSoundBlock;
    }
  }
}

TEST_P(Demuxer, SeeksToTheFrameWithOrWithoutAnIndex) {
  for (const bool has_index : {true, false}) {
    MxfFile made = clip();
    made.has_index = has_index;
    const TemporaryFile file(made.write());
    Pipeline pipeline(demuxed(file.path()));
    ASSERT_TRUE(pipeline.pull());
    for (const auto& [time, frame] : std::vector<std::pair<GstClockTime, size_t>>{
             {time_of(9), 9}, {time_of(4), 4}, {time_of(6) - 1, 5}, {0, 0}, {time_of(7) + 5, 7}}) {
      ASSERT_TRUE(pipeline.seek(time));
      const Mini<GstSample> sample = pipeline.pull();
      EXPECT_EQ(bytes_of(sample.get()), made.pictures[frame][0]);
      EXPECT_EQ(GST_BUFFER_PTS(buffer_of(sample)), time_of(frame));
      EXPECT_EQ(gst_sample_get_segment(sample.get())->start, time);
    }
    ASSERT_TRUE(gst_element_seek(pipeline.get(), 1, GST_FORMAT_DEFAULT, GST_SEEK_FLAG_FLUSH,
                                 GST_SEEK_TYPE_SET, 2, GST_SEEK_TYPE_SET, 5));
    expect_frames(pipeline, {2, 3, 4});
    EXPECT_THAT(warnings_of(pipeline), IsEmpty());
  }
}

TEST(DemuxerSegments, SnapToFramesAndEndWithAMessage) {
  const TemporaryFile file(clip().write());
  Pipeline pipeline(file.source() + " ! j2kmxfdemux name=d d.video_0");
  ASSERT_TRUE(pipeline.pull());
  const auto flags =
      static_cast<GstSeekFlags>(GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_KEY_UNIT | GST_SEEK_FLAG_SEGMENT);
  ASSERT_TRUE(gst_element_seek_simple(pipeline.get(), GST_FORMAT_TIME, flags, time_of(9) + 1000));
  EXPECT_EQ(gst_sample_get_segment(pipeline.pull().get())->start, time_of(9));
  EXPECT_TRUE(Mini<GstMessage>(gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(pipeline.get()), 20 * GST_SECOND,
                                                          GST_MESSAGE_SEGMENT_DONE)));
  ASSERT_TRUE(gst_element_seek_simple(pipeline.get(), GST_FORMAT_TIME, GST_SEEK_FLAG_NONE, time_of(8)));
  expect_frames(pipeline, {8, 9});
}

TEST(DemuxerIndex, GivesTheDurationAndSparesASeekTheFramesBetween) {
  MxfFile made = clip();
  made.states_duration = false;
  Blob bytes = made.write();
  // A reader that walked over this would warn of it.
  std::fill_n(&bytes[offset_of(bytes, made.pictures[6][0]) - 20], 20, 0);
  const TemporaryFile file(bytes);
  Pipeline pipeline(file.source() + " ! j2kmxfdemux name=d d.video_0");
  ASSERT_TRUE(pipeline.pull());
  gint64 frames = 0;
  EXPECT_TRUE(gst_element_query_duration(pipeline.get(), GST_FORMAT_DEFAULT, &frames));
  EXPECT_EQ(frames, kFrames);
  ASSERT_TRUE(pipeline.seek(time_of(9)));
  EXPECT_EQ(bytes_of(pipeline.pull().get()), made.pictures[9][0]);
  EXPECT_THAT(warnings_of(pipeline), IsEmpty());
}

TEST_P(Demuxer, ACutFileGivesItsWholeFramesAndThenAWarning) {
  const Blob bytes = clip().write();
  const size_t seventh = offset_of(bytes, clip().pictures[6][0]);
  for (const size_t end : {seventh + 100, seventh - 7, seventh - 20}) {
    const TemporaryFile file(slice(bytes, 0, end));
    Pipeline pipeline(demuxed(file.path()));
    expect_frames(pipeline, {0, 1, 2, 3, 4, 5});
    EXPECT_THAT(warnings_of(pipeline), ElementsAre(HasSubstr("cut short after 6 of its 10 frames")));
  }
  EXPECT_THAT(outcome_of(TemporaryFile(slice(bytes, 0, 500)).path()), HasSubstr("cut short in its header"));
  EXPECT_THAT(outcome_of(TemporaryFile(slice(bytes, 0, offset_of(bytes, clip().pictures[0][0]) + 9)).path()),
              HasSubstr("before its first whole frame"));
}

TEST_P(Demuxer, ADamagedKeyOrLengthCostsNoOtherFrame) {
  Blob bytes = clip().write();
  bytes[offset_of(bytes, clip().pictures[2][0]) - 4] = 0xFF;
  bytes[offset_of(bytes, clip().pictures[6][0]) - 3] = 0x7F;
  const TemporaryFile file(bytes);
  Pipeline pipeline(demuxed(file.path()));
  // Only the index tells how many frames the damage hid.
  expect_frames(pipeline, {0, 1, 3, 4, 5, 6, 7, 8, 9}, pulls());
  std::vector<testing::Matcher<std::string>> warnings{HasSubstr("damaged from byte"),
                                                      HasSubstr("length of the item")};
  if (!pulls()) warnings.emplace_back(HasSubstr("only 9 of its 10 frames"));
  EXPECT_THAT(warnings_of(pipeline), testing::ElementsAreArray(warnings));
}

TEST_P(Demuxer, AFrameOutlivesDamageToAnyByteOfItsKey) {
  for (const size_t frame : {0, 4}) {
    for (size_t byte = 0; byte < 16; ++byte) {
      SCOPED_TRACE(concat("frame ", frame, ", byte ", byte));
      Blob bytes = clip().write();
      bytes[offset_of(bytes, clip().pictures[frame][0]) - 20 + byte] ^= 4;
      const TemporaryFile file(bytes);
      Pipeline pipeline(demuxed(file.path()));
      expect_frames(pipeline, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9});
      // Writers disagree on the last bytes of the registry's name, so those cannot be wrong.
      EXPECT_EQ(warnings_of(pipeline).size(), byte >= 5 && byte <= 7 ? 0U : 1U);
    }
  }
}

TEST_P(Demuxer, AMissingFrameIsFoundFromTheDuration) {
  MxfFile made = clip();
  made.pictures[4].clear();
  const TemporaryFile file(made.write());
  Pipeline pipeline(demuxed(file.path()));
  EXPECT_EQ(pull_to_end(pipeline).size(), 9U);
  EXPECT_THAT(warnings_of(pipeline), ElementsAre(HasSubstr("only 9 of its 10 frames")));
}

MxfFile clip_wrapped() {
  MxfFile made = clip();
  made.sound.clear();
  made.wrapping = 2;
  return made;
}

TEST_P(Demuxer, PlaysAndSeeksInAClip) {
  for (const bool has_index : {true, false}) {
    MxfFile made = clip_wrapped();
    made.has_index = has_index;
    const TemporaryFile file(made.write());
    Pipeline pipeline(demuxed(file.path()));
    ASSERT_TRUE(pipeline.pull());
    ASSERT_TRUE(pipeline.seek(time_of(7)));
    expect_frames(pipeline, {7, 8, 9});
    ASSERT_TRUE(pipeline.seek(0));
    expect_frames(pipeline, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9});
    EXPECT_THAT(warnings_of(pipeline), IsEmpty());
  }
}

TEST_P(Demuxer, DamageInAClipCostsNoOtherFrame) {
  Blob bytes = clip_wrapped().write();
  bytes[offset_of(bytes, clip().pictures[2][0])] = 0;
  const TemporaryFile file(slice(bytes, 0, offset_of(bytes, clip().pictures[6][0]) + 99));
  Pipeline pipeline(demuxed(file.path()));
  for (int frame = 0; frame < 3; ++frame) ASSERT_TRUE(pipeline.pull());
  expect_frames(pipeline, {3, 4, 5});
  EXPECT_THAT(warnings_of(pipeline), ElementsAre(HasSubstr("cut short after 6 of its 10 frames")));
}

TEST_P(Demuxer, StartsAtTheOriginUnlessAskedForAllThatIsStored) {
  MxfFile made = clip();
  made.origin = 4;
  const TemporaryFile file(made.write());
  Pipeline pipeline(demuxed(file.path()));
  const Mini<GstSample> first = pipeline.pull();
  EXPECT_EQ(bytes_of(first.get()), made.pictures[4][0]);
  EXPECT_EQ(GST_BUFFER_PTS(buffer_of(first)), 0U);
  gint64 duration = 0;
  EXPECT_TRUE(gst_element_query_duration(pipeline.get(), GST_FORMAT_TIME, &duration));
  EXPECT_EQ(duration, time_of(6));
  ASSERT_TRUE(pipeline.seek(time_of(4)));
  expect_frames(pipeline, {8, 9}, false);
  EXPECT_EQ(bytes_of(Pipeline(demuxed(file.path(), "audio_0")).pull().get()), made.sound[4]);
  Pipeline stored(file.source() + " ! j2kmxfdemux as-stored=true name=d d.video_0");
  expect_frames(stored, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9});
}

TEST_P(Demuxer, TakesASegmentSeekOnlyWhenItCanLoop) {
  const TemporaryFile file(clip().write());
  Pipeline pipeline(demuxed(file.path()));
  ASSERT_TRUE(pipeline.pull());
  EXPECT_EQ(
      gst_element_seek_simple(pipeline.get(), GST_FORMAT_TIME,
                              static_cast<GstSeekFlags>(GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_SEGMENT), 0) != 0,
      pulls());
  EXPECT_TRUE(pipeline.pull());
}

TEST_P(Demuxer, PlaysBackwardsOnlyWhenItPulls) {
  const TemporaryFile file(clip().write());
  Pipeline pipeline(demuxed(file.path()));
  ASSERT_TRUE(pipeline.pull());
  EXPECT_EQ(gst_element_seek(pipeline.get(), -1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, GST_SEEK_TYPE_SET, 0,
                             GST_SEEK_TYPE_SET, time_of(5)) != 0,
            pulls());
  EXPECT_TRUE(pipeline.pull());
}

TEST_P(Demuxer, NamesWhatItCannotPlay) {
  EXPECT_THAT(outcome_of(TemporaryFile(Blob(100000, 7)).path()), HasSubstr("MXF header partition"));
  NEED_DATA("mxf");
  EXPECT_THAT(outcome_of(data_path("mxf/libdcp_encrypted.mxf")), HasSubstr("encrypted"));
}

TEST_P(Demuxer, EndsOnEveryMutation) {
  MxfFile made = clip();
  for (auto& elements : made.pictures) elements[0].resize(100);
  for (Blob& piece : made.sound) piece.resize(12);
  const Blob whole = made.write();
  Random random(1);
  std::map<bool, int> endings;
  for (int run = 0; run < 300; ++run) {
    Blob bytes = whole;
    for (int left = random.between(1, 12); left > 0; --left) {
      std::fill_n(&bytes[random.between(0, static_cast<int>(whole.size()) - 4)], random.pick({1, 1, 4}),
                  random.pick({0, 0xFF, 0x88, random.between(0, 255)}));
    }
    if (random.one_in(5)) bytes.resize(random.between(1, static_cast<int>(whole.size())));
    const std::string outcome = outcome_of(TemporaryFile(bytes).path(), random.one_in(2));
    // With its picture track gone, the sound has nowhere to go.
    ASSERT_THAT(outcome, testing::AnyOf("", HasSubstr("MXF file"), HasSubstr("data stream error")))
        << "run " << run;
    ++endings[outcome.empty()];
  }
  EXPECT_GT(endings[true], 30);
  EXPECT_GT(endings[false], 30);
}

TEST(DemuxerOfOthers, ReadsFfmpegsOp1aWithItsSoundAndColour) {
  NEED_FFMPEG();
  const TemporaryFolder folder;
  const std::string path = folder / "clip.mxf";
  ASSERT_EQ(run_program({"ffmpeg",
                         "-f",
                         "lavfi",
                         "-i",
                         "testsrc=s=64x48:r=25:d=12",
                         "-f",
                         "lavfi",
                         "-i",
                         "sine=r=48000:d=12",
                         "-pix_fmt",
                         "yuv422p",
                         "-c:v",
                         "jpeg2000",
                         "-c:a",
                         "pcm_s16le",
                         "-color_primaries",
                         "smpte432",
                         "-color_trc",
                         "smpte2084",
                         "-colorspace",
                         "bt2020nc",
                         "-color_range",
                         "tv",
                         path})
                .exit_status,
            0);
  ASSERT_EQ(run_program({"ffmpeg", "-i", path, "-f", "s16le", folder / "sound"}).exit_status, 0);
  Pipeline sound("filesrc location=" + path + " ! j2kmxfdemux ! audio/x-raw");
  Blob samples;
  for (const Mini<GstSample>& sample : pull_to_end(sound))
    std::ranges::copy(bytes_of(sample.get()), std::back_inserter(samples));
  EXPECT_TRUE(samples == read_file(folder / "sound"));

  const std::string source = "filesrc location=" + path + " ! j2kmxfdemux ! image/x-jpc";
  Pipeline pictures(source);
  const std::vector<Mini<GstSample>> frames = pull_to_end(pictures);
  ASSERT_EQ(concat(frames.size()), ffprobe(path, "nb_read_packets"));
  EXPECT_TRUE(
      has_fields(caps_of(frames[0]), "colorimetry=(string)2:6:14:11,sampling=YCbCr-4:2:2,framerate=25/1"));
  Pipeline seeking(source);
  ASSERT_TRUE(seeking.pull());
  ASSERT_TRUE(seeking.seek(280 * kFramePeriod));
  EXPECT_EQ(bytes_of(seeking.pull().get()), bytes_of(frames[280].get()));
}

// Large frames are read from the file that upstream's URI names, unless upstream's bytes are not that file's.
TEST(DirectReading, FollowsTheUriOnlyWhileTheBytesAgree) {
  MxfFile made = clip();
  for (auto& frame : made.pictures) frame[0].resize(100000, 'a');
  const TemporaryFile file(made.write());
  struct Upstream {
    bool changes_bytes;
    size_t pulled_bytes = 0;
  };
  for (Upstream upstream : {Upstream{false}, Upstream{true}}) {
    const auto probe = [](GstPad*, GstPadProbeInfo* info, gpointer data) {
      auto& [changes_bytes, pulled_bytes] = *static_cast<Upstream*>(data);
      GstBuffer* buffer = GST_PAD_PROBE_INFO_BUFFER(info);
      pulled_bytes += gst_buffer_get_size(buffer);
      Blob bytes = bytes_of(buffer);
      constexpr size_t kRun = 64;
      const auto padding = std::search_n(bytes.begin(), bytes.end(), kRun, 'a');
      if (changes_bytes) std::replace(padding, bytes.end(), 'a', 'b');
      gst_buffer_fill(buffer, 0, bytes.data(), bytes.size());
      return GST_PAD_PROBE_OK;
    };
    Pipeline pipeline(
        "filesrc location=" + file.path() + " ! identity name=between ! j2kmxfdemux name=d d.video_0",
        [&](Pipeline& waiting) {
          gst_pad_add_probe(waiting.pad("between", "src").get(),
                            static_cast<GstPadProbeType>(GST_PAD_PROBE_TYPE_PULL | GST_PAD_PROBE_TYPE_BUFFER),
                            probe, &upstream, nullptr);
        });
    const std::vector<Mini<GstSample>> frames = pull_to_end(pipeline);
    ASSERT_EQ(frames.size(), kFrames);
    for (const Mini<GstSample>& frame : frames)
      EXPECT_EQ(bytes_of(frame.get()).back(), upstream.changes_bytes ? 'b' : 'a');
    EXPECT_EQ(upstream.pulled_bytes > kFrames * 100000, upstream.changes_bytes);
  }
}

TEST(DemuxerOfOthers, ReadsAndSeeksInWhatMxfmuxWrites) {
  const TemporaryFolder folder;
  const std::string coded =
      "videotestsrc num-buffers=30 pattern=ball ! video/x-raw,format=I420,width=64,height=48,framerate=25/1 "
      "! j2kcudaenc backend=cpu";
  ASSERT_EQ(run_launch(coded + " ! mxfmux ! filesink location=" + folder / "clip.mxf").exit_status, 0);
  Pipeline direct(coded);
  const std::vector<Mini<GstSample>> frames = pull_to_end(direct);
  Pipeline pipeline("filesrc location=" + folder / "clip.mxf" + " ! j2kmxfdemux");
  EXPECT_EQ(bytes_of(pipeline.pull().get()), bytes_of(frames.at(0).get()));
  ASSERT_TRUE(pipeline.seek(21 * kFramePeriod));
  EXPECT_EQ(bytes_of(pipeline.pull().get()), bytes_of(frames.at(21).get()));
  EXPECT_EQ(pull_to_end(pipeline).size(), 8U);
}

}  // namespace
}  // namespace j2kcuda::test
