// Colorimetries as GStreamer writes them, which the library and the command take too.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "tables/picture.h"

namespace j2kcuda {

// Our code for each of GStreamer's numbers.
inline constexpr std::array kMatrixByNumber{2, 0, 4, 1, 6, 7, 9};
inline constexpr std::array kTransferByNumber{2,
                                              8,
                                              Signal::kTransferGamma18,
                                              Signal::kTransferGamma20,
                                              4,
                                              1,
                                              7,
                                              13,
                                              5,
                                              9,
                                              10,
                                              15,
                                              Signal::kTransferAdobe,
                                              14,
                                              16,
                                              18,
                                              6};
inline constexpr std::array kPrimariesByNumber{2,  1,  4,  5, 6, 7, 8, 9, Signal::kPrimariesAdobe,
                                               10, 11, 12, 22};

// From the numbers of its range, matrix, transfer and primaries.
std::optional<Signal> numbered_colorimetry(const std::array<size_t, 4>& numbers);

// From a name such as bt709, or those numbers with colons between them.
std::optional<Signal> parse_colorimetry(std::string_view name);

// Those four numbers. What GStreamer has no number for is 0, which stands for unknown.
std::string colorimetry_numbers(const Signal& signal);

// A user's word on a picture, which may also be "xyz". Nothing if it is empty. Throws kBadArgument.
std::optional<Signal> parse_override(std::string_view colorimetry);

}  // namespace j2kcuda
