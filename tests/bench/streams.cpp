// bench-streams FOLDER PHOTO.jpg PHOTO.jpg [WORKLOAD...]: makes the workloads. The frames take the
// photographs in turn, each a little further into a pan and with fresh grain, so that no two are alike.
#include <j2kcuda/encoder.h>

#include <atomic>
#include <future>
#include <iomanip>
#include <set>

#include "bench/measuring.h"
#include "engine/job_queue.h"
#include "formats/jpeg/jpeg.h"
#include "jobs/tensor/tensor_job.h"
#include "runtime/error.h"

namespace j2kcuda::bench {
namespace {

constexpr int kFrames = 64;
constexpr int kPan = 3;            // Pixels a frame, across and down.
constexpr float kGrain = 0.0015F;  // Its standard deviation, of full scale.

// Animation is a photograph in a few flat shades, and titles are white strokes that roll over black. Neither
// has grain.
enum class Look { kPhotograph, kAnimation, kTitles };

struct Workload {
  std::string name;
  int width;
  int height;
  int depth;
  RawColour colour;  // YCbCr is 4:2:2.
  EncodeSettings settings;
  float brightness = 1;
  int frames = kFrames;  // A longer one is made only if it is named.
  Look look = Look::kPhotograph;
  std::optional<test::Coding> foreign;  // For OpenJPEG or, with the HT coder, OpenJPH to write it.
};

std::vector<Workload> workloads() {
  constexpr RawColour kRgb = RawColour::kRgb;
  constexpr RawColour kYcbcr = RawColour::kYcbcr;
  const auto cinema = [](Profile profile) {
    return EncodeSettings{.max_bytes = 1250000, .profile = profile, .frame_rate = {24}};
  };
  const auto broadcast = [](uint64_t bytes) {
    return EncodeSettings{
        .max_bytes = bytes, .block_width = 32, .block_height = 32, .progression = PacketOrder::kCprl};
  };
  const auto by_openjpeg = [](bool is_rgb, float ratio) {
    return test::Coding{.irreversible = true,
                        .component_transform = is_rgb,
                        .levels = 5,
                        .progression = 4,
                        .precinct = {256, 256},
                        .layer_ratios = {ratio}};
  };
  const auto by_openjph = [](bool is_lossy) {
    return test::Coding{.irreversible = is_lossy,
                        .component_transform = !is_lossy,
                        .levels = 5,
                        .block = {64, 64},
                        .progression = 2};
  };
  constexpr Look kPhotograph = Look::kPhotograph;
  return {
      {"dci-2k", 2048, 1080, 12, RawColour::kXyz, cinema(Profile::kDci2k)},
      {"dci-4k", 4096, 2160, 12, RawColour::kXyz, cinema(Profile::kDci4k)},
      {"broadcast-hd", 1920, 1080, 10, kYcbcr, broadcast(500000)},
      {"imf-uhd-lossless", 3840, 2160, 10, kYcbcr, broadcast(0)},
      {"blocks-64", 1920, 1080, 8, kRgb, {}},
      {"ht-uhd", 3840, 2160, 10, kYcbcr, {.coder = Coder::kHt, .quality = 92}},
      {"ht-uhd-lossless", 3840, 2160, 10, kYcbcr, {.coder = Coder::kHt}},
      {"ht-tiles", 512, 512, 8, kRgb, {.coder = Coder::kHt}},
      {"black-dci-2k", 2048, 1080, 12, RawColour::kXyz, cinema(Profile::kDci2k), 0.01F},
      {"black-ht-uhd", 3840, 2160, 10, kYcbcr, {.coder = Coder::kHt, .quality = 92}, 0.01F},
      {"openjpeg-2k", 2048, 1080, 12, kRgb, {}, 1, 16, kPhotograph, by_openjpeg(true, 8)},
      {"openjpeg-4k", 4096, 2160, 12, kRgb, {}, 1, 16, kPhotograph, by_openjpeg(true, 32)},
      {"openjpeg-hd", 1920, 1080, 10, kYcbcr, {}, 1, 16, kPhotograph, by_openjpeg(false, 15.5F)},
      {"openjph-uhd", 3840, 2160, 10, kYcbcr, {.coder = Coder::kHt}, 1, 16, kPhotograph, by_openjph(true)},
      {"openjph-tiles", 512, 512, 8, kRgb, {.coder = Coder::kHt}, 1, kFrames, kPhotograph, by_openjph(false)},
      {"tiled-still", 8192, 6144, 8, kRgb, {.tile_width = 1024, .tile_height = 1024}, 1, 4},
      {"animation-2k", 2048, 1080, 12, kRgb, broadcast(0), 1, kFrames, Look::kAnimation},
      {"titles-2k", 2048, 1080, 12, kRgb, broadcast(0), 1, kFrames, Look::kTitles},
      {"dci-2k-film", 2048, 1080, 12, RawColour::kXyz, cinema(Profile::kDci2k), 1, 6000},
      {"broadcast-x10", 6072, 3416, 10, kYcbcr, broadcast(5000000)}};
}

// A photograph's middle as planes of floats, large enough for the whole pan. Small workloads are cut from
// a larger one.
struct Scene {
  Scene(const std::vector<JpegPlane>& photo, const Workload& workload, Backend backend)
      : width(std::max(workload.width, 2048) + kPan * kFrames),
        height(std::max(workload.height, 1024) + kPan * kFrames),
        samples(size_t{3} * width * height) {
    const int across = photo[0].width;
    const auto down =
        static_cast<uint32_t>(std::min<int64_t>(int64_t{across} * height / width, photo[0].height));
    RawFrame frame{{}, {across, photo[0].height, {ColourModel::kRgb, {}, 1, {{0}, {1}, {2}}}}};
    for (const JpegPlane& plane : photo)
      frame.planes.push_back({const_cast<uint8_t*>(plane.samples.data()), static_cast<size_t>(across)});
    const TensorSettings settings{.width = static_cast<uint32_t>(width),
                                  .height = static_cast<uint32_t>(height),
                                  .crop = {0, (photo[0].height - down) / 2, 0, down},
                                  .interpolation = Interpolation::kAntialias};
    TensorRequest request{
        std::make_shared<TensorPlan>(settings, frame.format, Reduction{{0, 0, across, photo[0].height}}),
        frame, reinterpret_cast<uint8_t*>(samples.data())};
    JobQueue queue(Engine::shared(backend == Backend::kCuda ? primary_context(0) : nullptr));
    queue.submit<TensorJob>({&request, 1});
    if (const Status status = queue.collect<TensorJob>().status; !status.ok())
      throw std::runtime_error(status.message);
  }

