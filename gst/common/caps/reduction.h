// How a decoder learns that downstream needs fewer pixels, and says in its caps what it left out.
#pragma once

#include <algorithm>
#include <optional>

#include "common/handles.h"
#include "stages/tensor/reduction.h"

namespace j2kcuda::gst {

constexpr const char* kReductionQuery = "j2kcuda-reduction";

// The levels that every consumer which answers can do without, for a picture of this size.
inline uint32_t ask_for_reduction(GstPad* source_pad, const Rect& picture) {
  const Mini<GstQuery> query(gst_query_new_custom(
      GST_QUERY_CUSTOM, gst_structure_new(kReductionQuery, "width", G_TYPE_INT64, picture.width(), "height",
                                          G_TYPE_INT64, picture.height(), nullptr)));
  gst_pad_peer_query(source_pad, query.get());
  guint levels = 0;
  gst_structure_get_uint(gst_query_get_structure(query.get()), "levels", &levels);
  return levels;
}

// `spare_levels` takes a width and a height. The caller must report the query as not handled, so that
// a tee goes on to its other branches.
template <class SpareLevels>
void answer_reduction_query(GstQuery* query, SpareLevels spare_levels) {
  if (GST_QUERY_TYPE(query) != GST_QUERY_CUSTOM) return;
  GstStructure* fields = gst_query_writable_structure(query);
  gint64 width = 0;
  gint64 height = 0;
  if (!gst_structure_has_name(fields, kReductionQuery) || !gst_structure_get_int64(fields, "width", &width) ||
      !gst_structure_get_int64(fields, "height", &height))
    return;
  guint levels = G_MAXUINT;
  gst_structure_get_uint(fields, "levels", &levels);
  gst_structure_set(fields, "levels", G_TYPE_UINT, std::min<guint>(levels, spare_levels(width, height)),
                    nullptr);
}

inline void write_reduction(const Reduction& reduction, GstCaps* caps) {
  const auto number = [](int64_t value) { return static_cast<int>(value); };
  gst_caps_set_simple(caps, "j2k-reduce", G_TYPE_INT, reduction.levels, "j2k-full-x", G_TYPE_INT,
                      number(reduction.full.x0), "j2k-full-y", G_TYPE_INT, number(reduction.full.y0),
                      "j2k-full-width", G_TYPE_INT, number(reduction.full.width()), "j2k-full-height",
                      G_TYPE_INT, number(reduction.full.height()), nullptr);
}

// Fields that do not fit the picture have passed through an element that scaled it, and are ignored.
inline Reduction read_reduction(const GstStructure* caps, const GstVideoInfo& info) {
  const auto field = [caps](const char* name) {
    int value = 0;
    gst_structure_get_int(caps, name, &value);
    return int64_t{std::max(value, 0)};
  };
  const int64_t x = field("j2k-full-x");
  const int64_t y = field("j2k-full-y");
  const Reduction stated{{x, y, x + field("j2k-full-width"), y + field("j2k-full-height")},
                         static_cast<int>(std::min<int64_t>(field("j2k-reduce"), 32))};
  const Rect left = stated.full.reduce(stated.levels);
  return left.width() == info.width && left.height() == info.height
             ? stated
             : Reduction{{0, 0, info.width, info.height}};
}

}  // namespace j2kcuda::gst
