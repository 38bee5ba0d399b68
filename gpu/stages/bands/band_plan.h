// The tables that copy the bands of pictures of one kind. Frames share it.
#pragma once

#include <algorithm>
#include <vector>

#include "runtime/arena.h"
#include "stages/bands/bands.h"
#include "stages/image/pixel_format.h"

namespace j2kcuda {

class BandPlan {
 public:
  // One end of a copy.
  struct End {
    SamplePlace place;  // Its plane, offset and step count.
    int bytes;
    Rect samples;
  };

  // `copy` has all but its two ends and its palette.
  void add(const End& from, const End& to, BandCopy copy, const std::vector<uint32_t>& palette = {}) {
    copy.palette = {sizeof(BandTables) + sizeof(uint32_t) * palettes_.size(),
                    static_cast<uint32_t>(palette.size())};
    palettes_.insert(palettes_.end(), palette.begin(), palette.end());
    routes_.push_back({from, to, copy});
    tables_.copies = {
        round_up<uint64_t>(sizeof(BandTables) + sizeof(uint32_t) * palettes_.size(), kTableAlignment),
        static_cast<uint32_t>(routes_.size())};
    tables_.width = std::max(tables_.width, static_cast<int32_t>(to.samples.width()));
    tables_.height = std::max(tables_.height, static_cast<int32_t>(to.samples.height()));
  }

  [[nodiscard]] size_t table_bytes() const {
    return tables_.copies.offset + routes_.size() * sizeof(BandCopy);
  }
  [[nodiscard]] const BandTables& tables() const { return tables_; }

  // Writes a frame's tables. Each function takes a plane's number, and gives its `data` and `pitch`.
  template <class InputAt, class OutputAt>
  void write(uint8_t* to, InputAt input_at, OutputAt output_at, uint32_t* misfit = nullptr) const {
    const auto words = [](const End& end, const auto& plane) {
      return BandWords{plane.data + end.place.offset,
                       static_cast<int64_t>(plane.pitch),
                       end.place.step,
                       end.bytes,
                       static_cast<int32_t>(end.samples.width()),
                       static_cast<int32_t>(end.samples.height())};
    };
    const Workspace out(to);
    *out.at<BandTables>(0) = tables_;
    out.at<BandTables>(0)->misfit = misfit;
    std::ranges::copy(palettes_, out.at<uint32_t>(sizeof(BandTables)));
    for (BandCopy* copy = out[tables_.copies]; const Route& route : routes_) {
      *copy = route.copy;
      copy->from = words(route.from, input_at(route.from.place.plane));
      copy++->to = words(route.to, output_at(route.to.place.plane));
    }
  }

 private:
  struct Route {
    End from;
    End to;
    BandCopy copy;
  };

  BandTables tables_{};
  std::vector<uint32_t> palettes_;
  std::vector<Route> routes_;
};

}  // namespace j2kcuda
