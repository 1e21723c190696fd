#pragma once

#include <vector>

#include "core/compiler/analysis/origins.h"

namespace irscope {

/// The nodes of a dump at which a `?` or a symbolic input is born, in the order of the text, found
/// from the printed types. `affectedOps` and `heavyOps` are left for `findOrigins` to fill.
std::vector<ShapeOrigin> dumpOrigins(const Module& module);

/// Whether a function is a kernel of one of IREE's executables.
bool isInExecutable(const Module& module, const Node& function);

}  // namespace irscope
