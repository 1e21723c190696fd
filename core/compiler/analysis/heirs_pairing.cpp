#include "core/compiler/analysis/heirs_pairing.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "core/compiler/analysis/counts.h"
#include "core/compiler/analysis/heirs_ops.h"
#include "core/compiler/analysis/structural_diff_hashes.h"
#include "core/compiler/syntax/scanning.h"

namespace irscope::succession {

Generation::Generation(const Module& its, std::vector<NodeId>& itsPartners)
    : module(its), functions(its.idLimit()), partners(itsPartners) {
  for (const Node* node : its.allNodes()) {
    const Node*& function = functions[indexOf(node->id)];
    function = node->role == Role::Function ? node : functions[indexOf(module.parent(node->id))];
    if (function == node) names.insert(node->name);
    if (node->isOp()) ops.push_back(node);
  }
}

NodeList Generation::producersOf(const Node& node) const {
  NodeList found;
  for (const Value operand : node.operands) found.push_back(&module.producer(operand));
  return found;
}

NodeList Generation::sourcesOf(const Node& node) const {
  NodeList found = producersOf(node);
  const Node* function = functions[indexOf(node.id)];
  if (!function || std::ranges::count(ops, function->name, &Node::callee) != 1) return found;
  const Node& call = **std::ranges::find(ops, function->name, &Node::callee);
  const std::vector<NodeId>& arguments = function->body().arguments;
  for (const Node*& source : found) {
    const size_t index = std::ranges::find(arguments, source->id) - arguments.begin();
    if (index < arguments.size() && call.operand(index))
      source = &module.producer(call.operand(index));
  }
  return found;
}

NodeList Generation::usersOf(const Node& node) {
  if (!uses) uses.emplace(module);
  NodeList found;
  for (const NodeId user : uses->users(node.id)) found.push_back(&module.node(user));
  return found;
}

std::pair<NodeList, NodeList> Generation::flood(NodeList starts, bool isDownstream) {
  std::pair<NodeList, NodeList> found;
  std::unordered_set<const Node*> seen(starts.begin(), starts.end());
  while (!starts.empty()) {
    const Node& node = *starts.back();
    starts.pop_back();
    for (const Node* next : isDownstream ? usersOf(node) : producersOf(node)) {
      if (next->role == Role::Constant || !seen.insert(next).second) continue;
      const bool passes = isFree(*next) || next->role == Role::Structure;
      if (passes) starts.push_back(next);
      if (!passes || next->isOp()) (passes ? found.first : found.second).push_back(next);
    }
  }
  return found;
}

Pairing::Pairing(const Module& from, const Module& to, bool isForward)
    : isForward_(isForward),
      matching_(isForward ? matchNodes(from, to) : matchNodes(to, from)),
      from_(from, isForward ? matching_.forward : matching_.backward),
      to_(to, isForward ? matching_.backward : matching_.forward) {}

void Pairing::link(const Node& from, const Node& to, bool isLinked) {
  from_.partners[indexOf(from.id)] = isLinked ? to.id : NodeId::None;
  to_.partners[indexOf(to.id)] = isLinked ? from.id : NodeId::None;
}

void Pairing::relink(const Node& from, const Node& to) {
  if (const Node* former = to_.partnerOf(to, from_)) link(*former, to, false);
  if (const Node* former = from_.partnerOf(from, to_)) link(from, *former, false);
  link(from, to, true);
}

bool Pairing::mayBeOne(const Node& op, const Node& partner) const {
  const std::string_view left = from_.functionOf(op);
  const std::string_view entered = to_.functionOf(partner);
  return left == entered || !to_.names.contains(left) || !from_.names.contains(entered);
}

void Pairing::unpairStrangers() {
  for (const Node* op : from_.ops)
    if (const Node* partner = from_.partnerOf(*op, to_);
        partner && (areFromElsewhere(*op, *partner) || (isHeavy(*op) != isHeavy(*partner))))
      link(*op, *partner, false);
}

void Pairing::tellLookalikesApart(const Node& op) {
  constexpr size_t kMostLookalikes = 500;
  const Node* partner = from_.partnerOf(op, to_);
  if (partner && from_.functionOf(op) == to_.functionOf(*partner)) return;
  NodeList candidates;
  std::ranges::copy_if(to_.ops, std::back_inserter(candidates), [&](const Node* other) {
    const Node* its = to_.partnerOf(*other, from_);
    return other->op == op.op && other->callee == op.callee &&
           hashes::ofTypes(*other) == hashes::ofTypes(op) && !areFromElsewhere(op, *other) &&
           from_.functionOf(op) != to_.functionOf(*other) && mayBeOne(op, *other) &&
           (!its || from_.functionOf(*its) != to_.functionOf(*other));
  });
  if (candidates.empty() || candidates.size() > kMostLookalikes) return;
  const NodeList sources = from_.sourcesOf(op);
  const auto likenessOf = [&](const Node* other) {
    const NodeList its = to_.sourcesOf(*other);
    int likeness = 0;
    for (size_t index = 0; index < std::min(sources.size(), its.size()); ++index)
      likeness += (from_.partnerOf(*sources[index], to_) == its[index] ? 2 : 0) +
                  (hashes::ofTypes(*sources[index]) == hashes::ofTypes(*its[index]) ? 1 : 0);
    return std::pair(likeness, other == partner);
  };
  const Node& best = *std::ranges::max(candidates, {}, likenessOf);
  if (partner ? likenessOf(&best) <= likenessOf(partner)
              : candidates.size() > 1 || !to_.isFree(best))
    return;
  relink(op, best);
}

void Pairing::keepLayersInOrder() {
  const auto isAlike = [](const Node* a, const Node* b) {
    return a->kind == b->kind && elementsOf(*a) == elementsOf(*b);
  };
  for (const Node* op : from_.ops)
    if (const Node* partner = from_.partnerOf(*op, to_);
        partner && computes(*op) && elementsOf(*op) != elementsOf(*partner))
      link(*op, *partner, false);
  for (const bool onlyHeavy : {false, true}) {
    const auto layersOf = [&](const Generation& generation) {
      NodeList layers;
      std::ranges::copy_if(generation.ops, std::back_inserter(layers), [&](const Node* op) {
        return onlyHeavy ? isHeavy(*op) : computes(*op);
      });
      return layers;
    };
    const NodeList before = layersOf(from_);
    const NodeList after = layersOf(to_);
    if (!std::ranges::equal(before, after, isAlike)) continue;
    for (size_t index = 0; index < before.size(); ++index) relink(*before[index], *after[index]);
  }
}

void Pairing::pairAcrossLowering() {
  const auto kindOf = [](const Node& op) {
    if (isHeavy(op)) return hashes::ofText(op.kind == "Gemm" ? "MatMul" : op.kind);
    return op.kind.empty() ? 0 : hashes::ofText(op.kind);
  };
  const auto with = [&](const Node& op, uint64_t more) {
    return kindOf(op) == 0 ? 0 : hashes::mix(kindOf(op), more);
  };
  pairInOrder([](const Node& op) { return op.callee.empty() ? 0 : hashes::ofText(op.callee); });
  pairInOrder([&](const Node& op) {
    return with(op, hashes::mix(hashes::ofText(op.location.source), shapeOf(op)));
  });
  pairInOrder([&](const Node& op) { return with(op, hashes::ofText(op.location.source)); });
  pairInOrder([&](const Node& op) {
    const bool isNamed =
        !dumps::startsWithAny(op.name, {"%", "line "}) && op.location.source.empty();
    return isNamed ? hashes::mix(hashes::ofText(op.name), hashes::ofTypes(op)) : 0;
  });
}

void Pairing::pairInOrder(const std::function<uint64_t(const Node&)>& keyOf) {
  std::unordered_map<uint64_t, std::pair<NodeList, NodeList>> buckets;
  for (const Node* op : from_.ops)
    if (from_.isFree(*op)) buckets[keyOf(*op)].first.push_back(op);
  for (const Node* op : to_.ops)
    if (to_.isFree(*op)) buckets[keyOf(*op)].second.push_back(op);
  buckets.erase(0);
  for (const auto& [key, bucket] : buckets)
    for (size_t i = 0; bucket.first.size() == bucket.second.size() && i < bucket.first.size(); ++i)
      if (mayBeOne(*bucket.first[i], *bucket.second[i]))
        link(*bucket.first[i], *bucket.second[i], true);
}

bool Pairing::differs(const Node& op) const {
  const Node* partner = from_.partnerOf(op, to_);
  if (!partner || from_.functionOf(op) != to_.functionOf(*partner)) return true;
  const auto holderOf = [](const Module& module, const Node& node) {
    return hashes::ofOp(module.node(module.parent(node.id)));
  };
  return holderOf(from_.module, op) != holderOf(to_.module, *partner) ||
         !(isForward_ ? whatDiffers(from_.module, to_.module, matching_, op.id)
                      : whatDiffers(to_.module, from_.module, matching_, partner->id))
              .empty();
}

}  // namespace irscope::succession
