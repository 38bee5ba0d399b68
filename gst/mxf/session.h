// j2kmxfdemux while its sink pad is active: reading, seeking and answering queries.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "mxf/outputs.h"
#include "mxf/sources.h"

namespace j2kcuda::gst {

struct MxfSettings : TrackSettings {
  bool as_stored = false;
};

class MxfSession {
 public:
  // With a file size it pulls, once start_pulling is called; without, it is pushed to.
  MxfSession(GstPad* sink_pad, std::optional<uint64_t> file_size, MakePad make_pad,
             const MxfSettings& settings);

  bool start_pulling();
  void remove_pads() { outputs_.remove_pads(); }

  // For upstream's thread, in push mode.
  GstFlowReturn chain(Mini<GstBuffer> buffer);
  bool handle_sink_event(Mini<GstEvent> event);

  // For any thread, once there are pads.
  bool seek(GstEvent* event);
  bool answer(GstQuery* query);

 private:
  void post_failure(const std::string& cause);
  std::optional<mxf::Element> next_element();
  Mini<GstBuffer> decrypted(const mxf::Element& element, Mini<GstBuffer> bytes);
  std::optional<GstFlowReturn> push_next();
  GstFlowReturn push_all();
  void pull_once();
  void stop_with(GstFlowReturn flow);
  void handle_byte_segment(GstEvent* event);

  bool seek_in_file(const Seek& seek);
  bool seek_in_stream(const Seek& seek);
  [[nodiscard]] uint64_t first_frame_of(const Seek& seek) const;
  void apply(const Seek& seek);
  void flush(GstEvent* event);
  bool can_seek();

  GstPad* const sink_pad_;
  GstElement* const element_;
  std::optional<PulledFile> file_;
  PushedBytes stream_;
  MxfSource& source_;
  const encryption::KeySettings keys_;
  std::optional<encryption::Decryptor> decryptor_;
  const FrameBuffers clear_frames_{};
  MxfOutputs outputs_;
  std::optional<uint64_t> frame_to_find_;   // A seek's reading is left to the streaming thread.
  std::optional<uint64_t> backward_frame_;  // The one being given, while it plays backwards.
  uint64_t backward_end_ = 0;
  std::atomic<GstClockTime> position_ = 0;
  GstFlowReturn stream_flow_ = GST_FLOW_OK;  // The end or an error lasts until the next seek.

  // In push mode a seek asks the reader for an offset while upstream's thread goes on.
  std::mutex reader_mutex_;
  mxf::Reader reader_;
  std::vector<std::string> warnings_;  // Posted when the reader is free again.

  std::mutex mutex_;
  std::optional<Timing> timing_;
  Seek seek_ = Seek::through_all();
  std::optional<Seek> awaited_seek_;  // Until upstream's new segment comes.
  uint32_t last_seek_ = GST_SEQNUM_INVALID;
};

}  // namespace j2kcuda::gst
