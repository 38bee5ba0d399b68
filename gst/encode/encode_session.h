// j2kcudaenc between start and stop. It plans the coding, maps each frame and submits it.
#pragma once

#include <gst/video/gstvideoencoder.h>

#include "common/element/file_meta.h"
#include "common/element/session.h"
#include "encode/encoder_settings.h"
#include "jobs/encode/encode_job.h"

namespace j2kcuda::gst {

class EncodeSession : public Session {
 public:
  using Session::Session;

  // For the streaming thread, as the pump's methods are. Each posts its own errors.
  bool set_input(GstVideoCodecState* input, const EncoderSettings& settings);
  GstFlowReturn encode(CodecFrame frame, const EncoderSettings& settings);

 private:
  using InputState = std::unique_ptr<GstVideoCodecState, Releaser<gst_video_codec_state_unref>>;
  struct Output;
  class Frame;

  GstFlowReturn update_output(const EncoderSettings& settings);
  void fit_profile(const EncoderSettings& settings, const GstCaps* downstream);
  std::vector<uint8_t> boxes_to_write();
  [[nodiscard]] EncodeSettings resolve(const EncoderSettings& settings) const;
  bool set_caps(const Output& output);
  GstFlowReturn present(Frame& frame);

  GstVideoEncoder* const encoder_ = GST_VIDEO_ENCODER(element);
  InputState input_;
  InputFormat format_;
  FileMeta file_meta_;         // Of the frame at hand.
  bool has_metadata_ = false;  // Some frame has had it.
  bool has_warned_of_metadata_ = false;
  Container container_ = Container::kCodestream;
  int fields_ = 1;
  std::shared_ptr<const Output> output_;
  std::shared_ptr<const Output> announced_;  // For the pump's thread.
};

}  // namespace j2kcuda::gst
