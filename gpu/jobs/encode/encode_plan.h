// Everything about encoding that frames of one format and one set of settings share.
#pragma once

#include <span>
#include <vector>

#include "formats/j2k/frame_writer.h"
#include "jobs/encode/encode_choices.h"
#include "jobs/encode/input_preparation.h"
#include "stages/image/rendering.h"

namespace j2kcuda {

class EncodePlan {
 public:
  // Throws if the input or the settings cannot be coded, or break the profile, and says what to change.
  EncodePlan(const InputFormat& input, const EncodeSettings& settings, uint64_t max_pixels);

  [[nodiscard]] bool serves(const InputFormat& input, const EncodeSettings& settings) const {
    return input == input_ && settings == settings_;
  }

  // Writes the first tables_bytes() of a workspace that lies at `base`. On the CPU backend that is `to`.
  EncodeTables& write(const Surface& input, uint8_t* to, uint8_t* base) const;

  [[nodiscard]] const CodestreamForm& form() const { return form_; }
  [[nodiscard]] const InputPreparation& preparation() const { return preparation_; }
  [[nodiscard]] const ByteCaps& caps() const { return choices_.caps; }
  [[nodiscard]] const EncodeTables& tables() const {
    return *reinterpret_cast<const EncodeTables*>(upload_.data());
  }
  [[nodiscard]] const std::vector<PlaneShape>& input_shapes() const { return input_shapes_; }
  [[nodiscard]] size_t tables_bytes() const { return tables_bytes_; }

  [[nodiscard]] uint64_t workspace_bytes(bool has_device) const {
    return has_device ? device_workspace_bytes_ : host_workspace_bytes_;
  }
  // Where input from the host is uploaded to.
  [[nodiscard]] uint64_t input_offset() const { return input_offset_; }

 private:
  void check_profile_and_caps(Budgets& budgets) const;
  void lay_out(EncodeTables tables);

  InputFormat input_;
  EncodeSettings settings_;
  EncodeChoices choices_;
  CodestreamForm form_;
  InputPreparation preparation_;
  std::vector<PlaneShape> input_shapes_;
  std::vector<uint8_t> upload_;
  size_t tables_bytes_ = 0;
  uint64_t input_offset_ = 0;
  uint64_t device_workspace_bytes_ = 0;
  uint64_t host_workspace_bytes_ = 0;
  // The host codes one block at a time, so its slots may never lie over the coefficients.
  uint64_t host_slots_ = 0;
};

}  // namespace j2kcuda
