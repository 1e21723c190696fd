#pragma once

#include "core/runtime/engine.h"

namespace irscope {

struct ModelInputs {
  NamedTensors tensors;
  /// The sizes that were chosen for symbols that neither a pin nor a given tensor fixed.
  std::map<std::string, int64_t> assumedDims;
};

/// Checks the given tensors against a model's inputs, and generates the others from the seed.
/// Throws an `Error` that says what was expected.
ModelInputs completeInputs(const Module& module, NamedTensors given, uint64_t seed);

/// "batch=1, height=256".
std::string describeDims(const std::map<std::string, int64_t>& dims);

/// For an error from a run on generated inputs: the sizes that were assumed may be its cause.
[[noreturn]] void failWithAssumptions(const std::exception& error, const ModelInputs& inputs);

}  // namespace irscope
