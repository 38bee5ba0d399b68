// The device memory that an element's frames in flight may hold by default.
#pragma once

#include <gst/gst.h>

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "common/handles.h"

namespace j2kcuda::gst {

// The codecs of one pipeline keep the GPU busy together, so none needs the memory that it would take alone.
// They share it by their weights, since at one rate a codec needs frames in proportion to a frame's time.
class MemoryShare {
 public:
  static constexpr uint32_t kUsualWeight = 1;
  static constexpr uint32_t kClassicEncoderWeight = 4;

  MemoryShare(GstElement* element, const void* engine, uint32_t weight) {
    Object<GstObject> top(GST_OBJECT(gst_object_ref(element)));
    while (GstObject* parent = gst_object_get_parent(top.get())) top.reset(parent);
    static std::mutex mutex;
    static std::map<std::pair<const void*, const void*>, std::weak_ptr<Total>> pipelines;
    const std::lock_guard lock(mutex);
    std::erase_if(pipelines, [](const auto& entry) { return entry.second.expired(); });
    std::weak_ptr<Total>& known = pipelines[{top.get(), engine}];
    total_ = known.lock();
    if (!total_) known = total_ = std::make_shared<Total>();
    set_weight(weight);
  }
  MemoryShare(const MemoryShare&) = delete;
  MemoryShare& operator=(const MemoryShare&) = delete;
  ~MemoryShare() { set_weight(0); }

  void set_weight(uint32_t weight) {
    if (weight != weight_) *total_ += weight - std::exchange(weight_, weight);
  }

  // How many frames of so many bytes it holds. A codec that is alone has only its own limits.
  [[nodiscard]] size_t frames(uint64_t frame_bytes) const {
    constexpr uint64_t kPipelineBytes = uint64_t{11520} << 20;
    constexpr size_t kFewest = 4;
    const uint32_t total = *total_;
    if (total == weight_) return SIZE_MAX;
    return std::max<size_t>(kPipelineBytes * weight_ / total / frame_bytes, kFewest);
  }

 private:
  using Total = std::atomic<uint32_t>;

  std::shared_ptr<Total> total_;
  uint32_t weight_ = 0;
};

}  // namespace j2kcuda::gst
