// cudatensorconvert's formats, timing and flushes, and the C interface. tests/python checks its values.
#include <j2kcuda/handoff.h>

#include "elements/pipeline.h"
#include "runtime/error.h"

namespace j2kcuda::test {
namespace {

ON_BOTH_BACKENDS(Batches);

J2kCudaBatchInfo info_of(const Mini<GstSample>& sample) {
  J2kCudaBatchInfo info{};
  if (!sample || !j2kcuda_sample_get_batch(sample.get(), &info, nullptr))
    throw std::runtime_error("no batch came out");
  return info;
}

J2kCudaItemInfo item_of(const Mini<GstSample>& sample, guint index) {
  J2kCudaItemInfo item{};
  if (!sample || !j2kcuda_sample_get_item(sample.get(), index, &item))
    throw std::runtime_error("no such item");
  return item;
}

// A channel of RGBA from 0 to 1, by the caps and GStreamer's own description of the format.
double expected_value(const Image& image, const GstVideoInfo& info, int channel, int x, int y) {
  if (channel == 3) return image.size() == 4 ? image[3].at(x, y) / (std::exp2(image[3].depth) - 1) : 1;
  const auto position = [&](int pixel, bool is_halved, int cosited, int samples) {
    return is_halved
               ? std::clamp((pixel - ((info.chroma_site & cosited) != 0 ? 0 : 0.5)) / 2, 0.0, samples - 1.0)
               : pixel;
  };
  const auto value = [&](int c) {
    const Plane& plane = image[c];
    const double u = position(x, plane.width < info.width, GST_VIDEO_CHROMA_SITE_H_COSITED, plane.width);
    const double v = position(y, plane.height < info.height, GST_VIDEO_CHROMA_SITE_V_COSITED, plane.height);
    const auto across = [&](double row) {
      return std::lerp(plane.at(std::floor(u), row), plane.at(std::ceil(u), row), u - std::floor(u));
    };
    const double code = std::lerp(across(std::floor(v)), across(std::ceil(v)), v - std::floor(v));
    const double unit = std::exp2(plane.depth - 8);
    const bool is_chroma = c > 0 && GST_VIDEO_INFO_IS_YUV(&info);
    if (info.colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255)
      return (code - (is_chroma ? 128 * unit : 0)) / (256 * unit - 1);
    return is_chroma ? (code / unit - 128) / 224 : (code / unit - 16) / 219;
  };
  if (!GST_VIDEO_INFO_IS_YUV(&info)) return std::clamp(value(image.size() == 1 ? 0 : channel), 0.0, 1.0);
  double red = 0;
  double blue = 0;
  gst_video_color_matrix_get_Kr_Kb(info.colorimetry.matrix, &red, &blue);
  const double r = value(0) + 2 * (1 - red) * value(2);
  const double b = value(0) + 2 * (1 - blue) * value(1);
  return std::clamp(channel == 0   ? r
                    : channel == 2 ? b
                                   : (value(0) - red * r - blue * b) / (1 - red - blue),
                    0.0, 1.0);
}

TEST_P(Batches, TakeEveryFormatOfTheDecoder) {
  const TemporaryFolder folder;
  write_file(folder / "in.j2c", Sample(make_canvas(37, 22, 4, 16), Content::kNoise).bytes);
  for (const bool on_device : {false, true}) {
    for (const std::string& format :
         on_device && !is_cuda() ? std::vector<std::string>() : template_formats(on_device)) {
      const std::string source =
          concat("filesrc location=", folder / "in.j2c", " ! image/x-jpc ! j2kcudadec ", with(), " ! ",
                 on_device ? kCudaCaps : "video/x-raw", ",format=", format);
      const Mini<GstSample> frame = Pipeline(source).pull();
      const Image image = image_of(frame.get());
      GstVideoInfo info;
      gst_video_info_from_caps(&info, gst_sample_get_caps(frame.get()));
      Pipeline converter("appsrc name=in format=time ! cudatensorconvert color-format=rgba " + with());
      gst_app_src_push_sample(GST_APP_SRC(converter.element("in").get()), frame.get());
      const Blob bytes = bytes_of(converter.pull().get());
      ASSERT_EQ(bytes.size(), 37U * 22 * 4 * 4) << format;
      double worst = 0;
      for (int i = 0; i < 37 * 22 * 4; ++i) {
        worst = std::max(worst, std::abs(reinterpret_cast<const float*>(bytes.data())[i] -
                                         expected_value(image, info, i / (37 * 22), i % 37, i / 37 % 22)));
      }
      EXPECT_LT(worst, 1e-5) << format << (on_device ? " on the device" : "");
    }
  }
}

TEST_P(Batches, CapsAreThoseOfNnstreamer) {
  const std::string source =
      "videotestsrc num-buffers=2 ! video/x-raw,width=32,height=24,framerate=30/1 ! cudatensorconvert "
      "batch-size=2 " +
      with();
  const auto caps_of = [](const std::string& description) {
    return gst::take_string(gst_caps_to_string(gst_sample_get_caps(Pipeline(description).pull().get())));
  };
  EXPECT_THAT(
      caps_of(source),
      testing::AllOf(testing::StartsWith(is_cuda() ? "other/tensors(memory:CUDAMemory)," : "other/tensors,"),
                     HasSubstr("format=(string)static, num_tensors=(int)1, types=(string)float32, "
                               "dimensions=(string)32:24:3:2"),
                     HasSubstr("layout=(string)nchw"), HasSubstr("framerate=(fraction)15/1")));
  EXPECT_THAT(caps_of(source + " layout=nhwc dtype=uint8 ! other/tensors"),
              testing::AllOf(testing::StartsWith("other/tensors,"),
                             HasSubstr("uint8, dimensions=(string)3:32:24:2")));
}

void push_picture(Pipeline& pipeline, const char* source, GstClockTime pts, size_t bytes = 64) {
  gst_app_src_push_buffer(GST_APP_SRC(pipeline.element(source).get()),
                          make_buffer(Blob(bytes, 9), pts).release());
}

std::string app_source(const char* name, bool is_live) {
  return concat("appsrc format=time name=", name, " is-live=", is_live,
                " caps=video/x-raw,format=GRAY8,width=8,height=8,framerate=25/1 ! ");
}

TEST_P(Batches, AStalledLiveSourceHoldsUpNoOther) {
  Pipeline pipeline(app_source("silent", true) + "t. " + app_source("stalls", true) + "t. " +
                    app_source("runs", true) + "cudatensorconvert name=t batch-size=3 " + with());
  push_picture(pipeline, "stalls", 0);
  // Their timestamps lie far ahead, and are not waited for.
  for (int i = 0; i < 11; ++i) push_picture(pipeline, "runs", 1000 * GST_SECOND + i * kFramePeriod);
  std::map<std::string, int> pictures;
  for (int batch = 0; batch < 4; ++batch) {
    const Mini<GstSample> sample = pipeline.pull();
    for (guint i = 0; i < 3; ++i) ++pictures[item_of(sample, i).source];
  }
  EXPECT_THAT(pictures,
              testing::UnorderedElementsAre(testing::Pair(testing::_, 1), testing::Pair(testing::_, 11)));
}

TEST_P(Batches, TheTimeoutSendsAShortOne) {
  for (const bool is_live : {true, false}) {
    Pipeline pipeline(app_source("in", is_live) + "cudatensorconvert batch-size=4 batch-timeout=150000000 " +
                      with());
    for (int round = 0; round < 2; ++round) {
      const GstClockTime began = gst_util_get_timestamp();
      push_picture(pipeline, "in", round * kFramePeriod);
      const J2kCudaBatchInfo info = info_of(pipeline.pull());
      EXPECT_EQ(info.count, 1U);
      EXPECT_EQ(info.shape[0], 4);
      EXPECT_GE(gst_util_get_timestamp() - began, 140 * GST_MSECOND);
    }
    push_picture(pipeline, "in", 2 * kFramePeriod);
    gst_app_src_end_of_stream(GST_APP_SRC(pipeline.element("in").get()));
    EXPECT_EQ(info_of(pipeline.pull()).count, 1U);
    EXPECT_FALSE(pipeline.pull());
    EXPECT_TRUE(gst_app_sink_is_eos(GST_APP_SINK(pipeline.element("sink").get())));
  }
}

TEST_P(Batches, AShortBufferCostsNoOtherPicture) {
  Pipeline pipeline(app_source("in", false) + "cudatensorconvert name=t batch-size=2 " + with());
  for (int i = 0; i < 3; ++i) push_picture(pipeline, "in", i * kFramePeriod, i == 1 ? 63 : 64);
  EXPECT_EQ(item_of(pipeline.pull(), 1).pts, 2 * kFramePeriod);
  EXPECT_EQ(pipeline.statistic("t", "errors"), 1U);
}

TEST_P(Batches, MaxPixelsChangesWhilePlaying) {
  Pipeline pipeline(app_source("in", false) + "cudatensorconvert name=t " + with());
  push_picture(pipeline, "in", 0);
  ASSERT_TRUE(pipeline.pull());
  gst_util_set_object_arg(G_OBJECT(pipeline.element("t").get()), "max-pixels", "1");
  push_picture(pipeline, "in", kFramePeriod);
  gst_app_src_end_of_stream(GST_APP_SRC(pipeline.element("in").get()));
  EXPECT_FALSE(pipeline.pull());
  EXPECT_EQ(pipeline.statistic("t", "errors"), 1U);
}

TEST_P(Batches, ASeekStartsAFreshOne) {
  const std::string source = "videotestsrc ! video/x-raw,width=16,height=16,framerate=25/1 ! ";
  for (const char* first_pad : {"t.sink ", "t.sink_7 "}) {
    Pipeline pipeline(
        concat(source, first_pad, source, "t.sink_1 cudatensorconvert name=t batch-size=5 ", with()));
    for (const GstClockTime time : {8 * GST_SECOND, 2 * GST_SECOND, 4 * GST_SECOND}) {
      ASSERT_TRUE(pipeline.pull());
      ASSERT_TRUE(pipeline.seek(time));
      const Mini<GstSample> sample = pipeline.pull();
      for (guint i = 0; i < 5; ++i) EXPECT_EQ(item_of(sample, i).pts, time + i / 2 * kFramePeriod);
      EXPECT_EQ(GST_BUFFER_PTS(gst_sample_get_buffer(sample.get())), time);
    }
  }
}

TEST_P(Batches, ADlpackTensorOutlivesItsSampleAndPipeline) {
  DLManagedTensor* tensor =
      j2kcuda_sample_to_dlpack(Pipeline("videotestsrc pattern=red ! video/x-raw,format=RGB,width=5,height=3 "
                                        "! cudatensorconvert dtype=uint8 layout=nhwc " +
                                        with() + " ! other/tensors")
                                   .pull()
                                   .get(),
                               J2KCUDA_NO_STREAM, nullptr);
  ASSERT_NE(tensor, nullptr);
  const DLTensor& view = tensor->dl_tensor;
  EXPECT_EQ(view.device.device_type, kDLCPU);
  EXPECT_THAT(std::vector(view.shape, view.shape + view.ndim), ElementsAre(1, 3, 5, 3));
  EXPECT_THAT(Blob(static_cast<uint8_t*>(view.data) + 42, static_cast<uint8_t*>(view.data) + 45),
              ElementsAre(255, 0, 0));
  tensor->deleter(tensor);

  GError* error = nullptr;
  EXPECT_EQ(j2kcuda_sample_to_dlpack(Pipeline("videotestsrc").pull().get(), nullptr, &error), nullptr);
  EXPECT_THAT(error->message, HasSubstr("video/x-raw"));
  g_error_free(error);
}

}  // namespace
}  // namespace j2kcuda::test
