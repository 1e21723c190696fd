#pragma once

#include "core/compiler/passes/pass.h"
#include "core/compiler/passes/pipeline_options.h"

namespace irscope {

/// The symbols in a model's inputs, in order.
std::vector<std::string> inputSymbols(const Module& module);

/// Gives the inputs their pinned sizes. A pinned shape also pins its symbols in the other inputs.
/// Throws an `Error` for a pin that does not fit the model.
ModulePtr applyPins(const ModulePtr& module, const Pins& pins);

}  // namespace irscope
