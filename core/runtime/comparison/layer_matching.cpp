#include "core/runtime/comparison/layer_matching.h"

#include <algorithm>
#include <unordered_set>

#include "core/compiler/ops/op_def.h"
#include "core/runtime/comparison/difference.h"
#include "core/support/text.h"

namespace irscope {
namespace {

/// Tells an Add of a bias from an Add of two branches.
std::string roleOf(const Layers& layers, const Node* op) {
  return op == nullptr ? "output" : cat(layerKind(*op), layers.activationsOf(*op).size());
}

std::set<std::string> rolesOfUsers(const Layers& layers, Value value) {
  std::set<std::string> roles;
  for (const Node* user : layers.users(value)) roles.insert(roleOf(layers, user));
  return roles;
}

/// Follows the ops that a converter may fold into the layer before, until the users are `wanted`.
Value endOfFolded(const Layers& layers, Value value, const std::set<std::string>& wanted) {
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

bool hasBias(const Node& op) {
  const auto position = descriptionOf(op).layer.bias;
  return (layerKind(op) == "Conv" || layerKind(op) == "MatMul") && position &&
         op.operand(*position);
}

/// The sum of a value and a constant, if that is all that the value is for; else itself.
Value withBias(const Layers& layers, Value value) {
  const std::vector<const Node*> users = layers.users(value);
  return users.size() == 1 && roleOf(layers, users[0]) == "Add1" ? users[0]->result() : value;
}

Tensor largestWeight(const Module& module, const Node& op) {
  Tensor largest;
  for (const auto& [name, tensor] : weightsOf(module, op)) {
    if (tensor.size() > largest.size()) largest = tensor;
  }
  return largest;
}

/// Whether they could be the same tensor, as far as their types are known.
bool mayBeAlike(const Type& a, const Type& b) {
  if (!a.dims || !b.dims) return true;
  return std::ranges::equal(*a.dims, *b.dims, [](const Dim& x, const Dim& y) {
    return !x.isStatic() || !y.isStatic() || x.value() == y.value();
  });
}

class Matcher {
 public:
  Matcher(const Layers& a, const Layers& b, const std::vector<LayerMatch>& known) : a_(a), b_(b) {
    for (const auto& [ours, theirs] : known) link(a.origin(ours), b.origin(theirs));
    for (const Step& step : b.schedule().steps) {
      if (!onlyConverts(*step.node)) byKind_[layerKind(*step.node)].push_back(step.node);
    }
  }

  std::vector<LayerMatch> run() {
    for (const Step& step : a_.schedule().steps) {
      const Node& op = *step.node;
      if (onlyConverts(op) || step.results.empty() || partners_.contains(step.results[0])) continue;
      const Node* other = likeliest(op, candidatesByOperands(op));
      if (other == nullptr) other = withSameWeights(op);
      if (other == nullptr) other = withSameTerms(op);
      if (other != nullptr) match(op, *other);
    }
    return std::move(found_);
  }

 private:
  void link(Value ours, Value theirs) {
    partners_.emplace(ours, theirs);
    taken_.insert(theirs);
  }

  bool isFree(const Node& op, const Node& other) const {
    return !other.results.empty() && !taken_.contains(other.result()) &&
           !used_.contains(other.id) && layerKind(other) == layerKind(op) &&
           mayBeAlike(op.results[0].type, other.results[0].type);
  }

  std::vector<const Node*> candidatesByOperands(const Node& op) const {
    std::vector<Value> wanted = a_.activationsOf(op);
    for (Value& value : wanted) {
      const auto partner = partners_.find(value);
      if (partner == partners_.end()) return {};
      value = partner->second;
    }
    if (wanted.empty()) return {};
    const bool commutes = layerKind(op) == "Add" || layerKind(op) == "Mul";
    std::vector<const Node*> candidates = b_.users(wanted[0]);
    std::erase_if(candidates, [&](const Node* other) {
      if (other == nullptr || !isFree(op, *other)) return true;
      const std::vector<Value> operands = b_.activationsOf(*other);
      return commutes ? !std::ranges::is_permutation(operands, wanted) : operands != wanted;
    });
    std::ranges::sort(candidates, {}, &Node::id);
    candidates.erase(std::ranges::unique(candidates).begin(), candidates.end());
    return candidates;
  }

  /// Of siblings, such as the projections of an attention: by name, else by constants.
  const Node* likeliest(const Node& op, const std::vector<const Node*>& candidates) const {
    if (candidates.size() == 1) return candidates[0];
    if (candidates.empty()) return nullptr;
    const auto named = std::ranges::find(candidates, op.name, &Node::name);
    if (named != candidates.end()) return *named;
    const std::vector<NamedTensor> weights = weightsOf(a_.module(), op);
    for (const Node* other : candidates) {
      if (op.attributes == other->attributes &&
          std::ranges::equal(weights, weightsOf(b_.module(), *other), {}, &NamedTensor::tensor,
                             &NamedTensor::tensor)) {
        return other;
      }
    }
    return firstWithWeightsOf(op, candidates);
  }

  const Node* firstWithWeightsOf(const Node& op, const std::vector<const Node*>& others) const {
    constexpr int64_t kTooManyForChance = 16;
    constexpr double kSameAfterRounding = 0.98;
    const Tensor weight = largestWeight(a_.module(), op);
    if (weight.size() < kTooManyForChance || !isFloat(weight.dtype())) return nullptr;
    for (const Node* other : others) {
      if (!isFree(op, *other)) continue;
      const Tensor theirs = largestWeight(b_.module(), *other);
      if (theirs.shape() == weight.shape() &&
          measureError(weight, theirs).cosine > kSameAfterRounding) {
        return other;
      }
    }
    return nullptr;
  }

  /// Picks the trail up again after a stretch that the converter has changed.
  const Node* withSameWeights(const Node& op) const {
    const auto others = byKind_.find(layerKind(op));
    const bool isHeavy = layerKind(op) == "Conv" || layerKind(op) == "MatMul";
    return isHeavy && others != byKind_.end() ? firstWithWeightsOf(op, others->second) : nullptr;
  }

  /// The nearest values that a value is computed from and that are `known`.
  static std::set<Value> rootsOf(const Layers& layers, Value value,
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

  /// A sum that is all that a paired tensor is for, and whose other term is made another way from
  /// the same tensors, as an attention's mask may be.
  const Node* withSameTerms(const Node& op) const {
    const std::vector<Value> terms = a_.activationsOf(op);
    if (layerKind(op) != "Add" || terms.size() != 2 || !partners_.contains(terms[0]))
      return nullptr;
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

  void match(const Node& op, const Node& other) {
    used_.insert(other.id);
    for (uint32_t i = 0; i < std::min(op.results.size(), other.results.size()); ++i) {
      if (op.results[i].name.empty() || other.results[i].name.empty()) continue;
      Value ours = op.result(i);
      Value theirs = other.result(i);
      if (hasBias(other) && !hasBias(op)) ours = withBias(a_, ours);
      if (hasBias(op) && !hasBias(other)) theirs = withBias(b_, theirs);
      if (const Value end = endOfFolded(a_, ours, rolesOfUsers(b_, theirs))) {
        ours = end;
      } else if (const Value otherEnd = endOfFolded(b_, theirs, rolesOfUsers(a_, ours))) {
        theirs = otherEnd;
      }
      if (partners_.contains(ours) || taken_.contains(theirs)) continue;
      link(ours, theirs);
      found_.emplace_back(ours, theirs);
    }
  }

  const Layers& a_;
  const Layers& b_;
  std::unordered_map<Value, Value> partners_;
  std::unordered_set<Value> taken_;
  std::unordered_set<NodeId> used_;
  std::unordered_map<std::string, std::vector<const Node*>> byKind_;
  std::vector<LayerMatch> found_;
};

}  // namespace

std::vector<LayerMatch> matchLayers(const Layers& a, const Layers& b,
                                    const std::vector<LayerMatch>& known) {
  return Matcher(a, b, known).run();
}

}  // namespace irscope
