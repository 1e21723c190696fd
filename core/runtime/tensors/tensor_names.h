#pragma once

#include <set>

#include "core/compiler/ir/module.h"
#include "core/runtime/tensors/saved_tensor.h"

namespace irscope {

/// Gives saved tensors the names that they stand for. A file's name may have `_` for any character
/// that is no letter or digit, and may lie in a subfolder; and `input_0` is the first input, as in
/// ONNX's test data.
SavedTensors renamedForModel(const SavedTensors& saved, const Module& module);

/// Of a model's inputs, its outputs and all that its ops compute.
std::set<std::string> tensorNamesOf(const Module& module);

}  // namespace irscope
