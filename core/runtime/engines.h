#pragma once

#include "core/runtime/engine.h"

namespace irscope {

// For `makeEngine`, which settles the number of threads first.
std::unique_ptr<Engine> makeReferenceEngine(ModulePtr module, const EngineOptions& options);
std::unique_ptr<Engine> makeCompiledEngine(ModulePtr module, const EngineOptions& options);
std::unique_ptr<Engine> makeOrtEngine(ModulePtr module, const EngineOptions& options);

/// Throws an `Error` if the caller left it out.
const Tensor& requireInput(const NamedTensors& inputs, const std::string& name);

}  // namespace irscope
