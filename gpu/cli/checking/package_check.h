// Checks a package's documents against its files, and has each of those checked, several at a time.
#pragma once

#include "cli/checking/report.h"
#include "cli/commands.h"

namespace j2kcuda::cli {

// For a package or a track. A track that lies in a package is held to that packing list's hash. Throws if the
// input is not there, or the device fails; whatever is wrong with it is a finding.
Report check_delivery(const CheckArguments& arguments, const Options& options);

}  // namespace j2kcuda::cli
