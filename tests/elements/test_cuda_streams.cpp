// From GStreamer 1.24 a neighbour may pass a buffer on, or let go of it, with its work still queued on a CUDA
// stream. These tests hold that stream up, so that an element that does not wait always sees wrong pixels.
#include <chrono>
#include <future>
#include <thread>

#include "inference/statistics_meta.h"
#include "ingest/helpers.h"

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

template <int kMilliseconds>
void hold_up_stream_of(GstBuffer* buffer) {
  ASSERT_NE(stream_of(buffer), nullptr);
  const auto pause = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(kMilliseconds)); };
  gst_cuda_context_push(memory_of(buffer)->context);
  EXPECT_EQ(cudaLaunchHostFunc(stream_of(buffer), pause, nullptr), cudaSuccess);
  gst_cuda_context_pop(nullptr);
}

void fill_late(GstBuffer* buffer, uint8_t level) {
  GstMapInfo map;
  ASSERT_TRUE(gst_buffer_map(buffer, &map, static_cast<GstMapFlags>(GST_MAP_WRITE | GST_MAP_CUDA)));
  hold_up_stream_of<20>(buffer);
  gst_cuda_context_push(memory_of(buffer)->context);
  EXPECT_EQ(cudaMemsetAsync(map.data, level, map.size, stream_of(buffer)), cudaSuccess);
  gst_cuda_context_pop(nullptr);
  gst_buffer_unmap(buffer, &map);
}

// `level_of` gives the level that the consumer saw in a flat picture.
void check_consumer(const std::string& consumer,
                    const std::function<double(const Mini<GstSample>&)>& level_of) {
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
    EXPECT_EQ(level_of(sample), level) << "frame " << i;
  }
}

double last_byte(const Mini<GstSample>& sample) { return bytes_of(sample.get()).back(); }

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
  check_consumer("cudaimagestats", [](const Mini<GstSample>& sample) { return first_value(sample, "mean"); });
}

// With few buffers in the decoder's pool, each is written again as soon as its reader lets go of it.
class LateReader : public testing::Test {
 protected:
  static constexpr int kFrames = 60;

  void SetUp() override {
    NEED_GPU();
    if (!Object<GstElementFactory>(gst_element_factory_find("cudaconvert")))
      GTEST_SKIP() << "this GStreamer has no cudaconvert";
    for (int i = 0; i < kFrames; ++i) {
      const Sample sample(make_canvas(64, 32, 3, 8), Content::kNoise, {}, i);
      write_file(folder_ / concat(i, ".j2c"), sample.bytes);
      images_.push_back(sample.image);
    }
  }

  [[nodiscard]] std::string decoder() const {
    return concat("multifilesrc location=", folder_ / "%d.j2c",
                  " ! image/x-jpc,framerate=25/1 ! j2kcudadec max-frames-in-flight=1 ! ", kCudaCaps,
                  ",format=RGBA ! ");
  }

  // `route` leads from the decoder to the reader, which gets the frames from `first` on.
  void check_route(const std::string& route, size_t first = 0,
                   const std::function<void(Pipeline&)>& prepare = {}) {
    Pipeline pipeline(concat(decoder(), route, " ! cudaconvert name=reader ! ", kCudaCaps, ",format=BGRx"),
                      [&](Pipeline& unstarted) {
                        const Object<GstPad> output = unstarted.pad("reader", "src");
                        ask_for_all_buffers_at_once(output.get());
                        probe_buffers(output.get(), [count = 0](GstBuffer* buffer) mutable {
                          if (++count % 20 == 0) hold_up_stream_of<200>(buffer);
                        });
                        if (prepare) prepare(unstarted);
                      });
    // None is looked at before the end, since a download would make the reader keep step.
    const std::vector<Mini<GstSample>> samples = pull_to_end(pipeline);
    ASSERT_EQ(first + samples.size(), images_.size());
    for (size_t i = 0; i < samples.size(); ++i)
      ASSERT_EQ(peak_error(image_of(samples[i].get()), images_[first + i]), 0) << "frame " << first + i;
  }

  // An allocation may wait for the stream that is held up.
  static void ask_for_all_buffers_at_once(GstPad* pad) {
    const GstPadProbeCallback probe = [](GstPad*, GstPadProbeInfo* info, gpointer) {
      GstQuery* query = GST_PAD_PROBE_INFO_QUERY(info);
      if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION) return GST_PAD_PROBE_OK;
      gst_query_add_allocation_pool(query, nullptr, 0, kFrames, 0);
      return GST_PAD_PROBE_HANDLED;
    };
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, probe, nullptr, nullptr);
  }

  static void probe_buffers(GstPad* pad, std::function<void(GstBuffer*)> work) {
    using Work = decltype(work);
    const GstPadProbeCallback probe = [](GstPad*, GstPadProbeInfo* info, gpointer data) {
      (*static_cast<Work*>(data))(GST_PAD_PROBE_INFO_BUFFER(info));
      return GST_PAD_PROBE_OK;
    };
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, probe, new Work(std::move(work)),
                      [](gpointer data) { delete static_cast<Work*>(data); });
  }

 private:
  TemporaryFolder folder_;
  std::vector<Image> images_;
};

TEST_F(LateReader, IsWaitedFor) { check_route("identity"); }
TEST_F(LateReader, IsWaitedForBehindTheStatistics) { check_route("cudaimagestats"); }
TEST_F(LateReader, IsWaitedForBehindATee) { check_route("tee"); }

TEST_F(LateReader, IsWaitedForBesideABranchThatProposesNothing) {
  check_route("tee name=fork ! queue ! fakesink async=false fork.");
}

TEST_F(LateReader, IsWaitedForWhenLinkedWhilePlaying) {
  constexpr int kFirst = 10;
  check_route("tee name=fork allow-not-linked=true", kFirst, [](Pipeline& unstarted) {
    GstPad* from = unstarted.pad("fork", "src_0").get();
    GstPad* to = unstarted.pad("reader", "sink").get();
    gst_pad_unlink(from, to);
    probe_buffers(unstarted.pad("fork", "sink").get(), [=, count = 0](GstBuffer*) mutable {
      if (count++ == kFirst) gst_pad_link(from, to);
    });
  });
}

// An application's own work on the default stream, such as a model, must not slow the decoder.
TEST_F(LateReader, IsNotSuspectedAmongOurOwnElements) {
  Pipeline pipeline(decoder() + "tee ! cudaimagestats");
  Mini<GstSample> sample;
  for (int i = 0; i < 20; ++i) ASSERT_TRUE(sample = pipeline.pull());
  GstCudaContext* context = memory_of(gst_sample_get_buffer(sample.get()))->context;
  std::promise<void> pulled;
  const auto wait = [](void* promise) {
    EXPECT_EQ(static_cast<std::promise<void>*>(promise)->get_future().wait_for(std::chrono::seconds(10)),
              std::future_status::ready);
  };
  gst_cuda_context_push(context);
  EXPECT_EQ(cudaLaunchHostFunc(nullptr, wait, &pulled), cudaSuccess);
  for (int i = 0; i < 20; ++i) EXPECT_TRUE(pipeline.pull());
  pulled.set_value();
  cudaDeviceSynchronize();
  gst_cuda_context_pop(nullptr);
}

}  // namespace
}  // namespace j2kcuda::test

#else

TEST(LateNeighbours, AreWaitedFor) { GTEST_SKIP() << "it needs CUDA and GStreamer 1.24"; }

#endif
