#include "common/element/reporting.h"

#include <algorithm>

namespace j2kcuda::gst {

Structure make_statistics(const char* backend, const FrameCounts& counts, const JobCounters& engine) {
  Structure structure(
      gst_structure_new("application/x-j2kcuda-stats", "backend", G_TYPE_STRING, backend, nullptr));
  const std::pair<const char*, guint64> fields[] = {
      {"frames", counts.frames},
      {"errors", counts.errors},
      {"dropped", counts.dropped},
      {"lost", counts.lost},
      {"blocks", engine.blocks},
      {"repeats", engine.repeats},
      {"bytes-to-device", engine.bytes_to_device},
      {"bytes-from-device", engine.bytes_from_device},
      {"shared-launch-frames", engine.shared_launch_frames},
      {"working-memory", engine.working_memory},
      {"allocations", engine.allocations},
  };
  for (const auto& [name, value] : fields)
    gst_structure_set(structure.get(), name, G_TYPE_UINT64, value, nullptr);
  return structure;
}

void Latency::ask_if_live(GstPad* sink_pad) {
  const Mini<GstQuery> query(gst_query_new_latency());
  gboolean live = FALSE;
  if (gst_pad_peer_query(sink_pad, query.get()))
    gst_query_parse_latency(query.get(), &live, nullptr, nullptr);
  is_live_ = live;
}

std::optional<Latency::Range> Latency::update(const GstVideoInfo& info, std::chrono::nanoseconds took,
                                              size_t limit) {
  constexpr GstClockTime kUsualAtMost = 40 * GST_MSECOND;
  constexpr GstClockTime kLongest = 2 * GST_SECOND;
  // These pay for allocating memory and loading kernels, and say nothing of the frames to come.
  constexpr uint64_t kWarmUpFrames = 3;
  const GstClockTime time = ++frames_ > kWarmUpFrames && is_live_ ? took.count() : 0;
  const GstClockTime period =
      info.fps_n > 0 ? gst_util_uint64_scale_int(GST_SECOND, info.fps_d, info.fps_n) : 0;
  const GstClockTime usual = std::min(period > 0 ? period : kUsualAtMost, kUsualAtMost);
  if (time > std::max(usual, slowest_)) slowest_ = std::min(time + time / 4, kLongest);
  const GstClockTime least = std::max(usual, slowest_);
  enough_frames_ =
      is_live_ && period > 0 ? std::max<size_t>(kFewestFrames, (least + period - 1) / period + 1) : SIZE_MAX;
  const Range range{least, least + (limit - 1) * period};
  if (declared() == range) return std::nullopt;
  std::tie(least_, most_) = range;
  return range;
}

void Assumptions::post(GstElement* element, const std::string& assumption) {
  if (assumption.empty() || assumption == last_) return;
  last_ = assumption;
  const std::string text = "The picture's colours are in doubt: " + assumption + ".";
  // gst-launch prints only the second text of such a message.
  GST_ELEMENT_INFO(element, STREAM, FORMAT, ("%s", text.c_str()), ("%s", text.c_str()));
}

}  // namespace j2kcuda::gst
