#include <algorithm>
#include <cmath>

#include "cli/commands.h"
#include "cli/host_picture.h"
#include "cli/source_frame.h"
#include "formats/j2k/colour/colorimetry_names.h"
#include "formats/j2k/header.h"
#include "formats/j2k/metadata_boxes.h"
#include "formats/mxf/descriptors.h"
#include "formats/stills/writer.h"
#include "io/files.h"
#include "runtime/error.h"

namespace j2kcuda::cli {
namespace {

std::filesystem::path component_path(std::filesystem::path output, size_t component) {
  return output.replace_filename(concat(output.stem().string(), "_", component, output.extension().string()));
}

void write_result(const DecodeArguments& arguments, const std::filesystem::path& path, Bytes bytes) {
  if (std::error_code ignored; std::filesystem::equivalent(path, arguments.input, ignored))
    fail(StatusCode::kBadArgument, path.string(), " would replace it");
  write_whole_file(path, bytes);
}

void write_components(const DecodeArguments& arguments, const PictureInfo& info,
                      const Destination& destination) {
  size_t c = 0;
  for (; c < info.components.size(); ++c) {
    ComponentInfo component = info.components[c];
    if (destination.sample_bits == 8) component.depth = 8;
    write_result(arguments, component_path(arguments.output, c),
                 make_pgx(component, read_plane(info, destination, c)));
  }
  if (std::error_code ignored; std::filesystem::exists(component_path(arguments.output, c), ignored))
    complain(component_path(arguments.output, c).string(), " was there before, and is not of this picture");
}

// The window counts from the corner of the part that the descriptor shows, and in a field has half the rows.
Selection select_in(const SourceFrame& frame, const Header& header, Selection selection) {
  if (!frame.descriptor) return selection;
  const Rect& area = header.layout->size.canvas.area;
  const auto fields = static_cast<uint32_t>(frame.parts.size());
  Window& window = selection.window;
  if (const Window shown = shown_part(*frame.descriptor, area.width(), fields * area.height());
      shown.width > 0) {
    if (window.x >= shown.width || window.y >= shown.height)
      fail(StatusCode::kBadArgument, "the window lies outside the picture");
    window = {shown.x + window.x, shown.y + window.y,
              std::min(window.width - 1, shown.width - window.x - 1) + 1,
              std::min(window.height - 1, shown.height - window.y - 1) + 1};
  }
  if (window.y % fields != 0 || window.height % fields != 0)
    fail(StatusCode::kBadArgument, "it is interlaced, so the window's top and height must be even");
  window.y /= fields;
  window.height /= fields;
  return selection;
}

// The library knows no container, so it is told what the descriptor and the codestream come to.
ColourSettings settle_colour(const DecodeArguments& arguments, const mxf::Picture& descriptor,
                             const Header& header) {
  ColourHint hint = colour_hint(descriptor);
  hint.forced = parse_override(arguments.colour.colorimetry);
  const Colour colour = describe_colour(header, hint);
  if (colour.is_assumed) complain(arguments.input.string(), ": ", describe_assumption(colour));
  return {colour.model == ColourModel::kXyz ? "xyz" : colorimetry_numbers(colour.signal),
          arguments.colour.xyz_white, hint.peak_luminance};
}

void add_lower_field(Decoder& decoder, const Picture& lower, PictureInfo& info) {
  const PictureInfo other = decoder.inspect(lower.bytes, lower.selection, lower.samples, lower.colour);
  const auto fits = [](const ComponentInfo& a, const ComponentInfo& b) {
    return a.width == b.width && a.depth == b.depth && a.height - b.height <= 1;
  };
  if (!std::ranges::equal(info.components, other.components, fits))
    fail(StatusCode::kInvalid, "its two fields differ in size");
  for (size_t c = 0; c < info.components.size(); ++c) info.components[c].height += other.components[c].height;
}

}  // namespace

int run_decode(const DecodeArguments& arguments) {
  const bool png = lower_case_extension(arguments.output) == ".png";
  const SourceFrame frame = read_source_frame(arguments.input, arguments.source);
  // Opening a GPU is slow, so a file past the limits is refused first.
  const Header header = HeaderReader().read(frame.parts.front(), arguments.options.max_pixels);
  if (has_more_codestreams(header)) fail(StatusCode::kUnsupported, kMoreCodestreams);
  Decoder decoder(choose_backend(arguments, "decoding"));
  Picture picture{frame.parts.front(),
                  select_in(frame, header, arguments.selection),
                  png || arguments.srgb ? Samples::kSrgb : Samples::kAsCoded,
                  {},
                  arguments.colour};
  if (picture.samples == Samples::kAsCoded && picture.colour != ColourSettings())
    fail(StatusCode::kBadArgument,
         "--colorimetry and --xyz-white need a PNG or --srgb, since PGX has the samples as coded");
  if (picture.samples == Samples::kSrgb && frame.descriptor)
    picture.colour = settle_colour(arguments, *frame.descriptor, header);
  PictureInfo info = decoder.inspect(picture.bytes, picture.selection, picture.samples, picture.colour);
  if (!info.caveat.empty()) complain(arguments.input.string(), ": ", info.caveat);
  if (!info.assumption.empty() && !frame.descriptor)
    complain(arguments.input.string(), ": ", info.assumption);
  std::vector<Picture> parts(frame.parts.size(), picture);
  parts.back().bytes = frame.parts.back();
  if (parts.size() == 2) add_lower_field(decoder, parts.back(), info);
  const int depth = std::ranges::max(info.components, {}, &ComponentInfo::depth).depth;
  const int bits = arguments.srgb ? 8 : !png ? 32 : depth <= 8 ? 8 : 16;
  const auto samples =
      allocate(info, bits, png ? SampleLayout::kInterleaved : SampleLayout::kPlanar, picture.destination);

  // Fields go to alternate rows.
  Status status;
  for (size_t row = 0; row < parts.size(); ++row) {
    parts[row].destination = picture.destination;
    for (PlanePlace& plane : parts[row].destination.planes)
      plane = {plane.offset + row * plane.pitch, parts.size() * plane.pitch};
    const Status result = decoder.decode({&parts[row], 1}).front();
    if (!result.has_picture()) throw Error(result.code, result.message);
    if (status.ok()) status = result;
  }
  if (png) {
    Metadata metadata = read_metadata(header.boxes);
    if (metadata.exif.empty()) metadata.exif = exif_of_orientation(orientation_of(header));
    for (double& density : metadata.pixels_per_metre)
      density = std::ldexp(density, -static_cast<int>(picture.selection.reduce));
    write_result(arguments, arguments.output,
                 make_png(info.components[0].width, info.components[0].height,
                          static_cast<int>(info.components.size()), bits,
                          {samples.get(), picture.destination.size}, metadata));
  } else {
    write_components(arguments, info, picture.destination);
  }
  if (status.ok()) return 0;
  complain(arguments.input.string(), " is damaged; what could be decoded was written: ", status.message);
  return kExitDamaged;
}

}  // namespace j2kcuda::cli
