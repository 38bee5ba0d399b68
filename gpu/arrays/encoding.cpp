#include "arrays/encoding.h"

namespace j2kcuda::arrays {
namespace {

// The GPU is full with either of these in flight.
constexpr size_t kMostEncoded = 128;
constexpr int64_t kMostEncodedSamples = int64_t{200} << 20;

int64_t samples_in(const ArrayView& array) { return array.shape[0] * array.shape[1] * array.shape[2]; }

RawPicture picture_of(const ArrayView& array, int device, int depth, const EncodeSettings& settings) {
  const auto side = [&](int axis) {
    return static_cast<uint32_t>(std::min<int64_t>(array.shape[axis], UINT32_MAX));
  };
  const int64_t bands = array.shape[2];
  const size_t word = array.type.bytes();
  RawPicture picture{.width = side(1),
                     .height = side(0),
                     .memory = array.data,
                     .size = array.bytes(),
                     .depth = depth != 0 ? depth : array.type.bits,
                     .colour = bands == 1                 ? RawColour::kGrey
                               : bands == 3 || bands == 4 ? RawColour::kRgb
                                                          : RawColour::kBands,
                     .on_host = device == kHost,
                     .settings = settings,
                     .is_signed = array.type.is_signed};
  // Samples that fill their words need no check.
  if (picture.depth != array.type.bits) picture.sample_bits = array.type.bits;
  for (int64_t band = 0; band < bands; ++band)
    picture.components.push_back(
        {band * array.strides[2] * word, array.strides[0] * word, static_cast<size_t>(array.strides[1])});
  return picture;
}

}  // namespace

std::vector<Encoded> encode_arrays(std::span<const ArrayView> arrays, int device, std::span<const int> depths,
                                   const EncodeSettings& settings, const Interrupt& is_interrupted) {
  for (size_t i = 0; i < arrays.size(); ++i) {
    if (depths[i] > 16 || (depths[i] == 0 && arrays[i].type.bits > 16))
      fail(StatusCode::kBadArgument,
           "at most 16 bits can be encoded; if the samples have no more, say so with bits=16");
  }
  Station& station = Station::for_arrays_on(device);
  if (device != kHost) station.wait_for_others();
  const auto encoder = station.encoder();
  const size_t most = station.has_gpu() ? kMostEncoded : available_cores();
  std::vector<Encoded> results(arrays.size(), {{StatusCode::kCancelled, {}}, {}});
  int64_t samples = 0;
  for (size_t begun = 0, ended = 0, wanted = arrays.size(); ended < wanted; ++ended) {
    station.note_use();
    for (; begun < wanted && begun - ended < most && samples < kMostEncodedSamples; ++begun) {
      const RawPicture picture = picture_of(arrays[begun], device, depths[begun], settings);
      encoder->submit({&picture, 1});
      samples += samples_in(arrays[begun]);
    }
    results[ended] = encoder->collect();
    samples -= samples_in(arrays[ended]);
    if (!results[ended].status.ok() || is_interrupted()) wanted = begun;
  }
  return results;
}

}  // namespace j2kcuda::arrays
