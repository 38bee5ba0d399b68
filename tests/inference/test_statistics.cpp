// How cudaimagestats passes video on and pairs its pads. tests/python checks its values.
#include <numeric>

#include "elements/pipeline.h"
#include "inference/statistics_meta.h"
#include "runtime/error.h"

namespace j2kcuda::test {
namespace {

ON_BOTH_BACKENDS(ImageStats);

std::string grey_source(const char* name) {
  return concat("appsrc format=time name=", name,
                " caps=video/x-raw,format=GRAY8,width=8,height=2,framerate=25/1 ! ");
}

// Each picture is given by its frame number and its level. Then the stream ends.
void send(Pipeline& pipeline, const char* source, const std::vector<std::pair<int, uint8_t>>& pictures) {
  const auto element = pipeline.element(source);
  for (const auto& [frame, level] : pictures) {
    gst_app_src_push_buffer(
        GST_APP_SRC(element.get()),
        make_buffer(Blob(16, level), frame < 0 ? GST_CLOCK_TIME_NONE : frame * kFramePeriod).release());
  }
  gst_app_src_end_of_stream(GST_APP_SRC(element.get()));
}

std::vector<double> measure(const std::string& properties, const char* pad,
                            const std::vector<std::pair<int, uint8_t>>& side, const char* field) {
  Pipeline pipeline(concat(grey_source("side"), "s.", pad, " ", grey_source("main"),
                           "s.sink cudaimagestats name=s ", properties));
  send(pipeline, "main", {{0, 10}, {1, 20}, {3, 40}, {4, 50}, {5, 60}});
  send(pipeline, "side", side);
  std::vector<double> values;
  while (const Mini<GstSample> sample = pipeline.pull()) values.push_back(first_value(sample, field));
  return values;
}

TEST_P(ImageStats, TheReferenceIsPairedByTime) {
  EXPECT_THAT(measure(with(), "reference", {{0, 9}, {2, 0}, {3, 37}, {4, 54}}, "diff-norm-inf"),
              ElementsAre(1, -1, 3, 4, -1));
}

TEST_P(ImageStats, AReferenceWithoutTimesIsPairedInOrder) {
  EXPECT_THAT(measure(with(), "reference", {{-1, 9}, {-1, 18}, {-1, 37}}, "diff-norm-inf"),
              ElementsAre(1, 2, 3, -1, -1));
}

TEST_P(ImageStats, AStillReferenceHolds) {
  EXPECT_THAT(measure(with(), "reference", {{0, 20}}, "diff-norm-inf"), ElementsAre(10, 0, 20, 30, 40));
}

TEST_P(ImageStats, AMaskHoldsUntilTheNext) {
  EXPECT_THAT(measure(with(), "mask", {{1, 1}, {4, 0}}, "sum"), ElementsAre(160, 320, 640, 0, 0));
}

TEST_P(ImageStats, VideoPassesUnchangedAcrossSeeks) {
  const std::string source =
      "videotestsrc pattern=ball ! video/x-raw,format=I420,width=64,height=48,framerate=25/1";
  Pipeline plain(source);
  Pipeline measured(source + " ! cudaimagestats compare-previous=true " + with());
  for (const GstClockTime time : {3 * GST_SECOND, GST_SECOND}) {
    ASSERT_TRUE(plain.pull() && measured.pull() && plain.seek(time) && measured.seek(time));
    for (int i = 0; i < 3; ++i) {
      const Mini<GstSample> expected = plain.pull();
      const Mini<GstSample> sample = measured.pull();
      EXPECT_EQ(bytes_of(sample.get()), bytes_of(expected.get()));
      EXPECT_EQ(GST_BUFFER_PTS(gst_sample_get_buffer(sample.get())), time + i * kFramePeriod);
      EXPECT_EQ(gst_sample_get_segment(sample.get())->start, time);
      EXPECT_TRUE(gst_caps_is_equal(gst_sample_get_caps(sample.get()), gst_sample_get_caps(expected.get())));
      EXPECT_EQ(first_value(sample, "diff-norm-l1") > 0, i > 0);
    }
  }
}

TEST_P(ImageStats, DeepSamplesArriveWholeAndStayOnTheDevice) {
  const TemporaryFolder folder;
  const Sample picture(make_canvas(50, 30, 3, 12));
  write_file(folder / "in.j2c", picture.bytes);
  const std::string source = concat("filesrc location=", folder / "in.j2c", " ! image/x-jpc ! j2kcudadec ",
                                    with(), " ! cudaimagestats name=s ", with());
  Pipeline pipeline(source);
  const Mini<GstSample> sample = pipeline.pull();
  EXPECT_EQ(first_value(sample, "sum"),
            std::accumulate(picture.image[0].samples.begin(), picture.image[0].samples.end(), 0.0));
  EXPECT_LT(pipeline.statistic("s", "bytes-to-device"), 1000U);
  // A consumer that does not know the carrier must not be given it.
  EXPECT_EQ(
      peak_error(image_of(Pipeline(source + " ! videoconvert ! video/x-raw,format=GBR_12LE").pull().get()),
                 picture.image),
      0);
}

}  // namespace
}  // namespace j2kcuda::test
