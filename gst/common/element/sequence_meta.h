// The file that a frame came from. j2ksequencesrc attaches it, and it stays with the frame whatever becomes
// of the picture.
#pragma once

#include <optional>
#include <string>

#include "common/handles.h"

namespace j2kcuda::gst {

struct SequenceMeta {
  uint64_t index = 0;  // In the sequence, where missing files count too.
  std::string name;    // The file's path.

  // GStreamer's strings are UTF-8, so other bytes of the name become U+FFFD.
  void attach_to(GstBuffer* buffer) const {
    gst_structure_set(gst_custom_meta_get_structure(gst_buffer_add_custom_meta(buffer, meta_name())), "index",
                      G_TYPE_UINT64, index, "name", G_TYPE_STRING,
                      take_string(g_utf8_make_valid(name.c_str(), -1)).c_str(), nullptr);
  }

  static std::optional<SequenceMeta> of(GstBuffer* buffer) {
    GstCustomMeta* meta = gst_buffer_get_custom_meta(buffer, meta_name());
    if (meta == nullptr) return std::nullopt;
    const GstStructure* fields = gst_custom_meta_get_structure(meta);
    SequenceMeta found{.name = string_field(fields, "name")};
    gst_structure_get_uint64(fields, "index", &found.index);
    return found;
  }

 private:
  // With no tags, elements copy it to whatever they make of the buffer.
  static const char* meta_name() {
    static const char* no_tags[] = {nullptr};
    static const char* const kName =
        g_type_name(gst_meta_register_custom("GstJ2kSequenceMeta", no_tags, nullptr, nullptr, nullptr)->type);
    return kName;
  }
};

}  // namespace j2kcuda::gst
