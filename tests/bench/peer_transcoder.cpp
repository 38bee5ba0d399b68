// NVIDIA's libraries, from pinned memory through device planes to HT in pinned memory, at their best number
// of threads and frames in flight.
//   bench-peer-transcoder FOLDER SECONDS STEP: nvJPEG2000 decodes; STEP quantises if the source is lossy.
//   bench-peer-transcoder FOLDER SECONDS hardware|gpu|cpu: nvJPEG decodes, with its entropy decoding there.
#include "bench/peer_encoder.h"
#include "bench/peer_timing.h"

#if J2KCUDA_HAVE_NVJPEG
#include "bench/peer_jpeg.h"
#endif

namespace j2kcuda::bench {
namespace {

// The encoder queues its work behind the decoder's.
template <class Decoder>
struct Chain {
  Chain(std::unique_ptr<Decoder> first, const PeerSettings& settings)
      : decoder(std::move(first)), encoder(settings, decoder->stream()) {}

  void wait() { encoder.wait(); }
  void spoil_output() { encoder.spoil_output(); }

  std::unique_ptr<Decoder> decoder;
  PeerEncoder encoder;
};

// Coding from samples, it is free to take the larger blocks, which are the faster.
CodingStyle ht_style(const Pictures& pictures) {
  CodingStyle style = pictures.layout->main_style;
  style.block_width_log2 = style.block_height_log2 = 6;
  style.block_style = kHighThroughput;
  return style;
}

template <class Decoder>
class Transcoding {
 public:
  static constexpr int kDeepest = 2;
  using MakeDecoder = std::function<std::unique_ptr<Decoder>(Bytes first, const Image& shape)>;

  Transcoding(const std::filesystem::path& folder, double step, MakeDecoder make_decoder)
      : pinned_(pin(read_frames(folder))),
        pictures_(folder),
        shape_(picture_of(pictures_.frames[0])),
        settings_(pictures_, ht_style(pictures_), step),
        make_decoder_(std::move(make_decoder)) {}

  [[nodiscard]] size_t frames() const { return pinned_.size(); }
  auto make_slot() { return std::make_unique<Chain<Decoder>>(make_decoder_(pinned_[0], shape_), settings_); }
  void start(Chain<Decoder>& slot, size_t frame) {
    slot.decoder->start(pinned_[frame]);
    slot.encoder.start(slot.decoder->output());
  }
  void check_output(Chain<Decoder>& slot, size_t frame, Figures& figures) {
    figures.judge(slot.encoder.output(), picture_of(pictures_.frames[frame]));
  }

 private:
  std::vector<Bytes> pinned_;
  Pictures pictures_;
  Image shape_;
  PeerSettings settings_;
  MakeDecoder make_decoder_;
};

Figures measure(const std::filesystem::path& folder, double seconds, const std::string& choice) {
  if (!is_jpeg(read_frames(folder)[0])) {
    nvjpeg2kHandle_t handle = nullptr;
    check(nvjpeg2kCreateSimple(&handle));
    Transcoding<PeerDecoder> work(folder, std::stod(choice), [&](Bytes first, const Image&) {
      return std::make_unique<PeerDecoder>(handle, first);
    });
    return Peer(work).measure(seconds);
  }
#if J2KCUDA_HAVE_NVJPEG
  const JpegBackend backend(choice);
  Transcoding<PeerJpegDecoder> work(folder, 0, [&](Bytes, const Image& shape) {
    return std::make_unique<PeerJpegDecoder>(backend, shape);
  });
  return Peer(work).measure(seconds);
#else
  throw std::runtime_error("it was built without nvJPEG");
#endif
}

}  // namespace
}  // namespace j2kcuda::bench

int main(int argc, char** argv) {
  return j2kcuda::bench::report_failure([&] {
    if (argc < 4)
      throw std::runtime_error("usage: bench-peer-transcoder FOLDER SECONDS STEP|hardware|gpu|cpu");
    j2kcuda::bench::measure(argv[1], std::stod(argv[2]), argv[3]).print();
    return 0;
  });
}
