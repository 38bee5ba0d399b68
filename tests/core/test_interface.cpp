// The installed header: destinations, batches and statuses.
#include <j2kcuda/transcoder.h>

#include <deque>
#include <semaphore>
#include <thread>

#include "core/encoding.h"
#include "runtime/error.h"
#include "support/codestreams.h"
#include "tables/decode_tables.h"

namespace j2kcuda::test {
namespace {

ON_BOTH_BACKENDS(Interface);

TEST_P(Interface, WritesOnlyTheSamplesAtAnyOffsetAndPitch) {
  const Canvas canvas = make_canvas(150, 37, 3, 8);
  const Image image = make_image(canvas);
  const Blob bytes = encode(canvas, image, {.component_transform = true});
  for (int variant = 0; variant < 16; ++variant) {
    const size_t size = (variant & 1) != 0 ? 2 : 1;
    const bool interleaved = (variant & 2) != 0;
    const size_t offset = (variant & 4) != 0 ? 3 * size : 64;
    const size_t pitch = (variant & 8) != 0 ? 451 * size : 1024;
    std::vector<PlanePlace> planes;
    for (size_t p = 0; p < (interleaved ? 1U : 3U); ++p) planes.push_back({offset + 40 * pitch * p, pitch});
    Blob expected(offset + 120 * pitch, OutputMemory::kUntouched);
    for (size_t i = 0; i < 3 * image[0].samples.size(); ++i) {
      const size_t c = i % 3;
      const size_t x = i / 3 % 150;
      const size_t at =
          planes[interleaved ? 0 : c].offset + i / 450 * pitch + size * (interleaved ? 3 * x + c : x);
      expected[at + size - 1] = 0;
      expected[at] = static_cast<uint8_t>(image[c].samples[i / 3]);
    }
    OutputMemory memory(GetParam(), expected.size());
    const Picture picture{.bytes = bytes,
                          .destination = memory.destination(
                              static_cast<int>(8 * size),
                              interleaved ? SampleLayout::kInterleaved : SampleLayout::kPlanar, planes)};
    ASSERT_EQ(decoder_for(GetParam()).decode({&picture, 1}).at(0).message, "");
    EXPECT_TRUE(memory.read() == expected) << "variant " << variant;
  }
}

TEST_P(Interface, ADeepSampleKeepsItsTopBitsInHostMemory) {
  const Canvas canvas = make_canvas(33, 9, 1, 12);
  const Image image = make_image(canvas);
  const Blob bytes = encode(canvas, image);
  Blob written(image[0].samples.size());
  const Picture picture{
      .bytes = bytes,
      .destination = {written.data(), written.size(), 8, SampleLayout::kPlanar, {{0, 33}}, true}};
  ASSERT_EQ(decoder_for(GetParam()).decode({&picture, 1}).at(0).message, "");
  for (size_t i = 0; i < written.size(); ++i) ASSERT_EQ(written[i], image[0].samples[i] >> 4) << i;
}

TEST_P(Interface, SubmittedPicturesAreCollectedInOrderWithTheBadOnes) {
  const Options options{.backend = GetParam()};
  Encoder encoder(options);
  Transcoder transcoder(options);
  Decoder decoder(options);
  constexpr size_t kCount = 9;
  const auto is_bad = [](size_t i) { return i % 4 == 1; };
  std::vector<Blob> before;
  for (size_t i = 0; i < kCount; ++i) {
    const Blob& samples = before.emplace_back(16 * 8, static_cast<uint8_t>(20 * i));
    encoder.submit(std::array{RawPicture{.width = is_bad(i) ? 0U : 16U,
                                         .height = 8,
                                         .memory = samples.data(),
                                         .size = samples.size(),
                                         .components = {{0, 16, 1}},
                                         .colour = RawColour::kGrey,
                                         .on_host = true}});
  }
  EXPECT_EQ(encoder.pending(), kCount);
  EXPECT_THROW(encoder.encode({}), Error);

  std::deque<Blob> coded;
  for (size_t i = 0; i < kCount; ++i) {
    const Encoded encoded = encoder.collect();
    EXPECT_EQ(encoded.status.ok(), !is_bad(i));
    transcoder.submit(std::array{Compressed{coded.emplace_back(encoded.bytes)}});
  }
  EXPECT_THROW(encoder.collect(), Error);

  // A second thread collects while this one submits.
  std::vector<Blob> after(kCount, Blob(16 * 8));
  std::counting_semaphore<> submitted(0);
  std::jthread collector([&] {
    for (size_t i = 0; i < kCount; ++i) {
      submitted.acquire();
      EXPECT_EQ(decoder.collect().ok(), !is_bad(i));
      EXPECT_EQ(after[i] == before[i], !is_bad(i));
    }
  });
  for (Blob& samples : after) {
    decoder.submit(std::array{Picture{
        .bytes = coded.emplace_back(transcoder.collect().bytes),
        .destination = {
            .memory = samples.data(), .size = samples.size(), .planes = {{0, 16}}, .on_host = true}}});
    submitted.release();
  }
  collector.join();
  EXPECT_EQ(decoder.pending() + transcoder.pending(), 0U);
}

TEST_P(Interface, RefusesADestinationThatDoesNotFit) {
  const Canvas canvas = make_canvas(20, 10, 1, 8);
  const Blob bytes = encode(canvas, make_image(canvas));
  OutputMemory memory(GetParam(), 400);
  const auto attempt = [&](int bits, std::vector<PlanePlace> planes, const Selection& selection = {}) {
    const Picture picture{bytes, selection, Samples::kAsCoded,
                          memory.destination(bits, SampleLayout::kPlanar, std::move(planes))};
    return decoder_for(GetParam()).decode({&picture, 1}).at(0).message;
  };
  EXPECT_THAT(attempt(8, {{201, 20}}), HasSubstr("reaches past"));
  EXPECT_THAT(attempt(8, {{0, SIZE_MAX}}), HasSubstr("reaches past"));
  EXPECT_THAT(attempt(8, {{0, 19}}), HasSubstr("pitch"));
  EXPECT_THAT(attempt(16, {{1, 40}}, {.reduce = 1}), HasSubstr("aligned"));
  EXPECT_THAT(attempt(12, {{0, 40}}), HasSubstr("sample_bits"));
  EXPECT_THAT(attempt(8, {}), HasSubstr("planes"));
  EXPECT_THAT(attempt(8, {{0, 20}}, {.reduce = 4}), HasSubstr("only 3"));
  EXPECT_THAT(attempt(8, {{0, 20}}, {.window = {20, 0, 1, 1}}), HasSubstr("outside"));
  EXPECT_THAT(memory.read(), testing::Each(OutputMemory::kUntouched));
}

TEST_P(Interface, EachPictureOfALargeBatchHasItsOwnSelectionAndStatus) {
  const Canvas canvas = make_canvas(90, 80, 1, 8);
  const Image image = make_image(canvas);
  const Blob bytes = encode(canvas, image);
  const Blob junk(50);
  std::vector<Picture> pictures;
  for (uint32_t i = 0; i < Batch::kMaxFrames + 6; ++i)
    pictures.push_back({i == 7 ? junk : bytes, {i % 2, 0, {i / 2 * 2, 4, 10, 12}}});
  const std::vector<Decoded> results = decode_all(GetParam(), pictures);
  const Image half = oracle_decode(bytes, 1);
  for (int i = 0; i < std::ssize(results); ++i) {
    if (i == 7) continue;
    const Plane expected =
        i % 2 == 0 ? crop(image[0], {i, 4, i + 10, 16}) : crop(half[0], {i / 2, 2, i / 2 + 5, 8});
    EXPECT_TRUE(matches(results[i], {expected})) << "picture " << i;
  }
  EXPECT_EQ(results[7].status.code, StatusCode::kInvalid);
}

// With no wavelet the blocks are squares of the picture, and the last one's bytes end the stream.
TEST_P(Interface, NamesTheDamagedBlocksOfAMixedBatchAndSparesTheRest) {
  NEED_HT_ENCODER();
  std::vector<Image> images;
  std::vector<Blob> streams;
  for (int i = 0; i < 6; ++i) {
    const Canvas canvas = make_canvas(224 + 32 * i, 192, 1, 8);
    Image& image = images.emplace_back(make_image(canvas, Content::kScene, i));
    std::ranges::replace(image[0].samples, 0,
                         1);  // OpenJPH miscodes the lowest value when there is no wavelet.
    streams.push_back(i % 2 == 0 ? encode_ht(canvas, image, {.levels = 0})
                                 : encode(canvas, image, {.levels = 0, .block_style = kSegmentationSymbols}));
  }
  streams[2][streams[2].size() - 3] = 0xFE;  // The top of the suffix length.
  streams[3][streams[3].size() - 20] ^= 0x15;
  std::vector<Picture> pictures(streams.size());
  std::ranges::transform(streams, pictures.begin(),
                         [](const Blob& bytes) { return Picture{.bytes = bytes}; });
  const std::vector<Decoded> results = decode_all(GetParam(), pictures);

  EXPECT_EQ(results[2].status.message,
            "tile 0, component 0, resolution 0, band LL, block 8,5: its HT cleanup segment has an impossible "
            "suffix length");
  EXPECT_EQ(results[3].status.message,
            "tile 0, component 0, resolution 0, band LL, block 9,5: a segmentation symbol is wrong");
  for (const int i : {0, 1, 4, 5}) EXPECT_TRUE(matches(results[i], images[i])) << "picture " << i;
  for (const int i : {2, 3}) {
    ASSERT_EQ(results[i].status.code, StatusCode::kDamaged);
    const int width = images[i][0].width;
    for (const Rect& spared : {Rect{0, 0, width, 160}, Rect{0, 160, width - 32, 192}}) {
      EXPECT_EQ(difference(crop(results[i].image[0], spared), crop(images[i][0], spared)).peak, 0);
    }
  }
}

TEST(Backends, AnAbsentGpuIsAnErrorAndNoFallback) {
  EXPECT_EQ(guarded([] { Decoder({.device_id = 1000}); }).code, StatusCode::kNoGpu);
}

}  // namespace
}  // namespace j2kcuda::test
