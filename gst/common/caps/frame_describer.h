// The caps of coded frames, for an element that has a container's word on them and their first codestream.
#pragma once

#include "common/caps/coded_caps.h"
#include "formats/j2k/header.h"

namespace j2kcuda::gst {

class FrameDescriber {
 public:
  // Returns whether the caps have changed. Throws if the codestream's header cannot be read.
  bool describe(const GstStructure* container, Bytes codestream) {
    const Header header = headers_.read(codestream, limits::kMaxPixels);
    const Colour colour = describe_colour(header, colour_hint_under(container, header));
    if (caps_ && header.layout == layout_ && colour == colour_ && header.index.colour == stated_ &&
        gst_structure_is_equal(container, container_.get()))
      return false;
    layout_ = header.layout;
    colour_ = colour;
    stated_ = header.index.colour;
    container_.reset(gst_structure_copy(container));
    Mini<GstCaps> caps(
        gst_caps_fixate(gst_caps_new_full(describe_frame(container, header, colour).release(), nullptr)));
    const bool has_changed = !caps_ || !gst_caps_is_equal(caps.get(), caps_.get());
    caps_ = std::move(caps);
    return has_changed;
  }

  // These are of the last frame that could be read. The caps are null before the first.
  [[nodiscard]] GstCaps* caps() const { return caps_.get(); }
  [[nodiscard]] const ImageSize& size() const { return layout_->size; }
  [[nodiscard]] const Colour& colour() const { return colour_; }

  // A transport must not pass on a guess as a fact.
  [[nodiscard]] std::optional<Signal> known_signal() const {
    if (colour_.model == ColourModel::kXyz)
      return Signal{Signal::kPrimariesXyz, Signal::kTransferCinema, Signal::kMatrixRgb};
    return colour_.is_assumed ? std::nullopt : std::optional(colour_.signal);
  }

  // Whether only the container says what shape the pixels have.
  [[nodiscard]] bool needs_container_for_aspect() const {
    const auto [width, height] = pixel_aspect_of(stated_);
    const std::optional<PixelAspect> given = read_pixel_aspect(container_.get());
    return given && gst_util_fraction_compare((*given)[0], (*given)[1], width, height) != 0;
  }

 private:
  HeaderReader headers_;
  std::shared_ptr<const Layout> layout_;
  Colour colour_;
  std::optional<StatedColour> stated_;
  Structure container_;
  Mini<GstCaps> caps_;
};

}  // namespace j2kcuda::gst
