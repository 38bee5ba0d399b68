// The tables that convert pictures of one kind to one format. Frames share it.
#pragma once

#include <vector>

#include "stages/image/colour/colour_mapping.h"
#include "stages/image/conversion.h"
#include "stages/image/conversion_source.h"
#include "stages/image/scaling.h"

namespace j2kcuda {

class ConversionPlan {
 public:
  // Without a scaling the target has the source's size.
  ConversionPlan(const SourcePicture& source, const ColourMapping& mapping, const RawFormat& target,
                 const std::optional<Scaling>& scaling = std::nullopt);

  // The samples that are read of each colour, and then of alpha. Each input plane must start with its first.
  [[nodiscard]] const std::vector<Rect>& reads() const { return reads_; }

  static constexpr uint64_t kAlignment = 256;  // Of the scratch memory.
  [[nodiscard]] size_t table_bytes() const { return upload_.size(); }
  [[nodiscard]] uint64_t scratch_bytes() const { return scratch_bytes_; }
  [[nodiscard]] const ConversionTables& tables() const {
    return *reinterpret_cast<const ConversionTables*>(upload_.data());
  }

  // Writes a frame's tables. Each function takes a plane's number, and gives its `data` and `pitch`.
  template <class InputAt, class OutputAt>
  void write(uint8_t* to, const uint8_t* scratch, InputAt input_at, OutputAt output_at) const {
    const auto address = [](const auto& plane) {
      return Address{plane.data, static_cast<int64_t>(plane.pitch)};
    };
    std::memcpy(to, upload_.data(), upload_.size());
    for (const auto& [where, rows] : bindings_) {
      bind(to + where, rows,
           rows.memory == Memory::kScratch ? Address{scratch, rows.pitch}
           : rows.memory == Memory::kInput ? address(input_at(rows.plane))
                                           : address(output_at(rows.plane)));
    }
    choose_packings(*reinterpret_cast<ConversionTables*>(to));
  }

 private:
  class Builder;

  // How Source and Target both start.
  struct Address {
    const uint8_t* data;
    int64_t pitch;
  };

  enum class Memory { kInput, kScratch, kOutput };

  // Every `step`-th row of a plane.
  struct Rows {
    Memory memory = Memory::kInput;
    int plane = 0;
    int64_t offset = 0;
    int64_t pitch = 0;  // In scratch memory.
    int first = 0;
    int step = 1;
  };

  static void bind(uint8_t* to, const Rows& rows, Address plane);
  static void choose_packings(ConversionTables& tables);

  std::vector<uint8_t> upload_;
  std::vector<std::pair<size_t, Rows>> bindings_;  // Each with the place of its address in the tables.
  std::vector<Rect> reads_;
  uint64_t scratch_bytes_ = 0;
};

}  // namespace j2kcuda
