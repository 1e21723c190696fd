#pragma once

#include "core/compiler/codegen/loop_nest.h"

namespace llvm {
class Module;
}

namespace irscope {

/// Adds a `LoopFunction`: the two innermost loops of a nest, in vector instructions. Gives its
/// name: that of `functionNameOf`, with a suffix if that is taken.
std::string emitLoopFunction(llvm::Module& module, const LoopBody& body);

}  // namespace irscope
