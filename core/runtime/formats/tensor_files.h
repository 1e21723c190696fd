#pragma once

#include "core/runtime/engine.h"
#include "core/runtime/tensors/saved_tensor.h"

namespace irscope {

// Each throws an `Error` that names the file and the cause.

/// Reads a `.npy`, an ONNX `TensorProto`, or a `.npz` that holds one array.
Tensor readTensor(const std::string& path);

/// Lists a `.npz`, Polygraphy's JSON, a single tensor, or a folder of `.npy`, `.pb` and raw files.
/// A tensor without a name of its own takes that of its file, with the folders below `path` and no
/// extension.
SavedTensors openTensors(const std::string& path);
/// The same, all read.
NamedTensors readTensors(const std::string& path);

/// Writes a `.npz`; or a `.npy`, if the path ends so and there is one tensor.
void writeTensors(const std::string& path, const std::vector<NamedTensor>& tensors);

NamedTensors withModelNames(const NamedTensors& saved, const Module& module);

}  // namespace irscope
