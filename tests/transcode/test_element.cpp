// j2kcudatranscode, and with it the test data.
#include <future>

#include "elements/pipeline.h"
#include "formats/j2k/colour/colour_description.h"
#include "support/conformance.h"
#include "transcode/transcoding.h"

namespace j2kcuda::test {
namespace {

ON_BOTH_BACKENDS(TranscodeElement);

constexpr const char* kAnyJpeg2000 = "image/x-jpc; image/x-j2c; image/jp2";
constexpr const char* kCodestreams = "image/x-jpc,framerate=25/1";

struct Transcoding : Harness {
  explicit Transcoding(const std::string& properties, const std::string& output = kAnyJpeg2000,
                       const std::string& input = kCodestreams)
      : Harness(properties, output, input, nullptr, "j2kcudatranscode") {}

  Blob convert(const Blob& frame) {
    push(frame);
    return pull_bytes();
  }
  void end() { gst_harness_push_event(get(), gst_event_new_eos()); }
  [[nodiscard]] Mini<GstCaps> caps() const { return Mini<GstCaps>(gst_pad_get_current_caps(get()->sinkpad)); }
  [[nodiscard]] std::string caps_text() const { return gst::take_string(gst_caps_to_string(caps().get())); }
};

bool is_ht(const Blob& frame) {
  return (HeaderReader().read(frame).layout->main_style.block_style & kHighThroughput) != 0;
}

Blob jpeg_of(const Sample& sample) {
  return transcode(Backend::kCpu, sample.bytes, {.format = Format::kJpeg});
}

TEST_P(TranscodeElement, KeepsOrderAndTimesWhileSizesChange) {
  const Sample samples[] = {Sample(make_canvas(200, 150, 3, 8), Content::kNoise),
                            Sample(make_canvas(30, 20, 1, 12))};
  Transcoding element(with());
  for (int i = 0; i < 8; ++i) ASSERT_EQ(element.push(samples[i % 2].bytes), GST_FLOW_OK);
  for (int i = 0; i < 8; ++i) {
    GstClockTime time = 0;
    const Blob frame = element.pull_bytes(&time);
    EXPECT_EQ(time, i * kFramePeriod);
    EXPECT_TRUE(is_ht(frame));
    EXPECT_EQ(peak_error(oracle_decode(frame), samples[i % 2].image), 0);
  }
  for (const char* field : {"image/x-jpc", "width=(int)30", "GRAYSCALE", "framerate=(fraction)25/1"})
    EXPECT_THAT(element.caps_text(), HasSubstr(field));
  EXPECT_EQ(element.statistic("frames"), 8U);
  EXPECT_THAT(element.warnings(), IsEmpty());
}

TEST_P(TranscodeElement, OnlyCodedDataCrossesTheBus) {
  const Sample sample(make_canvas(512, 512, 3, 12), Content::kScene,
                      {.irreversible = true, .layer_ratios = {20}});
  Transcoding element(with());
  const size_t size = element.convert(sample.bytes).size();
  // Beside its bytes, each block has some entries in tables.
  const uint64_t tables = 8192 + 72 * element.statistic("blocks");
  EXPECT_LE(element.statistic("bytes-to-device"), sample.bytes.size() + tables);
  EXPECT_LE(element.statistic("bytes-from-device"), size + tables);
  EXPECT_EQ(element.statistic("bytes-from-device") > size / 2, is_cuda());
}

TEST_P(TranscodeElement, StrictMakesDamageAnErrorAndOtherwiseAWarning) {
  const Sample sample(make_canvas(60, 40, 1, 8));
  const Blob cut = slice(sample.bytes, 0, sample.bytes.size() / 2);
  Transcoding strict(with());
  strict.push(cut);
  strict.end();
  EXPECT_THAT(strict.errors(),
              testing::Contains(HasSubstr("Frame 0 is not transcoded: it cannot be carried over exactly")));

  Transcoding lenient(with("strict=false"));
  for (const Blob& frame : {cut, Blob(200, 9), sample.bytes}) lenient.push(frame);
  lenient.end();
  EXPECT_THAT(lenient.warnings(), ElementsAre(HasSubstr("cut short")));
  EXPECT_FALSE(oracle_decode(lenient.pull_bytes()).empty());
  EXPECT_EQ(peak_error(oracle_decode(lenient.pull_bytes()), sample.image), 0);

  Transcoding framed(with("strict=false"), kAnyJpeg2000, "image/x-jpc,parsed=true");
  for (const Blob& frame : {Blob(200, 9), sample.bytes}) framed.push(frame);
  framed.end();
  EXPECT_THAT(framed.warnings(), ElementsAre(HasSubstr("not JPEG 2000")));
  EXPECT_EQ(peak_error(oracle_decode(framed.pull_bytes()), sample.image), 0);
}

TEST_P(TranscodeElement, ASettingThatDoesNotApplyIsAnError) {
  Transcoding element(with("strict=false quality=50"));
  element.push(Sample(make_canvas(20, 20, 1, 8)).bytes);
  element.end();
  EXPECT_THAT(element.errors(), testing::Contains(HasSubstr("quality applies only")));
}

TEST_P(TranscodeElement, WritesJpegWhereDownstreamAsksForIt) {
  Transcoding element(with("quality=90 reduce=1"), "image/jpeg");
  const Sample sample(make_canvas(101, 61, 3, 8));
  EXPECT_EQ(element.convert(sample.bytes), transcode(is_cuda() ? Backend::kCuda : Backend::kCpu, sample.bytes,
                                                     {.format = Format::kJpeg, .quality = 90, .reduce = 1}));
  for (const char* field : {"image/jpeg", "width=(int)51", "height=(int)31"})
    EXPECT_THAT(element.caps_text(), HasSubstr(field));
}

TEST_P(TranscodeElement, FindsJpegFramesInAnyPieces) {
  const Blob plain = jpeg_of(Sample(make_canvas(50, 40, 3, 8)));
  const Blob with_thumbnail = insert_at(plain, 2, segment(0xFFE1, jpeg_of(Sample(make_canvas(8, 8, 1, 8)))));
  const Blob index = join({text_bytes("MPF"),
                           {0, 'M', 'M', 0, 42, 0, 0, 0, 8, 0, 3, 0xB0, 0, 0, 7, 0, 0, 0, 4},
                           text_bytes("0100"),
                           {0xB0, 1, 0, 4, 0, 0, 0, 1, 0, 0, 0, 2}});
  const Blob with_preview =
      join({insert_at(plain, 2, segment(0xFFE2, index)), jpeg_of(Sample(make_canvas(9, 9, 1, 8)))});
  const Blob stream = join({with_thumbnail, Blob(5, 0), with_preview, plain});
  for (const size_t piece : {size_t{1}, size_t{333}, stream.size()}) {
    SCOPED_TRACE(concat("pieces of ", piece));
    Transcoding element(with(), kAnyJpeg2000, "image/jpeg,framerate=25/1");
    for (size_t at = 0; at < stream.size(); at += piece)
      element.push_at(slice(stream, at, at + piece), GST_CLOCK_TIME_NONE);
    for (int i = 0; i < 3; ++i) {
      GstClockTime time = 0;
      EXPECT_EQ(peak_error(oracle_decode(element.pull_bytes(&time)), image_of(decode_jpeg_planes(plain))), 0);
      EXPECT_EQ(time, i * kFramePeriod);
    }
    for (const char* field : {"sYUV", "YCbCr-4:2:0", "colorimetry=(string)1:4:"})
      EXPECT_THAT(element.caps_text(), HasSubstr(field));
  }
}

TEST_P(TranscodeElement, JoinsNoBytesAcrossAFrameThatIsNoJpeg) {
  const Blob jpeg = jpeg_of(Sample(make_canvas(8, 8, 1, 8)));
  Transcoding element(with("strict=false"), kAnyJpeg2000, "image/jpeg,framerate=25/1");
  element.push_at({0, 0xFF}, GST_CLOCK_TIME_NONE);
  element.push_at(Blob(9, 1), 0);
  element.push_at(slice(jpeg, 1), GST_CLOCK_TIME_NONE);
  element.push_at(jpeg, GST_CLOCK_TIME_NONE);
  element.end();
  EXPECT_EQ(element.statistic("frames"), 1U);
}

TEST_P(TranscodeElement, TwoFieldsStayOneFrame) {
  const Sample top(make_canvas(40, 15, 3, 8));
  const Sample bottom(make_canvas(40, 15, 3, 8), Content::kNoise);
  const std::string interlaced =
      concat(kCodestreams, ",interlace-mode=interleaved,field-order=top-field-first");
  Transcoding element(with(), kAnyJpeg2000, interlaced);
  EXPECT_EQ(element.convert(join({top.bytes, bottom.bytes})),
            join({transcode(Backend::kCpu, top.bytes, {}), transcode(Backend::kCpu, bottom.bytes, {})}));
  for (const char* field : {"height=(int)30", "fields=(int)2", "interleaved", "top-field-first"})
    EXPECT_THAT(element.caps_text(), HasSubstr(field));

  Transcoding proxy(with(), "image/jpeg", interlaced);
  proxy.push(join({top.bytes, bottom.bytes}));
  proxy.end();
  EXPECT_EQ(proxy.statistic("frames"), 1U);
  EXPECT_THAT(proxy.caps_text(), HasSubstr("pixel-aspect-ratio=(fraction)1/2"));
}

TEST_P(TranscodeElement, BitrateCapsFramesFromJpeg) {
  const Blob jpeg = jpeg_of(Sample(make_canvas(200, 150, 3, 8)));
  EXPECT_THAT(
      Transcoding(with("bitrate=1000"), kAnyJpeg2000, "image/jpeg,framerate=25/1").convert(jpeg).size(),
      testing::AllOf(testing::Le(5000U), testing::Gt(4500U)));
  Transcoding rateless(with("bitrate=1000"), kAnyJpeg2000, "image/jpeg");
  rateless.push(jpeg);
  EXPECT_THAT(rateless.errors(), ElementsAre(HasSubstr("needs a frame rate")));
}

TEST_P(TranscodeElement, AFileStaysAFileWithItsMetadata) {
  const Sample sample(make_canvas(20, 20, 1, 8));
  const Blob xml = box("xml ", text_bytes("<title/>"));
  Transcoding element(with(), kAnyJpeg2000, "image/jp2");
  EXPECT_TRUE(contains(
      element.convert(join({make_file(sample.canvas, sample.bytes, enumerated_colour(17)), xml})), xml));
  EXPECT_THAT(element.caps_text(), testing::StartsWith("image/jp2"));
}

TEST_P(TranscodeElement, CinemaGoesThroughMuxersAndSurvivesASeek) {
  const TemporaryFolder folder;
  const Outcome written = run_launch(
      concat("videotestsrc num-buffers=12 ! video/x-raw,format=RGB,width=96,height=64,framerate=24/1 ! ",
             "j2kcudaenc backend=cpu profile=dci-2k ! j2kcudatranscode ", with(),
             "! mxfmux ! filesink location=", folder / "ht.mxf"));
  ASSERT_EQ(written.exit_status, 0) << written.errors;
  Pipeline back(concat("filesrc location=", folder / "ht.mxf",
                       " ! mxfdemux ! j2kcudatranscode coder=classic ", with()));
  Mini<GstSample> first = back.pull();
  EXPECT_EQ(read_number(bytes_of(first.get()), 6, 2), 3U);
  EXPECT_THAT(gst::take_string(gst_caps_to_string(gst_sample_get_caps(first.get()))),
              HasSubstr("j2k-components=(string)xyz"));
  first.reset();
  ASSERT_TRUE(back.seek(GST_SECOND / 4));
  int frames = 0;
  while (const Mini<GstSample> sample = back.pull())
    EXPECT_NEAR(GST_BUFFER_PTS(gst_sample_get_buffer(sample.get())), (6 + frames++) * (GST_SECOND / 24.0),
                1000);
  EXPECT_EQ(frames, 6);
}

TEST(TranscodeExamples, MakeProxiesAndHtFilesOfATrack) {
  NEED_DATA("mxf");
  const TemporaryFolder folder;
  const std::string track = data_path("mxf/libdcp_test3.mxf");
  for (const char* example : {"dcp-proxies", "dcp-transcode"}) {
    const Outcome outcome = run_program({source_path("pipelines") / example, track, folder / "out"});
    ASSERT_EQ(outcome.exit_status, 0) << outcome.errors;
  }
  const Blob file = read_file(folder / "out/000000.jph");
  EXPECT_TRUE(is_ht(file));
  EXPECT_EQ(read_jpeg_header(read_file(folder / "out/000000.jpg")).shape.width,
            ceil_div(HeaderReader().read(file).layout->size.canvas.area.width(), 4));
}

// To the other coder and back. A cut file is carried over as far as it goes.
void check_file(const char* backend, const std::filesystem::path& path) {
  const Blob source = read_file(path);
  const Header header = HeaderReader().read(source);
  const bool is_cut = path.filename().string().starts_with("made_cut");
  auto coefficients = std::async(std::launch::async, Coefficients::of, Bytes(source));
  const auto convert = [&](const Blob& frame, bool to_ht, bool is_damaged) {
    Transcoding element(
        concat("backend=", backend, to_ht ? "" : " coder=classic", is_damaged ? " strict=false" : ""),
        kAnyJpeg2000, "image/jp2,parsed=true");
    element.push(frame);
    element.end();
    if (const std::vector<std::string> errors = element.errors(); !errors.empty())
      throw std::runtime_error(errors.front());
    return element.pull_bytes();
  };
  // The coefficients are compared in full, so a small picture is enough to compare the colours.
  const auto show = [&](const Blob& frame) {
    return Harness(concat("backend=", backend, " reduce=3"), "video/x-raw", "image/jp2,parsed=true")
        .decode(frame);
  };
  const Blob other = convert(source, !is_ht(source), is_cut);
  const Blob back = convert(other, is_ht(source), false);
  auto coefficients_back = std::async(std::launch::async, Coefficients::of, Bytes(back));
  EXPECT_NE(is_ht(other), is_ht(source));
  const Output shown = show(source);
  for (const Blob* result : {&other, &back}) {
    const Output again = show(*result);
    EXPECT_TRUE(gst_caps_is_equal(again.caps.get(), shown.caps.get()));
    EXPECT_EQ(peak_error(again.image, shown.image), 0);
  }
  // OpenJPEG refuses HT blocks in a region of interest.
  const bool has_region = std::ranges::any_of(header.layout->tile_components,
                                              [](const TileComponent& c) { return c.roi_shift > 0; });
  if (!is_ht(source) && !has_region && !is_cut) {
    EXPECT_EQ(peak_error(oracle_decode(other), oracle_decode(source)), 0);
  }
  const std::vector<int32_t> expected = coefficients.get();
  EXPECT_TRUE(Coefficients::of(other) == expected);
  EXPECT_TRUE(coefficients_back.get() == expected);
}

class FileTest : public testing::Test {
 public:
  FileTest(const char* backend, std::filesystem::path path) : backend_(backend), path_(std::move(path)) {}

