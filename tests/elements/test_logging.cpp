// What GST_DEBUG shows of the elements.
#include "elements/pipeline.h"

namespace j2kcuda::test {
namespace {

using testing::ContainsRegex;
using testing::Not;

std::string log_of(int level, const std::string& description) {
  std::istringstream words(
      concat("env GST_DEBUG=j2k*:", level, " GST_DEBUG_NO_COLOR=1 timeout 60 gst-launch-1.0 ", description));
  const Outcome outcome = run_program({std::istream_iterator<std::string>(words), {}});
  EXPECT_EQ(outcome.exit_status, 0) << outcome.errors;
  return outcome.errors;
}

const std::string kChain =
    "videotestsrc num-buffers=2 ! video/x-raw,format=I420,width=64,height=48,colorimetry=bt2100-pq ! "
    "j2kcudaenc backend=cpu ! "
    "j2kcudatranscode backend=cpu ! j2kframeparse ! j2kcudadec backend=cpu ! video/x-raw,colorimetry=bt709 ! "
    "cudaimagestats backend=cpu ! cudatensorconvert backend=cpu ! fakesink";

TEST(Logging, Level5HasTheDecisionsAndTheirReasons) {
  const std::string log = log_of(5, kChain);
  for (const char* category :
       {"j2kcudaenc", "j2kcudatranscode", "j2kcudadec", "j2kcudaimagestats", "j2kcudatensorconvert"})
    EXPECT_THAT(log, ContainsRegex(concat(" ", category, " [^\n]*backend: cpu, since backend=cpu")));
  EXPECT_THAT(
      log,
      ContainsRegex("j2kcudadec [^\n]*source colours: YCbCr [^\n]*transfer 16[^\n]*our encoder's comment"));
  EXPECT_THAT(log, ContainsRegex("j2kcudadec [^\n]*output colours: [^\n]*tone-mapped, since"));
  EXPECT_THAT(log, HasSubstr("from a peak of 10000 cd/m2, since the source states none"));
  EXPECT_THAT(log, ContainsRegex("j2kcudadec [^\n]*new pool"));
  EXPECT_THAT(log, Not(HasSubstr("frame at")));
}

TEST(Logging, Level5HasTheWhiteOfCinema) {
  EXPECT_THAT(
      log_of(
          5,
          "videotestsrc num-buffers=1 ! video/x-raw,format=RGB,width=64,height=48 ! j2kcudaenc backend=cpu ! "
          "j2kcudadec backend=cpu colorimetry=xyz xyz-white=dci xyz-output=p3 ! fakesink"),
      HasSubstr("xyz-white=dci, for the screen that xyz-output names"));
}

TEST(Logging, Level6HasEachFrame) {
  const std::string log = log_of(6, kChain);
  for (const char* category : {"j2kcudaenc", "j2kcudatranscode", "j2kframeparse", "j2kcudadec",
                               "j2kcudaimagestats", "j2kcudatensorconvert"})
    EXPECT_THAT(log, ContainsRegex(concat(" ", category, " [^\n]*frame at 0:00:00.033333333")));
}

}  // namespace
}  // namespace j2kcuda::test
