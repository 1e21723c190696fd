#pragma once

#include "core/compiler/ir/node.h"

/// Hashes of what a node is by itself, for the structural diff.
namespace irscope::hashes {

using Hash = uint64_t;

Hash mix(Hash seed, Hash value);
Hash ofText(std::string_view text);

/// Its role and its op. The default dialect is left out, as MLIR does depending on the context.
Hash ofOp(const Node& node);
Hash ofTypes(const Node& node);
/// Also of a constant's data, and of the name of a function or a callee.
Hash ofAttributes(const Node& node);
/// All three.
Hash ofNode(const Node& node);

}  // namespace irscope::hashes
