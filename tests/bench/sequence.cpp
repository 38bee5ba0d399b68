// bench-sequence FOLDER SECONDS decode|read: loops the folder's files through j2ksequencesrc and the decoder,
// or only reads them into pinned memory on a thread for each core, which is the floor. With 0 seconds they
// are dropped from the page cache first, and read once.
#include <fcntl.h>

#include <atomic>
#include <future>

#include "bench/pipelines.h"
#include "io/file_source.h"

namespace j2kcuda::bench {
namespace {

using Paths = std::vector<std::filesystem::path>;

void drop_from_page_cache(const Paths& paths) {
  for (const std::filesystem::path& path : paths) {
    const int descriptor = open(path.c_str(), O_RDONLY);
    fdatasync(descriptor);
    posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
    close(descriptor);
  }
}

double bytes_from_disk() {
  constexpr double kBlockBytes = 512;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return kBlockBytes * static_cast<double>(usage.ru_inblock);
}

// Each thread goes round more memory than a cache holds, as the element's buffers do.
Figures time_plain_reads(const Paths& paths, double seconds) {
  size_t room = size_t{32} << 20;
  for (const std::filesystem::path& path : paths) room = std::max<size_t>(room, file_size(path));
  const int threads = available_cores();
  void* memory = nullptr;
  check(cudaMallocHost(&memory, room * threads));
  std::atomic<size_t> next = 0;
  std::atomic<uint64_t> done = 0;
  const Moment begin;
  const auto read_files = [&](uint8_t* ring) {
    for (size_t at = 0, i = next++; seconds > 0 ? wall_seconds() < begin.wall + seconds : i < paths.size();
         i = next++, ++done) {
      const FileSource file(paths[i % paths.size()], FileSource::kNoHelpers);
      if (at + file.size() > room) at = 0;
      file.read(0, {ring + at, file.size()});
      at += round_up<size_t>(file.size(), 256);
    }
  };
  std::vector<std::future<void>> readers;
  for (int t = 0; t < threads; ++t)
    readers.push_back(std::async(std::launch::async, read_files, static_cast<uint8_t*>(memory) + t * room));
  for (std::future<void>& reader : readers) reader.get();
  Figures figures;
  figures.set_rate(done, begin, {});
  return figures;
}

struct DecodedFiles {
  std::atomic<uint64_t> frames = 0;
  std::atomic<int> checks_due = 0;
  std::vector<std::pair<uint64_t, Mini<GstBuffer>>> kept;
};

GstPadProbeReturn count_frame(GstPad*, GstPadProbeInfo* info, gpointer data) {
  DecodedFiles& decoded = *static_cast<DecodedFiles*>(data);
  if (decoded.checks_due > 0) {
    --decoded.checks_due;
    decoded.kept.emplace_back(decoded.frames, gst_buffer_ref(GST_PAD_PROBE_INFO_BUFFER(info)));
  }
  if (decoded.frames++ == 0) decoded.frames.notify_all();
  return GST_PAD_PROBE_OK;
}

// The rate of a loop leaves out the first second.
Figures time_decoding(const std::filesystem::path& folder, const Paths& paths, double seconds) {
  DecodedFiles decoded;
  Object<GstPad> pad;
  const Object<GstElement> pipeline = start_pipeline(
      concat("j2ksequencesrc location=", folder, " loop=", seconds > 0, " ! ", kDeviceDecoder, " ! ",
             kDeviceCaps, " ! fakesink name=sink sync=false async=false enable-last-sample=false"),
      [&](const Object<GstElement>& made) {
        pad.reset(gst_element_get_static_pad(element_of(made, "sink").get(), "sink"));
        gst_pad_add_probe(pad.get(), GST_PAD_PROBE_TYPE_BUFFER, count_frame, &decoded, nullptr);
      });
  decoded.frames.wait(0);
  if (seconds > 0) sleep_for(1);
  const uint64_t first = decoded.frames;
  const Moment begin;
  decoded.checks_due = kCheckedFrames;
  const Mini<GstMessage> end(
      gst_bus_timed_pop(GST_ELEMENT_BUS(pipeline.get()),
                        seconds > 0 ? static_cast<GstClockTime>(seconds * GST_SECOND) : GST_CLOCK_TIME_NONE));
  Figures figures;
  figures.set_rate(decoded.frames - first, begin, {});
  const Mini<GstCaps> caps(gst_pad_get_current_caps(pad.get()));
  gst_element_set_state(pipeline.get(), GST_STATE_PAUSED);
  for (const auto& [frame, buffer] : std::exchange(decoded.kept, {})) {
    figures.compare(test::read_frame(buffer.get(), caps.get()),
                    test::oracle_decode(test::read_file(paths[frame % paths.size()])));
  }
  gst_element_set_state(pipeline.get(), GST_STATE_NULL);
  return figures;
}

}  // namespace
}  // namespace j2kcuda::bench

int main(int argc, char** argv) {
  using namespace j2kcuda::bench;
  return report_failure([&] {
    if (argc != 4) throw std::runtime_error("usage: bench-sequence FOLDER SECONDS decode|read");
    gst_init(nullptr, nullptr);
    const Paths paths = list_frames(argv[1]);
    const double seconds = std::stod(argv[2]);
    if (seconds == 0) drop_from_page_cache(paths);
    const double read_before = bytes_from_disk();
    Figures figures = std::string_view(argv[3]) == "read" ? time_plain_reads(paths, seconds)
                                                          : time_decoding(argv[1], paths, seconds);
    figures.setting = j2kcuda::concat(bytes_from_disk() - read_before);  // Shows whether the files were cold.
    figures.print();
    return 0;
  });
}
