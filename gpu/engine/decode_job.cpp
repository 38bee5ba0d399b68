#include "engine/decode_job.h"

#include "engine/conversion_launch.h"
#include "runtime/error.h"
#include "runtime/trace.h"
#include "transform/transform.h"

namespace j2kcuda {

Job::Needs DecodeJob::plan(bool has_device) {
  if (request.surface.on_device && !has_device)
    fail(StatusCode::kBadArgument, "the CPU backend cannot write to device memory");
  request.is_pinned &= has_device;
  plan_.build(request, has_device && !request.surface.on_device);
  return plan_.needs();
}

void DecodeJob::write(uint8_t* to, uint8_t* report) {
  plan_.write(request, to, workspace.data(), reinterpret_cast<uint32_t*>(report), helpers);
}

void DecodeJob::run_on_host() {
  const Workspace frame(workspace.data());
  decode_blocks_on_host(frame);
  synthesize_on_host(frame);
  if (request.rendering->conversion) convert_on_host(Workspace(frame.at<uint8_t>(plan_.conversion_offset())));
  plan_.read_faults(frame);
}

void DecodeJob::launch(const Batch& batch, std::span<Job* const> jobs, uint32_t split, Queue& queue,
                       CudaStream on) {
  const auto tables = gather<DecodeJob>(jobs, [](DecodeJob& job) { return &job.plan_.tables(); });
  for (Job* job : jobs) static_cast<DecodeJob*>(job)->plan_.fetch(queue, job->workspace.data());
  traced("decode blocks", [&] { launch_block_decoders(batch, tables, split, on); });
  traced("inverse wavelet", [&] { launch_synthesis(batch, tables, on); });
  convert_batch<DecodeJob>(batch, jobs, on, [](DecodeJob& job) {
    return PlacedConversion{job.request.rendering->conversion, job.plan_.conversion_offset()};
  });
  for (Job* job : jobs) static_cast<DecodeJob*>(job)->download_output(queue);
}

bool DecodeJob::download(Queue& queue) {
  const size_t bytes = plan_.download_faults(queue, workspace.data());
  statistics.bytes_from_device += bytes;
  return bytes > 0;
}

bool DecodeJob::conclude() {
  if (!status.ok()) return true;
  status = plan_.verdict(*request.header.layout);
  statistics.blocks = plan_.tables().blocks.count;
  return true;
}

void DecodeJob::download_output(Queue& queue) {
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

}  // namespace j2kcuda
