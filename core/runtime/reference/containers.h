#pragma once

#include <span>

#include "core/runtime/datum.h"

namespace irscope {

/// Whether `runContainerOp` covers a standard op of this name.
bool isContainerOp(std::string_view op);

/// The meaning of the ops on sequences and optionals. An optional is its content, or an empty
/// datum.
Datum runContainerOp(const Node& op, std::span<const Datum> operands);

}  // namespace irscope
