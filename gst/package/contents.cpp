#include "package/contents.h"

#include "common/tracks/timing.h"

namespace j2kcuda::gst {
namespace {

GstTagList* title_tags(const std::string& title, const std::string& comment = "") {
  GstTagList* tags = gst_tag_list_new_empty();
  for (const auto& [name, text] : {std::pair{GST_TAG_TITLE, &title}, {GST_TAG_COMMENT, &comment}}) {
    if (!text->empty()) gst_tag_list_add(tags, GST_TAG_MERGE_REPLACE, name, text->c_str(), nullptr);
  }
  return tags;
}

}  // namespace

Mini<GstTagList> make_tags(const package::Composition& composition) {
  Mini<GstTagList> tags(title_tags(composition.title));
  gst_tag_list_add(tags.get(), GST_TAG_MERGE_REPLACE, GST_TAG_CONTAINER_FORMAT,
                   composition.standard == package::Standard::kImf ? "IMF" : "DCP", nullptr);
  gst_tag_list_set_scope(tags.get(), GST_TAG_SCOPE_GLOBAL);
  return tags;
}

Mini<GstToc> make_contents(const package::Composition& composition) {
  const auto make_entry = [&](GstTocEntryType type, const std::string& id, uint64_t first, uint64_t end,
                              GstTagList* tags) {
    GstTocEntry* entry = gst_toc_entry_new(type, id.c_str());
    gst_toc_entry_set_start_stop_times(entry, static_cast<gint64>(time_of_frame(first, composition.rate)),
                                       static_cast<gint64>(time_of_frame(end, composition.rate)));
    gst_toc_entry_set_tags(entry, tags);
    return entry;
  };
  GstTocEntry* edition = make_entry(GST_TOC_ENTRY_TYPE_EDITION, package::uuid_text(composition.id), 0,
                                    composition.frames, title_tags(composition.title));
  auto marker = composition.markers.begin();
  for (size_t number = 1; const package::Segment& segment : composition.segments) {
    const uint64_t end = segment.start + segment.frames;
    const std::string title =
        concat(composition.standard == package::Standard::kImf ? "Segment " : "Reel ", number);
    GstTocEntry* chapter =
        make_entry(GST_TOC_ENTRY_TYPE_CHAPTER, concat(composition.segment_word(), "-", number), segment.start,
                   end, title_tags(title, segment.name));
    const bool is_last = number++ == composition.segments.size();
    for (; marker != composition.markers.end() && (marker->frame < end || is_last); ++marker) {
      gst_toc_entry_append_sub_entry(
          chapter,
          make_entry(GST_TOC_ENTRY_TYPE_CHAPTER, concat("marker-", marker - composition.markers.begin() + 1),
                     marker->frame, marker->frame, title_tags(marker->label, marker->annotation)));
    }
    gst_toc_entry_append_sub_entry(edition, chapter);
  }
  Mini<GstToc> contents(gst_toc_new(GST_TOC_SCOPE_GLOBAL));
  gst_toc_append_entry(contents.get(), edition);
  return contents;
}

// GStreamer's own addition of frames aborts on some large counts.
std::optional<GstVideoTimeCode> timecode_of(const package::Composition& composition, uint64_t frame) {
  const package::Timecode& start = composition.start;
  const mxf::Rational& rate = composition.rate;
  if (rate.value() < 1) return std::nullopt;
  const uint64_t second = std::llround(rate.value());
  const bool can_drop = rate.denominator == 1001 && (rate.numerator == 30000 || rate.numerator == 60000);
  // So many numbers are left out at the start of nine minutes in ten.
  const uint64_t dropped = start.drops_frames && can_drop ? second / 15 : 0;
  const uint64_t minute = 60 * second - dropped;
  const uint64_t ten_minutes = 10 * minute + dropped;
  const uint64_t minutes = 60 * uint64_t{start.hours} + start.minutes;
  const uint64_t count =
      (minutes * minute + minutes / 10 * dropped + start.seconds * second + start.frames + frame) %
      (144 * ten_minutes);
  const uint64_t label = count + dropped * (count / ten_minutes * 9 +
                                            (std::max(count % ten_minutes, dropped) - dropped) / minute);
  // GStreamer takes few fractional rates, so the others count at the nearest whole one.
  for (const mxf::Rational& counted : {rate, mxf::Rational{static_cast<int64_t>(second)}}) {
    GstVideoTimeCode timecode;
    gst_video_time_code_init(
        &timecode, counted.numerator, counted.denominator, nullptr,
        dropped > 0 ? GST_VIDEO_TIME_CODE_FLAGS_DROP_FRAME : GST_VIDEO_TIME_CODE_FLAGS_NONE,
        label / second / 3600, label / second / 60 % 60, label / second % 60, label % second, 0);
    if (gst_video_time_code_is_valid(&timecode)) return timecode;
  }
  return std::nullopt;
}

}  // namespace j2kcuda::gst
