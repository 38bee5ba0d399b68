// The Huffman stage against libjpeg, and what the transcoder does with the scans that it refuses.
#include <deque>

#include "core/decoding.h"
#include "core/random_streams.h"
#include "jobs/transcode/transcode_planner.h"
#include "transcode/making_jpeg.h"
#include "transcode/random_scans.h"
#include "transcode/scan_decoding.h"
#include "transcode/transcoding.h"

namespace j2kcuda::test {
namespace {

class Huffman : public testing::Test {
 protected:
  void SetUp() override { NEED_GPU(); }
};

enum class Verdict { kExact, kWrong, kRefused, kLeftToLibjpeg };

// One file's memory. The device's starts as a copy of the host's, which is filled with a pattern.
struct StagedScan {
  StagedScan(Device& owner, JpegScan scan, const JpegShape& shape)
      : layout(std::move(scan), shape), device(owner), bytes(layout.dct.coefficients_end) {
    std::memset(pinned, 0x5A, bytes);
    is_refused = layout.write(Workspace(pinned));
  }
  StagedScan(const StagedScan&) = delete;
  StagedScan& operator=(const StagedScan&) = delete;
  ~StagedScan() {
    device.release(MemoryKind::kPinned, pinned);
    device.release(MemoryKind::kDevice, on_device);
  }

