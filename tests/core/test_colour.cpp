// What a file's boxes and a cinema profile make of the samples.
#include "core/decoding.h"
#include "formats/j2k/colour/colour_comment.h"
#include "support/codestreams.h"
#include "support/colour_reference.h"
#include "support/icc.h"

namespace j2kcuda::test {
namespace {

constexpr uint32_t kCmykSpace = 12;
constexpr uint32_t kSrgbSpace = 16;
constexpr uint32_t kGreySpace = 17;
constexpr uint32_t kSyccSpace = 18;

// Each entry is a channel, its type and its colour.
Blob channel_definitions(std::initializer_list<std::array<int, 3>> entries) {
  Blob body = big_endian(entries.size(), 2);
  for (const auto& [channel, type, colour] : entries) {
    body = join({body, big_endian(channel, 2), big_endian(type, 2), big_endian(colour, 2)});
  }
  return box("cdef", body);
}

ON_BOTH_BACKENDS(Colours);

Decoded show(Backend backend, const Canvas& canvas, const Image& image, const Blob& description) {
  return decode(backend, make_file(canvas, encode(canvas, image), description), {}, Samples::kSrgb);
}

TEST_P(Colours, ChannelDefinitionsOrderColoursAndAlpha) {
  const Canvas canvas = make_canvas(40, 30, 4, 8);
  const Image image = make_image(canvas);
  const Blob boxes = join(
      {enumerated_colour(kSrgbSpace), channel_definitions({{0, 1, 0}, {1, 0, 3}, {2, 0, 1}, {3, 0, 2}})});
  EXPECT_TRUE(matches(show(GetParam(), canvas, image, boxes), {image[2], image[3], image[1], image[0]}));
}

TEST_P(Colours, APaletteIsLookedUp) {
  const Canvas canvas = make_canvas(40, 30, 1, 4);
  const Image indices = make_image(canvas, Content::kNoise);
  Blob palette = {0, 16, 3, 7, 7, 7};
  for (int i = 0; i < 3 * 16; ++i) palette.push_back(static_cast<uint8_t>(i * 37));
  Image expected(3, indices[0]);
  for (int c = 0; c < 3; ++c) {
    for (int32_t& sample : expected[c].samples) sample = palette[6 + 3 * sample + c];
  }
  const Blob boxes = join({enumerated_colour(kSrgbSpace), box("pclr", palette),
                           box("cmap", {0, 0, 1, 0, 0, 0, 1, 1, 0, 0, 1, 2})});
  EXPECT_TRUE(matches(show(GetParam(), canvas, indices, boxes), expected));
}

TEST_P(Colours, OddDepthsAndSignedSamplesFillTheRange) {
  for (const Component component : {Component{1}, Component{5}, Component{14, true}, Component{8, true}}) {
    const Canvas canvas{{0, 0, 40, 30}, {component}};
    const Image image = make_image(canvas, Content::kNoise);
    Image expected = image;
    const int top = (1 << component.depth) - 1;
    for (int32_t& sample : expected[0].samples) {
      sample =
          static_cast<int32_t>(std::lround((sample + (component.is_signed ? top / 2 + 1 : 0)) * 255.0 / top));
    }
    EXPECT_TRUE(matches(show(GetParam(), canvas, image, enumerated_colour(kGreySpace)), expected))
        << component.depth;
  }
}

TEST_P(Colours, SyccOfOddSizeBecomesRgb) {
  const Canvas canvas = make_ycbcr_canvas(33, 21, 8, 2, 2);
  const Image image = make_image(canvas, Content::kNoise);
  const Image expected = map_pixels(image, 8, [](Triple v) {
    const double cb = v[1] - 128;
    const double cr = v[2] - 128;
    return Triple{v[0] + 1.402 * cr, v[0] - 0.344136 * cb - 0.714136 * cr, v[0] + 1.772 * cb};
  });
  EXPECT_TRUE(matches(show(GetParam(), canvas, image, enumerated_colour(kSyccSpace)), expected, 1));
}

TEST_P(Colours, CmykWithNoProfileIsSubtractive) {
  const Canvas canvas = make_canvas(40, 30, 4, 8);
  const Image inks = make_image(canvas, Content::kNoise);
  Image expected(inks.begin(), inks.begin() + 3);
  for (Plane& plane : expected) {
    for (size_t i = 0; i < plane.samples.size(); ++i)
      plane.samples[i] = ((255 - plane.samples[i]) * (255 - inks[3].samples[i]) + 127) / 255;
  }
  EXPECT_TRUE(matches(show(GetParam(), canvas, inks, enumerated_colour(kCmykSpace)), expected, 1));
}

TEST_P(Colours, AnIccProfileIsAppliedAsLittleCmsWould) {
  const Canvas canvas = make_canvas(64, 48, 3, 8);
  const Image image = make_image(canvas, Content::kNoise);
  const IccProfile profile = wide_gamut_profile();
  const IccProfile srgb(cmsCreate_sRGBProfile(), cmsCloseProfile);
  const std::unique_ptr<void, decltype(&cmsDeleteTransform)> transform(
      cmsCreateTransform(profile.get(), TYPE_RGB_DBL, srgb.get(), TYPE_RGB_DBL, INTENT_RELATIVE_COLORIMETRIC,
                         0),
      cmsDeleteTransform);
  const Image expected = map_pixels(image, 8, [&](Triple v) {
    for (double& value : v) value /= 255;
    cmsDoTransform(transform.get(), v.data(), v.data(), 1);
    return Triple{255 * v[0], 255 * v[1], 255 * v[2]};
  });
  ASSERT_GT(peak_error(expected, image), 20);
  EXPECT_TRUE(matches(show(GetParam(), canvas, image, profile_box(profile)), expected, 1));
}

TEST_P(Colours, ABrokenProfileIsIgnored) {
  const Canvas canvas = make_canvas(40, 30, 3, 8);
  const Image image = make_image(canvas);
  const IccProfile profile = wide_gamut_profile();
  const cmsCIEXYZ nonsense{90, 40, 1};
  cmsWriteTag(profile.get(), cmsSigRedColorantTag, &nonsense);
  EXPECT_TRUE(matches(show(GetParam(), canvas, image, profile_box(profile)), image));
  EXPECT_TRUE(matches(show(GetParam(), canvas, image, box("colr", {2, 0, 0, 1, 2, 3})), image));
}

TEST_P(Colours, CinemaBecomesSrgbWithinOneCodeValue) {
  const Canvas canvas = make_canvas(256, 256, 3, 12);
  const Image image = make_image(canvas, Content::kNoise);
  const Blob bytes = encode(canvas, image, {.profile = kCinema2k});
  EXPECT_TRUE(matches(decode(bytes, {}, Samples::kSrgb), cinema_to_screen(image, Screen::kSrgb, 8), 1));
}

TEST(Boxes, ThatContradictTheCodestreamAreRefused) {
  const Canvas canvas = make_canvas(8, 8, 1, 4);
  const Blob boxes =
      join({enumerated_colour(kSrgbSpace), box("pclr", {0, 1, 1, 7, 9}), box("cmap", {0, 5, 1, 0})});
  EXPECT_THAT(show(Backend::kCpu, canvas, make_image(canvas), boxes).status.message, HasSubstr("component"));
}

TEST(ColourComment, IsReadOnlyIfWhole) {
  const auto read = [](const std::string& text) {
    Blob body = {0, 1};
    body.insert(body.end(), text.begin(), text.end());
    return read_colour_comment(body);
  };
  const std::string text = "j2kcuda colour: model=ycbcr primaries=9 transfer=16 matrix=114 full-range=0";
  const StatedColour stated{ColourModel::kYcbcr, {9, 16, 114, false}};
  EXPECT_EQ(read(text), stated);
  EXPECT_EQ(read(text + " later=1"), stated);
  for (size_t length = 0; length < text.size(); ++length)
    EXPECT_FALSE(read(text.substr(0, length))) << length;
  EXPECT_FALSE(read("j2kcuda colour: model=rgba primaries=1 transfer=1 matrix=0 full-range=1"));
  EXPECT_FALSE(read("j2kcuda colour: model=rgb primaries=1000 transfer=1 matrix=0 full-range=1"));
}

}  // namespace
}  // namespace j2kcuda::test
