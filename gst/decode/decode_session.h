// j2kcudadec between start and stop. The streaming thread reads each frame's header and submits it;
// a pump pushes the frames.
#pragma once

#include <atomic>
#include <memory>

#include "backend.h"
#include "decode/decoder_settings.h"
#include "decode/frame_in_flight.h"
#include "decode/frame_presenter.h"
#include "decode/loss_counter.h"
#include "decode/output_planner.h"
#include "decode/validator.h"
#include "engine/decode_stream.h"
#include "frame_pump.h"

namespace j2kcuda::gst {

class DecodeSession {
 public:
  DecodeSession(GstVideoDecoder* decoder, std::shared_ptr<const Backend> backend, uint64_t memory_cap);

  // For the streaming thread, as the pump's methods are.
  GstFlowReturn decode(CodecFrame frame, const DecoderSettings& settings);
  void set_input_caps(GstCaps* caps);
  void offer_memory(GstQuery* allocation);
  void begin_segment() { losses_.restart(); }

  // For any thread.
  void begin_flush();
  void reconsider_output();
  DownstreamReaders& readers() { return readers_; }
  FramePump& pump() { return pump_; }
  FramePresenter& presenter() { return presenter_; }
  [[nodiscard]] Structure statistics() const;

 private:
  class Frame;

  std::vector<Header> read_parts(FrameInFlight& frame, uint64_t max_pixels);
  FrameOutput plan(std::span<const Header> parts, Arrangement arrangement, const PictureSettings& settings);
  void submit(FrameInFlight& frame, const DecoderSettings& settings);

  GstVideoDecoder* const decoder_;
  const std::shared_ptr<const Backend> backend_;
  DecodeStream stream_;
  HeaderReader headers_;
  OutputPlanner planner_;
  FramePresenter presenter_;
  DownstreamReaders readers_;
  Validator validator_;
  LossCounter losses_;
  Object<GstAllocator> input_allocator_;
  uint64_t next_number_ = 0;
  bool has_announced_ = false;
  std::atomic<bool> reconsider_ = false;
  std::atomic<size_t> limit_ = 1;
  size_t affordable_ = SIZE_MAX;  // Frames in flight, once memory has run out.
  FramePump pump_{"j2kcudadec:src"};
};

}  // namespace j2kcuda::gst
