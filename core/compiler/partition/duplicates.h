#pragma once

#include <vector>

#include "core/compiler/ir/module.h"

namespace irscope {

/// Sets of ops that compute the same thing, of which a compiler keeps one.
std::vector<std::vector<NodeId>> findDuplicates(const Module& module);

}  // namespace irscope
