// cudaimagestats between start and stop. The aggregator's thread pairs each frame with its mask and
// reference and submits it; a pump reports and pushes the frames.
#pragma once

#include <atomic>
#include <map>

#include "frame_pump.h"
#include "properties.h"
#include "reporting.h"
#include "side_input.h"
#include "statistics_report.h"

namespace j2kcuda::gst {

struct StatisticsProperties : CommonSettings {
  bool compare_previous = false;
  bool post_messages = true;

  static void add_properties(PropertyTable<StatisticsProperties>& table);
};

class StatisticsSession {
 public:
  StatisticsSession(GstAggregator* element, std::shared_ptr<const Backend> backend, uint64_t memory_cap);

  // For the aggregator's thread.
  bool set_input(GstAggregatorPad* pad, GstCaps* caps);
  GstFlowReturn aggregate(const StatisticsProperties& properties);
  void end_flush();

  // For any thread.
  void begin_flush();
  void reconsider_output() { pump_.forget_not_linked(); }
  FramePump& pump() { return pump_; }
  [[nodiscard]] Structure statistics() const;

 private:
  class Frame;

  [[nodiscard]] Object<GstAggregatorPad> pad(const char* name) const;
  void submit(Frame& frame, std::optional<Interval> time, const StatisticsProperties& properties);
  GstFlowReturn forward_gap(GstBuffer* gap);
  GstFlowReturn present(Frame& frame);
  GstFlowReturn finish();

  GstAggregator* const element_;
  const std::shared_ptr<const Backend> backend_;
  StatisticsStream stream_;
  std::shared_ptr<const VideoInput> video_;
  SideInput mask_{true};
  SideInput reference_{false};
  std::shared_ptr<const MappedFrame> previous_;
  uint64_t next_number_ = 0;
  bool has_missed_reference_ = false;
  std::atomic<uint64_t> frames_ = 0;
  std::atomic<uint64_t> errors_ = 0;

  // For the pump's thread.
  std::map<std::pair<ColourModel, int>, StatisticsReport> totals_;
  std::string last_refusal_;
  FramePump pump_{"cudastats:src"};
};

}  // namespace j2kcuda::gst
