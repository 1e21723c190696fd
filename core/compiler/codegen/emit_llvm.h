#pragma once

#include <string>

#include "core/compiler/codegen/loop_nest.h"

namespace llvm {
class Module;
}

namespace irscope {

/// Adds a `LoopFunction` of this name: the two innermost loops of a nest, in vector instructions.
void emitLoopFunction(llvm::Module& module, const std::string& name, const LoopBody& body);

}  // namespace irscope
