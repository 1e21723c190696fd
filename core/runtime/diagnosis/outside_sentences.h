#pragma once

#include "core/runtime/diagnosis/diagnosis.h"

namespace irscope {

// What is said of another's compiler. See sentences.h.

/// For `Grounds::DirectRun`.
std::string verdictOfDirectRun(const Diagnosis& diagnosis);
/// For a mismatch whose pass is known.
std::string verdictOfBisection(const Bisection& bisection);
/// For a comparison that has a direct run.
std::string describeDirectRun(const Diagnosis& diagnosis);
/// The guilty pass, its nodes, and how to do without it.
std::vector<std::string> describeOutsideBisection(const Bisection& bisection);

}  // namespace irscope
