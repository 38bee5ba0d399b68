// What the package tests share: tracks whose every frame and sample can be told apart, and what comes of
// playing them.
#pragma once

#include <numeric>

#include "ingest/helpers.h"
#include "package/package_writer.h"

namespace j2kcuda::test {

constexpr int kSamplesPerFrame = 1920;

// A small picture, all of that value.
inline Blob numbered_frame(int number) {
  const Canvas canvas = make_canvas(16, 8, 1, 8);
  Image image = make_image(canvas);
  std::ranges::fill(image[0].samples, number);
  return encode(canvas, image);
}

inline MxfFile picture_track(int first, int frames, int asset = 0) {
  MxfFile file{.id = asset_id(asset)};
  for (int i = 0; i < frames; ++i) file.pictures.push_back({numbered_frame(first + i)});
  return file;
}

// Each sample has its channel in the top byte, and its number in the others.
inline Blob numbered_sound(int first, int samples, const std::vector<int>& channels = {0, 1}) {
  Blob bytes;
  for (int i = first; i < first + samples; ++i) {
    for (const int channel : channels)
      bytes.insert(bytes.end(), {static_cast<uint8_t>(i), static_cast<uint8_t>(i >> 8),
                                 static_cast<uint8_t>(1 + channel)});
  }
  return bytes;
}

inline std::vector<int> first_channels(int count) {
  std::vector<int> channels(count);
  std::iota(channels.begin(), channels.end(), 0);
  return channels;
}

inline MxfFile sound_track(int first, int frames, int channels = 2, int asset = 0) {
  MxfFile file{.id = asset_id(asset), .channels = channels};
  for (int i = 0; i < frames; ++i)
    file.sound.push_back(
        numbered_sound(first + i * kSamplesPerFrame, kSamplesPerFrame, first_channels(channels)));
  return file;
}

inline MxfFile sound_clip(int first, int samples) {
  return {.sound = {numbered_sound(first, samples)}, .wraps_sound_as_clip = true};
}

class TestPackage : TemporaryFolder, public PackageWriter {
 public:
  TestPackage() : PackageWriter(*this / "package") {}

  // Outside the package.
  [[nodiscard]] std::string write_beside(const std::string& name, const Blob& bytes) const {
    write_file(*this / name, bytes);
    return *this / name;
  }

  [[nodiscard]] std::string source(const std::string& pad, const std::string& properties = "") const {
    return concat("j2kpackagesrc name=p location=", path(), " ", properties, " p.", pad);
  }
};

struct Played {
  explicit Played(Pipeline& pipeline) : samples(pull_to_end(pipeline)), warnings(warnings_of(pipeline)) {
    for (const Mini<GstSample>& sample : samples) {
      const Blob more = bytes_of(sample.get());
      bytes.insert(bytes.end(), more.begin(), more.end());
      times.push_back(GST_BUFFER_PTS(buffer_of(sample)));
    }
  }

  // Of numbered frames, coded or decoded.
  [[nodiscard]] std::vector<int> numbers() const {
    std::vector<int> found;
    for (const Mini<GstSample>& sample : samples) {
      const bool is_raw = caps_text(caps_of(sample)).starts_with("video/x-raw");
      found.push_back(
          (is_raw ? image_of(sample.get()) : oracle_decode(bytes_of(sample.get())))[0].samples[0]);
    }
    return found;
  }

  // Whether each buffer starts where the last one ended.
  [[nodiscard]] bool is_continuous() const {
    for (size_t i = 1; i < samples.size(); ++i) {
      if (times[i - 1] + GST_BUFFER_DURATION(buffer_of(samples[i - 1])) != times[i]) return false;
    }
    return true;
  }

  std::vector<Mini<GstSample>> samples;
  std::vector<std::string> warnings;
  Blob bytes;
  std::vector<GstClockTime> times;
};

inline Played play(const std::string& description) {
  Pipeline pipeline(description);
  return Played(pipeline);
}

inline bool seek_between(Pipeline& pipeline, double rate, GstClockTime start, GstClockTime stop,
                         int flags = GST_SEEK_FLAG_FLUSH) {
  gst_element_get_state(pipeline.get(), nullptr, nullptr, 20 * GST_SECOND);
  return gst_element_seek(pipeline.get(), rate, GST_FORMAT_TIME, static_cast<GstSeekFlags>(flags),
                          GST_SEEK_TYPE_SET, static_cast<gint64>(start), GST_SEEK_TYPE_SET,
                          static_cast<gint64>(stop));
}

inline Played play_between(const std::string& description, double rate, GstClockTime start,
                           GstClockTime stop = GST_CLOCK_TIME_NONE) {
  Pipeline pipeline(description);
  EXPECT_TRUE(seek_between(pipeline, rate, start, stop));
  return Played(pipeline);
}

inline GstClockTime duration_of(const std::string& description) {
  Pipeline pipeline(description);
  pipeline.pull();
  gint64 duration = 0;
  gst_element_query_duration(pipeline.get(), GST_FORMAT_TIME, &duration);
  return duration;
}

inline GstClockTime time_of_sample(uint64_t sample) {
  return gst_util_uint64_scale(sample, GST_SECOND, MxfFile::kSoundRate);
}

// Frames 12 to 14, 20 to 23 and 31 to 32, with sound whose first samples are 3840, 20000 and 41920.
struct ThreeReels : TestPackage {
  explicit ThreeReels(const std::string& in_second_reel = "") {
    std::string reels;
    for (int i = 0; const auto& [entry, duration] : {std::pair{2, 3}, {0, 4}, {1, 2}}) {
      add_track(10 + i, picture_track(10 + 10 * i, entry + duration + 1));
      add_track(20 + i, sound_track(20000 * i, entry + duration + 1));
      reels += reel(reel_asset("MainSound", 20 + i, entry, duration) + (i == 1 ? in_second_reel : "") +
                    reel_asset("MainPicture", 10 + i, entry, duration));
      sound =
          join({sound, numbered_sound(20000 * i++ + entry * kSamplesPerFrame, duration * kSamplesPerFrame)});
    }
    add_playlist(dcp_playlist(reels));
  }

  [[nodiscard]] Blob sound_between(ptrdiff_t first, ptrdiff_t end) const {
    return {sound.begin() + 6 * first, sound.begin() + 6 * end};
  }

  Blob sound;
};

}  // namespace j2kcuda::test