  int width;
  int height;
  std::vector<float> samples;
};

// Lines of letters, each of some of a grid's strokes.
float title_at(int x, int y) {
  const uint32_t letter = (x / 24 * 131 + y / 56 * 7919) * 0x9E3779B1U;
  const int across = x % 24;
  const int down = y % 56;
  const bool is_upright = across % 8 < 3 && (letter >> (20 + across / 8 + down / 16 * 3) & 1) != 0;
  const bool is_level = down % 14 < 3 && (letter >> (14 + down / 14) & 1) != 0;
  return x > 400 && x < 1650 && across < 19 && down < 31 && letter >> 29 != 0 && (is_upright || is_level)
             ? 0.9F
             : 0;
}

Blob encode_elsewhere(const Workload& workload, Bytes memory) {
  const Canvas canvas = workload.colour == RawColour::kYcbcr
                            ? test::make_ycbcr_canvas(workload.width, workload.height, workload.depth, 2, 1)
                            : test::make_canvas(workload.width, workload.height, 3, workload.depth);
  Image image = test::make_image(canvas, test::Content::kBlack);
  for (const uint8_t* next = memory.data(); test::Plane & plane : image) {
    for (int32_t& sample : plane.samples) {
      sample = *next++;
      if (workload.depth > 8) sample |= *next++ << 8;
    }
  }
  return (workload.settings.coder == Coder::kHt ? test::encode_ht : test::encode)(canvas, image,
                                                                                  *workload.foreign);
}

Blob make_frame(Encoder& encoder, const Workload& workload, const Scene& scene, int number) {
  // BT.709, at video levels. The last of each row is the offset.
  constexpr float kToYcbcr[3][4] = {{0.1819F, 0.6118F, 0.0618F, 0.0625F},
                                    {-0.1002F, -0.3373F, 0.4375F, 0.5F},
                                    {0.4375F, -0.3974F, -0.0401F, 0.5F}};
  constexpr float kAsItIs[3][4] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}};
  const bool is_ycbcr = workload.colour == RawColour::kYcbcr;
  const size_t word = workload.depth > 8 ? 2 : 1;
  const size_t area = static_cast<size_t>(scene.width) * scene.height;
  const int left = (scene.width - workload.width) * (number % kFrames) / kFrames;
  const int top = (scene.height - workload.height) * ((number + number / kFrames) % kFrames) / kFrames;
  const auto largest = static_cast<float>((1 << workload.depth) - 1);
  Blob memory(word * 3 * workload.width * workload.height);
  RawPicture picture{.width = static_cast<uint32_t>(workload.width),
                     .height = static_cast<uint32_t>(workload.height),
                     .memory = memory.data(),
                     .size = memory.size(),
                     .depth = workload.depth,
                     .colour = workload.colour,
                     .chroma_dx = is_ycbcr ? 2 : 1,
                     .full_range = !is_ycbcr,
                     .on_host = true,
                     .settings = workload.settings};
  uint64_t state = number + 1;
  uint8_t* to = memory.data();
  for (int c = 0; c < 3; ++c) {
    const float* mix = (is_ycbcr ? kToYcbcr : kAsItIs)[c];
    const int step = c > 0 ? picture.chroma_dx : 1;
    picture.components.push_back({static_cast<size_t>(to - memory.data()), word * workload.width / step});
    for (int y = 0; y < workload.height; ++y) {
      const float* row = &scene.samples[static_cast<size_t>(top + y) * scene.width + left];
      for (int x = 0; x < workload.width; x += step, to += word) {
        state = state * 6364136223846793005 + 1442695040888963407;
        // The sum of four uniform bytes is near enough to a normal variable.
        const auto bytes = static_cast<float>((state >> 56) + (state >> 48 & 255) + (state >> 40 & 255) +
                                              (state >> 32 & 255));
        float value =
            workload.brightness * (mix[0] * row[x] + mix[1] * row[area + x] + mix[2] * row[2 * area + x]);
        if (workload.look == Look::kPhotograph) value += mix[3] + (bytes - 510) * (kGrain / 147.8F);
        if (workload.look == Look::kAnimation) value = std::round(5 * value) / 5;
        if (workload.look == Look::kTitles) value = title_at(x, y + kPan * number);
        const auto sample =
            static_cast<uint16_t>(std::clamp(value * largest, 0.0F, largest) + 0.5F);  // NOLINT(*-roundings)
        to[word - 1] = static_cast<uint8_t>(sample >> 8);
        to[0] = static_cast<uint8_t>(sample);
      }
    }
  }
  if (workload.foreign) return encode_elsewhere(workload, memory);
  Encoded result = std::move(encoder.encode({&picture, 1}).front());
  if (!result.status.ok()) throw std::runtime_error(workload.name + ": " + result.status.message);
  return std::move(result.bytes);
}

