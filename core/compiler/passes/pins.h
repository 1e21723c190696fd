#pragma once

#include "core/compiler/passes/framework/pass.h"
#include "core/compiler/passes/framework/pipeline_options.h"

namespace irscope {

/// Gives the inputs their pinned sizes. A pinned shape also pins its symbols in the other inputs.
/// Throws an `Error` for a pin that does not fit the model.
ModulePtr applyPins(const ModulePtr& file, const Pins& pins);

}  // namespace irscope
