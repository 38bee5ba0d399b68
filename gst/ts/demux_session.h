// j2ktsdemux between READY and PAUSED: it takes what is pushed, or pulls a file and seeks in it.
#pragma once

#include <mutex>

#include "formats/ts/file_index.h"
#include "ts/demux_outputs.h"

namespace j2kcuda::gst {

class TsDemuxSession {
 public:
  TsDemuxSession(GstElement* element, GstPad* sink, int programme_number, TsOutputs::MakePad make_pad);

  // In push mode.
  GstFlowReturn chain(Mini<GstBuffer> buffer);
  bool handle_event(Mini<GstEvent> event);

  // In pull mode.
  bool start_pulling();

  // For any thread.
  bool seek(GstEvent* event);
  // A seek on another thread would start the task again after it has been stopped.
  void wait_for_seek() { const std::lock_guard lock(seek_mutex_); }
  bool answer(GstQuery* query);

  void remove_pads() { outputs_.remove_pads(); }

 private:
  class PulledFile final : public ByteSource {
   public:
    explicit PulledFile(GstPad* sink) : sink_(sink) {}
    void measure();
    [[nodiscard]] size_t size() const override { return size_; }
    void read(size_t offset, std::span<uint8_t> out) const override;

   private:
    GstPad* const sink_;
    size_t size_ = 0;
  };

  GstFlowReturn feed(GstBuffer* buffer, std::optional<ts::Ticks> arrival);
  GstFlowReturn reporting(const std::function<void()>& work);
  void open_file();
  void pull();
  void end(Mini<GstEvent> event);

  GstElement* const element_;
  GstPad* const sink_;
  const int programme_number_;
  TsOutputs outputs_;
  ProgrammeReader reader_;
  GstFlowReturn flow_ = GST_FLOW_OK;  // Of the units of the buffer at hand.
  GstSegment input_segment_{};
  GstSegment segment_{};
  PulledFile file_{sink_};
  bool has_had_data_ = false;
  bool is_open_ = false;
  uint64_t offset_ = 0;
  std::optional<ts::FileIndex> index_;
  std::atomic<int64_t> duration_ = -1;  // Known only with an index.
  std::mutex seek_mutex_;
  guint32 last_seek_ = GST_SEQNUM_INVALID;
};

}  // namespace j2kcuda::gst
