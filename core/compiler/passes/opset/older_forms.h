#pragma once

#include <set>

#include "core/compiler/passes/framework/pattern.h"

namespace irscope {

/// Patterns that rewrite what an opset cannot say into what it can, still in today's ops. Where
/// one holds only for tensors that are not empty, `caveats` gains a clause.
std::vector<Pattern> olderForms(int opset, std::set<std::string>& caveats);

}  // namespace irscope
