// Long runs, neighbours that stall or fail, and a device that runs out or fails.
#include <deque>

#include "elements/pipeline.h"
#include "engine/engine.h"
#include "support/rigged_device.h"

namespace j2kcuda::test {
namespace {

// Each gives back the bytes of an 8-bit grey picture. A % stands for the backend.
const std::array<std::string, 4> kChains = {
    "j2kcudadec %",
    "j2kcudadec % ! cudaimagestats % post-messages=false ! j2kcudaenc % ! j2kcudadec %",
    "j2kcudatranscode % ! j2kcudadec %",
    "j2kcudadec % ! cudatensorconvert % dtype=uint8 color-format=gray ! other/tensors",
};

// An endless, seekable stream whose size changes now and then, through one of the chains.
class Channel {
 public:
  Channel(std::string chain, const std::string& backend) {
    for (size_t at = 0; (at = chain.find('%')) != std::string::npos;) chain.replace(at, 1, backend);
    pipeline_.emplace(
        "appsrc name=source format=time stream-type=seekable caps=image/x-jpc,framerate=25/1 ! " + chain,
        [this](Pipeline& pipeline) {
          GstAppSrcCallbacks callbacks{.need_data = feed, .seek_data = move_to};
          gst_app_src_set_callbacks(GST_APP_SRC(pipeline.element("source").get()), &callbacks, this, nullptr);
        });
  }

  // Returns how many came before an error. Each must be exact, and follow the one before.
  int pull(int frames) {
    const auto sink = pipeline_->element("sink");
    const gint64 deadline = g_get_monotonic_time() + 60 * G_TIME_SPAN_SECOND;
    int count = 0;
    while (count < frames) {
      const Mini<GstSample> sample(gst_app_sink_try_pull_sample(GST_APP_SINK(sink.get()), 10 * GST_MSECOND));
      if (!sample) {
        if (has_failed()) break;
        if (g_get_monotonic_time() > deadline) throw std::runtime_error("the pipeline hangs");
        continue;
      }
      const uint64_t number = GST_BUFFER_PTS(gst_sample_get_buffer(sample.get())) / kFramePeriod;
      if (number != expected_++) {
        if (has_failed()) break;
        throw std::runtime_error(concat("frames are missing before frame ", number));
      }
      if (!std::ranges::equal(bytes_of(sample.get()), sample_of(number).image[0].samples))
        throw std::runtime_error(concat("frame ", number, " is wrong"));
      ++count;
    }
    return count;
  }

  void seek(uint64_t frame) {
    ASSERT_TRUE(pipeline_->seek(frame * kFramePeriod));
    expected_ = frame;
  }
  void stop() {
    gst_element_set_state(pipeline_->get(), GST_STATE_NULL);
    next_ = expected_ = 0;
  }
  void play() { gst_element_set_state(pipeline_->get(), GST_STATE_PLAYING); }

  std::vector<std::string> errors;

 private:
  bool has_failed() {
    errors = take_messages(GST_ELEMENT_BUS(pipeline_->get()), GST_MESSAGE_ERROR);
    return !errors.empty();
  }
  static const Sample& sample_of(uint64_t number) {
    static const std::array samples = {
        Sample(make_canvas(16, 8, 1, 8)), Sample(make_canvas(16, 8, 1, 8), Content::kNoise),
        Sample(make_canvas(8, 13, 1, 8)), Sample(make_canvas(8, 13, 1, 8), Content::kNoise)};
    return samples[number / 150 % 2 * 2 + number % 2];
  }
  static void feed(GstAppSrc* source, guint, gpointer self) {
    const uint64_t number = static_cast<Channel*>(self)->next_++;
    gst_app_src_push_buffer(source, make_buffer(sample_of(number).bytes, number * kFramePeriod).release());
  }
  static gboolean move_to(GstAppSrc*, guint64 time, gpointer self) {
    static_cast<Channel*>(self)->next_ = time / kFramePeriod;
    return TRUE;
  }