void make(const Workload& workload, const std::filesystem::path& folder,
          const std::vector<std::vector<JpegPlane>>& photos, Backend backend) {
  std::vector<Scene> scenes;
  for (const auto& photo : photos) scenes.emplace_back(photo, workload, backend);
  std::filesystem::create_directories(folder);
  std::atomic<int> next = 0;
  std::vector<std::future<void>> threads;
  for (int t = 0; t < available_cores(); ++t) {
    threads.push_back(std::async(std::launch::async, [&] {
      Encoder encoder({.backend = backend});
      for (int number = 0; (number = next++) < workload.frames;) {
        test::write_file(
            folder / concat(std::setw(workload.frames > 1000 ? 4 : 3), std::setfill('0'), number, ".j2c"),
            make_frame(encoder, workload, scenes[number % scenes.size()], number));
      }
    }));
  }
  for (std::future<void>& thread : threads) thread.get();
}

}  // namespace
}  // namespace j2kcuda::bench

int main(int argc, char** argv) {
  using namespace j2kcuda;
  return bench::report_failure([&] {
    if (argc < 4) throw std::runtime_error("usage: bench-streams FOLDER PHOTO.jpg PHOTO.jpg [WORKLOAD...]");
    const auto problem = gpu_problem(0);
    if (problem) std::cerr << "Working on the CPU, since " << *problem << ".\n";
    const std::vector photos = {decode_jpeg_pixels(test::read_file(argv[2])),
                                decode_jpeg_pixels(test::read_file(argv[3]))};
    const std::set<std::string> chosen(argv + 4, argv + argc);
    for (const bench::Workload& workload : bench::workloads()) {
      if (chosen.empty() ? workload.frames <= bench::kFrames : chosen.contains(workload.name))
        bench::make(workload, std::filesystem::path(argv[1]) / workload.name, photos,
                    problem ? Backend::kCpu : Backend::kCuda);
    }
    return 0;
  });
}
