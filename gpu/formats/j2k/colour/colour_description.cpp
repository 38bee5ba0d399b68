#include "formats/j2k/colour/colour_description.h"

#include <algorithm>

#include "formats/j2k/colour/colour_boxes.h"
#include "formats/j2k/markers.h"

namespace j2kcuda {
namespace {

bool names_matrix(const std::optional<Signal>& signal) {
  return signal && signal->matrix != Signal::kMatrixRgb && signal->matrix != Signal::kUnspecified;
}

// Takes what `stated` specifies. Its matrix and range count only if they are meant for the picture's model.
void overlay(const Signal& stated, ColourModel model, Signal& signal) {
  signal = signal.with_look_of(stated);
  if ((model == ColourModel::kYcbcr) == (stated.matrix == Signal::kMatrixRgb)) return;
  signal.full_range = stated.full_range;
  if (stated.matrix != Signal::kUnspecified) signal.matrix = stated.matrix;
}

class Evidence {
 public:
  Evidence(const Header& header, const ColourHint& hint)
      : header_(header),
        hint_(hint),
        components_(header.layout->size.canvas.components),
        boxes_(read_colour_boxes(header.boxes, components_)),
        colour_(boxes_.colour) {}

  Colour weigh() {
    if (colour_.model == ColourModel::kRgb || colour_.model == ColourModel::kYcbcr) choose_model();
    if (colour_.model == ColourModel::kYcbcr || colour_.model == ColourModel::kXyz) forget_profile();
    choose_signal();
    if (has_own_comment() && colour_.model != ColourModel::kXyz) {
      // It is exact where a container or a JP2 colour box can only come near.
      colour_.model = header_.index.colour->model;
      colour_.signal = header_.index.colour->signal;
      colour_.is_assumed = false;
      model_source = signal_source = "our encoder's comment";
    }
    if (hint_.forced) obey(*hint_.forced);
    if (hint_.is_bgr && colour_.model == ColourModel::kRgb && !boxes_.names_model)
      std::swap(colour_.channels[0], colour_.channels[2]);
    if (colour_.model == ColourModel::kYcbcr && has_subsampled_chroma()) place_chroma();
    if (colour_.signal.transfer == Signal::kTransferPq) colour_.peak_luminance = hint_.peak_luminance;
    name_shown_bands();
    return std::move(colour_);
  }

  [[nodiscard]] bool names_model(ColourModel model) const {
    const std::optional<StatedColour>& stated = header_.index.colour;
    return (boxes_.names_model && boxes_.colour.model == model) || (stated && stated->model == model);
  }

  // The evidence that has prevailed.
  const char* model_source = "the file's boxes, or else the number of components";
  const char* signal_source = "the file's boxes, or else the usual";

 private:
  [[nodiscard]] const Component& component(size_t channel) const {
    return components_[colour_.channels[channel].component];
  }

  [[nodiscard]] bool has_subsampled_chroma() const {
    const Component& luma = component(0);
    const Component& blue = component(1);
    const Component& red = component(2);
    return blue.dx == red.dx && blue.dy == red.dy && blue.dx >= luma.dx && blue.dy >= luma.dy &&
           blue.dx * blue.dy > luma.dx * luma.dy;
  }

  [[nodiscard]] bool has_own_comment() const {
    const std::optional<StatedColour>& stated = header_.index.colour;
    return stated && colour_.icc_profile.empty() && header_.boxes.palette.empty() &&
           channels_of(stated->model) == colour_.channels.size();
  }

  [[nodiscard]] bool has_comment(std::string_view start) const {
    return std::ranges::any_of(header_.index.remarks, [&](const MarkerSegment& remark) {
      return remark.marker == kCom && remark.body.size() >= 2 + start.size() &&
             std::ranges::equal(remark.body.subspan(2, start.size()), start);
    });
  }

  [[nodiscard]] bool is_by_ffmpeg() const { return has_comment("Lavc"); }

  void name_shown_bands() {
    const std::set<int> shown = shown_components(colour_);
    if (shown.size() == components_.size()) return;
    std::string numbers;
    for (const Channel& channel : colour_.channels)
      numbers += concat(numbers.empty() ? "" : ", ", channel.component);
    colour_.caveat +=
        concat(colour_.caveat.empty() ? "" : "; ", "of its ", components_.size(), " bands the picture shows ",
               colour_.channels.size() > 1 ? "numbers " : "number ", numbers,
               colour_.alpha ? concat(" and, as alpha, ", colour_.alpha->component) : "", ", counted from 0");
  }

  void forget_profile() {
    colour_.icc_profile.clear();
    colour_.romm = false;
  }

