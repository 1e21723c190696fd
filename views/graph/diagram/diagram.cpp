#include "views/graph/diagram/diagram.h"

#include <algorithm>
#include <numeric>

#include "core/compiler/ir/printer.h"
#include "views/graph/diagram/builders.h"

namespace irscope {

Scope defaultScope(const Module& module) {
  return {module.entry() ? module.entry()->id : module.root().id};
}

Scope scopeShowing(const Module& module, NodeId node) {
  if (module.node(node).role == Role::Function) return {node};
  NodeId owner = module.parent(node);
  while (owner != NodeId::None &&
         (module.node(owner).role == Role::Group || module.node(owner).attributes.has(kStatement)))
    owner = module.parent(owner);
  return owner == NodeId::None ? defaultScope(module) : Scope{owner};
}

std::optional<Scope> scopeInside(const Module& module, const Node& node) {
  if (!node.regions.empty()) return Scope{node.id};
  if (node.callee.empty()) return std::nullopt;
  const Node* callee = module.function(node.callee);
  if (!callee) return std::nullopt;
  return Scope{callee->id};
}

LinkIndex::LinkIndex(size_t boxes, const std::vector<Link>& links, uint32_t Link::* end)
    : starts_(boxes + 1), links_(links.size()) {
  for (const Link& link : links) ++starts_[link.*end];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (uint32_t index = links.size(); index-- > 0;) links_[--starts_[links[index].*end]] = index;
}

const GraphBox* Diagram::boxOf(NodeId node) const {
  const auto found = boxIndices.find(node);
  return found == boxIndices.end() ? nullptr : &boxes[found->second];
}

uint32_t Diagram::add(GraphBox box) {
  boxes.push_back(std::move(box));
  return boxes.size() - 1;
}

const Node* Diagram::nodeOf(const GraphBox& box) const {
  return (box.isGhost ? *snapshot->changes->base.module : snapshot->module()).find(box.node);
}

bool Diagram::hides(NodeId node) const {
  const GraphBox* box = boxOf(node);
  return box && box->kind == BoxKind::Group && std::ranges::count(membersOf(*box), node) > 0;
}

std::span<const NodeId> Diagram::membersOf(const GraphBox& box) const {
  if (box.kind == BoxKind::Group) return groups[box.closedGroup].members;
  if (!box.withQuantisers.empty()) return box.withQuantisers;
  return {&box.node, 1};
}

Diagram buildDiagram(const SnapshotPtr& snapshot, const Scope& scope, Folding folding,
                     const Progress& progress) {
  const Node& owner = snapshot->module().node(scope.owner);
  Diagram diagram{.snapshot = snapshot,
                  .scope = scope,
                  .isControlFlow = !scope.block && isBetterAsBlocks(snapshot->module(), owner)};
  if (diagram.isControlFlow) {
    buildControlFlow(diagram);
  } else {
    buildDataFlow(diagram, folding, progress);
  }
  return diagram;
}

}  // namespace irscope
