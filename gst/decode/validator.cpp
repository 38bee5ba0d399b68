#include "decode/validator.h"

#include <algorithm>
#include <utility>

#include "common/caps/coded_caps.h"

namespace j2kcuda::gst {
namespace {

// An HT codestream names a classic profile only to say what it was transcoded from.
Profile named_profile(const Layout& layout) {
  if ((layout.main_style.block_style & kHighThroughput) != 0) return Profile::kNone;
  const uint32_t code = layout.size.profile;
  if (code == 3 || code == 4) return code == 3 ? Profile::kDci2k : Profile::kDci4k;
  const uint32_t family = code >> 8;
  return family == 0 || family > 9 ? Profile::kNone : family <= 3 ? Profile::kBroadcast : Profile::kImf;
}

}  // namespace

void Validator::set_input_caps(const GstStructure* caps) {
  const auto* named = std::ranges::find(kProfileNames, string_field(caps, kProfileField));
  promised_ =
      named != kProfileNames.end() ? static_cast<Profile>(named - kProfileNames.begin()) : Profile::kNone;
  int frames = 0;
  int seconds = 1;
  gst_structure_get_fraction(caps, "framerate", &frames, &seconds);
  picture_rate_ = {static_cast<uint32_t>(frames) * (int_field(caps, "views") == 2 ? 2 : 1),
                   static_cast<uint32_t>(seconds)};
}

void Validator::check(std::span<const Header> parts, size_t parts_per_frame, Profile asked,
                      uint64_t frame_number, GstClockTime time) {
  Profile profile = asked != Profile::kNone ? asked : promised_;
  if (profile == Profile::kNone) profile = named_profile(*parts.front().layout);
  if (profile == Profile::kNone && !std::exchange(has_warned_, true)) {
    GST_ELEMENT_WARNING(element_, STREAM, FORMAT,
                        ("The stream names no profile, so it is not validated; set validate-profile."),
                        (nullptr));
  }
  // Each field or stripe gets its share of the frame's bytes and samples.
  const FrameRate rate{picture_rate_.frames * static_cast<uint32_t>(parts_per_frame), picture_rate_.seconds};
  for (guint part = 0; part < parts.size(); ++part) {
    for (const std::string& rule : broken_rules(parts[part], profile, rate)) {
      GstStructure* fields = gst_structure_new(
          kViolationMessage, "frame", G_TYPE_UINT64, frame_number, "part", G_TYPE_UINT, part, "timestamp",
          G_TYPE_UINT64, time, "profile", G_TYPE_STRING, kProfileNames.at(static_cast<size_t>(profile)),
          "rule", G_TYPE_STRING, rule.c_str(), nullptr);
      gst_element_post_message(element_, gst_message_new_element(GST_OBJECT(element_), fields));
    }
  }
}

}  // namespace j2kcuda::gst
