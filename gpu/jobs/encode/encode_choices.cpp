#include "jobs/encode/encode_choices.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "formats/j2k/markers.h"
#include "runtime/error.h"
#include "stages/transform/analysis.h"

namespace j2kcuda {
namespace {

constexpr int64_t kMostTiles = 16384;

template <class... Parts>
void require(bool holds, const Parts&... parts) {
  if (!holds) fail(StatusCode::kBadArgument, parts...);
}

int log2_of(uint32_t size, uint32_t least, uint32_t most, const char* name) {
  require(std::has_single_bit(size) && size >= least && size <= most, name, " is ", size,
          "; it must be a power of two from ", least, " to ", most);
  return std::countr_zero(size);
}

uint32_t or_else(uint32_t value, uint32_t fallback) { return value != 0 ? value : fallback; }

Canvas canvas_of(const InputFormat& input, bool converts_to_cinema) {
  Canvas canvas{{0, 0, input.width, input.height}, {}};
  if (converts_to_cinema) return {canvas.area, std::vector<Component>(3, {12})};
  for (const SamplePlace& place : input.places())
    canvas.components.push_back({place.depth, input.is_signed, place.dx, place.dy});
  return canvas;
}

CodingStyle choose_style(const EncodeSettings& settings, const Rect& area, bool reversible) {
  const Profile profile = settings.profile;
  const bool is_ht =
      settings.coder == Coder::kHt || (settings.coder == Coder::kAuto && profile == Profile::kImfHt);
  CodingStyle style;
  style.reversible = reversible;
  const int most = profile == Profile::kImf && reversible
                       ? std::min(most_levels(profile, area),
                                  most_reversible_imf_levels(std::min<int64_t>(
                                      or_else(settings.tile_width, area.width()), area.width())))
                       : most_levels(profile, area);
  require(profile != Profile::kImf || settings.levels <= most, "in profile imf there may be ", most,
          " wavelet levels at this size, not ", settings.levels);
  style.levels = settings.levels >= 0 ? settings.levels : profile == Profile::kNone ? 5 : most;
  require(style.levels <= kMaxEncodedLevels, "levels is ", style.levels, "; it may be at most ",
          kMaxEncodedLevels);
  const uint32_t side = profile == Profile::kNone || profile == Profile::kImfHt ? 64 : 32;
  // A side that is not given leaves room for the other.
  const uint32_t width =
      or_else(settings.block_width, std::clamp(4096 / or_else(settings.block_height, side), 4U, side));
  const uint32_t height = or_else(settings.block_height, std::clamp(4096 / width, 4U, side));
  style.block_width_log2 = log2_of(width, 4, 1024, "block-width");
  style.block_height_log2 = log2_of(height, 4, 1024, "block-height");
  require(width * height <= 4096, "a code-block may have 4096 samples, so it cannot be ", width, "x", height);
  style.block_style = is_ht ? kHighThroughput : 0;
  const uint32_t usual = profile == Profile::kNone ? 1 << 15 : 256;
  const int precinct_width =
      log2_of(or_else(settings.precinct_width, or_else(settings.precinct_height, usual)), 2, 1 << 15,
              "precinct-width");
  const int precinct_height =
      log2_of(or_else(settings.precinct_height, 1 << precinct_width), 2, 1 << 15, "precinct-height");
  std::fill_n(style.precinct_sizes.begin(), style.levels + 1, precinct_height << 4 | precinct_width);
  if (profile != Profile::kNone) style.precinct_sizes[0] -= 0x11;
  return style;
}

// Each step of quality is about half a decibel.
// The HT coder needs two more planes below those that it may keep, to choose its dead zones.
double base_step(const EncodeSettings& settings, int depth, double squared_error, bool is_ht) {
  if (settings.quality != 0) return std::exp2(depth - 9 + (100.0 - settings.quality) / 12.5);
  if (squared_error > 0) return std::max(std::sqrt(squared_error) / 2, 0.125);
  return (depth > 8 ? 1 : 0.5) / (is_ht ? 4 : 1);
}

// The steps weigh the subbands so that an error of one step costs the picture the same in each.
void choose_quantisation(const EncodeSettings& settings, double squared_error,
                         CodestreamParameters& parameters) {
  const CodingStyle& style = parameters.style;
  const int depth = parameters.canvas.components[0].depth;
  const double base = base_step(settings, depth, squared_error, parameters.is_ht());
  // Any finer, and the magnitudes could pass that profile's bound.
  const double least = settings.profile == Profile::kImfHt ? 1.125 : 0;
  parameters.guard_bits = style.reversible || settings.profile == Profile::kDci4k ? 2 : 1;
  for (int band = 0; band <= 3 * style.levels; ++band) {
    const int orientation = band == 0 ? 0 : (band - 1) % 3 + 1;
    const int range = depth + std::popcount(static_cast<unsigned>(orientation));
    if (style.reversible) {
      parameters.steps.push_back({range + (parameters.component_transform ? 1 : 0), 0});
      continue;
    }
    const int level = style.levels - std::max(band - 1, 0) / 3;
    // An HT block can end only at a plane. With the subbands' planes spread evenly over an octave, by the
    // golden ratio, no rate falls halfway between two for all of them at once.
    const double stagger = parameters.is_ht() && settings.quality == 0
                               ? std::exp2(std::fmod(0.618 * (3 * style.levels - band), 1))
                               : 1;
    const double finest = std::exp2(range + parameters.guard_bits - 1 - kMaxEncodedPlanes);
    const double step =
        std::clamp(std::max(base * stagger, least) / std::sqrt(synthesis_energy(false, level, orientation)),
                   finest, std::exp2(range - 2));
    const int power = std::ilogb(step);
    // An even mantissa cannot end in the byte 0xFF.
    parameters.steps.push_back({range - power, static_cast<int>((std::ldexp(step, -power) - 1) * 1024) * 2});
  }
}

// Rounding the decoded samples adds a twelfth, unless the errors are so small that it mostly removes them.
double squared_error_for(double psnr, int depth) {
  const double total = std::pow(std::exp2(depth) - 1, 2) / std::pow(10, psnr / 10);
  return std::max(total - 1 / 12.0, std::min(total, 0.06));
}

}  // namespace

uint64_t frame_cap(uint32_t bitrate, uint64_t max_bytes, FrameRate rate) {
  if (bitrate == 0) return max_bytes;
  require(rate.frames > 0, "bitrate needs a frame rate, and the input has none; set max-frame-bytes instead");
  const auto bytes =
      static_cast<uint64_t>(std::clamp(125.0 * bitrate * rate.seconds / rate.frames, 1.0, 1e18));
  return max_bytes != 0 ? std::min(max_bytes, bytes) : bytes;
}

EncodeChoices choose_encoding(const InputFormat& input, const EncodeSettings& settings) {
  const Profile profile = settings.profile;
  require(settings.quality <= 100, "quality is ", settings.quality, "; it may be at most 100");
  require(settings.psnr >= 0 && settings.psnr <= 120, "psnr is ", settings.psnr,
          "; it must lie between 0 and 120");
  require(settings.quality == 0 || settings.psnr == 0, "quality and psnr are both set; choose one");
  require(settings.layers >= 1 && settings.layers <= kMaxEncodedLayers, "layers is ", settings.layers,
          "; it must be 1 to ", kMaxEncodedLayers);
  require(profile == Profile::kNone || profile == Profile::kImfHt ||
              (settings.frame_rate.frames > 0 && settings.frame_rate.seconds > 0),
          "profile ", kProfileNames.at(static_cast<size_t>(profile)),
          " needs a frame rate, for its level and its byte caps; give one in the caps, or with --framerate");

  require(profile == Profile::kNone ||
              (input.further_bands.empty() && !(input.is_signed && input.has_whole_words)),
          "profile ", kProfileNames.at(static_cast<size_t>(profile)),
          " is for unsigned pictures in grey or colour");

  EncodeChoices choices;
  CodestreamParameters& parameters = choices.parameters;
  choices.converts_to_cinema = is_cinema(profile) && !input.is_xyz;
  parameters.canvas = canvas_of(input, choices.converts_to_cinema);
  parameters.colour = {input.is_xyz || choices.converts_to_cinema ? ColourModel::kXyz : input.pixels.model,
                       input.pixels.signal.as_stored()};
  if (parameters.colour.model == ColourModel::kXyz) parameters.colour.signal = kCinemaSignal;
  if (parameters.colour.model == ColourModel::kYcbcr && input.pixels.colours[1].dx > 1) {
    const Siting siting{input.siting.is_cosited_across,
                        input.siting.is_cosited_down && input.pixels.colours[1].dy > 1};
    if (siting != usual_siting(input.pixels.signal)) parameters.colour.siting = siting;
  }
  parameters.colour.interlacing = input.interlacing;
  parameters.colour.orientation = input.orientation;
  parameters.colour.pixel_aspect = input.pixel_aspect;
  parameters.icc_profile = input.icc_profile;
  parameters.pixels_per_metre = input.pixels_per_metre;
  parameters.has_plain_bands = !input.further_bands.empty();
  parameters.states_colour = !is_cinema(profile) && !parameters.has_plain_bands;
  parameters.component_transform =
      parameters.colour.model == ColourModel::kRgb || parameters.colour.model == ColourModel::kXyz;

  const bool reversible = settings.max_bytes == 0 && settings.quality == 0 && settings.psnr == 0 &&
                          !is_cinema(profile) && profile != Profile::kBroadcast;
  parameters.style = choose_style(settings, parameters.canvas.area, reversible);
  require(!parameters.is_ht() || settings.layers == 1,
          "the HT coder writes one layer; set layers=1 or coder=classic");
  parameters.layers = static_cast<int>(settings.layers);
  const Progression usual_order = parameters.is_ht()          ? Progression::kRpcl
                                  : profile == Profile::kNone ? Progression::kLrcp
                                                              : Progression::kCprl;
  parameters.order = settings.progression == PacketOrder::kAuto
                         ? usual_order
                         : static_cast<Progression>(static_cast<int>(settings.progression) - 1);
  parameters.tile_width = std::min<int64_t>(or_else(settings.tile_width, input.width), input.width);
  parameters.tile_height = std::min<int64_t>(or_else(settings.tile_height, input.height), input.height);
  const int64_t tiles =
      ceil_div(input.width, parameters.tile_width) * ceil_div(input.height, parameters.tile_height);
  require(tiles <= kMostTiles, "there would be ", tiles,
          " tiles; make them larger, so that there are at most ", kMostTiles);
  parameters.last_resolution_last = profile == Profile::kDci4k && parameters.style.levels > 0;
  parameters.part_per_component = profile != Profile::kNone && parameters.order == Progression::kCprl;
  parameters.tlm = settings.tlm || profile != Profile::kNone;
  parameters.plt = settings.plt;
  parameters.sop = settings.sop;
  parameters.eph = settings.eph;

  parameters.rsiz = choose_rsiz(profile, parameters.canvas, parameters.style.reversible, settings.frame_rate,
                                settings.max_bytes);
  if (profile == Profile::kBroadcast && tiles > 1) parameters.rsiz += 0x100;
  choices.caps = profile_caps(profile, parameters.rsiz, settings.frame_rate);
  if (parameters.is_ht()) parameters.rsiz |= kHtRsiz;
  // Cinema's bitrate at 24000/1001 frames a second is a thousandth over, and may pass.
  require(choices.caps.frame == 0 || settings.max_bytes <= choices.caps.frame + choices.caps.frame / 999,
          "profile ", kProfileNames.at(static_cast<size_t>(profile)), " allows ", choices.caps.frame,
          " bytes a frame at this frame rate, not ", settings.max_bytes,
          "; lower bitrate or max-frame-bytes");
  if (settings.max_bytes != 0 && (choices.caps.frame == 0 || settings.max_bytes < choices.caps.frame))
    choices.caps.frame = settings.max_bytes;
  if (settings.psnr > 0)
    choices.squared_error = squared_error_for(settings.psnr, parameters.canvas.components[0].depth);
  choose_quantisation(settings, choices.squared_error, parameters);
  return choices;
}

}  // namespace j2kcuda
