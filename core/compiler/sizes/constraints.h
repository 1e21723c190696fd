#pragma once

#include <string>
#include <vector>

#include "core/compiler/analysis/inquiry.h"

namespace irscope {

/// What a model needs of its inputs' sizes to run on ONNX Runtime.
struct ConstraintReport {
  /// It runs only where all of them hold. Without `unchecked`, it runs wherever they do.
  std::vector<Constraint> constraints;
  /// What else must hold for every branch and loop body to be able to run.
  std::vector<SizeCondition> wishes;
  /// Nodes that go wrong in ways that no constraint describes.
  std::vector<Diagnostic> hazards;
  /// Why it may fail at sizes that meet the constraints.
  std::vector<Diagnostic> unchecked;

  /// The first that these sizes break, whatever the other symbols are; else null.
  const Constraint* brokenBy(const SymbolSizes& sizes) const;
};

/// For a model, with its types or without.
ConstraintReport findConstraints(const Module& module);

/// "Reshape 'heads' needs …. So the model runs only if seq == 10."
std::string explain(const Constraint& constraint);

/// Whether it holds wherever no axis is empty.
bool concernsOnlyEmptyAxes(const SizeCondition& condition);

}  // namespace irscope
