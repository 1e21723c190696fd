#pragma once

#include "core/session/fixes.h"
#include "core/session/standing.h"

namespace irscope {

/// Trying a rewrite can copy every weight, so one that cannot help is tried only on request.
enum class Search : uint8_t { OfSizes, Promising, Everything };

struct FixTrial {
  Fix fix;
  bool helps = false;
  Standing after;
};

/// Each fix that might apply, with no effect measured yet.
std::vector<Fix> candidateFixes(const Timeline& timeline, const Standing& standing, Search search,
                                const Progress& progress);

/// Whether it changes the model and leaves it valid. It asks no vendor's compiler.
bool applies(const Fix& fix, const Timeline& timeline, const Progress& progress);

/// The fixes that apply, most helpful first.
std::vector<FixTrial> tryFixes(const Timeline& timeline, Search search, const Progress& progress);

/// A report is of the model as it was written, so fixes are tried without it.
TimelinePtr withoutReports(const Timeline& timeline, const Progress& progress);

}  // namespace irscope
