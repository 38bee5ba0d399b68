// The caps of compressed frames: what they say of a frame's parts, and what they should say of a picture.
#pragma once

#include <j2kcuda/encode_settings.h>
#include <j2kcuda/selection.h>

#include <array>
#include <optional>

#include "common/handles.h"
#include "formats/j2k/colour/colour_description.h"
#include "formats/j2k/frame_writer.h"

namespace j2kcuda::gst {

// In order of preference, which is that of Container.
constexpr std::array<const char*, 3> kCodedMediaTypes = {"image/x-jpc", "image/x-j2c", "image/jp2"};
constexpr const char* kStripedMediaType = "image/x-jpc-striped";
constexpr const char* kAllCodedCaps = "image/x-jpc; image/x-j2c; image/jp2; image/x-jpc-striped";

// The profile that a container promises, by one of kProfileNames. j2kmxfdemux always sets it.
constexpr const char* kProfileField = "j2k-profile";

// The form of frame that suits downstream best.
Container choose_container(const GstCaps* downstream);

// 0 if the field is absent.
int int_field(const GstStructure* caps, const char* name);

// 0 if the caps have no frame rate.
GstClockTime frame_period(const GstStructure* caps);

bool says_interlaced(const GstStructure* caps);
GstVideoFieldOrder stated_field_order(const GstStructure* caps);

// Whether a frame may come as two codestreams, and whether one of this height is such a half. A height of
// 0 is unknown.
bool may_hold_fields(const GstStructure* caps);
bool is_field(const GstStructure* caps, int64_t lines);

// The pixel aspect ratio that the caps state, if any. It overrules the one in a codestream's colour comment.
std::optional<PixelAspect> read_pixel_aspect(const GstStructure* caps);
inline PixelAspect pixel_aspect_of(const std::optional<StatedColour>& comment) {
  return comment ? comment->pixel_aspect : kSquarePixels;
}

// The part of the picture that is to be shown, as an array of x, y, width and height. Without it, the window
// is all 0.
constexpr const char* kDisplayAreaField = "j2k-display-area";
void write_display_area(const Window& area, GstStructure* caps);
Window read_display_area(const GstStructure* caps);

// For each of a stereoscopic pair.
void copy_view_flags(GstBuffer* from, GstBuffer* to);

// Size, sampling, colour space and profile, as text that starts with a comma. The sampling may be a list.
std::string picture_fields(const Canvas& canvas, ColourModel model, uint32_t profile);

// Muxers insist on a colorimetry, and GStreamer has none for X'Y'Z'.
std::string coded_colorimetry(ColourModel model, const Signal& signal);

// Only the container can say that RGB is stored as BGR.
void keep_channel_order(const GstStructure* container, GstStructure* caps);

// The caps of frames that we write, but for what is copied from the input. Null if downstream refuses them.
Mini<GstCaps> describe_output(const CodestreamForm& form, GstCaps* downstream, int fields = 1);

// A container's caps, corrected by the first codestream of a frame. They need not be fixed.
Structure describe_frame(const GstStructure* container, const Header& header, const Colour& colour);

// What the container says of the frame's colours.
ColourHint colour_hint_under(const GstStructure* container, const Header& header);

}  // namespace j2kcuda::gst
