#include "core/runtime/comparison/layer_matching.h"

#include <algorithm>

#include "core/compiler/ops/op_def.h"
#include "core/runtime/comparison/layer_matcher.h"
#include "core/support/text.h"

namespace irscope {
namespace {

/// Tells an Add of a bias from an Add of two branches.
std::string roleOf(const Layers& layers, const Node* op) {
  return op == nullptr ? "output" : cat(layerKind(*op), layers.activationsOf(*op).size());
}

bool hasBias(const Node& op) {
  const auto position = descriptionOf(op).layer.bias;
  return (layerKind(op) == "Conv" || layerKind(op) == "MatMul") && position &&
         op.operand(*position);
}

/// The nearest values that a value is computed from and that are `known`.
std::set<Value> rootsOf(const Layers& layers, Value value,
                        const std::function<bool(Value)>& isKnown) {
  constexpr size_t kFurthest = 32;
  std::set<Value> roots;
  std::vector<Value> open{value};
  for (size_t i = 0; i < open.size(); ++i) {
    if (i > kFurthest) return {};
    if (isKnown(open[i])) {
      roots.insert(open[i]);
    } else {
      std::ranges::copy(layers.activationsOf(layers.module().producer(open[i])),
                        std::back_inserter(open));
    }
  }
  return roots;
}

}  // namespace

LayerMatches LayerMatcher::run(const std::vector<LayerMatch>& known) {
  for (const auto& [ours, theirs] : known) link(a_.origin(ours), b_.origin(theirs));
  for (const Step& step : b_.schedule().steps) {
    if (!onlyConverts(*step.node)) byKind_[kindIn(b_, *step.node)].push_back(step.node);
  }
  for (const Step& step : a_.schedule().steps) {
    const Node& op = *step.node;
    if (onlyConverts(op) || step.results.empty() || partners_.contains(step.results[0])) continue;
    if (const Node* other = findPartner(op)) match(op, *other);
  }
  return std::move(found_);
}

const Node* LayerMatcher::findPartner(const Node& op) {
  if (const Node* other = likeliest(op, candidatesByOperands(op))) return other;
  if (const Node* other = withSameWeights(op)) return other;
  return withSameTerms(op);
}

const Node* LayerMatcher::pickByConstants(const Node& op, const Ops& siblings) const {
  const Node* identical = firstIdentical(op, siblings);
  return identical != nullptr ? identical : firstWithWeightsOf(op, siblings);
}

std::string LayerMatcher::kindIn(const Layers& /*layers*/, const Node& op) const {
  return layerKind(op);
}

bool LayerMatcher::mayBeAlike(const Node& /*op*/, const Type& ours, const Type& theirs) const {
  if (!ours.dims || !theirs.dims) return true;
  return std::ranges::equal(*ours.dims, *theirs.dims, [](const Dim& x, const Dim& y) {
    return !x.isStatic() || !y.isStatic() || x.value() == y.value();
  });
}

LayerMatcher::Ops LayerMatcher::usersOf(const Layers& layers, Value value) const {
  return layers.users(value);
}

LayerMatch LayerMatcher::afterFolding(const Node& /*op*/, LayerMatch results) const {
  const auto [ours, theirs] = results;
  if (const Value end = endOfFolded(a_, ours, rolesOfUsers(b_, theirs))) return {end, theirs};
  if (const Value end = endOfFolded(b_, theirs, rolesOfUsers(a_, ours))) return {ours, end};
  return results;
}

void LayerMatcher::record(const Node& /*op*/, const Node& /*other*/, LayerMatch results) {
  link(results.first, results.second);
  found_.results.push_back(results);
}

Value LayerMatcher::withNext(const Layers& layers, Value value, std::string_view role) {
  const std::vector<const Node*> users = layers.users(value);
  return users.size() == 1 && roleOf(layers, users[0]) == role ? users[0]->result() : value;
}

bool LayerMatcher::readAlike(const Node& op, const std::vector<Value>& operands,
                             const std::vector<Value>& wanted) {
  const bool commutes = layerKind(op) == "Add" || layerKind(op) == "Mul";
  return commutes ? std::ranges::is_permutation(operands, wanted) : operands == wanted;
}

LayerMatcher::Ops LayerMatcher::distinct(Ops ops) {
  std::ranges::sort(ops, {}, &Node::id);
  ops.erase(std::ranges::unique(ops).begin(), ops.end());
  return ops;
}

void LayerMatcher::link(Value ours, Value theirs) {
  partners_.emplace(ours, theirs);
  taken_.insert(theirs);
  beforeFolding_.emplace(ours, theirs);
}

bool LayerMatcher::isFree(const Node& op, const Node& other) const {
  return !other.results.empty() && !taken_.contains(other.result()) && !used_.contains(other.id) &&
         kindIn(b_, other) == kindIn(a_, op) &&
         mayBeAlike(op, op.results[0].type, other.results[0].type);
}

LayerMatcher::Ops LayerMatcher::candidatesByOperands(const Node& op) const {
  std::vector<Value> wanted = a_.activationsOf(op);
  for (Value& value : wanted) {
    const auto partner = partners_.find(value);
    if (partner == partners_.end()) return {};
    value = partner->second;
  }
  if (wanted.empty()) return {};
  Ops candidates = b_.users(wanted[0]);
  std::erase_if(candidates, [&](const Node* other) {
    return other == nullptr || !isFree(op, *other) ||
           !readAlike(op, b_.activationsOf(*other), wanted);
  });
  return distinct(std::move(candidates));
}

const Node* LayerMatcher::likeliest(const Node& op, const Ops& candidates) const {
  if (candidates.size() == 1) return candidates[0];
  if (candidates.empty()) return nullptr;
  const auto named = std::ranges::find(candidates, op.name, &Node::name);
  return named != candidates.end() ? *named : pickByConstants(op, candidates);
}

const WeightSketch& LayerMatcher::sketchOf(const Layers& layers, const Node& op) const {
  return sketches_.try_emplace({&layers, op.id}, layers, op).first->second;
}

const Node* LayerMatcher::firstIdentical(const Node& op, const Ops& others) const {
  const std::vector<NamedTensor> weights = weightsOf(a_.module(), op);
  for (const Node* other : others)
    if (op.attributes == other->attributes &&
        std::ranges::equal(weights, weightsOf(b_.module(), *other), {}, &NamedTensor::tensor,
                           &NamedTensor::tensor))
      return other;
  return nullptr;
}

const Node* LayerMatcher::firstWithWeightsOf(const Node& op, const Ops& others) const {
  for (const Node* other : others)
    if (isFree(op, *other) && sketchOf(a_, op).resembles(sketchOf(b_, *other))) return other;
  return nullptr;
}

const Node* LayerMatcher::withSameWeights(const Node& op) const {
  const auto others = byKind_.find(layerKind(op));
  const bool isHeavy = layerKind(op) == "Conv" || layerKind(op) == "MatMul";
  return isHeavy && others != byKind_.end() ? firstWithWeightsOf(op, others->second) : nullptr;
}

std::set<std::string> LayerMatcher::rolesOfUsers(const Layers& layers, Value value) const {
  std::set<std::string> roles;
  for (const Node* user : usersOf(layers, value)) roles.insert(roleOf(layers, user));
  return roles;
}

/// Follows the ops that a converter may fold into the layer before, until the users are `wanted`.
Value LayerMatcher::endOfFolded(const Layers& layers, Value value,
                                const std::set<std::string>& wanted) const {
  while (rolesOfUsers(layers, value) != wanted) {
    const std::vector<const Node*> users = layers.users(value);
    if (users.size() != 1 || users[0] == nullptr) return {};
    const Node& user = *users[0];
    const bool folds = familyOf(user) == Family::Activation || user.is("BatchNormalization") ||
                       layerKind(user) == "Add" || user.is("Sub") || layerKind(user) == "Mul" ||
                       user.is("Div");
    if (!folds || layers.activationsOf(user).size() != 1) return {};
    value = user.result();
  }
  return value;
}

/// A sum that is all that a paired tensor is for, and whose other term is made another way from
/// the same tensors, as an attention's mask may be.
const Node* LayerMatcher::withSameTerms(const Node& op) const {
  const std::vector<Value> terms = a_.activationsOf(op);
  if (layerKind(op) != "Add" || terms.size() != 2 || !partners_.contains(terms[0])) return nullptr;
  const std::vector<const Node*> users = b_.users(partners_.at(terms[0]));
  if (users.size() != 1 || users[0] == nullptr || !isFree(op, *users[0]) ||
      users[0]->name != op.name || b_.activationsOf(*users[0]).size() != 2) {
    return nullptr;
  }
  std::set<Value> wanted;
  for (const Value root : rootsOf(a_, terms[1], [&](Value x) { return partners_.contains(x); }))
    wanted.insert(partners_.at(root));
  const auto isTaken = [&](Value x) { return taken_.contains(x); };
  const bool isSame = rootsOf(b_, b_.activationsOf(*users[0])[1], isTaken) == wanted;
  return isSame && !wanted.empty() ? users[0] : nullptr;
}

void LayerMatcher::match(const Node& op, const Node& other) {
  used_.insert(other.id);
  found_.ops.emplace_back(&op, &other);
  beforeFolding_.emplace(op.result(), other.result());
  for (uint32_t i = 0; i < std::min(op.results.size(), other.results.size()); ++i) {
    if (op.results[i].name.empty() || other.results[i].name.empty()) continue;
    Value ours = op.result(i);
    Value theirs = other.result(i);
    if (hasBias(other) && !hasBias(op)) ours = withNext(a_, ours, "Add1");
    if (hasBias(op) && !hasBias(other)) theirs = withNext(b_, theirs, "Add1");
    const LayerMatch ends = afterFolding(op, {ours, theirs});
    if (!partners_.contains(ends.first) && !taken_.contains(ends.second)) record(op, other, ends);
  }
}

bool crossFormats(const Module& a, const Module& b) {
  return !a.info().dialect.empty() || !b.info().dialect.empty();
}

LayerMatches matchLayers(const Layers& a, const Layers& b, const std::vector<LayerMatch>& known) {
  return crossFormats(a.module(), b.module()) ? matchAcrossFormats(a, b, known)
                                              : LayerMatcher(a, b).run(known);
}

}  // namespace irscope
