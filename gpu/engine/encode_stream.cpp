#include "engine/encode_stream.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "blocks/encoding.h"
#include "image/preparation.h"
#include "runtime/error.h"
#include "runtime/host_copy.h"
#include "transform/analysis.h"

namespace j2kcuda {
namespace {

constexpr size_t kBlocksForADownload = 32;

// The stages only estimate packet headers and HT lengths. This holds a frame to its caps by what was
// really written, and says whether to run it again with other budgets.
class BudgetKeeper {
 public:
  BudgetKeeper() = default;
  explicit BudgetKeeper(const EncodePlan& plan) : budgets(plan.tables().budgets), caps_(plan.caps()) {}

  bool accepts(const FrameWriter& frame, const EncodeReport& report) {
    constexpr int kMostRaises = 3;
    bool fits = lower(budgets.frame, frame.size(), caps_.frame);
    for (int c = 0; c < kMaxEncodedComponents; ++c)
      fits &= lower(budgets.components[c], frame.component_sizes()[c], caps_.component);
    if (!fits) {
      ++overruns_;
      return false;
    }
    const uint64_t unused = caps_.frame - std::min<uint64_t>(frame.size(), caps_.frame);
    if (unused <= caps_.frame / 40 || overruns_ > 0) return true;
    // The survey took the picture for harder than it is.
    if (report.budget_binds == 0)
      return report.lowest_plane == 0 || !std::exchange(budgets.may_skip_planes, false);
    budgets.frame = static_cast<uint32_t>(
        std::min<uint64_t>(budgets.frame + (unused - caps_.frame / 200) *
                                               std::max<uint64_t>(budgets.frame, frame.size()) / frame.size(),
                           kNoBudget - 1));
    return raises_++ == kMostRaises;
  }

  Budgets budgets;

 private:
  // The margin grows, so that in the end no block is left, and the plan has seen to it that then all fits.
  [[nodiscard]] bool lower(uint32_t& budget, uint64_t size, uint64_t cap) const {
    if (cap == 0 || size <= cap) return true;
    if (budget == 0) fail(StatusCode::kBadArgument, "the headers alone pass the cap of ", cap, " bytes");
    budget -= static_cast<uint32_t>(std::min<uint64_t>(budget, size - cap + ((cap / 1000 + 1) << overruns_)));
    return false;
  }

  ByteCaps caps_;
  int overruns_ = 0;
  int raises_ = 0;
};

class EncodeJob final : public Job {
 public:
  Needs plan(bool has_device) override {
    if (request.on_device && !has_device)
      fail(StatusCode::kBadArgument, "the CPU backend cannot read device memory");
    const EncodePlan& shared = *request.plan;
    keeper_ = BudgetKeeper(shared);
    // With few packets, each body can be downloaded straight to its place, and the host copies none.
    const Layout& layout = shared.form().layout;
    downloads_in_place_ =
        has_device && layout.layers == 1 && layout.blocks >= kBlocksForADownload * layout.packets.size();
    uploads_input_ = has_device && !request.on_device;
    size_t upload_bytes = uploads_input_ ? shared.input_offset() : shared.tables_bytes();
    for (const PlaneShape& shape : shared.input_shapes())
      upload_bytes +=
          uploads_input_ ? round_up(shape.row_bytes, EncodePlan::kInputPitchAlignment) * shape.rows : 0;
    const EncodeTables& tables = shared.tables();
    return {upload_bytes, shared.workspace_bytes(), tables.blocks.count / kWarpSize + 1, tables.groups.count};
  }

  void write(uint8_t* to, uint8_t* report) override {
    tables_ = &request.plan->write(uploads_input_ ? stage_input(to) : request.planes, to, workspace.data());
    tables_->budgets = keeper_.budgets;
    tables_->host_report = reinterpret_cast<EncodeReport*>(report);
  }

  void run_on_host() override {
    const Workspace frame(workspace.data());
    prepare_on_host(frame);
    analyse_on_host(frame);
    encode_blocks_on_host(frame);
    const size_t bytes = make_room_for_result();
    std::memcpy(coded_.data(), workspace.data() + tables_->records, bytes);
  }

