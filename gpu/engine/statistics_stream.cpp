#include "engine/statistics_stream.h"

#include <cstring>
#include <utility>

#include "runtime/error.h"

namespace j2kcuda {
namespace {

std::string describe(const RawFormat& format) {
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
    fail(StatusCode::kBadArgument, "the mask is ", describe(mask), ", but the picture is ", describe(format));
  if (!request.reference.planes.empty() && !are_comparable(request.reference.format, format)) {
    fail(StatusCode::kBadArgument, "the reference is ", describe(request.reference.format),
         ", but the picture is ", describe(format));
  }
}

class StatisticsJob final : public Job {
 public:
  Needs plan(bool has_device) override {
    check_fit(request);
    Arena arena(sizeof task_);
    results_offset_ = arena.take(sizeof results, kTableAlignment);
    task_ = {picture_.plan(request.frame, has_device, arena),
             reference_.plan(request.reference, has_device, arena),
             mask_.plan(request.mask, has_device, arena),
             statistics_strip_height(request.frame.format.width)};
    const uint64_t upload_bytes = arena.end();
    task_.partials = arena.take(sizeof(ComponentTallies) * task_.warps(), kTableAlignment);
    return {upload_bytes, arena.end()};
  }

  void write(uint8_t* to, uint8_t*) override {
    picture_.write(request.frame, to, workspace.data(), task_.picture);
    reference_.write(request.reference, to, workspace.data(), task_.reference);
    mask_.write(request.mask, to, workspace.data(), task_.mask);
    task_.results = reinterpret_cast<ComponentTallies*>(to + results_offset_);
    std::memcpy(to, &task_, sizeof task_);
  }

  void run_on_host() override {
    tally_on_host(Workspace(workspace.data()));
    keep_results();
  }

  void launch(const Batch& batch, std::span<Job* const> jobs, uint32_t, Queue&, CudaStream on) override {
    launch_statistics(batch, gather<const StatisticsJob>(jobs, [](const auto& job) { return &job.task_; }),
                      on);
  }

  // The kernel has written the results to the staging memory.
  bool download(Queue&) override {
    keep_results();
    statistics.bytes_from_device += task_.picture.count * sizeof(ComponentTallies);
    return false;
  }

  bool conclude() override { return true; }
  [[nodiscard]] bool concludes_quickly() const override { return true; }

  StatisticsRequest request;
  std::array<ComponentTallies, kMaxChannels> results;

 private:
  void keep_results() { std::copy_n(task_.results, task_.picture.count, results.begin()); }

  StatisticsTask task_{};
  RawInput picture_;
  RawInput reference_;
  RawInput mask_;
  uint64_t results_offset_ = 0;
};

}  // namespace

bool are_comparable(const RawFormat& first, const RawFormat& second) {
  const auto traits = [](const RawFormat& format) {
    const SamplePlace& chroma = format.place(format.colours() - 1);
    return std::tuple(format.width, format.height, format.pixels.model, chroma.depth, chroma.dx, chroma.dy);
  };
  return traits(first) == traits(second);
}

void StatisticsStream::submit(std::span<StatisticsRequest> requests, std::optional<CudaStream> stream) {
  start_all<StatisticsJob>(requests, stream);
}

StatisticsResult StatisticsStream::collect() {
  std::unique_ptr<Job> job = take_oldest();
  StatisticsResult result{std::move(job->status),
                          std::exchange(static_cast<StatisticsJob&>(*job).results, {})};
  keep_spare(std::move(job));
  return result;
}

}  // namespace j2kcuda