  // Boxes and containers often call three components RGB when they are not; the codestream knows better.
  void choose_model() {
    const Layout& layout = *header_.layout;
    if (hint_.model == ColourModel::kXyz || layout.size.is_cinema()) {
      colour_.model = ColourModel::kXyz;
      model_source = layout.size.is_cinema() ? "the cinema profile" : "the container";
    } else if (has_subsampled_chroma()) {
      colour_.model = ColourModel::kYcbcr;
      model_source = "the subsampled chroma";
    } else if (boxes_.names_model || layout.tiles.front().component_transform ||
               !header_.boxes.palette.empty()) {
      model_source = "the file's boxes or the component transform";
    } else if (names_matrix(hint_.forced) && (!hint_.model || hint_.is_assumed)) {
      colour_.model = ColourModel::kYcbcr;
      model_source = "the colorimetry setting";
    } else if (hint_.model || hint_.signal) {
      model_source = "the container";
      colour_.model =
          hint_.model.value_or(names_matrix(hint_.signal) ? ColourModel::kYcbcr : ColourModel::kRgb);
      colour_.is_assumed = hint_.is_assumed || (!hint_.model && hint_.signal->matrix == Signal::kUnspecified);
    } else {
      colour_.is_assumed = true;
    }
  }

  void choose_signal() {
    Signal& signal = colour_.signal = boxes_.signal.value_or(kSrgbSignal);
    // A container that calls YCbCr sRGB knows nothing of it.
    const bool is_ycbcr = colour_.model == ColourModel::kYcbcr;
    const bool is_contained = hint_.signal && !(is_ycbcr && hint_.signal == kSrgbSignal);
    if (is_ycbcr) {
      const int64_t lines =
          hint_.frame_lines > 0 ? hint_.frame_lines : header_.layout->size.canvas.area.height();
      const Signal usual = usual_video_signal(lines);
      // Video encoders write sYCC in the box whatever the picture's range.
      const bool doubts_box =
          signal == kSycc &&
          (is_by_ffmpeg() || hint_.is_video || (is_contained && hint_.signal->matrix != Signal::kMatrixRgb));
      colour_.is_assumed =
          (doubts_box || !names_matrix(signal)) && (!names_matrix(hint_.signal) || hint_.is_assumed);
      // FFmpeg's limited range is also written through OpenJPEG, and then looks like anyone's sYCC.
      colour_.is_assumed |= signal == kSycc && !is_contained && has_comment("Created by OpenJPEG");
      if (doubts_box) signal_source = "the usual for video, whose writers misuse the sYCC box";
      if (doubts_box || signal.matrix == Signal::kMatrixRgb) signal = usual;
      if (signal.matrix == Signal::kUnspecified) signal.matrix = usual.matrix;
      // FFmpeg makes and reads YCbCr with the box's matrix unless it is told another.
      if (doubts_box && is_by_ffmpeg()) signal.matrix = kSycc.matrix;
    } else {
      signal.matrix = Signal::kMatrixRgb;
    }
    if (!is_contained) return;
    signal_source = "the container";
    overlay(*hint_.signal, colour_.model, signal);
    if (hint_.may_hide_full_range && !signal.full_range) {
      signal.full_range = !is_ycbcr;
      colour_.is_assumed = true;
    }
    // Caps have no name for some transfers, such as the gamma of 2.6 that often goes with P3.
    const int primaries = hint_.signal->primaries;
    colour_.is_assumed |=
        hint_.signal->transfer == Signal::kUnspecified && primaries > Signal::kPrimariesBt2020;
  }

  // The cinema signal makes three channels X'Y'Z', and any other makes X'Y'Z' RGB.
  void obey(const Signal& forced) {
    if (colour_.model == ColourModel::kCmyk || colour_.model == ColourModel::kLab) return;
    const bool names_xyz = model_of(forced) == ColourModel::kXyz;
    if (names_xyz && colour_.channels.size() != 3) return;
    if (names_xyz || colour_.model == ColourModel::kXyz) {
      colour_.model = names_xyz ? ColourModel::kXyz : ColourModel::kRgb;
      colour_.signal = kSrgbSignal;
    }
    forget_profile();
    signal_source = "the colorimetry setting";
    overlay(forced, colour_.model, colour_.signal);
    colour_.is_assumed &= colour_.model == ColourModel::kYcbcr && !names_matrix(forced);
  }

