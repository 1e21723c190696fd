#include "core/compiler/ir/lookup.h"

#include <algorithm>

namespace irscope {

std::vector<const Node*> nodesFromEntryOn(const Module& module) {
  auto nodes = module.entry() ? module.descendants(*module.entry()) : std::vector<const Node*>();
  std::ranges::copy(module.allNodes(), std::back_inserter(nodes));
  return nodes;
}

NodeId findNode(const Module& module, std::string_view name) {
  const std::vector<const Node*> nodes = nodesFromEntryOn(module);
  for (const Node* node : nodes)
    if (node->name == name && node->role != Role::Group) return node->id;
  for (const Node* node : nodes)
    for (const Result& result : node->results)
      if (result.name == name && node->role != Role::Group) return node->id;
  for (const Node* node : nodes)
    if (node->isOp() && node->authorship && node->authorship->module &&
        (labelOf(*node) == name ||
         (node->authorship->isWholeModule && node->authorship->module->path == name)))
      return node->id;
  return NodeId::None;
}

NodeId findNode(const Module& module, std::string_view name, std::string_view function) {
  if (const Node* within = function.empty() ? nullptr : module.function(function))
    for (const Node* node : module.descendants(*within))
      if (node->name == name) return node->id;
  return findNode(module, name);
}

std::string inputCalled(const Module& module, const std::string& name) {
  std::string found = name;
  for (const NodeId input : module.entry()->body().arguments) {
    const std::string& own = module.name({input, 0});
    if (own == name) return name;
    const auto alias = module.info().aliases.find(own);
    if (alias != module.info().aliases.end() && alias->second == name) found = own;
  }
  return found;
}

AuthorshipPtr sharedAuthorship(const Module& module, std::span<const NodeId> ops) {
  std::optional<Authorship> shared;
  std::optional<std::span<const SourceLine>> calls;
  for (const NodeId op : ops) {
    const AuthorshipPtr& own = module.node(op).authorship;
    if (!own || !own->module) continue;
    if (!shared) shared = {own->module, own->evidence};
    const AuthoredModule* around = commonModule(shared->module.get(), own->module.get());
    while (shared->module.get() != around) shared->module = shared->module->caller;
    if (!own->calls) continue;
    const auto outer = calls.value_or(*own->calls);
    const auto differs =
        std::mismatch(outer.rbegin(), outer.rend(), own->calls->rbegin(), own->calls->rend());
    calls = outer.last(differs.first - outer.rbegin());
  }
  if (!shared) return nullptr;
  if (calls && !calls->empty())
    shared->calls = std::make_shared<const std::vector<SourceLine>>(calls->begin(), calls->end());
  return std::make_shared<const Authorship>(std::move(*shared));
}

const Node* enclosingFunction(const Module& module, NodeId node) {
  for (; node != NodeId::None; node = module.parent(node))
    if (module.node(node).role == Role::Function) return &module.node(node);
  return nullptr;
}

const Node& ownerOf(const NodeTable& module, NodeId node) {
  NodeId owner = module.parent(node);
  while (module.node(owner).role == Role::Group) owner = module.parent(owner);
  return module.node(owner);
}

}  // namespace irscope
