#pragma once

#include "core/compiler/passes/framework/pattern.h"

namespace irscope {

class Formula;

/// An op that is short for a few simple ones.
struct Composite {
  std::string_view kind;
  std::string_view rule;
  Value (*formula)(Formula&);
  /// The ops that are left once the constants are folded.
  std::vector<std::string> parts;
};

const std::vector<Composite>& composites();

/// Replaces the root by its formula, or declines.
bool writeOut(const Match& match, const Composite& composite);

/// Replaces the root by the body that ONNX's specification gives its op, if there is one. The root
/// must be of the stage that the pass started from.
bool writeOutAsSpecified(const Match& match);

}  // namespace irscope
