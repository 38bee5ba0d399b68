#include "jobs/tensor/statistics_job.h"

#include <cstring>
#include <utility>

#include "runtime/error.h"

namespace j2kcuda {
namespace {

std::string describe_samples(const RawFormat& format) {
  const SamplePlace& chroma = format.place(format.colours() - 1);
  const char* ycbcr = chroma.dy == 2 ? "YCbCr 4:2:0" : chroma.dx == 2 ? "YCbCr 4:2:2" : "YCbCr 4:4:4";
  return concat(format.width, "x", format.height, " ", chroma.depth, "-bit ",
                format.colours() == 1                      ? "grey"
                : format.pixels.model == ColourModel::kRgb ? "RGB"
                                                           : ycbcr);
}

void check_fit(const StatisticsRequest& request) {
  const RawFormat& format = request.frame.format;
  const RawFormat& mask = request.mask.format;
  if (!request.mask.planes.empty() && (mask.width != format.width || mask.height != format.height))
    fail(StatusCode::kBadArgument, "the mask is ", describe_samples(mask), ", but the picture is ",
         describe_samples(format));
  if (!request.reference.planes.empty() && !are_comparable(request.reference.format, format)) {
    fail(StatusCode::kBadArgument, "the reference is ", describe_samples(request.reference.format),
         ", but the picture is ", describe_samples(format));
  }
}

}  // namespace

bool are_comparable(const RawFormat& first, const RawFormat& second) {
  const auto traits = [](const RawFormat& format) {
    const SamplePlace& chroma = format.place(format.colours() - 1);
    return std::tuple(format.width, format.height, format.pixels.model, chroma.depth, chroma.dx, chroma.dy);
  };
  return traits(first) == traits(second);
}

Job::Needs StatisticsJob::plan(bool has_device) {
  check_fit(request);
  Arena arena(sizeof task_);
  results_offset_ = arena.take(sizeof results_, kTableAlignment);
  task_ = {picture_.plan(request.frame, has_device, arena),
           reference_.plan(request.reference, has_device, arena), mask_.plan(request.mask, has_device, arena),
           statistics_strip_height(request.frame.format.width)};
  const uint64_t upload_bytes = arena.end();
  task_.partials = arena.take(sizeof(ComponentTallies) * task_.warps(), kTableAlignment);
  return {upload_bytes, arena.end()};
}

void StatisticsJob::write(uint8_t* to, uint8_t*) {
  picture_.write(request.frame, to, workspace.data(), task_.picture);
  reference_.write(request.reference, to, workspace.data(), task_.reference);
  mask_.write(request.mask, to, workspace.data(), task_.mask);
  task_.results = reinterpret_cast<ComponentTallies*>(to + results_offset_);
  std::memcpy(to, &task_, sizeof task_);
}

void StatisticsJob::run_on_host() {
  tally_on_host(Workspace(workspace.data()));
  std::copy_n(task_.results, task_.picture.count, results_.begin());
}

void StatisticsJob::launch(const Launch& launch) {
  launch_statistics(launch.batch(),
                    launch.gather<StatisticsJob>([](const StatisticsJob& job) { return &job.task_; }),
                    launch.stream);
}

// The kernel has written the results to the staging memory.
bool StatisticsJob::download(DeviceQueue&) {
  std::copy_n(task_.results, task_.picture.count, results_.begin());
  counters.bytes_from_device += task_.picture.count * sizeof(ComponentTallies);
  return false;
}

}  // namespace j2kcuda
