#include "io/sequence.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "io/file_kind.h"
#include "io/name_list.h"
#include "io/natural_order.h"
#include "runtime/error.h"

namespace j2kcuda {
namespace {

constexpr uint64_t kMostSequenceFiles = uint64_t{1} << 31;

// Frames that lack a few are still nearly all there, or come in long runs. The ids of a data set and frames
// with a step do neither.
bool look_like_frame_numbers(const std::vector<uint64_t>& numbers) {
  constexpr size_t kLongRun = 10;
  if (numbers.size() < 3) return false;
  const uint64_t distance = numbers.back() - numbers.front();
  size_t runs = 1;
  for (size_t i = 1; i < numbers.size(); ++i) runs += numbers[i] != numbers[i - 1] + 1 ? 1 : 0;
  return distance < kMostSequenceFiles &&
         (3 * numbers.size() >= 2 * (distance + 1) || numbers.size() >= kLongRun * runs);
}

}  // namespace

bool Sequence::is_pattern(const std::filesystem::path& location) {
  std::error_code ignored;
  return !std::filesystem::exists(location, ignored) && NamePattern::parse(location.string());
}

Sequence::Sequence(const std::filesystem::path& location, NumberRange range) {
  if (is_pattern(location)) {
    list_pattern(*NamePattern::parse(location.string()), range);
    return;
  }
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(location, error);
  if (error) fail(StatusCode::kBadArgument, "cannot be read: ", error.message());
  if (range != NumberRange()) fail(StatusCode::kBadArgument, "only a pattern has a first or a last number");
  // Opening a pipe would wait for its writer.
  if (is_other(status)) fail(StatusCode::kBadArgument, "it is no regular file");
  if (is_directory(status)) {
    list_folder(location);
  } else {
    names_ =
        kind_of(location) == FileKind::kOther ? read_name_list(location) : std::vector{location.string()};
    size_ = names_.size();
  }
}

void Sequence::list_folder(const std::filesystem::path& folder) {
  for_each_entry(folder, [this](const std::filesystem::directory_entry& entry) {
    const FileKind kind = kind_of(entry.path());
    if (std::error_code ignored; (kind == FileKind::kFile || kind == FileKind::kCodestream) &&
                                 !is_hidden(entry.path()) && !entry.is_directory(ignored))
      names_.push_back(entry.path());
  });
  if (names_.empty())
    fail(StatusCode::kBadArgument, "it holds no JPEG 2000 file, and its subfolders are not searched");
  order_names();
}

Sequence Sequence::of_list(std::vector<std::string> names) {
  Sequence sequence;
  sequence.size_ = names.size();
  sequence.names_ = std::move(names);
  return sequence;
}

Sequence Sequence::of_folder(std::vector<std::string> names) {
  Sequence sequence = of_list(std::move(names));
  sequence.order_names();
  return sequence;
}

// Names that look like frame numbers become a pattern, so that a frame which is missing keeps its place.
void Sequence::order_names() {
  std::ranges::sort(names_, comes_naturally_before);
  size_ = names_.size();
  if (size_ < 2) return;
  NamePattern pattern = NamePattern::between(names_.front(), names_.back());
  std::vector<uint64_t> numbers;
  for (const std::string& each : names_) {
    const std::optional<uint64_t> number = pattern.number_of(each);
    if (!number) return add_missing_names();
    numbers.push_back(*number);
  }
  if (!look_like_frame_numbers(numbers)) return;
  use_pattern(std::move(pattern), numbers, numbers.front(), numbers.back());
  names_ = std::vector<std::string>();
}

// For a folder that holds several sequences, or other files beside one. Each has its frame number last.
void Sequence::add_missing_names() {
  constexpr size_t kMostMissingForEach = 16;
  const auto stem_of = [](const std::string& name) { return name.substr(0, name.rfind('.')); };
  std::map<std::pair<std::string, std::string>, std::pair<NamePattern, std::vector<uint64_t>>> runs;
  std::set<std::string> stems;
  for (const std::string& each : names_) {
    stems.insert(stem_of(each));
    const std::optional<NamePattern> own = NamePattern::around_last_number(each);
    if (!own) continue;
    auto& [pattern, numbers] =
        runs.try_emplace({own->before, own->after}, *own, std::vector<uint64_t>()).first->second;
    if (const std::optional<uint64_t> number = pattern.number_of(each)) numbers.push_back(*number);
  }
  std::set<std::string> missing;
  for (const auto& [pattern, numbers] : runs | std::views::values) {
    if (!look_like_frame_numbers(numbers) ||
        numbers.back() - numbers.front() > kMostMissingForEach * numbers.size())
      continue;
    for (uint64_t number = numbers.front(); number < numbers.back(); ++number) {
      if (stems.insert(stem_of(pattern.name(number))).second) missing.insert(pattern.name(number));
    }
  }
  if (missing.empty()) return;
  names_.insert(names_.end(), missing.begin(), missing.end());
  std::ranges::sort(names_, comes_naturally_before);
  size_ = names_.size();
  for (uint64_t index = 0; index < size_; ++index) {
    if (!missing.contains(names_[index])) continue;
    if (gaps_.empty() || gaps_.back().end != index) gaps_.push_back({index, index});
    ++gaps_.back().end;
  }
}

void Sequence::list_pattern(NamePattern pattern, NumberRange range) {
  const bool has_first = range.first != NumberRange::kOpen;
  const bool has_last = range.last != NumberRange::kOpen;
  if (has_last && range.last < range.first)
    fail(StatusCode::kBadArgument, "the last number is lower than the first");
  std::vector<uint64_t> numbers = pattern.find_numbers();
  std::erase_if(numbers, [&](uint64_t number) {
    return std::cmp_less(number, range.first) || (has_last && std::cmp_greater(number, range.last));
  });
  if (numbers.empty()) {
    fail(StatusCode::kBadArgument, "no file matches this pattern, as ",
         pattern.name(has_first ? range.first : 1), " would");
  }
  std::ranges::sort(numbers);
  const uint64_t first = has_first ? range.first : numbers.front();
  const uint64_t last = has_last ? range.last : numbers.back();
  if (last - first >= kMostSequenceFiles)
    fail(StatusCode::kBadArgument, "its numbers reach from ", first, " to ", last,
         ", which is too far apart");
  use_pattern(std::move(pattern), numbers, first, last);
}

void Sequence::use_pattern(NamePattern pattern, const std::vector<uint64_t>& numbers, uint64_t first,
                           uint64_t last) {
  pattern_ = std::move(pattern);
  first_number_ = first;
  size_ = last - first + 1;
  uint64_t next = 0;
  for (const uint64_t number : numbers) {
    if (number - first > next) gaps_.push_back({next, number - first});
    next = number - first + 1;
  }
  if (next < size_) gaps_.push_back({next, size_});
}

std::string Sequence::name(uint64_t index) const {
  return pattern_ ? pattern_->name(first_number_ + index) : names_[index];
}

Sequence::Span Sequence::gap_at(uint64_t index) const {
  const auto gap = std::ranges::upper_bound(gaps_, index, {}, &Span::end);
  return gap != gaps_.end() && gap->begin <= index ? *gap : Span();
}

std::string Sequence::describe_gap(Span gap) const {
  if (gap.size() == 1) return "it is missing";
  return concat("it is missing, and so is each file up to ", name(gap.end - 1), " (", gap.size(), " in all)");
}

std::filesystem::path Sequence::folder() const {
  if (pattern_) return std::filesystem::absolute(pattern_->folder() / ".").lexically_normal();
  std::string common;
  for (const std::string& each : names_) {
    const std::string path = std::filesystem::absolute(each).lexically_normal();
    if (common.empty()) common = path;
    common.erase(std::ranges::mismatch(common, path).in1, common.end());
  }
  return common.substr(0, common.rfind('/') + 1);
}

}  // namespace j2kcuda
