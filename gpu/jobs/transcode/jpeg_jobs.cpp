#include "jobs/transcode/jpeg_jobs.h"

#include <cstring>

#include "runtime/trace.h"
#include "stages/image/colour/icc.h"
#include "stages/transform/dct.h"

namespace j2kcuda {
namespace {

constexpr uint64_t kStepAlignment = 256;

std::vector<Surface::Plane> sample_planes(const DctTables& dct, uint8_t* workspace) {
  std::vector<Surface::Plane> planes;
  for (const DctPlane& plane : std::span(dct.planes, dct.components))
    planes.push_back({workspace + plane.samples, plane.pitch});
  return planes;
}

}  // namespace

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

FromJpegJob::FromJpegJob(Bytes file, const JpegShape& shape, EncodeRequest encoding)
    : file_(file), shape_(shape) {
  encoder_.request = std::move(encoding);
}

Job::Needs FromJpegJob::plan(bool has_device) {
  if (std::optional<JpegScan> scan = has_device ? find_sequential_scan(file_) : std::nullopt)
    huffman_.emplace(std::move(*scan));
  return lay_out(has_device);
}

// The upload is the DCT's tables, the scan or else its coefficients, and the start of the encoder's part.
// What only the device writes comes behind that part.
Job::Needs FromJpegJob::lay_out(bool has_device) {
  dct_ = plan_dct(shape_);
  encoder_offset_ = round_up(huffman_ ? huffman_->upload_end() : dct_.coefficients_end, kStepAlignment);
  encoder_.request.surface.on_device = has_device;
  Needs all = encoder_.plan(has_device);
  all.upload_bytes += encoder_offset_;
  const uint64_t encoder_end = encoder_offset_ + all.workspace_bytes;
  if (huffman_) dct_ = plan_dct(shape_, huffman_->place_scratch(encoder_end));
  all.workspace_bytes = place_dct_samples(dct_, encoder_end);
  return all;
}

void FromJpegJob::write(uint8_t* to, uint8_t* report) {
  dct_tables(Workspace(to)) = dct_;
  if (huffman_) {
    is_refused_ = huffman_->write(Workspace(to));
  } else {
    damage_ = read_jpeg_coefficients(file_, Workspace(to));
  }
  encoder_.request.surface.planes = sample_planes(dct_, workspace.data());
  write_step(encoder_, encoder_offset_, to, report);
}

void FromJpegJob::run_on_host() {
  inverse_dct_on_host(Workspace(workspace.data()));
  encoder_.run_on_host();
}

void FromJpegJob::launch(const Launch& launch) {
  HuffmanBatch scans;
  launch.for_each<FromJpegJob>([&](FromJpegJob& job) {
    if (job.huffman_) scans.add(Workspace(job.workspace.data()), *job.huffman_, job.dct_);
  });
  traced("decode Huffman", [&] { launch_huffman_decoding(scans, launch.stream); });
  launch_inverse_dct(launch.batch(),
                     launch.gather<FromJpegJob>([](FromJpegJob& job) { return job.dct_.tiles; }),
                     launch.stream);
  launch.launch_step(&FromJpegJob::encoder_);
}

bool FromJpegJob::download(DeviceQueue& queue) {
  needs_libjpeg_ = huffman_ && *is_refused_ != 0;
  return !needs_libjpeg_ && encoder_.download(queue);
}

bool FromJpegJob::conclude() {
  if (std::exchange(needs_libjpeg_, false) && status.ok()) {
    huffman_.reset();
    needs = lay_out(true);
    return false;
  }
  if (!conclude_step(encoder_)) return false;
  static_cast<CodedBytes&>(picture) = std::move(encoder_.result);
  if (status.ok() && !damage_.empty()) status = {StatusCode::kDamaged, damage_};
  return true;
}

FromJpegPixelsJob::FromJpegPixelsJob(Bytes file, std::vector<uint8_t> profile, EncodeRequest encoding)
    : file_(file), profile_(std::move(profile)) {
  encoder_.request = std::move(encoding);
}

Job::Needs FromJpegPixelsJob::plan(bool has_device) {
  pixels_ = decode_jpeg_pixels(file_, &damage_);
  std::vector<std::span<uint8_t>> planes;
  for (JpegPlane& plane : pixels_) {
    planes.emplace_back(plane.samples);
    encoder_.request.surface.planes.push_back({plane.samples.data(), static_cast<size_t>(plane.width)});
  }
  if (!profile_.empty()) convert_to_srgb(profile_, planes);
  return encoder_.plan(has_device);
}

bool FromJpegPixelsJob::conclude() {
  if (!conclude_step(encoder_)) return false;
  static_cast<CodedBytes&>(picture) = std::move(encoder_.result);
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
  const std::vector<PlaneShape>& planes = decoder.request.rendering->planes;
  shape_ = {static_cast<int>(planes[0].row_bytes), static_cast<int>(planes[0].rows)};
  if (planes.size() > 1) {
    shape_.model = ColourModel::kYcbcr;
    shape_.sampling[0] = {2, 2};
  }
  dct_ = plan_dct(shape_);
  const std::array<QuantisationSteps, 2> steps = jpeg_steps(quality);
  for (int c = 0; c < shape_.components(); ++c) dct_.planes[c].set_steps(steps[std::min(c, 1)]);
  decoder.request.surface.on_device = has_device;
  Needs all = decoder.plan(has_device);
  dct_offset_ = round_up(all.workspace_bytes, kStepAlignment);
  all.workspace_bytes = dct_offset_ + place_dct_samples(dct_, 0);
  return all;
}

void ToJpegJob::write(uint8_t* to, uint8_t* report) {
  decoder.request.surface.planes = sample_planes(dct_, &workspace[dct_offset_]);
  write_step(decoder, 0, to, report);
  staged_ = owner->memory.pinned(dct_.coefficients_end);
  dct_tables(Workspace(staged_.get())) = dct_;
}

void ToJpegJob::run_on_host() {
  decoder.run_on_host();
  const Workspace frame(workspace.data() + dct_offset_);
  dct_tables(frame) = dct_;
  forward_dct_on_host(frame);
  std::memcpy(staged_.get(), frame.at<uint8_t>(0), dct_.coefficients_end);
}

void ToJpegJob::launch(const Launch& launch) {
  launch.for_each<ToJpegJob>([&](ToJpegJob& job) {
    launch.queue.copy(&job.workspace[job.dct_offset_], job.staged_.get(), sizeof(DctTables));
    job.counters.bytes_to_device += sizeof(DctTables);
  });
  launch.launch_step(&ToJpegJob::decoder);
  launch_forward_dct(launch.batch_at<ToJpegJob>([](ToJpegJob& job) { return job.dct_offset_; }),
                     launch.gather<ToJpegJob>([](ToJpegJob& job) { return job.dct_.tiles; }), launch.stream);
  launch.for_each<ToJpegJob>([&](ToJpegJob& job) {
    const uint64_t first = job.dct_.planes[0].coefficients;
    const uint64_t bytes = job.dct_.coefficients_end - first;
    launch.queue.copy(job.staged_.get() + first, &job.workspace[job.dct_offset_ + first], bytes);
    job.counters.bytes_from_device += bytes;
  });
}

bool ToJpegJob::conclude() {
  const std::shared_ptr<uint8_t> staged = std::move(staged_);
  conclude_step(decoder);
  if (!status.has_picture()) return true;
  const Bytes file = write_jpeg(shape_, quality, Workspace(staged.get()), exif);
  picture.size = file.size();
  picture.bytes = owner->memory.ordinary(file.size());
  std::memcpy(picture.bytes.get(), file.data(), file.size());
  return true;
}

}  // namespace j2kcuda