  void TestBody() override {
    if (backend_ == std::string_view("cuda")) NEED_GPU();
    check_file(backend_, path_);
  }

 private:
  const char* backend_;
  std::filesystem::path path_;
};

// J2KCUDA_STREAMS adds the frames under a folder, such as the benchmark's.
const bool kRegistered = [] {
  // The large HT files of the conformance set repeat the small ones' features, and are slow on the CPU.
  constexpr size_t kLargestHtOnTheCpu = 100000;
  std::vector<std::filesystem::path> paths;
  for (const ConformanceCase& test : conformance_cases())
    paths.push_back(data_path("conformance") / test.file);
  for (const Row& row : read_table(data_path("wild/manifest.tsv")))
    paths.push_back(data_path("wild") / row.at("file"));
  if (const char* more = std::getenv("J2KCUDA_STREAMS")) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(more)) {
      if (entry.is_regular_file()) paths.push_back(entry);
    }
  }
  for (const std::filesystem::path& path : paths) {
    const std::string folder = path.parent_path().filename();
    for (const char* backend : {"cpu", "cuda"}) {
      if (backend == std::string_view("cpu") && folder == "ht" && file_size(path) > kLargestHtOnTheCpu)
        continue;
      testing::RegisterTest("TranscodeFiles", concat(folder, "/", path.stem().string(), "/", backend).c_str(),
                            nullptr, nullptr, __FILE__, __LINE__,
                            [=] { return new FileTest(backend, path); });
    }
  }
  return true;
}();

TEST(TranscodedForAMuxer, IsNeverEmptyOrLossyUnsaid) {
  const TemporaryFolder folder;
  const Blob frame = Sample(make_canvas(32, 32, 3, 8)).bytes;
  write_file(folder / "in.j2c", join({frame, frame, frame}));
  const auto run = [&](const std::string& middle) {
    return run_launch("filesrc location=" + folder / "in.j2c" + " ! " + middle + " ! fakesink");
  };
  for (const std::string element : {"j2kframeparse", "j2kcudatranscode backend=cpu"}) {
    const Outcome untimed = run(element + " ! mxfmux");
    EXPECT_THAT(untimed.output + untimed.errors, HasSubstr("Give a framerate")) << element;
  }
  const Outcome lossy = run("image/x-jpc,framerate=24/1 ! j2kcudatranscode backend=cpu coder=ht ! qtmux");
  EXPECT_NE(lossy.exit_status, 0);
  EXPECT_THAT(lossy.errors, HasSubstr("downstream takes no JPEG 2000"));
}

}  // namespace
}  // namespace j2kcuda::test
