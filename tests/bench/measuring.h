// What the benchmark's programs share. Each prints one line of JSON.
#pragma once

#include <cuda_runtime_api.h>
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <numeric>
#include <stdexcept>
#include <thread>

#include "support/files.h"
#include "support/oracles.h"

namespace j2kcuda::bench {

using test::Blob;
using test::Image;

constexpr int kLatencyFrames = 32;
// Of a workload's first frames, which come from different photographs.
constexpr size_t kCheckedFrames = 2;

inline void check(cudaError_t result) {
  if (result != cudaSuccess) throw std::runtime_error(cudaGetErrorString(result));
}

inline void sleep_for(double seconds) { std::this_thread::sleep_for(std::chrono::duration<double>(seconds)); }

inline std::vector<std::filesystem::path> list_frames(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> paths(std::filesystem::directory_iterator(folder), {});
  std::erase_if(paths, [](const auto& path) { return path.filename().string().starts_with('.'); });
  if (paths.empty()) throw std::runtime_error(folder.string() + " is empty");
  std::ranges::sort(paths);
  return paths;
}

inline std::vector<Blob> read_frames(const std::filesystem::path& folder) {
  const std::vector<std::filesystem::path> paths = list_frames(folder);
  std::vector<Blob> frames(paths.size());
  std::ranges::transform(paths, frames.begin(), test::read_file);
  return frames;
}

inline double wall_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

struct Moment {
  double wall = wall_seconds();
  double cpu = [] {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           1e-6 * static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
  }();
};

inline double device_mebibytes_in_use() {
  size_t free = 0;
  size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  return static_cast<double>(total - free) / (1 << 20);
}

struct Figures {
  double frames_per_second = 0;
  double cores = 0;
  double latency_ms = 0;
  double device_mebibytes = 0;  // Beyond an idle context's.
  int checked = 0;
  int64_t peak_error = 0;
  size_t most_bytes = 0;  // Of all frames, checked or not.
  double bytes = 0;       // Encoding only: the sums over what was checked.
  double psnr = 0;
  std::string setting;

  void set_rate(uint64_t frames, const Moment& begin, const Moment& end) {
    frames_per_second = static_cast<double>(frames) / (end.wall - begin.wall);
    cores = (end.cpu - begin.cpu) / (end.wall - begin.wall);
  }

  // `time_one` returns the seconds that a frame took.
  template <class Time>
  void set_latency(Time time_one) {
    std::vector<double> times;
    for (int i = 0; i < kLatencyFrames; ++i) times.push_back(time_one(i));
    std::ranges::sort(times);
    // Frames of two photographs take turns, so a median would fall on either's time by chance.
    constexpr int kLeftOut = kLatencyFrames / 8;
    latency_ms = 1000 * std::reduce(times.begin() + kLeftOut, times.end() - kLeftOut) /
                 (kLatencyFrames - 2 * kLeftOut);
  }

  // `do_one` returns when its frame is done.
  template <class Do>
  void measure_latency(Do do_one) {
    set_latency([&](int i) {
      const double begin = wall_seconds();
      do_one(i);
      return wall_seconds() - begin;
    });
  }

  void compare(const Image& output, const Image& expected) {
    peak_error = std::max(peak_error, test::peak_error(output, expected));
    ++checked;
  }

  void judge(Bytes codestream, const Image& source) {
    const Image decoded = test::oracle_decode(codestream);
    compare(decoded, source);
    bytes += static_cast<double>(codestream.size());
    psnr += std::min(test::psnr(decoded, source), 999.0);
  }

  void print() const {
    std::cout << R"({"fps": )" << frames_per_second << R"(, "cores": )" << cores << R"(, "latency_ms": )"
              << latency_ms << R"(, "device_mib": )" << device_mebibytes << R"(, "checked": )" << checked
              << R"(, "peak_error": )" << peak_error << R"(, "bytes": )" << bytes / std::max(checked, 1)
              << R"(, "most_bytes": )" << most_bytes << R"(, "psnr": )" << psnr / std::max(checked, 1)
              << R"(, "setting": ")" << setting << "\"}\n";
  }
};

// OpenJPEG's pictures, decoded when first asked for.
class Expectations {
 public:
  Expectations(const std::vector<Blob>& frames, int reduce)
      : frames_(frames), images_(frames.size()), reduce_(reduce) {}

  const Image& of(uint64_t frame) {
    Image& image = images_[frame % images_.size()];
    if (image.empty()) image = test::oracle_decode(frames_[frame % frames_.size()], reduce_);
    return image;
  }

 private:
  const std::vector<Blob>& frames_;
  std::vector<Image> images_;
  int reduce_;
};

// J2KCUDA_FREE_MIB leaves a program only so much of the device's memory, as a smaller card would.
inline void take_spare_memory() {
  const char* wanted = std::getenv("J2KCUDA_FREE_MIB");
  if (wanted == nullptr) return;
  size_t free = 0;
  size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  void* ballast = nullptr;
  check(cudaMalloc(&ballast, free - std::min<size_t>(free, std::stoul(wanted) << 20)));
}

template <class Main>
int report_failure(Main main) {
  try {
    take_spare_memory();
    return main();
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 1;
  }
}

}  // namespace j2kcuda::bench
