// j2kcudadec between start and stop. The streaming thread reads each frame's header and submits
// it; a thread of the session's own pushes the frames, in order, as soon as each is done.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>

#include "backend.h"
#include "decoder_settings.h"
#include "engine/decode_stream.h"
#include "frame_in_flight.h"
#include "frame_presenter.h"
#include "output_planner.h"

namespace j2kcuda::gst {

class DecodeSession {
 public:
  DecodeSession(GstVideoDecoder* decoder, std::shared_ptr<const Backend> backend, uint64_t memory_cap);
  DecodeSession(const DecodeSession&) = delete;
  DecodeSession& operator=(const DecodeSession&) = delete;
  ~DecodeSession();

  // For the streaming thread, which must not hold the decoder's stream lock: the other thread needs
  // it to push. The flow that comes back is that of earlier frames.
  GstFlowReturn decode(CodecFrame frame, const DecoderSettings& settings);
  GstFlowReturn drain();
  void end_flush();
  void set_input_caps(GstCaps* caps) { planner_.set_input_caps(caps); }

  // For any thread.
  void begin_flush();
  void reconsider_output() { reconsider_ = true; }
  FramePresenter& presenter() { return presenter_; }
  [[nodiscard]] Structure statistics() const;

 private:
  void submit(FrameInFlight& frame, const DecoderSettings& settings);
  void wait_for_room(size_t limit);
  GstFlowReturn take_flow();
  void push_frames();

  GstVideoDecoder* const decoder_;
  const std::shared_ptr<const Backend> backend_;
  DecodeStream stream_;
  HeaderReader headers_;
  OutputPlanner planner_;
  FramePresenter presenter_;
  uint64_t next_number_ = 0;
  std::atomic<bool> reconsider_ = false;
  std::atomic<size_t> limit_ = 1;

  std::mutex mutex_;
  std::condition_variable has_frames_;
  std::condition_variable has_room_;
  std::deque<std::unique_ptr<FrameInFlight>> queue_;
  size_t in_flight_ = 0;  // Those queued and the one being pushed.
  GstFlowReturn flow_ = GST_FLOW_OK;
  std::atomic<bool> flushing_ = false;
  bool stopping_ = false;
  std::jthread thread_;
};

}  // namespace j2kcuda::gst
