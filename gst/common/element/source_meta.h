// What a decoded frame's pixels do not say of the picture that they came from. j2kcudadec tells
// cudatensorconvert.
#pragma once

#include <array>

#include "common/element/picture_meta.h"

namespace j2kcuda::gst {

struct SourceMeta {
  // Of a frame that is not the whole picture at its own size: the picture's size, and the left, top, width
  // and height that the frame covers of it. Otherwise all 0.
  std::array<double, 6> geometry{};
  int signed_depth = 0;  // If the samples were signed, and have only been raised by half their range.
  int bands = 0;         // Of the picture, if the frame lacks some that nobody chose to leave out.
  int lost_depth = 0;    // Of samples whose values no format could keep for a consumer that wants them.

  bool operator==(const SourceMeta&) const = default;

  void attach_to(GstBuffer* buffer) const {
    if (*this == SourceMeta()) return;
    GstStructure* fields = gst_custom_meta_get_structure(gst_buffer_add_custom_meta(buffer, name()));
    gst_structure_set(fields, "signed-depth", G_TYPE_INT, signed_depth, "bands", G_TYPE_INT, bands,
                      "lost-depth", G_TYPE_INT, lost_depth, nullptr);
    for (size_t i = 0; i < geometry.size(); ++i)
      gst_structure_set(fields, kGeometry[i], G_TYPE_DOUBLE, geometry[i], nullptr);
  }

  static SourceMeta of(GstBuffer* buffer) {
    SourceMeta found;
    GstCustomMeta* meta = gst_buffer_get_custom_meta(buffer, name());
    if (meta == nullptr) return found;
    const GstStructure* fields = gst_custom_meta_get_structure(meta);
    gst_structure_get(fields, "signed-depth", G_TYPE_INT, &found.signed_depth, "bands", G_TYPE_INT,
                      &found.bands, "lost-depth", G_TYPE_INT, &found.lost_depth, nullptr);
    for (size_t i = 0; i < kGeometry.size(); ++i)
      gst_structure_get_double(fields, kGeometry[i], &found.geometry[i]);
    return found;
  }

 private:
  static constexpr std::array kGeometry{"picture-width", "picture-height", "x", "y", "width", "height"};

  static const char* name() {
    static const char* const kName = register_picture_meta("GstJ2kSourceMeta");
    return kName;
  }
};

}  // namespace j2kcuda::gst
