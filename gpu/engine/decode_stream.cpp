#include "engine/decode_stream.h"

#include <utility>

#include "engine/frame_plan.h"
#include "image/conversion.h"
#include "runtime/error.h"
#include "transform/transform.h"

namespace j2kcuda {
namespace {

class DecodeJob final : public Job {
 public:
  Needs plan(bool has_device) override {
    if (request.surface.on_device && !has_device)
      fail(StatusCode::kBadArgument, "the CPU backend cannot write to device memory");
    plan_.build(request, has_device && !request.surface.on_device);
    uint32_t warps = 0;
    for (const Table<BlockGroup>& path : plan_.tables().groups) warps += path.count;
    return {plan_.upload_bytes(), plan_.workspace_bytes(), warps, plan_.tables().groups[kClassicPath].count};
  }

  void write(uint8_t* to, uint8_t* report) override {
    fault_flag_ = reinterpret_cast<uint32_t*>(report);
    statuses_.clear();
    plan_.write(request, to, workspace.data(), fault_flag_);
  }

  void run_on_host() override {
    const Workspace frame(workspace.data());
    decode_blocks_on_host(frame);
    synthesize_on_host(frame);
    convert_on_host(frame);
    const Table<BlockStatus>& table = plan_.tables().statuses;
    if (*fault_flag_ != 0) statuses_.assign(frame[table], frame[table] + table.count);
  }

  void launch(const Batch& batch, std::span<Job* const> jobs, uint32_t split, Queue& queue,
              CudaStream on) override {
    std::array<const FrameTables*, Batch::kMaxFrames> all{};
    std::ranges::transform(jobs, all.begin(),
                           [](Job* job) { return &static_cast<DecodeJob*>(job)->plan_.tables(); });
    const std::span tables(all.data(), jobs.size());
    launch_block_decoders(batch, tables, split, on);
    launch_synthesis(batch, tables, on);
    launch_conversion(batch, tables, on);
    for (Job* job : jobs) static_cast<DecodeJob*>(job)->download_output(queue);
  }

  // The blocks' statuses cross the bus only when one of them has something to say.
  bool download(Queue& queue) override {
    if (*fault_flag_ == 0) return false;
    const Table<BlockStatus>& table = plan_.tables().statuses;
    statuses_.resize(table.count);
    queue.copy(statuses_.data(), workspace.data() + table.offset, table.count * sizeof(BlockStatus));
    statistics.bytes_from_device += table.count * sizeof(BlockStatus);
    return true;
  }

  bool conclude() override {
    if (!status.ok()) return true;
    status = plan_.verdict(*request.header.layout, statuses_);
    statistics.blocks = plan_.tables().blocks.count;
    return true;
  }
  [[nodiscard]] bool concludes_quickly() const override { return true; }

  DecodeRequest request;

 private:
  void download_output(Queue& queue) {
    const std::span staged = plan_.staged_output();
    for (size_t p = 0; p < staged.size(); ++p) {
      const PlaneShape& shape = request.rendering->planes[p];
      const Surface::Plane& plane = request.surface.planes[p];
      if (shape.rows == 0) continue;
      queue.copy_rows(plane.data, plane.pitch, workspace.data() + staged[p].offset, staged[p].pitch,
                      shape.row_bytes, shape.rows);
      statistics.bytes_from_device += shape.row_bytes * shape.rows;
    }
  }

  FramePlan plan_;
  uint32_t* fault_flag_ = nullptr;
  std::vector<BlockStatus> statuses_;
};

}  // namespace

void DecodeStream::submit(std::span<DecodeRequest> requests, std::optional<CudaStream> stream) {
  announce(requests.size(), stream);
  for (DecodeRequest& request : requests) {
    auto job = take_spare<DecodeJob>();
    job->request = std::move(request);
    start(std::move(job), stream);
  }
}

DecodeResult DecodeStream::collect() {
  std::unique_ptr<Job> job = take_oldest();
  DecodeResult result{std::move(job->status), job->duration};
  const DecodeRequest request = std::exchange(static_cast<DecodeJob&>(*job).request, {});
  if (request.header.layout->planning_bytes() <= limits::kKeptPlanningBytes) keep_spare(std::move(job));
  return result;
}

}  // namespace j2kcuda
