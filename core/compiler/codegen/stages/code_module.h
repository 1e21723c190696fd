#pragma once

#include "core/compiler/codegen/stages/kernel_module.h"
#include "core/compiler/ir/listing.h"

namespace irscope {

enum class CodeSyntax : uint8_t { Llvm, Assembly };

/// LLVM's text for the loops of a model, read back as IR with its control-flow graphs.
struct CodeModule {
  ModulePtr module;
  ListingPtr listing;
  /// For a kernel or a loop nest: the start of its function, or the line that says why it has none.
  std::unordered_map<NodeId, NodeId> codeOf;
  /// For a function, the first nest that runs it; for such a line, its kernel.
  std::unordered_map<NodeId, NodeId> loopsOf;
};

/// `names` are those of the functions in `text`, one for each of `loops.code`.
CodeModule makeCodeModule(std::string text, CodeSyntax syntax, const KernelModule& loops,
                          const std::vector<std::string>& names);

}  // namespace irscope
