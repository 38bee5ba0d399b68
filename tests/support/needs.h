// Skips a test that lacks something, or fails it if J2KCUDA_REQUIRE names what it lacks.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <string_view>

#include "runtime/device.h"
#include "support/files.h"
#include "support/oracles.h"

namespace j2kcuda::test {

inline bool is_required(std::string_view kind) {
  const char* list = std::getenv("J2KCUDA_REQUIRE");
  return list != nullptr && std::string_view(list).find(kind) != std::string_view::npos;
}

}  // namespace j2kcuda::test

#define J2K_NEED(kind, present, reason)                       \
  do {                                                        \
    if (present) break;                                       \
    if (j2kcuda::test::is_required(kind)) FAIL() << (reason); \
    GTEST_SKIP() << (reason);                                 \
  } while (false)

#define NEED_GPU() \
  J2K_NEED("gpu", !j2kcuda::gpu_problem(0), "no GPU: " + j2kcuda::gpu_problem(0).value_or(""))
#define NEED_DATA(folder)                                    \
  J2K_NEED("data", exists(j2kcuda::test::data_path(folder)), \
           "no test data in " + j2kcuda::test::data_path(folder).string())
#define NEED_HT_ENCODER() \
  J2K_NEED("openjph", j2kcuda::test::has_ht_encoder(), "ojph_compress is not on the path")
