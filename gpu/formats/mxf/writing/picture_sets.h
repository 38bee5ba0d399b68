// The descriptor of a JPEG 2000 track, and its sub-descriptors (SMPTE ST 422, ST 429-4, ST 2067-21).
#pragma once

#include "formats/mxf/writing/picture_rules.h"
#include "formats/mxf/writing/sets.h"

namespace j2kcuda::mxf {

constexpr uint8_t kJpeg2000SubDescriptor = 0x5A;
constexpr Field kCodingField{0x3201, 2, 0x0401060100000000, "PictureCompression"};
constexpr Field kLayoutField{0, 14, 0x040106030E000000, "J2CLayout"};
// Those of the sub-descriptor that only HT has.
inline constexpr std::array kHtFields{Field{0, 14, 0x040106030F000000, "J2KExtendedCapabilities"},
                                      Field{0, 14, 0x0401060310000000, "J2KProfile"},
                                      Field{0, 14, 0x0401060311000000, "J2KCorrespondingProfile"}};

// What depends on how the codestreams are coded.
struct Coding {
  // Throws if the profile has no label.
  explicit Coding(const Header& header);

  Property label;                    // Of the descriptor.
  std::vector<Property> parameters;  // Of the sub-descriptor.
  bool is_ht;
};

// Whether a coding label can be true of the codestream. One that names no profile can, unless it is HT.
bool fits_coding(const Label& label, uint32_t rsiz);

// Those that repeat SIZ, CAP, COD and QCD.
std::vector<Property> coding_parameters(const Header& header);
// Whether two codestreams can share them.
bool have_same_values(const std::vector<Property>& first, const std::vector<Property>& second);

// The descriptor comes first. It lacks what every file descriptor has.
std::vector<Set> picture_sets(Application application, const Picture& picture, const Header& header);

}  // namespace j2kcuda::mxf
