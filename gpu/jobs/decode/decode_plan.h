// Everything that the stages need to decode one frame, laid out as its workspace.
#pragma once

#include <span>
#include <vector>

#include "jobs/decode/coded_plan.h"
#include "tables/surface.h"

namespace j2kcuda {

// The frame's bytes must stay valid until its result has been collected.
struct DecodeRequest {
  Header header;
  std::shared_ptr<const Rendering> rendering;
  Surface surface;
  bool is_pinned = false;  // The frame's bytes are, so the device can fetch them where they lie.
};

// Throws kBadArgument if some tile-component has fewer wavelet levels than are to be discarded.
void check_reduction(const Layout& layout, const Selection& selection);

// The part of the reference grid whose tiles hold any wanted sample.
Rect wanted_area(const Canvas& canvas, const Rendering& rendering);

// Reused from frame to frame, to keep its memory.
class DecodePlan : public CodedPlan {
 public:
  // An output plane that is made in the workspace and then copied to the host.
  struct StagedPlane {
    uint64_t offset;
    size_t pitch;
  };

  // Parses the frame's packets. With `stage_output` the surface is out of the stages' reach.
  void build(const DecodeRequest& request, bool stage_output);

  // Writes the start of the workspace to `to`, for a workspace that lies at `base`.
  void write(const DecodeRequest& request, uint8_t* to, uint8_t* base, uint32_t* fault_flag,
             WorkerPool* helpers = nullptr);

  [[nodiscard]] std::span<const StagedPlane> staged_output() const { return staged_output_; }
  // Where the tables of these steps lie, if it has them.
  [[nodiscard]] uint64_t conversion_offset() const { return conversion_offset_; }
  [[nodiscard]] uint64_t bands_offset() const { return bands_offset_; }

 private:
  static void place_planes(Arena& arena, std::span<const PlaneShape> shapes,
                           std::vector<StagedPlane>& planes);
  void lay_out(const BlockList& list, const Rendering& rendering, bool stage_output);
  void write_outputs(const DecodeRequest& request, Workspace to, uint8_t* base) const;

  std::vector<StagedPlane> intermediate_;
  std::vector<StagedPlane> staged_output_;
  uint64_t conversion_offset_ = 0;
  uint64_t conversion_scratch_ = 0;
  uint64_t bands_offset_ = 0;
};

}  // namespace j2kcuda
