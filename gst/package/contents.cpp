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

std::optional<GstVideoTimeCode> timecode_of(const package::Composition& composition, uint64_t frame) {
  const package::Timecode& start = composition.start;
  const mxf::Rational& rate = composition.rate;
  const bool can_drop = rate.denominator == 1001 && (rate.numerator == 30000 || rate.numerator == 60000);
  // GStreamer takes few fractional rates, so the others count at the nearest whole one.
  for (const mxf::Rational& counted : {rate, mxf::Rational{std::llround(rate.value())}}) {
    GstVideoTimeCode timecode;
    gst_video_time_code_init(&timecode, counted.numerator, counted.denominator, nullptr,
                             start.drops_frames && can_drop ? GST_VIDEO_TIME_CODE_FLAGS_DROP_FRAME
                                                            : GST_VIDEO_TIME_CODE_FLAGS_NONE,
                             start.hours, start.minutes, start.seconds, start.frames, 0);
    if (rate.value() < 1 || !gst_video_time_code_is_valid(&timecode)) continue;
    gst_video_time_code_add_frames(&timecode, static_cast<gint64>(frame));
    return timecode;
  }
  return std::nullopt;
}

}  // namespace j2kcuda::gst
