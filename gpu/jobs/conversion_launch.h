// Launches the steps that only some of a batch's jobs have, of whatever kind those jobs are.
#pragma once

#include "engine/job.h"
#include "runtime/trace.h"
#include "stages/bands/band_plan.h"
#include "stages/image/conversion_plan.h"

namespace j2kcuda {

template <class Plan>
struct PlacedStep {
  const std::optional<Plan>& plan;
  uint64_t offset;  // Of its tables in the job's workspace.
};
using PlacedConversion = PlacedStep<ConversionPlan>;
using PlacedBands = PlacedStep<BandPlan>;

template <class Kind, class StepOf, class Launcher>
void launch_placed(const Launch& launch, const char* name, StepOf step_of, Launcher launcher) {
  const TraceRange range(name);
  const auto tables = launch.gather<Kind>([&](Kind& job) {
    const auto& plan = step_of(job).plan;
    return plan ? &plan->tables() : nullptr;
  });
  launcher(launch.batch_at<Kind>([&](Kind& job) { return step_of(job).offset; }), tables, launch.stream);
}

template <class Kind, class ConversionOf>
void convert_batch(const Launch& launch, ConversionOf conversion_of) {
  launch_placed<Kind>(launch, "convert pixels", conversion_of, launch_conversions);
}

template <class Kind, class BandsOf>
void copy_bands_of_batch(const Launch& launch, BandsOf bands_of) {
  launch_placed<Kind>(launch, "copy bands", bands_of, launch_band_copies);
}

}  // namespace j2kcuda