  void launch(const Batch& batch, std::span<Job* const> jobs, uint32_t split, Queue& queue,
              CudaStream on) override {
    std::array<const EncodeTables*, Batch::kMaxFrames> all{};
    std::ranges::transform(jobs, all.begin(), [](Job* job) { return static_cast<EncodeJob*>(job)->tables_; });
    const std::span tables(all.data(), jobs.size());
    launch_preparation(batch, tables, on);
    launch_analysis(batch, tables, on);
    launch_block_encoders(batch, tables, split, on);
    for (Job* job : jobs) static_cast<EncodeJob*>(job)->download_records(queue);
  }

  bool download(Queue& queue) override {
    if (!downloads_in_place_) {
      download_coded(queue, make_room_for_result());
      return true;
    }
    report_ = *tables_->host_report;
    statistics.bytes_from_device += report_.bytes;
    assemble(workspace.data() + tables_->bodies, pinned,
             [&](Bytes from, uint8_t* to) { queue.copy(to, from.data(), from.size()); });
    return true;
  }

  bool conclude() override {
    const EncodeTables& tables = request.plan->tables();
    if (status.ok() && !downloads_in_place_)
      status = guarded(
          [&] { assemble(coded_.data() + (tables.bodies - tables.records), ordinary, copy_for_host); });
    pinned->give_back(std::exchange(coded_, {}));
    return !status.ok() || result.bytes != nullptr;
  }
  [[nodiscard]] bool concludes_quickly() const override { return downloads_in_place_; }

  EncodeRequest request;
  EncodeResult result;
  std::shared_ptr<MemoryPool> pinned;
  std::shared_ptr<MemoryPool> ordinary;

 private:
  // Returns where the planes will be on the device.
  std::vector<EncodePlan::InputPlane> stage_input(uint8_t* to) const {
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

  static MemoryPool::Block take(MemoryPool& pool, size_t bytes) {
    const MemoryPool::Block block = pool.take(bytes);
    if (block.empty()) fail(StatusCode::kOutOfMemory, "out of host memory for the coded frame");
    return block;
  }

  // For the records and the bodies; returns their size.
  size_t make_room_for_result() {
    report_ = *tables_->host_report;
    const size_t bytes = tables_->bodies - tables_->records + report_.bytes;
    coded_ = take(*pinned, bytes);
    return bytes;
  }

  void download_coded(Queue& queue, size_t bytes) {
    queue.copy(coded_.data(), workspace.data() + tables_->records, bytes);
    statistics.bytes_from_device += bytes;
  }

  void download_records(Queue& queue) {
    if (!downloads_in_place_) return;
    coded_ = take(*pinned, tables_->bodies - tables_->records);
    download_coded(queue, tables_->bodies - tables_->records);
  }

  // Sets the result, unless the frame must run again.
  void assemble(const uint8_t* bodies, const std::shared_ptr<MemoryPool>& pool,
                const FrameWriter::CopyBody& copy_body) {
    thread_local FrameWriter writer;
    if (report_.overflowed != 0)
      fail(StatusCode::kUnsupported,
           "a code-block grew far beyond the size of its samples; use coder=ht for this picture");
    writer.prepare(request.plan->form(), {reinterpret_cast<const BlockRecord*>(coded_.data()), bodies});
    if (!keeper_.accepts(writer, report_)) return;
    const MemoryPool::Block block = take(*pool, writer.size());
    result.bytes.reset(block.data(), [pool, block](uint8_t*) { pool->give_back(block); });
    result.size = writer.size();
    writer.copy_to(block.data(), copy_body);
    statistics.blocks = request.plan->tables().blocks.count;
  }

  BudgetKeeper keeper_;
  bool uploads_input_ = false;
  bool downloads_in_place_ = false;
  EncodeTables* tables_ = nullptr;  // In the upload.
  EncodeReport report_{};
  MemoryPool::Block coded_;
};

}  // namespace

void EncodeStream::submit(std::span<EncodeRequest> requests, std::optional<CudaStream> stream) {
  announce(requests.size(), stream);
  for (EncodeRequest& request : requests) {
    auto job = std::make_unique<EncodeJob>();
    job->request = std::move(request);
    job->pinned = pinned_;
    job->ordinary = ordinary_;
    start(std::move(job), stream);
  }
}

EncodeResult EncodeStream::collect() {
  const std::unique_ptr<Job> job = take_oldest();
  EncodeResult result = std::move(static_cast<EncodeJob&>(*job).result);
  result.status = std::move(job->status);
  result.encode_time = job->duration;
  return result;
}

}  // namespace j2kcuda
