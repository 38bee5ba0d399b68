// The parameters of an RTP session, in the caps that GStreamer makes from SDP and SDP from.
#pragma once

#include "common/caps/frame_describer.h"
#include "formats/rtp/field_pairing.h"
#include "formats/rtp/frame_rate.h"

namespace j2kcuda::gst {

constexpr const char* kRtpCaps =
    "application/x-rtp, media=video, clock-rate=90000, encoding-name={JPEG2000, JPEG2000-SCL}";

constexpr const char* encoding_name(rtp::Format format) {
  return format == rtp::Format::kRfc5371 ? "JPEG2000" : "JPEG2000-SCL";
}

// The format's parameters and the frame rate. All are strings, since only those reach SDP.
Structure session_parameters(rtp::Format format, const FrameDescriber& frames, rtp::Scanning scanning);

struct RtpSession {
  rtp::Format format = rtp::Format::kRfc5371;
  rtp::FrameRate rate = rtp::kUnknownRate;
  std::optional<Signal> signal;
  std::string sampling;
};

RtpSession read_session(const GstStructure* caps);

}  // namespace j2kcuda::gst
