#include "image/tensor_values.h"

namespace j2kcuda {
namespace {

float filter(Workspace frame, const TensorTask& task, int component, int column, int row) {
  const int columns = task.content.x1 - task.content.x0;
  const int rows = task.content.y1 - task.content.y0;
  const Filter& across = task.across[SampledPicture::is_chroma(component) ? 1 : 0];
  const Filter& down = task.down[SampledPicture::is_chroma(component) ? 1 : 0];
  const int left = frame.at<int32_t>(across.firsts)[column];
  const int top = frame.at<int32_t>(down.firsts)[row];
  double sum = 0;
  for (int64_t j = 0; j < down.taps; ++j) {
    double line = 0;
    for (int64_t i = 0; i < across.taps; ++i) {
      line += double{frame.at<float>(across.weights)[i * columns + column]} *
              task.picture.components[component].at(left + i, top + j);
    }
    sum += frame.at<float>(down.weights)[j * rows + row] * line;
  }
  return static_cast<float>(sum);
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
