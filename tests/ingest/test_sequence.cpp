// j2ksequencesrc, alone and in front of our other elements.
#include <sys/stat.h>

#include <atomic>

#include "common/tracks/frame_buffers.h"
#include "package/playing.h"

namespace j2kcuda::test {
namespace {

// Frames whose samples are their files' numbers, at 25 a second.
struct NumberedFiles : TemporaryFolder {
  NumberedFiles(int first, int count) {
    for (int number = first; number < first + count; ++number)
      write_file(path(number), numbered_frame(number));
  }

  [[nodiscard]] std::string path(int number) const { return *this / concat("f", number, ".j2c"); }
  [[nodiscard]] std::string source(const std::string& location = "",
                                   const std::string& properties = "") const {
    return concat("j2ksequencesrc framerate=25/1 location=", *this / location, " ", properties);
  }
};

std::vector<int> frames_played(const Played& played) {
  std::vector<int> frames;
  for (const GstClockTime time : played.times)
    frames.push_back(time % kFramePeriod == 0 ? time / kFramePeriod : -1);
  return frames;
}

// Each buffer's index and name.
std::vector<std::string> files_played(const Played& played) {
  std::vector<std::string> files;
  for (const Mini<GstSample>& sample : played.samples) {
    GstCustomMeta* meta = gst_buffer_get_custom_meta(buffer_of(sample), "GstJ2kSequenceMeta");
    if (meta == nullptr) continue;
    uint64_t index = UINT64_MAX;
    gst_structure_get_uint64(gst_custom_meta_get_structure(meta), "index", &index);
    files.push_back(concat(index, " ", gst::string_field(gst_custom_meta_get_structure(meta), "name")));
  }
  return files;
}

ON_BOTH_BACKENDS(SequenceIntoElements);

TEST(SequenceSource, ALargeFileIsReadWholeInPieces) {
  Blob file((3 << 20) + 77);
  for (size_t i = 0; i < file.size(); ++i) file[i] = static_cast<uint8_t>(i % 251);
  const gst::Object<GstAllocator> allocator(gst_allocator_find(nullptr));
  EXPECT_TRUE(bytes_of(gst::FrameBuffers().read_in_pieces(MemorySource(file), allocator.get()).get()) ==
              file);
}

TEST(SequenceSource, AFolderAPatternAndAListPlayAlike) {
  const NumberedFiles files(8, 4);
  write_file(files / "list.txt", text_bytes("f8.j2c\nf9.j2c\nf10.j2c\nf11.j2c\n"));
  for (const char* location : {"", "f%d.j2c", "list.txt"}) {
    const Played played = play(files.source(location));
    EXPECT_THAT(played.numbers(), ElementsAre(8, 9, 10, 11)) << location;
    EXPECT_THAT(frames_played(played), ElementsAre(0, 1, 2, 3));
    EXPECT_TRUE(played.is_continuous());
    EXPECT_THAT(played.warnings, IsEmpty());
    EXPECT_TRUE(has_fields(caps_of(played.samples.at(0)), "framerate=25/1, alignment=frame"));
    EXPECT_EQ(duration_of(files.source(location)), 4 * kFramePeriod);
  }
  EXPECT_THAT(play(files.source("f%d.j2c", "first-number=9 last-number=10")).numbers(), ElementsAre(9, 10));
}

TEST_P(SequenceIntoElements, BadFilesAreNamedAndShiftNothing) {
  const NumberedFiles files(0, 10);
  for (const int number : {0, 3, 4, 6, 7}) std::filesystem::remove(files.path(number));
  write_file(files.path(2), {});
  ASSERT_EQ(mkfifo(files.path(6).c_str(), 0600), 0);
  write_file(files.path(7), text_bytes("<html>404 Not Found</html>"));
  write_file(files.path(9), {});
  for (const std::string& elements : {"j2kcudadec " + with() + " ! video/x-raw", "j2kcudatranscode " + with(),
                                      "j2kframeparse ! j2kcudadec " + with() + " ! j2kcudaenc " + with()}) {
    const Played played = play(files.source("f%d.j2c", "first-number=0") + " ! " + elements);
    EXPECT_THAT(played.numbers(), ElementsAre(1, 5, 8)) << elements;
    EXPECT_THAT(frames_played(played), ElementsAre(1, 5, 8));
    EXPECT_THAT(files_played(played),
                ElementsAre("1 " + files.path(1), "5 " + files.path(5), "8 " + files.path(8)));
    EXPECT_THAT(played.warnings,
                ElementsAre(HasSubstr("f0.j2c: it is missing"), HasSubstr("f2.j2c: it is empty"),
                            HasSubstr("f3.j2c: it is missing, and so is each file up to " + files.path(4) +
                                      " (2 in all)"),
                            HasSubstr("f6.j2c: it is no regular file"),
                            HasSubstr("f7.j2c: it is no JPEG 2000"), HasSubstr("f9.j2c: it is empty")));
  }
}

TEST_P(SequenceIntoElements, ManyLargeFramesDecodeExactlyFromTheMemoryThatIsOffered) {
  const TemporaryFolder folder;
  std::vector<Sample> samples;
  for (uint32_t seed = 0; seed < 3; ++seed) {
    samples.emplace_back(make_canvas(300, 240, 1, 8), Content::kNoise, Coding{}, seed);
    write_file(folder / concat(seed, ".j2c"), samples.back().bytes);
  }
  const int frames = is_cuda() ? 600 : 6;
  std::atomic<int> pinned = 0;
  const auto count_pinned = [](GstPad*, GstPadProbeInfo* info, gpointer count) {
    GstMemory* memory = gst_buffer_peek_memory(GST_PAD_PROBE_INFO_BUFFER(info), 0);
    if (gst_mini_object_get_qdata(GST_MINI_OBJECT_CAST(memory), g_quark_from_string("j2kcuda-pinned")))
      ++*static_cast<std::atomic<int>*>(count);
    return GST_PAD_PROBE_OK;
  };
  Pipeline pipeline(concat("j2ksequencesrc name=in loop=true num-buffers=", frames, " location=", folder / "",
                           " ! j2kcudadec ", with(), " ! video/x-raw"),
                    [&](Pipeline& made) {
                      gst_pad_add_probe(made.pad("in", "src").get(), GST_PAD_PROBE_TYPE_BUFFER, count_pinned,
                                        &pinned, nullptr);
                    });
  for (int i = 0; i < frames; ++i)
    ASSERT_EQ(peak_error(image_of(pipeline.pull().get()), samples[i % 3].image), 0);
  // The first may be read before there are caps to ask with.
  EXPECT_NEAR(pinned, is_cuda() ? frames : 0, 1);
}

TEST(SequenceSource, SeeksAreExactBothWays) {
  const NumberedFiles files(0, 6);
  for (const std::string& source : {files.source(), files.source() + " ! j2kcudadec backend=cpu"}) {
    EXPECT_THAT(play_between(source, 1, kFramePeriod * 5 / 2).numbers(), ElementsAre(2, 3, 4, 5));
    EXPECT_THAT(play_between(source, 2, kFramePeriod, 3 * kFramePeriod).numbers(), ElementsAre(1, 2));
    EXPECT_THAT(play_between(source, -1, 0).numbers(), ElementsAre(5, 4, 3, 2, 1, 0));
    EXPECT_THAT(play_between(source, -1, kFramePeriod * 3 / 2, 4 * kFramePeriod).numbers(),
                ElementsAre(3, 2, 1));
    EXPECT_THAT(play_between(source, 1, GST_SECOND).numbers(), IsEmpty());
  }
}

TEST(SequenceSource, ItSeeksAndCountsInFramesAndPlaysAgainAfterItsEnd) {
  const NumberedFiles files(0, 6);
  Pipeline pipeline(files.source("", "framerate=30000/1001"));
  EXPECT_EQ(Played(pipeline).samples.size(), 6);
  gint64 frames = 0;
  EXPECT_TRUE(gst_element_query_duration(pipeline.get(), GST_FORMAT_DEFAULT, &frames));
  EXPECT_EQ(frames, 6);
  ASSERT_TRUE(gst_element_seek_simple(pipeline.get(), GST_FORMAT_DEFAULT, GST_SEEK_FLAG_FLUSH, 4));
  const Played played(pipeline);
  EXPECT_THAT(played.numbers(), ElementsAre(4, 5));
  EXPECT_THAT(played.times, ElementsAre(133466666, 166833333));
}

TEST(SequenceSource, SeeksWhileItReadsAheadLandOnTheirFrames) {
  const NumberedFiles files(0, 200);
  Pipeline pipeline(files.source("", "loop=true"));
  Random random(1);
  for (int seek = 0; seek < 50; ++seek) {
    ASSERT_TRUE(pipeline.pull());
    const int frame = random.between(0, 1000);
    ASSERT_TRUE(pipeline.seek(frame * kFramePeriod));
    for (int i = frame, end = frame + random.between(1, 40); i < end; ++i)
      ASSERT_EQ(bytes_of(pipeline.pull().get()), read_file(files.path(i % 200)));
  }
}

TEST(SequenceSource, ALoopKeepsTimeAndNamesABadFileOnce) {
  const NumberedFiles files(0, 3);
  write_file(files.path(1), {});
  const Played played = play(files.source("", "loop=true num-buffers=5"));
  EXPECT_THAT(played.numbers(), ElementsAre(0, 2, 0, 2, 0));
  EXPECT_THAT(frames_played(played), ElementsAre(0, 2, 3, 5, 6));
  EXPECT_EQ(files_played(played).at(3), "2 " + files.path(2));
  EXPECT_THAT(played.warnings, ElementsAre(HasSubstr("f1.j2c")));
  EXPECT_THAT(
      play_between(files.source("", "loop=true"), 1, 299 * kFramePeriod, 301 * kFramePeriod).numbers(),
      ElementsAre(2, 0));
}

TEST(SequenceSource, TheCapsFollowTheFilesAndACapsFilter) {
  const NumberedFiles files(0, 1);
  write_file(files / "g\xFF.jp2",
             make_file(make_canvas(16, 8, 1, 8), numbered_frame(1), enumerated_colour(17)));
  const Played played = play(files.source());
  EXPECT_THAT(caps_text(caps_of(played.samples.at(0))), testing::StartsWith("image/x-jpc"));
  EXPECT_THAT(caps_text(caps_of(played.samples.at(1))), testing::StartsWith("image/jp2"));
  EXPECT_EQ(files_played(played).at(1), "1 " + files / "g\uFFFD.jp2");
  EXPECT_THAT(play(files.source() + " ! decodebin").numbers(), ElementsAre(0, 1));
  EXPECT_TRUE(
      has_fields(caps_of(play(files.source("f0.j2c") + " ! image/x-jpc,colorimetry=bt709").samples.at(0)),
                 "colorimetry=bt709"));
}

TEST(SequenceSource, AFileOfTwoFieldsIsOneFrame) {
  const TemporaryFolder folder;
  const InterlacedSample sample(make_canvas(32, 16, 1, 8));
  write_file(folder / "0.j2c", join({sample.top, sample.bottom}));
  const Played played = play("j2ksequencesrc location=" + folder / "" + " ! j2kcudadec backend=cpu");
  ASSERT_EQ(played.samples.size(), 1);
  EXPECT_EQ(peak_error(image_of(played.samples[0].get()), sample.image), 0);
}

TEST(SequenceSource, WhatCannotPlayIsAnErrorThatSaysWhy) {
  const NumberedFiles files(0, 2);
  EXPECT_THAT(first_error("j2ksequencesrc"), HasSubstr("Set location"));
  EXPECT_THAT(first_error(files.source("g%d.j2c")), HasSubstr("g%d.j2c: no file matches"));
  EXPECT_THAT(first_error(files.source() + " ! image/x-jpc,framerate=50/1"), HasSubstr("framerate property"));
  EXPECT_THAT(first_error(files.source() + " ! mxfmux"), HasSubstr("j2kframeparse"));
  write_file(files / "rgb.j2c", Sample(make_canvas(16, 8, 3, 8)).bytes);
  EXPECT_EQ(first_error(files.source("rgb.j2c") + " ! j2kframeparse ! mxfmux"), "");
  write_file(files / "list.txt", text_bytes("a.j2c\nb.j2c\n"));
  EXPECT_THAT(first_error(files.source("list.txt", "loop=true")), HasSubstr("No file can be read"));
}

}  // namespace
}  // namespace j2kcuda::test
