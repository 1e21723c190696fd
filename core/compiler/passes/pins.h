#pragma once

#include "core/compiler/passes/framework/pass.h"
#include "core/compiler/passes/framework/pipeline_options.h"

namespace irscope {

/// The symbols in a model's inputs, in order.
std::vector<std::string> inputSymbols(const Module& module);

/// Gives the inputs their pinned sizes. A pinned shape also pins its symbols in the other inputs.
/// Throws an `Error` for a pin that does not fit the model.
ModulePtr applyPins(const ModulePtr& module, const Pins& pins);

/// Any usual stride divides it.
inline constexpr int64_t kUsualImageSide = 256;

/// A likely size for an input's axis: 1 for a batch, `side` in an image, else from `length`.
int64_t guessSize(const Dims& dims, size_t axis, int64_t length, int64_t side = kUsualImageSide);

}  // namespace irscope
