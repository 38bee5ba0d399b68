// nvJPEG2000, between pinned memory and device planes, at its best number of threads and frames in flight.
//   bench-peer FOLDER SECONDS: times decoding the folder's frames.
//   bench-peer FOLDER SECONDS QUALITY: times encoding their pictures.
//   bench-peer --grade FILE: says whether it decodes that conformance file within its limits.
#include <deque>

#include "bench/peer_encoder.h"
#include "bench/peer_timing.h"
#include "support/conformance.h"

namespace j2kcuda::bench {
namespace {

class Decoding {
 public:
  static constexpr int kDeepest = 8;

  Decoding(nvjpeg2kHandle_t handle, const std::filesystem::path& folder)
      : handle_(handle), frames_(read_frames(folder)), pinned_(pin(frames_)) {}

  [[nodiscard]] size_t frames() const { return frames_.size(); }
  std::unique_ptr<PeerDecoder> make_slot() { return std::make_unique<PeerDecoder>(handle_, pinned_[0]); }
  void start(PeerDecoder& slot, size_t frame) { slot.start(pinned_[frame]); }
  void check_output(PeerDecoder& slot, size_t frame, Figures& figures) {
    figures.compare(slot.read_output(), test::oracle_decode(frames_[frame]));
  }

 private:
  nvjpeg2kHandle_t handle_;
  std::vector<Blob> frames_;
  std::vector<Bytes> pinned_;
};

class Encoding {
 public:
  static constexpr int kDeepest = 2;

  Encoding(const std::filesystem::path& folder, double quality)
      : pictures_(folder), settings_(pictures_, pictures_.layout->main_style, quality) {
    Decoder decoder;
    for (const Blob& frame : pictures_.frames) on_device_.emplace_back(decoder, frame);
  }

  [[nodiscard]] size_t frames() const { return on_device_.size(); }
  std::unique_ptr<PeerEncoder> make_slot() { return std::make_unique<PeerEncoder>(settings_); }
  void start(PeerEncoder& slot, size_t frame) { slot.start(on_device_[frame].image); }
  void check_output(PeerEncoder& slot, size_t frame, Figures& figures) {
    figures.judge(slot.output(), picture_of(pictures_.frames[frame]));
  }

 private:
  Pictures pictures_;
  PeerSettings settings_;
  std::deque<PeerPicture> on_device_;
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

int run(const std::string& first, const std::string& second, const std::string& quality) {
  nvjpeg2kHandle_t handle = nullptr;
  check(nvjpeg2kCreateSimple(&handle));
  if (first == "--grade") {
    const std::vector<test::ConformanceCase> cases = test::conformance_cases();
    const auto found = std::ranges::find(cases, second, &test::ConformanceCase::file);
    const std::string misses = found != cases.end() ? grade(handle, *found) : "there is no such file";
    if (!misses.empty()) throw std::runtime_error(misses);
    return 0;
  }
  if (quality.empty()) {
    Decoding work(handle, first);
    Peer(work).measure(std::stod(second)).print();
  } else {
    Encoding work(first, std::stod(quality));
    Peer(work).measure(std::stod(second)).print();
  }
  return 0;
}

}  // namespace
}  // namespace j2kcuda::bench

int main(int argc, char** argv) {
  return j2kcuda::bench::report_failure([&] {
    if (argc < 3)
      throw std::runtime_error("usage: bench-peer FOLDER SECONDS [QUALITY], or bench-peer --grade FILE");
    return j2kcuda::bench::run(argv[1], argv[2], argc > 3 ? argv[3] : "");
  });
}
