// Launches the conversions of a batch's jobs, of whatever kind those are.
#pragma once

#include "engine/job.h"
#include "image/conversion_plan.h"
#include "runtime/trace.h"

namespace j2kcuda {

struct PlacedConversion {
  const std::optional<ConversionPlan>& plan;
  uint64_t offset;  // Of its tables in the job's workspace.
};

template <class Kind, class ConversionOf>
void convert_batch(const Batch& batch, std::span<Job* const> jobs, CudaStream stream,
                   ConversionOf conversion_of) {
  const TraceRange range("convert pixels");
  const auto tables = gather<Kind>(jobs, [&](Kind& job) {
    const std::optional<ConversionPlan>& plan = conversion_of(job).plan;
    return plan ? &plan->tables() : nullptr;
  });
  launch_conversions(
      parts_of(batch, gather<Kind>(jobs, [&](Kind& job) { return conversion_of(job).offset; })), tables,
      stream);
}

}  // namespace j2kcuda
