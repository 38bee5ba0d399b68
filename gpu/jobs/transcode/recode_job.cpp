#include "jobs/transcode/recode_job.h"

#include <algorithm>

#include "formats/j2k/markers.h"
#include "formats/j2k/profiles.h"
#include "stages/blocks/encoding.h"

namespace j2kcuda {
namespace {

struct Report {
  EncodeReport encoder;
  uint32_t fault_flag;
};
static_assert(sizeof(Report) <= Job::kReportBytes);

}  // namespace

Job::Needs RecodeJob::plan(bool) {
  plan_.build(request.source, (request.form->layout->size.rsiz & kHtRsiz) != 0);
  return plan_.needs_of_both_coders();
}

void RecodeJob::write(uint8_t* to, uint8_t* report) {
  auto* const both = reinterpret_cast<Report*>(report);
  plan_.write(to, workspace.data(), &both->fault_flag, &both->encoder);
}

void RecodeJob::run_on_host() {
  const Workspace frame(workspace.data());
  decode_blocks_on_host(frame);
  plan_.read_faults(frame);
  encode_blocks_on_host(Workspace(workspace.data() + plan_.encoder_offset()));
  const Bytes coded = make_room_for_result();
  std::copy_n(coded.data(), coded.size(), coded_.get());
}

void RecodeJob::launch(const Launch& launch) {
  const uint32_t split = classic_split(launch.load);
  launch_block_decoders(launch.batch(),
                        launch.gather<RecodeJob>([](RecodeJob& job) { return &job.plan_.tables(); }), split,
                        launch.stream);
  launch_block_encoders(launch.batch_at<RecodeJob>([](RecodeJob& job) { return job.plan_.encoder_offset(); }),
                        launch.gather<RecodeJob>([](RecodeJob& job) { return &job.plan_.encoder(); }), split,
                        launch.stream);
}

// In one piece: profiles have hundreds of packets, and each copy over the bus has a fixed cost.
bool RecodeJob::download(DeviceQueue& queue) {
  const Bytes coded = make_room_for_result();
  queue.copy(coded_.get(), coded.data(), coded.size());
  counters.bytes_from_device += coded.size() + plan_.download_faults(queue, workspace.data());
  return true;
}

bool RecodeJob::conclude() {
  const std::shared_ptr<uint8_t> coded = std::move(coded_);
  if (status.ok()) assemble(coded.get());
  return true;
}

// Returns the records and the bodies, in the workspace.
Bytes RecodeJob::make_room_for_result() {
  const EncodeTables& tables = plan_.encoder();
  report_ = *tables.host_report;
  const Bytes coded = workspace.subspan(plan_.encoder_offset() + tables.records,
                                        tables.bodies - tables.records + report_.bytes);
  coded_ = owner->memory.pinned(coded.size());
  return coded;
}

void RecodeJob::assemble(const uint8_t* coded) {
  thread_local FrameWriter writer;
  check_no_overflow(report_);
  const Layout& layout = *request.source.layout;
  const CodedBlocks blocks = plan_.list_results(layout, coded);
  const auto write_as = [&](const RecodedForm& form) {
    writer.prepare(form.outline(), blocks);
    picture.size = writer.size();
    picture.bytes = owner->memory.ordinary(picture.size);
    writer.copy_to(picture.bytes.get());
    const ImageSize& size = form.layout->size;
    picture.description = {picture.description.format, form.wrapping->container, size.canvas,
                           form.wrapping->colour, size.rsiz & ~kHtRsiz};
    picture.loss = form.wrapping->loss;
  };
  write_as(*request.form);
  if (request.plain_form) {
    const FileBoxes boxes = read_boxes({picture.bytes.get(), picture.size});
    const std::vector<std::string> rules =
        broken_rules({boxes, scan_codestream(boxes.codestream), request.form->layout},
                     profile_of(layout.size.profile), request.frame_rate);
    if (!rules.empty()) {
      picture.add_note(concat("profile ",
                              kProfileNames.at(static_cast<size_t>(profile_of(layout.size.profile))),
                              " is not restored, since in it ", rules.front()));
      write_as(*request.plain_form);
    }
  }
  counters.blocks = plan_.tables().blocks.count;
  status = plan_.verdict(layout);
  if (status.ok() && !plan_.loss().empty()) status = {StatusCode::kDamaged, plan_.loss()};
}

}  // namespace j2kcuda
