#include "jobs/comparison/comparison_job.h"

#include <algorithm>
#include <cmath>

#include "runtime/error.h"
#include "runtime/trace.h"

namespace j2kcuda {
namespace {

constexpr uint64_t kSideAlignment = 256;

template <class Sample>
void gather_samples(const ComparedPicture::HostPlane& plane, size_t samples, uint8_t* to) {
  const auto* from = reinterpret_cast<const Sample*>(plane.data);
  if (plane.step == 1) {
    std::copy_n(from, samples, reinterpret_cast<Sample*>(to));
    return;
  }
  for (size_t i = 0; i < samples; ++i) reinterpret_cast<Sample*>(to)[i] = from[i * plane.step];
}

}  // namespace

Job::Needs ComparisonJob::plan(bool has_device) {
  const std::vector<ComparedShape>& shapes = request[0].shapes;
  if (shapes.empty() || shapes != request[1].shapes)
    fail(StatusCode::kInvalid, "the pictures differ in size, depth or number of components");
  has_device_ = has_device;
  planes_.clear();
  uint32_t chunks = 0;
  for (const ComparedShape& shape : shapes) {
    planes_.push_back({{}, static_cast<uint32_t>(shape.samples()), chunks});
    chunks += planes_.back().chunks();
  }
  task_ = {.sample_bytes = request[0].sample_bytes()};
  Arena arena(sizeof task_);
  arena.place(task_.planes, planes_.size());
  errors_offset_ = arena.take(planes_.size() * sizeof(SquaredError), kTableAlignment);
  Needs all{.upload_bytes = arena.end(), .pictures = sides_.size()};
  arena.place(task_.chunk_sums, chunks);
  for (size_t index = 0; index < sides_.size(); ++index) plan_side(index, arena, all);
  all.workspace_bytes = arena.end();
  return all;
}

void ComparisonJob::plan_side(size_t index, Arena& arena, Needs& all) {
  Side& side = sides_[index];
  ComparedPicture& picture = request[index];
  side.is_coded = picture.rendering != nullptr;
  Needs decoding;
  if (side.is_coded) {
    side.decoder.request = {std::move(picture.header), picture.rendering, {{}, has_device_}};
    decoding = side.decoder.plan(has_device_);
  }
  side.offset = arena.take(decoding.workspace_bytes, kSideAlignment);
  for (ComparedPlane& plane : planes_)
    plane.offsets[index] = arena.take(uint64_t{plane.samples} * task_.sample_bytes, kSideAlignment);
  side.upload_bytes = side.is_coded ? decoding.upload_bytes : arena.end() - side.offset;
  all.fetched_bytes += side.upload_bytes;
  // The two are decoded one after the other.
  all.warps = std::max(all.warps, decoding.warps);
  all.spreadable_warps = std::max(all.spreadable_warps, decoding.spreadable_warps);
}

void ComparisonJob::write(uint8_t* to, uint8_t*) {
  const Workspace out(to);
  task_.errors = out.at<SquaredError>(errors_offset_);
  *out.at<ComparisonTask>(0) = task_;
  std::ranges::copy(planes_, out[task_.planes]);
  for (size_t index = 0; index < sides_.size(); ++index) write_side(index);
}

void ComparisonJob::write_side(size_t index) {
  Side& side = sides_[index];
  const ComparedPicture& picture = request[index];
  side.staged = owner->memory.pinned(kSideAlignment + (has_device_ ? side.upload_bytes : 0));
  uint8_t* const to = has_device_ ? side.staged.get() + kSideAlignment : workspace.data() + side.offset;
  if (!side.is_coded) {
    const auto gather = task_.sample_bytes == 1   ? gather_samples<uint8_t>
                        : task_.sample_bytes == 2 ? gather_samples<uint16_t>
                                                  : gather_samples<uint32_t>;
    for (size_t p = 0; p < planes_.size(); ++p)
      gather(picture.planes.at(p), planes_[p].samples, to + (planes_[p].offsets[index] - side.offset));
    return;
  }
  for (size_t p = 0; p < planes_.size(); ++p) {
    side.decoder.request.surface.planes.push_back(
        {workspace.data() + planes_[p].offsets[index], size_t{picture.shapes[p].width} * task_.sample_bytes});
  }
  side.decoder.owner = owner;
  side.decoder.helpers = helpers;
  side.decoder.workspace = workspace.subspan(side.offset);
  static_assert(kReportBytes <= kSideAlignment);
  side.decoder.write(to, side.staged.get());
}

void ComparisonJob::run_on_host() {
  for (Side& side : sides_) {
    if (side.is_coded) side.decoder.run_on_host();
  }
  compare_on_host(Workspace(workspace.data()));
  read_psnr();
}

void ComparisonJob::launch(const Launch& launch) {
  for (size_t index = 0; index < sides_.size(); ++index) {
    ForEachJob<Job*> decoders;
    launch.for_each<ComparisonJob>([&](ComparisonJob& job) {
      Side& side = job.sides_[index];
      launch.queue.copy(job.workspace.data() + side.offset, side.staged.get() + kSideAlignment,
                        side.upload_bytes);
      if (side.is_coded) decoders.values[decoders.count++] = &side.decoder;
    });
    if (decoders.count > 0) decoders.values[0]->launch({decoders, launch.queue, launch.stream, launch.load});
  }
  const TraceRange range("compare");
  launch_comparisons(launch.batch(),
                     launch.gather<ComparisonJob>([](const ComparisonJob& job) { return &job.task_; }),
                     launch.stream);
}

// The kernel has written the sums to the staging memory.
bool ComparisonJob::download(DeviceQueue& queue) {
  read_psnr();
  counters.bytes_from_device += planes_.size() * sizeof(SquaredError);
  bool has_queued = false;
  for (Side& side : sides_) has_queued |= side.is_coded && side.decoder.download(queue);
  return has_queued;
}

void ComparisonJob::read_psnr() {
  double error = 0;
  double samples = 0;
  for (size_t p = 0; p < planes_.size(); ++p) {
    error += task_.errors[p].value() / std::pow(std::exp2(request[0].shapes[p].depth) - 1, 2);
    samples += planes_[p].samples;
  }
  psnr_ = error == 0 ? INFINITY : 10 * std::log10(samples / error);
}

bool ComparisonJob::conclude() {
  for (Side& side : sides_) {
    side.staged.reset();
    if (!status.ok() || !side.is_coded) continue;
    side.decoder.conclude();
    counters.add(std::exchange(side.decoder.counters, {}));
  }
  return true;
}

ComparisonResult ComparisonJob::take_result() {
  return {Job::take_result(),
          {std::exchange(sides_[0].decoder.status, {}), std::exchange(sides_[1].decoder.status, {})},
          std::exchange(psnr_, 0)};
}

bool ComparisonJob::recycle() {
  request = {};
  bool is_worth_it = true;
  for (Side& side : sides_) {
    if (std::exchange(side.is_coded, false)) is_worth_it &= side.decoder.recycle();
  }
  return is_worth_it;
}

}  // namespace j2kcuda
