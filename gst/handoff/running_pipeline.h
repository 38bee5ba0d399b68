// A pipeline made from a description, and what its bus has said.
#pragma once

#include <atomic>

#include "common/handles.h"

namespace j2kcuda::gst {

constexpr GstClockTime kBusInterval = 10 * GST_MSECOND;

class RunningPipeline {
 public:
  RunningPipeline() = default;
  RunningPipeline(const RunningPipeline&) = delete;
  RunningPipeline& operator=(const RunningPipeline&) = delete;
  ~RunningPipeline() { stop(); }

  // These two set the error when they return false.
  bool parse(const char* description, GError** error);
  bool start(GError** error);
  void stop();

  [[nodiscard]] GstBin* bin() const { return GST_BIN(pipeline_.get()); }
  template <class Test>
  [[nodiscard]] Object<GstElement> find_element(Test test) const {
    for (const GList* link = GST_BIN_CHILDREN(bin()); link != nullptr; link = link->next) {
      if (test(GST_ELEMENT(link->data))) return Object<GstElement>(GST_ELEMENT(gst_object_ref(link->data)));
    }
    return nullptr;
  }

  // Returns true on a warning, which it sets as the error.
  bool read_bus(GError** error);
  // Sets the first error that `read_bus` has met, if there is one.
  bool has_failed(GError** error) const;
  [[nodiscard]] bool has_ended() const { return has_ended_; }
  // A file of a sequence was empty, so later pictures would be paired with the wrong labels.
  [[nodiscard]] bool has_lost_place() const { return has_lost_place_; }

 private:
  Object<GstElement> pipeline_;
  Mini<GstMessage> failure_;
  bool has_ended_ = false;
  std::atomic<bool> has_lost_place_ = false;
};

}  // namespace j2kcuda::gst
