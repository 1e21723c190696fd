#pragma once

#include "core/runtime/run_spec.h"

namespace irscope {

/// Gives each random op and its partner the same seed, so that both draw the same numbers and only
/// their attributes can part them. Partners have results of one name, or else go by their order.
std::pair<RunSpec, RunSpec> withSameDraws(RunSpec a, RunSpec b, uint64_t seed,
                                          const Progress& progress);

/// Whether any op of the model draws random numbers.
bool hasDraws(const Module& module);

}  // namespace irscope
