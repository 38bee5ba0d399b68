#include <glib.h>

#include <stdexcept>

#include "runtime/error.h"
#include "support/files.h"
#include "support/oracles.h"

namespace j2kcuda::test {
namespace {

constexpr const char* kProgram = "ojph_compress";

std::string pair_of(int64_t first, int64_t second) { return concat("{", first, ",", second, "}"); }
std::string pair_of(Size size) { return pair_of(size.width, size.height); }

// It does the component transform only for a PPM file.
Blob portable_pixmap(const Image& image) {
  const std::string header =
      concat("P6\n", image[0].width, " ", image[0].height, "\n", (1 << image[0].depth) - 1, "\n");
  Blob bytes(header.begin(), header.end());
  for (size_t i = 0; i < image[0].samples.size(); ++i) {
    for (const Plane& plane : image) {
      if (plane.depth > 8) bytes.push_back(static_cast<uint8_t>(plane.samples[i] >> 8));
      bytes.push_back(static_cast<uint8_t>(plane.samples[i]));
    }
  }
  return bytes;
}

}  // namespace

bool has_ht_encoder() {
  char* path = g_find_program_in_path(kProgram);
  const bool found = path != nullptr;
  g_free(path);
  return found;
}

Blob encode_ht(const Canvas& canvas, const Image& image, const Coding& coding) {
  constexpr const char* kProgressions[] = {"LRCP", "RLCP", "RPCL", "PCRL", "CPRL"};
  const TemporaryFolder folder;
  const std::string input = folder / (coding.component_transform ? "in.ppm" : "in.yuv");
  write_file(input, coding.component_transform ? portable_pixmap(image) : raw_planes(image));
  std::vector<std::string> command = {kProgram, "-i", input, "-o", folder / "out.j2c"};
  const auto add = [&](const char* option, const std::string& value) {
    command.insert(command.end(), {option, value});
  };
  if (!coding.component_transform) {
    std::string sampling;
    for (const Component& component : canvas.components)
      sampling += (sampling.empty() ? "" : ",") + pair_of(component.dx, component.dy);
    add("-dims", pair_of(canvas.area.x1, canvas.area.y1));
    add("-num_comps", concat(image.size()));
    add("-signed", "false");
    add("-bit_depth", concat(image[0].depth));
    add("-downsamp", sampling);
  }
  coding.irreversible ? add("-qstep", "0.005") : add("-reversible", "true");
  add("-num_decomps", concat(coding.levels));
  add("-block_size", pair_of(coding.block));
  add("-prog_order", kProgressions[coding.progression]);
  add("-image_offset", pair_of(canvas.area.x0, canvas.area.y0));
  add("-tile_offset", pair_of(coding.tile_offset));
  if (coding.precinct.width > 0) add("-precincts", pair_of(coding.precinct));
  if (coding.tile.width > 0) add("-tile_size", pair_of(coding.tile));
  if (coding.tile_parts != 0) add("-tileparts", std::string(1, coding.tile_parts));
  if (coding.length_markers) add("-tlm_marker", "true");
  const Outcome outcome = run_program(command);
  if (outcome.exit_status != 0)
    throw std::runtime_error(concat(kProgram, " failed: ", outcome.output, outcome.errors));
  return read_file(folder / "out.j2c");
}

Image decode_ht(Bytes bytes, Image shape, bool has_component_transform) {
  const TemporaryFolder folder;
  const std::string output = folder / (has_component_transform ? "out.ppm" : "out.yuv");
  write_file(folder / "in.j2c", bytes);
  const Outcome outcome = run_program({"ojph_expand", "-i", folder / "in.j2c", "-o", output});
  if (outcome.exit_status != 0)
    throw std::runtime_error(concat("ojph_expand failed: ", outcome.output, outcome.errors));
  const Blob file = read_file(output);
  const size_t size = shape[0].depth > 8 ? 2 : 1;
  size_t plane_start = file.size() - raw_planes(shape).size();
  for (Plane& plane : shape) {
    for (size_t i = 0; i < plane.samples.size(); ++i) {
      const size_t at = plane_start + size * i * (has_component_transform ? 3 : 1);
      const uint8_t first = file.at(at);
      plane.samples[i] = size == 1                 ? first
                         : has_component_transform ? first << 8 | file.at(at + 1)
                                                   : first | file.at(at + 1) << 8;
    }
    plane_start += size * (has_component_transform ? 1 : plane.samples.size());
  }
  return shape;
}

}  // namespace j2kcuda::test
