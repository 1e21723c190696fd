#pragma once

#include "core/compiler/passes/pattern.h"

namespace irscope {

/// A rewrite that no compiler does unasked, but that helps a model onto an accelerator.
struct FixPass {
  std::string id;
  std::string title;
  /// Whether the model still computes the same outputs.
  bool exact = true;
  /// Named "fix:ID"; its summary describes the fix.
  Pass pass;
  /// The kinds of op that it gets rid of. Empty if that depends on their shapes.
  std::vector<std::string_view> removedKinds;

  bool removes(const Node& node) const;
};

const std::vector<FixPass>& fixPasses();
/// Throws an `Error` that lists the ids.
const FixPass& fixPassNamed(const std::string& id);

// The rewrites, each in a file of `fixes/`.
bool sliceStemToConv(const Match& match);
bool splitMaxPool(const Match& match);
bool reflectPadToConcat(const Match& match);
bool matMulToConv(const Match& match);
/// Replaces x * Sigmoid(x) by the op `activation`.
bool replaceSilu(const Match& match, std::string_view activation);
void cutDataDependentTail(Rewriter& rewriter, const Progress& progress);

}  // namespace irscope
