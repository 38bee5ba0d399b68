// cudatensorconvert between start and stop. The aggregator's thread submits each picture as it comes;
// a pump pushes each batch once its pictures are written.
#pragma once

#include <map>

#include "common/element/session.h"
#include "inference/frame_keeper.h"
#include "inference/tensor_output.h"
#include "inference/tensor_properties.h"
#include "jobs/tensor/tensor_job.h"

namespace j2kcuda::gst {

class TensorSession : public Session {
 public:
  using Session::Session;

  // For the aggregator's thread. Each posts its own errors.
  bool configure(const TensorProperties& properties);
  bool set_input(GstAggregatorPad* pad, GstCaps* caps);
  GstFlowReturn aggregate(const TensorProperties& latest);
  void note_latency();
  // When a live aggregator should next be called, if not every pad has a picture by then.
  [[nodiscard]] GstClockTime next_time() const;
  [[nodiscard]] bool passes_video() const { return properties_.attaches_tensors; }
  void restart();  // After a flush.

 private:
  struct Input {
    std::shared_ptr<const VideoInput> video;
    std::shared_ptr<const TensorPlan> plan;  // From its first picture on.
    bool was_signed = false;
    FrameKeeper keeper;
  };
  class Item;

  GstFlowReturn add_picture(GstAggregatorPad* pad, Mini<GstBuffer> buffer);
  GstFlowReturn open_batch(const Input& input);
  GstFlowReturn submit(std::shared_ptr<const TensorPlan> plan, uint32_t index,
                       std::unique_ptr<InputPicture> picture);
  GstFlowReturn close_batch();
  GstFlowReturn finish();
  GstFlowReturn present(TensorBatch& batch);

  GstAggregator* const aggregator_ = GST_AGGREGATOR(element);
  TensorProperties properties_;
  std::map<std::string, Input> inputs_;  // By the pad's name.
  std::shared_ptr<const TensorOutput> output_;
  std::shared_ptr<TensorBatch> batch_;
  std::shared_ptr<const TensorPlan> last_plan_;
  GstClockTime deadline_ = GST_CLOCK_TIME_NONE;
  GstClockTime aggregator_latency_ = 0;

  // For the pump's thread.
  GstClockTime last_time_ = 0;
  GstFlowReturn last_flow_ = GST_FLOW_OK;
};

}  // namespace j2kcuda::gst
