#pragma once

#include <span>

#include "core/compiler/ir/module.h"

namespace irscope {

/// Ops that together are something with a name: "attention", "RMSNorm", "GELU".
struct Idiom {
  std::string_view name;
  /// In order. No way from one of them to another leads through any other op.
  std::vector<NodeId> nodes;
};

/// Among the nodes of one block, which are in order. No node is in two.
std::vector<Idiom> findIdioms(const Module& module, const UseIndex& uses,
                              std::span<const Node* const> nodes);

}  // namespace irscope
