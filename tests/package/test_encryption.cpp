// Encrypted tracks in both elements, with key files and KDMs.
#include "package/encrypting.h"
#include "package/playing.h"

namespace j2kcuda::test {
namespace {

using testing::AllOf;
using testing::Not;

class Encryption : public testing::Test {
 protected:
  Encryption() {
    film.add_track(10, picture);
    film.add_track(20, encrypted(sound_track(0, 4, 2, 20), sound_key));
    film.add_playlist(
        dcp_playlist(reel(reel_asset("MainPicture", 10, 0, 4) + reel_asset("MainSound", 20, 0, 4))));
  }

  [[nodiscard]] std::string key_file(const std::string& text) const {
    return "key-file=" + film.write_beside("keys", text_bytes(text));
  }
  [[nodiscard]] std::string right_keys() const { return key_file(picture_key.line() + sound_key.line()); }

  [[nodiscard]] std::string kdm(const char* from, const char* until, bool has_type = true) const {
    return concat(
        "private-key=", film.write_beside("leaf.pem", recipient().pem()), " kdm=",
        film.write_beside("kdm.xml", recipient().kdm({key_block(picture_key, from, until, has_type),
                                                      key_block(sound_key, from, until, has_type)})));
  }

  // The ways to the picture.
  [[nodiscard]] std::vector<std::string> routes(const std::string& properties) const {
    const std::string file = "filesrc location=" + film.path("10.mxf");
    return {film.source("video", properties), concat(file, " ! j2kmxfdemux ", properties),
            concat(file, " ! queue ! j2kmxfdemux ", properties)};
  }

  void expect_plays(const std::string& properties) const {
    for (const std::string& route : routes(properties))
      EXPECT_THAT(play(route).numbers(), ElementsAre(10, 11, 12, 13)) << route;
  }

  void expect_error(const std::string& properties, const testing::Matcher<std::string>& message) const {
    for (const std::string& route : routes(properties))
      EXPECT_THAT(first_error(route), AllOf(HasSubstr("encrypted"), HasSubstr(uuid_of(picture_key.id)),
                                            message, Not(HasSubstr(hex_of(picture_key.key)))))
          << route;
  }

  static const Recipient& recipient() {
    static const Recipient only;
    return only;
  }

