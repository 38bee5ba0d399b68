#include "core/random_streams.h"

#include "tables/decode_tables.h"

namespace j2kcuda::test {
namespace {

int random_side(Random& random) { return random.between(1, random.pick({3, 20, 70, 150, 300})); }

Size random_block(Random& random) {
  const int width_log2 = random.one_in(2) ? random.between(5, 6) : random.between(2, 10);
  return {1 << width_log2, 1 << random.between(2, 12 - width_log2)};
}

void randomise_geometry(Random& random, Stream& stream, bool has_offsets) {
  Rect& area = stream.canvas.area;
  Coding& coding = stream.coding;
  if (has_offsets) area = {random.between(0, 70), random.between(0, 70), 0, 0};
  area.x1 = area.x0 + random_side(random);
  area.y1 = area.y0 + random_side(random);
  coding.irreversible = random.one_in(2);
  coding.levels = random.between(0, 5);
  coding.block = random_block(random);
  coding.progression = random.between(0, 4);
  coding.length_markers = random.one_in(4);
  if (random.one_in(3)) coding.precinct = {1 << random.between(3, 7), 1 << random.between(3, 7)};
  if (random.one_in(3)) {
    coding.tile = {random.between(33, 130), random.between(33, 130)};
    coding.tile_offset = {std::max<int>(0, static_cast<int>(area.x0) - random.between(0, 32)),
                          std::max<int>(0, static_cast<int>(area.y0) - random.between(0, 32))};
  }
  if (random.one_in(4)) coding.tile_parts = random.pick({'R', 'C'});
}

void randomise_components(Random& random, Stream& stream, bool may_differ) {
  const int count = may_differ ? random.pick({1, 2, 3, 3, 3, 4, 5}) : random.pick({1, 3});
  // OpenJPEG's 9/7 coefficients can outgrow their subband's range if there are few bits.
  const int depth =
      std::max(random.pick({1, 2, 5, 8, 8, 8, 10, 12, 12, 15, 16}), stream.coding.irreversible ? 5 : 1);
  stream.coding.component_transform = count >= 3 && random.one_in(2);
  for (int c = 0; c < count; ++c) {
    Component& component = stream.canvas.components.emplace_back(Component{depth});
    if (stream.coding.component_transform && c < 3) continue;
    if (c > 0 && random.one_in(2)) component = {depth, false, random.between(1, 4), random.between(1, 3)};
    if (may_differ && random.one_in(4))
      component.depth = stream.coding.irreversible ? random.between(5, 16) : random.between(1, 20);
    component.is_signed = may_differ && random.one_in(4);
  }
}

// OpenJPEG's forward wavelet fails on an empty level, and its 9/7 one on a single column too.
bool has_thin_level(const Stream& stream) {
  const Rect& area = stream.canvas.area;
  const Coding& coding = stream.coding;
  const Size step = coding.tile.width > 0 ? coding.tile : Size{1000, 1000};
  for (int64_t y = coding.tile_offset.height; y < area.y1; y += step.height) {
    for (int64_t x = coding.tile_offset.width; x < area.x1; x += step.width) {
      for (const Component& component : stream.canvas.components) {
        const Rect tile =
            area.intersect({x, y, x + step.width, y + step.height}).subsample(component.dx, component.dy);
        const Rect level = tile.reduce(std::max(coding.levels - 1, 0));
        if (level.empty() || (coding.irreversible && level.width() < 2)) return true;
      }
    }
  }
  return false;
}

Content random_content(Random& random) {
  return random.pick({Content::kScene, Content::kScene, Content::kScene, Content::kNoise,
                      Content::kBlackAndWhiteNoise, Content::kBlack});
}

}  // namespace

int Stream::depth() const { return std::ranges::max(canvas.components, {}, &Component::depth).depth; }
int Stream::tolerance() const { return !coding.irreversible ? 0 : depth() > 12 ? 5 : 1; }

std::ostream& operator<<(std::ostream& out, const Stream& stream) {
  const Coding& coding = stream.coding;
  return out << "seed " << stream.seed << ": " << stream.canvas.area.width() << "x"
             << stream.canvas.area.height() << ", " << stream.canvas.components[0].depth << " bits, "
             << (coding.irreversible ? "9/7, " : "5/3, ") << coding.levels << " levels, style "
             << coding.block_style << ", tiles " << coding.tile.width << ", last ratio "
             << coding.layer_ratios.back() << " of " << coding.layer_ratios.size();
}

// The encoders refuse some legal settings and miscode a few, so those are drawn again.
Stream random_classic_stream(uint32_t seed) {
  for (Random random(seed);;) {
    Stream stream{seed};
    randomise_geometry(random, stream, random.one_in(2));
    randomise_components(random, stream, true);
    Coding& coding = stream.coding;
    coding.block_style = random.one_in(2) ? random.between(0, 63) : 0;
    // OpenJPEG overruns its buffer for a small block with many terminated passes.
    if (stream.depth() > 8) coding.block_style &= ~kTerminateAll;
    if (stream.depth() > 12) coding.block_style &= ~kBypass;
    coding.packet_markers = random.one_in(4);
    coding.progression_change =
        coding.tile.width == 0 && coding.tile_parts == 0 && coding.levels > 0 && random.one_in(4);
    if (has_thin_level(stream)) continue;
    stream.source = make_image(stream.canvas, random_content(random), seed);
    const std::optional<Blob> whole = try_encode(stream.canvas, stream.source, coding);
    if (!whole || peak_error(oracle_decode(*whole), stream.source) > (coding.irreversible ? 8 : 0)) continue;
    coding.layer_ratios = random.pick<std::vector<float>>({{0}, {40, 10, 0}, {6}, {30, 12, 5}});
    stream.bytes = try_encode(stream.canvas, stream.source, coding).value_or(Blob());
    stream.expected = oracle_decode(stream.bytes);
    if (!stream.expected.empty()) return stream;
  }
}

Stream random_ht_stream(uint32_t seed) {
  for (Random random(seed);;) {
    Stream stream{seed};
    randomise_geometry(random, stream, false);
    randomise_components(random, stream, false);
    // OpenJPH orders packets by position only where the subsampling is a power of two.
    const bool by_position = stream.coding.progression == 2 || stream.coding.progression == 3;
    const auto by_three = [](const Component& c) { return c.dx == 3 || c.dy == 3; };
    if (stream.canvas.components[0].depth < 5 ||
        (by_position && std::ranges::any_of(stream.canvas.components, by_three)))
      continue;
    stream.source = make_image(stream.canvas, random_content(random), seed);
    stream.bytes = encode_ht(stream.canvas, stream.source, stream.coding);
    stream.expected = oracle_decode(stream.bytes);
    if (stream.coding.irreversible ? !stream.expected.empty()
                                   : peak_error(stream.expected, stream.source) == 0)
      return stream;
  }
}

}  // namespace j2kcuda::test
