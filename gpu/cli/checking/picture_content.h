// Finds black and frozen runs in small sRGB copies of a track's frames, and keeps a few as thumbnails.
#pragma once

#include <utility>

#include "cli/checking/report.h"
#include "formats/stills/writer.h"

namespace j2kcuda::cli {

struct SmallPicture {
  uint32_t width = 0;
  uint32_t height = 0;
  int channels = 0;
  std::vector<uint8_t> samples;
};

class PictureContent {
 public:
  // It adds to the report, which must have its picture measures and its rate.
  PictureContent(FileReport& report, uint64_t frames, size_t thumbnails)
      : report_(report),
        step_(thumbnails > 0 ? std::max<uint64_t>((frames + thumbnails - 1) / thumbnails, 1) : 0),
        thumbnails_(thumbnails) {}

  void add(uint64_t frame, SmallPicture picture) {
    constexpr int kBlackest = 16;     // Of 255.
    constexpr size_t kSpecks = 5000;  // One sample in so many may be brighter.
    constexpr int kNoise = 2;
    const size_t count = picture.samples.size();
    const bool is_comparable = count == last_.size() && frame == next_frame_;
    const uint8_t* now = picture.samples.data();
    const uint8_t* before = is_comparable ? last_.data() : now;
    uint32_t bright = 0;
    uint32_t changed = 0;
    for (size_t i = 0; i < count; ++i) {
      bright += now[i] > kBlackest ? 1 : 0;
      changed += std::abs(now[i] - before[i]) > kNoise ? 1 : 0;
    }
    const bool is_black = bright <= count / kSpecks;
    if (!is_comparable || is_black != is_black_ || (!is_black && changed > 0)) {
      end_run();
      run_start_ = frame;
      is_black_ = is_black;
      // A slow fade differs only from the run's first frame.
      last_ = picture.samples;
    }
    next_frame_ = frame + 1;
    std::vector<Thumbnail>& kept = report_.picture->thumbnails;
    if (kept.size() < thumbnails_ && frame >= kept.size() * step_ + (step_ - 1) / 2)
      kept.push_back(
          {frame, make_png(picture.width, picture.height, picture.channels, 8, picture.samples, {})});
  }

  void end_run() {
    constexpr size_t kMostRuns = 200;
    const uint64_t length = next_frame_ - std::exchange(run_start_, next_frame_);
    if (length == 0 || (!is_black_ && static_cast<double>(length) < std::max(report_.rate.value(), 2.0)))
      return;
    if (++runs_ > kMostRuns + 1) return;
    report_.findings.push_back({.is_fault = false,
                                .kind = is_black_ ? "black" : "frozen",
                                .text = concat("the picture is ", is_black_ ? "black" : "frozen",
                                               runs_ > kMostRuns ? "; later runs are not listed" : ""),
                                .frame = next_frame_ - length,
                                .frames = length});
  }

 private:
  FileReport& report_;
  const uint64_t step_;
  const size_t thumbnails_;
  std::vector<uint8_t> last_;
  uint64_t run_start_ = 0;
  uint64_t next_frame_ = 0;
  bool is_black_ = false;
  size_t runs_ = 0;
};

}  // namespace j2kcuda::cli
