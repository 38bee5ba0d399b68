#include "decode/output_colour.h"

#include <algorithm>

#include "common/caps/video_formats.h"

namespace j2kcuda::gst {
namespace {

// On the scale of a format's cost. Other primaries or another transfer lose more than any depth or
// subsampling.
constexpr int kRecolouringCost = 10000;
// RGB can follow a YCbCr colorimetry, by its range. The reverse has no meaning.
constexpr int kLimitedRgbCost = 200;
constexpr int kNoMatrixCost = 20000;

std::vector<std::string> strings_in(const GstStructure* offer, const char* field) {
  std::vector<std::string> strings;
  const auto add = [&](const GValue* value) {
    if (G_VALUE_HOLDS_STRING(value) && g_value_get_string(value) != nullptr)
      strings.emplace_back(g_value_get_string(value));
  };
  const GValue* value = gst_structure_get_value(offer, field);
  if (value == nullptr) return strings;
  if (!GST_VALUE_HOLDS_LIST(value)) add(value);
  for (guint i = 0; GST_VALUE_HOLDS_LIST(value) && i < gst_value_list_get_size(value); ++i)
    add(gst_value_list_get_value(value, i));
  return strings;
}

bool names_look(const Signal& signal) {
  return signal.primaries != Signal::kUnspecified || signal.transfer != Signal::kUnspecified;
}

bool insists_on_look(const ColourOffer& offer) {
  return offer.insists &&
         std::ranges::all_of(offer.colorimetries, [](const auto& named) { return names_look(named.second); });
}

Keeps most_kept(std::span<const ColourOffer> offers, const NamedColour& named) {
  Keeps keeps = Keeps::kPicture;
  if (named.caps && !named.is_for_one_branch) return keeps;
  for (const ColourOffer& offer : offers) {
    if (!offer.insists) keeps = std::max(keeps, offer.keeps);
  }
  return keeps;
}

std::optional<Signal> chosen_screen(XyzOutput output) {
  if (output == XyzOutput::kSrgb) return kSrgbSignal;
  if (output == XyzOutput::kBt709) return kBt709Signal;
  if (output == XyzOutput::kP3) return Signal{Signal::kPrimariesP3D65, Signal::kTransferSrgb};
  return std::nullopt;
}

}  // namespace

ColourOffer::ColourOffer(const GstStructure* offer)
    : insists(gst_structure_has_field(offer, "colorimetry")),
      names_components(gst_structure_has_field(offer, kComponentsField)),
      names_depth(gst_structure_has_field(offer, kDepthField)) {
  for (const std::string& name : strings_in(offer, "colorimetry")) {
    if (const std::optional<Signal> signal = parse_colorimetry(name))
      colorimetries.emplace_back(name, *signal);
  }
  const std::vector<std::string> components = strings_in(offer, kComponentsField);
  names_xyz = std::ranges::count(components, "xyz") > 0;
  takes_only_xyz = names_xyz && components.size() == 1;
  const std::vector<std::string> kept = strings_in(offer, kKeepsField);
  takes_alpha_carrier = !kept.empty();
  keeps = kept.empty() || kept.front() == "depth" ? Keeps::kPicture
          : std::ranges::count(kept, "bands") > 0 ? Keeps::kBands
                                                  : Keeps::kSamples;
}

OutputColours::OutputColours(const Colour& colour, const PictureSettings& settings,
                             std::span<const ColourOffer> offers, const NamedColour& named)
    : colour_(colour),
      settings_(settings),
      keeps_(most_kept(offers, named)),
      applies_profile_(settings.apply_icc && keeps_ == Keeps::kPicture),
      own_(map_colours(colour, {std::nullopt, std::nullopt, settings.colour.xyz_white, applies_profile_})),
      keeps_samples_(std::ranges::any_of(offers, &ColourOffer::names_carrier)),
      has_named_components_(std::ranges::any_of(offers, &ColourOffer::names_components)) {
  if (named.caps) named_.emplace(named.caps.get());
  // A preview on one branch must not change what an encoder on another gets.
  if (named_ && !(named.is_for_one_branch && keeps_samples_)) preferred_ = &*named_;
}

ColourModel OutputColours::model_for(const ColourOffer& offer) const {
  if (own_.model != ColourModel::kXyz || settings_.xyz_output == XyzOutput::kRaw) return own_.model;
  // Our tensor elements name the depth alone only after the components that they prefer.
  const bool wants_raw = offer.names_xyz || (offer.names_depth && !has_named_components_);
  const bool is_raw =
      wants_raw && (offer.takes_only_xyz ||
                    !(insists_on_look(offer) || (preferred_ != nullptr && insists_on_look(*preferred_))));
  return settings_.xyz_output == XyzOutput::kAuto && is_raw ? ColourModel::kXyz : ColourModel::kRgb;
}

Signal OutputColours::own_signal(ColourModel model, const PixelFormat& format) const {
  if (own_.model != ColourModel::kXyz || model == ColourModel::kXyz) return own_.signal;
  const Signal usual = format.model == ColourModel::kYcbcr ? kBt709Signal : kSrgbSignal;
  return kSrgbSignal.with_look_of(chosen_screen(settings_.xyz_output).value_or(usual));
}

// The matrix and range of a format for which downstream names none.
Signal OutputColours::natural_signal(const Signal& look, const PixelFormat& format, int lines) const {
  Signal signal = own_.signal;
  signal.primaries = look.primaries;
  signal.transfer = look.transfer;
  if (format.model != ColourModel::kYcbcr) {
    signal.matrix = Signal::kMatrixRgb;
    signal.full_range |= !keeps_samples_ || own_.model == ColourModel::kYcbcr;
  } else if (own_.model != ColourModel::kYcbcr) {
    signal.matrix = look.primaries == Signal::kPrimariesBt2020 ? Signal::kMatrixBt2020
                    : own_.model == ColourModel::kXyz          ? Signal::kMatrixBt709
                                                               : usual_video_signal(lines).matrix;
    // Encoders expect limited range. Sixteen bits are asked for to keep precision.
    signal.full_range = format.colours.front().depth == 16;
  }
  return signal;
}

std::optional<ColourChoice> OutputColours::follow(const std::string& name, const Signal& wanted,
                                                  const Signal& own, const PixelFormat& format,
                                                  int lines) const {
  const Signal look = own.with_look_of(wanted);
  const bool recolours = !look_alike(own, look);
  if (recolours && !(is_convertible(own) && is_convertible(look))) return std::nullopt;
  ColourChoice choice{natural_signal(look, format, lines), name, recolours ? kRecolouringCost : 0};
  if (name.empty()) {
    choice.colorimetry = colorimetry_name(choice.signal);
    return choice;
  }
  const bool has_matrix = wanted.matrix != Signal::kMatrixRgb && wanted.matrix != Signal::kUnspecified;
  choice.cost += name == colorimetry_name(natural_signal(own, format, lines)) ? 0 : 1;
  choice.signal.full_range = wanted.full_range;
  if (format.model == ColourModel::kRgb && has_matrix) choice.cost += kLimitedRgbCost;
  if (format.model != ColourModel::kYcbcr) return choice;
  // GStreamer reads YCbCr with no matrix as its default video.
  choice.signal.matrix = has_matrix ? wanted.matrix : usual_video_signal(lines).matrix;
  choice.signal.full_range &= has_matrix;
  choice.cost += has_matrix ? 0 : kNoMatrixCost;
  return choice;
}

std::optional<ColourChoice> OutputColours::choose(const ColourOffer& offer, const PixelFormat& format,
                                                  int lines) const {
  const ColourModel model = model_for(offer);
  const Signal own = own_signal(model, format);
  const bool is_raw = model == ColourModel::kXyz;
  if (is_raw && insists_on_look(offer) && !offer.takes_only_xyz) return std::nullopt;
  std::optional<ColourChoice> best;
  const auto consider = [&](const std::string& name, const Signal& wanted) {
    // Raw X'Y'Z' takes only a matrix and a range.
    const Signal taken = is_raw ? Signal{.matrix = wanted.matrix, .full_range = wanted.full_range} : wanted;
    std::optional<ColourChoice> choice = follow(name, taken, own, format, lines);
    if (choice && (!best || choice->cost < best->cost)) best = std::move(choice);
  };
  for (const auto& [name, signal] : offer.colorimetries) consider(name, signal);
  for (size_t i = 0; !offer.insists && preferred_ != nullptr && i < preferred_->colorimetries.size(); ++i)
    consider("", preferred_->colorimetries[i].second);
  if (!offer.insists && !best) consider("", {});
  // Cinema that is converted at all may as well go to any screen.
  if (best && own_.model == ColourModel::kXyz && !is_raw && settings_.xyz_output == XyzOutput::kAuto &&
      look_alike(own, best->signal)) {
    best->cost += kRecolouringCost;
  }
  return best;
}

ColourMapping OutputColours::mapping_for(const ColourOffer& offer, const Signal& signal) const {
  if (model_for(offer) == ColourModel::kXyz ||
      (own_.model != ColourModel::kXyz && look_alike(own_.signal, signal)))
    return own_;
  return map_colours(colour_, {signal, chosen_screen(settings_.xyz_output).value_or(signal),
                               settings_.colour.xyz_white, applies_profile_});
}

std::string OutputColours::unmet_wish(const ColourOffer& offer, const Signal& signal) const {
  const bool is_raw = model_for(offer) == ColourModel::kXyz;
  const auto is_met = [&](const auto& named) {
    return is_raw ? !names_look(named.second) : look_alike(signal, signal.with_look_of(named.second));
  };
  if (!named_ || offer.insists || named_->colorimetries.empty() ||
      std::ranges::any_of(named_->colorimetries, is_met))
    return "";
  return "The picture is not " + named_->colorimetries.front().first +
         ", which an element downstream will call it: " +
         (preferred_ == nullptr
              ? "another branch takes its samples unchanged. Give each branch its own decoder."
          : is_raw ? "it is raw X'Y'Z'."
                   : "its primaries or transfer cannot be converted.");
}

}  // namespace j2kcuda::gst
