// Lays out a frame whose blocks are decoded to quantised coefficients and coded again, each up to the
// pass at which it ended. The workspace starts as a decoder's does; an encoder's follows the coded bytes.
#pragma once

#include "formats/j2k/packets/packet_writer.h"
#include "jobs/decode/coded_plan.h"

namespace j2kcuda {

// Reused from frame to frame, to keep its memory.
class RecodePlan : public CodedPlan {
 public:
  void build(const Header& source, bool to_ht);

  // Writes the start of a workspace that lies at `base` to `to`.
  void write(uint8_t* to, uint8_t* base, uint32_t* fault_flag, EncodeReport* report);

  // Sorts what was downloaded, from the encoder's records on, as packets need it. The result is valid
  // until the thread's next call.
  CodedBlocks list_results(const Layout& layout, const uint8_t* download);

  [[nodiscard]] Job::Needs needs_of_both_coders() const;
  [[nodiscard]] uint64_t encoder_offset() const { return encoder_offset_; }
  [[nodiscard]] const EncodeTables& encoder() const { return encoder_; }
  // Names the first block that cannot be carried over exactly, if there is one.
  [[nodiscard]] const std::string& loss() const { return loss_; }

 private:
  struct Origin {
    uint32_t block;  // Its number in the layout.
    uint32_t band;
    int planes_left_out;  // The uncoded ones below its coefficients, which are shifted down by so many.
  };

  void add_block(const Layout& layout, const CodedBlock& coded, BlockTask& task);
  void lay_out(const BlockList& list);
  void note_loss(const Layout& layout, const Origin& origin, const std::string& what);

  EncodeTables encoder_{};
  uint64_t encoder_offset_ = 0;
  std::vector<uint8_t> bit_planes_;
  std::vector<EncodeBlock> encoded_;  // In the order of the source's packets, as the next two are.
  std::vector<BlockEnding> endings_;
  std::vector<Origin> origins_;
  std::vector<BlockGroup> encoder_groups_;
  std::string loss_;
};

}  // namespace j2kcuda
