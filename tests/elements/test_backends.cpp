// Which backend and which CUDA context an element ends up with.
#include "elements/harness.h"

#if J2KCUDA_HAVE_CUDA
#define GST_USE_UNSTABLE_API
#include <gst/cuda/gstcudacontext.h>
#include <gst/cuda/gstcudaloader.h>
#include <gst/cuda/gstcudautils.h>
#endif

namespace j2kcuda::test {
namespace {

const Sample kSample(make_canvas(640, 480, 3, 8));

std::string backend_of(const Harness& harness) {
  GstStructure* structure = nullptr;
  g_object_get(harness.element(), "stats", &structure, nullptr);
  return gst::string_field(gst::Structure(structure).get(), "backend");
}

TEST(Backends, AutoSaysSoIfItTakesTheCpu) {
  Harness harness("");
  EXPECT_EQ(peak_error(harness.decode(kSample.bytes).image, kSample.image), 0);
  EXPECT_EQ(backend_of(harness), gpu_problem(0) ? "cpu" : "cuda");
  EXPECT_EQ(harness.warnings().size(), gpu_problem(0) ? 1U : 0U);
}

TEST(Backends, CudaFailsIfItCannotBeHad) {
  const Object<GstElement> pipeline(
      gst_parse_launch("fakesrc ! j2kcudadec backend=cuda cuda-device-id=999 ! fakesink", nullptr));
  EXPECT_EQ(gst_element_set_state(pipeline.get(), GST_STATE_READY), GST_STATE_CHANGE_FAILURE);
  EXPECT_THAT(take_messages(GST_ELEMENT_BUS(pipeline.get()), GST_MESSAGE_ERROR),
              testing::Contains(HasSubstr(gpu_problem(999).value_or("?"))));
  gst_element_set_state(pipeline.get(), GST_STATE_NULL);
}

TEST(Backends, TheEncoderOutranksOpenJpegOnlyWithAGpu) {
  const Object<GstElementFactory> factory(gst_element_factory_find("j2kcudaenc"));
  const guint rank = gst_plugin_feature_get_rank(GST_PLUGIN_FEATURE(factory.get()));
  EXPECT_EQ(rank, gpu_problem(0) ? GST_RANK_SECONDARY : GST_RANK_PRIMARY + 1);
}

TEST(Backends, TheElementsAreHardwareOnlyWithAGpu) {
  for (const char* name :
       {"j2kcudadec", "j2kcudaenc", "j2kcudatranscode", "cudatensorconvert", "cudaimagestats"}) {
    const Object<GstElement> element(
        GST_ELEMENT(gst_object_ref_sink(gst_element_factory_make(name, nullptr))));
    for (const char* klass : {gst_element_get_metadata(element.get(), GST_ELEMENT_METADATA_KLASS),
                              gst_element_factory_get_metadata(gst_element_get_factory(element.get()),
                                                               GST_ELEMENT_METADATA_KLASS)})
      EXPECT_EQ(std::string_view(klass).ends_with("/Hardware"), !gpu_problem(0)) << name;
  }
}

// With these two variables the driver takes neither machine code nor PTX, as on a card that the build does
// not suit.
TEST(Backends, AGpuThatCannotLoadTheKernelsIsNotChosen) {
  NEED_GPU();
  const TemporaryFolder folder;
  const auto run = [&](std::vector<std::string> command) {
    command.insert(command.begin(), {"env", "CUDA_FORCE_PTX_JIT=1", "CUDA_DISABLE_PTX_JIT=1",
                                     "CUDA_CACHE_DISABLE=1", "GST_REGISTRY=" + folder / "registry"});
    const Outcome outcome = run_program(command);
    EXPECT_EQ(outcome.exit_status, 0) << outcome.errors;
    return outcome.output + outcome.errors;
  };
  EXPECT_THAT(run({"gst-inspect-1.0", "j2kcudadec"}),
              testing::AllOf(HasSubstr("Codec/Decoder"), testing::Not(HasSubstr("Hardware"))));
  write_file(folder / "in.j2c", kSample.bytes);
  EXPECT_THAT(
      run({"gst-launch-1.0", "filesrc", "location=" + folder / "in.j2c", "!", "j2kcudadec", "!", "fakesink"}),
      HasSubstr("on the CPU, since this build has no code"));
  EXPECT_THAT(run({"j2kcuda", "decode", folder / "in.j2c", folder / "out.png"}),
              HasSubstr("on the CPU, since this build has no code"));
}

// Frames share a launch when they wait together for a launch thread, which a burst from both sides brings
// about.
TEST(Contexts, TwoPipelinesShareALaunch) {
  NEED_GPU();
  std::array<Harness, 2> harnesses{Harness("backend=cuda", kCudaCaps), Harness("backend=cuda", kCudaCaps)};
  for (int burst = 0; burst < 50 && harnesses[0].statistic("shared-launch-frames") == 0; ++burst) {
    for (int i = 0; i < 64; ++i) harnesses[i % 2].push(kSample.bytes);
    for (int i = 0; i < 64; ++i) ASSERT_EQ(peak_error(harnesses[i % 2].pull().image, kSample.image), 0);
  }
  for (const Harness& harness : harnesses) {
    EXPECT_GT(harness.statistic("shared-launch-frames"), 0U);
    EXPECT_EQ(harness.statistic("bytes-from-device"), 0U);
  }
}

#if J2KCUDA_HAVE_CUDA

gpointer context_in_use(const Harness& harness) {
  const Mini<GstQuery> query(gst_query_new_context(GST_CUDA_CONTEXT_TYPE));
  GstContext* answer = nullptr;
  GstCudaContext* context = nullptr;
  if (!gst_pad_peer_query(harness.get()->sinkpad, query.get())) return nullptr;
  gst_query_parse_context(query.get(), &answer);
  gst_cuda_handle_set_context(harness.element(), answer, -1, &context);
  return gst_cuda_context_get_handle(Object<GstCudaContext>(context).get());
}

TEST(Contexts, ThePrimaryOneIsPublishedOnGoingToReady) {
  NEED_GPU();
  const Object<GstElement> pipeline(gst_parse_launch("fakesrc ! j2kcudadec ! fakesink", nullptr));
  ASSERT_EQ(gst_element_set_state(pipeline.get(), GST_STATE_READY), GST_STATE_CHANGE_SUCCESS);
  EXPECT_TRUE(
      Mini<GstMessage>(gst_bus_pop_filtered(GST_ELEMENT_BUS(pipeline.get()), GST_MESSAGE_HAVE_CONTEXT)));
  gst_element_set_state(pipeline.get(), GST_STATE_NULL);
  EXPECT_EQ(context_in_use(Harness("backend=cuda")), primary_context(0));
}

TEST(Contexts, AForeignOneIsUsed) {
  NEED_GPU();
  ASSERT_TRUE(gst_cuda_load_library());
  const Object<GstCudaContext> foreign(gst_cuda_context_new(0));
  const Mini<GstContext> offer(gst_context_new_cuda_context(foreign.get()));
  for (const char* caps : {kCudaCaps, "video/x-raw"}) {
    Harness harness("backend=cuda", caps, "image/x-jpc", offer.get());
    EXPECT_EQ(peak_error(harness.decode(kSample.bytes).image, kSample.image), 0);
    EXPECT_EQ(context_in_use(harness), gst_cuda_context_get_handle(foreign.get()));
    EXPECT_NE(context_in_use(harness), primary_context(0));
  }
}

#endif

}  // namespace
}  // namespace j2kcuda::test
