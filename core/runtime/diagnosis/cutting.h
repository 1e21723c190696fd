#pragma once

#include "core/runtime/diagnosis/diagnosis.h"

namespace irscope {

/// For a run A on a vendor's engine. Compares the outputs, and if one is beyond tolerance, cuts the
/// model to find a tensor that is too while its operands are not.
Comparison compareByCutting(const ComparisonRequest& request, const Progress& progress);

/// For `Grounds::Cuts`. See sentences.h.
std::string verdictOfCuts(const Diagnosis& diagnosis);
std::vector<std::string> findingsOfCuts(const Diagnosis& diagnosis);

}  // namespace irscope
