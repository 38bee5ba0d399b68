// j2kcudadec between start and stop. It reads each frame's header, chooses its output and submits it.
#pragma once

#include "common/element/session.h"
#include "decode/frame_presenter.h"
#include "decode/loss_counter.h"
#include "decode/validator.h"

namespace j2kcuda::gst {

class DecodeSession : public Session {
 public:
  explicit DecodeSession(const SessionStart& start);

  // For the streaming thread, as the pump's methods are.
  GstFlowReturn decode(CodecFrame frame, const DecoderSettings& settings);
  void set_input_caps(GstCaps* caps);
  void offer_memory(GstQuery* allocation);
  void begin_segment() { losses_.restart(); }

  // For any thread.
  DownstreamReaders& readers() { return readers_; }
  FramePresenter& presenter() { return presenter_; }

 private:
  class Frame;

  std::vector<Header> read_parts(FrameInFlight& frame, uint64_t max_pixels);
  FrameOutput plan(std::span<const Header> parts, Arrangement arrangement, const PictureSettings& settings);
  void submit(FrameInFlight& frame, const DecoderSettings& settings);

  GstVideoDecoder* const decoder_;
  HeaderReader headers_;
  OutputPlanner planner_;
  FramePresenter presenter_;
  DownstreamReaders readers_;
  Validator validator_;
  LossCounter losses_{counts.lost};
  Object<GstAllocator> input_allocator_;
  uint64_t next_number_ = 0;
  bool has_announced_ = false;
};

}  // namespace j2kcuda::gst
