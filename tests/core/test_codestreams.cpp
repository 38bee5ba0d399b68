// Streams that have tripped other decoders, and streams that must be refused.
#include <j2kcuda/transcoder.h>

#include "core/decoding.h"
#include "support/claims.h"
#include "tables/decode_tables.h"

namespace j2kcuda::test {
namespace {

const Canvas kCanvas = make_canvas(97, 61, 3, 8);
const Image kImage = make_image(kCanvas);

Status refusal(const Blob& bytes) { return decode(Backend::kCpu, bytes).status; }

ON_BOTH_BACKENDS(Codestreams);

TEST_P(Codestreams, EveryModeSwitchIsExact) {
  for (int style = 0; style < 64; ++style) {
    EXPECT_TRUE(matches(decode(encode(kCanvas, kImage, {.block_style = style})), kImage))
        << "style " << style;
  }
}

TEST_P(Codestreams, EveryBlockShapeIsExact) {
  for (int width = 4; width <= 1024; width *= 2) {
    const Size block{width, 4096 / width};
    const Canvas canvas = make_canvas(block.width + 5, block.height + 3, 1, 9);
    const Image image = make_image(canvas);
    EXPECT_TRUE(matches(decode(encode(canvas, image, {.levels = 0, .block = block})), image))
        << "width " << width;
  }
}

TEST_P(Codestreams, EveryHtBlockShapeIsExact) {
  NEED_HT_ENCODER();
  for (int width = 4; width <= 1024; width *= 2) {
    const Size block{width, 4096 / width};
    const Canvas canvas = make_canvas(2 * block.width + 5, 2 * block.height + 3, 1, 10);
    const Image image = make_image(canvas);
    EXPECT_TRUE(matches(decode(encode_ht(canvas, image, {.levels = 1, .block = block})), image))
        << "width " << width;
  }
}

TEST_P(Codestreams, SamplesOfMoreThanSixteenBitsAreExact) {
  const Canvas canvas = make_canvas(50, 40, 3, 22);
  const Image image = make_image(canvas);
  EXPECT_TRUE(matches(decode(encode(canvas, image, {.component_transform = true})), image));
}

TEST_P(Codestreams, ATilePartHeaderOverridesTheMainOne) {
  const Blob plain = encode(kCanvas, kImage, {.levels = 2, .block = {16, 16}});
  const Blob other = encode(kCanvas, kImage, {.irreversible = true, .levels = 4});
  const Blob own =
      join({segment(kCommentMarker, {0, 1, 'h', 'i'}), copy_segment(plain, kCod), copy_segment(plain, kQcd)});
  const Blob spliced =
      join({slice(other, 0, find_marker(other, kSotMarker)), slice(plain, find_marker(plain, kSotMarker))});
  EXPECT_TRUE(matches(decode(add_to_tile_header(spliced, own)), kImage));
}

TEST_P(Codestreams, ALastTilePartMayHaveNoLength) {
  Blob bytes = encode(kCanvas, kImage);
  write_number(bytes, find_marker(bytes, kSotMarker) + kTilePartLengthOffset, 4, 0);
  EXPECT_TRUE(matches(decode(bytes), kImage));
}

TEST_P(Codestreams, AnEmptyTilePartBeyondThoseDeclaredIsHarmless) {
  const Blob bytes = encode(kCanvas, kImage);
  const Blob empty = join({segment(kSotMarker, {0, 0, 0, 0, 0, 14, 1, 1}), big_endian(kSodMarker, 2)});
  EXPECT_TRUE(matches(decode(insert_at(bytes, bytes.size() - 2, empty)), kImage));
}

TEST_P(Codestreams, ACutFrameShowsWhatArrived) {
  const Blob bytes = encode(kCanvas, kImage, {.layer_ratios = {30, 8, 0}});
  double last_error = 0;
  for (const size_t length : {bytes.size() - 5, bytes.size() / 2, bytes.size() / 10}) {
    const Decoded decoded = decode(slice(bytes, 0, length));
    ASSERT_EQ(decoded.status.code, StatusCode::kDamaged) << length;
    EXPECT_THAT(decoded.status.message, HasSubstr("tile 0"));
    const double error = difference(decoded.image[2], kImage[2]).mean_square;
    EXPECT_GT(error, last_error);
    EXPECT_LT(error, length > bytes.size() / 2 ? 30 : 2500);
    last_error = error;
  }
}

TEST_P(Codestreams, LossyOvershootIsClamped) {
  for (const int depth : {8, 12, 16}) {
    const Canvas canvas = make_canvas(128, 64, 3, depth);
    const Image image = make_image(canvas, Content::kBlackAndWhiteNoise);
    for (const bool irreversible : {false, true}) {
      const Decoded decoded = decode(encode(
          canvas, image, {irreversible, true, 3, {32, 32}, 0, {}, {}, {}, 0, false, 0, {depth / 4.0F}}));
      EXPECT_TRUE(matches(decoded, image, (1 << depth) / 2)) << depth << " bits";
      EXPECT_GT(peak_error(decoded.image, image), 0);
      EXPECT_EQ(std::ranges::max(decoded.image[0].samples), (1 << depth) - 1);
      EXPECT_EQ(std::ranges::min(decoded.image[0].samples), 0);
    }
  }
}

TEST_P(Codestreams, ASymbolThatRateControlCutShortIsNoDamage) {
  const Canvas canvas = make_canvas(640, 512, 1, 8);
  const Blob bytes =
      encode(canvas, make_image(canvas, Content::kNoise),
             {.levels = 1, .block = {4, 4}, .block_style = kSegmentationSymbols, .layer_ratios = {1.5}});
  EXPECT_TRUE(matches(decode(bytes), oracle_decode(bytes)));
}

TEST(Refusals, NameAPart2Marker) {
  const Blob bytes = encode(kCanvas, kImage);
  const Blob nonlinearity = segment(0xFF76, {0xFF, 0xFF, 7, 3});
  for (const Blob& edited :
       {insert_at(bytes, find_marker(bytes, kQcd), nonlinearity), add_to_tile_header(bytes, nonlinearity)}) {
    EXPECT_EQ(refusal(edited).code, StatusCode::kUnsupported);
    EXPECT_THAT(refusal(edited).message, HasSubstr("NLT"));
  }
}

TEST(Refusals, NameAPart2MarkerInAnHtHeader) {
  NEED_HT_ENCODER();
  const Blob bytes = encode_ht(kCanvas, kImage);
  EXPECT_THAT(
      refusal(insert_at(bytes, find_marker(bytes, kQcd), segment(0xFF76, {0xFF, 0xFF, 7, 3}))).message,
      HasSubstr("NLT"));
}

TEST(Refusals, NameAPart2Wavelet) {
  Blob bytes = encode(kCanvas, kImage);
  bytes[find_marker(bytes, kCod) + 13] = 2;
  EXPECT_EQ(refusal(bytes).code, StatusCode::kUnsupported);
  EXPECT_THAT(refusal(bytes).message, HasSubstr("Part 2"));
}

TEST(Refusals, NameEachLimit) {
  Transcoder transcoder({.backend = Backend::kCpu});
  for (const Claim& claim : kExcessiveClaims) {
    const Blob bytes = claim.write();
    const Compressed picture{bytes};
    for (const Status& status : {refusal(bytes), transcoder.transcode({&picture, 1}).front().status}) {
      EXPECT_THAT(status.code, testing::AnyOf(StatusCode::kTooLarge, StatusCode::kInvalid)) << claim.name;
      EXPECT_THAT(status.message, HasSubstr(claim.name));
    }
  }
}

TEST(Refusals, SpareLargePictures) {
  for (const Claim& claim : std::initializer_list<Claim>{
           {"an archive's scan", 16384, 0, 4, 25, 8, 5, 8},
           {"a map in small tiles", 16384, 256, 3, 10, 5},
           {"a hyperspectral cube", 1024, 0, 1024, 20, 5},
           {"the most tiles", 255, 1},
           {"the most components", 8, 0, 16384},
           {"the most layers", 512, 0, 3, 65535, 5},
       }) {
    EXPECT_NO_THROW(Decoder({.backend = Backend::kCpu}).inspect(claim.write())) << claim.name;
  }
}

TEST(Refusals, CoverWhatIsNoPicture) {
  for (const Blob& bytes : {Blob(), Blob(100), text_bytes("\x89PNG\r\n and so on")}) {
    EXPECT_EQ(refusal(bytes).code, StatusCode::kInvalid);
    EXPECT_THAT(refusal(bytes).message, HasSubstr("JPEG 2000"));
  }
}

TEST(Refusals, CoverEveryCutInTheHeaders) {
  const Blob file = make_file(kCanvas, encode(kCanvas, kImage), enumerated_colour(16));
  for (size_t length = 0; length < 260; ++length)
    EXPECT_FALSE(refusal(slice(file, 0, length)).ok()) << length;
}

}  // namespace
}  // namespace j2kcuda::test
