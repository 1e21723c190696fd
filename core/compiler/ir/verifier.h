#pragma once

#include "core/compiler/ir/module.h"

namespace irscope {

/// Throws an `Error` unless every node stands in one block, every operand is defined ahead of its
/// use and in scope, every block ends in a terminator, and groups yield their results.
void verify(const Module& module);

}  // namespace irscope
