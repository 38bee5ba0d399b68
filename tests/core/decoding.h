// Runs a test on each backend, through the installed interface.
#pragma once

#include <gmock/gmock.h>
#include <j2kcuda/decoder.h>

#include "support/needs.h"

namespace j2kcuda {

inline void PrintTo(Backend backend, std::ostream* out) {
  *out << (backend == Backend::kCpu ? "cpu" : "cuda");
}

namespace test {

using testing::HasSubstr;

struct Decoded {
  Status status;
  Image image;
};

// Memory that the backend's stages can write, filled with a pattern.
class OutputMemory {
 public:
  static constexpr uint8_t kUntouched = 0xCD;

  OutputMemory(Backend backend, size_t size)
      : OutputMemory(backend, Blob(std::max<size_t>(size, 1), kUntouched)) {}
  OutputMemory(Backend backend, Blob contents);
  OutputMemory(const OutputMemory&) = delete;
  OutputMemory& operator=(const OutputMemory&) = delete;
  ~OutputMemory();

  [[nodiscard]] Destination destination(int sample_bits, SampleLayout layout, std::vector<PlanePlace> planes);
  const Blob& read();

 private:
  Blob host_;
  std::shared_ptr<Device> device_;
  void* on_device_ = nullptr;
};

// A decoder that lives as long as the program.
Decoder& decoder_for(Backend backend);

// Samples as coded come whole; sRGB ones have 8 bits. All go in one batch.
std::vector<Decoded> decode_all(Backend backend, std::vector<Picture> pictures);
Decoded decode(Backend backend, Bytes bytes, const Selection& selection = {},
               Samples samples = Samples::kAsCoded);

// Passes if it decoded with no complaint, to within `limit` of what is expected.
testing::AssertionResult matches(const Decoded& decoded, const Image& expected, int64_t limit = 0);

class BackendTest : public testing::TestWithParam<Backend> {
 protected:
  void SetUp() override {
    if (GetParam() == Backend::kCuda) NEED_GPU();
  }

  static Decoded decode(Bytes bytes, const Selection& selection = {}, Samples samples = Samples::kAsCoded) {
    return test::decode(GetParam(), bytes, selection, samples);
  }
};

#define ON_BOTH_BACKENDS(Suite)                                                     \
  class Suite : public BackendTest {};                                              \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(Backend::kCpu, Backend::kCuda), \
                           testing::PrintToStringParamName())

}  // namespace test
}  // namespace j2kcuda
