#include "io/name_list.h"

#include <algorithm>
#include <string_view>

#include "io/file_kind.h"
#include "io/file_source.h"

namespace j2kcuda {
namespace {

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(text.size(), 1));
  return line;
}

// Empty for a blank line or a comment. Windows copies paths with quotes around them.
std::string_view name_on(std::string_view line) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  constexpr std::string_view kBlanks = " \t";
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  line.remove_prefix(std::min(line.find_first_not_of(kBlanks), line.size()));
  line = line.substr(0, line.find_last_not_of(kBlanks) + 1);
  if (line.starts_with('#')) return {};
  return line.size() >= 2 && line.front() == '"' && line.back() == '"' ? line.substr(1, line.size() - 2)
                                                                       : line;
}

bool is_there(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

std::filesystem::path base_of(const std::filesystem::path& list, const std::vector<std::string>& names) {
  const auto has_any = [&](const std::filesystem::path& folder) {
    return std::ranges::any_of(
        names, [&](const std::string& name) { return !name.starts_with('/') && is_there(folder / name); });
  };
  return has_any(list.parent_path()) || !has_any({}) ? list.parent_path() : std::filesystem::path();
}

}  // namespace

std::vector<std::string> read_name_list(const std::filesystem::path& list) {
  constexpr size_t kMostShownBytes = 100;
  const auto require_text = [](const std::vector<uint8_t>& bytes) {
    if (std::ranges::count(bytes, 0) > 0)
      fail(StatusCode::kBadArgument,
           "it holds zero bytes; a list must be UTF-8 text, with a path on each line");
  };
  // A track that is named by mistake is refused by its start.
  if (std::error_code ignored; std::filesystem::is_regular_file(list, ignored)) {
    const FileSource file(list, FileSource::kNoHelpers);
    std::vector<uint8_t> start(std::min<size_t>(file.size(), 4096));
    file.read(0, start);
    require_text(start);
  }
  const std::vector<uint8_t> bytes = read_file(list);
  require_text(bytes);
  std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  std::vector<std::string> names;
  for (size_t line = 1; !text.empty(); ++line) {
    const std::string_view name = name_on(take_line(text));
    if (name.empty()) continue;
    // A heading that was taken for a missing file would put every picture one place late.
    if (kind_of(name) == FileKind::kOther && !is_there(list.parent_path() / name) && !is_there(name)) {
      fail(StatusCode::kBadArgument, "line ", line, ": \"", name.substr(0, kMostShownBytes),
           "\" is no picture's name; a list has one path on each line, and # starts a comment line");
    }
    names.emplace_back(name);
  }
  if (names.empty()) fail(StatusCode::kBadArgument, "it names no file");
  const std::filesystem::path base = base_of(list, names);
  for (std::string& name : names) name = base / name;
  return names;
}

}  // namespace j2kcuda
