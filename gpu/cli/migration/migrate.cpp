#include "cli/migration/migrate.h"

#include <sys/file.h>

#include <future>

#include "cli/migration/track_migration.h"
#include "cli/source_frame.h"
#include "formats/package/packing_list.h"
#include "formats/package/writing/migration.h"
#include "io/file_source.h"
#include "io/files.h"

namespace j2kcuda::cli {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> files_of(const fs::path& path) {
  if (std::error_code ignored; !fs::is_directory(path, ignored)) return {path};
  const package::AssetMap map(std::array{path});
  std::vector<fs::path> files;
  for (const package::MappedAsset& asset : map.own()) files.push_back(asset.path);
  return files;
}

// Of each file's size, start and end, which hold its ids, its index and, in a packing list, all hashes. To
// read more would take as long as migrating it again.
std::pair<std::string, size_t> fingerprint_and_size(const fs::path& path) {
  constexpr size_t kEndBytes = 1 << 20;
  std::string hashes;
  size_t total = 0;
  for (const fs::path& name : files_of(path)) {
    if (std::error_code ignored; !fs::is_regular_file(name, ignored)) continue;
    const FileSource file(name, FileSource::kNoHelpers);
    std::vector<uint8_t> end(std::min(file.size(), kEndBytes));
    for (const size_t at : {size_t{0}, file.size() - end.size()}) {
      file.read(at, end);
      hashes += concat(hash_of(end), file.size());
    }
    total += file.size();
  }
  return {hash_of({reinterpret_cast<const uint8_t*>(hashes.data()), hashes.size()}), total};
}

// A hidden folder beside the result, which one run holds at a time. It replaces what a killed run has left.
class Stage {
 public:
  explicit Stage(const fs::path& result) : folder_(hidden_beside(result, ".part")) {
    std::error_code error;
    fs::create_directories(folder_, error);
    descriptor_ = open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor_ < 0)
      fail(StatusCode::kBadArgument, "cannot write ", result.string(), ": ",
           error ? error.message() : std::strerror(errno));
    if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      close(descriptor_);
      fail(StatusCode::kBadArgument, "another run is writing ", result.string());
    }
    fs::remove_all(path(), error);
  }
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage() {
    std::error_code ignored;
    fs::remove_all(path(), ignored);
    fs::remove(folder_, ignored);
    close(descriptor_);
  }

  [[nodiscard]] fs::path path() const { return folder_ / "result"; }

 private:
  const fs::path folder_;
  int descriptor_ = -1;
};

// With no dots, links or last slash.
fs::path plain_name(const fs::path& path) {
  std::error_code error;
  const fs::path plain = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error) fail(StatusCode::kBadArgument, path.string(), " cannot be used: ", error.message());
  return plain.has_filename() ? plain : plain.parent_path();
}

bool is_done(const fs::path& result, const Record& wanted) {
  const std::optional<Record> record = read_record(result);
  std::string hash;
  if (record) guarded([&] { hash = fingerprint_and_size(result).first; });
  // A result that was verified also serves a run that does not ask for that.
  return record && record->source_hash == wanted.source_hash && record->options.starts_with(wanted.options) &&
         record->result_hash == hash;
}

void check_result_name(const fs::path& source, const fs::path& result, bool is_package, bool overwrites) {
  std::error_code ignored;
  if (std::ranges::mismatch(source, result).in1 == source.end())
    fail(StatusCode::kBadArgument, "its result would replace it, or lie inside it");
  if (!is_package && lower_case_extension(result) != ".mxf")
    fail(StatusCode::kBadArgument,
         "a track's result must end in .mxf; for its frames use j2kmxfdemux ! j2kcudatranscode");
  if (!fs::exists(result, ignored)) return;
  if (is_package && !(fs::is_directory(result, ignored) && fs::is_empty(result, ignored)))
    fail(StatusCode::kBadArgument, result.string(),
         " is not empty, and is left alone; choose a new or empty folder");
  if (!is_package && !overwrites)
    fail(StatusCode::kBadArgument, result.string(), " exists, and is left alone; --overwrite replaces it");
}

void migrate_into(Outcome& outcome, const Task& task, const ConvertArguments& arguments,
                  const Options& options) {
  const bool is_package = !is_track(task.input);
  std::error_code error;
  const fs::path source =
      plain_name(is_package && !fs::is_directory(task.input, error) ? task.input / ".." : task.input);
  const bool goes_into_folder = !is_package && fs::is_directory(task.output, error);
  const fs::path result = plain_name(goes_into_folder ? task.output / task.input.filename() : task.output);
  Record record{.source = source,
                .options = concat(arguments.coding.coder == Coder::kClassic ? "classic" : "ht",
                                  arguments.verifies ? " verified" : "")};
  std::tie(record.source_hash, outcome.input_bytes) = fingerprint_and_size(source);
  outcome.was_done = !arguments.overwrites && is_done(result, record);
  if (outcome.was_done) return;
  check_result_name(source, result, is_package, arguments.overwrites);
  const Stage stage(result);
  Verifier verifier(options);
  const auto recode = [&](const fs::path& from, const fs::path& to, const mxf::Label& id) {
    return migrate_track(from, to, id, arguments, options, verifier);
  };
  if (is_package) {
    outcome.note = package::migrate_package(source, stage.path(), recode);
  } else {
    std::atomic<bool> has_failed = false;
    std::future<void> hashing = std::async(std::launch::async, [&] {
      package::require_digests(source, package::promised_digests(source), &has_failed);
    });
    const Status status = guarded([&] { recode(source, stage.path(), mxf::random_uuid()); });
    has_failed = !status.ok();
    if (has_failed) fail(status.code, status.message);
    hashing.get();
  }
  std::tie(record.result_hash, outcome.output_bytes) = fingerprint_and_size(stage.path());
  check_result_name(source, result, is_package, arguments.overwrites);
  write_record(result, record);
  fs::rename(stage.path(), result, error);
  if (error) fail(StatusCode::kBadArgument, "cannot write ", result.string(), ": ", error.message());
  if (arguments.verifies) outcome.psnr = INFINITY;
}

}  // namespace

bool is_migratable(const fs::path& input) {
  if (!package::asset_map_in(input).empty()) return true;
  bool is_one = false;
  // A picture may hold any bytes, so a track is known by its name too.
  guarded(
      [&] { is_one = lower_case_extension(input) == ".mxf" ? is_track(input) : input.stem() == "ASSETMAP"; });
  return is_one;
}

void check_migration(const ConvertArguments& arguments) {
  if (arguments.coding != EncodeSettings{.coder = arguments.coding.coder} || arguments.reduce != 0 ||
      !arguments.strict || arguments.colour != ColourSettings() || !arguments.extension.empty())
    fail(StatusCode::kBadArgument,
         "a package or a track is carried over exactly, so of the options for coding only --coder applies");
}

Outcome migrate(const Task& task, const ConvertArguments& arguments, const Options& options) {
  Outcome outcome;
  const Status status = guarded([&] { migrate_into(outcome, task, arguments, options); });
  outcome.status = {status.code == StatusCode::kDamaged ? StatusCode::kInvalid : status.code, status.message};
  return outcome;
}

}  // namespace j2kcuda::cli
