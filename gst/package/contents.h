// What a composition tells beside its essence: tags, a table of contents and timecode.
#pragma once

#include "common/handles.h"
#include "formats/package/playlist.h"

namespace j2kcuda::gst {

Mini<GstTagList> make_tags(const package::Composition& composition);

// One edition, with a chapter for each reel or segment. A marker is a chapter of no length within its reel.
Mini<GstToc> make_contents(const package::Composition& composition);

// Nothing at a rate that timecode cannot count. It needs no clearing.
std::optional<GstVideoTimeCode> timecode_of(const package::Composition& composition, uint64_t frame);

}  // namespace j2kcuda::gst