  const ScanLayout layout;
  Device& device;
  const size_t bytes;
  uint8_t* const pinned = static_cast<uint8_t*>(device.allocate(MemoryKind::kPinned, bytes));
  uint8_t* const on_device = static_cast<uint8_t*>(device.allocate(MemoryKind::kDevice, bytes));
  const uint32_t* is_refused = nullptr;
};

// In as few launches as they fit in. `serial_rounds` lowers the limit on decoding a lane at a time.
std::vector<Verdict> decode_scans(std::span<const Blob> files, uint32_t serial_rounds = UINT32_MAX) {
  const std::shared_ptr<Device> device = open_device(primary_context(0));
  const std::unique_ptr<DeviceQueue> queue = device->make_queue();
  CudaStream stream = queue->select(std::nullopt);
  std::deque<std::optional<StagedScan>> staged(files.size());
  HuffmanBatch batch;
  for (size_t i = 0; i < files.size(); ++i) {
    std::optional<JpegScan> found = find_sequential_scan(files[i]);
    if (!found) continue;
    const StagedScan& scan = staged[i].emplace(*device, std::move(*found), read_jpeg_header(files[i]).shape);
    uint32_t& limit = huffman_tables(Workspace(scan.pinned)).most_serial_rounds;
    limit = std::min(limit, serial_rounds);
    queue->copy(scan.on_device, scan.pinned, scan.bytes);
    batch.add(Workspace(scan.on_device), scan.layout.huffman, scan.layout.dct);
    if (batch.batch.count == Batch::kMaxFrames) launch_huffman_decoding(std::exchange(batch, {}), stream);
  }
  launch_huffman_decoding(batch, stream);
  queue->wait();
  std::vector<Verdict> verdicts(files.size(), Verdict::kLeftToLibjpeg);
  for (size_t i = 0; i < files.size(); ++i) {
    if (!staged[i]) continue;
    verdicts[i] = Verdict::kRefused;
    if (*staged[i]->is_refused != 0) continue;
    queue->copy(staged[i]->pinned, staged[i]->on_device, staged[i]->bytes);
    queue->wait();
    verdicts[i] =
        is_libjpegs_result(files[i], Workspace(staged[i]->pinned)) ? Verdict::kExact : Verdict::kWrong;
  }
  return verdicts;
}

Verdict decode_scan(const Blob& file, uint32_t serial_rounds = UINT32_MAX) {
  return decode_scans({&file, 1}, serial_rounds)[0];
}

uint32_t groups_of(const Blob& file) { return HuffmanPlan(find_sequential_scan(file).value()).groups(); }

size_t scan_start(const Blob& file) { return find_marker(file, 0xFFDA) + copy_segment(file, 0xFFDA).size(); }

size_t first_restart(const Blob& file) {
  const Bytes data = Bytes(file).subspan(scan_start(file));
  return std::ranges::search(data, Blob{0xFF, 0xD0}).data() - file.data();
}

// Each symbol takes 7 bits and none ends a block early, so nothing tells a decoder which coefficient it is
// at. A group has about 200 units.
Blob scan_that_never_synchronises(int units) {
  const HuffmanCode code{{1, 1, 1, 1, 1}, {6, 5, 4, 3, 2}};
  return RandomScan{1, {8, 8 * units}, {3, {{1, 1}, code, code}}}.write();
}

TEST_F(Huffman, PicturesGiveLibjpegsCoefficients) {
  std::vector<Blob> files;
  for (uint32_t seed = 0; seed < seeds(30); ++seed) {
    Random random(seed);
    constexpr Size kSamplings[] = {{2, 2}, {1, 1}, {2, 1}, {1, 2}, {4, 1}, {4, 2}, {3, 1}};
    const int most = random.pick({9, 60, 200});
    const Canvas canvas =
        make_canvas(random.between(1, most), random.between(1, most), seed % 5 == 4 ? 1 : 3, 8);
    files.push_back(make_jpeg(
        make_image(canvas, random.pick({Content::kScene, Content::kNoise, Content::kBlackAndWhiteNoise}),
                   seed),
        {.luma = kSamplings[seed % 7],
         .quality = random.pick({3, 50, 90, 100}),
         .restart_interval = random.pick({0, 0, 1, 5, 40}),
         .space = seed % 6 == 1 ? JCS_RGB : JCS_YCbCr,
         .optimised = random.one_in(2)}));
  }
  EXPECT_THAT(decode_scans(files), testing::Each(Verdict::kExact));
}

// The kernels go through 32 groups and 4,096 DC values at a time.
TEST_F(Huffman, ALargePictureNeedsNoSerialDecoding) {
  const Image image = make_image(make_canvas(1100, 700, 3, 8), Content::kNoise);
  const std::vector files = {make_jpeg(image, {.quality = 10}),
                             make_jpeg(image, {.quality = 10, .restart_interval = 69}),
                             make_jpeg(image, {.luma = {1, 1}, .quality = 5, .space = JCS_RGB})};
  ASSERT_GT(groups_of(files[2]), 32);
  EXPECT_THAT(decode_scans(files, 0), testing::Each(Verdict::kExact));
}

// They have codes of every length, values of 15 bits, and runs past the end of the block.
TEST_F(Huffman, AnyCodesAndSymbolsGiveLibjpegsCoefficients) {
  std::vector<Blob> files;
  for (uint32_t seed = 0; seed < seeds(40); ++seed) files.push_back(random_scan(seed, {70, 41}).write());
  EXPECT_THAT(decode_scans(files), testing::Each(Verdict::kExact));
}

// A lane at a time, each group would take 32 rounds. Whether a guess falls in step depends on where the flat
// area starts, so the noise before it varies.
TEST_F(Huffman, AFlatAreaTakesOneRoundForEachGroup) {
  Image image = make_image(make_canvas(1600, 1024, 3, 8), Content::kBlack);
  Random random(1);
  for (int trial = 0; trial < 6; ++trial) {
    for (int i = 0; i < 3 * 40; ++i) image[i % 3].samples[i] = random.between(0, 255);
    const Blob file = make_jpeg(image, {.optimised = trial % 2 == 1});
    const uint32_t groups = groups_of(file);
    ASSERT_GE(groups, 4);
    EXPECT_EQ(decode_scan(file, groups), Verdict::kExact) << "trial " << trial;
  }
}

TEST_F(Huffman, DataThatNeverSynchronisesIsDecodedUpToALimit) {
  EXPECT_EQ(decode_scan(scan_that_never_synchronises(550)), Verdict::kExact);
  EXPECT_EQ(decode_scan(scan_that_never_synchronises(550), 0), Verdict::kRefused);
  EXPECT_EQ(decode_scan(scan_that_never_synchronises(1000)), Verdict::kRefused);
}

TEST_F(Huffman, WhatRealWritersAddOrOmitIsAccepted) {
  const Image image = make_image(make_canvas(64, 48, 3, 8));
  const Blob file = make_jpeg(image, {.restart_interval = 5});
  // Motion JPEG has the standard codes without saying so.
  Blob without_codes = file;
  for (int i = 0; i < 4; ++i) write_number(without_codes, find_marker(without_codes, 0xFFC4), 2, 0xFFFE);
  EXPECT_THAT(decode_scans(std::vector{without_codes, insert_at(file, first_restart(file), Blob(3, 0xFF)),
                                       insert_at(file, first_restart(file), Blob(700, 0x12)),
                                       insert_at(file, file.size() - 2, Blob(5000, 0)),
                                       join({file, text_bytes("trailer")})}),
              testing::Each(Verdict::kExact));
}

TEST_F(Huffman, OtherKindsAndBadMarkersAreLeftToLibjpeg) {
  const Image image = make_image(make_canvas(64, 48, 3, 8));
  const Blob file = make_jpeg(image, {.restart_interval = 5});
  const size_t restart = first_restart(file);
  Blob misnumbered = file;
  ++misnumbered[restart + 1];
  Blob overfull_code = file;
  write_number(overfull_code, find_marker(file, 0xFFC4) + 5, 3, 0x030003);
  EXPECT_THAT(decode_scans(std::vector{make_jpeg(image, {.progressive = true}),
                                       make_jpeg(image, {.arithmetic = true}),
                                       slice(file, 0, file.size() - 1), slice(file, 0, scan_start(file)),
                                       misnumbered, join({slice(file, 0, restart), slice(file, restart + 2)}),
                                       insert_at(file, restart, {0xFF, 0xFF, 0}), overfull_code}),
              testing::Each(Verdict::kLeftToLibjpeg));
}

TEST_F(Huffman, ShortDataAndUnknownCodesAreRefused) {
  const Blob file = make_jpeg(make_image(make_canvas(64, 48, 3, 8)), {.restart_interval = 5});
  const auto without = [&](size_t begin, size_t end) {
    return join({slice(file, 0, begin), slice(file, end)});
  };
  const size_t restart = first_restart(file);
  EXPECT_THAT(decode_scans(std::vector{without(restart - 1, restart), without(scan_start(file), restart),
                                       without(file.size() - 3, file.size() - 2),
                                       insert_at(file, restart + 2, {0xFF, 0, 0xFF, 0}), file}),
              testing::ElementsAre(Verdict::kRefused, Verdict::kRefused, Verdict::kRefused, Verdict::kRefused,
                                   Verdict::kExact));
}

// The CPU backend has only libjpeg.
TEST_F(Huffman, DamagedFilesEndAsOnTheCpuBackend) {
  const Image image = make_image(make_canvas(40, 24, 3, 8));
  std::vector<Blob> files;
  for (uint32_t seed = 0; seed < seeds(24); ++seed) {
    Random random(seed);
    const Blob good = make_jpeg(image, {.restart_interval = random.pick({0, 2})});
    const size_t at = random.between(static_cast<int>(scan_start(good)), static_cast<int>(good.size()) - 4);
    const Blob changes[] = {
        {}, {static_cast<uint8_t>(random.between(0, 255))}, {0xFF, 0, 0xFF, 0, 0xFF, 0}, {0xFF, 0xD9}};
    files.push_back(join({slice(good, 0, at), changes[seed % 4], slice(good, at + 1)}));
  }
  EXPECT_THAT(decode_scans(files),
              testing::AllOf(testing::Contains(Verdict::kExact), testing::Contains(Verdict::kRefused),
                             testing::Contains(Verdict::kLeftToLibjpeg)));
  std::vector<Compressed> pictures;
  for (const Blob& file : files) pictures.push_back({file, {.strict = pictures.size() % 3 == 0}});
  const std::vector<Transcoded> expected = transcode_all(Backend::kCpu, pictures);
  const std::vector<Transcoded> results = transcode_all(Backend::kCuda, pictures);
  for (size_t i = 0; i < files.size(); ++i) {
    EXPECT_EQ(results[i].status.code, expected[i].status.code) << "seed " << i;
    EXPECT_EQ(results[i].status.message, expected[i].status.message) << "seed " << i;
    if (expected[i].status.has_picture()) {
      EXPECT_EQ(peak_error(oracle_decode(results[i].bytes), oracle_decode(expected[i].bytes)), 0)
          << "seed " << i;
    }
  }
}

TEST_F(Huffman, TheTranscoderUploadsCoefficientsOnlyWhenItMust) {
  const auto count = [](const Blob& file) {
    JobQueue jobs(Engine::shared(primary_context(0)));
    TranscodePlanner(jobs).submit({file, {.strict = false}});
    EXPECT_TRUE(jobs.collect<TranscodeJob>().status.has_picture());
    return jobs.counters();
  };
  constexpr uint64_t kCoefficientBytes = 2 * 256 * 128;
  const Blob file = make_jpeg(make_image(make_canvas(256, 128, 1, 8)), {.luma = {1, 1}, .quality = 50});
  const JobCounters whole = count(file);
  EXPECT_LT(whole.bytes_to_device, kCoefficientBytes);
  EXPECT_EQ(whole.repeats, 0);
  const JobCounters refused = count(join({slice(file, 0, file.size() - 100), {0xFF, 0xD9}}));
  EXPECT_GT(refused.bytes_to_device, kCoefficientBytes);
  EXPECT_EQ(refused.repeats, 1);
}

}  // namespace
}  // namespace j2kcuda::test
