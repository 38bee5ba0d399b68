// The properties of cudatensorconvert.
#pragma once

#include <string>

#include "common/element/properties.h"
#include "stages/tensor/tensor_settings.h"

namespace j2kcuda::gst {

struct TensorProperties : CommonSettings {
  TensorSettings tensor;  // Its lists are empty until `resolved` reads them from the three below.
  std::string mean;
  std::string deviation;
  std::string offsets;
  uint32_t batch_size = 1;
  uint64_t batch_timeout = 0;
  bool keeps_frames = false;
  bool attaches_tensors = false;
  std::string tensor_id = "input";

  // Throws kBadArgument unless they make sense together.
  [[nodiscard]] TensorProperties resolved() const;

  static void add_properties(PropertyTable<TensorProperties>& table);
};

}  // namespace j2kcuda::gst
