// Input of any framing, under caps that say little or say wrong.
#include "elements/harness.h"

namespace j2kcuda::test {
namespace {

const Sample kFirst(make_canvas(64, 48, 3, 8));
const Sample kSecond(make_canvas(33, 70, 1, 8), Content::kNoise);

void expect_images(const std::vector<Output>& outputs, const std::vector<Image>& images) {
  ASSERT_EQ(outputs.size(), images.size());
  for (size_t i = 0; i < images.size(); ++i) {
    EXPECT_EQ(peak_error(outputs[i].image, images[i]), 0) << "frame " << i;
    EXPECT_FALSE(outputs[i].is_corrupt) << "frame " << i;
  }
}

void push_in_chunks(Harness& harness, const Blob& bytes, uint32_t seed, int longest) {
  Random random(seed);
  for (size_t at = 0; at < bytes.size();) {
    const size_t end = at + random.between(1, longest);
    harness.push_at(slice(bytes, at, end), GST_CLOCK_TIME_NONE);
    at = end;
  }
}

TEST(Framing, IsSniffedWhateverTheMediaType) {
  for (const char* type : {"image/x-jpc", "image/x-j2c", "image/jp2"}) {
    Harness harness("backend=cpu", "video/x-raw", type);
    for (const Blob& bytes : {kFirst.bytes, box("jp2c", kFirst.bytes),
                              make_file(kFirst.canvas, kFirst.bytes, enumerated_colour(16), "jph ")}) {
      EXPECT_EQ(peak_error(harness.decode(bytes).image, kFirst.image), 0) << type;
    }
    EXPECT_THAT(harness.warnings(), IsEmpty());
  }
}

TEST(Framing, ReassemblesChunksOfAnySize) {
  Blob open_ended = kSecond.bytes;
  write_number(open_ended, find_marker(open_ended, kSotMarker) + kTilePartLengthOffset, 4, 0);
  const Blob file = join(
      {make_file(kFirst.canvas, kFirst.bytes, enumerated_colour(16)), box("xml ", text_bytes("<note/>"))});
  const Blob stream = join({kFirst.bytes, open_ended, {0}, file, box("jp2c", kSecond.bytes), kFirst.bytes});
  for (const int longest : {1, 7, 300, 4096, 100000}) {
    SCOPED_TRACE(longest);
    Harness harness("backend=cpu");
    push_in_chunks(harness, stream, longest, longest);
    expect_images(harness.finish(), {kFirst.image, kSecond.image, kFirst.image, kSecond.image, kFirst.image});
    EXPECT_THAT(harness.warnings(), IsEmpty());
  }
}

TEST(Framing, DoesNotCutAtAnEndMarkerInsideALength) {
  constexpr size_t kLength = 0xFFD9;
  const size_t field = find_marker(kFirst.bytes, kSotMarker) + kTilePartLengthOffset;
  const Blob comment = segment(kCommentMarker, Blob(kLength - read_number(kFirst.bytes, field, 4) - 4));
  const Blob bytes = add_to_tile_header(kFirst.bytes, comment);
  ASSERT_EQ(read_number(bytes, field, 4), kLength);
  Harness harness("backend=cpu");
  push_in_chunks(harness, join({bytes, kSecond.bytes}), 1, 4096);
  expect_images(harness.finish(), {kFirst.image, kSecond.image});
}

TEST(Framing, FindsTheFrameAfterACutOneInAByteStream) {
  Harness harness("backend=cpu");
  push_in_chunks(harness, join({slice(kFirst.bytes, 0, kFirst.bytes.size() - 100), kSecond.bytes}), 1, 999);
  const std::vector<Output> outputs = harness.finish();
  ASSERT_EQ(outputs.size(), 2U);
  EXPECT_TRUE(outputs[0].is_corrupt);
  EXPECT_EQ(peak_error(outputs[1].image, kSecond.image), 0);
}

TEST(Framing, BelievesTheCodestreamOverTheCaps) {
  Harness harness("backend=cpu", "video/x-raw",
                  "image/x-jpc,width=640,height=480,colorspace=GRAY,framerate=25/1");
  for (const Sample* sample : {&kFirst, &kSecond, &kFirst}) harness.push(sample->bytes);
  expect_images(harness.finish(), {kFirst.image, kSecond.image, kFirst.image});
}

TEST(Framing, JunkBetweenFramesCostsNoFrame) {
  Harness harness("backend=cpu");
  for (const Blob& bytes : {kFirst.bytes, Blob(500, 0x42), kSecond.bytes})
    EXPECT_EQ(harness.push(bytes), GST_FLOW_OK);
  expect_images(harness.finish(), {kFirst.image, kSecond.image});
  EXPECT_THAT(harness.warnings(), ElementsAre(HasSubstr("JPEG 2000")));
}

TEST(Framing, AFrameOfJunkKeepsItsPlaceInTime) {
  Harness harness("backend=cpu");
  for (const Blob& bytes : {kFirst.bytes, Blob(500), kFirst.bytes})
    harness.push_at(bytes, GST_CLOCK_TIME_NONE);
  EXPECT_EQ(harness.finish().at(1).pts, 2 * kFramePeriod);
  EXPECT_THAT(harness.warnings(), ElementsAre(HasSubstr("Frame 1")));
}

TEST(Framing, AFrameBehindPaddingKeepsItsBuffersTime) {
  Harness harness("backend=cpu");
  for (const GstClockTime pts : {4 * GST_SECOND, 5 * GST_SECOND}) {
    harness.push_at(join({Blob(4), kFirst.bytes}), pts);
    EXPECT_EQ(harness.pull().pts, pts);
  }
}

TEST(Framing, BoxesAfterTheCodestreamAreSkippedWhateverTheyHold) {
  const Blob file = make_file(kFirst.canvas, kFirst.bytes, enumerated_colour(16));
  Harness harness("backend=cpu");
  for (const Blob& bytes : {file, box("xml ", Blob(99)), box("uuid", join({Blob(16), file})), kSecond.bytes})
    harness.push_at(bytes, GST_CLOCK_TIME_NONE);
  expect_images(harness.finish(), {kFirst.image, kSecond.image});
  EXPECT_THAT(harness.warnings(), IsEmpty());
}

TEST(Framing, RepeatedCapsCutNoFrame) {
  Harness harness("backend=cpu", "video/x-raw", "image/x-jpc");
  harness.push(slice(kFirst.bytes, 0, 500));
  gst_harness_push_event(harness.get(),
                         gst_event_new_caps(Mini<GstCaps>(gst_caps_from_string("image/x-jpc")).get()));
  harness.push_at(slice(kFirst.bytes, 500), GST_CLOCK_TIME_NONE);
  expect_images(harness.finish(), {kFirst.image});
}

TEST(Framing, NothingButJunkIsAnError) {
  Harness harness("backend=cpu");
  harness.push(Blob(500, 0x42));
  EXPECT_THAT(harness.finish(), IsEmpty());
  EXPECT_THAT(harness.errors(), ElementsAre(HasSubstr("JPEG 2000")));
}

TEST(UntimedFrames, FollowEachOtherAcrossRatesAndDurations) {
  const Sample sample(make_canvas(16, 16, 1, 8));
  for (const auto& [element, properties] :
       {std::pair{"j2kframeparse", ""}, {"j2kcudatranscode", "backend=cpu"}}) {
    Harness harness(properties, "image/x-jpc", "image/x-jpc,alignment=frame,framerate=10/1", nullptr,
                    element);
    const auto next_time = [&](GstClockTime duration = GST_CLOCK_TIME_NONE) {
      Mini<GstBuffer> buffer = make_buffer(sample.bytes);
      GST_BUFFER_DURATION(buffer.get()) = duration;
      gst_harness_push(harness.get(), buffer.release());
      GstClockTime time = 0;
      harness.pull_bytes(&time);
      return time / GST_MSECOND;
    };
    std::vector times{next_time(), next_time()};
    gst_harness_push_event(
        harness.get(),
        gst_event_new_caps(
            Mini<GstCaps>(gst_caps_from_string("image/x-jpc,alignment=frame,framerate=50/1")).get()));
    times.insert(times.end(),
                 {next_time(), next_time(), next_time(7 * GST_MSECOND), next_time(), next_time()});
    EXPECT_THAT(times, ElementsAre(0, 100, 200, 220, 240, 247, 267)) << element;
  }
}

}  // namespace
}  // namespace j2kcuda::test
