#include "cli/verification.h"

#include <algorithm>
#include <cmath>

#include "cli/host_picture.h"
#include "formats/j2k/colour/colour_description.h"
#include "formats/j2k/framing.h"
#include "formats/j2k/header.h"
#include "formats/j2k/metadata_boxes.h"
#include "formats/jpeg/jpeg.h"
#include "formats/stills/reader.h"
#include "runtime/error.h"

namespace j2kcuda::cli {
namespace {

struct Plane {
  ComponentInfo info;
  std::vector<int32_t> samples;
};
using Planes = std::vector<Plane>;

Planes planes_of(const std::vector<JpegPlane>& decoded) {
  Planes planes;
  for (const auto& [width, height, samples] : decoded)
    planes.push_back(
        {{static_cast<uint32_t>(width), static_cast<uint32_t>(height), 8}, {samples.begin(), samples.end()}});
  return planes;
}

Planes planes_of(const RawFile& file) {
  Planes planes(file.channels, {{file.width, file.height, file.depth}});
  for (size_t i = 0; i < file.samples.size() / file.sample_bytes(); ++i) {
    planes[i % file.channels].samples.push_back(
        file.depth > 8 ? reinterpret_cast<const uint16_t*>(file.samples.data())[i] : file.samples[i]);
  }
  return planes;
}

Planes decode(SharedDecoder& decoder, Picture picture, bool may_be_damaged) {
  const PictureInfo info = decoder.inspect(picture);
  const int bits = picture.samples == Samples::kSrgb ? 8 : 32;
  const auto memory = allocate(info, bits, SampleLayout::kPlanar, picture.destination);
  const Status status = decoder.decode(picture);
  if (!(may_be_damaged ? status.has_picture() : status.ok()))
    fail(status.code, "verification failed: ", status.message);
  Planes planes;
  for (size_t c = 0; c < info.components.size(); ++c) {
    planes.push_back({info.components[c], read_plane(info, picture.destination, c)});
    if (bits == 8) planes.back().info.depth = 8;
  }
  return planes;
}

double psnr_between(const Planes& a, const Planes& b) {
  const auto shape = [](const Plane& plane) {
    return std::tuple(plane.info.width, plane.info.height, plane.info.depth);
  };
  if (!std::ranges::equal(a, b, {}, shape, shape))
    fail(StatusCode::kInvalid,
         "verification failed: the result has another size, depth or number of components");
  double error = 0;
  double samples = 0;
  for (size_t c = 0; c < a.size(); ++c) {
    double sum = 0;
    for (size_t i = 0; i < a[c].samples.size(); ++i)
      sum += std::pow(static_cast<double>(a[c].samples[i]) - b[c].samples[i], 2);
    error += sum / std::pow(std::exp2(a[c].info.depth) - 1, 2);
    samples += static_cast<double>(a[c].samples.size());
  }
  return error == 0 ? INFINITY : 10 * std::log10(samples / error);
}

}  // namespace

double compare_with_source(SharedDecoder& decoder, Bytes result, Bytes source, uint32_t reduce,
                           const ColourSettings& colour, uint64_t max_pixels) {
  if (is_jpeg(result)) {
    const Planes pixels = planes_of(decode_jpeg_pixels(result));
    const Selection selection{.reduce = std::min<uint32_t>(reduce, decoder.inspect({source}).max_reduce)};
    Planes original = decode(decoder, {source, selection, Samples::kSrgb, {}, colour}, true);
    original.resize(pixels.size());  // JPEG has no alpha.
    return psnr_between(pixels, original);
  }
  if (sniff_frame_start(source) != FrameStart::kNone) {
    // A damaged frame that has the wanted coder already is passed on as it is.
    const bool is_copy = std::ranges::equal(result, source);
    return psnr_between(decode(decoder, {result}, is_copy), decode(decoder, {source}, true));
  }
  const Header header = HeaderReader().read(result, max_pixels);
  // A JPEG with an ICC profile is coded as RGB, to which alone a profile can apply.
  const bool is_rgb = describe_colour(header).model == ColourModel::kRgb;
  const Planes original = !is_jpeg(source)
                              ? planes_of(read_raw_file(source, max_pixels))
                              : planes_of(is_rgb ? decode_jpeg_pixels(source) : decode_jpeg_planes(source));
  // The cinema profiles convert to X'Y'Z' of 12 bits, which is compared as it is shown.
  const int depth = original[0].info.depth;
  if (!header.layout->size.is_cinema()) return psnr_between(decode(decoder, {result}, false), original);
  Planes shown(3, original[0]);
  for (size_t c = 0; c < shown.size(); ++c) {
    if (original.size() >= 3) shown[c] = original[c];
    shown[c].info.depth = 8;
    for (int32_t& sample : shown[c].samples) sample = sample * 255 / ((1 << depth) - 1);
  }
  return psnr_between(decode(decoder, {result, {}, Samples::kSrgb}, false), shown);
}

void check_alike(Bytes first, Bytes second, uint64_t max_pixels) {
  const auto traits = [&](Bytes result) {
    if (is_jpeg(result))
      return std::tuple(std::string(), Colour(), Metadata{.exif = read_jpeg_header(result).metadata.exif});
    const Header header = HeaderReader().read(result, max_pixels);
    std::string coding = concat(header.boxes.brand, metadata_box_names(header.boxes),
                                header.index.has_tile_part_lengths, header.index.has_packet_lengths);
    for (const MarkerSegment& segment : header.index.segments)
      coding.append(segment.body.begin(), segment.body.end());
    return std::tuple(coding, describe_colour(header), read_metadata(header.boxes));
  };
  if (traits(first) != traits(second)) fail(StatusCode::kInvalid, "its coding, colours or metadata differ");
}

}  // namespace j2kcuda::cli