  // A CRG marker segment gives each component's offset, in 65536ths of its spacing (T.800 A.9.1).
  [[nodiscard]] std::optional<Siting> registered_siting() const {
    const auto found = std::ranges::find(header_.index.remarks, kCrg, &MarkerSegment::marker);
    if (found == header_.index.remarks.end() || found->body.size() < 4 * components_.size())
      return std::nullopt;
    const auto is_cosited = [&](int Component::* spacing, int word) {
      const auto offset = [&](size_t channel) {
        const uint8_t* entry = &found->body[4 * colour_.channels[channel].component + 2 * word];
        return static_cast<int>(big_endian_16(entry)) * component(channel).*spacing;
      };
      return offset(1) - offset(0) < 0x4000 * component(0).*spacing;
    };
    return Siting{is_cosited(&Component::dx, 0), is_cosited(&Component::dy, 1)};
  }

  void place_chroma() {
    std::optional<Siting> siting = has_own_comment() ? header_.index.colour->siting : std::nullopt;
    if (!siting) siting = hint_.siting ? hint_.siting : registered_siting();
    colour_.siting = siting.value_or(usual_siting(colour_.signal));
    colour_.siting.is_cosited_down &= component(1).dy > component(0).dy;
    // The conformance references repeat it.
    colour_.repeats_chroma = colour_.signal == kSycc && !hint_.is_video;
  }

  const Header& header_;
  const ColourHint& hint_;
  const std::vector<Component>& components_;
  const BoxedColour boxes_;
  Colour colour_;
};

}  // namespace

double peak_luminance(double of_display, double of_content) {
  constexpr double kLeast = 100;
  constexpr double kMost = 10000;
  double peak = 0;
  for (const double stated : {of_display, of_content}) {
    if (stated >= kLeast) peak = std::min(stated, peak > 0 ? peak : kMost);
  }
  return peak;
}

Colour describe_colour(const Header& header, const ColourHint& hint) {
  return Evidence(header, hint).weigh();
}

Bands declared_bands(const Header& header, const ColourHint& hint) {
  Evidence evidence(header, hint);
  Colour colour = evidence.weigh();
  if (has_signed_palette(header.boxes))
    fail(StatusCode::kUnsupported, "its palette has signed entries; take the samples as coded");
  Bands bands{colour.channels, std::nullopt};
  std::vector<Channel> rest = map_channels(header.boxes, header.layout->size.canvas.components);
  for (const Channel& channel : colour.channels) {
    if (const auto found = std::ranges::find(rest, channel); found != rest.end()) rest.erase(found);
  }
  bands.channels.insert(bands.channels.end(), rest.begin(), rest.end());
  if (colour.model == ColourModel::kYcbcr &&
      (evidence.names_model(colour.model) || names_matrix(hint.forced))) {
    colour.alpha.reset();
    colour.premultiplied = false;
    bands.ycbcr = std::move(colour);
  }
  return bands;
}

std::set<int> shown_components(const Colour& colour) {
  std::set<int> shown;
  for (const Channel& channel : colour.channels) shown.insert(channel.component);
  if (colour.alpha) shown.insert(colour.alpha->component);
  return shown;
}

std::string explain_colour(const Header& header, const ColourHint& hint) {
  constexpr const char* kModels[] = {"grey", "RGB", "YCbCr", "X'Y'Z'", "CMYK", "L*a*b*"};
  Evidence evidence(header, hint);
  const Colour colour = evidence.weigh();
  std::string model =
      concat(kModels[static_cast<size_t>(colour.model)], " (from ", evidence.model_source, ")");
  if (colour.model == ColourModel::kXyz) return model;
  return concat(model, " with ", colour.icc_profile.empty() ? signal_text(colour.signal) : "an ICC profile",
                " (from ", evidence.signal_source, ")", colour.is_assumed ? ", in part assumed" : "");
}

std::string signal_text(const Signal& signal) {
  return concat("H.273 primaries ", signal.primaries, ", transfer ", signal.transfer, ", matrix ",
                signal.matrix, signal.full_range ? ", full range" : ", limited range");
}

std::string describe_assumption(const Colour& colour) {
  if (!colour.is_assumed) return "";
  if (colour.model != ColourModel::kYcbcr) {
    return concat("its kind of samples is not stated for certain, so ",
                  colour.signal.full_range ? "full" : "limited", "-range RGB is assumed",
                  colour.signal.transfer == Signal::kTransferSrgb ? ", with the sRGB curve" : "",
                  "; if that is wrong, give a colorimetry, such as bt709 for YCbCr");
  }
  return concat("its matrix and range are not stated for certain, so ",
                colour.signal.full_range ? "full" : "limited", "-range ",
                colour.signal.matrix == Signal::kMatrixBt709    ? "BT.709"
                : colour.signal.matrix == Signal::kMatrixBt2020 ? "BT.2020"
                                                                : "BT.601",
                " YCbCr is assumed; if that is wrong, give a colorimetry: bt709, bt601, or for full range "
                "1:3:5:1 (BT.709) or 1:4:7:1 (JPEG)");
}

}  // namespace j2kcuda
