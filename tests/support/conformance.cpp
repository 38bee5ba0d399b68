#include "support/conformance.h"

#include "runtime/error.h"

namespace j2kcuda::test {

std::string ConformanceCase::grade(const Image& image) const {
  std::string misses;
  for (const Row& row : components) {
    const size_t index = std::stoul(row.at("component"));
    if (index >= image.size()) return concat("there is no component ", index);
    const Difference found =
        difference(image[index], read_pgx(data_path("conformance") / row.at("reference")));
    if (found.peak <= std::stol(row.at("peak_limit")) && found.mean_square <= std::stod(row.at("mse_limit")))
      continue;
    misses += concat("component ", index, ": peak ", found.peak, " of ", row.at("peak_limit"), ", MSE ",
                     found.mean_square, " of ", row.at("mse_limit"), "; ");
  }
  return misses;
}

std::string ConformanceCase::coded_sha256() const {
  for (const Row& row : read_table(data_path("conformance/jp2_as_coded.tsv"))) {
    if (row.at("file") == file) return row.at("samples_sha256");
  }
  return "";
}

std::vector<ConformanceCase> conformance_cases() {
  std::vector<ConformanceCase> cases;
  for (const Row& row : read_table(data_path("conformance/manifest.tsv"))) {
    const std::string& file = row.at("file");
    if (cases.empty() || cases.back().file != file)
      cases.push_back({file, std::stoi(row.at("reduce")), file.starts_with("jp2/"), {}});
    cases.back().components.push_back(row);
  }
  return cases;
}

}  // namespace j2kcuda::test
