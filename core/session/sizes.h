#pragma once

#include "core/compiler/sizes/constraints.h"
#include "core/session/findings.h"

namespace irscope {

/// The constraints of the user's model, with the pins and the fixes of sizes that are chosen.
struct SizeReport : ConstraintReport {
  /// Whose nodes they name. It comes before the passes that would merge those away.
  size_t stage = 0;
  ModulePtr module;
};

/// Empty for a dump.
SizeReport reportSizes(const Timeline& timeline, const Progress& progress = Progress::none());

/// The same before any symbol is pinned.
SizeReport reportUnpinnedSizes(const Timeline& timeline, const Progress& progress);

/// All that is needed of one symbol alone, or else one constraint.
struct Requirement {
  SizeCondition summary;
  std::vector<const Constraint*> parts;
};

/// Those that only forbid an empty axis come last.
std::vector<Requirement> requirementsOf(const ConstraintReport& report);

/// One for each symbol, and for each kind of hazard. Their fixes are those that may help, if on
/// offer.
std::vector<Finding> findingsOf(const SizeReport& report);

/// Why the model cannot run with these pins, as sentences; empty if no constraint says so.
std::string objectionTo(const SymbolSizes& pins, const SizeReport& unpinned);

/// Python's names for the symbols of the inputs: their own, where these are valid.
std::map<std::string, std::string> identifiersOf(const SizeReport& report);

}  // namespace irscope
