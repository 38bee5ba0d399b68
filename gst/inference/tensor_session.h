// cudatensorconvert between start and stop. The aggregator's thread submits each picture as it comes;
// a pump pushes each batch once its pictures are written.
#pragma once

#include <atomic>
#include <map>

#include "engine/tensor_stream.h"
#include "frame_pump.h"
#include "raw_video.h"
#include "reporting.h"
#include "tensor_output.h"
#include "tensor_properties.h"

namespace j2kcuda::gst {

class TensorSession {
 public:
  TensorSession(GstAggregator* element, std::shared_ptr<const Backend> backend, uint64_t memory_cap);

  // For the aggregator's thread. Each posts its own errors.
  bool configure(const TensorProperties& properties);
  bool set_input(GstAggregatorPad* pad, GstCaps* caps);
  GstFlowReturn aggregate(const TensorProperties& latest);
  void note_latency();
  // When a live aggregator should next be called, if not every pad has a picture by then.
  [[nodiscard]] GstClockTime next_time() const;
  void end_flush();

  // For any thread.
  void begin_flush();
  void reconsider_output();
  FramePump& pump() { return pump_; }
  [[nodiscard]] Structure statistics() const;

 private:
  struct Input {
    std::shared_ptr<const VideoInput> video;
    std::shared_ptr<const TensorPlan> plan;  // From its first picture on.
  };
  class Item;

  GstFlowReturn add_picture(GstAggregatorPad* pad, GstBuffer* buffer);
  GstFlowReturn open_batch(const Input& input);
  GstFlowReturn submit(std::shared_ptr<const TensorPlan> plan, uint32_t index,
                       std::unique_ptr<MappedFrame> picture);
  GstFlowReturn close_batch();
  GstFlowReturn finish();
  GstFlowReturn present(TensorBatch& batch);

  GstAggregator* const element_;
  const std::shared_ptr<const Backend> backend_;
  TensorStream stream_;
  TensorProperties properties_;
  std::map<std::string, Input> inputs_;  // By the pad's name.
  std::shared_ptr<const TensorOutput> output_;
  std::atomic<bool> reconsider_ = false;
  std::shared_ptr<TensorBatch> batch_;
  std::shared_ptr<const TensorPlan> last_plan_;
  GstClockTime deadline_ = GST_CLOCK_TIME_NONE;
  GstClockTime latency_ = 0;
  size_t limit_ = 1;
  std::string last_refusal_;
  std::atomic<uint64_t> frames_ = 0;
  std::atomic<uint64_t> errors_ = 0;

  // For the pump's thread.
  GstClockTime last_time_ = 0;
  GstFlowReturn last_flow_ = GST_FLOW_OK;
  FramePump pump_{"cudatensor:src"};
};

}  // namespace j2kcuda::gst
