// An element in a GstHarness, with a bus, on each backend.
#pragma once

#include <gmock/gmock.h>
#include <gst/check/gstharness.h>

#include "support/codestreams.h"
#include "support/needs.h"
#include "support/video.h"

namespace j2kcuda::test {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr GstClockTime kFramePeriod = 40 * GST_MSECOND;
constexpr const char* kCudaCaps = "video/x-raw(memory:CUDAMemory)";

struct Output {
  Image image;
  Mini<GstCaps> caps;
  GstClockTime pts = 0;
  GstClockTime duration = 0;
  bool is_corrupt = false;

  [[nodiscard]] std::string field(const char* name) const {
    return gst::string_field(gst_caps_get_structure(caps.get(), 0), name);
  }
  [[nodiscard]] bool is_on_device() const;
};

Mini<GstBuffer> make_buffer(const Blob& bytes, GstClockTime pts = GST_CLOCK_TIME_NONE);

uint64_t heap_in_use();

// Those that the decoder can give.
std::vector<std::string> template_formats(bool on_device);

// Of a warning or an error.
std::string message_text(GstMessage* message);

// Takes the warnings or errors that are on the bus, and drops every other message.
std::vector<std::string> take_messages(GstBus* bus, GstMessageType type);

class Harness {
 public:
  // `properties` is as in gst-launch. A context is set on the element before it starts.
  explicit Harness(const std::string& properties, const std::string& output_caps = "video/x-raw",
                   const std::string& input_caps = "image/x-jpc,framerate=25/1",
                   GstContext* context = nullptr, const std::string& element = "j2kcudadec");
  Harness(const Harness&) = delete;
  Harness& operator=(const Harness&) = delete;
  ~Harness() { gst_harness_teardown(harness_); }

  // Stamps it as the next frame.
  GstFlowReturn push(const Blob& bytes) { return push_at(bytes, pushed_++ * kFramePeriod); }
  GstFlowReturn push_at(const Blob& bytes, GstClockTime pts) {
    return gst_harness_push(harness_, make_buffer(bytes, pts).release());
  }

  // Waits for the next frame, and throws if none comes.
  Output pull();
  Blob pull_bytes(GstClockTime* pts = nullptr);
  Output decode(const Blob& bytes) {
    push(bytes);
    return pull();
  }
  // Ends the stream, and returns the frames that have not been pulled.
  std::vector<Output> finish();

  void set(const char* property, const std::string& value) {
    gst_util_set_object_arg(G_OBJECT(element()), property, value.c_str());
  }
  [[nodiscard]] uint64_t statistic(const char* name) const { return test::statistic(element(), name); }
  std::vector<std::string> warnings() { return take_messages(bus_.get(), GST_MESSAGE_WARNING); }
  std::vector<std::string> errors() { return take_messages(bus_.get(), GST_MESSAGE_ERROR); }

  [[nodiscard]] GstElement* element() const { return harness_->element; }
  [[nodiscard]] GstHarness* get() const { return harness_; }

 private:
  Object<GstBus> bus_{gst_bus_new()};
  GstHarness* harness_ = nullptr;
  uint64_t pushed_ = 0;
};

class ElementTest : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (is_cuda()) NEED_GPU();
  }

  static bool is_cuda() { return std::string_view(GetParam()) == "cuda"; }
  static std::string with(const std::string& properties = "") {
    return std::string("backend=") + GetParam() + " " + properties;
  }
};

#define ON_BOTH_BACKENDS(Suite)                                     \
  class Suite : public ElementTest {};                              \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values("cpu", "cuda"), \
                           [](const auto& test) { return std::string(test.param); })

// A picture and its lossless codestream.
struct Sample {
  explicit Sample(const Canvas& shape, Content content = Content::kScene, const Coding& coding = {},
                  uint32_t seed = 1)
      : canvas(shape), image(make_image(shape, content, seed)), bytes(encode(shape, image, coding)) {}

  Canvas canvas;
  Image image;
  Blob bytes;
};

}  // namespace j2kcuda::test
