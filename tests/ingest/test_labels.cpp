// Containers whose labels are missing, wrong or unknown to GStreamer.
#include "ingest/helpers.h"

namespace j2kcuda::test {
namespace {

ON_BOTH_BACKENDS(Labels);

MxfProperties stored(uint32_t width, uint32_t height, uint8_t layout) {
  return {{0x3203, big_endian(width, 4)}, {0x3202, big_endian(height, 4)}, {0x320C, {layout}}};
}

void expect_woven(const std::string& description, const InterlacedSample& sample) {
  SCOPED_TRACE(description);
  Pipeline pipeline(description);
  const std::vector<Mini<GstSample>> frames = pull_to_end(pipeline);
  ASSERT_EQ(frames.size(), 3U);
  for (size_t i = 0; i < frames.size(); ++i) {
    EXPECT_EQ(peak_error(image_of(frames[i].get()), sample.image), 0);
    EXPECT_EQ(GST_BUFFER_PTS(buffer_of(frames[i])), i * kFramePeriod);
  }
  EXPECT_TRUE(
      has_fields(caps_of(frames[0]), "interlace-mode=interleaved,framerate=25/1,pixel-aspect-ratio=1/1"));
  EXPECT_THAT(warnings_of(pipeline), testing::Each(HasSubstr("Working on the CPU")));
}

TEST_P(Labels, FieldsInMxfAreKnownByTheEssence) {
  const InterlacedSample sample(make_canvas(48, 40, 3, 8));
  const std::vector<std::vector<Blob>> together(3, {join({sample.top, sample.bottom})});
  const std::vector<std::vector<Blob>> apart(3, {sample.top, sample.bottom});
  const std::vector<std::vector<Blob>> singly{{sample.top},    {sample.bottom}, {sample.top},
                                              {sample.bottom}, {sample.top},    {sample.bottom}};
  MxfProperties frame_shaped = stored(48, 20, 0);
  frame_shaped[0x320E] = mxf_pair(48, 40);
  for (const MxfFile& made :
       {MxfFile{.wrapping = 1, .descriptor = stored(48, 20, 0), .pictures = together},
        MxfFile{.wrapping = 1, .descriptor = frame_shaped, .pictures = together},
        MxfFile{.wrapping = 1, .descriptor = stored(48, 40, 0), .pictures = together},
        MxfFile{.wrapping = 1, .descriptor = stored(48, 20, 1), .pictures = apart},
        MxfFile{.wrapping = 2, .descriptor = stored(48, 20, 1), .pictures = apart},
        MxfFile{.wrapping = 1, .descriptor = stored(48, 20, 1), .rate = {50, 1}, .pictures = singly},
        MxfFile{.wrapping = 1, .descriptor = stored(48, 40, 0), .rate = {50, 1}, .pictures = singly}}) {
    const TemporaryFile file(made.write());
    expect_woven(concat(file.source(), " ! j2kmxfdemux ! j2kcudadec ", with()), sample);
    expect_woven(
        concat(file.source(), " ! j2kmxfdemux ! j2kcudatranscode ", with(), " ! j2kcudadec ", with()),
        sample);
  }
}

TEST(Containers, WhatFfmpegCopiesPlaysInDecodebin) {
  NEED_FFMPEG();
  const InterlacedSample fields(make_canvas(48, 40, 3, 8));
  const Sample whole(make_canvas(48, 40, 3, 8));
  const TemporaryFolder folder;
  for (const char* name : {"0", "1", "2"}) {
    write_file(folder / concat("fields", name, ".j2k"), join({fields.top, fields.bottom}));
    write_file(folder / concat("whole", name, ".j2k"), whole.bytes);
  }
  for (const char* extension : {".mkv", ".avi", ".mov", ".mxf"}) {
    const auto copied = [&](const std::string& name) {
      const std::string path = folder / (name + extension);
      EXPECT_EQ(run_program({"ffmpeg", "-nostdin", "-f", "image2", "-framerate", "25", "-i",
                             folder / (name + "%d.j2k"), "-c", "copy", path})
                    .exit_status,
                0);
      return "filesrc location=" + path + " ! decodebin";
    };
    expect_woven(copied("fields"), fields);
    Pipeline pipeline(copied("whole"));
    ASSERT_TRUE(pipeline.pull());
    ASSERT_TRUE(pipeline.seek(2 * kFramePeriod));
    const Mini<GstSample> last = pipeline.pull();
    EXPECT_EQ(GST_BUFFER_PTS(buffer_of(last)), 2 * kFramePeriod) << extension;
    EXPECT_EQ(peak_error(image_of(last.get()), whole.image), 0);
    EXPECT_TRUE(has_fields(caps_of(last), "interlace-mode=progressive,framerate=25/1"));
  }
}

TEST_P(Labels, SamplesOfOneFieldEachArePairedAlsoAfterASeek) {
  const InterlacedSample sample(make_canvas(48, 40, 3, 8));
  Harness harness(with(), "video/x-raw", "image/x-jpc,width=48,height=40,framerate=50/1");
  for (const int field : {0, 1, 5, 6, 7}) {
    GstBuffer* buffer =
        make_buffer(field % 2 == 0 ? sample.top : sample.bottom, field * kFramePeriod / 2).release();
    GST_BUFFER_DURATION(buffer) = kFramePeriod / 2;
    if (field == 5) GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_DISCONT);
    gst_harness_push(harness.get(), buffer);
  }
  const std::vector<Output> frames = harness.finish();
  ASSERT_EQ(frames.size(), 2U);
  EXPECT_EQ(frames[1].pts, 3 * kFramePeriod);
  EXPECT_EQ(peak_error(frames[1].image, sample.image), 0);
}

TEST_P(Labels, TheDisplayRectangleIsShownUnlessAllThatIsStoredIsAskedFor) {
  const Sample sample(make_canvas(64, 64, 3, 8), Content::kNoise);
  MxfProperties descriptor = stored(64, 64, 0);
  descriptor.insert({{0x3208, big_endian(48, 4)},
                     {0x3209, big_endian(56, 4)},
                     {0x320A, big_endian(8, 4)},
                     {0x320B, big_endian(16, 4)}});
  const TemporaryFile file(MxfFile{.descriptor = descriptor, .pictures = {{sample.bytes}}}.write());
  const auto shown = [&](const std::string& middle, const char* crop = "") {
    return image_of(Pipeline(concat(file.source(), " ! j2kmxfdemux ", middle, " ! j2kcudadec ", with(crop)))
                        .pull()
                        .get());
  };
  const Image part = shown("as-stored=true", "crop-x=8 crop-y=16");
  EXPECT_EQ(part[0].at(0, 0), sample.image[0].at(8, 16));
  EXPECT_EQ(peak_error(shown(""), part), 0);
  EXPECT_EQ(peak_error(shown("! j2kcudatranscode " + with()), part), 0);
  EXPECT_EQ(peak_error(shown("", "crop-x=2 crop-y=4 crop-width=9"),
                       shown("as-stored=true", "crop-x=10 crop-y=20 crop-width=9")),
            0);
  EXPECT_EQ(peak_error(shown("as-stored=true"), sample.image), 0);
  EXPECT_TRUE(has_fields(
      caps_of(Pipeline(concat(file.source(), " ! j2kmxfdemux ! j2kcudatranscode ", with(), " ! image/jpeg"))
                  .pull()),
      "width=56,height=48"));
}

}  // namespace
}  // namespace j2kcuda::test
