// Pictures to arrays.
#pragma once

#include "arrays/decode_run.h"

namespace j2kcuda::arrays {

struct DecodedArray : Outcome {
  Memory memory;  // Null for a picture that has failed, or that went to the caller's array.
  ArrayView view;
  int depth = 0;  // Of its deepest band.
};

// `outputs` are the caller's arrays on the device, one for each picture. With none, arrays are made.
std::vector<DecodedArray> decode_arrays(DecodeRun run, int device, std::span<const ArrayView> outputs);

struct FileInfo {
  PictureInfo coded;
  PictureInfo declared;
  SampleType type;  // Of the array of the declared bands.
  uint32_t tile_width = 0;
  uint32_t tile_height = 0;
  bool is_ht = false;
  bool is_reversible = false;
  bool is_file = false;
  ColourModel model = ColourModel::kGrey;
};

// Needs no device and starts no thread. Throws Error.
FileInfo describe_file(const Origin& origin, uint64_t max_pixels);

}  // namespace j2kcuda::arrays
