#include "jobs/tensor/tensor_job.h"

#include <cstring>

#include "jobs/conversion_launch.h"

namespace j2kcuda {

template <class Visit>
void TensorJob::for_each_filter(Visit visit) {
  for (int kind = 0; task_.is_filtered && kind < 2; ++kind) {
    visit(task_.across[kind], request.plan->across[kind]);
    visit(task_.down[kind], request.plan->down[kind]);
  }
}

size_t TensorJob::converted_pitch() const {
  return 2 * round_up<size_t>(request.plan->format.width, kRowAlignment);
}

Job::Needs TensorJob::plan(bool has_device) {
  task_ = request.plan->task;
  task_.is_filtered |= !has_device;
  Arena arena(sizeof task_);
  for_each_filter([&](Filter& filter, const FilterWeights& from) {
    filter = {arena.take(sizeof(int32_t) * from.firsts.size(), kTableAlignment),
              arena.take(sizeof(float) * from.weights.size(), kTableAlignment), from.taps};
  });
  task_.picture = input_.plan(request.frame, has_device, arena);
  const std::optional<ConversionPlan>& conversion = request.plan->conversion;
  conversion_offset_ = conversion ? arena.take(conversion->table_bytes(), kTableAlignment) : 0;
  const uint64_t upload_bytes = arena.end();
  if (conversion) {
    const RawFormat& format = request.plan->format;
    converted_ =
        arena.take(format.components() * converted_pitch() * format.height, ConversionPlan::kAlignment);
    conversion_scratch_ = arena.take(conversion->scratch_bytes(), ConversionPlan::kAlignment);
  }
  const bool is_staged = needs_copy({{}, request.item_on_device}, has_device);
  staged_item_ = is_staged ? arena.take(task_.shape.bytes(), kTableAlignment) : 0;
  return {upload_bytes, round_up(arena.end(), kTableAlignment)};
}

void TensorJob::write(uint8_t* to, uint8_t*) {
  const Surface input = input_.write(request.frame, to, workspace.data(), task_.picture);
  if (request.plan->conversion) write_conversion(input, to);
  task_.packing = packing_of(task_.picture);
  task_.output = staged_item_ != 0 ? workspace.data() + staged_item_ : request.item;
  std::memcpy(to, &task_, sizeof task_);
  for_each_filter([&](const Filter& filter, const FilterWeights& from) {
    std::ranges::copy(from.firsts, reinterpret_cast<int32_t*>(to + filter.firsts));
    std::ranges::copy(from.weights, reinterpret_cast<float*>(to + filter.weights));
  });
}

// The task then reads what the conversion makes.
void TensorJob::write_conversion(const Surface& input, uint8_t* to) {
  const RawFormat& format = request.plan->format;
  const auto converted_at = [&](int plane) {
    return Surface::Plane{&workspace[converted_ + plane * converted_pitch() * format.height],
                          converted_pitch()};
  };
  request.plan->conversion->write(
      to + conversion_offset_, workspace.data() + conversion_scratch_,
      [&](int plane) { return input.planes[plane]; }, converted_at);
  task_.picture = sampled_picture_of(format);
  for (int c = 0; c < task_.picture.count; ++c)
    task_.picture.components[c] = source_at(converted_at(c), format.place(c), format.pixels.bytes);
}

void TensorJob::run_on_host() {
  if (request.plan->conversion) convert_on_host(Workspace(workspace.data() + conversion_offset_));
  write_tensor_on_host(Workspace(workspace.data()));
}

void TensorJob::launch(const Launch& launch) {
  convert_batch<TensorJob>(launch, [](TensorJob& job) {
    return PlacedConversion{job.request.plan->conversion, job.conversion_offset_};
  });
  launch_tensors(launch.batch(), launch.gather<TensorJob>([](const TensorJob& job) { return &job.task_; }),
                 launch.stream);
  launch.for_each<TensorJob>([&](TensorJob& job) {
    if (job.staged_item_ == 0) return;
    launch.queue.copy(job.request.item, job.task_.output, job.task_.shape.bytes());
    job.counters.bytes_from_device += job.task_.shape.bytes();
  });
}

bool TensorJob::recycle() {
  request = {};
  return true;
}

}  // namespace j2kcuda
