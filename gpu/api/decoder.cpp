#include <j2kcuda/decoder.h>

#include "api/interface.h"
#include "formats/j2k/colour/colorimetry_names.h"
#include "formats/j2k/colour/colour_description.h"
#include "jobs/decode/decode_job.h"

namespace j2kcuda {
namespace {

PixelFormat srgb_format(const Colour& colour, int depth, SampleLayout layout) {
  PixelFormat format =
      interleaved_format(colour.model == ColourModel::kGrey ? ColourModel::kGrey : ColourModel::kRgb,
                         colour.alpha.has_value(), depth);
  if (layout == SampleLayout::kInterleaved) return format;
  int plane = 0;
  for (SamplePlace& place : format.colours) place = {plane++, 0, format.bytes, depth};
  if (format.alpha) format.alpha = {plane, 0, format.bytes, depth};
  return format;
}

ColourHint hint_of(const ColourSettings& settings) {
  return {.peak_luminance = peak_luminance(settings.peak_luminance, 0),
          .forced = parse_override(settings.colorimetry)};
}

Rendering render(const Header& header, const Picture& picture) {
  const Destination& destination = picture.destination;
  const int bits = destination.sample_bits;
  if (bits != 8 && bits != 16 && (bits != 32 || picture.samples != Samples::kAsCoded)) {
    fail(StatusCode::kBadArgument, "sample_bits is ", bits,
         "; it must be 8 or 16, or 32 for samples as coded");
  }
  const Canvas& canvas = header.layout->size.canvas;
  if (picture.samples == Samples::kAsCoded) {
    return render_components(canvas, picture.selection, bits / 8,
                             destination.layout == SampleLayout::kInterleaved);
  }
  const Colour colour = describe_colour(header, hint_of(picture.colour));
  return render_pixels(canvas, colour, map_colours(colour, {.white = picture.colour.xyz_white}),
                       picture.selection, {srgb_format(colour, bits, destination.layout)});
}

Surface bind_surface(const Destination& destination, const Rendering& rendering) {
  if (destination.planes.size() != rendering.planes.size()) {
    fail(StatusCode::kBadArgument, "the destination has ", destination.planes.size(),
         " planes, but the picture needs ", rendering.planes.size());
  }
  Surface surface{{}, !destination.on_host};
  for (size_t p = 0; p < rendering.planes.size(); ++p) {
    const auto [offset, pitch] = destination.planes[p];
    check_plane(p, destination.memory, destination.size, offset, pitch, rendering.planes[p],
                destination.sample_bits / 8);
    surface.planes.push_back(
        {static_cast<uint8_t*>(destination.memory) + (rendering.planes[p].rows > 0 ? offset : 0), pitch});
  }
  return surface;
}

}  // namespace

struct Decoder::State {
  explicit State(const Options& options)
      : jobs(engine_for(options), options.max_device_memory), max_pixels(options.max_pixels) {}

  Header read(Bytes bytes, const Selection& selection) {
    Header header = headers.read(bytes, max_pixels);
    check_reduction(*header.layout, selection);
    return header;
  }

  JobQueue jobs;
  HeaderReader headers;
  uint64_t max_pixels;
};

Decoder::Decoder(const Options& options) : state_(std::make_unique<State>(options)) {}
Decoder::Decoder(Decoder&&) noexcept = default;
Decoder& Decoder::operator=(Decoder&&) noexcept = default;
Decoder::~Decoder() = default;

PictureInfo Decoder::inspect(std::span<const uint8_t> bytes, const Selection& selection, Samples samples,
                             const ColourSettings& settings) {
  const Header header = state_->read(bytes, selection);
  const Canvas& canvas = header.layout->size.canvas;
  PictureInfo info{{}, header.layout->fewest_levels, header.layout->layers};
  const auto add = [&](const Rect& area, int depth, bool is_signed) {
    info.components.push_back(
        {static_cast<uint32_t>(area.width()), static_cast<uint32_t>(area.height()), depth, is_signed});
  };
  if (samples == Samples::kAsCoded) {
    const std::vector<Rect> regions = select_samples(canvas, selection);
    for (size_t c = 0; c < regions.size(); ++c)
      add(regions[c], canvas.components[c].depth, canvas.components[c].is_signed);
    return info;
  }
  const Colour colour = describe_colour(header, hint_of(settings));
  info.assumption = describe_assumption(colour);
  info.caveat = map_colours(colour, {}).caveat;
  const Rect pixels = select_pixels(canvas, colour, selection).pixels;
  for (int c = 0; c < (colour.model == ColourModel::kGrey ? 1 : 3); ++c)
    add(pixels, colour.channels[c].depth, false);
  if (colour.alpha) add(pixels, colour.alpha->depth, false);
  return info;
}

std::vector<Status> Decoder::decode(std::span<const Picture> pictures, CUstream_st* stream) {
  return submit_and_collect(*this, pictures, stream);
}

void Decoder::submit(std::span<const Picture> pictures, std::optional<CUstream_st*> stream) {
  submit_each<DecodeJob>(state_->jobs, pictures, stream, [&](const Picture& picture) {
    Header header = state_->read(picture.bytes, picture.selection);
    auto rendering = std::make_shared<Rendering>(render(header, picture));
    Surface surface = bind_surface(picture.destination, *rendering);
    return DecodeRequest{std::move(header), std::move(rendering), std::move(surface)};
  });
}

Status Decoder::collect() { return state_->jobs.collect<DecodeJob>().status; }
size_t Decoder::pending() const { return state_->jobs.pending(); }

}  // namespace j2kcuda
