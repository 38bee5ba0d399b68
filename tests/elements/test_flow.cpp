// Order, time and events, with many frames in flight; damage; and decoding less.
#include "elements/harness.h"

namespace j2kcuda::test {
namespace {

const Sample kNoise(make_canvas(320, 240, 3, 8), Content::kNoise);
const Sample kBlack(make_canvas(320, 240, 3, 8), Content::kBlack);

// Slow and quick frames in turn, so that they finish out of order.
const Sample& frame_at(uint64_t index) { return index % 2 == 0 ? kNoise : kBlack; }

void push_frames(Harness& harness, uint64_t first, uint64_t end) {
  for (uint64_t i = first; i < end; ++i)
    ASSERT_EQ(harness.push_at(frame_at(i).bytes, i * kFramePeriod), GST_FLOW_OK);
}

void expect_frames(const std::vector<Output>& outputs, uint64_t first, uint64_t end) {
  ASSERT_EQ(outputs.size(), end - first);
  for (uint64_t i = first; i < end; ++i) {
    EXPECT_EQ(outputs[i - first].pts, i * kFramePeriod);
    EXPECT_EQ(outputs[i - first].duration, kFramePeriod);
    EXPECT_EQ(peak_error(outputs[i - first].image, frame_at(i).image), 0) << "frame " << i;
  }
}

void start_segment(Harness& harness, GstClockTime start, GstClockTime stop = GST_CLOCK_TIME_NONE) {
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  segment.start = segment.time = start;
  segment.stop = stop;
  gst_harness_push_event(harness.get(), gst_event_new_segment(&segment));
}

ON_BOTH_BACKENDS(Flow);

TEST_P(Flow, KeepsOrderAndTimeToTheEnd) {
  Harness harness(with("max-frames-in-flight=16"));
  push_frames(harness, 0, 40);
  expect_frames(harness.finish(), 0, 40);
  EXPECT_EQ(harness.statistic("frames"), 40U);
  EXPECT_EQ(harness.statistic("errors"), 0U);
  EXPECT_EQ(harness.statistic("bytes-from-device"), is_cuda() ? 40U * 320 * 240 * 3 : 0);
  EXPECT_EQ(harness.statistic("bytes-to-device") > 19 * kNoise.bytes.size(), is_cuda());
}

TEST_P(Flow, AFlushDropsWhatWasInFlight) {
  Harness harness(with("max-frames-in-flight=16"));
  for (uint64_t first = 100; first <= 500; first += 100) {
    push_frames(harness, first - 100, first - 88);
    harness.push(slice(kNoise.bytes, 0, 1000));
    gst_harness_push_event(harness.get(), gst_event_new_flush_start());
    gst_harness_push_event(harness.get(), gst_event_new_flush_stop(TRUE));
    while (gst_harness_buffers_in_queue(harness.get()) > 0) harness.pull();
    start_segment(harness, first * kFramePeriod);
  }
  push_frames(harness, 498, 510);
  expect_frames(harness.finish(), 500, 510);
  EXPECT_THAT(harness.warnings(), IsEmpty());
}

TEST_P(Flow, TheEndOfOneSegmentDoesNotEndTheNext) {
  Harness harness(with());
  start_segment(harness, 0, 2 * kFramePeriod);
  push_frames(harness, 0, 2);
  harness.push_at(kBlack.bytes, 3 * kFramePeriod);
  start_segment(harness, 2 * kFramePeriod);
  push_frames(harness, 2, 6);
  expect_frames(harness.finish(), 0, 6);
}

TEST_P(Flow, GoesOnOnceItIsLinkedAgain) {
  Harness harness(with("max-frames-in-flight=1"));
  harness.decode(kBlack.bytes);
  GstPad* source = GST_VIDEO_DECODER_SRC_PAD(harness.element());
  gst_pad_unlink(source, harness.get()->sinkpad);
  harness.push(kBlack.bytes);
  EXPECT_EQ(harness.push(kBlack.bytes), GST_FLOW_NOT_LINKED);
  gst_pad_peer_query(harness.get()->srcpad, Mini<GstQuery>(gst_query_new_drain()).get());
  gst_pad_link(source, harness.get()->sinkpad);
  push_frames(harness, 4, 6);
  expect_frames(harness.finish(), 4, 6);
}

TEST_P(Flow, ALiveFrameLeavesWithoutTheNext) {
  Harness harness(with());
  for (uint64_t i = 0; i < 4; ++i) EXPECT_EQ(harness.decode(frame_at(i).bytes).pts, i * kFramePeriod);
}

TEST_P(Flow, DeclaresAFramePeriodOfLatency) {
  Harness harness(with("max-frames-in-flight=5"), "video/x-raw", "image/x-jpc,framerate=50/1");
  gst_harness_set_upstream_latency(harness.get(), 7 * GST_MSECOND);
  harness.decode(kBlack.bytes);
  EXPECT_EQ(gst_harness_query_latency(harness.get()), 27 * GST_MSECOND);
}

TEST_P(Flow, LateFramesAreNotDecoded) {
  Harness harness(with());
  harness.decode(kNoise.bytes);
  const uint64_t blocks = harness.statistic("blocks");
  gst_harness_push_upstream_event(harness.get(),
                                  gst_event_new_qos(GST_QOS_TYPE_UNDERFLOW, 1, 0, 9 * kFramePeriod + 1));
  for (int i = 1; i < 12; ++i) harness.push(kNoise.bytes);
  const std::vector<Output> outputs = harness.finish();
  ASSERT_EQ(outputs.size(), 2U);
  EXPECT_EQ(outputs[0].pts, 10 * kFramePeriod);
  EXPECT_EQ(harness.statistic("dropped"), 9U);
  EXPECT_EQ(harness.statistic("blocks"), 3 * blocks);
}

TEST_P(Flow, EventsKeepTheirPlaceAmongFrames) {
  Harness harness(with());
  std::vector<guint> frames_before;
  const auto note = [](GstPad*, GstPadProbeInfo* info, gpointer data) {
    auto& counts = *static_cast<std::vector<guint>*>(data);
    if (GST_IS_BUFFER(info->data)) ++counts.back();
    if (GST_IS_EVENT(info->data) && GST_EVENT_TYPE(info->data) == GST_EVENT_CUSTOM_DOWNSTREAM)
      counts.push_back(0);
    return GST_PAD_PROBE_OK;
  };
  frames_before.push_back(0);
  gst_pad_add_probe(harness.get()->sinkpad, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, note, &frames_before,
                    nullptr);
  push_frames(harness, 0, 3);
  gst_harness_push_event(harness.get(),
                         gst_event_new_custom(GST_EVENT_CUSTOM_DOWNSTREAM, gst_structure_new_empty("mark")));
  push_frames(harness, 3, 8);
  harness.finish();
  EXPECT_THAT(frames_before, ElementsAre(3, 5));
}

TEST_P(Flow, StopsWithFramesInFlightAndStartsAgain) {
  Harness harness(with("max-frames-in-flight=16"));
  push_frames(harness, 0, 10);
  ASSERT_EQ(gst_element_set_state(harness.element(), GST_STATE_NULL), GST_STATE_CHANGE_SUCCESS);
  while (gst_harness_buffers_in_queue(harness.get()) > 0) harness.pull();
  gst_harness_play(harness.get());
  gst_harness_push_event(harness.get(), gst_event_new_stream_start("again"));
  gst_harness_set_src_caps_str(harness.get(), "image/x-jpc,framerate=25/1");
  push_frames(harness, 0, 4);
  expect_frames(harness.finish(), 0, 4);
}

TEST_P(Flow, ACutFrameIsFlaggedAndSparesItsNeighbours) {
  Harness harness(with());
  for (const Blob& bytes : {kNoise.bytes, slice(kNoise.bytes, 0, kNoise.bytes.size() - 9), kNoise.bytes})
    harness.push(bytes);
  const std::vector<Output> outputs = harness.finish();
  ASSERT_EQ(outputs.size(), 3U);
  for (int i = 0; i < 3; ++i) {
    EXPECT_EQ(outputs[i].is_corrupt, i == 1);
    EXPECT_EQ(outputs[i].pts, i * kFramePeriod);
    EXPECT_EQ(peak_error(outputs[i].image, kNoise.image) == 0, i != 1);
  }
  EXPECT_EQ(difference(outputs[1].image[0], kNoise.image[0]).peak, 0);
  EXPECT_THAT(harness.warnings(),
              ElementsAre(testing::AllOf(HasSubstr("Frame 1 at 0:00:00.04"), HasSubstr("tile 0"))));
  EXPECT_EQ(harness.statistic("errors"), 1U);
}

TEST_P(Flow, APictureOverTheLimitCostsOnlyItself) {
  const Sample small(make_canvas(20, 10, 1, 8));
  Harness harness(with("max-pixels=1000"));
  for (const Sample* sample : {&small, &kNoise, &small}) EXPECT_EQ(harness.push(sample->bytes), GST_FLOW_OK);
  EXPECT_EQ(harness.finish().size(), 2U);
  EXPECT_THAT(harness.warnings(), ElementsAre(testing::AllOf(HasSubstr("Frame 1"), HasSubstr("max-pixels"))));
}

TEST_P(Flow, ClassicAndHtFramesOfAnySizeFollowEachOther) {
  NEED_HT_ENCODER();
  Harness harness(with());
  std::vector<Image> images;
  for (int i = 0; i < 12; ++i) {
    const Sample sample(make_canvas(50 + 31 * (i % 5), 200 - 13 * i, i % 3 == 0 ? 1 : 3, 8), Content::kScene,
                        {}, i);
    harness.push(i % 2 == 0 ? sample.bytes : encode_ht(sample.canvas, sample.image));
    images.push_back(sample.image);
  }
  const std::vector<Output> outputs = harness.finish();
  ASSERT_EQ(outputs.size(), images.size());
  for (size_t i = 0; i < images.size(); ++i)
    EXPECT_EQ(peak_error(outputs[i].image, images[i]), 0) << "frame " << i;
}

TEST_P(Flow, DecodingLessTakesFewerBlocksAndBytes) {
  const Sample sample(make_canvas(640, 480, 1, 8), Content::kNoise, {.layer_ratios = {20, 0}});
  Harness harness(with());
  uint64_t blocks = 0;
  uint64_t bytes = 0;
  const auto decode = [&](const Image& expected) {
    const uint64_t blocks_before = harness.statistic("blocks");
    const uint64_t bytes_before = harness.statistic("bytes-to-device");
    EXPECT_EQ(peak_error(harness.decode(sample.bytes).image, expected), 0);
    blocks = harness.statistic("blocks") - blocks_before;
    bytes = harness.statistic("bytes-to-device") - bytes_before;
  };
  decode(sample.image);
  EXPECT_EQ(blocks, 3 * (80 + 20 + 6) + 6U);
  const uint64_t all_bytes = bytes;

  harness.set("reduce", "1");
  const Image half = oracle_decode(sample.bytes, 1);
  decode(half);
  EXPECT_EQ(blocks, 3 * (20 + 6) + 6U);
  EXPECT_LE(bytes, all_bytes / 3);

  for (const auto& [property, value] :
       {std::pair{"crop-x", "300"}, {"crop-y", "290"}, {"crop-width", "40"}, {"crop-height", "30"}}) {
    harness.set(property, value);
  }
  decode({crop(half[0], {150, 145, 170, 160})});
  EXPECT_LT(blocks, 15U);
  EXPECT_LE(bytes, all_bytes / 15);

  for (const char* property : {"reduce", "crop-x", "crop-y", "crop-width", "crop-height"})
    harness.set(property, "0");
  harness.set("max-layers", "1");
  decode(oracle_decode(sample.bytes, 0, 1));
  EXPECT_LE(bytes, all_bytes / 8);
}

TEST_P(Flow, TooLargeAReductionIsClampedWithAWarning) {
  Harness harness(with("reduce=9"));
  EXPECT_EQ(peak_error(harness.decode(kNoise.bytes).image, oracle_decode(kNoise.bytes, 3)), 0);
  EXPECT_THAT(harness.warnings(), ElementsAre(HasSubstr("only 3 levels")));
}

}  // namespace
}  // namespace j2kcuda::test
