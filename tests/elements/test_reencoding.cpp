// j2kcudadec ! j2kcudaenc keeps a picture as it is coded, or fails.
#include "formats/exif.h"
#include "formats/j2k/colour/colour_description.h"
#include "formats/j2k/metadata_boxes.h"
#include "ingest/helpers.h"
#include "support/icc.h"

namespace j2kcuda::test {
namespace {

ON_BOTH_BACKENDS(Reencoding);

std::string chain(const TemporaryFile& file, const std::string& backend, const std::string& between = "") {
  return concat(file.source(), " ! j2kcudadec ", backend, " ! ", between, "j2kcudaenc ", backend);
}

Blob result_of(const std::string& description) { return bytes_of(Pipeline(description).pull().get()); }

TEST_P(Reencoding, KeepsEveryDepthAndSign) {
  for (const int depth : {1, 4, 8, 9, 12, 13, 16}) {
    for (const int bands : {1, 2, 3, 4}) {
      SCOPED_TRACE(concat(bands, " bands of ", depth, " bits"));
      Canvas canvas = make_canvas(37, 21, bands, depth);
      for (Component& component : canvas.components)
        component.is_signed = depth > 1 && (depth + bands) % 2 == 1;
      const Sample sample(canvas, Content::kNoise);
      const Blob result = result_of(chain(TemporaryFile(sample.bytes), with()));
      EXPECT_EQ(HeaderReader().read(result).layout->size.canvas, canvas);
      EXPECT_EQ(peak_error(oracle_decode(result), sample.image), 0);
    }
  }
}

TEST_P(Reencoding, KeepsEverySubsampling) {
  for (const int depth : {8, 10, 12}) {
    for (const int rows : {1, 2}) {
      SCOPED_TRACE(concat(depth, " bits, chroma in one of ", rows, " rows"));
      const Sample sample(make_ycbcr_canvas(38, 34, depth, 2, rows), Content::kNoise);
      const Blob result = result_of(chain(TemporaryFile(sample.bytes), with()));
      EXPECT_EQ(HeaderReader().read(result).layout->size.canvas, sample.canvas);
      EXPECT_EQ(peak_error(oracle_decode(result), sample.image), 0);
    }
  }
}

TEST_P(Reencoding, WhatCannotBeKeptIsAnErrorUnlessAPictureIsAskedFor) {
  Canvas mixed = make_canvas(32, 32, 3, 8);
  mixed.components[2].depth = 5;
  for (const Canvas& canvas :
       {make_canvas(32, 32, 6, 8), make_canvas(32, 32, 1, 20), mixed, make_ycbcr_canvas(32, 32, 8, 4, 1)}) {
    const TemporaryFile file(Sample(canvas).bytes);
    EXPECT_THAT(first_error(chain(file, with())), HasSubstr("Use j2kcudatranscode"));
    EXPECT_EQ(first_error(chain(file, with(), "video/x-raw,colorimetry=sRGB ! ")), "");
    EXPECT_EQ(first_error(chain(file, with()) + " quality=80").empty(), canvas.components.size() < 6);
  }
}

TEST_P(Reencoding, APictureSaysWhichBandsItShows) {
  Harness harness(with());
  harness.decode(Sample(make_canvas(32, 32, 6, 8)).bytes);
  EXPECT_THAT(harness.warnings(), ElementsAre(HasSubstr("of its 6 bands the picture shows numbers 0, 1, 2")));
}

TEST_P(Reencoding, KeepsAnIccProfileAndMetadataInAFile) {
  const Sample sample(make_canvas(40, 30, 3, 8));
  const Blob colour = profile_box(wide_gamut_profile());
  const Blob metadata =
      join({box("xml ", Blob(9000, 'x')), write_metadata_boxes({.exif = exif_of_orientation(6)})});
  const TemporaryFile file(join({make_file(sample.canvas, sample.bytes, colour), metadata}));
  const Blob result = result_of(chain(file, with()));
  EXPECT_EQ(peak_error(oracle_decode(result), sample.image), 0);
  EXPECT_TRUE(contains(result, colour));
  EXPECT_TRUE(contains(result, metadata));
  EXPECT_THAT(first_error(chain(file, with()) + " ! image/x-jpc"), HasSubstr("cannot hold its ICC profile"));

  Pipeline shown(chain(file, with(), "video/x-raw,colorimetry=sRGB ! "));
  const Blob bare = bytes_of(shown.pull().get());
  EXPECT_GT(peak_error(oracle_decode(bare), sample.image), 10);
  EXPECT_EQ(orientation_of(HeaderReader().read(bare)), 6);
  EXPECT_THAT(
      run_launch(concat("-t ", TemporaryFile(bare).source(), " ! j2kcudadec ", with(), " ! fakesink")).output,
      HasSubstr("rotate-90"));
}

TEST_P(Reencoding, BoxesBehindTheCodestreamPassTheTranscoderAndTheParserInBuffersOfAnySize) {
  const Sample sample(make_canvas(40, 30, 3, 8));
  const Blob boxes = join({box("xml ", Blob(5000, 'x')), box("uuid", Blob(16, 1))});
  const Blob one = join({make_file(sample.canvas, sample.bytes, enumerated_colour(16)), boxes});
  const TemporaryFile file(join({one, one}));
  for (const size_t size : {size_t{7}, one.size() - boxes.size(), size_t{4096}, size_t{1} << 20}) {
    for (const std::string& element : {"j2kcudatranscode " + with(), std::string("j2kframeparse")}) {
      Pipeline pipeline(concat(file.source(), " blocksize=", size, " ! ", element));
      const std::vector<Mini<GstSample>> results = pull_to_end(pipeline);
      ASSERT_EQ(results.size(), 2U);
      for (const Mini<GstSample>& result : results)
        EXPECT_TRUE(contains(bytes_of(result.get()), boxes)) << size << element;
    }
  }
  const TemporaryFile cut(slice(one, 0, one.size() - 100));
  EXPECT_THAT(first_error(concat(cut.source(), " ! j2kcudatranscode ", with())), HasSubstr("cut short"));
}

TEST_P(Reencoding, InterlacedVideoComesBackFromAStockMuxerInterlaced) {
  for (const char* order : {"top-field-first", "bottom-field-first"}) {
    for (const char* link : {"mxfmux ! j2kmxfdemux", "mpegtsmux ! tsdemux", "rtpj2kpay ! j2krtpdepay"}) {
      const std::string fields =
          concat("format=Y42B,width=64,height=48,interlace-mode=interleaved,field-order=", order);
      Pipeline pipeline(
          concat("videotestsrc num-buffers=2 ! video/x-raw,format=Y42B,width=64,height=48,framerate=25/1 ! "
                 "capssetter caps=video/x-raw,",
                 fields, " ! j2kcudaenc ", with(), " ! ", link, " ! j2kcudadec ", with()));
      EXPECT_TRUE(has_fields(caps_of(pipeline.pull()), fields)) << link;
    }
  }
}

}  // namespace
}  // namespace j2kcuda::test
