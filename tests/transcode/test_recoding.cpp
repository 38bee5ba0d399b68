// Classic to HT and back.
#include "core/encoding.h"
#include "core/random_streams.h"
#include "formats/j2k/colour/colour_description.h"
#include "formats/j2k/frame_writer.h"
#include "formats/j2k/markers.h"
#include "formats/j2k/profiles.h"
#include "support/codestreams.h"
#include "transcode/transcoding.h"

namespace j2kcuda::test {
namespace {

ON_BOTH_BACKENDS(Recoding);

const TranscodeSettings kToHt{.format = Format::kHt};
const TranscodeSettings kToClassic{.format = Format::kClassic};

Header header_of(Bytes frame) { return HeaderReader().read(frame); }

// Any bytes are a classic block. This has a row of blocks of random ones, each with a pass more than the
// last.
Blob blocks_of_every_length(Size block, int height, int planes, int least_passes, int style, uint32_t seed) {
  const int count = 3 * planes - 1 - least_passes;
  const Canvas canvas = make_canvas(block.width * count - 1, height, 1, 16);
  CodestreamParameters parameters{
      canvas,
      0,
      canvas.area.x1,
      canvas.area.y1,
      {0, width_of(block.width) - 1, width_of(block.height) - 1, static_cast<uint8_t>(style)}};
  parameters.style.precinct_sizes.fill(0xFF);
  parameters.guard_bits = std::max(planes - 30, 1);
  parameters.steps = {{planes + 1 - parameters.guard_bits, 0}};
  parameters.states_colour = false;
  Random random(seed);
  std::vector<BlockRecord> records;
  Blob bodies;
  for (int i = 0; i < count; ++i) {
    // Where the bytes run out, few samples become significant.
    const int bytes = random.between(1, random.pick({4, block.width * height * planes / 8 + 4}));
    for (int b = 0; b < bytes; ++b) bodies.push_back(static_cast<uint8_t>(random.between(0, 0xFE)));
    records.push_back(
        {static_cast<uint16_t>(bytes), static_cast<uint8_t>(least_passes + i), static_cast<uint8_t>(planes)});
  }
  const CodestreamForm form(parameters, Container::kCodestream, limits::kMaxPixels);
  FrameWriter writer;
  writer.prepare(form.outline(), {records.data(), bodies.data()});
  Blob frame(writer.size());
  writer.copy_to(frame.data());
  return frame;
}

// Returns the HT form.
Blob expect_round_trip(Backend backend, const Blob& classic) {
  const Blob ht = transcode(backend, classic, kToHt);
  const Blob back = transcode(backend, ht, kToClassic);
  const std::vector<int32_t> coefficients = Coefficients::of(classic);
  EXPECT_TRUE(Coefficients::of(ht) == coefficients);
  EXPECT_TRUE(Coefficients::of(back) == coefficients);
  EXPECT_EQ(header_of(ht).layout->main_style.block_style & ~kVerticallyCausal, kHighThroughput);
  EXPECT_EQ(header_of(back).layout->main_style.block_style & ~kVerticallyCausal, 0);
  if (backend != Backend::kCpu) {
    EXPECT_TRUE(ht == transcode(Backend::kCpu, classic, kToHt));
    EXPECT_TRUE(back == transcode(Backend::kCpu, ht, kToClassic));
  }
  return ht;
}

TEST_P(Recoding, KeepsBlocksCutAfterAnyPass) {
  for (uint32_t seed = 0; seed < seeds(1); ++seed) {
    for (const auto& [block, height] :
         {std::pair{Size{32, 32}, 32}, {{64, 64}, 37}, {{4, 256}, 150}, {{256, 8}, 7}}) {
      for (const int style : {0, int{kVerticallyCausal}}) {
        SCOPED_TRACE(concat("seed ", seed, ", ", block.width, " wide, style ", style));
        const Blob classic = blocks_of_every_length(block, height, block.width == 32 ? 6 : 3, 1, style, seed);
        const Blob ht = expect_round_trip(GetParam(), classic);
        EXPECT_EQ(peak_error(oracle_decode(ht), oracle_decode(classic)), 0);
      }
    }
  }
}

TEST_P(Recoding, OpenJphReadsTheRefinementPasses) {
  NEED_HT_ENCODER();
  const Blob classic = blocks_of_every_length({32, 32}, 30, 4, 1, 0, 7);
  const Image expected = oracle_decode(classic);
  EXPECT_LE(peak_error(decode_ht(transcode(GetParam(), classic, kToHt), expected, false), expected), 1);
}

TEST_P(Recoding, KeepsThirtyBitPlanesAndNamesABlockWithMore) {
  expect_round_trip(GetParam(), blocks_of_every_length({8, 8}, 8, 30, 83, 0, 1));
  const Blob deeper = blocks_of_every_length({8, 8}, 8, 31, 88, 0, 1);
  const Transcoded refused = try_transcode(GetParam(), deeper, kToHt);
  EXPECT_FALSE(refused.status.has_picture());
  EXPECT_THAT(refused.status.message, HasSubstr("block 1,0: it has more than the 30 bit-planes"));
  const Transcoded allowed = try_transcode(GetParam(), deeper, {.strict = false});
  EXPECT_EQ(allowed.status.code, StatusCode::kDamaged);
  EXPECT_TRUE(matches(decode(allowed.bytes), decode(deeper).image, 1));
}

TEST_P(Recoding, KeepsRandomStreams) {
  for (uint32_t seed = 0; seed < seeds(16); ++seed) {
    const Stream stream = random_classic_stream(1000 + seed);
    SCOPED_TRACE(testing::PrintToString(stream));
    const Blob ht = expect_round_trip(GetParam(), stream.bytes);
    EXPECT_TRUE(matches(test::decode(Backend::kCpu, ht), test::decode(Backend::kCpu, stream.bytes).image));
    EXPECT_EQ(peak_error(oracle_decode(transcode(Backend::kCpu, ht, kToClassic)), stream.expected), 0);
  }
}

// At such depths a classic frame's details fit 16 bits if its blocks say so, and an HT frame's never do.
TEST_P(Recoding, DeepLossyFramesDecodeToTheSameSamplesInBothCoders) {
  for (const int depth : {13, 14, 15, 16}) {
    const Canvas canvas = make_canvas(400, 96, 3, depth);
    for (const int quieter : {0, 1, 2, 3}) {
      Image image = make_image(canvas, Content::kBlackAndWhiteNoise, depth);
      for (Plane& plane : image) {
        for (int32_t& sample : plane.samples) sample >>= quieter;
      }
      const Blob classic =
          encode(canvas, image,
                 {.irreversible = true, .component_transform = true, .levels = 2, .layer_ratios = {4}});
      const Decoded decoded = decode(classic);
      EXPECT_TRUE(matches(decoded, oracle_decode(classic), 5)) << depth << ", " << quieter;
      EXPECT_TRUE(matches(decode(transcode(GetParam(), classic, kToHt)), decoded.image))
          << depth << ", " << quieter;
    }
  }
}

TEST_P(Recoding, TakesOtherEncodersHtToClassic) {
  NEED_HT_ENCODER();
  for (uint32_t seed = 0; seed < seeds(4); ++seed) {
    const Stream stream = random_ht_stream(1000 + seed);
    SCOPED_TRACE(testing::PrintToString(stream));
    const Blob classic = transcode(GetParam(), stream.bytes, kToClassic);
    EXPECT_TRUE(Coefficients::of(classic) == Coefficients::of(stream.bytes));
    EXPECT_EQ(peak_error(oracle_decode(classic), stream.expected), 0);
  }
}

TEST_P(Recoding, MakesRsizAndCapTrue) {
  const Canvas canvas = make_canvas(40, 30, 1, 8);
  const auto capabilities = [&](const Coding& coding) {
    const Blob ht = transcode(GetParam(), encode(canvas, make_image(canvas), coding), kToHt);
    EXPECT_EQ(read_number(ht, 6, 2), 0x4000U);
    EXPECT_EQ(read_number(ht, find_marker(ht, kCap) + 4, 4), 0x20000U);
    EXPECT_EQ(std::ranges::count(header_of(ht).index.segments, kCpf, &MarkerSegment::marker), 0);
    return read_number(ht, find_marker(ht, kCap) + 8, 2);
  };
  // Eight bits, two more for HH, and two guard bits less one.
  EXPECT_EQ(capabilities({}), 11U - 8);
  EXPECT_EQ(capabilities({.roi_shift = 5}), 0x1000U + 16 - 8);
  EXPECT_EQ(capabilities({.irreversible = true}) & ~31U, 0x20U);
  EXPECT_EQ(capabilities({.progression_change = true}) & ~31U, 0x800U);
}

TEST_P(Recoding, RecordsAProfileAndRestoresItWithinItsCap) {
  for (const Profile profile : {Profile::kDci2k, Profile::kDci4k, Profile::kImf, Profile::kBroadcast}) {
    const Image image =
        make_image(profile == Profile::kDci4k ? make_canvas(2056, 4, 3, 12) : make_canvas(72, 56, 3, 12),
                   Content::kNoise);
    const Blob source =
        encode_with(Backend::kCpu, image, {.max_bytes = 5000, .profile = profile, .frame_rate = {24, 1}});
    const Blob ht = transcode(GetParam(), source, kToHt);
    EXPECT_EQ(read_number(ht, find_marker(ht, kCpf) + 4, 2), read_number(source, 6, 2) + 1);
    EXPECT_EQ(describe_colour(header_of(ht)), describe_colour(header_of(source)));
    const Transcoded back = try_transcode(GetParam(), ht, kToClassic);
    EXPECT_EQ(back.note, "");
    EXPECT_EQ(read_number(back.bytes, 6, 2), read_number(source, 6, 2));
    EXPECT_THAT(broken_rules(header_of(back.bytes), profile, {24, 1}), testing::IsEmpty());
    EXPECT_LE(back.bytes.size(), source.size());
  }
}

TEST_P(Recoding, ClaimsNoProfileWhoseRulesAreBrokenButStaysXyz) {
  const Canvas canvas = make_canvas(40, 30, 3, 12);
  Blob source = encode(canvas, make_image(canvas));
  for (const uint32_t rsiz : {3, 5}) {
    write_number(source, 6, 2, rsiz);
    const Transcoded back = try_transcode(GetParam(), transcode(GetParam(), source, kToHt), kToClassic);
    ASSERT_TRUE(back.status.ok()) << back.status.message;
    EXPECT_THAT(back.note, HasSubstr("is not restored"));
    EXPECT_EQ(read_number(back.bytes, 6, 2), 0U);
    EXPECT_EQ(describe_colour(header_of(back.bytes)).model, ColourModel::kXyz);
  }
}

TEST_P(Recoding, KeepsMetadataAndStructureButNotLayers) {
  const Canvas canvas = make_canvas(70, 40, 3, 8);
  const Blob comment = segment(kCommentMarker, join({{0, 1}, text_bytes("reel 4")}));
  const Blob tile_comment = segment(kCommentMarker, {0, 0, 0xFF, 0xD9});
  const Blob registration = segment(kCrg, Blob(12, 7));
  const Blob xml = box("xml ", text_bytes("<title/>"));
  Blob codestream = encode(canvas, make_image(canvas),
                           {.progression = 4,
                            .tile = {40, 40},
                            .tile_parts = 'C',
                            .length_markers = true,
                            .layer_ratios = {20, 0},
                            .packet_markers = true});
  codestream = add_to_tile_header(
      insert_at(codestream, find_marker(codestream, kQcd), join({comment, registration})), tile_comment);
  const Blob file = join({make_file(canvas, codestream, enumerated_colour(18)), xml});
  const Blob ht = transcode(GetParam(), file, kToHt);
  for (const auto& [result, brand] :
       {std::pair{ht, "jph "}, {transcode(GetParam(), ht, kToClassic), "jp2 "}}) {
    for (const Blob& part : {comment, tile_comment, registration, enumerated_colour(18), xml})
      EXPECT_TRUE(contains(result, part));
    const Header header = header_of(result);
    EXPECT_EQ(header.boxes.brand, box_type(brand));
    EXPECT_EQ(header.index.tile_parts.size(), 6U);
    EXPECT_TRUE(header.index.has_tile_part_lengths && header.index.has_packet_lengths);
    EXPECT_TRUE(header.layout->main_uses_sop && header.layout->main_uses_eph);
    EXPECT_EQ(header.layout->layers, 1);
    EXPECT_EQ(peak_error(oracle_decode(header.boxes.codestream), make_image(canvas)), 0);
  }
}

TEST_P(Recoding, KeepsColoursAcrossContainersOrSaysThatItCannot) {
  const Canvas canvas = make_canvas(20, 20, 3, 8);
  const Blob codestream = encode(canvas, make_image(canvas));
  const Blob file = make_file(canvas, codestream, enumerated_colour(18));
  const Blob code_points =
      encode_with(Backend::kCpu, make_image(canvas), {.coder = Coder::kHt, .container = Container::kFile},
                  RawColour::kYcbcr);
  for (const Blob& source : {codestream, file, code_points}) {
    for (const Format format : {Format::kHt, Format::kClassic}) {
      for (const Container container :
           {Container::kCodestream, Container::kCodestreamBox, Container::kFile}) {
        const Blob result = transcode(GetParam(), source, {.format = format, .container = container});
        const Header header = header_of(result);
        Colour expected = describe_colour(header_of(source));
        // A new container must state what the old one left open.
        expected.is_assumed &= (container == Container::kFile) == (source != codestream);
        EXPECT_EQ(describe_colour(header), expected);
        EXPECT_EQ(header.boxes.has_codestream_box, container != Container::kCodestream);
        ASSERT_EQ(header.boxes.brand,
                  container != Container::kFile ? 0 : box_type(format == Format::kHt ? "jph " : "jp2 "));
        EXPECT_TRUE(header.boxes.brand != box_type("jp2 ") ||
                    header.boxes.colour_specifications.at(0)[0] == 1);
      }
    }
  }
  const Transcoded lab = try_transcode(GetParam(), make_file(canvas, codestream, enumerated_colour(14)),
                                       {.container = Container::kCodestream});
  EXPECT_FALSE(lab.status.has_picture());
  EXPECT_THAT(lab.status.message, HasSubstr("a bare codestream cannot hold"));
  EXPECT_EQ(transcode(GetParam(), file, kToClassic), file);
}

TEST_P(Recoding, PicturesThatGoDifferentWaysShareABatch) {
  const Blob classic = blocks_of_every_length({16, 16}, 16, 3, 1, 0, 3);
  const Blob ht = transcode(Backend::kCpu, classic, kToHt);
  const Blob back = transcode(Backend::kCpu, ht, kToClassic);
  std::vector<Compressed> pictures;
  for (int i = 0; i < 24; ++i)
    pictures.push_back(i % 2 == 0 ? Compressed{classic, kToHt} : Compressed{ht, kToClassic});
  const std::vector<Transcoded> results = transcode_all(GetParam(), pictures);
  for (size_t i = 0; i < results.size(); ++i) EXPECT_EQ(results[i].bytes, i % 2 == 0 ? ht : back);
}

TEST_P(Recoding, LeavesOutDefaultsThatLaterOnesOverride) {
  const Canvas canvas = make_canvas(20, 10, 1, 8);
  const Blob plain = encode(canvas, make_image(canvas));
  const Blob doubled =
      insert_at(plain, find_marker(plain, kCod), join({segment(kCod, {0, 2}), segment(kQcd, {})}));
  EXPECT_EQ(transcode(GetParam(), doubled, kToHt), transcode(GetParam(), plain, kToHt));
}

TEST_P(Recoding, ABadPictureCostsNoOther) {
  const Canvas canvas = make_canvas(60, 50, 1, 8);
  const Blob good = encode(canvas, make_image(canvas));
  const Blob cut = slice(good, 0, good.size() / 2);
  const Blob black = encode(canvas, Image{make_plane(60, 50, 8, true)}, {.layer_ratios = {1000}});
  const Blob junk(100, 3);
  const std::vector<Transcoded> results = transcode_all(GetParam(), {{cut},
                                                                     {good},
                                                                     {junk},
                                                                     {cut, {.strict = false}},
                                                                     {good, {.quality = 50}},
                                                                     {good, {.reduce = 1}},
                                                                     {black}});
  EXPECT_THAT(results[0].status.message, HasSubstr("cannot be carried over exactly: tile 0 is cut short"));
  EXPECT_TRUE(results[0].bytes.empty());
  EXPECT_TRUE(matches(decode(results[1].bytes), make_image(canvas)));
  EXPECT_THAT(results[2].status.message, HasSubstr("not JPEG 2000"));
  EXPECT_EQ(results[3].status.code, StatusCode::kDamaged);
  EXPECT_TRUE(matches(decode(results[3].bytes), decode(cut).image));
  EXPECT_THAT(results[4].status.message, HasSubstr("quality applies only"));
  EXPECT_THAT(results[5].status.message, HasSubstr("reduce applies only"));
  EXPECT_TRUE(matches(decode(results[6].bytes), decode(black).image));
}

TEST_P(Recoding, WhatItWritesOfADamagedFrameIsWhole) {
  const Canvas canvas = make_canvas(40, 24, 1, 8);
  const Blob classic =
      encode(canvas, make_image(canvas),
             {.irreversible = true, .levels = 1, .block_style = kSegmentationSymbols, .layer_ratios = {4}});
  const Blob ht = transcode(Backend::kCpu, classic, kToHt);
  int written = 0;
  for (uint32_t seed = 0; seed < seeds(40); ++seed) {
    Random random(seed);
    Blob bytes = seed % 2 == 0 ? classic : ht;
    for (int i = 0; i < 2; ++i)
      bytes[random.between(45, static_cast<int>(bytes.size()) - 1)] =
          static_cast<uint8_t>(random.between(0, 255));
    const Transcoded result = try_transcode(
        GetParam(), bytes, {.format = seed % 2 == 0 ? Format::kHt : Format::kClassic, .strict = false});
    if (!result.status.has_picture()) continue;
    ++written;
    const Decoded decoded = test::decode(Backend::kCpu, result.bytes);
    EXPECT_TRUE(decoded.status.ok()) << "seed " << seed << ": " << decoded.status.message;
    if (result.status.ok()) {
      EXPECT_TRUE(matches(decoded, test::decode(Backend::kCpu, bytes).image)) << "seed " << seed;
    }
  }
  EXPECT_GT(written, 20);
}

}  // namespace
}  // namespace j2kcuda::test
