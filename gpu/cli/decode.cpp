#include <algorithm>
#include <cstring>
#include <iostream>

#include "cli/commands.h"
#include "cli/files.h"
#include "runtime/device.h"
#include "runtime/error.h"

namespace j2kcuda::cli {
namespace {

Decoder open_decoder(const DecodeArguments& arguments) {
  Options options = arguments.options;
  if (arguments.backend == "cpu") options.backend = Backend::kCpu;
  if (const auto problem = arguments.backend == "auto" ? gpu_problem(options.device_id) : std::nullopt) {
    std::cerr << "j2kcuda: decoding on the CPU, since " << *problem << "\n";
    options.backend = Backend::kCpu;
  }
  return Decoder(options);
}

// Host memory for a picture, with no gaps.
std::vector<uint8_t> allocate(const PictureInfo& info, int bits, SampleLayout layout,
                              Destination& destination) {
  destination = {nullptr, 0, bits, layout, {}, true};
  const bool interleaved = layout == SampleLayout::kInterleaved;
  for (const ComponentInfo& component :
       std::span(info.components).first(interleaved ? 1 : info.components.size())) {
    const size_t pitch = size_t{component.width} * (bits / 8) * (interleaved ? info.components.size() : 1);
    destination.planes.push_back({destination.size, pitch});
    destination.size += pitch * component.height;
  }
  std::vector<uint8_t> memory(std::max<size_t>(destination.size, 1));
  destination.memory = memory.data();
  return memory;
}

void write_components(const std::filesystem::path& output, const PictureInfo& info,
                      const Destination& destination) {
  for (size_t c = 0; c < info.components.size(); ++c) {
    ComponentInfo component = info.components[c];
    const uint8_t* plane = static_cast<const uint8_t*>(destination.memory) + destination.planes[c].offset;
    std::vector<int32_t> samples(size_t{component.width} * component.height);
    if (destination.sample_bits == 8) {
      component.depth = 8;
      std::copy_n(plane, samples.size(), samples.begin());
    } else {
      std::copy_n(reinterpret_cast<const int32_t*>(plane), samples.size(), samples.begin());
    }
    std::filesystem::path path = output;
    write_pgx(path.replace_filename(concat(output.stem().string(), "_", c, output.extension().string())),
              component, samples);
  }
}

}  // namespace

int run_decode(const DecodeArguments& arguments) {
  const bool png = lower_case_extension(arguments.output) == ".png";
  const std::vector<uint8_t> bytes = read_file(arguments.input);
  Decoder decoder = open_decoder(arguments);
  Picture picture{bytes, arguments.selection, png || arguments.srgb ? Samples::kSrgb : Samples::kAsCoded, {}};
  const PictureInfo info = decoder.inspect(bytes, picture.selection, picture.samples);
  if (!info.caveat.empty())
    std::cerr << "j2kcuda: " << arguments.input.string() << ": " << info.caveat << "\n";
  const int depth = std::ranges::max(info.components, {}, &ComponentInfo::depth).depth;
  const int bits = arguments.srgb ? 8 : !png ? 32 : depth <= 8 ? 8 : 16;
  const std::vector<uint8_t> samples =
      allocate(info, bits, png ? SampleLayout::kInterleaved : SampleLayout::kPlanar, picture.destination);

  const Status status = decoder.decode({&picture, 1}).front();
  if (!status.has_picture()) throw Error(status.code, status.message);
  if (png) {
    write_png(arguments.output, info.components[0].width, info.components[0].height,
              static_cast<int>(info.components.size()), bits, samples);
  } else {
    write_components(arguments.output, info, picture.destination);
  }
  if (status.ok()) return 0;
  std::cerr << "j2kcuda: " << arguments.input.string()
            << " is damaged; what could be decoded was written: " << status.message << "\n";
  return kExitDamaged;
}

}  // namespace j2kcuda::cli
