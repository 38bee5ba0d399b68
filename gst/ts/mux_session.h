// j2ktsmux between READY and PAUSED. It decides what goes into each frame period, and when that can be sent.
#pragma once

#include <condition_variable>
#include <mutex>

#include "ts/mux_sender.h"

namespace j2kcuda::gst {

// Each pad's thread may call it, and the one that completes a period sends it. A live frame never waits for
// its sound, which then goes with a later one.
class TsMuxSession {
 public:
  TsMuxSession(GstElement* element, GstPad* source, const TsMuxSettings& settings);

  void add_sound_pad(GstPad* pad, uint16_t pid);
  void remove_pad(GstPad* pad);

  GstFlowReturn chain(GstPad* pad, Mini<GstBuffer> buffer);
  bool handle_event(GstPad* pad, Mini<GstEvent> event);

  // Wakes the threads that wait in it.
  void stop();

 private:
  struct Input {
    Input() { gst_segment_init(&segment, GST_FORMAT_TIME); }

    GstSegment segment{};
    bool has_started = false;
    bool has_ended = false;
    bool is_flushing = false;
  };

  struct SoundInput : Input {
    uint16_t pid = 0;
    ts::SoundFormat format;
    SoundQueue queue;
    bool has_sound = false;
  };

  using Lock = std::unique_lock<std::mutex>;

  Input& input_of(GstPad* pad);
  GstFlowReturn add_frame(CodedFrame coded);
  [[nodiscard]] const char* unstarted_pad() const;
  bool wait_for_all_to_start(const Input& waiting, Lock& lock);
  GstFlowReturn add_sound(GstPad* pad, GstBuffer* buffer);
  bool handle_flush(GstPad* pad, Mini<GstEvent> event);
  GstFlowReturn send_what_is_ready(Lock& lock);
  std::optional<TsSlot> next_slot();
  [[nodiscard]] std::optional<ts::Ticks> first_sound() const;
  // A pad that is through a flush may bring the next data while another is still in it.
  [[nodiscard]] GstFlowReturn input_flow() const { return is_in_flush_ ? GST_FLOW_OK : flow_; }
  GstFlowReturn report(const Status& status);

  GstElement* const element_;
  GstPad* const source_;
  const TsMuxSettings settings_;

  // For the video pad's thread.
  FrameGatherer gatherer_{FrameGatherer::Stripes::kGathered,
                          [this](CodedFrame frame) { return add_frame(std::move(frame)); }};
  FrameDescriber describer_;
  std::optional<ts::Timecode> timecode_;  // Of the frame that is being gathered.
  ts::Ticks next_frame_time_ = 0;

  std::mutex mutex_;
  std::condition_variable has_changed_;
  Input video_;
  std::map<GstPad*, SoundInput> sound_;
  std::deque<TsFrame> frames_;
  std::optional<ts::Ticks> video_gap_end_;
  std::optional<ts::VideoFormat> format_;  // Of the last frame that was sent.
  std::optional<ts::Ticks> position_;      // Where the next period starts.
  std::deque<ts::Ticks> borders_;          // Of the last few periods, to which late sound is cut.
  std::optional<TsSender> sender_;
  GstFlowReturn flow_ = GST_FLOW_OK;
  bool is_live_ = false;
  bool is_sending_ = false;
  bool is_in_flush_ = false;
  bool is_stopped_ = false;
  bool has_sent_end_ = false;
};

}  // namespace j2kcuda::gst
