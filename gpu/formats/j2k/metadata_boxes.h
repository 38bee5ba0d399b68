// The boxes of a JP2 or JPH file that hold resolution, Exif, XMP and other metadata.
#pragma once

#include <j2kcuda/metadata.h>

#include <string>

#include "formats/j2k/header.h"
#include "io/byte_writer.h"

namespace j2kcuda {

// All but the ICC profile, which describe_colour gives.
Metadata read_metadata(const FileBoxes& boxes);

// As Exif numbers it, from that or else from our comment.
int orientation_of(const Header& header);

// The whole boxes outside the header box that bear on no sample.
std::vector<uint8_t> copy_metadata_boxes(const FileBoxes& boxes);

// The kinds of box that only a file can hold and that bear on no sample, such as "xml, res". Empty if there
// are none.
std::string metadata_box_names(const FileBoxes& boxes);

// For the JP2 header box. It writes nothing if the resolution is not known.
void write_resolution_box(const std::array<double, 2>& pixels_per_metre, ByteWriter& out);

// All but the ICC profile and the resolution, to follow the codestream.
std::vector<uint8_t> write_metadata_boxes(const Metadata& metadata);

// Whether JP2 may hold the profile: an input or display one with curves and a matrix (T.800 I.3.2). JPH may
// hold any.
bool is_restricted_profile(Bytes profile);

}  // namespace j2kcuda
