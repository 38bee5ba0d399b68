// Sound in both elements: its wrappings, and which channels go out as what.
#include "package/playing.h"

namespace j2kcuda::test {
namespace {

void expect_channels(const MxfFile& file, const std::string& properties, const std::vector<int>& channels,
                     uint32_t mask) {
  const TemporaryFile track(file.write());
  const Played played = play(concat(track.source(), " ! j2kmxfdemux ", properties));
  EXPECT_EQ(played.bytes, numbered_sound(0, kSamplesPerFrame, channels));
  EXPECT_TRUE(has_fields(caps_of(played.samples.at(0)),
                         concat("channels=", channels.size(), ",channel-mask=(bitmask)", Hex{mask})));
}

MxfFile cinema_sound(int channels, const std::vector<uint8_t>& speakers = {}) {
  MxfFile file = sound_track(0, 1, channels);
  file.is_atom = true;
  file.speakers = speakers;
  return file;
}

TEST(TrackSound, UnlabelledCinemaSoundLeavesOutWhatIsNoProgramme) {
  expect_channels(cinema_sound(8), "", {0, 1, 2, 3, 4, 5}, 0x3F);
  for (const int channels : {12, 16})
    expect_channels(cinema_sound(channels), "", {0, 1, 2, 3, 10, 11, 4, 5}, 0xC3F);
  expect_channels(cinema_sound(8), "audio-channels=all", first_channels(8), 0);
  expect_channels(cinema_sound(6), "audio-channels=all", first_channels(6), 0x3F);
  MxfFile configured = cinema_sound(10);
  configured.sound_descriptor = {{MxfFile::kAssignmentTag, mxf_name(0x0402021003010500)}};
  expect_channels(configured, "", {0, 1, 2, 3, 6, 7, 4, 5}, 0xC3F);
}

TEST(TrackSound, LabelsGiveThePositions) {
  expect_channels(cinema_sound(8, {1, 3, 2, 5, 6, 4, 14, 15}), "", {0, 2, 1, 5, 3, 4}, 0x3F);
  expect_channels(cinema_sound(6, {1, 3, 2, 5, 6, 4}), "audio-channels=all", first_channels(6), 0);
  expect_channels(cinema_sound(12, {1, 2, 3, 4, 7, 8, 14, 15, 0, 0, 9, 10}), "", {0, 1, 2, 3, 10, 11, 4, 5},
                  0xC3F);
  expect_channels(cinema_sound(4, {15, 0, 2, 1}), "", {3, 2}, 3);
}

TEST(TrackSound, AnUnknownLoudspeakerIsNotLeftOutInSilence) {
  EXPECT_THAT(
      play(TemporaryFile(cinema_sound(4, {1, 2, 0x30, 0x10}).write()).source() + " ! j2kmxfdemux").warnings,
      ElementsAre(HasSubstr("not known here (1)")));
}

TEST(TrackSound, OtherUnlabelledSoundKeepsEveryChannel) {
  expect_channels(sound_track(0, 1, 8), "", first_channels(8), 0xC3F);
  expect_channels(sound_track(0, 1, 12), "", first_channels(12), 0);
}

TEST(TrackSound, TheNarrationStaysOutOfAPackagesStereoMix) {
  for (const int channels : {8, 12}) {
    TestPackage film;
    MxfFile file{.sound = {Blob(size_t{3} * channels * kSamplesPerFrame)}, .channels = channels};
    for (size_t at = 3 * 7 + 2; at < file.sound[0].size(); at += size_t{3} * channels)
      file.sound[0][at] = 0x40;
    film.add_track(20, file);
    film.add_playlist(dcp_playlist(reel(reel_asset("MainSound", 20, 0, 1))));
    EXPECT_EQ(
        play(film.source("audio_0") + " ! audioconvert dithering=none ! audio/x-raw,channels=2,format=S24LE")
            .bytes,
        Blob(size_t{6} * kSamplesPerFrame));
  }
}

TEST(TrackSound, AClipPlaysAndSeeksToTheSample) {
  MxfFile file = sound_clip(0, 10007);
  file.origin = 5;
  const TemporaryFile track(file.write());
  for (const char* route : {" ! decodebin", " ! queue ! j2kmxfdemux"}) {
    const Played played = play(track.source() + route);
    EXPECT_EQ(played.bytes, numbered_sound(5, 10002));
    EXPECT_TRUE(played.is_continuous());
    EXPECT_THAT(played.warnings, IsEmpty());
    EXPECT_EQ(duration_of(track.source() + route), time_of_sample(10002));
    EXPECT_EQ(play_between(track.source() + route, 1, time_of_sample(7001), time_of_sample(9001)).bytes,
              numbered_sound(7006, 2000));
  }
  EXPECT_EQ(play(track.source() + " ! j2kmxfdemux as-stored=true").bytes, file.sound[0]);
  Blob cut = file.write();
  cut.resize(cut.size() / 2);
  EXPECT_THAT(play(TemporaryFile(cut).source() + " ! j2kmxfdemux").warnings,
              ElementsAre(HasSubstr("cut short")));
}

TEST(TrackSound, AClipBehindThePicturesIsInterleavedWithThem) {
  MxfFile file = picture_track(10, 5);
  file.sound = {numbered_sound(0, 5 * kSamplesPerFrame + 3)};
  file.wraps_sound_as_clip = true;
  const TemporaryFile track(file.write());
  const std::string both =
      track.source() +
      " ! j2kmxfdemux name=d d.video_0 ! queue max-size-buffers=2 ! fakesink d.audio_0 ! queue";
  EXPECT_EQ(play(both).bytes, file.sound[0]);
  EXPECT_EQ(play_between(both, 1, 3 * kFramePeriod).bytes,
            numbered_sound(3 * kSamplesPerFrame, 2 * kSamplesPerFrame + 3));
  EXPECT_THAT(play(track.source() + " ! queue ! j2kmxfdemux").warnings,
              ElementsAre(HasSubstr("clip-wrapped sound is left out")));
}

TEST(TrackSound, FfmpegsSoundAtomPlaysWhole) {
  NEED_FFMPEG();
  const TemporaryFile raw(numbered_sound(0, 5 * kSamplesPerFrame, {0}), "sound.raw");
  const std::string atom = raw.path() + ".mxf";
  ASSERT_EQ(run_program({"ffmpeg", "-f", "s24le", "-ar", "48000", "-i", raw.path(), "-c", "copy", "-f",
                         "mxf_opatom", atom})
                .exit_status,
            0);
  const Played played = play(concat("filesrc location=", atom, " ! decodebin"));
  EXPECT_EQ(played.bytes, read_file(raw.path()));
  EXPECT_THAT(played.warnings, IsEmpty());
}

}  // namespace
}  // namespace j2kcuda::test
