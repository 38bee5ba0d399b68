// Turns an ICC profile into curves and a matrix, or a lattice, with Little CMS.
#pragma once

#include "stages/image/colour/colour_mapping.h"

namespace j2kcuda {

// One of the two, or neither for a profile that is sRGB already.
struct IccMapping {
  std::optional<LightSource> light;
  Lattice lattice;
};

// Returns false, with the mapping unchanged, if the picture's profile cannot be used.
bool read_icc_profile(const Colour& colour, IccMapping& mapping);

// An unfit profile is unreadable or for another colour model, and viewers ignore it. sRGB is told by its
// numbers.
enum class ProfileKind { kUnfit, kSrgb, kOther };
ProfileKind judge_icc_profile(Bytes profile, bool is_grey);

// Converts one plane of grey or three of RGB in place, on the host. The profile must be fit.
void convert_to_srgb(Bytes profile, std::span<const std::span<uint8_t>> planes);

}  // namespace j2kcuda
