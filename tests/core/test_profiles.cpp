// Profiles, in writing and in checking; and length fields that must not read as a frame's end.
#include "core/encoding.h"
#include "formats/j2k/frame_writer.h"
#include "formats/j2k/packets/progression.h"
#include "jobs/encode/encode_choices.h"
#include "support/codestreams.h"
#include "support/colour_reference.h"

namespace j2kcuda::test {
namespace {

using testing::Contains;
using testing::IsEmpty;

constexpr FrameRate kFilmRate{24, 1};

std::vector<std::string> rules(const Blob& bytes, Profile profile, FrameRate rate = kFilmRate) {
  return broken_rules(HeaderReader().read(bytes), profile, rate);
}

uint32_t rsiz_of(const Blob& bytes) { return read_number(bytes, 6, 2); }

std::vector<uint32_t> tile_part_lengths(const Blob& bytes) {
  std::vector<uint32_t> lengths;
  for (size_t at = find_marker(bytes, kSotMarker); read_number(bytes, at, 2) == kSotMarker;
       at += lengths.back()) {
    lengths.push_back(read_number(bytes, at + kTilePartLengthOffset, 4));
  }
  return lengths;
}

ON_BOTH_BACKENDS(Profiles);

// At 480 frames a second the caps are small enough for a small picture to strain them.
TEST_P(Profiles, CinemaCapsHoldForEveryFrameAndComponent) {
  for (const Profile profile : {Profile::kDci2k, Profile::kDci4k}) {
    const Canvas canvas =
        profile == Profile::kDci2k ? make_canvas(320, 240, 3, 12) : make_canvas(2056, 40, 3, 12);
    const Image noise = make_image(canvas, Content::kNoise);
    std::vector<Blob> frames;
    for (const Image& image : {make_image(canvas, Content::kBlack), noise, Image(3, noise[0])}) {
      const Blob& bytes = frames.emplace_back(
          encode_with(GetParam(), image, {.profile = profile, .frame_rate = {480, 1}}, RawColour::kXyz));
      EXPECT_THAT(rules(bytes, profile, {480, 1}), IsEmpty());
      EXPECT_EQ(oracle_decode(bytes).size(), 3U);
      // The same SIZ, COD and QCD across the scene cuts.
      EXPECT_EQ(slice(bytes, 0, find_marker(bytes, 0xFF55)),
                slice(frames[0], 0, find_marker(frames[0], 0xFF55)));
    }
    EXPECT_THAT(frames[1].size(), testing::AllOf(testing::Le(65104), testing::Ge(63151)));
    const std::vector<uint32_t> parts = tile_part_lengths(frames[2]);
    // At 4K the component's cap holds for each of its tile-parts, so grey can fill the frame.
    if (profile == Profile::kDci2k) {
      EXPECT_THAT(parts[0], testing::AllOf(testing::Le(52083), testing::Ge(50000)));
    } else {
      EXPECT_THAT(parts, testing::Each(testing::Le(52083)));
      EXPECT_GE(parts[0] + parts[3], 62000U);
    }
  }
}

TEST_P(Profiles, CinemaHeadersAreThoseOfTheSpecification) {
  for (const int levels : {5, 6}) {
    const Image image = make_image(levels == 5 ? make_canvas(300, 200, 3, 12) : make_canvas(2056, 32, 3, 12));
    const Blob bytes =
        encode_with(GetParam(), image,
                    {.profile = levels == 5 ? Profile::kDci2k : Profile::kDci4k, .frame_rate = kFilmRate},
                    RawColour::kXyz);
    EXPECT_EQ(rsiz_of(bytes), levels - 2U);
    EXPECT_EQ(copy_segment(bytes, 0xFF52),
              segment(0xFF52, join({{1, 4, 0, 1, 1, static_cast<uint8_t>(levels), 3, 3, 0, 0, 0x77},
                                    Blob(levels, 0x88)})));
    EXPECT_EQ(copy_segment(bytes, 0xFF5C)[4] >> 5, levels - 4);
    const std::vector<uint32_t> parts = tile_part_lengths(bytes);
    ASSERT_EQ(parts.size(), levels == 5 ? 3U : 6U);
    Blob entries = {0, 0x50};
    for (const uint32_t length : parts) entries = join({entries, {0}, big_endian(length, 4)});
    EXPECT_EQ(copy_segment(bytes, 0xFF55), segment(0xFF55, entries));
    EXPECT_LE(peak_error(oracle_decode(bytes), image), 5);
    if (levels == 6) {
      EXPECT_EQ(copy_segment(bytes, 0xFF5F), segment(0xFF5F, {0, 0, 0, 1, 6, 3, 4, 6, 0, 0, 1, 7, 3, 4}));
    }
  }
}

TEST_P(Profiles, CinemaFromSrgbComesBackAsSrgb) {
  Image image = make_image(make_canvas(120, 90, 3, 8));
  // Twelve bits of X'Y'Z' cannot hold the faintest of a bright colour's primaries.
  for (Plane& plane : image) {
    for (int32_t& sample : plane.samples) sample = 64 + sample * 3 / 4;
  }
  const Blob bytes = encode_with(GetParam(), image, {.profile = Profile::kDci2k, .frame_rate = kFilmRate});
  EXPECT_GT(psnr(cinema_to_screen(oracle_decode(bytes), Screen::kSrgb, 8), image), 52);
}

TEST_P(Profiles, EachOneKeepsItsOwnRules) {
  for (const Profile profile : {Profile::kImf, Profile::kImfHt, Profile::kBroadcast}) {
    for (const auto& [canvas, colour] : {std::pair{make_canvas(300, 200, 3, 12), RawColour::kRgb},
                                         {make_ycbcr_canvas(300, 200, 10, 2, 1), RawColour::kYcbcr},
                                         {make_canvas(300, 200, 3, 8), RawColour::kRgb}}) {
      const Image image = make_image(canvas);
      for (const uint64_t cap : {0, 40000}) {
        const Blob bytes = encode_with(
            GetParam(), image, {.max_bytes = cap, .profile = profile, .frame_rate = kFilmRate}, colour);
        EXPECT_THAT(rules(bytes, profile), IsEmpty());
        EXPECT_EQ(peak_error(oracle_decode(bytes), image) == 0, cap == 0 && profile != Profile::kBroadcast);
      }
    }
  }
}

TEST(Levels, FollowFromSamplesAndBitsASecond) {
  const Canvas hd = make_ycbcr_canvas(1920, 1080, 10, 2, 1);
  const Canvas uhd = make_ycbcr_canvas(3840, 2160, 10, 2, 1);
  EXPECT_EQ(choose_rsiz(Profile::kBroadcast, hd, false, {30000, 1001}, 0), 0x102U);
  EXPECT_EQ(choose_rsiz(Profile::kBroadcast, hd, false, {60000, 1001}, 0), 0x104U);
  EXPECT_EQ(choose_rsiz(Profile::kBroadcast, uhd, false, {60000, 1001}, 0), 0x106U);
  EXPECT_EQ(choose_rsiz(Profile::kBroadcast, hd, false, {25, 1}, 1500000), 0x104U);
  EXPECT_EQ(choose_rsiz(Profile::kImf, hd, true, kFilmRate, 0), 0x702U);
  EXPECT_EQ(choose_rsiz(Profile::kImf, hd, false, kFilmRate, 1000000), 0x412U);
  EXPECT_EQ(choose_rsiz(Profile::kImf, hd, false, kFilmRate, 2000000), 0x424U);
  EXPECT_EQ(choose_rsiz(Profile::kImf, uhd, false, kFilmRate, 4000000), 0x535U);
  EXPECT_EQ(profile_caps(Profile::kDci2k, 3, kFilmRate).frame, 1302083U);
  EXPECT_EQ(profile_caps(Profile::kDci2k, 3, {48, 1}).component, 520833U);
}

TEST(Levels, LosslessImfHasAsManyWaveletLevelsAsEveryCheckerAllows) {
  for (const auto& [width, levels] : {std::pair{640, 4}, {1920, 4}, {2048, 5}, {3840, 5}, {4096, 6}}) {
    const Blob bytes = encode_with(Backend::kCpu, make_image(make_canvas(width, 8, 3, 10), Content::kBlack),
                                   {.profile = Profile::kImf, .frame_rate = kFilmRate});
    EXPECT_EQ(HeaderReader().read(bytes).layout->main_style.levels, levels) << width;
    EXPECT_THAT(rules(bytes, Profile::kImf), IsEmpty());
  }
}

TEST(Levels, WhatAProfileForbidsIsAnErrorThatNamesIt) {
  const auto message = [](const Canvas& canvas, EncodeSettings settings, Profile profile) {
    settings.profile = profile;
    settings.frame_rate = kFilmRate;
    const RawColour colour = canvas.components[1].dx == 2 ? RawColour::kYcbcr : RawColour::kRgb;
    return encode_all(Backend::kCpu, {{make_image(canvas, Content::kBlack), colour, settings}})[0]
        .status.message;
  };
  const Canvas small = make_canvas(64, 64, 3, 10);
  EXPECT_THAT(message(make_canvas(2049, 8, 3, 8), {}, Profile::kDci2k), HasSubstr("at most 2048x1080"));
  EXPECT_THAT(message(small, {.block_width = 64}, Profile::kDci2k), HasSubstr("32x32, not 64x32"));
  EXPECT_THAT(message(small, {.coder = Coder::kHt}, Profile::kDci4k), HasSubstr("coder must be classic"));
  EXPECT_THAT(message(small, {.max_bytes = 2000000}, Profile::kDci2k), HasSubstr("lower bitrate"));
  EXPECT_THAT(message(small, {.coder = Coder::kClassic}, Profile::kImfHt), HasSubstr("coder must be ht"));
  EXPECT_THAT(message(small, {.layers = 2}, Profile::kImf), HasSubstr("1 layer"));
  EXPECT_THAT(message(small, {.levels = 6}, Profile::kImf), HasSubstr("4 wavelet levels"));
  for (const EncodeSettings& markers : {EncodeSettings{.plt = true}, {.sop = true}, {.eph = true}})
    EXPECT_THAT(message(small, markers, Profile::kDci2k), HasSubstr("no SOP, EPH, PLT"));
  EXPECT_THAT(message(small, {.levels = 3}, Profile::kDci2k), HasSubstr("5 wavelet levels, not 3"));
  EXPECT_THAT(message(small, {}, Profile::kDci4k), HasSubstr("more than 2048 wide"));
  EXPECT_THAT(message(small, {.tile_width = 32}, Profile::kImf), HasSubstr("one tile"));
  EXPECT_THAT(message(small, {.precinct_width = 64}, Profile::kImf), HasSubstr("precincts"));
  EXPECT_THAT(message(small, {.progression = PacketOrder::kLrcp}, Profile::kBroadcast), HasSubstr("CPRL"));
  EXPECT_THAT(message(make_ycbcr_canvas(64, 64, 8, 2, 2), {}, Profile::kBroadcast), HasSubstr("4:2:2"));
  EXPECT_THAT(message(make_canvas(64, 64, 3, 16), {}, Profile::kBroadcast), HasSubstr("8 to 12 bits"));
  EXPECT_THAT(message(make_canvas(64, 64, 4, 8), {}, Profile::kImf), HasSubstr("at most 3 components"));
}

TEST(Checking, PassesARealCinemaFrameAndFailsItElsewhere) {
  NEED_DATA("wild");
  const Blob film = read_file(data_path("wild/X_5_2K_24_235_CBR_STEM24_000.j2k"));
  EXPECT_THAT(rules(film, Profile::kDci2k), IsEmpty());
  EXPECT_THAT(rules(film, Profile::kDci2k, {48, 1}),
              testing::ElementsAre(HasSubstr("651041 bytes"), HasSubstr("component 0")));
  EXPECT_THAT(rules(film, Profile::kDci4k),
              testing::IsSupersetOf(
                  {HasSubstr("Rsiz"), HasSubstr("guard bits"), HasSubstr("POC"), HasSubstr("6 tile-parts")}));
  EXPECT_THAT(rules(slice(film, 0, 500000), Profile::kDci2k), Contains(HasSubstr("whole")));
  EXPECT_THAT(rules(read_file(data_path("wild/issue171.jp2")), Profile::kImf),
              Contains(HasSubstr("mode switch")));
}

TEST(PacketOrder, PrclGoesByPositionThenResolutionThenComponent) {
  TileCoding coding{.layers = 1, .order = Progression::kPrcl};
  coding.components.resize(2);
  std::vector<PrecinctPosition> precincts;
  for (int i = 0; i < 8; ++i) {
    precincts.push_back(
        {.x = i % 2, .component = i / 4, .resolution = i / 2 % 2, .precinct = static_cast<uint32_t>(i)});
  }
  std::vector<Packet> packets;
  append_packets(coding, precincts, packets);
  std::vector<uint32_t> order(packets.size());
  std::ranges::transform(packets, order.begin(), &Packet::precinct);
  EXPECT_THAT(order, testing::ElementsAre(0, 4, 2, 6, 1, 5, 3, 7));
}

TEST(PacketNumbers, NeverHoldTheEndMarker) {
  const Image image = make_image(make_canvas(256, 256, 3, 8), Content::kNoise);
  const Blob bytes =
      encode_with(Backend::kCpu, image,
                  {.block_width = 4, .block_height = 4, .precinct_width = 8, .layers = 16, .sop = true});
  EXPECT_EQ(std::ranges::search(bytes, Blob{0xFF, 0xD9}).begin(), bytes.end() - 2);
  EXPECT_EQ(peak_error(oracle_decode(bytes), image), 0);
}

// The bodies are zeros, so any FF D9 before the end is in a length field.
TEST(LengthFields, NeverHoldTheEndMarker) {
  const InputFormat input{512, 512, interleaved_format(ColourModel::kGrey, false, 8)};
  const CodestreamForm form(choose_encoding(input, {.levels = 0, .tlm = true, .plt = true}).parameters,
                            Container::kFile, 1 << 20);
  const Blob bodies(64 * 40000);
  const Blob end_marker = {0xFF, 0xD9};
  FrameWriter writer;
  // Around the sizes at which the box's and the tile-part's lengths, and then the packet's, would.
  for (const int centre : {0xFFD9 - 250, (127 << 14 | 0x59 << 7) - 100}) {
    for (int total = centre - 250; total < centre + 250; total += centre > 0xFFFF ? 25 : 1) {
      std::vector<BlockRecord> records(64, {static_cast<uint16_t>(total / 64), 1, 1});
      records[0].bytes += total % 64;
      writer.prepare(form.outline(), {records.data(), bodies.data()});
      Blob bytes(writer.size());
      writer.copy_to(bytes.data());
      ASSERT_EQ(std::ranges::search(bytes, end_marker).begin() - bytes.begin(), std::ssize(bytes) - 2)
          << total;
      if (total % 25 == 0) {
        ASSERT_EQ(decode(Backend::kCpu, bytes).status.message, "") << total;
      }
    }
  }
}

}  // namespace
}  // namespace j2kcuda::test
