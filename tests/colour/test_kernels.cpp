// The conversion kernels against their host reference, on random pictures, formats and sizes.
#include "core/random_streams.h"
#include "inference/random_frames.h"
#include "stages/image/conversion_plan.h"

namespace j2kcuda::test {
namespace {

Signal with_random_look(Signal signal, Random& random) {
  signal.primaries = random.pick({1, 1, 9, 12});
  signal.transfer = random.pick({1, 1, 13, 16, 18});
  return signal;
}

// Some differ from the usual in a way that rules out one table for all code values.
PixelFormat random_cinema_pixels(Random& random) {
  const int depth = random.pick({8, 10, 12, 12, 12, 13});
  PixelFormat format = planar(ColourModel::kXyz, depth, random.one_in(6) ? 2 : 1, 1, false);
  if (depth == 12 && random.one_in(6)) format.colours[random.between(0, 2)].depth = 10;
  format.signal.full_range = !random.one_in(4);
  return format;
}

// Its planes, in one allocation that ends with the last sample. Some have unaligned rows.
struct TargetMemory {
  TargetMemory(const RawFormat& format, bool is_aligned) {
    for (const PlaneShape& shape : plane_shapes(format.pixels, format.width, format.height)) {
      const size_t alignment = is_aligned ? 16 : format.pixels.bytes;
      places.push_back({round_up(size, alignment), round_up(shape.row_bytes, alignment)});
      size = places.back().offset + places.back().pitch * (shape.rows - 1) + shape.row_bytes;
    }
  }

  [[nodiscard]] Surface::Plane plane(uint8_t* base, int p) const {
    return {base + places[p].offset, places[p].pitch};
  }

  std::vector<PlanePlace> places;
  size_t size = 0;
};

uint8_t* address_of(OutputMemory& memory) {
  return static_cast<uint8_t*>(memory.destination(8, {}, {}).memory);
}

Blob convert_on(Backend backend, const ConversionPlan& plan, const RawFrame& source,
                const TargetMemory& layout) {
  OutputMemory output(backend, layout.size);
  OutputMemory scratch(backend, plan.scratch_bytes());
  Blob upload(plan.table_bytes());
  plan.write(
      upload.data(), address_of(scratch), [&](int p) { return source.planes[p]; },
      [&](int p) { return layout.plane(address_of(output), p); });
  OutputMemory tables(backend, upload);
  const Workspace frame(address_of(tables));
  if (backend == Backend::kCpu) {
    convert_on_host(frame);
  } else {
    const std::shared_ptr<Device> device = open_device(primary_context(0));
    const std::unique_ptr<DeviceQueue> queue = device->make_queue();
    const ConversionTables* described = &plan.tables();
    launch_conversions({{frame}, 1}, {&described, 1}, queue->select(std::nullopt));
    queue->wait();
  }
  return output.read();
}

void check_conversion(Random& random, bool is_cinema) {
  RawFormat from = random_format(random);
  if (is_cinema) from.pixels = random_cinema_pixels(random);
  from.height += random.pick({0, 0, 0, from.width > 400 ? 0 : 30});
  from.scan = random.pick({Scan::kProgressive, Scan::kProgressive, Scan::kInterlaced, Scan::kBottomField});
  RawFormat to{from.width, from.height, random_pixels(random), {random.one_in(2), random.one_in(2)}};
  if (random.one_in(2)) {
    from.pixels.signal = with_random_look(from.pixels.signal, random);
    to.pixels.signal = with_random_look(to.pixels.signal, random);
  }
  std::optional<Scaling> scaling;
  if (random.one_in(3)) {
    to.width = random.between(1, random.pick({4, 60, 600}));
    to.height = random.between(1, 20);
    const int left = random.one_in(2) ? 0 : random.between(0, to.width / 3);
    const int top = random.one_in(2) ? 0 : random.between(0, to.height / 3);
    scaling = Scaling::of({0, 0, from.width, from.height}, {left, top, to.width - left, to.height - top});
  }
  SourcePicture source = SourcePicture::of(from, to.pixels.alpha.has_value());
  source.premultiplied = source.alpha && random.one_in(3);
  source.repeats_chroma = random.one_in(5);
  const ConversionPlan plan(source, map_colours(colour_of(from), {to.pixels.signal}), to, scaling);
  const RandomFrame picture(from, random, 1000, true);
  const TargetMemory layout(to, !random.one_in(5));
  Blob expected = convert_on(Backend::kCpu, plan, picture.on_host, layout);
  Blob written = convert_on(Backend::kCuda, plan, picture.on_device, layout);

  // A plain power is so steep at 0 that the last bit of the light shows there.
  const bool has_light = plan.tables().conversions[0].has_light || source.premultiplied;
  for (int c = 0; c < to.components(); ++c) {
    const SamplePlace& place = to.place(c);
    const Source theirs = source_at(layout.plane(expected.data(), place.plane), place, to.pixels.bytes);
    const Source ours = source_at(layout.plane(written.data(), place.plane), place, to.pixels.bytes);
    const int limit = has_light ? std::max(1 << place.depth >> 8, 1) : place.depth == 16 ? 3 : 1;
    for (int y = 0; y < ceil_div(to.height, place.dy); ++y) {
      for (int x = 0; x < ceil_div(to.width, place.dx); ++x)
        ASSERT_NEAR(ours.at(x, y), theirs.at(x, y), limit) << "component " << c << " at " << x << "," << y;
    }
  }
  // Nothing is written between the rows.
  for (size_t p = 0; p < layout.places.size(); ++p) {
    const PlaneShape shape = plane_shapes(to.pixels, to.width, to.height)[p];
    for (size_t i = 0; i < layout.places[p].pitch * (shape.rows - 1); ++i) {
      if (i % layout.places[p].pitch < shape.row_bytes) continue;
      ASSERT_EQ(written[layout.places[p].offset + i], OutputMemory::kUntouched);
    }
  }
}

void check_conversions(uint32_t count, bool is_cinema) {
  for (uint32_t seed = 0; seed < seeds(count) && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    check_conversion(random, is_cinema);
  }
}

TEST(ConversionKernels, MatchTheirReference) {
  NEED_GPU();
  check_conversions(400, false);
}

// The bits of a word above its sample are random too, and must not lead past the table of code values.
TEST(ConversionKernels, MatchTheirReferenceOnCinema) {
  NEED_GPU();
  check_conversions(200, true);
}

}  // namespace
}  // namespace j2kcuda::test
