#include "formats/j2k/colour/colorimetry_names.h"

#include <charconv>

#include "runtime/error.h"

namespace j2kcuda {

std::optional<Signal> numbered_colorimetry(const std::array<size_t, 4>& numbers) {
  const auto [range, matrix, transfer, primaries] = numbers;
  if (range > 2 || matrix >= kMatrixByNumber.size() || transfer >= kTransferByNumber.size() ||
      primaries >= kPrimariesByNumber.size()) {
    return std::nullopt;
  }
  return Signal{kPrimariesByNumber[primaries], kTransferByNumber[transfer], kMatrixByNumber[matrix],
                range == 0 ? kMatrixByNumber[matrix] == Signal::kMatrixRgb : range == 1};
}

std::optional<Signal> parse_colorimetry(std::string_view name) {
  constexpr std::pair<std::string_view, std::string_view> kNames[] = {
      {"bt601", "2:4:16:4"},     {"bt709", "2:3:5:1"},      {"smpte240m", "2:5:6:5"},
      {"sRGB", "1:1:7:1"},       {"bt2020", "2:6:11:7"},    {"bt2020-10", "2:6:13:7"},
      {"bt2100-pq", "2:6:14:7"}, {"bt2100-hlg", "2:6:15:7"}};
  for (const auto& [word, spelt_out] : kNames) {
    if (name == word) name = spelt_out;
  }
  std::array<size_t, 4> numbers{};
  const char* at = name.data();
  const char* const end = at + name.size();
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (i > 0 && (at == end || *at != ':')) return std::nullopt;
    const auto [next, error] = std::from_chars(i > 0 ? at + 1 : at, end, numbers[i]);
    if (error != std::errc()) return std::nullopt;
    at = next;
  }
  return at == end ? numbered_colorimetry(numbers) : std::nullopt;
}

std::string colorimetry_numbers(const Signal& signal) {
  const auto number = [](const auto& codes, int code) {
    return (std::ranges::find(codes, code) - codes.begin()) % codes.size();
  };
  return concat(signal.full_range ? 1 : 2, ":", number(kMatrixByNumber, signal.matrix), ":",
                number(kTransferByNumber, signal.transfer), ":",
                number(kPrimariesByNumber, signal.primaries));
}

std::optional<Signal> parse_override(std::string_view colorimetry) {
  if (colorimetry.empty()) return std::nullopt;
  if (colorimetry == "xyz") return kCinemaSignal;
  if (const std::optional<Signal> signal = parse_colorimetry(colorimetry)) return signal;
  fail(StatusCode::kBadArgument, "colorimetry is \"", colorimetry,
       "\"; it must be xyz or a GStreamer colorimetry, such as bt709, sRGB or 1:1:14:11");
}

}  // namespace j2kcuda
