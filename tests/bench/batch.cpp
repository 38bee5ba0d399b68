// bench-batch FOLDER FRAMES [ROUNDS]: decodes one batch through the installed header, again and
// again. Its launches are the same in every run, which makes it the program to profile.
#include "bench/frames.h"

namespace j2kcuda::bench {
namespace {

int run(const std::vector<Blob>& frames, int count, int rounds) {
  Decoder decoder;
  std::vector<Picture> pictures(count);
  for (int i = 0; i < count; ++i) {
    const Blob& bytes = frames[i % frames.size()];
    pictures[i] = {.bytes = bytes, .destination = allocate_planes(decoder.inspect(bytes).components)};
  }
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));
  double best = 1e9;
  for (int round = 0; round < rounds; ++round) {
    const Moment begin;
    for (const Status& status : decoder.decode(pictures, stream)) {
      if (!status.ok()) throw std::runtime_error(status.message);
    }
    best = std::min(best, Moment().wall - begin.wall);
  }
  std::cout << R"({"frames": )" << count << R"(, "best_ms": )" << 1000 * best << "}\n";
  return 0;
}

}  // namespace
}  // namespace j2kcuda::bench

int main(int argc, char** argv) {
  using namespace j2kcuda::bench;
  return report_failure([&] {
    if (argc < 3) throw std::runtime_error("usage: bench-batch FOLDER FRAMES [ROUNDS]");
    return run(read_frames(argv[1]), std::stoi(argv[2]), argc > 3 ? std::stoi(argv[3]) : 10);
  });
}
