#include "stages/tensor/statistics.h"

namespace j2kcuda {

void tally_on_host(Workspace frame) {
  const StatisticsTask& task = *frame.at<StatisticsTask>(0);
  const SampledPicture& picture = task.picture;
  for (int c = 0; c < picture.count; ++c) {
    ComponentTallies tallies;
    for (int y = 0; y < picture.rows(c); ++y) {
      for (int x = 0; x < picture.columns(c); ++x) {
        if (task.mask.count != 0 &&
            task.mask.components[0].at(x << picture.shift_x(c), y << picture.shift_y(c)) == 0)
          continue;
        const int32_t sample = picture.components[c].at(x, y);
        tallies.samples.add(sample);
        if (c < task.reference.count)
          tallies.differences.add(magnitude_of(sample - task.reference.components[c].at(x, y)));
      }
    }
    task.results[c] = tallies;
  }
}

}  // namespace j2kcuda
