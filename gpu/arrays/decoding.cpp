#include "arrays/decoding.h"

#include <bit>

namespace j2kcuda::arrays {
namespace {

// The smallest that holds all bands.
SampleType type_for(const PictureInfo& info) {
  const bool is_signed = std::ranges::any_of(info.components, &ComponentInfo::is_signed);
  unsigned bits = 8;
  for (const ComponentInfo& band : info.components)
    bits = std::max<unsigned>(bits, band.depth + (is_signed && !band.is_signed ? 1 : 0));
  return {static_cast<int>(std::bit_ceil(bits)), is_signed};
}

std::string shape_text(const std::array<int64_t, 3>& shape) {
  return concat("(", shape[0], ", ", shape[1], shape[2] > 1 ? concat(", ", shape[2]) : "", ")");
}

void check_output(const ArrayView& given, const ArrayView& wanted, const PictureInfo& info, Samples samples) {
  if (given.shape != wanted.shape)
    fail(StatusCode::kBadArgument, "out has the shape ", shape_text(given.shape), ", but the picture has ",
         shape_text(wanted.shape));
  const auto fits = [&](const ComponentInfo& band) {
    if (samples == Samples::kSrgb) return !given.type.is_signed && given.type.bits <= 16;
    return band.is_signed ? given.type.is_signed && band.depth <= given.type.bits
                          : band.depth <= given.type.bits - (given.type.is_signed ? 1 : 0);
  };
  if (!std::ranges::all_of(info.components, fits))
    fail(StatusCode::kBadArgument, "out is ", given.type.name(), ", but the picture needs ",
         wanted.type.name());
}

Destination destination_of(const ArrayView& view, int device) {
  const auto [rows, columns, bands] = view.shape;
  const auto [down, across, between] = view.strides;
  const size_t word = view.type.bytes();
  const bool is_interleaved = across == bands && (between == 1 || bands == 1);
  // Planes lie one after another, or take turns by the row.
  const bool is_planar = across == 1 && (between >= (rows - 1) * down + columns ||
                                         (between >= columns && down >= bands * between));
  if (!view.has_plain_rows() || !(is_interleaved || is_planar))
    fail(StatusCode::kBadArgument,
         "the rows of out must have no gaps between their samples, and must not overlap");
  Destination destination{view.data,
                          view.bytes(),
                          view.type.bits,
                          is_interleaved ? SampleLayout::kInterleaved : SampleLayout::kPlanar,
                          {},
                          device == kHost};
  for (int64_t plane = 0; plane < (is_interleaved ? 1 : bands); ++plane)
    destination.planes.push_back({plane * between * word, down * word});
  return destination;
}

}  // namespace

std::vector<DecodedArray> decode_arrays(DecodeRun run, int device, std::span<const ArrayView> outputs) {
  Station& station = Station::for_arrays_on(device);
  if (!outputs.empty() && device != kHost) station.wait_for_others();
  std::vector<DecodedArray> arrays(run.origins.size());
  run.reads_in_part = run.wanted.selection.window != Window();
  run.place = [&](size_t index, const PictureInfo& info, Picture& picture) {
    const int64_t columns = info.components.front().width;
    const int64_t bands = std::ssize(info.components);
    DecodedArray& array = arrays[index];
    array.view = {nullptr,
                  {info.components.front().height, columns, bands},
                  {columns * bands, bands, 1},
                  type_for(info)};
    array.depth = std::ranges::max(info.components, {}, &ComponentInfo::depth).depth;
    if (picture.samples == Samples::kSrgb)
      array.depth = array.view.type.bits = std::min(array.view.type.bits, 16);
    if (outputs.empty()) {
      array.memory = station.array_memory(array.view.bytes(), device);
      array.view.data = array.memory.get();
    } else {
      check_output(outputs[index], array.view, info, picture.samples);
      array.view = outputs[index];
    }
    picture.destination = destination_of(array.view, device);
  };
  for (DecodedArray* array = arrays.data(); Outcome & outcome : run_decoding(station, run)) {
    if (!outcome.status.has_picture()) array->memory.reset();
    static_cast<Outcome&>(*array++) = std::move(outcome);
  }
  return arrays;
}

FileInfo describe_file(const Origin& origin, uint64_t max_pixels) {
  const OpenedPicture opened(origin, true, nullptr);
  PicturePlanner planner;
  const Header header = planner.read({opened.bytes}, max_pixels);
  if (has_more_codestreams(header)) fail(StatusCode::kUnsupported, kMoreCodestreams);
  const Layout& layout = *header.layout;
  PictureInfo declared;
  // What cannot be had as declared can still be had as coded.
  if (!guarded([&] { declared = planner.inspect(header, {.samples = Samples::kDeclared}); }).ok())
    declared = planner.inspect(header, {.samples = Samples::kBands});
  const Rect tile = layout.size.first_tile;
  return {planner.inspect(header, {}),
          declared,
          type_for(declared),
          static_cast<uint32_t>(std::min(tile.width(), layout.size.canvas.area.width())),
          static_cast<uint32_t>(std::min(tile.height(), layout.size.canvas.area.height())),
          (layout.main_style.block_style & kHighThroughput) != 0,
          std::ranges::all_of(layout.tile_components, &TileComponent::reversible),
          !header.boxes.leading.empty(),
          PicturePlanner::colour_of(header, {}).model};
}

}  // namespace j2kcuda::arrays
