#pragma once

#include <span>

#include "core/compiler/ir/module.h"

namespace irscope {

/// Names such as "%12" repeat in every function, so those of the entry come first, and again later.
std::vector<const Node*> nodesFromEntryOn(const Module& module);

/// The first node with that name, else the one that computes a tensor of that name, else the one
/// with that label or that is all of that module; else `None`.
NodeId findNode(const Module& module, std::string_view name);
/// One of that function comes first.
NodeId findNode(const Module& module, std::string_view name, std::string_view function);

/// The input that a signature calls so; else `name` itself.
std::string inputCalled(const Module& module, const std::string& name);

/// The module around all of `ops` that have one, and the calls that lead to all of those.
AuthorshipPtr sharedAuthorship(const Module& module, std::span<const NodeId> ops);

/// The function that holds `node`, or that it is; else null.
const Node* enclosingFunction(const Module& module, NodeId node);

/// The function or the op whose region holds `node`, looking through groups.
const Node& ownerOf(const NodeTable& module, NodeId node);

}  // namespace irscope
