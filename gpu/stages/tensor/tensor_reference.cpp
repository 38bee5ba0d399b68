#include "stages/tensor/tensor_values.h"

namespace j2kcuda {
namespace {

float filter(Workspace frame, const TensorTask& task, int component, int column, int row) {
  const int kind = SampledPicture::is_chroma(component) ? 1 : 0;
  return filter_sample(frame, task.picture.components[component], task.across[kind], task.down[kind], column,
                       row, task.content.x1 - task.content.x0, task.content.y1 - task.content.y0);
}

}  // namespace

void write_tensor_on_host(Workspace frame) {
  const TensorTask& task = *frame.at<TensorTask>(0);
  const Box& content = task.content;
  for (int y = 0; y < task.shape.height; ++y) {
    for (int x = 0; x < task.shape.width; ++x) {
      const bool is_content = x >= content.x0 && x < content.x1 && y >= content.y0 && y < content.y1;
      float samples[kMaxChannels] = {};
      for (int c = 0; is_content && c < task.picture.count; ++c)
        samples[c] = filter(frame, task, c, x - content.x0, y - content.y0);
      store_pixel(task, x, y, is_content ? &samples : nullptr);
    }
  }
}

}  // namespace j2kcuda
