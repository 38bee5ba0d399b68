// From GStreamer 1.24 a neighbour may pass a buffer on, or let go of it, with its work still queued on a CUDA
// stream. These tests hold that stream up, so that an element that does not wait always sees wrong pixels.
#include <chrono>
#include <thread>

#include "elements/pipeline.h"
#include "runtime/error.h"

#if J2KCUDA_HAVE_CUDA && GST_CHECK_VERSION(1, 24, 0)

#define GST_USE_UNSTABLE_API
#include <cuda_runtime_api.h>
#include <gst/cuda/gstcuda.h>

namespace j2kcuda::test {
namespace {

GstCudaMemory* memory_of(GstBuffer* buffer) {
  return GST_CUDA_MEMORY_CAST(gst_buffer_peek_memory(buffer, 0));
}
cudaStream_t stream_of(GstBuffer* buffer) {
  return gst_cuda_stream_get_handle(gst_cuda_memory_get_stream(memory_of(buffer)));
}

void hold_up_stream_of(GstBuffer* buffer) {
  ASSERT_NE(stream_of(buffer), nullptr);
  const auto pause = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(20)); };
  gst_cuda_context_push(memory_of(buffer)->context);
  EXPECT_EQ(cudaLaunchHostFunc(stream_of(buffer), pause, nullptr), cudaSuccess);
  gst_cuda_context_pop(nullptr);
}

void fill_late(GstBuffer* buffer, uint8_t level) {
  GstMapInfo map;
  ASSERT_TRUE(gst_buffer_map(buffer, &map, static_cast<GstMapFlags>(GST_MAP_WRITE | GST_MAP_CUDA)));
  hold_up_stream_of(buffer);
  gst_cuda_context_push(memory_of(buffer)->context);
  EXPECT_EQ(cudaMemsetAsync(map.data, level, map.size, stream_of(buffer)), cudaSuccess);
  gst_cuda_context_pop(nullptr);
  gst_buffer_unmap(buffer, &map);
}

// `level_of` gives the level that the consumer saw in a flat picture.
void check_consumer(const std::string& consumer, const std::function<double(GstSample*)>& level_of) {
  ASSERT_TRUE(gst_cuda_load_library());
  gst_cuda_memory_init_once();
  const Object<GstCudaContext> context(gst_cuda_context_new(0));
  const Mini<GstCudaStream> stream(gst_cuda_stream_new(context.get()));
  GstVideoInfo info;
  gst_video_info_set_format(&info, GST_VIDEO_FORMAT_RGBA, 128, 64);
  // All are made first, since allocating and freeing may wait for the whole device.
  std::vector<Mini<GstBuffer>> buffers(6);
  for (Mini<GstBuffer>& buffer : buffers) {
    buffer.reset(gst_buffer_new());
    gst_buffer_append_memory(buffer.get(),
                             gst_cuda_allocator_alloc(nullptr, context.get(), stream.get(), &info));
    ASSERT_EQ(memory_of(buffer.get())->info.stride[0], info.stride[0]);
  }
  Pipeline pipeline(concat("appsrc name=source format=time ! ", kCudaCaps,
                           ",format=RGBA,width=128,height=64,framerate=25/1 ! ", consumer),
                    [&](Pipeline& unstarted) {
                      const Mini<GstContext> offer(gst_context_new_cuda_context(context.get()));
                      gst_element_set_context(unstarted.get(), offer.get());
                    });
  for (size_t i = 0; i < buffers.size(); ++i) {
    const auto level = static_cast<uint8_t>(100 + i);
    GST_BUFFER_PTS(buffers[i].get()) = i * kFramePeriod;
    fill_late(buffers[i].get(), level);
    gst_app_src_push_buffer(GST_APP_SRC(pipeline.element("source").get()), gst_buffer_ref(buffers[i].get()));
    const Mini<GstSample> sample = pipeline.pull();
    ASSERT_TRUE(sample);
    EXPECT_EQ(level_of(sample.get()), level) << "frame " << i;
  }
}

double last_byte(GstSample* sample) { return bytes_of(sample).back(); }

TEST(LateWriter, TheEncoderWaitsForIt) {
  NEED_GPU();
  check_consumer("j2kcudaenc ! j2kcudadec ! video/x-raw,format=RGBA", last_byte);
}

TEST(LateWriter, TheTensorConverterWaitsForIt) {
  NEED_GPU();
  check_consumer("cudatensorconvert dtype=uint8 ! other/tensors", last_byte);
}

TEST(LateWriter, TheStatisticsWaitForIt) {
  NEED_GPU();
  check_consumer("cudaimagestats", [](GstSample* sample) {
    const GstStructure* figures = gst_custom_meta_get_structure(
        gst_buffer_get_custom_meta(gst_sample_get_buffer(sample), "GstJ2kCudaImageStatsMeta"));
    return g_value_get_double(gst_value_array_get_value(gst_structure_get_value(figures, "mean"), 0));
  });
}

class LateReader : public testing::TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(, LateReader, testing::Values("identity", "queue", "tee", "cudaimagestats"),
                         [](const auto& test) { return std::string(test.param); });

// With few buffers in the pool, each is written again as soon as the converter lets go of it.
TEST_P(LateReader, ReadsEachFrameBeforeItsBufferIsReused) {
  NEED_GPU();
  if (!Object<GstElementFactory>(gst_element_factory_find("cudaconvert")))
    GTEST_SKIP() << "this GStreamer has no cudaconvert";
  const TemporaryFolder folder;
  std::vector<Image> images;
  for (int i = 0; i < 60; ++i) {
    const Sample sample(make_canvas(320, 240, 3, 8), Content::kScene, {}, i);
    write_file(folder / concat(i, ".j2c"), sample.bytes);
    images.push_back(sample.image);
  }
  const auto hold_up_converter = [](Pipeline& unstarted) {
    const Object<GstPad> pad(gst_element_get_static_pad(unstarted.element("converter").get(), "src"));
    const GstPadProbeCallback probe = [](GstPad*, GstPadProbeInfo* info, gpointer) {
      hold_up_stream_of(GST_PAD_PROBE_INFO_BUFFER(info));
      return GST_PAD_PROBE_OK;
    };
    gst_pad_add_probe(pad.get(), GST_PAD_PROBE_TYPE_BUFFER, probe, nullptr, nullptr);
  };
  Pipeline pipeline(concat("multifilesrc location=", folder / "%d.j2c",
                           " ! image/x-jpc,framerate=25/1 ! j2kcudadec max-frames-in-flight=1 ! ", kCudaCaps,
                           ",format=RGBA ! ", GetParam(), " ! cudaconvert name=converter ! ", kCudaCaps,
                           ",format=BGRx ! queue ! cudadownload ! video/x-raw"),
                    hold_up_converter);
  for (size_t i = 0; i < images.size(); ++i)
    ASSERT_EQ(peak_error(image_of(pipeline.pull().get()), images[i]), 0) << "frame " << i;
}

}  // namespace
}  // namespace j2kcuda::test

#else

TEST(LateNeighbours, AreWaitedFor) { GTEST_SKIP() << "it needs CUDA and GStreamer 1.24"; }

#endif
