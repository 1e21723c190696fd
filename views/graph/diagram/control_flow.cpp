#include <QHashFunctions>

#include <algorithm>
#include <set>

#include "core/compiler/ir/printer.h"
#include "views/common/marks.h"
#include "views/common/strings.h"
#include "views/graph/diagram/builders.h"

namespace irscope {
namespace {

constexpr size_t kMaxBlockLines = 30;

BoxLine lineFor(const Snapshot& snapshot, const Node& node) {
  const Listing& listing = *snapshot.listing;
  const Span* span = listing.definitionOf(node.id);
  const QString text =
      span ? qstr(listing.line(listing.lineAt(span->begin)).substr(0, 200)) : qstr(node.op);
  return {text.simplified(), toneOf(snapshot.markOf(node.id)), node.id};
}

bool holdsLoops(const Module& module, const Node& owner) {
  const auto isStatement = [&](NodeId id) { return module.node(id).attributes.has(kStatement); };
  return owner.regions.size() == 1 && owner.regions[0].blocks.size() == 1 &&
         std::ranges::any_of(owner.body().nodes, isStatement);
}

/// A loop nest reads best as what it is: indented lines.
void addLoops(Diagram& diagram, const Node& owner) {
  const Module& module = diagram.snapshot->module();
  GraphBox box{.kind = BoxKind::Block, .node = owner.id, .title = qstr(describe(owner))};
  for (const Node* node : module.descendants(owner)) {
    diagram.boxIndices[node->id] = 0;
    if (!node->attributes.has(kStatement)) continue;
    BoxLine& line =
        box.lines.emplace_back(qstr(node->attributes.text(kStatement)), Tone::Normal, node->id);
    for (NodeId around = module.parent(node->id); around != owner.id;
         around = module.parent(around))
      line.text.prepend("  ");
  }
  diagram.add(std::move(box));
}

void addBlock(Diagram& diagram, const Block& block) {
  const Snapshot& snapshot = *diagram.snapshot;
  const size_t index = diagram.boxes.size();
  GraphBox box{.kind = BoxKind::Block,
               .node = block.nodes.empty() ? NodeId::None : block.nodes.front(),
               .title = block.label.empty() ? qcat("block ", index) : qstr(block.label),
               .inside = Scope{diagram.scope.owner, index}};
  for (const NodeId argument : block.arguments) diagram.boxIndices[argument] = index;
  size_t hidden = 0;
  for (const NodeId id : block.nodes) {
    diagram.boxIndices[id] = index;
    const Node& node = snapshot.module().node(id);
    if (isLiteral(node) && !snapshot.listing->definitionOf(id)) continue;
    const bool isLast = id == block.nodes.back();
    if (isLast && hidden > 0) box.lines.push_back({qcat("… ", hidden, " more")});
    if (isLast || box.lines.size() < kMaxBlockLines) {
      box.lines.push_back(lineFor(snapshot, node));
    } else {
      ++hidden;
    }
  }
  box.key = qHash(box.title);
  diagram.add(std::move(box));
}

}  // namespace

bool isBetterAsBlocks(const Module& module, const Node& owner) {
  const auto branches = [](const Region& region) { return region.blocks.size() > 1; };
  if (std::ranges::any_of(owner.regions, branches) || holdsLoops(module, owner)) return true;
  const std::vector<const Node*> nodes = module.descendants(owner);
  return std::ranges::none_of(nodes, &Node::isOp) &&
         std::ranges::count(nodes, Role::Structure, &Node::role) > 1;
}

void buildControlFlow(Diagram& diagram) {
  const Node& owner = diagram.snapshot->module().node(diagram.scope.owner);
  if (holdsLoops(diagram.snapshot->module(), owner)) return addLoops(diagram, owner);
  for (const Region& region : owner.regions) {
    const auto first = static_cast<uint32_t>(diagram.boxes.size());
    for (const Block& block : region.blocks) {
      const auto from = static_cast<uint32_t>(diagram.boxes.size());
      addBlock(diagram, block);
      for (const uint32_t to : std::set(block.successors.begin(), block.successors.end()))
        if (to < region.blocks.size()) diagram.links.push_back({from, first + to});
    }
  }
}

}  // namespace irscope
