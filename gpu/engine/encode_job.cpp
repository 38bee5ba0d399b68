#include "engine/encode_job.h"

#include <cstring>

#include "blocks/encoding.h"
#include "engine/conversion_launch.h"
#include "image/v210.h"
#include "runtime/host_copy.h"
#include "runtime/trace.h"
#include "transform/analysis.h"

namespace j2kcuda {
namespace {

constexpr size_t kBlocksForADownload = 32;
constexpr size_t kMostDownloads = 64;

}  // namespace

Job::Needs EncodeJob::plan(bool has_device) {
  if (request.on_device && !has_device)
    fail(StatusCode::kBadArgument, "the CPU backend cannot read device memory");
  const EncodePlan& shared = *request.plan;
  keeper_ = BudgetKeeper(shared);
  // With few packets, each body can be downloaded straight to its place, and the host copies none.
  const Layout& layout = shared.form().layout;
  downloads_in_place_ = has_device && layout.layers == 1 && layout.packets.size() <= kMostDownloads;
  has_small_packets_ = layout.blocks < kBlocksForADownload * layout.packets.size();
  uploads_input_ = has_device && !request.on_device;
  size_t upload_bytes = uploads_input_ ? shared.input_offset() : shared.tables_bytes();
  for (const PlaneShape& shape : shared.input_shapes())
    upload_bytes +=
        uploads_input_ ? round_up(shape.row_bytes, EncodePlan::kInputPitchAlignment) * shape.rows : 0;
  const EncodeTables& tables = shared.tables();
  return {upload_bytes, shared.workspace_bytes(), tables.blocks.count / kWarpSize + 1, tables.groups.count};
}

void EncodeJob::write(uint8_t* to, uint8_t* report) {
  tables_ = &request.plan->write(uploads_input_ ? stage_input(to) : request.planes, to, workspace.data());
  tables_->budgets = keeper_.budgets;
  tables_->host_report = reinterpret_cast<EncodeReport*>(report);
}

void EncodeJob::run_on_host() {
  const Workspace frame(workspace.data());
  unpack_on_host(frame);
  if (const InputPreparation& preparation = request.plan->preparation(); preparation.conversion())
    convert_on_host(Workspace(frame.at<uint8_t>(preparation.conversion_offset())));
  analyse_on_host(frame);
  encode_blocks_on_host(frame);
  const size_t bytes = make_room_for_result();
  std::memcpy(coded_.get(), workspace.data() + tables_->records, bytes);
}

void EncodeJob::launch(const Batch& batch, std::span<Job* const> jobs, uint32_t split, Queue& queue,
                       CudaStream on) {
  const auto tables =
      gather<EncodeJob>(jobs, [](EncodeJob& job) -> const EncodeTables* { return job.tables_; });
  traced("unpack v210", [&] { launch_unpacking(batch, tables, on); });
  convert_batch<EncodeJob>(batch, jobs, on, [](EncodeJob& job) {
    const InputPreparation& preparation = job.request.plan->preparation();
    return PlacedConversion{preparation.conversion(), preparation.conversion_offset()};
  });
  traced("forward wavelet", [&] { launch_analysis(batch, tables, on); });
  traced("encode blocks", [&] { launch_block_encoders(batch, tables, split, on); });
  for (Job* job : jobs) static_cast<EncodeJob*>(job)->download_records(queue);
}

bool EncodeJob::download(Queue& queue) {
  if (!downloads_in_place_) {
    download_coded(queue, make_room_for_result());
    return true;
  }
  report_ = *tables_->host_report;
  statistics.bytes_from_device += report_.bytes;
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

// Returns where the planes will be on the device.
std::vector<EncodePlan::InputPlane> EncodeJob::stage_input(uint8_t* to) const {
  std::vector<EncodePlan::InputPlane> planes;
  size_t offset = request.plan->input_offset();
  for (const auto [row_bytes, rows] : request.plan->input_shapes()) {
    const EncodePlan::InputPlane& from = request.planes[planes.size()];
    const size_t pitch = round_up(row_bytes, EncodePlan::kInputPitchAlignment);
    planes.push_back({workspace.data() + offset, pitch});
    for (size_t y = 0; y < rows; ++y, offset += pitch)
      copy_for_device({from.data + y * from.pitch, row_bytes}, to + offset);
  }
  finish_copies_for_device();
  return planes;
}

// For the records and the bodies; returns their size.
size_t EncodeJob::make_room_for_result() {
  report_ = *tables_->host_report;
  const size_t bytes = tables_->bodies - tables_->records + report_.bytes;
  coded_ = memory.pinned(bytes);
  return bytes;
}

// The copy engine is the quicker for large frames, whose kernels fill the device.
void EncodeJob::bring_back(Queue& queue, Bytes from, uint8_t* pinned) const {
  has_small_packets_ ? queue.download(pinned, from.data(), from.size())
                     : queue.copy(pinned, from.data(), from.size());
}

void EncodeJob::download_coded(Queue& queue, size_t bytes) {
  bring_back(queue, {workspace.data() + tables_->records, bytes}, coded_.get());
  statistics.bytes_from_device += bytes;
}

void EncodeJob::download_records(Queue& queue) {
  if (!downloads_in_place_) return;
  coded_ = memory.pinned(tables_->bodies - tables_->records);
  download_coded(queue, tables_->bodies - tables_->records);
}

// Sets the result, unless the frame must run again.
void EncodeJob::assemble(const uint8_t* bodies, const FrameWriter::CopyBody& copy_body) {
  thread_local FrameWriter writer;
  check_no_overflow(report_);
  FrameOutline outline = request.plan->form().outline();
  outline.trailing_boxes = trailing_boxes;
  writer.prepare(outline, {reinterpret_cast<const BlockRecord*>(coded_.get()), bodies});
  if (!keeper_.accepts(writer, report_)) return;
  result.size = writer.size();
  // Moving the bodies is quicker than filling other memory.
  if (uint8_t* place = downloads_in_place_ ? nullptr : writer.place_within(coded_.get())) {
    result.bytes = {coded_, place};
  } else {
    result.bytes = downloads_in_place_ ? memory.pinned(result.size) : memory.ordinary(result.size);
  }
  writer.copy_to(result.bytes.get(), copy_body);
  statistics.blocks = request.plan->tables().blocks.count;
}

}  // namespace j2kcuda
