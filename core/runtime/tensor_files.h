#pragma once

#include "core/runtime/engine.h"

namespace irscope {

// Each throws an `Error` that names the file and the cause.

/// Reads a `.npy`, an ONNX `TensorProto`, or a `.npz` that holds one array.
Tensor readTensor(const std::string& path);

/// Reads a `.npz`, a single tensor, or a folder of `.npy` and `.pb` files. A tensor without a name
/// of its own takes that of its file, with the folders below `path` and no extension.
NamedTensors readTensors(const std::string& path);

/// Writes a `.npz`; or a `.npy`, if the path ends so and there is one tensor.
void writeTensors(const std::string& path, const std::vector<NamedTensor>& tensors);

/// Gives saved tensors the names that they stand for. A file's name may have `_` for any character
/// that is no letter or digit; and `input_0` is the first input, as in ONNX's test data.
NamedTensors withModelNames(const NamedTensors& saved, const Module& module);

}  // namespace irscope
