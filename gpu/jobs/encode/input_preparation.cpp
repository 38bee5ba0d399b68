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
    : unpacks_(input.is_v210),
      unpacked_{input.width, input.height, input.pixels, input.siting, input.scan},
      pitch_(2 * round_up<size_t>(input.width, kRowAlignment)) {
  if (unpacks_) {
    unpacked_.pixels = planar_format(ColourModel::kYcbcr, input.pixels.signal, false, 10);
    unpacked_.pixels.colours[1].dx = unpacked_.pixels.colours[2].dx = 2;
  }
  if (!converts_to_cinema) return;
  check_cinema_source(input.pixels.signal);
  conversion_.emplace(SourcePicture::of(unpacked_, false), map_colours(colour_of(unpacked_), {kCinemaSignal}),
                      RawFormat{input.width, input.height,
                                planar_format(ColourModel::kRgb, kCinemaSignal, false, kCinemaDepth)});
}

void InputPreparation::place_tables(Arena& arena) {
  if (conversion_) conversion_offset_ = arena.take(conversion_->table_bytes(), kTableAlignment);
}

void InputPreparation::place_planes(Arena& arena) {
  const auto place = [&](Planes& planes) {
    for (uint64_t& plane : planes) plane = arena.take(pitch_ * unpacked_.height, ConversionPlan::kAlignment);
  };
  if (unpacks_) place(unpacked_planes_);
  if (!conversion_) return;
  place(cinema_planes_);
  scratch_ = arena.take(conversion_->scratch_bytes(), ConversionPlan::kAlignment);
}

void InputPreparation::write(const Surface& input, uint8_t* to, uint8_t* base) const {
  EncodeTables& tables = encode_tables(Workspace(to));
  if (unpacks_) {
    tables.unpacking = {unpacked_.width,
                        unpacked_.height,
                        input.planes[0].data,
                        static_cast<int64_t>(input.planes[0].pitch),
                        {unpacked_planes_[0], unpacked_planes_[1], unpacked_planes_[2]},
                        static_cast<uint32_t>(pitch_ / 2)};
  }
  const auto input_at = [&](int p) {
    return unpacks_ ? Surface::Plane{base + unpacked_planes_[p], pitch_} : input.planes[p];
  };
  if (conversion_) {
    const auto cinema_at = [&](int p) { return Surface::Plane{base + cinema_planes_[p], pitch_}; };
    conversion_->write(to + conversion_offset_, base + scratch_, input_at, cinema_at);
    for (int c = 0; c < 3; ++c) tables.sources[c] = source_at(cinema_at(c), {c, 0, 2, kCinemaDepth}, 2);
    return;
  }
  for (int c = 0; c < unpacked_.components(); ++c)
    tables.sources[c] =
        source_at(input_at(unpacked_.place(c).plane), unpacked_.place(c), unpacked_.pixels.bytes);
}

}  // namespace j2kcuda
