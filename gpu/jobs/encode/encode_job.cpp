#include "jobs/encode/encode_job.h"

#include <cstring>

#include "jobs/conversion_launch.h"
#include "jobs/surface_upload.h"
#include "runtime/trace.h"
#include "stages/blocks/decoding.h"
#include "stages/blocks/encoding.h"
#include "stages/image/v210.h"
#include "stages/transform/analysis.h"

namespace j2kcuda {
namespace {

constexpr size_t kBlocksForADownload = 32;
constexpr size_t kMostDownloads = 64;

}  // namespace

Job::Needs EncodeJob::plan(bool has_device) {
  const EncodePlan& shared = *request.plan;
  controller_ = RateController(shared);
  // With few packets, each body can be downloaded straight to its place, and the host copies none.
  const Layout& layout = shared.form().layout;
  downloads_in_place_ = has_device && layout.layers == 1 && layout.packets.size() <= kMostDownloads;
  has_small_packets_ = layout.blocks < kBlocksForADownload * layout.packets.size();
  uploads_input_ = needs_copy(request.surface, has_device);
  const size_t upload_bytes =
      uploads_input_ ? shared.input_offset() + upload_bytes_of(shared.input_shapes()) : shared.tables_bytes();
  const EncodeTables& tables = shared.tables();
  // Only these frames take longer to download than to code. The raw size stands in for the unknown coded one.
  const bool is_lossless_ht = tables.high_throughput && tables.reversible && !tables.weighs_rates;
  return {.upload_bytes = upload_bytes,
          .workspace_bytes = shared.workspace_bytes(has_device),
          .warps = tables.blocks.count / kWarpSize + 1,
          .spreadable_warps = tables.groups.count,
          .returned_bytes = is_lossless_ht ? upload_bytes_of(shared.input_shapes()) : 0,
          .has_long_kernel = !tables.high_throughput};
}

void EncodeJob::write(uint8_t* to, uint8_t* report) {
  const EncodePlan& shared = *request.plan;
  const uint64_t input = shared.input_offset();
  tables_ = &shared.write(
      uploads_input_ ? upload_surface(request.surface, shared.input_shapes(), to + input, &workspace[input])
                     : request.surface,
      to, workspace.data());
  tables_->budgets = controller_.budgets;
  tables_->host_report = reinterpret_cast<EncodeReport*>(report);
}

void EncodeJob::run_on_host() {
  const Workspace frame(workspace.data());
  unpack_on_host(frame);
  const InputPreparation& preparation = request.plan->preparation();
  if (preparation.bands()) copy_bands_on_host(Workspace(frame.at<uint8_t>(preparation.bands_offset())));
  if (preparation.conversion())
    convert_on_host(Workspace(frame.at<uint8_t>(preparation.conversion_offset())));
  analyse_on_host(frame);
  encode_blocks_on_host(frame);
  const size_t bytes = make_room_for_result();
  std::memcpy(coded_.get(), workspace.data() + tables_->records, bytes);
}

void EncodeJob::launch(const Launch& launch) {
  const Batch batch = launch.batch();
  const auto tables =
      launch.gather<EncodeJob>([](EncodeJob& job) -> const EncodeTables* { return job.tables_; });
  traced("unpack v210", [&] { launch_unpacking(batch, tables, launch.stream); });
  copy_bands_of_batch<EncodeJob>(launch, [](EncodeJob& job) {
    const InputPreparation& preparation = job.request.plan->preparation();
    return PlacedBands{preparation.bands(), preparation.bands_offset()};
  });
  convert_batch<EncodeJob>(launch, [](EncodeJob& job) {
    const InputPreparation& preparation = job.request.plan->preparation();
    return PlacedConversion{preparation.conversion(), preparation.conversion_offset()};
  });
  traced("forward wavelet", [&] { launch_analysis(batch, tables, launch.stream); });
  traced("encode blocks",
         [&] { launch_block_encoders(batch, tables, classic_split(launch.load), launch.stream); });
  launch.for_each<EncodeJob>([&](EncodeJob& job) { job.download_records(launch.queue); });
}

bool EncodeJob::download(DeviceQueue& queue) {
  if (!downloads_in_place_) {
    download_coded(queue, make_room_for_result());
    return true;
  }
  report_ = *tables_->host_report;
  counters.bytes_from_device += report_.bytes;
  assemble(workspace.data() + tables_->bodies, [&](Bytes from, uint8_t* to) { bring_back(queue, from, to); });
  return true;
}

bool EncodeJob::conclude() {
  if (status.ok() && !downloads_in_place_) {
    const EncodeTables& tables = request.plan->tables();
    status = guarded([&] { assemble(coded_.get() + (tables.bodies - tables.records), nullptr); });
  }
  coded_.reset();
  return !status.ok() || result.bytes != nullptr;
}

// For the records and the bodies; returns their size.
size_t EncodeJob::make_room_for_result() {
  report_ = *tables_->host_report;
  const size_t bytes = tables_->bodies - tables_->records + report_.bytes;
  coded_ = owner->memory.pinned(bytes);
  return bytes;
}

// The copy engine is the quicker for large frames, whose kernels fill the device.
void EncodeJob::bring_back(DeviceQueue& queue, Bytes from, uint8_t* pinned) const {
  has_small_packets_ ? queue.download(pinned, from.data(), from.size())
                     : queue.copy(pinned, from.data(), from.size());
}

void EncodeJob::download_coded(DeviceQueue& queue, size_t bytes) {
  bring_back(queue, {workspace.data() + tables_->records, bytes}, coded_.get());
  counters.bytes_from_device += bytes;
}

void EncodeJob::download_records(DeviceQueue& queue) {
  if (!downloads_in_place_) return;
  coded_ = owner->memory.pinned(tables_->bodies - tables_->records);
  download_coded(queue, tables_->bodies - tables_->records);
}

// Sets the result, unless the frame must run again.
void EncodeJob::assemble(const uint8_t* bodies, const FrameWriter::CopyBody& copy_body) {
  thread_local FrameWriter writer;
  if (report_.misfit != 0) {
    const Component& first = request.plan->form().parameters.canvas.components.front();
    const int least = first.is_signed ? -(1 << (first.depth - 1)) : 0;
    fail(StatusCode::kBadArgument, "a sample lies outside ", least, " to ", least + (1 << first.depth) - 1,
         ", the range of ", first.depth, first.is_signed ? " signed" : "", " bits");
  }
  check_no_overflow(report_);
  FrameOutline outline = request.plan->form().outline();
  outline.trailing_boxes = request.trailing_boxes;
  writer.prepare(outline, {reinterpret_cast<const BlockRecord*>(coded_.get()), bodies});
  if (!controller_.accepts(writer, report_)) return;
  result.size = writer.size();
  // Moving the bodies is quicker than filling other memory.
  if (uint8_t* place = downloads_in_place_ ? nullptr : writer.place_within(coded_.get())) {
    result.bytes = {coded_, place};
  } else {
    result.bytes =
        downloads_in_place_ ? owner->memory.pinned(result.size) : owner->memory.ordinary(result.size);
  }
  writer.copy_to(result.bytes.get(), copy_body);
  counters.blocks = request.plan->tables().blocks.count;
}

}  // namespace j2kcuda
