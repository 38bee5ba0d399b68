#include "support/files.h"

#include <glib.h>
#include <lzma.h>
#include <sys/wait.h>

#include <cstdlib>
#include <fstream>
#include <regex>
#include <sstream>

namespace j2kcuda::test {
namespace {

Blob unpack_xz(const Blob& packed) {
  for (Blob bytes(8 * packed.size());; bytes.resize(4 * bytes.size())) {
    uint64_t memory_limit = UINT64_MAX;
    size_t read = 0;
    size_t written = 0;
    const lzma_ret result = lzma_stream_buffer_decode(&memory_limit, 0, nullptr, packed.data(), &read,
                                                      packed.size(), bytes.data(), &written, bytes.size());
    if (result == LZMA_BUF_ERROR) continue;
    if (result != LZMA_OK) throw std::runtime_error("bad xz data");
    bytes.resize(written);
    return bytes;
  }
}

std::vector<std::string> split_at_tabs(const std::string& line) {
  std::vector<std::string> cells;
  std::istringstream in(line);
  for (std::string cell; std::getline(in, cell, '\t');) cells.push_back(cell);
  return cells;
}

}  // namespace

std::filesystem::path source_path(const std::string& name) {
  const char* root = std::getenv("J2KCUDA_SOURCE_ROOT");
  return std::filesystem::path(root != nullptr ? root : J2KCUDA_SOURCE_ROOT) / name;
}

std::filesystem::path data_path(const std::string& name) {
  const char* root = std::getenv("J2KCUDA_TEST_DATA");
  return (root != nullptr ? root : source_path("../shared/data")) / name;
}

Blob read_file(const std::filesystem::path& path) {
  Blob bytes(std::filesystem::file_size(path));
  std::ifstream in(path, std::ios::binary);
  if (!in.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)))
    throw std::runtime_error("cannot read " + path.string());
  return bytes;
}

void write_file(const std::filesystem::path& path, Bytes bytes) {
  std::ofstream out(path, std::ios::binary);
  if (!out.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes))) {
    throw std::runtime_error("cannot write " + path.string());
  }
}

Plane read_pgx(const std::filesystem::path& path) {
  const Blob bytes = path.extension() == ".xz" ? unpack_xz(read_file(path)) : read_file(path);
  const std::string header(bytes.begin(), std::ranges::find(bytes, '\n'));
  std::smatch match;
  if (!std::regex_search(header, match, std::regex(R"(PG\s+(ML|LM)\s*([+-]?)\s*(\d+)\s+(\d+)\s+(\d+))"))) {
    throw std::runtime_error(path.string() + " is no PGX file");
  }
  Plane plane = make_plane(std::stoi(match[4]), std::stoi(match[5]), std::stoi(match[3]), match[2] == "-");
  const int size = plane.depth <= 8 ? 1 : plane.depth <= 16 ? 2 : 4;
  const bool big_endian = match[1] == "ML";
  size_t at = header.size() + 1;
  for (int32_t& sample : plane.samples) {
    uint32_t value = 0;
    for (int i = 0; i < size; ++i) value |= uint32_t{bytes.at(at++)} << (8 * (big_endian ? size - 1 - i : i));
    const int spare = plane.is_signed ? 32 - 8 * size : 0;
    sample = static_cast<int32_t>(value << spare) >> spare;
  }
  return plane;
}

std::vector<Row> read_table(const std::filesystem::path& path) {
  std::ifstream in(path);
  std::string line;
  std::getline(in, line);
  const std::vector<std::string> headings = split_at_tabs(line);
  std::vector<Row> rows;
  while (std::getline(in, line)) {
    std::vector<std::string> cells = split_at_tabs(line);
    cells.resize(headings.size());
    Row& row = rows.emplace_back();
    for (size_t i = 0; i < cells.size(); ++i) row[headings[i]] = cells[i];
  }
  return rows;
}

TemporaryFolder::TemporaryFolder() {
  std::string name = std::filesystem::temp_directory_path() / "j2kcuda-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  path_ = name;
}

Outcome run_program(const std::vector<std::string>& arguments) {
  std::vector<char*> pointers(arguments.size() + 1);
  std::ranges::transform(arguments, pointers.begin(),
                         [](const std::string& text) { return const_cast<char*>(text.c_str()); });
  char* output = nullptr;
  char* errors = nullptr;
  int status = 0;
  if (!g_spawn_sync(nullptr, pointers.data(), nullptr, G_SPAWN_SEARCH_PATH, nullptr, nullptr, &output,
                    &errors, &status, nullptr)) {
    return {-1, "", "cannot start " + arguments.front()};
  }
  Outcome outcome{WIFEXITED(status) ? WEXITSTATUS(status) : -1, output, errors};
  g_free(output);
  g_free(errors);
  return outcome;
}

}  // namespace j2kcuda::test
