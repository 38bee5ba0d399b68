// Times work on the default stream by the device's own clock.
#pragma once

#include "bench/measuring.h"

namespace j2kcuda::bench {

// The median of several runs. The stream is held while `queue` runs, so that the host's time is left out;
// `finish` follows once the stream has run.
template <class Queue, class Finish>
double device_seconds(Queue queue, Finish finish) {
  constexpr int kRepeats = 9;
  constexpr double kHoldSeconds = 0.02;
  cudaEvent_t events[2];
  for (cudaEvent_t& event : events) check(cudaEventCreate(&event));
  queue();
  finish();
  std::vector<float> times(kRepeats);
  for (float& time : times) {
    check(cudaLaunchHostFunc(nullptr, [](void*) { sleep_for(kHoldSeconds); }, nullptr));
    check(cudaEventRecord(events[0]));
    queue();
    // An engine's threads queue their work meanwhile.
    sleep_for(kHoldSeconds / 2);
    check(cudaEventRecord(events[1]));
    check(cudaDeviceSynchronize());
    finish();
    check(cudaEventElapsedTime(&time, events[0], events[1]));
  }
  for (cudaEvent_t event : events) check(cudaEventDestroy(event));
  check(cudaGetLastError());
  std::ranges::sort(times);
  return times[kRepeats / 2] / 1e3;
}

template <class Queue>
double device_seconds(Queue queue) {
  return device_seconds(queue, [] {});
}

// Bytes read and written.
inline double copy_gigabytes_per_second() {
  constexpr size_t kBytes = size_t{1} << 30;
  uint8_t* memory = nullptr;
  check(cudaMalloc(reinterpret_cast<void**>(&memory), 2 * kBytes));
  const double seconds = device_seconds(
      [&] { check(cudaMemcpyAsync(memory + kBytes, memory, kBytes, cudaMemcpyDeviceToDevice)); });
  check(cudaFree(memory));
  return 2.0 * kBytes / seconds / 1e9;
}

}  // namespace j2kcuda::bench
