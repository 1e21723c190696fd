#pragma once

#include <functional>
#include <span>

#include "core/runtime/datum.h"

namespace irscope {

/// Runs a block on its arguments, and gives what it yields.
using BlockRunner = std::function<std::vector<Datum>(const Block&, std::span<const Datum>)>;

/// The meaning of If, Loop and Scan. Gives one datum for each of the node's results. Throws
/// `Unsupported` where a loop that never ran leaves the type of a result open.
std::vector<Datum> runControlFlow(const Module& module, const Node& op,
                                  std::span<const Datum> operands, const BlockRunner& run);

}  // namespace irscope
