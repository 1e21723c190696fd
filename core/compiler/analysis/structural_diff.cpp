#include "core/compiler/analysis/structural_diff.h"

#include "core/compiler/analysis/structural_diff_hashes.h"
#include "core/compiler/ir/weights.h"
#include "core/support/text.h"

namespace irscope {
namespace {

/// The op that a value comes from, through groups and aliases.
Value sourceOf(const Module& module, Value value) {
  value = module.throughGroups(value);
  const Node* producer = module.find(value.node);
  const bool isAlias = producer && producer->role == Role::Structure && producer->op == "alias";
  return isAlias ? module.throughGroups(producer->operand(0)) : value;
}

/// In MLIR, a pass may do nothing but annotate these.
bool declares(const Module& module, const Node& node) {
  return module.info().format == Format::Mlir &&
         (node.role == Role::Argument || node.role == Role::Function || node.role == Role::Module ||
          (node.role == Role::Structure && node.results.empty()));
}

class Comparison {
 public:
  Comparison(const Module& before, const Module& after, const Matching& matching)
      : before_(before), after_(after), matching_(matching) {}

  std::string whatDiffers(const Node& a, const Node& b) const {
    std::vector<std::string_view> parts;
    if (operandsDiffer(a, b, true)) parts.emplace_back("operands");
    if (hashes::ofAttributes(a) != hashes::ofAttributes(b)) parts.emplace_back("attributes");
    if (hashes::ofTypes(a) != hashes::ofTypes(b)) parts.emplace_back("type");
    return join(parts, ", ");
  }

 private:
  bool operandsDiffer(const Node& a, const Node& b, bool intoStructure) const {
    if (a.operands.size() != b.operands.size()) return true;
    for (size_t i = 0; i < a.operands.size(); ++i)
      if (differ(sourceOf(before_, a.operands[i]), sourceOf(after_, b.operands[i]), intoStructure))
        return true;
    return false;
  }

  bool differ(Value x, Value y, bool intoStructure) const {
    if (!x || !y) return x != y;
    const Node& a = before_.producer(x);
    const Node& b = after_.producer(y);
    if (holdsData(a) && holdsData(b))
      return hashes::ofTypes(a) != hashes::ofTypes(b) ||
             hashes::ofAttributes(a) != hashes::ofAttributes(b);
    // Tuples and projections are not reported, so their changes count as their users'.
    if (a.role == Role::Structure && b.role == Role::Structure && intoStructure)
      return hashes::ofAttributes(a) != hashes::ofAttributes(b) || operandsDiffer(a, b, false);
    const NodeId partner = matching_.forward[indexOf(a.id)];
    if (partner == b.id) return x.index != y.index;
    const bool isReported = (a.isOp() && partner == NodeId::None) ||
                            (b.isOp() && matching_.backward[indexOf(b.id)] == NodeId::None);
    return !isReported && a.role != Role::Structure && b.role != Role::Structure;
  }

  const Module& before_;
  const Module& after_;
  const Matching& matching_;
};

}  // namespace

StageDiff diffByStructure(const Module& before, const Module& after, const Matching& matching) {
  StageDiff diff{.inferred = true};
  for (const Node* node : before.allNodes())
    if (node->isOp() && matching.forward[indexOf(node->id)] == NodeId::None)
      diff.removed.push_back(node->id);

  const Comparison comparison(before, after, matching);
  for (const Node* node : after.allNodes()) {
    const NodeId partner = matching.backward[indexOf(node->id)];
    if (!node->isOp()) {
      if (partner != NodeId::None && declares(after, *node) &&
          before.node(partner).attributes != node->attributes)
        diff.changed.push_back({partner, node->id, "attributes"});
      continue;
    }
    if (partner == NodeId::None)
      diff.added.push_back(node->id);
    else if (std::string what = comparison.whatDiffers(before.node(partner), *node); !what.empty())
      diff.changed.push_back({partner, node->id, std::move(what)});
  }
  return diff;
}

std::string whatDiffers(const Module& before, const Module& after, const Matching& matching,
                        NodeId earlier) {
  return Comparison(before, after, matching)
      .whatDiffers(before.node(earlier), after.node(matching.forward[indexOf(earlier)]));
}

uint64_t fingerprintOf(const Module& module) { return fingerprintsOf(module).whole; }

Fingerprint fingerprintsOf(const Module& module) {
  const std::vector<const Node*> nodes = module.allNodes();
  std::vector<size_t> positions(module.idLimit());
  for (size_t i = 0; i < nodes.size(); ++i) positions[indexOf(nodes[i]->id)] = i + 1;

  hashes::Hash hash = 0;
  hashes::Hash functions = 0;
  const auto add = [&](hashes::Hash value) { hash = hashes::mix(hash, value); };
  for (const Node* node : nodes) {
    hashes::Hash& part = node->role == Role::Function ? functions : hash;
    part = hashes::mix(part, hashes::ofNode(*node));
    add(positions[indexOf(module.parent(node->id))]);
    for (const Value operand : node->operands)
      add(positions[indexOf(operand.node)] << 16 | operand.index);
    for (const Region& region : node->regions) {
      for (const Block& block : region.blocks) {
        add(block.nodes.size());
        for (const uint32_t successor : block.successors) add(successor);
      }
    }
  }
  return {hashes::mix(hash, functions), hash};
}

}  // namespace irscope
