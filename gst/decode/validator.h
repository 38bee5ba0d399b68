// Holds frames to the rules of their profile, and posts a message for each that is broken.
#pragma once

#include <span>

#include "common/handles.h"
#include "formats/j2k/profiles.h"

namespace j2kcuda::gst {

constexpr const char* kViolationMessage = "j2kcuda-violation";

// For the streaming thread.
class Validator {
 public:
  explicit Validator(GstElement* element) : element_(element) {}

  void set_input_caps(const GstStructure* caps);

  // With no profile asked for, it takes the one that the caps promise, or else the one in Rsiz.
  void check(std::span<const Header> parts, size_t parts_per_frame, Profile asked, uint64_t frame_number,
             GstClockTime time);

 private:
  GstElement* const element_;
  Profile promised_ = Profile::kNone;
  FrameRate picture_rate_;  // Both eyes count.
  bool has_warned_ = false;
};

}  // namespace j2kcuda::gst