  const ContentKey picture_key{1};
  const ContentKey sound_key{2};
  const MxfFile picture = encrypted(picture_track(10, 4, 10), picture_key, 21);
  TestPackage film;
};

TEST_F(Encryption, AKeyFileMayBeWrittenInManyWays) {
  const auto upper = [](std::string text) { return gst::take_string(g_ascii_strup(text.data(), -1)); };
  const std::string id = uuid_of(picture_key.id);
  const std::string key = hex_of(picture_key.key);
  for (const std::string& line :
       {picture_key.line(), concat("\xEF\xBB\xBFurn:uuid:", id, "\t", upper(key), " \r\n\r\n"),
        concat("# Reel 1\r", upper("urn:uuid:" + id), ",", key, " # picture\r"),
        concat(hex_of(picture_key.id), ":", key, "\n")})
    expect_plays(key_file(line + sound_key.line()));
  EXPECT_EQ(play(film.source("audio_0", right_keys())).bytes, numbered_sound(0, 4 * kSamplesPerFrame));
  for (const std::string& route : routes(right_keys()))
    EXPECT_THAT(play_between(route, 1, 2 * kFramePeriod).numbers(), ElementsAre(12, 13));
}

TEST_F(Encryption, AWrongOrMissingKeyIsAnErrorThatNamesItsId) {
  const std::string id = uuid_of(picture_key.id);
  expect_error("", HasSubstr(id));
  expect_error(key_file(sound_key.line()), HasSubstr(id));
  expect_error(key_file(concat(id, " ", hex_of(sound_key.key), "\n", sound_key.line())),
               AllOf(HasSubstr(id), HasSubstr("is wrong")));
  expect_error(key_file(concat(sound_key.line(), id, " ", hex_of(picture_key.key), "0\n")),
               HasSubstr("line 2"));
  expect_error(key_file(picture_key.line() + concat(id, " ", hex_of(sound_key.key))),
               HasSubstr("two different keys"));
  expect_error("key-file=" + hex_of(picture_key.key), HasSubstr("cannot be read"));
}

TEST_F(Encryption, AKdmOpensItWithinItsDates) {
  for (const bool has_type : {true, false})
    expect_plays(kdm("2020-01-01T00:00:00+01:00", "2200-01-01T00:00:00-08:00", has_type));
  const std::string expired = kdm("2020-01-01T00:00:00+01:00", "2021-02-03T04:05:06+00:00");
  expect_error(expired,
               HasSubstr("expired; its dates are 2020-01-01T00:00:00+01:00 to 2021-02-03T04:05:06+00:00"));
  expect_plays(expired + " check-kdm-dates=false");
  expect_error(kdm("2200-01-01T00:00:00+00:00", "2201-01-01T00:00:00+00:00"), HasSubstr("not valid yet"));
}

TEST_F(Encryption, AKdmsDatesAreInTheirOwnZone) {
  const auto clock_at = [](const char* zone, int minutes) {
    const std::unique_ptr<GDateTime, gst::Releaser<g_date_time_unref>> time(
        g_date_time_new_from_unix_utc(std::time(nullptr) + int64_t{60} * minutes));
    return gst::take_string(g_date_time_format(time.get(), "%Y-%m-%dT%H:%M:%S")) + zone;
  };
  expect_plays(kdm(clock_at("+05:30", 320).c_str(), clock_at("-08:00", -470).c_str()));
  expect_error(kdm(clock_at("+00:00", -60).c_str(), clock_at("+05:30", 320).c_str()), HasSubstr("expired"));
}

TEST_F(Encryption, AnUnusablePrivateKeyIsNamedAsTheCause) {
  const std::string valid = kdm("2020-01-01T00:00:00+01:00", "2200-01-01T00:00:00+01:00");
  for (const auto& [pem, cause] : {std::pair{Recipient().pem(), "another private key"},
                                   {recipient().pem("secret"), "passphrase"},
                                   {text_bytes("x"), "PEM"}})
    expect_error(concat(valid, " private-key=", film.write_beside("other.pem", pem)), HasSubstr(cause));
  expect_error(valid.substr(valid.find(" kdm=")), HasSubstr("together"));
}

TEST_F(Encryption, AFrameThatFailsIsReportedAndLeftOut) {
  using Forge = std::function<Blob(const Blob&, const Blob&)>;
  const auto sealed = [&](const Blob& source_key, const Blob& frame) {
    return picture.seal(source_key, frame, 3);
  };
  const auto flipped = [&](ptrdiff_t at) -> Forge {
    return [=](const Blob& source_key, const Blob& frame) {
      Blob value = sealed(source_key, frame);
      *(at < 0 ? value.end() + at : value.begin() + at) ^= 1;
      return value;
    };
  };
  const std::pair<Forge, const char*> forgeries[] = {
      {flipped(70), "integrity"},
      {flipped(105), "integrity"},
      {flipped(-70), "integrity"},
      {flipped(-1), "integrity"},
      {flipped(58), "lengths"},
      {flipped(63), "lengths"},
      {[&](const Blob& source_key, const Blob& frame) { return picture.seal(source_key, frame, 2); },
       "sequence number is 2, and should be 3"},
      {[&](const Blob& source_key, const Blob& frame) {
         return seal_frame(picture_key.key, asset_id(11), source_key, frame, 3);
       },
       "another track file"},
      {[&](const Blob& source_key, const Blob& frame) {
         const Blob value = sealed(source_key, frame);
         return Blob(value.begin(), value.end() - 56);
       },
       "lacks its integrity code"},
      {[](const Blob&, const Blob& frame) { return frame; }, "not in the form"},
  };
  for (const auto& [forge, cause] : forgeries) {
    MxfFile forged = picture;
    forged.seal = [&, &forge = forge](const Blob& source_key, const Blob& frame, uint64_t number) {
      return number == 3 ? forge(source_key, frame) : picture.seal(source_key, frame, number);
    };
    write_file(film.path("10.mxf"), forged.write());
    for (const std::string& route : routes(right_keys())) {
      const Played played = play(route);
      EXPECT_THAT(played.numbers(), ElementsAre(10, 11, 13));
      EXPECT_EQ(played.times.back(), 3 * kFramePeriod);
      EXPECT_THAT(played.warnings, ElementsAre(AllOf(HasSubstr("frame 2"), HasSubstr(cause))));
    }
  }
}

TEST_F(Encryption, DamageCostsOnlyTheFrameThatItHits) {
  MxfFile unindexed = picture;
  unindexed.has_index = false;
  const Blob whole = unindexed.write();
  const Blob key = mxf_label(0x02040101, 0x0D010301027E0100);
  const ptrdiff_t first = std::ranges::search(whole, key).begin() - whole.begin();
  const ptrdiff_t second =
      std::search(whole.begin() + first + 1, whole.end(), key.begin(), key.end()) - whole.begin();
  // The first frame's check block, and the second's key with its length and without.
  for (const auto& [at, count, numbers] : {std::tuple{first + 105, 1, std::vector{11, 12, 13}},
                                           {second, 20, {10, 12, 13}},
                                           {second, 4, {10, 11, 12, 13}}}) {
    Blob bytes = whole;
    std::fill_n(bytes.begin() + at, count, 0xFF);
    write_file(film.path("10.mxf"), bytes);
    for (const std::string& route : routes(right_keys())) {
      const Played played = play(route);
      ASSERT_EQ(played.numbers(), numbers) << route << first_error(route);
      EXPECT_EQ(played.times.back(), 3 * kFramePeriod);
      EXPECT_THAT(played.warnings, Not(IsEmpty()));
    }
  }
}

TEST_F(Encryption, LargeFramesComeOutWhole) {
  for (const size_t clear_bytes : {0, 70001, 200003}) {
    const Blob frame = numbered_sound(0, 200003, {0});
    film.add_track(10, encrypted({.pictures = std::vector(4, std::vector(1, frame)), .id = asset_id(10)},
                                 picture_key, clear_bytes));
    for (const std::string& route : routes(right_keys()))
      EXPECT_EQ(play(route).bytes, join({frame, frame, frame, frame}));
  }
}

TEST_F(Encryption, SoundThatFailsBecomesSilence) {
  Blob bytes = read_file(film.path("20.mxf"));
  bytes[bytes.size() * 2 / 5] ^= 1;
  write_file(film.path("20.mxf"), bytes);
  for (const std::string& route :
       {film.source("audio_0", right_keys()),
        concat("filesrc location=", film.path("20.mxf"), " ! j2kmxfdemux ", right_keys())}) {
    const Played played = play(route);
    EXPECT_EQ(played.bytes, join({numbered_sound(0, kSamplesPerFrame), Blob(size_t{6} * kSamplesPerFrame),
                                  numbered_sound(2 * kSamplesPerFrame, 2 * kSamplesPerFrame)}));
    EXPECT_THAT(played.warnings, ElementsAre(HasSubstr("integrity")));
  }
}

TEST_F(Encryption, NoLogHoldsAKey) {
  for (const std::string& route : routes(right_keys())) {
    const Outcome outcome = run_launch(concat("-v -m --gst-debug=6 ", route, " ! fakesink"));
    ASSERT_EQ(outcome.exit_status, 0);
    const std::string all = gst::take_string(g_ascii_strdown((outcome.output + outcome.errors).c_str(), -1));
    EXPECT_THAT(all, AllOf(HasSubstr("image/x-jpc"), Not(HasSubstr(hex_of(picture_key.key)))));
  }
}

}  // namespace
}  // namespace j2kcuda::test
