// Gives each frame its caps, its buffer pool and its rendering, and remembers those of recent frames.
#pragma once

#include <memory>
#include <stdexcept>
#include <vector>

#include "common/element/processor.h"
#include "common/element/reporting.h"
#include "common/element/source_meta.h"
#include "decode/colour_cache.h"
#include "decode/part_outputs.h"
#include "formats/j2k/colour/colour_description.h"

namespace j2kcuda::gst {

// Each frame in flight holds its own, so pictures of different sizes follow each other with no drain.
struct VideoOutput {
  Mini<GstCaps> caps;
  GstVideoInfo info;
  bool on_device = false;
  std::optional<VideoPool> pool;
};

struct FrameOutput {
  std::shared_ptr<const VideoOutput> video;
  std::vector<PartOutput> parts;
  bool keeps_metadata = false;  // It goes to an encoder, at its own size.
  SourceMeta source;
};

class NotNegotiated : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// For the streaming thread alone.
class OutputPlanner {
 public:
  OutputPlanner(GstElement* element, GstPad* source_pad, const Processor& processor, uint64_t memory_cap);

  void set_input_caps(GstCaps* caps);

  // Makes the next frames ask downstream again.
  void forget_choices();

  // Throws Error if this frame cannot be shown, and NotNegotiated if downstream or a property is the
  // obstacle.
  FrameOutput plan(std::span<const Header> parts, Arrangement arrangement, PictureSettings settings);

 private:
  struct Choice {
    FrameShape shape;
    uint32_t levels;  // Those that can be discarded.
    Colour colour;
    PictureSettings settings;
    FrameOutput output;
    uint64_t last_use = 0;
    bool valid = true;  // If not, it is kept only for its pool.
  };

  [[nodiscard]] std::optional<GstVideoFieldOrder> interlacing(const FrameShape& shape,
                                                              const Selection& selection,
                                                              GstVideoFieldOrder forced) const;
  FrameOutput choose(const FrameShape& shape, uint32_t levels, const Colour& colour,
                     const PictureSettings& settings);
  [[noreturn]] void refuse(const OutputWish& wish, const GstCaps* downstream) const;
  std::shared_ptr<const VideoOutput> video_output(Mini<GstCaps> caps, OutputMemory kind) const;
  void warn_once(const std::string& text);

  GstElement* const element_;
  GstPad* const source_pad_;
  const Processor& processor_;
  const uint64_t memory_cap_;
  Structure input_caps_;
  ColourHint hint_;
  ColourCache colours_;
  Window display_area_;
  std::optional<PixelAspect> pixel_aspect_;
  std::vector<Choice> choices_;
  uint64_t frames_ = 0;
  std::string last_warning_;
  Assumptions assumptions_;
};

}  // namespace j2kcuda::gst
