#pragma once

#include "core/runtime/comparison/paired_runs.h"

namespace irscope {

/// Lists what the two runs do not share, and what was handed to ONNX Runtime.
void listLeftOut(const PairedRuns& runs, Comparison& comparison);

/// A sentence for each reason that nodes of a trial were not judged for, and for NaN on both sides.
/// Each comes with a key that is the same where another trial would say the same.
std::map<std::string, std::string> uncheckedIn(const Comparison& trial, bool namesTrial);

/// Sentences on what `listLeftOut` has listed, and on how saved tensors were read.
std::vector<std::string> uncheckedOf(const PairedRuns& runs, const Comparison& comparison);

}  // namespace irscope
