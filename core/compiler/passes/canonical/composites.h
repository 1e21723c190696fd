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

}  // namespace irscope
