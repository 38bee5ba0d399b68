// j2kpackagesrc: one timeline of reels or segments, with seeks, reverse play and what goes beside the
// essence.
#include "package/playing.h"

namespace j2kcuda::test {
namespace {

ON_BOTH_BACKENDS(PackageDecoding);

TEST(PackageTimeline, ReelsFollowEachOtherFromTheirEntryPoints) {
  const ThreeReels film;
  const Played picture = play(film.source("video"));
  EXPECT_THAT(picture.numbers(), ElementsAre(12, 13, 14, 20, 21, 22, 23, 31, 32));
  EXPECT_TRUE(picture.is_continuous());
  EXPECT_THAT(picture.warnings, IsEmpty());
  const Played sound = play(film.source("audio_0"));
  EXPECT_EQ(sound.bytes, film.sound);
  EXPECT_TRUE(sound.is_continuous());
  EXPECT_EQ(duration_of(film.source("audio_0")), 9 * kFramePeriod);
  EXPECT_EQ(play(concat("j2kpackagesrc location=", film.path("1.xml"), " ! image/x-jpc")).bytes,
            picture.bytes);
}

TEST(PackageTimeline, ImfRepeatsAndCutsSoundAnywhere) {
  TestPackage film;
  film.add_track(10, picture_track(10, 6));
  film.add_track(20, sound_clip(0, 9000));
  film.add_playlist(imf_playlist(
      imf_segment(sequence("MainImage", resource(10, 4, 2) + resource(10, 0, 1, 3)) +
                  sequence("MainAudio", samples_of(20, 1919, 3, 2) + samples_of(20, 7, 4797, 2))) +
      imf_segment(sequence("MainAudio", resource(20, 1, 1), 1) + sequence("MainImage", resource(10, 2, 1)))));
  EXPECT_THAT(play(film.source("video")).numbers(), ElementsAre(14, 15, 10, 10, 10, 12));
  const Played first = play(film.source("audio_0"));
  EXPECT_EQ(first.bytes, join({numbered_sound(1919, 3), numbered_sound(1919, 3), numbered_sound(7, 4797),
                               numbered_sound(7, 4797), Blob(size_t{6} * kSamplesPerFrame)}));
  EXPECT_TRUE(first.is_continuous());
  EXPECT_THAT(first.warnings,
              ElementsAre(HasSubstr("segment 2 lacks 1920"), HasSubstr("segment 1 lacks 9600")));
  EXPECT_EQ(play(film.source("audio_1")).bytes, join({Blob(size_t{6} * 5 * kSamplesPerFrame),
                                                      numbered_sound(kSamplesPerFrame, kSamplesPerFrame)}));
}

TEST(PackageTimeline, SoundOfAnotherLengthThanItsReelStaysInStep) {
  TestPackage film;
  film.add_track(10, picture_track(10, 2));
  film.add_track(20, sound_track(0, 3));
  const std::string picture = reel_asset("MainPicture", 10, 0, 2);
  film.add_playlist(dcp_playlist(reel(picture + reel_asset("MainSound", 20, 0, 1)) +
                                 reel(picture + reel_asset("MainSound", 20, 0, 3))));
  const Played sound = play(film.source("audio_0"));
  EXPECT_EQ(sound.bytes, join({numbered_sound(0, kSamplesPerFrame), Blob(size_t{6} * kSamplesPerFrame),
                               numbered_sound(0, 2 * kSamplesPerFrame)}));
  EXPECT_THAT(sound.warnings, ElementsAre(HasSubstr("reel 1 lacks 1920 samples")));
}

TEST(PackageTimeline, AReelWithNoPictureOrOtherChannelsIsReported) {
  TestPackage film;
  film.add_track(10, picture_track(10, 1));
  film.add_track(20, sound_track(0, 2));
  film.add_track(21, sound_track(0, 1, 6));
  film.add_playlist(
      dcp_playlist(reel(reel_asset("MainSound", 20, 0, 2)) +
                   reel(reel_asset("MainPicture", 10, 0, 1) + reel_asset("MainSound", 21, 0, 1))));
  const Played picture = play(film.source("video"));
  EXPECT_THAT(picture.times, ElementsAre(2 * kFramePeriod));
  EXPECT_THAT(picture.warnings,
              ElementsAre(HasSubstr("reel 1 has no picture"), HasSubstr("reel 2 changes the channels")));
  EXPECT_TRUE(has_fields(caps_of(play(film.source("audio_0")).samples.at(2)), "channels=6"));
}

TEST(PackageTimeline, SeeksAreExactToTheFrameAndTheSample) {
  const ThreeReels film;
  EXPECT_THAT(play_between(film.source("video"), 1, 2 * kFramePeriod, 8 * kFramePeriod).numbers(),
              ElementsAre(14, 20, 21, 22, 23, 31));
  EXPECT_THAT(play_between(film.source("video"), 1, 7 * kFramePeriod - 1).numbers(), ElementsAre(23, 31, 32));
  EXPECT_THAT(play_between(film.source("video"), 1, GST_SECOND).numbers(), IsEmpty());
  EXPECT_EQ(play_between(film.source("audio_0"), 1, time_of_sample(5759), time_of_sample(13441)).bytes,
            film.sound_between(5759, 13441));
}

TEST_P(PackageDecoding, PlaysBackwardsAcrossReels) {
  const ThreeReels film;
  const std::string decoded = concat(film.source("video"), " ! queue ! j2kcudadec ", with());
  const Played all = play_between(decoded, -1, 0);
  EXPECT_THAT(all.numbers(), ElementsAre(32, 31, 23, 22, 21, 20, 14, 13, 12));
  EXPECT_EQ(all.times.front(), 8 * kFramePeriod);
  EXPECT_THAT(play_between(decoded, -2, 2 * kFramePeriod, 5 * kFramePeriod).numbers(),
              ElementsAre(21, 20, 14));
  EXPECT_EQ(play_between(film.source("audio_0"), -1, time_of_sample(5000), time_of_sample(6000)).bytes,
            join({film.sound_between(5760, 6000), film.sound_between(5000, 5760)}));
}

TEST_P(PackageDecoding, BackwardsEachFrameKeepsItsOwnReelsCaps) {
  TestPackage film;
  MxfFile cropped = picture_track(20, 2);
  cropped.descriptor = {{0x3203, big_endian(16, 4)}, {0x3202, big_endian(8, 4)}, {0x3209, big_endian(12, 4)}};
  film.add_track(10, picture_track(10, 2));
  film.add_track(11, cropped);
  film.add_playlist(
      dcp_playlist(reel(reel_asset("MainPicture", 10, 0, 2)) + reel(reel_asset("MainPicture", 11, 0, 2))));
  std::vector<int> widths;
  for (const Mini<GstSample>& sample :
       play_between(concat(film.source("video"), " ! j2kcudadec ", with()), -1, 0).samples)
    widths.push_back(image_of(sample.get())[0].width);
  EXPECT_THAT(widths, ElementsAre(12, 12, 16, 16));
}

TEST_P(PackageDecoding, TheDemuxerPlaysBackwardsToo) {
  for (const bool has_index : {true, false}) {
    MxfFile file = picture_track(10, 6);
    file.has_index = has_index;
    file.sound = sound_track(0, 6).sound;
    const TemporaryFile track(file.write());
    const std::string source = track.source() + " ! j2kmxfdemux name=d";
    for (const std::string& decoder : {"j2kcudadec " + with(), std::string("decodebin")}) {
      EXPECT_THAT(play_between(concat(source, " d.video_0 ! ", decoder), -1, 0).numbers(),
                  ElementsAre(15, 14, 13, 12, 11, 10));
    }
    EXPECT_THAT(play_between(source + " d.video_0", -1, kFramePeriod, 3 * kFramePeriod).numbers(),
                ElementsAre(12, 11));
    EXPECT_EQ(play_between(source + " d.audio_0", -1, 0, 2 * kFramePeriod).bytes,
              join({file.sound[1], file.sound[0]}));
  }
}

TEST_P(PackageDecoding, EyesKeepTheirOrderBothWays) {
  TestPackage film;
  film.add_track(
      10, {.descriptor = {{0x3001, mxf_pair(50, 1)}},
           .pictures = {{numbered_frame(1), numbered_frame(2)}, {numbered_frame(3), numbered_frame(4)}}});
  film.add_playlist(dcp_playlist(reel(reel_asset("MainStereoscopicPicture", 10, 0, 2))));
  const std::string decoder = " ! j2kcudadec " + with();
  EXPECT_THAT(play(film.source("video") + decoder).numbers(), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(play_between(film.source("video") + decoder, -1, 0).numbers(), ElementsAre(3, 4, 1, 2));
  EXPECT_THAT(play(film.source("video", "eye=right") + decoder).numbers(), ElementsAre(2, 4));
}

TEST_P(PackageDecoding, TimecodeCountsFromThePlaylistsStart) {
  TestPackage film;
  MxfFile track = picture_track(10, 3);
  track.rate = {30000, 1001};
  film.add_track(10, track);
  film.add_playlist(imf_playlist(imf_segment(sequence("MainImage", resource(10, 0, 3))),
                                 tag("CompositionTimecode", tag("TimecodeDropFrame", "true"),
                                     tag("TimecodeRate", 30), tag("TimecodeStartAddress", "01:00:59;28")) +
                                     tag("EditRate", "30000 1001")));
  std::vector<std::string> timecodes;
  for (const Mini<GstSample>& sample : play(concat(film.source("video"), " ! j2kcudadec ", with())).samples) {
    const GstVideoTimeCodeMeta* meta = gst_buffer_get_video_time_code_meta(buffer_of(sample));
    ASSERT_NE(meta, nullptr);
    timecodes.push_back(gst::take_string(gst_video_time_code_to_string(&meta->tc)));
  }
  EXPECT_THAT(timecodes, ElementsAre("01:00:59;28", "01:00:59;29", "01:01:00;02"));
}

TEST(PackageTimeline, TimecodeIsRightFarIntoAFilm) {
  TestPackage film;
  film.add_track(10, picture_track(10, 1));
  // Ten minutes of drop-frame timecode are 17,982 frames, and a day is 144 times that.
  for (const auto& [frame, expected] :
       {std::pair{17981, "23:59:59;29"}, {17982, "00:00:00;00"}, {17982 * 146 + 1800, "00:11:00;02"}}) {
    film.add_playlist(imf_playlist(
        imf_segment(sequence("MainImage", resource(10, 0, 1, 1000000) + resource(10, 0, 1, 1000000) +
                                              resource(10, 0, 1, 1000000))),
        tag("CompositionTimecode", tag("TimecodeDropFrame", "true"), tag("TimecodeRate", 30),
            tag("TimecodeStartAddress", "23:50:00;00")) +
            tag("EditRate", "30000 1001")));
    Pipeline pipeline(film.source("video"));
    ASSERT_TRUE(seek_between(pipeline, 1, gst_util_uint64_scale(frame, 1001 * GST_SECOND, 30000),
                             GST_CLOCK_TIME_NONE));
    EXPECT_EQ(gst::take_string(gst_video_time_code_to_string(
                  &gst_buffer_get_video_time_code_meta(buffer_of(pipeline.pull()))->tc)),
              expected);
  }
}

std::string outline_of(const GList* entries) {
  std::string text;
  for (; entries != nullptr; entries = entries->next) {
    const auto* entry = static_cast<const GstTocEntry*>(entries->data);
    gint64 start = 0;
    gchar* title = nullptr;
    gst_toc_entry_get_start_stop_times(entry, &start, nullptr);
    gst_tag_list_get_string(gst_toc_entry_get_tags(entry), GST_TAG_TITLE, &title);
    text += concat("(", gst::take_string(title), " ", start / kFramePeriod,
                   outline_of(gst_toc_entry_get_sub_entries(entry)), ")");
  }
  return text;
}

TEST(PackageTimeline, TellsItsTitleReelsAndMarkers) {
  const ThreeReels film(
      tag("MainMarkers", tag("MarkerList", tag("Marker", tag("Label", "FFEC"), tag("Offset", 2)))) +
      reel_asset("MainSubtitle", 30, 0, 4) + reel_asset("AuxData", 31, 0, 4));
  Pipeline pipeline(film.source("video"));
  pipeline.pull();
  const Object<GstPad> pad = pipeline.pad("p", "video");
  GstToc* contents = nullptr;
  gst_event_parse_toc(Mini<GstEvent>(gst_pad_get_sticky_event(pad.get(), GST_EVENT_TOC, 0)).get(), &contents,
                      nullptr);
  EXPECT_EQ(outline_of(gst_toc_get_entries(Mini<GstToc>(contents).get())),
            "(A Film 0(Reel 1 0)(Reel 2 3(FFEC 5))(Reel 3 7))");
  GstTagList* tags = nullptr;
  gst_event_parse_tag(Mini<GstEvent>(gst_pad_get_sticky_event(pad.get(), GST_EVENT_TAG, 0)).get(), &tags);
  EXPECT_THAT(gst::take_string(gst_tag_list_to_string(tags)), HasSubstr("A\\ Film"));
  EXPECT_THAT(warnings_of(pipeline), ElementsAre(HasSubstr("immersive sound"), HasSubstr("subtitles")));
}

TEST(PackageTimeline, SegmentSeeksLoopWithoutAFlush) {
  const ThreeReels film;
  Pipeline pipeline(film.source("audio_0 ! queue ! fakesink p.video"));
  ASSERT_TRUE(seek_between(pipeline, 1, 2 * kFramePeriod, 4 * kFramePeriod,
                           GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_SEGMENT));
  ASSERT_TRUE(Mini<GstMessage>(gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(pipeline.get()), 20 * GST_SECOND,
                                                          GST_MESSAGE_SEGMENT_DONE)));
  ASSERT_TRUE(seek_between(pipeline, 1, 8 * kFramePeriod, GST_CLOCK_TIME_NONE, GST_SEEK_FLAG_NONE));
  const Played played(pipeline);
  ASSERT_THAT(played.numbers(), ElementsAre(14, 20, 32));
  EXPECT_EQ(gst_segment_to_running_time(gst_sample_get_segment(played.samples[2].get()), GST_FORMAT_TIME,
                                        played.times[2]),
            2 * kFramePeriod);
}

TEST(PackageTimeline, APadThatIsLinkedLateJoinsIn) {
  const ThreeReels film;
  Pipeline pipeline("appsink name=late async=false sync=false wait-on-eos=false " + film.source("video"));
  pipeline.pull();
  ASSERT_EQ(gst_pad_link(pipeline.pad("p", "audio_0").get(), pipeline.pad("late", "sink").get()),
            GST_PAD_LINK_OK);
  EXPECT_TRUE(Mini<GstSample>(
      gst_app_sink_try_pull_sample(GST_APP_SINK(pipeline.element("late").get()), 20 * GST_SECOND)));
}

TEST(PackageTimeline, NoLinkedPadIsAnErrorAndEosEndsItEarly) {
  const ThreeReels film;
  EXPECT_THAT(first_error(film.source("audio_7")), HasSubstr("Internal data stream error"));
  Pipeline pipeline(film.source("video"));
  pipeline.pull();
  gst_element_send_event(pipeline.get(), gst_event_new_eos());
  EXPECT_LT(pull_to_end(pipeline).size(), 6);
  EXPECT_TRUE(gst_app_sink_is_eos(GST_APP_SINK(pipeline.element("sink").get())));
}

TEST(PackageTimeline, SurvivesSeeksAndRestartsAtAnyMoment) {
  const ThreeReels film;
  Pipeline pipeline(film.source("audio_0 ! queue ! fakesink p.video ! queue ! j2kcudadec"));
  const std::vector expected{12, 13, 14, 20, 21, 22, 23, 31, 32};
  for (int round = 0; round < 60; ++round) {
    const int frame = round * 7 % 9;
    const bool is_backward = round % 3 == 0;
    ASSERT_TRUE(seek_between(pipeline, is_backward ? -1 : 1, is_backward ? 0 : frame * kFramePeriod,
                             (is_backward ? frame + 1 : 9) * kFramePeriod));
    ASSERT_EQ(image_of(pipeline.pull().get())[0].samples[0], expected[frame]);
  }
  for (int round = 0; round < 20; ++round) {
    Pipeline brief(concat("uridecodebin uri=dcp://", film.path(), " ! video/x-raw"));
    if (round % 2 == 0) brief.pull();
  }
}

TEST(PackageChoice, OneOfSeveralPlaylistsIsPickedByIdOrTitle) {
  ThreeReels film;
  film.add_playlist(dcp_playlist(reel(reel_asset("MainPicture", 11, 1, 1)), 2, "R&amp;D Trailer"), 2);
  EXPECT_THAT(first_error(film.source("video")),
              testing::AllOf(HasSubstr(uuid_of(asset_id(1)) + " \"A Film\""), HasSubstr("R&D Trailer")));
  EXPECT_THAT(first_error(film.source("video", "cpl=Teaser")), HasSubstr("R&D Trailer"));
  for (const std::string& choice :
       {"urn:uuid:" + uuid_of(asset_id(2)), uuid_of(asset_id(2)), std::string("\"R&D Trailer\"")})
    EXPECT_THAT(play(film.source("video", "cpl=" + choice)).numbers(), ElementsAre(21));
  EXPECT_THAT(play(concat("uridecodebin uri=imf://", film.path(), "?cpl=R%26D%20Trailer")).numbers(),
              ElementsAre(21));
}

TEST(PackageChoice, AVersionFileDrawsOnItsBases) {
  const ThreeReels original;
  TestPackage other;
  other.add_track(40, picture_track(40, 1));
  other.add_playlist(dcp_playlist(reel(reel_asset("MainPicture", 40, 0, 1))));
  TestPackage version;
  version.add_playlist(
      dcp_playlist(reel(reel_asset("MainPicture", 12, 0, 1)) + reel(reel_asset("MainPicture", 40, 0, 1))));
  EXPECT_THAT(first_error(version.source("video", "base-packages=" + other.path())),
              HasSubstr("1 asset is missing: " + uuid_of(asset_id(12))));
  EXPECT_THAT(
      play(version.source("video", concat("base-packages=", other.path(), ":", original.path()))).numbers(),
      ElementsAre(30, 40));
}

TEST(PackageChoice, PlaybinPlaysAPackagesUri) {
  TestPackage film;
  film.add_track(10, picture_track(10, 1));
  film.add_track(20, sound_clip(0, kSamplesPerFrame));
  const std::string sound = samples_of(20, 0, kSamplesPerFrame, 500);
  film.add_playlist(
      imf_playlist(imf_segment(sequence("MainImage", resource(10, 0, 1, 500)) +
                               sequence("MainAudio", sound, 1) + sequence("MainAudio", sound, 2))));
  for (const char* player : {"playbin", "playbin3"}) {
    const TemporaryFolder out;
    const Outcome outcome =
        run_program({"timeout", "60", "gst-launch-1.0", player, concat("uri=dcp://", film.path()),
                     "video-sink=capsfilter caps=video/x-raw ! filesink location=" + out / "pictures",
                     "audio-sink=capsfilter caps=audio/x-raw ! filesink location=" + out / "sound"});
    EXPECT_EQ(outcome.exit_status, 0) << outcome.errors;
    EXPECT_FALSE(read_file(out / "pictures").empty());
    EXPECT_FALSE(read_file(out / "sound").empty());
  }
}

}  // namespace
}  // namespace j2kcuda::test
