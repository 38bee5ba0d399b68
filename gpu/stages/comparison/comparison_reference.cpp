#include "stages/comparison/comparison.h"

namespace j2kcuda {
namespace {

template <class Sample>
SquaredError compare_plane(Workspace frame, const ComparedPlane& plane) {
  const Sample* first = frame.at<Sample>(plane.offsets[0]);
  const Sample* second = frame.at<Sample>(plane.offsets[1]);
  SquaredError error;
  for (uint32_t i = 0; i < plane.samples; ++i) {
    const int64_t difference = int64_t{first[i]} - int64_t{second[i]};
    error.add({static_cast<uint64_t>(difference * difference)});
  }
  return error;
}

}  // namespace

void compare_on_host(Workspace frame) {
  const ComparisonTask& task = *frame.at<ComparisonTask>(0);
  const auto compare = task.sample_bytes == 1   ? compare_plane<uint8_t>
                       : task.sample_bytes == 2 ? compare_plane<uint16_t>
                                                : compare_plane<uint32_t>;
  for (uint32_t p = 0; p < task.planes.count; ++p) task.errors[p] = compare(frame, frame[task.planes][p]);
}

}  // namespace j2kcuda
