#include "cli/converter.h"

#include <cmath>
#include <deque>
#include <future>
#include <utility>

#include "cli/run_on.h"
#include "cli/task_sources.h"
#include "formats/j2k/profiles.h"
#include "formats/jpeg/jpeg.h"
#include "formats/stills/reader.h"
#include "io/files.h"
#include "jobs/encode/metadata_fit.h"
#include "runtime/error.h"

namespace j2kcuda::cli {
namespace {

// The GPU needs many pictures in flight. Those that have been read hold memory until they are written.
constexpr size_t kMostFiles = 64;
constexpr size_t kMostHeldBytes = size_t{1} << 30;
// Writers spend much of their time waiting for the disk.
constexpr int kWritersBesideAGpu = 16;
// A writer also waits for its picture's comparison, of which the GPU needs as many in flight again.
constexpr int kVerifiersBesideAGpu = 64;

int writer_threads(const ConvertArguments& arguments, const Options& options) {
  if (options.backend != Backend::kCuda) return available_cores();
  return arguments.verifies ? kVerifiersBesideAGpu : kWritersBesideAGpu;
}

Container container_for(const Task& task) {
  return kind_of(task.output) == FileKind::kFile ? Container::kFile : Container::kCodestream;
}

TranscodeSettings transcoding_for(const ConvertArguments& arguments, const Task& task) {
  const EncodeSettings& coding = arguments.coding;
  if (coding != EncodeSettings{.coder = coding.coder,
                               .max_bytes = coding.max_bytes,
                               .quality = coding.quality,
                               .frame_rate = coding.frame_rate})
    fail(StatusCode::kBadArgument,
         "a JPEG is transcoded, for which only --coder, --quality and --max-bytes apply");
  const Format format = kind_of(task.output) == FileKind::kJpeg           ? Format::kJpeg
                        : coder_for(arguments, task.output) == Coder::kHt ? Format::kHt
                                                                          : Format::kClassic;
  return {format,           arguments.strict,    coding.quality,    coding.max_bytes,
          arguments.reduce, container_for(task), coding.frame_rate, arguments.colour};
}

RawPicture picture_of(const RawFile& file, const ConvertArguments& arguments, const Task& task) {
  RawPicture picture{.width = file.width,
                     .height = file.height,
                     .memory = file.samples.data(),
                     .size = file.samples.size(),
                     .depth = file.depth,
                     .colour = file.channels < 3 ? RawColour::kGrey : RawColour::kRgb,
                     .primaries = file.signal.primaries,
                     .transfer = file.signal.transfer,
                     .full_range = file.signal.full_range,
                     .on_host = true,
                     .settings = arguments.coding,
                     .metadata = file.metadata};
  for (int c = 0; c < file.channels; ++c)
    picture.components.push_back(
        {c * file.sample_bytes(), file.row_bytes(), static_cast<size_t>(file.channels)});
  picture.settings.coder = coder_for(arguments, task.output);
  picture.settings.container = container_for(task);
  return picture;
}

}  // namespace

struct Converter::File {
  const Task& task;
  Outcome& outcome;
  std::future<void> step;  // Its preparation, and later its writing.
  TaskSources::Source source;
  std::optional<RawFile> raw;  // If it is encoded, not transcoded.
  size_t held_bytes = 0;
  Record record;
  Existing existing;
  Transcoded result;

