// Files to one batch for a model: each is cropped, decoded as far as its crop needs, resized and normalised.
#pragma once

#include "arrays/crops.h"
#include "arrays/decode_run.h"
#include "stages/tensor/tensor_settings.h"

namespace j2kcuda::arrays {

struct LoadSettings {
  TensorSettings tensor;  // With a width and a height.
  CropRule crop;
  bool flips = false;   // Half of the items, from left to right.
  bool reduces = true;  // Leaves out the wavelet levels that an item is too small to need.
  int device = 0;
  int helper = 0;  // As for Station::for_arrays_on.
};

struct LoadedItem : Outcome {
  Rect crop;  // In the picture's full-size pixels.
  bool is_flipped = false;
};

struct LoadedBatch {
  std::vector<LoadedItem> items;  // One for each file.
  Memory memory;                  // Those that are sound, in order and with no gaps.
  size_t count = 0;
};

// A file's seed fixes its crop and its flip. The settings must have been checked. Throws if the device fails.
LoadedBatch load_batch(DecodeRun run, std::span<const uint64_t> seeds, const LoadSettings& settings);

}  // namespace j2kcuda::arrays
