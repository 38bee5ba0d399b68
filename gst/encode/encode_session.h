// j2kcudaenc between start and stop. The streaming thread maps each frame and submits it; a pump pushes
// the results.
#pragma once

#include <gst/video/gstvideoencoder.h>

#include <atomic>
#include <memory>

#include "encode/encoder_settings.h"
#include "engine/encode_stream.h"
#include "frame_pump.h"
#include "reporting.h"

namespace j2kcuda::gst {

class EncodeSession {
 public:
  EncodeSession(GstVideoEncoder* encoder, std::shared_ptr<const Backend> backend, uint64_t memory_cap);

  // For the streaming thread, as the pump's methods are. Each posts its own errors.
  bool set_input(GstVideoCodecState* input, const EncoderSettings& settings);
  GstFlowReturn encode(CodecFrame frame, const EncoderSettings& settings);

  // For any thread.
  void begin_flush();
  void reconsider_output();
  FramePump& pump() { return pump_; }
  [[nodiscard]] Structure statistics() const;

 private:
  using InputState = std::unique_ptr<GstVideoCodecState, Releaser<gst_video_codec_state_unref>>;
  struct Output;
  class Frame;

  GstFlowReturn update_output(const EncoderSettings& settings);
  [[nodiscard]] EncodeSettings resolve(const EncoderSettings& settings) const;
  bool set_caps(const Output& output);
  [[nodiscard]] GstBuffer* wrap(const std::vector<EncodeResult>& results) const;
  GstFlowReturn present(Frame& frame);

  GstVideoEncoder* const encoder_;
  const std::shared_ptr<const Backend> backend_;
  EncodeStream stream_;
  InputState input_;
  InputFormat format_;
  Container container_ = Container::kCodestream;
  int fields_ = 1;
  std::shared_ptr<const Output> output_;
  std::atomic<bool> reconsider_ = true;
  std::atomic<size_t> limit_ = 1;

  // For the pump's thread.
  std::shared_ptr<const Output> announced_;
  Latency latency_;
  std::atomic<uint64_t> frames_ = 0;
  std::atomic<uint64_t> errors_ = 0;
  FramePump pump_{"j2kcudaenc:src"};
};

}  // namespace j2kcuda::gst
