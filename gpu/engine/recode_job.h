// A frame that goes from one block coder to the other.
#pragma once

#include "codestream/recoded_form.h"
#include "engine/encode_stream.h"
#include "engine/recode_plan.h"

namespace j2kcuda {

// The source's bytes must stay valid until the job is done.
struct RecodeRequest {
  Header source;
  std::optional<RecodedForm> form;
  // If the form names a profile whose rules must be checked: the form to take where they are broken.
  std::optional<RecodedForm> plain_form;
  FrameRate frame_rate;
};

class RecodeJob final : public Job {
 public:
  Needs plan(bool has_device) override;
  void write(uint8_t* to, uint8_t* report) override;
  void run_on_host() override;
  void launch(const Batch& batch, std::span<Job* const> jobs, uint32_t split, Queue& queue,
              CudaStream on) override;
  bool download(Queue& queue) override;
  bool conclude() override;
  [[nodiscard]] bool concludes_quickly() const override { return false; }

  RecodeRequest request;
  ResultMemory memory;
  EncodeResult result;
  std::string broken_rule;  // Why the plain form was taken, if it was.

 private:
  Bytes make_room_for_result();
  void assemble(const uint8_t* coded);

  RecodePlan plan_;
  EncodeReport report_{};
  std::shared_ptr<uint8_t> coded_;
};

}  // namespace j2kcuda
