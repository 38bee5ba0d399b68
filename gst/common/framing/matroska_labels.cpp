#include "common/framing/matroska_labels.h"

#include "common/caps/video_formats.h"
#include "common/upstream_path.h"
#include "formats/matroska/video_labels.h"
#include "io/file_source.h"

namespace j2kcuda::gst {

void add_matroska_labels(GstPad* sink, GstStructure* caps) {
  // The demuxer's ids end in the track's number, a colon and its unique id.
  const std::string id = take_string(gst_pad_get_stream_id(sink));
  const uint64_t track = g_ascii_strtoull(&id[id.rfind('/') + 1], nullptr, 10);
  std::optional<matroska::VideoLabels> labels;
  guarded([&] {
    labels = matroska::read_video_labels(FileSource(upstream_path(sink), FileSource::kNoHelpers), track);
  });
  if (!labels) return;
  const auto set = [caps](const char* name, const std::string& value) {
    gst_structure_set(caps, name, G_TYPE_STRING, value.c_str(), nullptr);
  };
  if (labels->signal) set("colorimetry", colorimetry_name(*labels->signal));
  if (labels->content_light > 0)
    set(kLightLevelField, concat(labels->content_light, ":", labels->frame_average_light));
  const std::array sizes{labels->display_width, labels->display_height, labels->height, labels->width};
  if (std::ranges::min(sizes) == 0 || std::ranges::max(sizes) > INT32_MAX) return;
  const auto side = [&](size_t index) { return static_cast<int>(sizes[index]); };
  if (int across = 1, down = 1;
      gst_util_fraction_multiply(side(0), side(1), side(2), side(3), &across, &down))
    gst_structure_set(caps, "pixel-aspect-ratio", GST_TYPE_FRACTION, across, down, nullptr);
  gst_structure_set(caps, "width", G_TYPE_INT, side(3), "height", G_TYPE_INT, side(2), nullptr);
  if (!labels->is_interlaced) return;
  set("interlace-mode", "interleaved");
  set("field-order", labels->shows_bottom_field_first ? "bottom-field-first" : "top-field-first");
}

}  // namespace j2kcuda::gst
