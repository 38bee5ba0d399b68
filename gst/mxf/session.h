// j2kmxfdemux while its sink pad is active: reading, seeking and answering queries.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "mxf/outputs.h"
#include "mxf/sources.h"

namespace j2kcuda::gst {

class MxfSession {
 public:
  // With a file size it pulls, once start_pulling is called; without, it is pushed to.
  MxfSession(GstPad* sink_pad, std::optional<uint64_t> file_size, MxfOutputs::MakePad make_pad, Eye eye,
             bool as_stored);

  bool start_pulling();
  void remove_pads() { outputs_.remove_pads(); }

  // For upstream's thread, in push mode.
  GstFlowReturn chain(Mini<GstBuffer> buffer);
  bool handle_sink_event(Mini<GstEvent> event);

  // For any thread, once there are pads.
  bool seek(GstEvent* event);
  bool answer(GstQuery* query);

 private:
  struct Timing {
    mxf::Rational rate;
    uint64_t frames = 0;
  };

  struct Seek {
    GstSegment segment;
    uint32_t seqnum;
    uint64_t frame;
  };

  void post_failure(const std::string& cause);
  std::optional<GstFlowReturn> push_next();
  GstFlowReturn push_all();
  void pull_once();
  void stop_with(GstFlowReturn flow);
  void handle_byte_segment(GstEvent* event);

  std::optional<Seek> plan_seek(GstEvent* event);
  bool seek_in_file(const Seek& seek, bool flushes);
  bool seek_in_stream(const Seek& seek, bool flushes);
  void apply(const Seek& seek);
  void flush(GstEvent* event, uint32_t seqnum);
  bool can_seek();
  std::optional<gint64> convert(GstFormat from, gint64 value, GstFormat to);

  GstPad* const sink_pad_;
  GstElement* const element_;
  std::optional<PulledFile> file_;
  PushedBytes stream_;
  MxfSource& source_;
  MxfOutputs outputs_;
  std::optional<uint64_t> frame_to_find_;  // A seek's reading is left to the streaming thread.
  std::atomic<GstClockTime> position_ = 0;
  GstFlowReturn stream_flow_ = GST_FLOW_OK;  // The end or an error lasts until the next seek.

  // In push mode a seek asks the reader for an offset while upstream's thread goes on.
  std::mutex reader_mutex_;
  mxf::Reader reader_;
  std::vector<std::string> warnings_;  // Posted when the reader is free again.

  std::mutex mutex_;
  std::optional<Timing> timing_;
  GstSegment segment_{};
  std::optional<Seek> awaited_seek_;  // Until upstream's new segment comes.
  uint32_t last_seek_ = GST_SEQNUM_INVALID;
};

}  // namespace j2kcuda::gst
