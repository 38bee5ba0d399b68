// Seeded streams against the oracles, parts of pictures against wholes, and kernels against references.
#include "core/decoding.h"
#include "core/random_streams.h"
#include "runtime/error.h"
#include "support/codestreams.h"

namespace j2kcuda::test {
namespace {

Selection random_selection(Random& random, const Stream& stream) {
  const auto width = static_cast<int>(stream.canvas.area.width());
  const auto height = static_cast<int>(stream.canvas.area.height());
  const auto up_to = [&](int most) { return static_cast<uint32_t>(random.between(0, most)); };
  return {up_to(std::min(stream.coding.levels, 2)),
          0,
          {up_to(width - 1), up_to(height - 1), up_to(width), up_to(height)}};
}

// The window's samples in a whole decode at the same resolution; nothing if it has none.
Image crop_of_whole(const Image& whole, const Canvas& canvas, const Selection& selection) {
  const Window& window = selection.window;
  const int64_t x = canvas.area.x0 + window.x;
  const int64_t y = canvas.area.y0 + window.y;
  const auto reduce = static_cast<int>(selection.reduce);
  const Rect area = canvas.area.intersect({x, y, window.width > 0 ? x + window.width : INT32_MAX,
                                           window.height > 0 ? y + window.height : INT32_MAX});
  Image part;
  for (size_t c = 0; c < whole.size() && !area.reduce(reduce).empty(); ++c) {
    const Component& component = canvas.components[c];
    const Rect all = canvas.area.subsample(component.dx, component.dy).reduce(reduce);
    const Rect own = area.subsample(component.dx, component.dy).reduce(reduce);
    part.push_back(crop(whole[c], {own.x0 - all.x0, own.y0 - all.y0, own.x1 - all.x0, own.y1 - all.y0}));
  }
  return part;
}

void check_windows(Backend backend, const Stream& stream, uint32_t seed) {
  Random random(seed);
  for (int i = 0; i < 3; ++i) {
    const Selection selection = random_selection(random, stream);
    const Decoded whole = decode(backend, stream.bytes, {.reduce = selection.reduce});
    const Image expected = crop_of_whole(whole.image, stream.canvas, selection);
    const Decoded part = decode(backend, stream.bytes, selection);
    if (expected.empty()) {
      EXPECT_THAT(part.status.message, HasSubstr("no pixel")) << "seed " << seed;
    } else {
      EXPECT_TRUE(matches(part, expected)) << stream << ", window " << i;
    }
  }
}

// No 0xFF is made or followed, since what a decoder does after a marker code is its own affair.
Blob scramble_packets(Blob bytes, Random& random) {
  const auto first = static_cast<int>(find_marker(bytes, kSodMarker)) + 2;
  for (int i = random.between(1, 12); i > 0; --i) {
    const int at = random.between(first, static_cast<int>(bytes.size()) - 1);
    if (bytes[at - 1] != 0xFF) bytes[at] = static_cast<uint8_t>(random.between(0, 0xFE));
  }
  return bytes;
}

void check_kernels_on_scrambled(const Stream& stream, uint32_t seed) {
  Random random(seed);
  const Blob bytes = scramble_packets(stream.bytes, random);
  const Decoded reference = decode(Backend::kCpu, bytes);
  const Decoded decoded = decode(Backend::kCuda, bytes);
  EXPECT_EQ(decoded.status.message, reference.status.message) << "seed " << seed;
  if (reference.status.has_picture()) {
    EXPECT_LE(peak_error(decoded.image, reference.image), stream.tolerance()) << stream;
  }
}

// Grey but for a few specks, so that most blocks are not coded. It is wide enough for strips that touch no
// edge.
Stream random_specks(uint32_t seed) {
  Random random(seed);
  Stream stream{seed, make_canvas(random.between(380, 800), random.between(40, 150), random.pick({1, 3, 3}),
                                  random.pick({8, 10, 16}))};
  const int x = random.between(0, 40);
  const int y = random.between(0, 40);
  stream.canvas.area = {x, y, x + stream.canvas.area.x1, y + stream.canvas.area.y1};
  stream.coding = {.irreversible = random.one_in(2),
                   .component_transform = stream.canvas.components.size() == 3,
                   .levels = random.between(1, 3),
                   .block = {4 << random.between(0, 4), 4 << random.between(0, 4)}};
  if (random.one_in(6)) stream.coding.precinct = {8, 8};  // At the third level, blocks of one column.
  stream.source = make_image(stream.canvas, Content::kBlack);
  for (Plane& plane : stream.source) {
    std::ranges::fill(plane.samples, 1 << (plane.depth - 1));
    for (int speck = random.between(0, 6); speck > 0; --speck)
      plane.at(random.between(0, plane.width - 1), random.between(0, plane.height - 1)) = 0;
  }
  stream.bytes = encode(stream.canvas, stream.source, stream.coding);
  stream.expected = oracle_decode(stream.bytes);
  return stream;
}

ON_BOTH_BACKENDS(SeededStreams);

// The noise leaves its coefficients in the memory where those blocks lie.
TEST_P(SeededStreams, BlocksThatWereNotCodedCountAsZero) {
  for (uint32_t seed = 0; seed < seeds(24); ++seed) {
    const Stream stream = random_specks(seed);
    if (seed % 4 == 0) {
      ASSERT_TRUE(decode(encode(stream.canvas, make_image(stream.canvas, Content::kNoise), stream.coding))
                      .status.ok());
    }
    EXPECT_TRUE(matches(decode(stream.bytes), stream.expected, stream.tolerance())) << stream;
    if (seed % 3 == 0) check_windows(GetParam(), stream, seed);
  }
}

TEST_P(SeededStreams, ClassicOnesMatchOpenJpeg) {
  for (uint32_t seed = 0; seed < seeds(200); ++seed) {
    const Stream stream = random_classic_stream(seed);
    EXPECT_TRUE(matches(decode(stream.bytes), stream.expected, stream.tolerance())) << stream;
  }
}

TEST_P(SeededStreams, HtOnesMatchOpenJpeg) {
  NEED_HT_ENCODER();
  for (uint32_t seed = 0; seed < seeds(120); ++seed) {
    const Stream stream = random_ht_stream(seed);
    EXPECT_TRUE(matches(decode(stream.bytes), stream.expected, stream.tolerance())) << stream;
  }
}

TEST_P(SeededStreams, FewerLevelsAndLayersMatchOpenJpeg) {
  for (uint32_t seed = 1000; seed < 1000 + seeds(60); ++seed) {
    const Stream stream = random_classic_stream(seed);
    Random random(seed);
    const int reduce = random.between(0, stream.coding.levels);
    const int layers = random.between(1, 3);
    if (stream.canvas.area.reduce(reduce).empty()) continue;
    EXPECT_TRUE(
        matches(decode(stream.bytes, {static_cast<uint32_t>(reduce), static_cast<uint32_t>(layers), {}}),
                oracle_decode(stream.bytes, reduce, layers), stream.tolerance()))
        << stream;
  }
}

TEST_P(SeededStreams, AClassicWindowEqualsTheCropOfTheWhole) {
  for (uint32_t seed = 2000; seed < 2000 + seeds(40); ++seed)
    check_windows(GetParam(), random_classic_stream(seed), seed);
}

TEST_P(SeededStreams, AnHtWindowEqualsTheCropOfTheWhole) {
  NEED_HT_ENCODER();
  for (uint32_t seed = 2000; seed < 2000 + seeds(25); ++seed)
    check_windows(GetParam(), random_ht_stream(seed), seed);
}

TEST(Kernels, AgreeWithTheReferenceOnScrambledClassicBlocks) {
  NEED_GPU();
  for (uint32_t seed = 3000; seed < 3000 + seeds(100); ++seed)
    check_kernels_on_scrambled(random_classic_stream(seed), seed);
}

TEST(Kernels, AgreeWithTheReferenceOnScrambledHtBlocks) {
  NEED_GPU();
  NEED_HT_ENCODER();
  for (uint32_t seed = 3000; seed < 3000 + seeds(100); ++seed)
    check_kernels_on_scrambled(random_ht_stream(seed), seed);
}

TEST(Kernels, AgreeWithTheReferenceOnScrambledHtRefinement) {
  NEED_GPU();
  NEED_DATA("wild");
  const Blob file = read_file(data_path("wild/simple_dec_irv97_64x64_tiles_yuv.jph"));
  const Blob start = {0xFF, 0x4F, 0xFF, 0x51};
  Stream stream{0,
                make_canvas(0, 0, 3, 8),
                {.irreversible = true},
                {},
                {std::ranges::search(file, start).begin(), file.end()}};
  for (; stream.seed < seeds(20); ++stream.seed) check_kernels_on_scrambled(stream, stream.seed);
}

// Anything may come of it but a crash, a hang, or a fault with no message.
TEST_P(SeededStreams, DamageAnywhereEndsInAStatus) {
  int pictures = 0;
  for (uint32_t seed = 4000; seed < 4000 + seeds(150); ++seed) {
    Blob bytes = random_classic_stream(seed).bytes;
    Random random(seed);
    // The picture's size is spared, so that the test stays quick.
    constexpr int kEndOfSizes = 24;
    const int last = static_cast<int>(bytes.size()) - 1;
    for (int i = random.between(1, 3); i > 0; --i) {
      bytes[random.between(kEndOfSizes, random.one_in(2) ? std::min(last, 120) : last)] =
          static_cast<uint8_t>(random.between(0, 255));
    }
    if (random.one_in(4)) bytes.resize(random.between(0, last));
    bytes.shrink_to_fit();
    const Status status = decode(bytes).status;
    EXPECT_EQ(status.message.empty(), status.ok()) << "seed " << seed;
    EXPECT_NE(status.code, StatusCode::kDeviceFailure) << "seed " << seed << ": " << status.message;
    pictures += status.has_picture() ? 1 : 0;
  }
  EXPECT_GT(pictures, 30);
}

}  // namespace
}  // namespace j2kcuda::test
