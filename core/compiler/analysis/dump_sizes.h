#pragma once

#include "core/compiler/ir/module.h"

/// What the ops of a dump are known to do with sizes, in whatever dialect.
namespace irscope::dumps {

/// Its result is as long as what it finds.
bool isSizedByData(const Node& node);
/// Its elements follow from its first operand's shape, and not from that one's elements.
bool readsShape(const Node& node);
/// Whether its result is known to be computed from its operands' elements, and from nothing else.
bool isUnderstood(const Node& node);
/// Once a function's tensors are opaque buffers, ops give its inputs their types.
bool importsInput(const Node& node);

/// Whether operands are known to give its result's sizes.
bool takesSizes(const Node& node);
/// Those operands; where it is not known, all that could.
std::vector<Value> sizeOperandsOf(const Module& module, const Node& node);
/// Small enough to hold sizes.
bool isSmall(const Type& type);

/// PyTorch's symbols in a node's results, those of `Sym(u0 + 1)` too.
std::vector<std::string> torchSymbolsOf(const Node& node);

}  // namespace irscope::dumps
