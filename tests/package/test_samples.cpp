// The sample packages give the checksums and counts of their README.
#include "package/playing.h"

namespace j2kcuda::test {
namespace {

struct KnownPackage {
  const char* folder;
  size_t frames;
  const char* picture;
  size_t samples;
  const char* sound;
  const char* base = nullptr;
};

constexpr const char* kSampleKeys =
    "ac8d301c-e5d9-4343-b6f3-ba2668adbe56 5407b2104441ce974b168bdc7c12da54\n"
    "7ab6c77b-6648-44b9-8549-a5290ada6238 5407b2104441ce974b168bdc7c12da54\n"
    "40625f71-5cc9-4c63-8e7b-e9d1c71d58da 0131894716c8ea974c4da5e5e9baa60a\n"
    "828b49f1-2e1c-41d7-b45a-0b86cf50d806 df600513dcd559e15acb14af9b04bc63\n"
    "7e5679f2-13c6-454d-84bf-3b5feba45e70 b6d3918c116049a254581a88552077ed\n"
    "db4489dc-cb06-40c3-9bf7-c08ff1da77f8 443041b69316b55c272b716481a556bb\n";

std::string md5_of(const Blob& bytes) {
  return gst::take_string(g_compute_checksum_for_data(G_CHECKSUM_MD5, bytes.data(), bytes.size()));
}

std::string sample_package(const std::string& name) { return data_path("packages/" + name); }

class SamplePackages : public testing::TestWithParam<KnownPackage> {};

INSTANTIATE_TEST_SUITE_P(
    , SamplePackages,
    testing::Values(KnownPackage{"libdcp_smpte", 24, "230447fd047619c08312a5f9645829c5", 48000,
                                 "b7b0a192e5f7b8d67f285847711ce2c2"},
                    KnownPackage{"libdcp_interop", 24, "ed6f95de7dbce99331deba339a8aac08", 48000,
                                 "b7b0a192e5f7b8d67f285847711ce2c2"},
                    KnownPackage{"libdcp_smpte_stereo", 48, "245ebbf881c38cd6a32d2bfbe0d59358", 48000,
                                 "6b9458d4e1bb690cde1b87f2db826e22"},
                    KnownPackage{"libdcp_smpte_encrypted", 24, "ea1b75c124b98dd44708b99720e6e56a", 48000,
                                 "6b9458d4e1bb690cde1b87f2db826e22"},
                    KnownPackage{"imf_countdown", 41, "922092f81a1a60b9c82438bc2e13dc67", 0, nullptr},
                    KnownPackage{"imf_countdown_audio", 96, "8ede80b8fd7bc007f49c7b3c4982ecfc", 192000,
                                 "1d99faa5ea7426485f4f1243902c1369"},
                    KnownPackage{"imf_photon_pq", 24, "1085b4aaada86fa0fad5fc5debaf76d2", 48048,
                                 "51e01918045b6650990a1b6142bd42d2"},
                    KnownPackage{"made_smpte_3reel_ov", 72, "dfe0e3067edf1c77d3480c0a36851c99", 144000,
                                 "0e73b0d51a7329b1532f7d65d8f5d138"},
                    KnownPackage{"made_smpte_3reel_vf", 72, "dfe0e3067edf1c77d3480c0a36851c99", 144000,
                                 "aac237524b5f48f2a903a195b5be5028", "made_smpte_3reel_ov"},
                    KnownPackage{"made_smpte_encrypted", 48, "5f47f1febfd775a468eed884d13c5b1d", 96000,
                                 "046c6a8635dc538c4a4e0ca0fa40e82b"},
                    KnownPackage{"made_imf_supplemental", 96, "8ede80b8fd7bc007f49c7b3c4982ecfc", 192000,
                                 "1d99faa5ea7426485f4f1243902c1369", "imf_countdown"}),
    [](const auto& test) { return std::string(test.param.folder); });

TEST_P(SamplePackages, GiveTheirChecksums) {
  NEED_DATA("packages");
  const KnownPackage& known = GetParam();
  const TemporaryFile keys(text_bytes(kSampleKeys), "keys");
  const std::string source =
      concat("j2kpackagesrc name=p key-file=", keys.path(), " location=", sample_package(known.folder),
             known.base != nullptr ? " base-packages=" + sample_package(known.base) : "");
  const Played picture = play(source + " p.video");
  EXPECT_EQ(picture.samples.size(), known.frames);
  EXPECT_EQ(md5_of(picture.bytes), known.picture);
  EXPECT_THAT(picture.warnings, IsEmpty());
  if (known.sound == nullptr) return;
  const Played sound = play(source + " p.audio_0");
  EXPECT_EQ(md5_of(sound.bytes), known.sound);
  EXPECT_TRUE(sound.is_continuous());
  EXPECT_EQ(sound.times.back() + GST_BUFFER_DURATION(buffer_of(sound.samples.back())),
            time_of_sample(known.samples));
}

TEST(SampleTracks, SoundAloneGivesItsChecksum) {
  NEED_DATA("packages");
  const TemporaryFile keys(text_bytes(kSampleKeys), "keys");
  EXPECT_EQ(md5_of(play(concat("filesrc location=", sample_package("clairmeta_kdm/sound_reel1.mxf"),
                               " ! j2kmxfdemux key-file=", keys.path()))
                       .bytes),
            "c89f1f1d991845ff5d81d99399aa29af");
  const std::string clip =
      "filesrc location=" + sample_package("imf_photon_pq/AUDIO_a2a83e0a-a0ac-4785-8685-d868631f493a.mxf");
  for (const char* route : {" ! decodebin", " ! queue ! decodebin"})
    EXPECT_EQ(md5_of(play(clip + route).bytes), "51e01918045b6650990a1b6142bd42d2");
}

TEST(SampleTracks, AVersionFileAloneNamesItsMissingAssets) {
  NEED_DATA("packages");
  EXPECT_THAT(first_error("j2kpackagesrc location=" + sample_package("made_smpte_3reel_vf")),
              HasSubstr("5 assets are missing"));
  EXPECT_THAT(first_error("j2kpackagesrc location=" + sample_package("made_imf_supplemental")),
              HasSubstr("35e05073-878e-4b2f-b69d-2369f25adfc9"));
}

TEST(SampleTracks, TheCommandShowsAnHdrFrameAsTheElementDoes) {
  NEED_DATA("packages");
  const TemporaryFolder folder;
  const std::string package = sample_package("imf_photon_pq");
  ASSERT_EQ(run_program({"j2kcuda", "decode", package, folder / "f.pgx", "--srgb", "--frame=0", "--reduce=4"})
                .exit_status,
            0);
  Pipeline pipeline(concat("j2kpackagesrc location=", package,
                           " ! j2kcudadec reduce=4 ! video/x-raw,format=RGB,colorimetry=sRGB"));
  const Image shown = image_of(pipeline.pull().get());
  for (int c = 0; c < 3; ++c) EXPECT_EQ(read_pgx(folder / concat("f_", c, ".pgx")).samples, shown[c].samples);
}

}  // namespace
}  // namespace j2kcuda::test
