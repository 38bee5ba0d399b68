// A picture file's metadata, on its way from j2kcudadec to j2kcudaenc.
#pragma once

#include <array>
#include <vector>

#include "common/element/picture_meta.h"
#include "formats/exif.h"

namespace j2kcuda::gst {

struct FileMeta {
  std::vector<uint8_t> boxes;
  std::array<double, 2> pixels_per_metre{};
  int orientation = kUpright;

  bool operator==(const FileMeta&) const = default;

  void attach_to(GstBuffer* buffer) const {
    if (*this == FileMeta()) return;
    const std::unique_ptr<GBytes, Releaser<g_bytes_unref>> bytes(g_bytes_new(boxes.data(), boxes.size()));
    gst_structure_set(gst_custom_meta_get_structure(gst_buffer_add_custom_meta(buffer, name())), "boxes",
                      G_TYPE_BYTES, bytes.get(), "across", G_TYPE_DOUBLE, pixels_per_metre[0], "down",
                      G_TYPE_DOUBLE, pixels_per_metre[1], "orientation", G_TYPE_INT, orientation, nullptr);
  }

  static FileMeta of(GstBuffer* buffer) {
    FileMeta found;
    GstCustomMeta* meta = gst_buffer_get_custom_meta(buffer, name());
    GBytes* taken = nullptr;
    if (meta == nullptr || !gst_structure_get(gst_custom_meta_get_structure(meta), "boxes", G_TYPE_BYTES,
                                              &taken, "across", G_TYPE_DOUBLE, &found.pixels_per_metre[0],
                                              "down", G_TYPE_DOUBLE, &found.pixels_per_metre[1],
                                              "orientation", G_TYPE_INT, &found.orientation, nullptr))
      return {};
    const std::unique_ptr<GBytes, Releaser<g_bytes_unref>> bytes(taken);
    const auto* begin = static_cast<const uint8_t*>(g_bytes_get_data(taken, nullptr));
    found.boxes.assign(begin, begin + g_bytes_get_size(taken));
    return found;
  }

 private:
  static const char* name() {
    static const char* const kName = register_picture_meta("GstJ2kFileMeta");
    return kName;
  }
};

}  // namespace j2kcuda::gst
