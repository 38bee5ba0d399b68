// Sums over a frame or a stream, and the structure in which cudaimagestats gives them.
#pragma once

#include "common/handles.h"
#include "jobs/tensor/statistics_job.h"

namespace j2kcuda::gst {

constexpr const char* kStatisticsMeta = "GstJ2kCudaImageStatsMeta";

// Of pictures of one colour model, depth and signedness.
class StatisticsReport {
 public:
  // The reference, if there is one, has that many components. For signed samples, `magnitudes` is the
  // result of comparing the picture with a SignedZero.
  void add(const RawFormat& format, int compared_components, const StatisticsResult& result,
           const std::optional<StatisticsResult>& magnitudes);

  [[nodiscard]] uint64_t frames() const { return frames_; }
  void write(GstStructure* to) const;

 private:
  using WideTally = BasicTally<unsigned __int128>;

  uint64_t frames_ = 0;
  ColourModel model_ = ColourModel::kGrey;
  std::vector<int> depths_;
  std::vector<WideTally> samples_;
  std::vector<WideTally> differences_;
  std::vector<WideTally> magnitudes_;
  std::vector<int64_t> raised_by_;
};

}  // namespace j2kcuda::gst
