// Decodes a JPEG's sequential Huffman scan (T.81 F.2.2) on the device, into the coefficients that the inverse
// DCT reads. The reference for the host is libjpeg. The kernels give its coefficients, or refuse the scan.
#pragma once

#include "runtime/device.h"
#include "stages/huffman/huffman_tables.h"

namespace j2kcuda {

class HuffmanPlan {
 public:
  // The scan's file must outlive the plan.
  explicit HuffmanPlan(JpegScan scan);

  // The upload lies between the DctTables and this offset.
  [[nodiscard]] uint64_t upload_end() const { return upload_end_; }
  // Places the scratch memory at or after an offset, and returns where it ends.
  uint64_t place_scratch(uint64_t offset);

  // Writes the upload to pinned memory, and the steps into the DctTables that it starts with. Returns a word
  // in it, which the kernels set if the data is damaged or would take them too long. The coefficients are
  // then 0.
  [[nodiscard]] const uint32_t* write(Workspace upload) const;

  [[nodiscard]] uint32_t groups() const { return tables_.groups; }

 private:
  void place_slots();
  [[nodiscard]] uint32_t subsequences_in(size_t bytes) const;

  JpegScan scan_;
  HuffmanTables tables_{};
  uint32_t subsequence_bits_ = 0;
  uint64_t upload_end_ = 0;
};

// The frames of a launch, which may be none, and the warps that the largest of them need.
struct HuffmanBatch {
  void add(Workspace frame, const HuffmanPlan& plan, const DctTables& dct) {
    batch.frames[batch.count++] = frame;
    groups = larger(groups, plan.groups());
    tiles = larger(tiles, dct.tiles);
  }

  Batch batch{};
  uint32_t groups = 0;
  uint32_t tiles = 0;
};

void launch_huffman_decoding(const HuffmanBatch& scans, CudaStream stream);

}  // namespace j2kcuda
