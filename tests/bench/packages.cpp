// bench-packages FRAMES FOLDER: wraps the frames of a folder as the packages "clear" and "encrypted", whose
// keys are in "keys". It also writes "many", which has 2,000 small files, and "long", which repeats them.
#include <future>

#include "bench/measuring.h"
#include "package/encrypting.h"

namespace j2kcuda::bench {
namespace {

using namespace test;

constexpr int kReels = 12;
constexpr int kPasses = 3;  // Over all reels, for a run of some seconds.
constexpr int kResources = 2000;

void write_reel(std::span<const std::filesystem::path> frames, int reel,
                const std::filesystem::path& folder) {
  MxfFile picture{
      .wrapping = 1, .units_per_partition = SIZE_MAX, .is_atom = true, .id = asset_id(100 + reel)};
  for (const std::filesystem::path& path : frames) picture.pictures.push_back({read_file(path)});
  MxfFile sound{.units_per_partition = SIZE_MAX, .is_atom = true, .id = asset_id(200 + reel), .channels = 6};
  sound.sound.assign(frames.size(), Blob(size_t{1920} * 6 * 3, 1));
  for (const auto& [asset, file] : {std::pair{100 + reel, &picture}, {200 + reel, &sound}}) {
    write_file(folder / "clear" / concat(asset, ".mxf"), file->write());
    write_file(folder / "encrypted" / concat(asset, ".mxf"),
               encrypted(std::move(*file), ContentKey(asset)).write());
  }
}

void write_films(const std::filesystem::path& frames, const std::filesystem::path& folder) {
  const std::vector<std::filesystem::path> paths = list_frames(frames);
  const size_t length = paths.size() / kReels;
  std::array films{PackageWriter(folder / "clear"), PackageWriter(folder / "encrypted")};
  std::vector<std::future<void>> writers;
  std::string reels;
  std::string keys;
  for (int i = 0; i < kReels; ++i) {
    writers.push_back(
        std::async(std::launch::async, write_reel, std::span(paths).subspan(i * length, length), i, folder));
    reels += reel(reel_asset("MainPicture", 100 + i, 0, static_cast<int>(length)) +
                  reel_asset("MainSound", 200 + i, 0, static_cast<int>(length)));
    for (const int asset : {100 + i, 200 + i}) {
      for (PackageWriter& film : films) film.list(asset, concat(asset, ".mxf"));
      keys += ContentKey(asset).line();
    }
  }
  for (std::future<void>& writer : writers) writer.get();
  std::string passes;
  for (int i = 0; i < kPasses; ++i) passes += reels;
  for (PackageWriter& film : films) film.add_playlist(dcp_playlist(passes));
  write_file(folder / "keys", text_bytes(keys));
}

void write_many_resources(const std::filesystem::path& folder, uint64_t repeats) {
  const Canvas canvas = make_canvas(64, 32, 3, 12);
  const MxfFile track{.pictures = std::vector(2, std::vector(1, encode(canvas, make_image(canvas))))};
  PackageWriter film(folder);
  std::string resources;
  for (int asset = 10; asset < 10 + kResources; ++asset) {
    film.add_track(asset, track);
    resources += resource(asset, 0, 2, repeats);
  }
  film.add_playlist(imf_playlist(imf_segment(sequence("MainImage", resources))));
}

}  // namespace
}  // namespace j2kcuda::bench

int main(int argc, char** argv) {
  using namespace j2kcuda::bench;
  return report_failure([&] {
    if (argc != 3) throw std::runtime_error("usage: bench-packages FRAMES FOLDER");
    const std::filesystem::path folder = argv[2];
    write_films(argv[1], folder);
    write_many_resources(folder / "many", 1);
    write_many_resources(folder / "long", 50);
    return 0;
  });
}
