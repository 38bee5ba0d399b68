#include "engine/jpeg_jobs.h"

#include <cstring>

#include "transform/dct.h"

namespace j2kcuda {

InputFormat input_format_of(const JpegShape& shape) {
  InputFormat format{shape.width, shape.height, {.model = shape.model, .signal = kJfifSignal}};
  format.siting = usual_siting(kJfifSignal);
  if (shape.model != ColourModel::kYcbcr) format.pixels.signal.matrix = Signal::kMatrixRgb;
  const JpegShape::Sampling most = shape.densest();
  for (int c = 0; c < shape.components(); ++c) {
    const auto [across, down] = shape.sampling[c];
    const SamplePlace place{.plane = c, .dx = most.across / across, .dy = most.down / down};
    if (place.dx * across != most.across || place.dy * down != most.down)
      fail(StatusCode::kUnsupported, "the JPEG's component ", c,
           " is subsampled by a fraction, which JPEG 2000 cannot express");
    if (shape.model == ColourModel::kRgb && place.dx * place.dy > 1)
      fail(StatusCode::kUnsupported, "the JPEG is RGB with subsampled components");
    format.pixels.colours.push_back(place);
  }
  return format;
}

FromJpegJob::FromJpegJob(Bytes file, const JpegShape& shape) : file_(file), dct_(plan_dct(shape)) {}

// The coefficients lie under the encoder's scratch memory, which is not in use until they are samples.
Job::Needs FromJpegJob::plan(bool has_device) {
  request.on_device = has_device;
  Needs all = EncodeJob::plan(has_device);
  all.upload_bytes = dct_offset() + dct_.coefficients_end;
  all.workspace_bytes = dct_offset() + place_dct_samples(dct_, all.workspace_bytes - dct_offset());
  return all;
}

void FromJpegJob::write(uint8_t* to, uint8_t* report) {
  request.planes.clear();
  for (const DctPlane& plane : std::span(dct_.planes, dct_.components))
    request.planes.push_back({workspace.data() + dct_offset() + plane.samples, plane.pitch});
  EncodeJob::write(to, report);
  const Workspace staged(to + dct_offset());
  dct_tables(staged) = dct_;
  damage_ = read_jpeg_coefficients(file_, staged);
}

void FromJpegJob::run_on_host() {
  inverse_dct_on_host(Workspace(workspace.data() + dct_offset()));
  EncodeJob::run_on_host();
}

void FromJpegJob::launch(const Batch& batch, std::span<Job* const> jobs, uint32_t split, Queue& queue,
                         CudaStream on) {
  launch_inverse_dct(
      parts_of(batch, gather<FromJpegJob>(jobs, [](FromJpegJob& job) { return job.dct_offset(); })),
      gather<FromJpegJob>(jobs, [](FromJpegJob& job) { return job.dct_.tiles; }), on);
  EncodeJob::launch(batch, jobs, split, queue, on);
}

bool FromJpegJob::conclude() {
  if (!EncodeJob::conclude()) return false;
  if (status.ok() && !damage_.empty()) status = {StatusCode::kDamaged, damage_};
  return true;
}

PixelFormat jpeg_pixel_format(bool is_grey) {
  if (is_grey) return interleaved_format(ColourModel::kGrey, false, 8);
  return {.model = ColourModel::kYcbcr,
          .signal = kJfifSignal,
          .colours = {{.plane = 0}, {.plane = 1, .dx = 2, .dy = 2}, {.plane = 2, .dx = 2, .dy = 2}}};
}

Job::Needs ToJpegJob::plan(bool has_device) {
  constexpr size_t kAlignment = 256;
  const std::vector<PlaneShape>& planes = request.rendering->planes;
  shape_ = {static_cast<int>(planes[0].row_bytes), static_cast<int>(planes[0].rows)};
  if (planes.size() > 1) {
    shape_.model = ColourModel::kYcbcr;
    shape_.sampling[0] = {2, 2};
  }
  dct_ = plan_dct(shape_);
  const std::array<QuantisationSteps, 2> steps = jpeg_steps(quality);
  for (int c = 0; c < shape_.components(); ++c) dct_.planes[c].set_steps(steps[std::min(c, 1)]);
  request.surface.on_device = has_device;
  Needs all = DecodeJob::plan(has_device);
  dct_offset_ = round_up(all.workspace_bytes, kAlignment);
  all.workspace_bytes = dct_offset_ + place_dct_samples(dct_, 0);
  return all;
}

void ToJpegJob::write(uint8_t* to, uint8_t* report) {
  for (const DctPlane& plane : std::span(dct_.planes, dct_.components))
    request.surface.planes.push_back({workspace.data() + dct_offset_ + plane.samples, plane.pitch});
  DecodeJob::write(to, report);
  staged_ = memory.pinned(dct_.coefficients_end);
  dct_tables(Workspace(staged_.get())) = dct_;
}

void ToJpegJob::run_on_host() {
  DecodeJob::run_on_host();
  const Workspace frame(workspace.data() + dct_offset_);
  dct_tables(frame) = dct_;
  forward_dct_on_host(frame);
  std::memcpy(staged_.get(), frame.at<uint8_t>(0), dct_.coefficients_end);
}

void ToJpegJob::launch(const Batch& batch, std::span<Job* const> jobs, uint32_t split, Queue& queue,
                       CudaStream on) {
  const Batch parts =
      parts_of(batch, gather<ToJpegJob>(jobs, [](ToJpegJob& job) { return job.dct_offset_; }));
  for (size_t i = 0; i < jobs.size(); ++i) {
    queue.copy(parts.frames[i].at<uint8_t>(0), static_cast<ToJpegJob*>(jobs[i])->staged_.get(),
               sizeof(DctTables));
    jobs[i]->statistics.bytes_to_device += sizeof(DctTables);
  }
  DecodeJob::launch(batch, jobs, split, queue, on);
  launch_forward_dct(parts, gather<ToJpegJob>(jobs, [](ToJpegJob& job) { return job.dct_.tiles; }), on);
  for (size_t i = 0; i < jobs.size(); ++i) {
    auto& job = *static_cast<ToJpegJob*>(jobs[i]);
    const uint64_t first = job.dct_.planes[0].coefficients;
    queue.copy(job.staged_.get() + first, parts.frames[i].at<uint8_t>(first),
               job.dct_.coefficients_end - first);
    job.statistics.bytes_from_device += job.dct_.coefficients_end - first;
  }
}

bool ToJpegJob::conclude() {
  const std::shared_ptr<uint8_t> staged = std::move(staged_);
  DecodeJob::conclude();
  if (!status.has_picture()) return true;
  const Bytes file = write_jpeg(shape_, quality, Workspace(staged.get()));
  result.size = file.size();
  result.bytes = memory.ordinary(file.size());
  std::memcpy(result.bytes.get(), file.data(), file.size());
  return true;
}

}  // namespace j2kcuda
