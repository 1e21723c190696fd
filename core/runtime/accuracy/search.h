#pragma once

#include "core/runtime/accuracy/remedies.h"
#include "core/runtime/accuracy/variant_runs.h"

namespace irscope {

/// A model with remedies, as it was measured.
struct Attempt {
  std::string title;
  Treatment treatment;
  double error = 0;
  int64_t weightBytes = 0;
};

struct Clinic {
  Pharmacy& pharmacy;
  /// With its constants folded, and as it is to be exported.
  ModulePtr model;
  ModulePtr unfolded;
  std::span<const QuantisedPart> parts;
  std::span<const ScoredSample> samples;
  int threads = 0;
};

/// The error with each of the treatments, which differ little from that of `runs`.
std::vector<double> errorsOf(const Clinic& clinic, const VariantRuns& runs,
                             std::span<const Treatment> treatments, const Progress& progress);

struct SearchResult {
  /// In the order in which they were tried; the first is the model as it is.
  std::vector<Attempt> attempts;
  /// The cheapest within the budget, or else the most accurate.
  size_t chosen = 0;
};

/// First tries the remedies that cost next to nothing on all parts. Then it spends bytes on those
/// that gain the most for them, until the error is 15% below the budget.
SearchResult searchRemedies(const Clinic& clinic, double budget, const Progress& progress);

}  // namespace irscope
