// nvJPEG2000, from pinned memory to device planes.
//   bench-peer FOLDER SECONDS: finds its best number of threads and frames in flight, and times that.
//   bench-peer --grade FILE: says whether it decodes that conformance file within its limits.
#include <atomic>
#include <deque>
#include <thread>

#include "bench/peer_decoder.h"
#include "runtime/worker_pool.h"
#include "support/conformance.h"

namespace j2kcuda::bench {
namespace {

constexpr double kTrialSeconds = 0.25;
constexpr int kMostInFlight = 64;

struct Setting {
  int threads = 1;
  int depth = 1;  // Frames in flight for each thread.
};

class Peer {
 public:
  Peer(nvjpeg2kHandle_t handle, const std::vector<Blob>& frames) : handle_(handle) {
    for (const Blob& frame : frames) {
      void* pinned = nullptr;
      check(cudaMallocHost(&pinned, frame.size()));
      frames_.emplace_back(static_cast<uint8_t*>(std::memcpy(pinned, frame.data(), frame.size())),
                           frame.size());
    }
  }

  // Makes this many decoders exist, each having decoded every frame once, so that none allocates later.
  void resize(size_t count) {
    while (decoders_.size() > count) decoders_.pop_back();
    while (decoders_.size() < count) {
      PeerDecoder& decoder = decoders_.emplace_back(handle_, frames_[0]);
      for (const Bytes frame : frames_) {
        decoder.start(frame);
        decoder.wait();
      }
    }
    last_frames_.resize(count);
  }

  Figures time(Setting setting, double seconds) {
    std::atomic<uint64_t> next = 0;
    std::vector<std::jthread> threads(setting.threads);
    for (int t = 0; t < setting.threads; ++t) {
      threads[t] = std::jthread([&, t](const std::stop_token& stop) {
        for (int turn = 0; !stop.stop_requested(); ++turn) {
          const int slot = t * setting.depth + turn % setting.depth;
          decoders_[slot].wait();
          last_frames_[slot] = next++;
          decoders_[slot].start(frames_[last_frames_[slot] % frames_.size()]);
        }
      });
    }
    std::this_thread::sleep_for(std::chrono::duration<double>(seconds / 3));
    const uint64_t first = next;
    const Moment begin;
    std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
    Figures figures{.setting =
                        concat(setting.threads, " threads, ", setting.threads * setting.depth, " in flight")};
    figures.set_rate(next - first, begin, {});
    for (std::jthread& thread : threads) thread.request_stop();
    threads.clear();
    check(cudaDeviceSynchronize());
    return figures;
  }

  Setting find_best() {
    resize(kMostInFlight);
    Setting best;
    double best_rate = 0;
    for (const int threads : {4, 8, 12, std::max(available_cores() - 1, 1)}) {
      for (int depth = 1; depth <= 8 && threads * depth <= kMostInFlight; depth *= 2) {
        const double rate = time({threads, depth}, kTrialSeconds).frames_per_second;
        if (rate > best_rate) best = {threads, depth};
        best_rate = std::max(best_rate, rate);
      }
    }
    return best;
  }

  Figures measure(double seconds, Expectations& expectations) {
    const double idle_memory = device_mebibytes_in_use();
    const Setting best = find_best();
    resize(static_cast<size_t>(best.threads) * best.depth);
    for (PeerDecoder& decoder : decoders_) decoder.spoil_output();
    Figures figures = time(best, seconds);
    figures.device_mebibytes = device_mebibytes_in_use() - idle_memory;
    for (size_t slot = 0; slot < 4 && slot < decoders_.size(); ++slot) {
      figures.compare(decoders_[slot].read_output(), expectations.of(last_frames_[slot]));
    }
    figures.measure_latency([&](int i) {
      decoders_[0].start(frames_[i % frames_.size()]);
      decoders_[0].wait();
    });
    return figures;
  }

 private:
  nvjpeg2kHandle_t handle_;
  std::vector<Bytes> frames_;
  std::deque<PeerDecoder> decoders_;
  std::vector<uint64_t> last_frames_;
};

// It applies no ICC profile, so a JP2 file passes if it is right either as coded or as RGB.
std::string grade(nvjpeg2kHandle_t handle, const test::ConformanceCase& test) {
  const Blob bytes = test.bytes();
  const auto decode = [&](bool to_rgb) {
    PeerDecoder decoder(handle, bytes, test.reduce, to_rgb);
    decoder.start(bytes);
    return decoder.read_output();
  };
  const Image image = decode(false);
  if (!test.in_srgb) return test.grade(image);
  return test::sha256(image) == test.coded_sha256() || test.grade(image).empty() ? ""
                                                                                 : test.grade(decode(true));
}

int run(const std::string& first, const std::string& second) {
  nvjpeg2kHandle_t handle = nullptr;
  check(nvjpeg2kCreateSimple(&handle));
  if (first == "--grade") {
    const std::vector<test::ConformanceCase> cases = test::conformance_cases();
    const auto found = std::ranges::find(cases, second, &test::ConformanceCase::file);
    const std::string misses = found != cases.end() ? grade(handle, *found) : "there is no such file";
    if (!misses.empty()) throw std::runtime_error(misses);
    return 0;
  }
  const std::vector<Blob> frames = read_frames(first);
  Expectations expectations(frames, 0);
  Figures figures = Peer(handle, frames).measure(std::stod(second), expectations);
  figures.setting =
      concat(NVJPEG2K_VER_MAJOR, ".", NVJPEG2K_VER_MINOR, ".", NVJPEG2K_VER_PATCH, ", ", figures.setting);
  figures.print();
  return 0;
}

}  // namespace
}  // namespace j2kcuda::bench

int main(int argc, char** argv) {
  return j2kcuda::bench::report_failure([&] {
    if (argc != 3) throw std::runtime_error("usage: bench-peer FOLDER SECONDS, or bench-peer --grade FILE");
    return j2kcuda::bench::run(argv[1], argv[2]);
  });
}
