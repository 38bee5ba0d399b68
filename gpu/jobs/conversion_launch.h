// Launches the conversions of a batch's jobs, of whatever kind those are.
#pragma once

#include "engine/job.h"
#include "runtime/trace.h"
#include "stages/image/conversion_plan.h"

namespace j2kcuda {

struct PlacedConversion {
  const std::optional<ConversionPlan>& plan;
  uint64_t offset;  // Of its tables in the job's workspace.
};

template <class Kind, class ConversionOf>
void convert_batch(const Launch& launch, ConversionOf conversion_of) {
  const TraceRange range("convert pixels");
  const auto tables = launch.gather<Kind>([&](Kind& job) {
    const std::optional<ConversionPlan>& plan = conversion_of(job).plan;
    return plan ? &plan->tables() : nullptr;
  });
  launch_conversions(launch.batch_at<Kind>([&](Kind& job) { return conversion_of(job).offset; }), tables,
                     launch.stream);
}

}  // namespace j2kcuda
