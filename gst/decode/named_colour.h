// Finds a colorimetry that the pipeline names further downstream. Elements such as videoconvert take any
// colorimetry and only change the label, so the decoder must convert for them.
#pragma once

#include "common/handles.h"

namespace j2kcuda::gst {

struct NamedColour {
  Structure caps;                  // The nearest that name one. Null if none do.
  bool is_for_one_branch = false;  // Of a tee, whose other branches may want something else.
};

inline NamedColour find_named_colour(GstPad* source_pad) {
  constexpr int kMostPads = 64;
  NamedColour named;
  Object<GstPad> pad(GST_PAD(gst_object_ref(source_pad)));
  for (int step = 0; step < kMostPads; ++step) {
    const Object<GstPad> peer(gst_pad_get_peer(pad.get()));
    const Mini<GstCaps> caps(peer ? gst_pad_query_caps(peer.get(), nullptr) : gst_caps_new_empty());
    if (gst_caps_get_size(caps.get()) == 0) break;
    const GstStructure* first = gst_caps_get_structure(caps.get(), 0);
    if (!gst_structure_has_name(first, "video/x-raw")) break;
    const bool names_one = gst_structure_has_field(first, "colorimetry");
    if (named.caps && !names_one) break;
    if (names_one && !named.caps) named.caps.reset(gst_structure_copy(first));

    // A bin's pad leads to the pad inside it.
    int links = 0;
    const std::unique_ptr<GstIterator, Releaser<gst_iterator_free>> onward(
        gst_pad_iterate_internal_links(peer.get()));
    for (GValue item = G_VALUE_INIT; onward && gst_iterator_next(onward.get(), &item) == GST_ITERATOR_OK;
         g_value_unset(&item), ++links) {
      pad.reset(GST_PAD(g_value_dup_object(&item)));
    }
    named.is_for_one_branch = links > 1 && names_one;
    if (links != 1) break;
  }
  return named;
}

}  // namespace j2kcuda::gst
