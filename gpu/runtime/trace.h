// Shows a stage in Nsight, as an NVTX range in the domain "j2kcuda". With no profiler it costs one call.
#pragma once

namespace j2kcuda {

class TraceRange {
 public:
  explicit TraceRange(const char* name);
  TraceRange(const TraceRange&) = delete;
  TraceRange& operator=(const TraceRange&) = delete;
  ~TraceRange();
};

template <class Work>
void traced(const char* name, Work work) {
  const TraceRange range(name);
  work();
}

}  // namespace j2kcuda
