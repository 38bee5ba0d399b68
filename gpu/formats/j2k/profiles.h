// The cinema, IMF and broadcast profiles: their Rsiz codes, their byte caps and their rules.
#pragma once

#include <j2kcuda/encode_settings.h>

#include <array>
#include <string>
#include <vector>

#include "formats/j2k/header.h"

namespace j2kcuda {

// In the order of Profile.
constexpr std::array<const char*, 6> kProfileNames = {"none", "dci-2k", "dci-4k",
                                                      "imf",  "imf-ht", "broadcast"};

constexpr bool is_cinema(Profile profile) { return profile == Profile::kDci2k || profile == Profile::kDci4k; }

// The profile that a Part 1 Rsiz names; kNone also for those whose rules are not here.
Profile profile_of(uint32_t rsiz);

// The most wavelet levels that the profile allows such a picture.
int most_levels(Profile profile, const Rect& area);
constexpr int most_reversible_imf_levels(int64_t tile_width) {
  return tile_width < 2048 ? 4 : tile_width < 4096 ? 5 : tile_width < 8192 ? 6 : 7;
}

// With the lowest level that holds the picture at that rate, and frames of `max_bytes` if that is not 0.
// Throws kBadArgument if none does.
uint32_t choose_rsiz(Profile profile, const Canvas& canvas, bool reversible, FrameRate rate,
                     uint64_t max_bytes);

// 0 for no cap.
struct ByteCaps {
  uint64_t frame = 0;
  uint64_t component = 0;
};
ByteCaps profile_caps(Profile profile, uint32_t rsiz, FrameRate rate);

// Each rule that a frame breaks, as a sentence without its full stop. With no frame rate, cinema is
// held to that of 24 frames a second, and the others' levels are not checked.
std::vector<std::string> broken_rules(const Header& header, Profile profile, FrameRate rate);

}  // namespace j2kcuda
