// A frame that is encoded from planes of samples.
#pragma once

#include "engine/budget_keeper.h"
#include "engine/encode_stream.h"

namespace j2kcuda {

class EncodeJob : public Job {
 public:
  Needs plan(bool has_device) override;
  void write(uint8_t* to, uint8_t* report) override;
  void run_on_host() override;
  void launch(const Batch& batch, std::span<Job* const> jobs, uint32_t split, Queue& queue,
              CudaStream on) override;
  bool download(Queue& queue) override;
  bool conclude() override;
  [[nodiscard]] bool concludes_quickly() const override { return downloads_in_place_; }

  EncodeRequest request;
  std::vector<uint8_t> trailing_boxes;
  EncodeResult result;
  ResultMemory memory;

 private:
  std::vector<EncodePlan::InputPlane> stage_input(uint8_t* to) const;
  size_t make_room_for_result();
  void bring_back(Queue& queue, Bytes from, uint8_t* pinned) const;
  void download_coded(Queue& queue, size_t bytes);
  void download_records(Queue& queue);
  void assemble(const uint8_t* bodies, const FrameWriter::CopyBody& copy_body);

  BudgetKeeper keeper_;
  bool uploads_input_ = false;
  bool downloads_in_place_ = false;
  bool has_small_packets_ = false;
  EncodeTables* tables_ = nullptr;  // In the upload.
  EncodeReport report_{};
  std::shared_ptr<uint8_t> coded_;
};

}  // namespace j2kcuda
