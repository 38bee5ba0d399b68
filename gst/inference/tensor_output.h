// The caps, buffers and meta of batches.
#pragma once

#include <vector>

#include "common/element/processor.h"
#include "stages/tensor/tensor_settings.h"

namespace j2kcuda::gst {

Mini<GstCaps> tensor_template_caps();
void register_tensor_meta();

// Batches of one shape.
struct TensorOutput {
  // Throws Error if downstream takes no such tensor, or it is too large.
  TensorOutput(const Processor& processor, GstElement* element, GstCaps* downstream,
               const TensorShape& item_shape, uint32_t items, int rate_numerator, int rate_denominator);

  TensorShape shape;
  uint32_t batch_size;
  Mini<GstCaps> caps;
  bool on_device = false;
  std::optional<VideoPool> pool;
};

// One batch while it is filled.
class TensorBatch {
 public:
  TensorBatch(std::shared_ptr<const TensorOutput> tensor_output, std::unique_ptr<MappedFrame> memory);

  [[nodiscard]] uint32_t count() const { return static_cast<uint32_t>(items_.size()); }
  [[nodiscard]] uint8_t* item(uint32_t index) const { return data_ + index * output->shape.bytes(); }

  // `kept` is the picture under keep-frames, and else null.
  void add_item(GstPad* source, GstBuffer* picture, const TensorPlacement& placement, GstSample* kept);

  // Once every item is written.
  Mini<GstBuffer> finish();

  const std::shared_ptr<const TensorOutput> output;
  GstClockTime running_time = GST_CLOCK_TIME_NONE;  // Of its first picture.
  Mini<GstBuffer> video;                            // The frame that it is to be attached to, if any.
  Status status;

 private:
  const std::unique_ptr<MappedFrame> memory_;
  uint8_t* const data_;
  std::vector<Structure> items_;
};

}  // namespace j2kcuda::gst
