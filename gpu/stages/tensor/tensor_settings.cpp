#include "stages/tensor/tensor_settings.h"

#include <algorithm>
#include <cmath>

#include "runtime/error.h"
#include "stages/image/rendering.h"

namespace j2kcuda {
namespace {

template <class... Parts>
void demand(bool condition, const Parts&... parts) {
  if (!condition) fail(StatusCode::kBadArgument, parts...);
}

bool uses_nvinfer(const TensorSettings& settings) {
  return settings.net_scale_factor != 0 || !settings.offsets.empty();
}
bool uses_mean_std(const TensorSettings& settings) {
  return !settings.mean.empty() || !settings.deviation.empty();
}

}  // namespace

void TensorSettings::check() const {
  for (const auto& [name, list] : {std::pair{"mean", &mean}, {"std", &deviation}, {"offsets", &offsets}}) {
    demand(list->empty() || std::ssize(*list) == channels(), name, " has ", list->size(),
           " values, but the tensor has ", channels(), channels() == 1 ? " channel" : " channels");
  }
  demand(std::ranges::count(deviation, 0.0) == 0, "std must not hold a zero");
  demand(std::ranges::all_of(mean, [](double value) { return std::abs(value) <= 1; }),
         "mean and std are on a scale of 0 to 1; divide values for 0 to 255, such as 123.675, by 255");
  const bool is_automatic = normalisation == Normalisation::kAuto;
  demand(!uses_nvinfer(*this) || (is_automatic && !uses_mean_std(*this)),
         "net-scale-factor and offsets take the place of normalize, mean and std; set only one kind");
  demand(
      is_automatic || uses_mean_std(*this) == (normalisation == Normalisation::kMeanStd),
      uses_mean_std(*this) ? "mean and std need normalize=mean-std" : "normalize=mean-std needs mean or std");
  demand(!is_integer(type) || (normalisation != Normalisation::kUnit && !uses_mean_std(*this)),
         "an integer dtype cannot hold the fractions of mean and std, or of normalize=unit");
  for (int c = 0; c < channels(); ++c) {
    const Scaling unit = scaling(c, 1);
    demand(std::abs(unit.gain) + std::abs(unit.bias) < 1e30,
           "the normalisation gives values too large for a tensor");
  }
}

TensorSettings::Scaling TensorSettings::scaling(int channel, double largest, double zero) const {
  const auto item = [channel](const std::vector<double>& list, double absent) {
    return list.empty() ? absent : list[channel];
  };
  if (uses_nvinfer(*this)) {
    const double factor = net_scale_factor != 0 ? net_scale_factor : 1;
    return {factor * 255 / largest, -factor * item(offsets, 0)};
  }
  if (is_signed_integer(type) && largest - zero <= largest_of(type)) return {1, 0 - zero};
  if (is_integer(type)) return {std::min(largest_of(type) / largest, 1.0)};
  if (normalisation == Normalisation::kNone) return {1, 0 - zero};
  return {1 / largest / item(deviation, 1), (0 - item(mean, 0)) / item(deviation, 1)};
}

bool TensorSettings::keeps_values(int depth) const {
  return !uses_nvinfer(*this) && (is_integer(type) ? std::exp2(depth) - 1 <= largest_of(type)
                                                   : normalisation == Normalisation::kNone);
}

TensorPlacement::TensorPlacement(const TensorSettings& settings, int64_t picture_width,
                                 int64_t picture_height)
    : picture{0, 0, picture_width, picture_height}, crop(apply_window(picture, settings.crop)) {
  const int64_t width = settings.width != 0 ? settings.width : crop.width();
  const int64_t height = settings.height != 0 ? settings.height : crop.height();
  shape = {static_cast<int32_t>(width), static_cast<int32_t>(height), settings.channels(), settings.layout,
           settings.type};
  int64_t columns = width;
  int64_t rows = height;
  if (settings.maintain_aspect_ratio) {
    const double ratio =
        std::min(static_cast<double>(width) / crop.width(), static_cast<double>(height) / crop.height());
    columns = std::max<int64_t>(std::llround(crop.width() * ratio), 1);
    rows = std::max<int64_t>(std::llround(crop.height() * ratio), 1);
  }
  const int64_t left = settings.symmetric_padding ? (width - columns) / 2 : 0;
  const int64_t top = settings.symmetric_padding ? (height - rows) / 2 : 0;
  content = {left, top, left + columns, top + rows};
}

}  // namespace j2kcuda
