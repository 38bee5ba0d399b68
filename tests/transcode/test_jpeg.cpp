// JPEG to JPEG 2000 and back, and the two DCTs.
#include <cmath>
#include <numbers>

#include "core/encoding.h"
#include "core/random_streams.h"
#include "formats/j2k/colour/colour_description.h"
#include "stages/transform/dct.h"
#include "support/codestreams.h"
#include "support/icc.h"
#include "transcode/making_jpeg.h"
#include "transcode/transcoding.h"

namespace j2kcuda::test {
namespace {

ON_BOTH_BACKENDS(Jpeg);

TEST_P(Jpeg, TheInverseDctIsLibjpegs) {
  std::vector<Blob> files;
  for (uint32_t seed = 0; seed < seeds(24); ++seed) {
    Random random(seed);
    constexpr Size kSamplings[] = {{1, 1}, {2, 1}, {2, 2}, {1, 2}, {4, 1}};
    const Canvas canvas =
        make_canvas(random.between(1, random.pick({9, 90})), random.between(1, 50), seed % 6 == 5 ? 1 : 3, 8);
    files.push_back(make_jpeg(
        make_image(canvas, random.pick({Content::kScene, Content::kNoise, Content::kBlackAndWhiteNoise}),
                   seed),
        {kSamplings[seed % 5], random.pick({3, 50, 90, 100}), seed % 2 == 1, seed % 7 == 6,
         random.pick({0, 0, 2})}));
  }
  std::vector<Compressed> pictures;
  for (const Blob& file : files)
    pictures.push_back({file, {.format = pictures.size() % 4 == 3 ? Format::kClassic : Format::kHt}});
  const std::vector<Transcoded> results = transcode_all(GetParam(), pictures);
  for (size_t i = 0; i < files.size(); ++i) {
    ASSERT_TRUE(results[i].status.ok()) << "seed " << i << ": " << results[i].status.message;
    EXPECT_EQ(peak_error(oracle_decode(results[i].bytes), image_of(decode_jpeg_planes(files[i]))), 0)
        << "seed " << i;
  }
}

TEST_P(Jpeg, TheResultIsMarkedWithTheJpegsColours) {
  const Image image = make_image(make_canvas(33, 21, 3, 8));
  for (const J_COLOR_SPACE space : {JCS_YCbCr, JCS_RGB}) {
    const Blob jpeg = make_jpeg(image, {.luma = {1, 1}, .space = space});
    for (const Container container : {Container::kCodestream, Container::kFile}) {
      const Blob result = transcode(GetParam(), jpeg, {.container = container});
      const Colour colour = describe_colour(HeaderReader().read(result));
      EXPECT_EQ(colour.model, space == JCS_RGB ? ColourModel::kRgb : ColourModel::kYcbcr);
      EXPECT_TRUE(colour.signal.full_range);
      EXPECT_TRUE(matches(decode(result, {}, Samples::kSrgb), image_of(decode_jpeg_pixels(jpeg)), 1));
    }
  }
}

TEST_P(Jpeg, QualityAndACapMakeItLossy) {
  const Blob jpeg = make_jpeg(make_image(make_canvas(96, 64, 3, 8)));
  const Image planes = image_of(decode_jpeg_planes(jpeg));
  const Blob fine = transcode(GetParam(), jpeg, {.quality = 80});
  const Blob coarse = transcode(GetParam(), jpeg, {.quality = 40});
  EXPECT_LT(fine.size(), transcode(GetParam(), jpeg, {}).size());
  EXPECT_LT(coarse.size(), fine.size());
  EXPECT_GT(psnr(oracle_decode(fine), planes), 44);
  const Blob capped = transcode(GetParam(), jpeg, {.format = Format::kClassic, .max_bytes = coarse.size()});
  EXPECT_THAT(capped.size(), testing::AllOf(testing::Le(coarse.size()), testing::Gt(coarse.size() * 9 / 10)));
  EXPECT_GT(psnr(oracle_decode(capped), planes), psnr(oracle_decode(coarse), planes) - 1);
}

TEST_P(Jpeg, ExifAndAnIccProfileAreKept) {
  const Blob plain = make_jpeg(make_image(make_canvas(40, 24, 3, 8)));
  const Blob exif = segment(0xFFE1, join({text_bytes("Exif"), {0, 0}, text_bytes("II*tags")}));
  const auto with_profile = [&](const Blob& profile) {
    return insert_at(plain, 2,
                     join({exif, segment(0xFFE2, join({text_bytes("ICC_PROFILE"), {0, 1, 1}, profile}))}));
  };
  const Blob wide = profile_bytes(wide_gamut_profile());
  const Blob result = transcode(GetParam(), with_profile(wide), {});
  EXPECT_TRUE(contains(result, box("uuid", text_bytes("JpgTiffExif->JP2II*tags"))));
  EXPECT_EQ(describe_colour(HeaderReader().read(result)).icc_profile, wide);
  EXPECT_EQ(peak_error(oracle_decode(result), image_of(decode_jpeg_pixels(plain))), 0);
  EXPECT_THAT(
      try_transcode(GetParam(), with_profile(wide), {.container = Container::kCodestream}).status.message,
      testing::HasSubstr("cannot hold its ICC profile"));

  const Blob srgb =
      transcode(GetParam(), with_profile(profile_bytes({cmsCreate_sRGBProfile(), cmsCloseProfile})), {});
  EXPECT_EQ(peak_error(oracle_decode(srgb), image_of(decode_jpeg_planes(plain))), 0);
}

TEST_P(Jpeg, ABadOneIsNamedAndCostsNoOther) {
  const Image image = make_image(make_canvas(48, 48, 3, 8));
  const Blob good = make_jpeg(image);
  const Blob cut = slice(good, 0, good.size() - 300);
  const Blob headless = slice(good, 0, 60);
  const Blob cmyk = make_jpeg(make_image(make_canvas(8, 8, 4, 8)), {.luma = {1, 1}});
  const std::vector<Transcoded> results = transcode_all(
      GetParam(),
      {{cut}, {cut, {.strict = false}}, {headless}, {cmyk}, {good, {.format = Format::kJpeg}}, {good}});
  EXPECT_THAT(results[0].status.message, HasSubstr("cannot be carried over exactly: Premature end"));
  EXPECT_EQ(results[1].status.code, StatusCode::kDamaged);
  EXPECT_EQ(peak_error(oracle_decode(results[1].bytes), image_of(decode_jpeg_planes(cut))), 0);
  EXPECT_THAT(results[2].status.message, HasSubstr("the JPEG cannot be read"));
  EXPECT_THAT(results[3].status.message, HasSubstr("CMYK"));
  EXPECT_THAT(results[4].status.message, HasSubstr("JPEG already"));
  EXPECT_EQ(peak_error(oracle_decode(results[5].bytes), image_of(decode_jpeg_planes(good))), 0);
}

TEST_P(Jpeg, OneWithEndlessScansIsRefused) {
  Blob file = make_jpeg(make_image(make_canvas(8, 8, 1, 8)), {.progressive = true});
  const Blob scan =
      slice(file, std::ranges::find_end(file, Blob{0xFF, 0xDA}).begin() - file.begin(), file.size() - 2);
  for (int i = 0; i < 500; ++i) file = insert_at(file, file.size() - 2, scan);
  EXPECT_THAT(try_transcode(GetParam(), file, {.strict = false}).status.message,
              HasSubstr("more than 500 scans"));
}

TEST_P(Jpeg, DamageGivesAnErrorOrAWholeResult) {
  const Image image = make_image(make_canvas(24, 20, 3, 8));
  Transcoder transcoder({.backend = GetParam(), .max_pixels = 4096});
  int written = 0;
  for (uint32_t seed = 0; seed < seeds(30); ++seed) {
    Random random(seed);
    Blob bytes = make_jpeg(image, {.progressive = seed % 2 == 1});
    for (int i = 0; i < 2; ++i)
      bytes[random.between(3, static_cast<int>(bytes.size()) - 1)] =
          static_cast<uint8_t>(random.between(0, 255));
    const Compressed picture{bytes, {.strict = false}};
    const Transcoded result = transcoder.transcode({&picture, 1}).front();
    EXPECT_EQ(result.status.has_picture(), !oracle_decode(result.bytes).empty()) << "seed " << seed;
    written += result.status.has_picture() ? 1 : 0;
  }
  EXPECT_GT(written, 8);
}

// T.81 A.3.3, of the block at (left, top).
double exact_coefficient(const Plane& plane, int left, int top, int u, int v) {
  const auto wave = [](int frequency, int at) {
    return frequency == 0 ? std::sqrt(0.5) : std::cos((2 * at + 1) * frequency * std::numbers::pi / 16);
  };
  double sum = 0;
  for (int y = 0; y < 8; ++y) {
    for (int x = 0; x < 8; ++x)
      sum += (plane.at(std::min(left + x, plane.width - 1), std::min(top + y, plane.height - 1)) - 128) *
             wave(u, x) * wave(v, y);
  }
  return sum / 4;
}

Blob run_forward_dct(Backend backend, Blob workspace, uint32_t tiles) {
  OutputMemory memory(backend, std::move(workspace));
  const Batch batch{{Workspace(static_cast<uint8_t*>(memory.destination(8, {}, {}).memory))}, 1};
  if (backend == Backend::kCpu) {
    forward_dct_on_host(batch.frames[0]);
  } else {
    const std::unique_ptr<DeviceQueue> queue = open_device(primary_context(0))->make_queue();
    launch_forward_dct(batch, {&tiles, 1}, queue->select(std::nullopt));
    queue->wait();
  }
  return memory.read();
}

// With steps of 1 only the rounding to integers is left, which may take a half.
TEST_P(Jpeg, TheForwardDctIsWithinOneOfTheExact) {
  for (const auto& [width, height] : {Size{1, 1}, {8, 8}, {23, 9}, {83, 45}}) {
    const Image image = make_image(make_ycbcr_canvas(width, height, 8, 2, 2),
                                   width == 23 ? Content::kBlackAndWhiteNoise : Content::kNoise);
    DctTables tables = plan_dct({width, height, ColourModel::kYcbcr, {{{2, 2}, {1, 1}, {1, 1}}}});
    Blob workspace(place_dct_samples(tables, 0), 0x5A);
    QuantisationSteps ones;
    ones.fill(1);
    for (int c = 0; c < 3; ++c) {
      DctPlane& plane = tables.planes[c];
      plane.set_steps(ones);
      for (int i = 0; i < plane.width * plane.height; ++i)
        workspace[plane.samples + i / plane.width * plane.pitch + i % plane.width] =
            static_cast<uint8_t>(image[c].samples[i]);
    }
    dct_tables(Workspace(workspace.data())) = tables;
    workspace = run_forward_dct(GetParam(), workspace, tables.tiles);
    double worst = 0;
    for (int c = 0; c < 3; ++c) {
      const auto columns = static_cast<int>(tables.planes[c].columns);
      const auto* values = Workspace(workspace.data()).at<int16_t>(tables.planes[c].coefficients);
      for (int i = 0; i < static_cast<int>(tables.planes[c].blocks()) * 64; ++i)
        worst =
            std::max(worst, std::abs(values[i] - exact_coefficient(image[c], i / 64 % columns * 8,
                                                                   i / 64 / columns * 8, i % 8, i / 8 % 8)));
    }
    EXPECT_LT(worst, 0.501) << width << "x" << height;
  }
}

TEST_P(Jpeg, DjpegReadsAProxyAsWellAsCjpegs) {
  NEED_JPEG_PROGRAMS();
  const TemporaryFolder folder;
  const auto psnr_by_djpeg = [&](const Blob& jpeg, const Image& source) {
    write_file(folder / "in.jpg", jpeg);
    const Outcome outcome =
        run_program({"djpeg", "-strict", "-outfile", folder / "out.pnm", folder / "in.jpg"});
    EXPECT_EQ(outcome.exit_status, 0) << outcome.errors;
    const Blob file = read_file(folder / "out.pnm");
    Image image = source;
    const size_t count = image.size() * image[0].samples.size();
    for (size_t i = 0; i < count; ++i)
      image[i % image.size()].samples[i / image.size()] = file.at(file.size() - count + i);
    return psnr(image, source);
  };
  for (const int components : {1, 3}) {
    const Canvas canvas = make_canvas(131, 93, components, 8);
    const Image image = make_image(canvas);
    const Blob source = encode(canvas, image);
    write_file(folder / "in.pnm", join({text_bytes(components == 1 ? "P5 131 93 255\n" : "P6 131 93 255\n"),
                                        interleave(image)}));
    for (const uint32_t quality : {10, 50, 75, 95}) {
      run_program({"cjpeg", "-baseline", "-quality", concat(quality), "-outfile", folder / "theirs.jpg",
                   folder / "in.pnm"});
      const Blob theirs = read_file(folder / "theirs.jpg");
      const Blob ours =
          transcode(GetParam(), source, {.format = Format::kJpeg, .quality = quality == 75 ? 0 : quality});
      EXPECT_NEAR(psnr_by_djpeg(ours, image), psnr_by_djpeg(theirs, image), 0.2)
          << components << " at " << quality;
      EXPECT_NEAR(static_cast<double>(ours.size()) / static_cast<double>(theirs.size()), 1, 0.03);
    }
  }
}

TEST_P(Jpeg, AProxyIsReducedAndHasThePicturesColours) {
  Image ramps = make_image(make_canvas(75, 51, 3, 12), Content::kBlack);
  for (int i = 0; i < 3 * 75 * 51; ++i)
    ramps[i % 3].samples[i / 3] = 1500 + 8 * (i / 3 % 75) + 4 * (i % 3) * (i / 225);
  const Blob cinema = encode_with(Backend::kCpu, ramps, {.profile = Profile::kDci2k, .frame_rate = {24, 1}});
  for (const Blob& source : {cinema, transcode(Backend::kCpu, cinema, {}),
                             encode_with(Backend::kCpu, ramps, {}, RawColour::kYcbcr)}) {
    const Blob proxy = transcode(GetParam(), source, {.format = Format::kJpeg, .quality = 95, .reduce = 1});
    EXPECT_GT(psnr(image_of(decode_jpeg_pixels(proxy)),
                   test::decode(Backend::kCpu, source, {.reduce = 1}, Samples::kSrgb).image),
              40);
  }
  const Transcoded smallest = try_transcode(GetParam(), cinema, {.format = Format::kJpeg, .reduce = 9});
  EXPECT_EQ(read_jpeg_header(smallest.bytes).shape.width, 3);
  EXPECT_THAT(smallest.note, HasSubstr("only 5 levels"));
}

}  // namespace
}  // namespace j2kcuda::test