  // Does nothing after a failure. A source too damaged to verify has no result either.
  void attempt(const std::function<void()>& work) {
    const Status failure = outcome.status.has_picture() ? guarded(work) : Status();
    if (!failure.ok())
      outcome.status = {failure.has_picture() ? StatusCode::kInvalid : failure.code, failure.message};
  }
  [[nodiscard]] bool is_ready() const {
    return step.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  }
};

Converter::Converter(const ConvertArguments& arguments, const Options& options)
    : arguments_(arguments),
      transcoder_(options),
      encoder_(options),
      verifier_(options),
      preparers_(available_cores()),
      writers_(writer_threads(arguments, options)) {}

std::vector<Outcome> Converter::convert(std::span<const Task> tasks, bool redoes,
                                        const std::function<void()>& on_finished) {
  std::vector<Outcome> outcomes(tasks.size());
  TaskSources sources(tasks, sources_);
  // Oldest first: those that are being written, those in the codec, and those that are being prepared.
  std::deque<File> files;
  const size_t most_files = kMostFiles + (arguments_.verifies ? writers_.threads() : 0);
  size_t writing = 0;
  size_t coding = 0;
  size_t held_bytes = 0;
  for (size_t next = 0; next < tasks.size() || !files.empty();) {
    const size_t preparing = files.size() - writing - coding;
    const bool has_room = coding < kMostFiles && writing + coding < most_files && held_bytes < kMostHeldBytes;
    if (next < tasks.size() && std::cmp_less(preparing, preparers_.threads())) {
      File& file = files.emplace_back(File{tasks[next], outcomes[next]});
      file.attempt([&] { file.source = sources.next(); });
      file.step = run_on(preparers_, [this, &file, redoes] { file.attempt([&] { prepare(file, redoes); }); });
      ++next;
    } else if (writing > 0 && (files.front().is_ready() || (coding == 0 && (preparing == 0 || !has_room)))) {
      files.front().step.get();
      held_bytes -= files.front().held_bytes;
      files.pop_front();
      --writing;
    } else if (preparing > 0 && has_room && (coding == 0 || files[writing + coding].is_ready())) {
      File& file = files[writing + coding++];
      file.step.get();
      held_bytes += file.held_bytes;
      file.attempt([&] { submit(file); });
    } else {
      File& file = files[writing++];
      --coding;
      file.attempt([&] { collect(file); });
      file.step = run_on(writers_, [&] {
        file.attempt([&] { write(file); });
        file.source.memory.reset();  // Freeing takes time, which the calling thread is short of.
        file.result = {};
        file.existing = {};
        on_finished();
      });
    }
  }
  return outcomes;
}

void Converter::prepare(File& file, bool redoes) const {
  const Task& task = file.task;
  if (task.is_pipe) {
    const auto bytes = std::make_shared<std::vector<uint8_t>>(read_file(task.input));
    if (bytes->empty()) fail(StatusCode::kInvalid, "it is empty");
    file.source = {bytes, *bytes};
  }
  file.record = {source_name(task.input), hash_of(file.source.bytes), options_};
  // The name of a pipe or a descriptor stands for another source each time.
  if (const std::string& name = file.record.source;
      task.is_pipe || name == "/dev/stdin" || name.starts_with("/proc/"))
    file.record.source += " with the hash " + file.record.source_hash;
  if (!arguments_.overwrites) file.existing = Existing::at(task.output, file.record);
  file.outcome.was_done = file.existing.kind == Existing::Kind::kDone && !redoes;
  if (!arguments_.verifies || file.existing.kind != Existing::Kind::kUnrecorded)
    file.existing.check_replaceable(task.output);
  if (arguments_.encodes && !is_jpeg(file.source.bytes) && !file.outcome.was_done) {
    RawFile& raw = file.raw.emplace(read_raw_file(file.source.bytes, arguments_.options.max_pixels));
    const std::string unheld =
        fit_metadata(raw.metadata, raw.channels < 3, container_for(task), coder_for(arguments_, task.output),
                     arguments_.coding.profile, arguments_.coding.max_bytes);
    if (raw.loss.empty()) raw.loss = unheld;
    if (!raw.loss.empty() && arguments_.strict)
      fail(StatusCode::kInvalid, "it cannot be carried over exactly: ", raw.loss);
  }
  file.held_bytes =
      file.source.bytes.size() + file.existing.bytes.capacity() + (file.raw ? file.raw->samples.size() : 0);
}

void Converter::submit(File& file) {
  if (file.outcome.was_done) return;
  if (file.raw) return encoder_.submit(std::array{picture_of(*file.raw, arguments_, file.task)});
  transcoder_.submit(std::array{Compressed{file.source.bytes, transcoding_for(arguments_, file.task)}});
}

void Converter::collect(File& file) {
  if (file.outcome.was_done) return;
  if (file.raw) {
    Encoded encoded = encoder_.collect();
    const std::string loss = std::exchange(file.raw, {})->loss;
    if (encoded.status.ok() && !loss.empty()) encoded.status = {StatusCode::kDamaged, loss};
    file.result = {std::move(encoded.status), std::move(encoded.bytes)};
  } else {
    file.result = transcoder_.collect();
  }
  file.outcome = {file.result.status, file.result.note, file.source.bytes.size(), file.result.bytes.size()};
}

void Converter::write(File& file) {
  if (file.outcome.was_done) file.result.bytes = std::move(file.existing.bytes);
  if (arguments_.verifies) file.outcome.psnr = verify(file.result, file.source.bytes);
  if (file.outcome.was_done) return;
  if (file.existing.kind == Existing::Kind::kUnrecorded) return adopt(file);
  const std::filesystem::path& output = file.task.output;
  file.record.result_hash = hash_of(file.result.bytes);
  file.record.is_exact = file.result.status.ok();
  write_whole_file(output, file.result.bytes, [&] {
    // Another run may have come in between.
    if (!arguments_.overwrites) Existing::at(output, file.record).check_replaceable(output);
    write_record(output, file.record);
  });
}

// A result with no record is accepted if it is as good as the one that has just been made and verified.
void Converter::adopt(File& file) {
  constexpr double kDecibelsOfSlack = 0.5;
  const Transcoded old{{}, std::move(file.existing.bytes)};
  double psnr = 0;
  const Status status = guarded([&] {
    psnr = verify(old, file.source.bytes);
    check_alike(old.bytes, file.result.bytes, arguments_.options.max_pixels);
    if (psnr != *file.outcome.psnr && !(std::abs(psnr - *file.outcome.psnr) <= kDecibelsOfSlack))
      fail(StatusCode::kInvalid, "it has another quality");
    if (arguments_.coding.max_bytes != 0 && old.bytes.size() > arguments_.coding.max_bytes)
      fail(StatusCode::kInvalid, "it is larger than --max-bytes");
  });
  if (!status.ok()) {
    fail(StatusCode::kBadArgument, file.task.output.string(),
         " exists, is not what these options make of this source (", status.message,
         "), and is left alone; --overwrite replaces it");
  }
  file.record.result_hash = hash_of(old.bytes);
  file.record.is_exact = file.result.status.ok();
  write_record(file.task.output, file.record);
  file.outcome.psnr = psnr;
  file.outcome.was_done = file.record.is_exact;
}

double Converter::verify(const Transcoded& result, Bytes source) {
  const EncodeSettings& coding = arguments_.coding;
  const bool is_lossy = coding.quality != 0 || coding.psnr != 0 || coding.max_bytes != 0 ||
                        is_cinema(coding.profile) || coding.profile == Profile::kBroadcast ||
                        is_jpeg(result.bytes) || (!result.status.ok() && !arguments_.encodes);
  const double psnr =
      verifier_.compare_with_source(result.bytes, source, arguments_.reduce, arguments_.colour);
  if (is_lossy ? psnr < arguments_.least_psnr : std::isfinite(psnr)) {
    fail(StatusCode::kInvalid, "verification failed: the result is at ", psnr,
         " dB from its source, and should be ",
         is_lossy ? concat("at ", arguments_.least_psnr, " or more (--min-psnr)") : "the same");
  }
  return psnr;
}

}  // namespace j2kcuda::cli
