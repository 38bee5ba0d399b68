#include "engine/tensor_stream.h"

#include <cstring>

#include "engine/conversion_launch.h"
#include "runtime/error.h"

namespace j2kcuda {
namespace {

class TensorJob final : public Job {
 public:
  Needs plan(bool has_device) override {
    if (request.item_on_device && !has_device)
      fail(StatusCode::kBadArgument, "the CPU backend cannot write to device memory");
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
      converted_ =
          arena.take(request.plan->format.components() * converted_plane_bytes(), ConversionPlan::kAlignment);
      conversion_scratch_ = arena.take(conversion->scratch_bytes(), ConversionPlan::kAlignment);
    }
    staged_item_ =
        has_device && !request.item_on_device ? arena.take(task_.shape.bytes(), kTableAlignment) : 0;
    return {upload_bytes, round_up(arena.end(), kTableAlignment)};
  }

  void write(uint8_t* to, uint8_t*) override {
    input_.write(request.frame, to, workspace.data(), task_.picture);
    if (request.plan->conversion) write_conversion(to);
    task_.packing = packing_of(task_.picture);
    task_.output = staged_item_ != 0 ? workspace.data() + staged_item_ : request.item;
    std::memcpy(to, &task_, sizeof task_);
    for_each_filter([&](const Filter& filter, const FilterWeights& from) {
      std::ranges::copy(from.firsts, reinterpret_cast<int32_t*>(to + filter.firsts));
      std::ranges::copy(from.weights, reinterpret_cast<float*>(to + filter.weights));
    });
  }

  void run_on_host() override {
    if (request.plan->conversion) convert_on_host(Workspace(workspace.data() + conversion_offset_));
    write_tensor_on_host(Workspace(workspace.data()));
  }

  void launch(const Batch& batch, std::span<Job* const> jobs, uint32_t, Queue& queue,
              CudaStream on) override {
    convert_batch<TensorJob>(batch, jobs, on, [](TensorJob& job) {
      return PlacedConversion{job.request.plan->conversion, job.conversion_offset_};
    });
    launch_tensors(batch, gather<const TensorJob>(jobs, [](const auto& job) { return &job.task_; }), on);
    for (Job* job : jobs) static_cast<TensorJob*>(job)->download_item(queue);
  }

  bool download(Queue&) override { return false; }
  bool conclude() override { return true; }
  [[nodiscard]] bool concludes_quickly() const override { return true; }

  TensorRequest request;

 private:
  template <class Visit>
  void for_each_filter(Visit visit) {
    for (int kind = 0; task_.is_filtered && kind < 2; ++kind) {
      visit(task_.across[kind], request.plan->across[kind]);
      visit(task_.down[kind], request.plan->down[kind]);
    }
  }

  [[nodiscard]] size_t converted_pitch() const {
    return 2 * round_up<size_t>(request.plan->format.width, kRowAlignment);
  }
  [[nodiscard]] size_t converted_plane_bytes() const {
    return converted_pitch() * request.plan->format.height;
  }

  // The task then reads what the conversion makes.
  void write_conversion(uint8_t* to) {
    const auto converted_at = [&](int plane) {
      return RawFrame::Plane{workspace.data() + converted_ + plane * converted_plane_bytes(),
                             converted_pitch()};
    };
    request.plan->conversion->write(
        to + conversion_offset_, workspace.data() + conversion_scratch_,
        [&](int plane) { return input_.plane(request.frame, workspace.data(), plane); }, converted_at);
    const RawFormat& format = request.plan->format;
    task_.picture = sampled_picture_of(format);
    for (int c = 0; c < task_.picture.count; ++c)
      task_.picture.components[c] = source_at(converted_at(c), format.place(c), format.pixels.bytes);
  }

  void download_item(Queue& queue) {
    if (staged_item_ == 0) return;
    queue.copy(request.item, task_.output, task_.shape.bytes());
    statistics.bytes_from_device += task_.shape.bytes();
  }

  TensorTask task_{};
  RawInput input_;
  uint64_t conversion_offset_ = 0;
  uint64_t conversion_scratch_ = 0;
  uint64_t converted_ = 0;
  uint64_t staged_item_ = 0;
};

}  // namespace

void TensorStream::submit(std::span<TensorRequest> requests, std::optional<CudaStream> stream) {
  start_all<TensorJob>(requests, stream);
}

Status TensorStream::collect() {
  std::unique_ptr<Job> job = take_oldest();
  Status status = std::move(job->status);
  static_cast<TensorJob&>(*job).request = {};
  keep_spare(std::move(job));
  return status;
}

}  // namespace j2kcuda
