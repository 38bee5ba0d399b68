// libFuzzer's entry points. J2KCUDA_FUZZ_TARGET names the target.
#include <gst/gst.h>

#include <map>
#include <string_view>

#include "elements.h"
#include "fuzz/blocks_target.h"
#include "fuzz/codestream_target.h"
#include "fuzz/encrypted_target.h"
#include "fuzz/framing_target.h"
#include "fuzz/jpeg_target.h"
#include "fuzz/keys_target.h"
#include "fuzz/mxf_target.h"
#include "fuzz/pictures_target.h"
#include "fuzz/playlist_target.h"
#include "fuzz/rtp_target.h"
#include "fuzz/ts_target.h"

GST_DEBUG_CATEGORY(j2kcuda_debug);

namespace {

// It aborts on a finding. False keeps an input out of the corpus, since it would slow the search.
bool (*target)(j2kcuda::Bytes);

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): these are the sanitizers' names.
// An input frees little, and a small quarantine keeps the heap in the cache.
extern "C" const char* __asan_default_options() { return "quarantine_size_mb=16"; }
extern "C" const char* __ubsan_default_options() { return "print_stacktrace=1"; }
// NOLINTEND(bugprone-reserved-identifier)

extern "C" int LLVMFuzzerInitialize(int*, char***) {
  using namespace j2kcuda::fuzz;
  const std::map<std::string_view, decltype(target)> targets = {{"codestream", codestream_target::run},
                                                                {"framing", framing_target::run},
                                                                {"mxf", mxf_target::run},
                                                                {"blocks", blocks_target::run},
                                                                {"jpeg", jpeg_target::run},
                                                                {"pictures", pictures_target::run},
                                                                {"playlist", playlist_target::run},
                                                                {"keys", keys_target::run},
                                                                {"ts", ts_target::run},
                                                                {"rtp", rtp_target::run},
                                                                {"encrypted", encrypted_target::run}};
  const char* name = std::getenv("J2KCUDA_FUZZ_TARGET");
  require(name != nullptr && targets.contains(name),
          "J2KCUDA_FUZZ_TARGET names one of the targets that scripts/fuzz lists");
  target = targets.at(name);

  // With no plugins, ours are the only typefinders.
  g_setenv("GST_REGISTRY_DISABLE", "yes", TRUE);
  gst_init(nullptr, nullptr);
  g_log_set_always_fatal(static_cast<GLogLevelFlags>(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING));
  GST_DEBUG_CATEGORY_INIT(j2kcuda_debug, "j2kcuda", 0, "j2kcuda");
  require(j2kcuda::gst::add_typefinders(nullptr) && j2kcuda::gst::add_ts_typefinder(nullptr),
          "the typefinders can be registered");
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  return target({data, size}) ? 0 : -1;
}
