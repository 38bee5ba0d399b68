#include "cli/verification.h"

#include <algorithm>

#include "api/interface.h"
#include "formats/j2k/framing.h"
#include "formats/j2k/metadata_boxes.h"
#include "formats/jpeg/jpeg.h"
#include "formats/stills/reader.h"
#include "jobs/comparison/comparison_job.h"
#include "runtime/error.h"

namespace j2kcuda::cli {
namespace {

ComparedPicture samples_of(const std::vector<JpegPlane>& decoded) {
  ComparedPicture picture;
  for (const auto& [width, height, samples] : decoded) {
    picture.shapes.push_back({static_cast<uint32_t>(width), static_cast<uint32_t>(height), 8});
    picture.planes.push_back({samples.data()});
  }
  return picture;
}

ComparedPicture samples_of(const RawFile& file) {
  ComparedPicture picture;
  picture.shapes.assign(file.channels, {file.width, file.height, file.depth});
  for (int c = 0; c < file.channels; ++c)
    picture.planes.push_back({&file.samples[c * file.sample_bytes()], static_cast<size_t>(file.channels)});
  return picture;
}

// R, G and B in 8 bits, of a grey picture too.
std::vector<JpegPlane> as_shown(const ComparedPicture& picture) {
  std::vector<JpegPlane> shown;
  for (size_t c = 0; c < 3; ++c) {
    const size_t channel = picture.planes.size() >= 3 ? c : 0;
    const ComparedShape& shape = picture.shapes[channel];
    const auto [data, step] = picture.planes[channel];
    std::vector<uint8_t> samples(shape.samples());
    for (size_t i = 0; i < samples.size(); ++i) {
      const int sample = shape.depth > 8 ? reinterpret_cast<const uint16_t*>(data)[i * step] : data[i * step];
      samples[i] = static_cast<uint8_t>(sample * 255 / ((1 << shape.depth) - 1));
    }
    shown.push_back({static_cast<int>(shape.width), static_cast<int>(shape.height), std::move(samples)});
  }
  return shown;
}

}  // namespace

Verifier::Verifier(const Options& options)
    : max_pixels_(options.max_pixels), jobs_(engine_for(options), options.max_device_memory) {}

double Verifier::compare_with_source(Bytes result, Bytes source, uint32_t reduce,
                                     const ColourSettings& colour) {
  if (is_jpeg(result)) {
    Header header = read_header(source);
    const Selection selection{.reduce = std::min<uint32_t>(reduce, header.layout->fewest_levels)};
    return compare(samples_of(decode_jpeg_pixels(result)),
                   ComparedPicture::in_srgb(std::move(header), selection, colour));
  }
  if (sniff_frame_start(source) == FrameStart::kNone) return compare_with_samples(result, source);
  // A damaged frame that has the wanted coder already is passed on as it is.
  const bool is_copy = std::ranges::equal(result, source);
  return compare(ComparedPicture::as_coded(read_header(result)),
                 ComparedPicture::as_coded(read_header(source)), is_copy);
}

Header Verifier::read_header(Bytes bytes) {
  const std::lock_guard lock(mutex_);
  return headers_.read(bytes, max_pixels_);
}

// The source is a JPEG or an uncompressed picture.
double Verifier::compare_with_samples(Bytes result, Bytes source) {
  Header header = read_header(result);
  RawFile raw;
  std::vector<JpegPlane> decoded;
  if (is_jpeg(source)) {
    // A JPEG with an ICC profile is coded as RGB, to which alone a profile can apply.
    const bool is_rgb = describe_colour(header).model == ColourModel::kRgb;
    decoded = is_rgb ? decode_jpeg_pixels(source) : decode_jpeg_planes(source);
  } else {
    raw = read_raw_file(source, max_pixels_);
  }
  const ComparedPicture original = is_jpeg(source) ? samples_of(decoded) : samples_of(raw);
  if (!header.layout->size.is_cinema())
    return compare(ComparedPicture::as_coded(std::move(header)), original);
  // The cinema profiles convert to X'Y'Z' of 12 bits, which is compared as it is shown.
  return compare(ComparedPicture::in_srgb(std::move(header), {}, {}), samples_of(as_shown(original)));
}

double Verifier::compare(ComparedPicture result, ComparedPicture source, bool result_may_be_damaged) {
  std::array<ComparedPicture, 2> request{std::move(result), std::move(source)};
  std::promise<void> collection;
  std::unique_lock lock(mutex_);
  jobs_.submit<ComparisonJob>({&request, 1});
  const std::future<void> earlier = std::exchange(last_collection_, collection.get_future());
  lock.unlock();
  if (earlier.valid()) earlier.wait();
  const ComparisonResult verdict = jobs_.collect<ComparisonJob>();
  collection.set_value();
  const Status& status =
      !verdict.status.ok() || result_may_be_damaged ? verdict.status : verdict.decodings[0];
  if (!status.ok()) fail(status.code, "verification failed: ", status.message);
  return verdict.psnr;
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
