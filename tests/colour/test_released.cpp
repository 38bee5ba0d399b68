// Files that earlier releases wrote open with their samples and their colours.
#include "colour/helpers.h"

namespace j2kcuda::test {
namespace {

ON_BOTH_BACKENDS(Released);

TEST_P(Released, FilesKeepTheirSamplesAndColours) {
  NEED_DATA("released");
  int files = 0;
  for (const auto& release : std::filesystem::directory_iterator(data_path("released"))) {
    for (const Row& row : read_table(release.path() / "manifest.tsv")) {
      SCOPED_TRACE(row.at("file"));
      const Blob bytes = read_file(release.path() / row.at("file"));
      const Output shown = Harness(with(), "video/x-raw").decode(bytes);
      EXPECT_EQ(shown.field("format") + " " + shown.field("colorimetry"), row.at("output"));
      const Image samples = Harness(with("xyz-output=raw"), "video/x-raw").decode(bytes).image;
      if (row.at("samples_sha256") == "-") {
        EXPECT_LE(peak_error(samples, oracle_decode(bytes)), 1);
      } else {
        EXPECT_EQ(sha256(samples), row.at("samples_sha256"));
      }
      ++files;
    }
  }
  EXPECT_GT(files, 0);
}

}  // namespace
}  // namespace j2kcuda::test
