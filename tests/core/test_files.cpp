// The conformance set, and ordinary files from real encoders. Each file is a test of its own.
#include "core/decoding.h"
#include "runtime/error.h"
#include "support/conformance.h"

namespace j2kcuda::test {
namespace {

void check_conformance(Backend backend, const ConformanceCase& test) {
  const Blob bytes = test.bytes();
  const Decoded decoded = decode(backend, bytes, {.reduce = static_cast<uint32_t>(test.reduce)},
                                 test.in_srgb ? Samples::kSrgb : Samples::kAsCoded);
  ASSERT_TRUE(decoded.status.ok()) << decoded.status.message;
  EXPECT_EQ(test.grade(decoded.image), "");
  if (test.in_srgb) {
    EXPECT_EQ(sha256(decode(backend, bytes).image), test.coded_sha256());
  }
}

void check_wild(Backend backend, const Row& row) {
  const std::string& name = row.at("file");
  const Blob bytes = read_file(data_path("wild") / name);
  const Decoded decoded = decode(backend, bytes);
  const bool is_cut = name.starts_with("made_cut");
  const StatusCode expected = is_cut ? StatusCode::kDamaged : StatusCode::kOk;
  ASSERT_EQ(decoded.status.code, expected) << decoded.status.message;
  if (is_cut) {
    EXPECT_LT(difference(decoded.image[0], oracle_decode(bytes, 0, 0, true).at(0)).mean_square, 4);
  } else if (row.at("reversible") == "yes") {
    EXPECT_EQ(sha256(decoded.image), row.at("samples_sha256"));
  } else {
    // At 16 bits and a high rate OpenJPEG's own error shows: FFmpeg differs from it by 5 too.
    EXPECT_LE(peak_error(decoded.image, oracle_decode(bytes)), name == "issue228.j2k" ? 5 : 1);
  }
  const Decoded in_colour = decode(backend, bytes, {}, Samples::kSrgb);
  ASSERT_EQ(in_colour.status.code, expected) << in_colour.status.message;
  if (backend != Backend::kCpu) {
    EXPECT_LE(peak_error(in_colour.image, decode(Backend::kCpu, bytes, {}, Samples::kSrgb).image), 2);
  }
}

class FileTest : public testing::Test {
 public:
  FileTest(Backend backend, std::function<void(Backend)> check)
      : backend_(backend), check_(std::move(check)) {}

  void TestBody() override {
    if (backend_ == Backend::kCuda) NEED_GPU();
    check_(backend_);
  }

 private:
  Backend backend_;
  std::function<void(Backend)> check_;
};

void add_tests(const char* suite, const std::filesystem::path& file,
               const std::function<void(Backend)>& check) {
  for (const Backend backend : {Backend::kCpu, Backend::kCuda}) {
    const std::string name = concat(file.stem().string(), "/", testing::PrintToString(backend));
    testing::RegisterTest(suite, name.c_str(), nullptr, nullptr, __FILE__, __LINE__,
                          [=] { return new FileTest(backend, check); });
  }
}

const bool kRegistered = [] {
  for (const ConformanceCase& test : conformance_cases()) {
    add_tests("Conformance", test.file, [test](Backend backend) { check_conformance(backend, test); });
  }
  for (const Row& row : read_table(data_path("wild/manifest.tsv"))) {
    add_tests("Wild", row.at("file"), [row](Backend backend) { check_wild(backend, row); });
  }
  return true;
}();

TEST(TestData, HoldsTheConformanceSet) {
  NEED_DATA("conformance");
  EXPECT_EQ(conformance_cases().size(), 68U);
}

TEST(TestData, HoldsTheOrdinaryFiles) {
  NEED_DATA("wild");
  EXPECT_GE(read_table(data_path("wild/manifest.tsv")).size(), 35U);
}

TEST(TestData, GradingNoticesOneWrongSample) {
  NEED_DATA("conformance");
  const ConformanceCase test = conformance_cases().front();
  Image image = decode(Backend::kCpu, test.bytes()).image;
  image[0].samples.back() ^= 1;
  EXPECT_THAT(test.grade(image), HasSubstr("peak 1 of 0"));
}

}  // namespace
}  // namespace j2kcuda::test
