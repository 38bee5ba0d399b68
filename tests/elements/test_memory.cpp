// Memory stays bounded and flat, whatever comes in.
#include "common/element/memory_share.h"
#include "elements/harness.h"

namespace j2kcuda::test {
namespace {

constexpr uint64_t kMebibyte = 1 << 20;

// Quick to code, and not flat.
Image sparse_image(const Canvas& canvas) {
  Image image = make_image(canvas, Content::kBlack);
  for (Plane& plane : image) {
    for (size_t i = 0; i < plane.samples.size(); i += 100003)
      plane.samples[i] = static_cast<int32_t>(i % 255);
  }
  return image;
}

TEST(MemoryShares, TheCodecsOfAPipelineSplitOneAllowance) {
  constexpr uint64_t kFrame = 64 * kMebibyte;
  const gst::Object<GstElement> pipeline(GST_ELEMENT(gst_object_ref_sink(gst_pipeline_new(nullptr))));
  const gst::Object<GstElement> elsewhere(GST_ELEMENT(gst_object_ref_sink(gst_pipeline_new(nullptr))));
  GstElement* inner = gst_bin_new(nullptr);
  gst_bin_add(GST_BIN(pipeline.get()), inner);
  const gst::MemoryShare decoder(pipeline.get(), nullptr, 1);
  const gst::MemoryShare stranger(elsewhere.get(), nullptr, 1);
  constexpr size_t kAll = 180;
  {
    gst::MemoryShare encoder(inner, nullptr, 4);
    EXPECT_EQ(decoder.frames(kFrame), kAll / 5);
    EXPECT_EQ(encoder.frames(kFrame), kAll * 4 / 5);
    EXPECT_EQ(stranger.frames(kFrame), SIZE_MAX);
    EXPECT_EQ(decoder.frames(100 * kFrame), 4U);
    encoder.set_weight(1);
    EXPECT_EQ(decoder.frames(kFrame), kAll / 2);
  }
  EXPECT_EQ(decoder.frames(kFrame), SIZE_MAX);
}

ON_BOTH_BACKENDS(Memory);

TEST_P(Memory, Cinema4kDecodesIn512Mebibytes) {
  const Canvas canvas = make_canvas(4096, 2160, 3, 12);
  const Blob bytes = encode(canvas, sparse_image(canvas),
                            {.irreversible = true, .component_transform = true, .levels = 6, .profile = 4});
  Harness harness(with("max-frames-in-flight=8 max-device-memory=536870912"), "video/x-raw,format=RGB");
  for (int i = 0; i < 6; ++i) {
    harness.push(bytes);
    EXPECT_LE(harness.statistic("working-memory"), 512 * kMebibyte);
  }
  gst_harness_push_event(harness.get(), gst_event_new_eos());
  EXPECT_EQ(harness.statistic("frames"), 6U);
  EXPECT_EQ(harness.statistic("errors"), 0U);
  EXPECT_GT(harness.statistic("working-memory"), 50 * kMebibyte);
}

TEST_P(Memory, OneLargePictureAmidSmallOnesStaysUnderTheCap) {
  const Sample small(make_canvas(160, 120, 1, 8));
  const Canvas canvas = make_canvas(4000, 2500, 1, 8);
  const Image image = sparse_image(canvas);
  const Blob large = encode(canvas, image, {.levels = 5});
  Harness harness(with("max-frames-in-flight=32 max-device-memory=67108864"));
  for (int i = 0; i < 61; ++i) harness.push(i == 30 ? large : small.bytes);
  const std::vector<Output> outputs = harness.finish();
  ASSERT_EQ(outputs.size(), 61U);
  for (int i = 0; i < 61; ++i)
    EXPECT_EQ(peak_error(outputs[i].image, i == 30 ? image : small.image), 0) << "frame " << i;
  EXPECT_LE(harness.statistic("working-memory"), 64 * kMebibyte);
}

TEST_P(Memory, APictureOverTheCapGetsNoBuffer) {
  Blob bytes = Sample(make_canvas(16, 16, 4, 16), Content::kBlack).bytes;
  for (const int field : {8, 12, 24, 28}) write_number(bytes, field, 4, 8192);
  Harness harness(with("max-device-memory=67108864"));
  const uint64_t heap_before = heap_in_use();
  harness.push(bytes);
  EXPECT_THAT(harness.finish(), IsEmpty());
  EXPECT_THAT(harness.warnings(), ElementsAre(HasSubstr("max-device-memory")));
  EXPECT_LT(heap_in_use(), heap_before + 32 * kMebibyte);
  EXPECT_FALSE(gst_pad_has_current_caps(harness.get()->sinkpad));
}

TEST_P(Memory, FramesInTheMemoryOfferedUpstreamDecode) {
  const Sample sample(make_canvas(400, 300, 1, 8), Content::kNoise);
  Harness harness(with());
  harness.decode(sample.bytes);
  const uint64_t staged_bytes = harness.statistic("bytes-to-device");
  GstBuffer* buffer = gst_harness_create_buffer(harness.get(), sample.bytes.size());
  gst_buffer_fill(buffer, 0, sample.bytes.data(), sample.bytes.size());
  gst_harness_push(harness.get(), buffer);
  EXPECT_EQ(peak_error(harness.pull().image, sample.image), 0);
  // A frame that is fetched takes its packet headers along.
  EXPECT_EQ(harness.statistic("bytes-to-device") > 2 * staged_bytes, is_cuda());
}

TEST_P(Memory, HeadersOfManyTilesAreNotHoarded) {
  Blob bytes = Sample(make_canvas(16, 16, 3, 8), Content::kBlack, {.levels = 0}).bytes;
  for (const int field : {24, 28}) write_number(bytes, field, 4, 1);
  write_number(bytes, 8, 4, 255);
  Harness harness(with("max-frames-in-flight=64"));
  uint64_t heap_after_two = 0;
  for (int i = 0; i < 8; ++i) {
    write_number(bytes, 12, 4, 250 - i);
    EXPECT_TRUE(harness.decode(bytes).is_corrupt);
    if (i == 1) heap_after_two = heap_in_use();
  }
  EXPECT_LT(heap_in_use(), heap_after_two + 64 * kMebibyte);
}

TEST_P(Memory, TenThousandCutFramesLeakNothing) {
  const Sample sample(make_canvas(32, 24, 1, 8), Content::kNoise);
  Harness harness(with("max-frames-in-flight=8"), "video/x-raw", "image/x-jpc,parsed=true,framerate=25/1");
  gst_harness_set_drop_buffers(harness.get(), TRUE);
  Random random(1);
  uint64_t heap_when_warm = 0;
  for (int i = 1; i <= 10000; ++i) {
    ASSERT_EQ(
        harness.push(slice(sample.bytes, 0, random.between(20, static_cast<int>(sample.bytes.size()) - 3))),
        GST_FLOW_OK);
    harness.warnings();
    if (i == 1000) heap_when_warm = heap_in_use();
  }
  harness.finish();
  EXPECT_EQ(harness.statistic("errors"), 10000U);
  EXPECT_LE(harness.statistic("allocations"), 16U);
  EXPECT_LT(heap_in_use(), heap_when_warm + kMebibyte / 4);
}

}  // namespace
}  // namespace j2kcuda::test
