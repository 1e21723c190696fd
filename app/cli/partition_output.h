#pragma once

#include "core/session/fix_check.h"
#include "core/session/fixes.h"
#include "core/session/report.h"

namespace irscope::cli {

struct CheckedFix {
  Fix fix;
  std::optional<FixCheck> check;
};

// The report has a placement.
void printPlacementAsJson(const Report& report, const std::vector<CheckedFix>& fixes);
void printPlacement(const Report& report, bool listsRejections);
/// `areObserved`: a vendor's compiler gave their figures.
void printFixes(const std::vector<CheckedFix>& fixes, bool areObserved);

void printOutlooks(const std::vector<TargetOutlook>& outlooks, bool json);

}  // namespace irscope::cli