  std::atomic<uint64_t> next_ = 0;
  uint64_t expected_ = 0;
  std::optional<Pipeline> pipeline_;
};

// Those made since the first call, by GStreamer's leaks tracer.
guint live_objects() {
  static gpointer tracer = [] {
    const Object<GstPluginFeature> found(gst_registry_lookup_feature(gst_registry_get(), "leaks"));
    const Object<GstPluginFeature> loaded(gst_plugin_feature_load(found.get()));
    return g_object_new(gst_tracer_factory_get_tracer_type(GST_TRACER_FACTORY(loaded.get())), nullptr);
  }();
  gst_task_cleanup_all();  // A task's thread releases it only after the join has returned.
  GstStructure* answer = nullptr;
  g_signal_emit_by_name(tracer, "get-live-objects", &answer);
  // It is not freed, since that would release references which the tracer has not taken.
  return gst_value_list_get_size(gst_structure_get_value(answer, "live-objects-list"));
}

ON_BOTH_BACKENDS(Endurance);

// A cycle is a start, a thousand frames with three flushing seeks among them, and a stop. Returns the heap in
// use after the last, while the elements still live.
int64_t run_cycles(int cycles, const std::string& backend, const std::shared_ptr<Device>& device) {
  std::deque<Channel> channels;
  for (const std::string& chain : kChains) channels.emplace_back(chain, backend).stop();
  Random random(1);
  for (int cycle = 0; cycle < cycles; ++cycle) {
    const auto engine = Engine::shared(device ? primary_context(0) : nullptr, device);
    EXPECT_EQ(engine->device(), device);
    Channel& channel = channels[cycle % kChains.size()];
    channel.play();
    for (int part = 0; part < 4; ++part) {
      if (part > 0) channel.seek(random.between(0, 100000));
      if (channel.pull(250) < 250) throw std::runtime_error(channel.errors.front());
    }
    channel.stop();
  }
  return static_cast<int64_t>(heap_in_use());
}

TEST_P(Endurance, CyclesLeaveNothingBehind) {
  const char* cycles = std::getenv("J2KCUDA_SOAK_CYCLES");
  const auto device = is_cuda() ? std::make_shared<RiggedDevice>() : nullptr;
  live_objects();
  const int64_t heap_when_warm = run_cycles(8, with(), device);
  const guint objects_when_warm = live_objects();
  const int64_t growth =
      run_cycles(cycles != nullptr ? std::stoi(cycles) : 8, with(), device) - heap_when_warm;
  RecordProperty("heap_growth", std::to_string(growth));
  EXPECT_LT(growth, 2 << 20);
  EXPECT_EQ(device ? device->blocks_held.load() : 0, 0);
  const guint objects = live_objects();
  EXPECT_LE(objects, objects_when_warm);
  const Mini<GstBuffer> leaked(gst_buffer_new());  // It shows that the tracer counts.
  EXPECT_GT(live_objects(), objects);
}

TEST_P(Endurance, StalledAndFailingPipelinesHoldUpNoOther) {
  std::deque<Channel> stalled;
  for (const std::string& chain : kChains) ASSERT_EQ(stalled.emplace_back(chain, with()).pull(1), 1);
  Channel refused("j2kcudadec % max-pixels=1 max-errors=100", with());
  Channel running(kChains[1], with());
  EXPECT_EQ(running.pull(400), 400);
  EXPECT_EQ(refused.pull(1), 0);
  EXPECT_THAT(refused.errors, testing::Contains(HasSubstr("max-pixels")));
  refused.stop();
  for (Channel& channel : stalled) EXPECT_EQ(channel.pull(100), 100);
}

// Runs each chain on a device that `rig` has set to go wrong at each step in turn. Returns how many
// runs ended in an error, which must name the cause.
int count_failures(int steps, const char* cause, const std::function<void(RiggedDevice&, int)>& rig) {
  constexpr int kFrames = 20;
  int failures = 0;
  for (const std::string& chain : kChains) {
    for (int step = 0; step < steps; ++step) {
      SCOPED_TRACE(concat(chain, ", step ", step));
      const auto device = std::make_shared<RiggedDevice>();
      rig(*device, step);
      {
        const auto engine = Engine::shared(primary_context(0), device);
        Channel channel(chain, "backend=cuda");
        if (channel.pull(kFrames) < kFrames) {
          ++failures;
          EXPECT_THAT(channel.errors, testing::Contains(HasSubstr(cause)));
        }
        channel.stop();
      }
      EXPECT_EQ(device->blocks_held, 0);
    }
  }
  return failures;
}

TEST(Faults, AFailedCudaCallIsAnErrorOnTheBus) {
  NEED_GPU();
  const auto rig = [](RiggedDevice& device, int step) { device.calls_before_failure = step * step; };
  EXPECT_GE(count_failures(8, "rigged to fail", rig), 8);
}

TEST(Faults, AFailureInAllocatingAnOutputIsNotCalledALackOfMemory) {
  NEED_GPU();
  const auto device = std::make_shared<RiggedDevice>();
  device->failing_below = 1 << 16;  // The engine's own blocks are no smaller.
  const auto engine = Engine::shared(primary_context(0), device);
  for (const std::string& chain : {kChains[0] + " ! video/x-raw", kChains[3]}) {
    Channel channel(chain, "backend=cuda");
    EXPECT_EQ(channel.pull(1), 0) << chain;
    EXPECT_THAT(channel.errors, testing::Contains(HasSubstr("rigged to fail"))) << chain;
    channel.stop();
  }
}

TEST(Faults, ScarceMemoryMeansFewerFramesAtATimeOrAnErrorOnTheBus) {
  NEED_GPU();
  for (const MemoryKind kind : {MemoryKind::kDevice, MemoryKind::kPinned}) {
    const int failures = count_failures(6, "memory", [&](RiggedDevice& device, int step) {
      device.scarce_kind = kind;
      device.allocations_left = step * step;
    });
    EXPECT_GE(failures, 4);
    EXPECT_LT(failures, 24);
  }
}

}  // namespace
}  // namespace j2kcuda::test
