#pragma once

#include <QString>

#include "core/compiler/timeline/fixes.h"
#include "views/common/report.h"

namespace irscope {

struct Offer {
  Fix fix;
  /// For an approximate fix: what running both models showed. Empty until they have been run.
  QString measuredError;
};

/// The fixes for the open model, with the figures that they would improve on.
struct Offers {
  struct Baseline {
    int64_t dynamicOps = 0;
    bool hasTarget = false;
    size_t partitions = 0;
    int64_t offloadedOps = 0;
    double macsShare = 0;
  };

  Baseline before;
  std::vector<Offer> fixes;
  /// Why there are none.
  QString excuse;
};

/// Tries each fix on a copy.
Offers collectOffers(const Report& report, const Progress& progress);

/// "dynamic ops 77 → 0, MACs offloaded 0% → 12%".
QString effectOf(const Offer& offer, const Offers::Baseline& before);

}  // namespace irscope
