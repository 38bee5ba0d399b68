#include <algorithm>
#include <cmath>

#include "cli/commands.h"
#include "cli/host_picture.h"
#include "formats/j2k/header.h"
#include "formats/j2k/metadata_boxes.h"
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

}  // namespace

int run_decode(const DecodeArguments& arguments) {
  const bool png = lower_case_extension(arguments.output) == ".png";
  const std::vector<uint8_t> bytes = read_file(arguments.input);
  // Opening a GPU is slow, so a file past the limits is refused first.
  const Header header = HeaderReader().read(bytes, arguments.options.max_pixels);
  if (has_more_codestreams(header)) fail(StatusCode::kUnsupported, kMoreCodestreams);
  Decoder decoder(choose_backend(arguments, "decoding"));
  Picture picture{bytes,
                  arguments.selection,
                  png || arguments.srgb ? Samples::kSrgb : Samples::kAsCoded,
                  {},
                  arguments.colour};
  if (picture.samples == Samples::kAsCoded && picture.colour != ColourSettings())
    fail(StatusCode::kBadArgument,
         "--colorimetry and --xyz-white need a PNG or --srgb, since PGX has the samples as coded");
  const PictureInfo info = decoder.inspect(bytes, picture.selection, picture.samples, picture.colour);
  if (!info.caveat.empty()) complain(arguments.input.string(), ": ", info.caveat);
  if (!info.assumption.empty()) complain(arguments.input.string(), ": ", info.assumption);
  const int depth = std::ranges::max(info.components, {}, &ComponentInfo::depth).depth;
  const int bits = arguments.srgb ? 8 : !png ? 32 : depth <= 8 ? 8 : 16;
  const auto samples =
      allocate(info, bits, png ? SampleLayout::kInterleaved : SampleLayout::kPlanar, picture.destination);

  const Status status = decoder.decode({&picture, 1}).front();
  if (!status.has_picture()) throw Error(status.code, status.message);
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
