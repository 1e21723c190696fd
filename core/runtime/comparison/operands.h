#pragma once

#include "core/runtime/comparison/pieces.h"
#include "core/runtime/judge/evaluator.h"

namespace irscope {

/// By pair.
using Captures = std::map<size_t, std::shared_ptr<const Capture>>;

/// What a piece's slices read in one trial.
struct Operands {
  /// What each side really had.
  Estimates ofA;
  Estimates ofB;
  /// The reference's values, in the forms that A takes them in, but not rounded to those.
  Estimates shared;
  /// Whether `shared` is just `ofA`.
  bool areEqual = true;
  /// Whether each engine computed with just the values that it showed.
  bool showsAllBits = true;
  bool hasNan = false;
  /// A tensor that the reference cannot supply, which `shared` then lacks; else empty.
  std::string lacking;

  Operands(const PairedRuns& runs, const SlicePair& piece, const Captures& captures);

  /// `shared`, with A's own element wherever only one side is finite.
  Estimates sharedWithClashes() const;
};

/// What an estimate in that form stands for.
Estimate decode(Estimate estimate, const Form& form);

}  // namespace irscope
