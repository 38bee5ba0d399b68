#include "jobs/encode/input_preparation.h"

#include "runtime/error.h"
#include "stages/image/colour/transfer_functions.h"

namespace j2kcuda {
namespace {

constexpr int kCinemaDepth = 12;

void check_cinema_source(const Signal& signal) {
  if (signal.is_hdr() || !is_known_transfer(signal.transfer)) {
    fail(StatusCode::kBadArgument, "the input's transfer function (H.273 code ", signal.transfer,
         ") cannot be converted to cinema X'Y'Z'; tone-map it to BT.709 or sRGB first");
  }
  if (!is_convertible(signal)) {
    fail(StatusCode::kBadArgument, "the input's primaries (H.273 code ", signal.primaries,
         ") cannot be converted to cinema X'Y'Z'; convert them to BT.709, BT.2020 or P3 first");
  }
}

}  // namespace

InputPreparation::InputPreparation(const InputFormat& input, bool converts_to_cinema)
    : is_v210_(input.is_v210),
      unpacked_{input.width, input.height, input.pixels, input.siting, input.scan},
      places_(input.places()),
      pitch_(2 * round_up<size_t>(input.width, kRowAlignment)) {
  if (input.has_whole_words) unpack_whole_words(input);
  if (is_v210_) {
    unpacked_.pixels = planar_format(ColourModel::kYcbcr, input.pixels.signal, false, 10);
    unpacked_.pixels.colours[1].dx = unpacked_.pixels.colours[2].dx = 2;
    places_ = unpacked_.pixels.colours;
  }
  if (!converts_to_cinema) return;
  check_cinema_source(input.pixels.signal);
  conversion_.emplace(SourcePicture::of(unpacked_, false), map_colours(colour_of(unpacked_), {kCinemaSignal}),
                      RawFormat{input.width, input.height,
                                planar_format(ColourModel::kRgb, kCinemaSignal, false, kCinemaDepth)});
}

void InputPreparation::unpack_whole_words(const InputFormat& input) {
  BandPlan& plan = bands_.emplace();
  for (int c = 0; SamplePlace & place : places_) {
    const Rect samples = Rect{0, 0, input.width, input.height}.subsample(place.dx, place.dy);
    const SamplePlace unpacked{c++, 0, 2, place.depth, 0, place.dx, place.dy};
    plan.add({place, input.pixels.bytes, samples}, {unpacked, 2, samples},
             {.is_signed = input.is_signed, .dx = 1, .dy = 1, .checked_depth = place.depth});
    place = unpacked;
  }
  unpacked_.pixels.bytes = 2;
  unpacked_.pixels.colours.assign(places_.begin(), places_.begin() + unpacked_.colours());
}

uint64_t InputPreparation::plane_offset(uint64_t first, size_t plane) const {
  return first + plane * round_up(pitch_ * unpacked_.height, ConversionPlan::kAlignment);
}

void InputPreparation::place_tables(Arena& arena) {
  if (bands_) bands_offset_ = arena.take(bands_->table_bytes(), kTableAlignment);
  if (conversion_) conversion_offset_ = arena.take(conversion_->table_bytes(), kTableAlignment);
}

void InputPreparation::place_planes(Arena& arena) {
  if (is_v210_ || bands_)
    unpacked_planes_ = arena.take(plane_offset(0, places_.size()), ConversionPlan::kAlignment);
  if (!conversion_) return;
  cinema_planes_ = arena.take(plane_offset(0, 3), ConversionPlan::kAlignment);
  scratch_ = arena.take(conversion_->scratch_bytes(), ConversionPlan::kAlignment);
}

void InputPreparation::write(const Surface& input, uint8_t* to, uint8_t* base) const {
  EncodeTables& tables = encode_tables(Workspace(to));
  if (is_v210_) {
    tables.unpacking = {
        unpacked_.width,
        unpacked_.height,
        input.planes[0].data,
        static_cast<int64_t>(input.planes[0].pitch),
        {unpacked_planes_, plane_offset(unpacked_planes_, 1), plane_offset(unpacked_planes_, 2)},
        static_cast<uint32_t>(pitch_ / 2)};
  }
  const auto unpacked_at = [&](int p) {
    return is_v210_ || bands_ ? Surface::Plane{base + plane_offset(unpacked_planes_, p), pitch_}
                              : input.planes[p];
  };
  if (bands_) {
    bands_->write(
        to + bands_offset_, [&](int p) { return input.planes[p]; }, unpacked_at,
        &encode_tables(Workspace(base)).report.misfit);
  }
  Source* sources = Workspace(to)[tables.sources];
  if (conversion_) {
    const auto cinema_at = [&](int p) {
      return Surface::Plane{base + plane_offset(cinema_planes_, p), pitch_};
    };
    conversion_->write(to + conversion_offset_, base + scratch_, unpacked_at, cinema_at);
    for (int c = 0; c < 3; ++c) sources[c] = source_at(cinema_at(c), {c, 0, 2, kCinemaDepth}, 2);
    return;
  }
  for (const SamplePlace& place : places_)
    *sources++ = source_at(unpacked_at(place.plane), place, unpacked_.pixels.bytes);
}

}  // namespace j2kcuda
