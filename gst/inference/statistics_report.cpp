#include "inference/statistics_report.h"

#include <cmath>
#include <numeric>

#include "common/caps/video_formats.h"

namespace j2kcuda::gst {
namespace {

using Wide = unsigned __int128;

double over(Wide sum, Wide count) {
  return count != 0 ? static_cast<double>(sum) / static_cast<double>(count) : 0;
}

// Taken about the mean's whole part, in integers, so that a nearly flat picture loses no digits.
double deviation(const BasicTally<Wide>& tally) {
  if (tally.count == 0) return 0;
  const Wide whole = (tally.sum + tally.count / 2) / tally.count;
  const Wide squares = tally.squares + whole * whole * tally.count - 2 * whole * tally.sum;
  const double rest = static_cast<double>(static_cast<__int128>(tally.sum - whole * tally.count)) /
                      static_cast<double>(tally.count);
  return std::sqrt(over(squares, tally.count) - rest * rest);
}

// Infinite if nothing differs.
double psnr(double peak_squares, double squares) {
  return squares != 0 ? 10 * std::log10(peak_squares / squares) : HUGE_VAL;
}

template <class Items, class Value>
void set_array(GstStructure* to, const std::string& name, const Items& items, Value value_of) {
  GValue array = G_VALUE_INIT;
  gst_value_array_init(&array, kMaxChannels);
  for (const auto& item : items) {
    GValue value = G_VALUE_INIT;
    g_value_set_double(g_value_init(&value, G_TYPE_DOUBLE), static_cast<double>(value_of(item)));
    gst_value_array_append_and_take_value(&array, &value);
  }
  gst_structure_take_value(to, name.c_str(), &array);
}

void set_norms(GstStructure* to, const std::string& prefix, const std::vector<BasicTally<Wide>>& tallies) {
  set_array(to, prefix + "norm-inf", tallies, [](const auto& tally) { return tally.most; });
  set_array(to, prefix + "norm-l1", tallies, [](const auto& tally) { return tally.sum; });
  set_array(to, prefix + "norm-l2", tallies,
            [](const auto& tally) { return std::sqrt(static_cast<double>(tally.squares)); });
}

}  // namespace

void StatisticsReport::add(const RawFormat& format, int compared_components, const StatisticsResult& result,
                           const std::optional<StatisticsResult>& magnitudes) {
  ++frames_;
  model_ = format.pixels.model;
  for (int c = 0; c < format.components(); ++c) {
    const bool is_signed = magnitudes && c < format.colours();
    if (c == std::ssize(samples_)) {
      magnitudes_.emplace_back();
      raised_by_.push_back(is_signed ? int64_t{1} << (format.place(c).depth - 1) : 0);
      samples_.emplace_back();
      depths_.push_back(format.place(c).depth);
    }
    samples_[c].add(result.components[c].samples);
    magnitudes_[c].add(is_signed ? magnitudes->components[c].differences : result.components[c].samples);
    if (c >= compared_components) continue;
    if (c == std::ssize(differences_)) differences_.emplace_back();
    differences_[c].add(result.components[c].differences);
  }
}

void StatisticsReport::write(GstStructure* to) const {
  gst_structure_set(to, "components", G_TYPE_STRING, components_name(model_), "depth", G_TYPE_INT,
                    depths_.front(), "signed", G_TYPE_BOOLEAN, static_cast<gboolean>(raised_by_.front() != 0),
                    "count", G_TYPE_UINT64, static_cast<guint64>(samples_.front().count), nullptr);
  set_array(to, "samples", samples_, [](const auto& tally) { return tally.count; });
  std::vector<size_t> all(samples_.size());
  std::iota(all.begin(), all.end(), 0);
  const auto sum = [&](size_t c) {
    return static_cast<double>(static_cast<__int128>(samples_[c].sum - samples_[c].count * raised_by_[c]));
  };
  const auto if_any = [&](size_t c, auto value) { return samples_[c].count != 0 ? value : 0; };
  set_array(to, "sum", all, sum);
  set_array(to, "mean", all,
            [&](size_t c) { return if_any(c, sum(c) / static_cast<double>(samples_[c].count)); });
  set_norms(to, "", magnitudes_);
  set_array(to, "min", all, [&](size_t c) { return if_any(c, samples_[c].least - raised_by_[c]); });
  set_array(to, "max", all, [&](size_t c) { return if_any(c, samples_[c].most - raised_by_[c]); });
  set_array(to, "stddev", samples_, deviation);
  if (differences_.empty()) return;

  set_norms(to, "diff-", differences_);
  std::vector<double> ratios;
  double all_peaks = 0;
  double all_squares = 0;
  for (size_t c = 0; c < differences_.size(); ++c) {
    const double peaks = std::pow(std::exp2(depths_[c]) - 1, 2) * static_cast<double>(differences_[c].count);
    const auto squares = static_cast<double>(differences_[c].squares);
    ratios.push_back(psnr(peaks, squares));
    all_peaks += peaks;
    all_squares += squares;
  }
  set_array(to, "psnr", ratios, std::identity());
  gst_structure_set(to, "psnr-all", G_TYPE_DOUBLE, psnr(all_peaks, all_squares), nullptr);
}

}  // namespace j2kcuda::gst
