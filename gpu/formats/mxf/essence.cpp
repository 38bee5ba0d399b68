#include "formats/mxf/essence.h"

#include "runtime/limits.h"

namespace j2kcuda::mxf {
namespace {

Klv clip_item(uint64_t start, uint64_t end) { return {{}, Kind::kEssence, start, start, end}; }

}  // namespace

std::optional<Klv> ClipCutter::cut(const ByteSource& source, uint64_t from, uint64_t clip_end) {
  const uint64_t end = std::min<uint64_t>(clip_end, source.size());
  if (!start_) {
    start_ = find_frame_start(source, std::max(from, searched_), end);
    searched_ = end - std::min<uint64_t>(end, kSignatureBytes);
    // What lies between frames is padding, unless it is a frame whose start is damaged. That one keeps its
    // place in time.
    const uint64_t gap_end = start_.value_or(end);
    if ((start_ || end == clip_end) && gap_end >= from + 2 && ends_codestream(source, gap_end))
      return clip_item(from, gap_end);
    if (!start_)
      return end > from + limits::kMaxFrameBytes ? std::optional(clip_item(from, end)) : std::nullopt;
  }
  const SourceRange rest(source, *start_, clip_end);
  std::optional<size_t> length = follower_.follow(rest);
  if (!length && end == clip_end) length = follower_.finish(rest);
  return length ? std::optional(clip_item(*start_, *start_ + *length)) : std::nullopt;
}

void recognise_single_fields(const ByteSource& element, Track& track) {
  // Writers round the stored size up to a multiple of 16.
  constexpr int kRounding = 16;
  constexpr double kHighestInterlacedRate = 31;
  auto& picture = std::get<Picture>(track.essence);
  const std::vector<Rect> areas =
      track.elements_per_frame == 1 ? survey_sample(element) : std::vector<Rect>();
  if (areas.size() != 1 || 4 * areas[0].height() >= 3 * int64_t{picture.height}) return;
  if (picture.scan == Scan::kProgressive) {
    if (areas[0].height() <= kRounding || std::abs(picture.width - areas[0].width()) >= kRounding ||
        std::abs(picture.height - 2 * areas[0].height()) >= kRounding)
      return;
    picture.scan = Scan::kInterlaced;
  }
  track.elements_per_frame = 2;
  if (track.frame_rate.value() > kHighestInterlacedRate) track.pair_edit_units();
}

}  // namespace j2kcuda::mxf
