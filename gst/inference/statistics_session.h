// cudaimagestats between start and stop. The aggregator's thread pairs each frame with its mask and
// reference and submits it; a pump reports and pushes the frames.
#pragma once

#include <map>
#include <tuple>

#include "common/element/session.h"
#include "inference/side_input.h"
#include "inference/signed_zero.h"
#include "inference/statistics_report.h"

namespace j2kcuda::gst {

struct StatisticsProperties : CommonSettings {
  bool compare_previous = false;
  bool post_messages = true;

  static void add_properties(PropertyTable<StatisticsProperties>& table);
};

class StatisticsSession : public Session {
 public:
  using Session::Session;

  // For the aggregator's thread.
  bool set_input(GstAggregatorPad* pad, GstCaps* caps);
  GstFlowReturn aggregate(const StatisticsProperties& properties);
  void restart();  // After a flush.

 private:
  class Frame;

  [[nodiscard]] Object<GstAggregatorPad> pad(const char* name) const;
  void submit(Frame& frame, std::optional<Interval> time, const StatisticsProperties& properties);
  GstFlowReturn present(Frame& frame);
  GstFlowReturn finish();

  GstAggregator* const aggregator_ = GST_AGGREGATOR(element);
  std::shared_ptr<const VideoInput> video_;
  SideInput mask_{true};
  SideInput reference_{false};
  std::shared_ptr<const InputPicture> previous_;
  std::shared_ptr<const SignedZero> zero_;
  uint64_t next_number_ = 0;
  bool has_missed_reference_ = false;

  // For the pump's thread.
  std::map<std::tuple<ColourModel, int, bool>, StatisticsReport> totals_;
};

}  // namespace j2kcuda::gst
