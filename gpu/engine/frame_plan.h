// Everything that the stages need to decode one frame, laid out as its workspace.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "blocks/blocks.h"
#include "engine/block_plan.h"
#include "engine/plane_plan.h"
#include "engine/request.h"

namespace j2kcuda {

// Throws kBadArgument if some tile-component has fewer wavelet levels than are to be discarded.
void check_reduction(const Layout& layout, const Selection& selection);

// Reused from frame to frame, to keep its memory.
class FramePlan {
 public:
  // An output plane that is made in the workspace and then copied to the host.
  struct StagedPlane {
    uint64_t offset;
    size_t pitch;
  };

  // Parses the frame's packets. With `stage_output` the surface is out of the stages' reach.
  void build(const DecodeRequest& request, bool stage_output);

  // Writes the first upload_bytes() of the workspace to `to`, for a workspace that lies at `base`.
  void write(const DecodeRequest& request, uint8_t* to, uint8_t* base, uint32_t* fault_flag) const;

  // Names the frame's damage, from the parser and from the blocks' statuses, which may be left empty
  // if none has a fault.
  [[nodiscard]] Status verdict(const Layout& layout, std::span<const BlockStatus> statuses) const;

  [[nodiscard]] const FrameTables& tables() const { return tables_; }
  [[nodiscard]] size_t upload_bytes() const { return upload_bytes_; }
  [[nodiscard]] size_t workspace_bytes() const { return workspace_bytes_; }
  [[nodiscard]] std::span<const StagedPlane> staged_output() const { return staged_output_; }

 private:
  void lay_out(const Rendering& rendering, bool stage_output);
  void write_outputs(const DecodeRequest& request, Workspace to, uint8_t* base) const;

  PlanePlan planes_;
  BlockPlan blocks_;
  std::vector<BlockTask> sorted_blocks_;
  BlockGroups groups_;
  std::vector<StagedPlane> intermediate_;
  std::vector<StagedPlane> staged_output_;
  FrameTables tables_{};
  uint64_t conversion_tables_ = 0;
  size_t upload_bytes_ = 0;
  size_t workspace_bytes_ = 0;
};

}  // namespace j2kcuda
