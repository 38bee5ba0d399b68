// What j2kcudatranscode takes from its neighbours' caps, and what it says in its own.
#pragma once

#include "common/handles.h"
#include "jobs/transcode/transcode_planner.h"

namespace j2kcuda::gst {

constexpr const char* kJpegMediaType = "image/jpeg";

Mini<GstCaps> transcoder_caps(GstPadDirection direction);

// What downstream takes.
class Demand {
 public:
  explicit Demand(const GstCaps* downstream);

  // JPEG 2000 comes first, since it loses nothing.
  [[nodiscard]] bool wants_jpeg() const { return wants_jpeg_; }
  // The source's own, if there is one and downstream takes it.
  [[nodiscard]] Container container_for(std::optional<Container> source) const;

 private:
  std::array<bool, 3> takes_{};  // By Container.
  Container preferred_;
  bool wants_jpeg_;
};

struct OutputShape {
  CodedDescription picture;
  bool is_field = false;  // JPEG 2000 then has two to a buffer, and JPEG one of twice as tall pixels.

  bool operator==(const OutputShape&) const = default;
};

// `input` may be null. The result is null if downstream refuses the picture.
Mini<GstCaps> describe_transcoded(const OutputShape& shape, const GstCaps* input, GstCaps* downstream);

}  // namespace j2kcuda::gst
