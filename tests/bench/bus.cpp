// bench-bus: the rates that bound the others, in GB/s: pinned copies up and down, and a copy within device
// memory.
#include "bench/device_timing.h"

int main() {
  using namespace j2kcuda::bench;
  return report_failure([] {
    constexpr size_t kBytes = size_t{256} << 20;
    void* host = nullptr;
    void* device = nullptr;
    check(cudaMallocHost(&host, kBytes));
    check(cudaMalloc(&device, kBytes));
    const auto rate = [](void* to, const void* from) {
      return kBytes / device_seconds([&] { check(cudaMemcpyAsync(to, from, kBytes, cudaMemcpyDefault)); }) /
             1e9;
    };
    std::cout << R"({"up": )" << rate(device, host) << R"(, "down": )" << rate(host, device)
              << R"(, "copy": )" << copy_gigabytes_per_second() << "}\n";
    return 0;
  });
}
