// Raw frames whose buffers are smaller than their caps or their video metas say.
#include "elements/harness.h"

namespace j2kcuda::test {
namespace {

ON_BOTH_BACKENDS(ShortBuffers);

TEST_P(ShortBuffers, AreRefusedByEveryElementThatReadsVideo) {
  constexpr size_t kWholeBytes = 64 * 47 + 60;
  struct Case {
    size_t bytes;
    int stride;  // 0 for no meta.
    bool is_refused;
  };
  for (const std::string element : {"j2kcudaenc", "cudatensorconvert", "cudaimagestats"}) {
    for (const auto [bytes, stride, is_refused] : {Case{100, 0, true},
                                                   {kWholeBytes - 1, 64, true},
                                                   {kWholeBytes, -64, true},
                                                   {kWholeBytes, 64, false}}) {
      SCOPED_TRACE(concat(element, ", ", bytes, " bytes, stride ", stride));
      Harness harness(with(), "ANY", "video/x-raw,format=GRAY8,width=60,height=48,framerate=25/1", nullptr,
                      element);
      Mini<GstBuffer> buffer = make_buffer(Blob(bytes), 0);
      gsize offsets[GST_VIDEO_MAX_PLANES] = {};
      gint strides[GST_VIDEO_MAX_PLANES] = {stride};
      if (stride != 0)
        gst_buffer_add_video_meta_full(buffer.get(), GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_FORMAT_GRAY8, 60,
                                       48, 1, offsets, strides);
      gst_harness_push(harness.get(), buffer.release());
      gst_harness_push_event(harness.get(), gst_event_new_eos());
      std::vector<std::string> errors;
      for (int tries = 0; tries < 5000 && errors.empty() && harness.statistic("frames") == 0; ++tries) {
        g_usleep(1000);
        errors = harness.errors();
      }
      EXPECT_EQ(harness.statistic("frames"), is_refused ? 0U : 1U);
      if (is_refused) {
        EXPECT_THAT(errors, testing::Contains(HasSubstr("cannot be read as 60x48 GRAY8")));
      }
    }
  }
}

}  // namespace
}  // namespace j2kcuda::test
