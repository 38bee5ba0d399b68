#include "jobs/decode/decode_job.h"

#include "jobs/conversion_launch.h"
#include "jobs/surface_upload.h"
#include "runtime/trace.h"
#include "stages/transform/synthesis.h"

namespace j2kcuda {

Job::Needs DecodeJob::plan(bool has_device) {
  request.is_pinned &= has_device;
  plan_.build(request, needs_copy(request.surface, has_device));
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
  if (request.rendering->bands) copy_bands_on_host(Workspace(frame.at<uint8_t>(plan_.bands_offset())));
  plan_.read_faults(frame);
}

void DecodeJob::launch(const Launch& launch) {
  const Batch batch = launch.batch();
  const auto tables = launch.gather<DecodeJob>([](DecodeJob& job) { return &job.plan_.tables(); });
  launch.for_each<DecodeJob>([&](DecodeJob& job) { job.plan_.fetch(launch.queue, job.workspace.data()); });
  traced("decode blocks",
         [&] { launch_block_decoders(batch, tables, classic_split(launch.load), launch.stream); });
  traced("inverse wavelet", [&] { launch_synthesis(batch, tables, launch.stream); });
  convert_batch<DecodeJob>(launch, [](DecodeJob& job) {
    return PlacedConversion{job.request.rendering->conversion, job.plan_.conversion_offset()};
  });
  copy_bands_of_batch<DecodeJob>(launch, [](DecodeJob& job) {
    return PlacedBands{job.request.rendering->bands, job.plan_.bands_offset()};
  });
  launch.for_each<DecodeJob>([&](DecodeJob& job) { job.download_output(launch.queue); });
}

bool DecodeJob::download(DeviceQueue& queue) {
  const size_t bytes = plan_.download_faults(queue, workspace.data());
  counters.bytes_from_device += bytes;
  return bytes > 0;
}

bool DecodeJob::conclude() {
  if (!status.ok()) return true;
  status = plan_.verdict(*request.header.layout);
  counters.blocks = plan_.tables().blocks.count;
  return true;
}

bool DecodeJob::recycle() { return is_worth_keeping(std::exchange(request, {}).header); }

void DecodeJob::download_output(DeviceQueue& queue) {
  const std::span staged = plan_.staged_output();
  for (size_t p = 0; p < staged.size(); ++p) {
    const PlaneShape& shape = request.rendering->planes[p];
    const Surface::Plane& plane = request.surface.planes[p];
    if (shape.rows == 0) continue;
    queue.copy_rows(plane.data, plane.pitch, workspace.data() + staged[p].offset, staged[p].pitch,
                    shape.row_bytes, shape.rows);
    counters.bytes_from_device += shape.row_bytes * shape.rows;
  }
}

}  // namespace j2kcuda
