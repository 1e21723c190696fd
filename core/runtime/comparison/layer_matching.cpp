#include "core/runtime/comparison/layer_matching.h"

#include <algorithm>
#include <unordered_set>

#include "core/compiler/ops/op_def.h"
#include "core/compiler/ops/window.h"
#include "core/runtime/comparison/weight_sketch.h"
#include "core/support/text.h"

namespace irscope {
namespace {

/// Tells an Add of a bias from an Add of two branches.
std::string roleOf(const Layers& layers, const Node* op) {
  return op == nullptr ? "output" : cat(layerKind(*op), layers.activationsOf(*op).size());
}

/// With `looksFar`, those behind moves, and none that only measures it.
std::vector<const Node*> usersOf(const Layers& layers, Value value, bool looksFar) {
  std::vector<const Node*> users = layers.users(value);
  for (size_t i = 0; looksFar && i < users.size();) {
    const Node* user = users[i];
    const bool measures = user != nullptr && hasTrait(*user, Trait::ReadsOnlySizes);
    if (!measures && (user == nullptr || !onlyMoves(*user))) {
      ++i;
      continue;
    }
    users.erase(users.begin() + static_cast<ptrdiff_t>(i));
    if (!measures) std::ranges::copy(layers.users(user->result()), std::back_inserter(users));
  }
  return users;
}

std::set<std::string> rolesOfUsers(const Layers& layers, Value value, bool looksFar) {
  std::set<std::string> roles;
  for (const Node* user : usersOf(layers, value, looksFar)) roles.insert(roleOf(layers, user));
  return roles;
}

/// Follows the ops that a converter may fold into the layer before, until the users are `wanted`.
Value endOfFolded(const Layers& layers, Value value, const std::set<std::string>& wanted,
                  bool looksFar) {
  while (rolesOfUsers(layers, value, looksFar) != wanted) {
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

/// The result of the op in that role, if that is all that the value is for; else itself.
Value withNext(const Layers& layers, Value value, std::string_view role) {
  const std::vector<const Node*> users = layers.users(value);
  return users.size() == 1 && roleOf(layers, users[0]) == role ? users[0]->result() : value;
}

/// Behind the Where that makes zeros of a Softmax's NaNs, if there is one.
Value withGuard(const Layers& layers, Value value) {
  const std::vector<const Node*> users = layers.users(value);
  const bool isGuarded =
      users.size() == 2 && users[0] && users[1] && users[0]->is("IsNaN") && users[1]->is("Where");
  return isGuarded ? users[1]->result() : value;
}

/// One exporter masks with -inf and another with the lowest float, which only the Softmax evens
/// out.
bool mayHoldMask(const Layers& layers, const Node& op) {
  const std::vector<const Node*> users = usersOf(layers, op.result(), true);
  const auto isSoftmax = [](const Node* user) { return user && user->is("Softmax"); };
  if (op.is("Where") && layers.activationsOf(op).size() == 1) return true;
  const bool masks = op.is("Where") || (op.is("Add") && layers.activationsOf(op).size() == 2);
  return masks && std::ranges::all_of(users, isSoftmax);
}

/// Whether they could be the same tensor, as far as their types are known.
bool mayBeAlike(const Type& a, const Type& b) {
  if (!a.dims || !b.dims) return true;
  return std::ranges::equal(*a.dims, *b.dims, [](const Dim& x, const Dim& y) {
    return !x.isStatic() || !y.isStatic() || x.value() == y.value();
  });
}

/// In any order of axes, or for a product with its rows in any arrangement.
bool mayBeLaidOutAnew(const Node& op, const Type& a, const Type& b) {
  if (onlyMoves(op) || !a.dims || !b.dims) return false;
  if (layerKind(op) == "MatMul" && !a.dims->empty() && !b.dims->empty() &&
      a.dims->back() == b.dims->back()) {
    const Dim x = product(*a.dims);
    const Dim y = product(*b.dims);
    if (!x.isStatic() || !y.isStatic() || x == y) return true;
  }
  const auto sizesOf = [](const Dims& dims) {
    std::multiset<int64_t> sizes;
    for (const Dim dim : dims)
      if (dim.isStatic() && dim.value() != 1) sizes.insert(dim.value());
    return sizes;
  };
  return sizesOf(*a.dims) == sizesOf(*b.dims);
}

/// Each format has its own ways to average an image.
std::string kindAcrossFormats(const Layers& layers, const Node& op) {
  const Dims* image = layers.module().dims(op.operand(0));
  const Dims* result = op.results.empty() ? nullptr : layers.module().dims(op.result());
  const bool averages = op.is("GlobalAveragePool") || op.is("AveragePool") || op.is("ReduceMean");
  const bool isGlobal = averages && image && result && image->size() == 4 && result->size() >= 2 &&
                        (*image)[1] == (*result)[1] && product(spatial(*result)) == Dim(1);
  return isGlobal ? "GlobalAveragePool" : layerKind(op);
}

class Matcher {
 public:
  Matcher(const Layers& a, const Layers& b, const std::vector<LayerMatch>& known)
      : a_(a), b_(b), looksFar_(crossFormats(a.module(), b.module())) {
    for (const auto& [ours, theirs] : known) link(a.origin(ours), b.origin(theirs));
    for (const Step& step : b.schedule().steps) {
      if (!onlyConverts(*step.node)) byKind_[kindIn(b, *step.node)].push_back(step.node);
    }
  }

  LayerMatches run() {
    for (const Step& step : a_.schedule().steps) {
      const Node& op = *step.node;
      if (onlyConverts(op) || step.results.empty() || partners_.contains(step.results[0])) continue;
      const Node* other = likeliest(op, candidatesByOperands(op));
      if (other == nullptr && looksFar_) other = likeliest(op, candidatesBehindMoves(op));
      // The only sibling in sight may be the wrong one, where a Pad stands before the right one.
      if (other == nullptr || (looksFar_ && !firstWithWeightsOf(op, {other})))
        if (const Node* alike = withSameWeights(op)) other = alike;
      if (other == nullptr && looksFar_) other = withSameRoots(op);
      if (other == nullptr) other = looksFar_ ? withSameTerm(op) : withSameTerms(op);
      if (other == nullptr && looksFar_) {
        other = withOperandsInOtherOrder(op);
        if (other != nullptr) found_.reordered.insert(op.id);
      }
      if (other != nullptr) match(op, *other);
    }
    return std::move(found_);
  }

 private:
  void link(Value ours, Value theirs) {
    partners_.emplace(ours, theirs);
    taken_.insert(theirs);
    beforeFolding_.emplace(ours, theirs);
  }

  std::string kindIn(const Layers& layers, const Node& op) const {
    return looksFar_ ? kindAcrossFormats(layers, op) : layerKind(op);
  }

  bool isFree(const Node& op, const Node& other) const {
    if (other.results.empty() || taken_.contains(other.result()) || used_.contains(other.id) ||
        kindIn(b_, other) != kindIn(a_, op))
      return false;
    const Type& ours = op.results[0].type;
    const Type& theirs = other.results[0].type;
    return mayBeAlike(ours, theirs) || (looksFar_ && mayBeLaidOutAnew(op, ours, theirs));
  }

  /// The layers or inputs that its operands are, but for moves.
  static std::vector<Value> sourcesOf(const Layers& layers, const Node& op) {
    std::vector<Value> sources = layers.activationsOf(op);
    std::erase_if(sources,
                  [&](Value value) { return layers.module().type(value).contents != nullptr; });
    for (Value& value : sources)
      while (onlyMoves(layers.module().producer(value)))
        value = layers.origin(
            layers.module().throughGroups(layers.module().producer(value).operand(0)));
    return sources;
  }

  std::vector<const Node*> candidatesBehindMoves(const Node& op) const {
    std::vector<Value> wanted = sourcesOf(a_, op);
    for (Value& value : wanted) {
      if (!partners_.contains(value)) return {};
      value = partners_.at(value);
      // An output or a product may have been paired with a moved form.
      while (onlyMoves(b_.module().producer(value)))
        value = b_.origin(b_.module().throughGroups(b_.module().producer(value).operand(0)));
    }
    if (wanted.empty() || onlyMoves(op)) return {};
    std::vector<const Node*> candidates = usersOf(b_, wanted[0], true);
    std::erase_if(candidates, [&](const Node* other) {
      return other == nullptr || !isFree(op, *other) ||
             !readAlike(op, sourcesOf(b_, *other), wanted);
    });
    return distinct(std::move(candidates));
  }

  static bool readAlike(const Node& op, const std::vector<Value>& operands,
                        const std::vector<Value>& wanted) {
    const bool commutes = layerKind(op) == "Add" || layerKind(op) == "Mul";
    return commutes ? std::ranges::is_permutation(operands, wanted) : operands == wanted;
  }

  static std::vector<const Node*> distinct(std::vector<const Node*> ops) {
    std::ranges::sort(ops, {}, &Node::id);
    ops.erase(std::ranges::unique(ops).begin(), ops.end());
    return ops;
  }

  std::vector<const Node*> candidatesByOperands(const Node& op) const {
    std::vector<Value> wanted = a_.activationsOf(op);
    for (Value& value : wanted) {
      const auto partner = partners_.find(value);
      if (partner == partners_.end()) return {};
      value = partner->second;
    }
    if (wanted.empty()) return {};
    std::vector<const Node*> candidates = b_.users(wanted[0]);
    std::erase_if(candidates, [&](const Node* other) {
      return other == nullptr || !isFree(op, *other) ||
             !readAlike(op, b_.activationsOf(*other), wanted);
    });
    return distinct(std::move(candidates));
  }

  /// Of siblings, such as the projections of an attention: by name, else by constants.
  const Node* likeliest(const Node& op, const std::vector<const Node*>& candidates) const {
    if (candidates.size() == 1) return candidates[0];
    if (candidates.empty()) return nullptr;
    const auto named = std::ranges::find(candidates, op.name, &Node::name);
    if (named != candidates.end()) return *named;
    if (const Node* alike = looksFar_ ? firstWithWeightsOf(op, candidates) : nullptr) return alike;
    const auto kernelOf = [](const Node* pool) {
      return pool->attributes.integers("kernel_shape");
    };
    if (looksFar_ && !hasWeights(a_, op) && !kernelOf(&op).empty() &&
        std::ranges::count(candidates, kernelOf(&op), kernelOf) == 1)
      return *std::ranges::find(candidates, kernelOf(&op), kernelOf);
    const std::vector<NamedTensor> weights = weightsOf(a_.module(), op);
    for (const Node* other : candidates) {
      if (op.attributes == other->attributes &&
          std::ranges::equal(weights, weightsOf(b_.module(), *other), {}, &NamedTensor::tensor,
                             &NamedTensor::tensor)) {
        return other;
      }
    }
    return looksFar_ ? onlyUnclaimed(op, candidates) : firstWithWeightsOf(op, candidates);
  }

  const WeightSketch& sketchOf(const Layers& layers, const Node& op) const {
    return sketches_.try_emplace({&layers, op.id}, layers, op).first->second;
  }

  const Node* firstWithWeightsOf(const Node& op, const std::vector<const Node*>& others) const {
    for (const Node* other : others)
      if (isFree(op, *other) && sketchOf(a_, op).resembles(sketchOf(b_, *other))) return other;
    return nullptr;
  }

  /// For a layer whose weights the conversion has spoilt: the one sibling that is no other's.
  const Node* onlyUnclaimed(const Node& op, std::vector<const Node*> others) const {
    if (!hasWeights(a_, op)) return nullptr;
    std::erase_if(others, [&](const Node* other) {
      return std::ranges::any_of(a_.schedule().steps, [&](const Step& step) {
        return hasWeights(a_, *step.node) && isFree(*step.node, *other) &&
               sketchOf(a_, *step.node).resembles(sketchOf(b_, *other));
      });
    });
    return others.size() == 1 ? others[0] : nullptr;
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

  /// The layers with weights that an op follows from most nearly, and the inputs with floats.
  static std::set<Value> weightedRootsOf(const Layers& layers, const Node& op) {
    constexpr size_t kFurthest = 400;
    std::set<Value> roots;
    std::vector<Value> open = layers.activationsOf(op);
    std::unordered_set<Value> seen;
    for (size_t i = 0; i < open.size(); ++i) {
      const Node& maker = layers.module().producer(open[i]);
      if (seen.size() > kFurthest) return {};
      if (!seen.insert(open[i]).second || !isFloat(layers.module().type(open[i]).dtype)) continue;
      if (!maker.isOp() || hasWeights(layers, maker))
        roots.insert(open[i]);
      else
        std::ranges::copy(layers.activationsOf(maker), std::back_inserter(open));
    }
    return roots;
  }

  static bool hasWeights(const Layers& layers, const Node& op) {
    return (layerKind(op) == "Conv" || layerKind(op) == "MatMul") &&
           layers.activationsOf(op).size() == 1;
  }

  /// Exporters spell the inside of an attention or a normalisation in many ways. The one Softmax or
  /// weighted layer that follows from just the same layers is the same too, whatever its weights.
  const Node* withSameRoots(const Node& op) const {
    const auto others = byKind_.find(layerKind(op));
    if (others == byKind_.end() || !(hasWeights(a_, op) || op.is("Softmax"))) return nullptr;
    std::set<Value> wanted;
    for (const Value root : weightedRootsOf(a_, op)) {
      if (!beforeFolding_.contains(root)) return nullptr;
      wanted.insert(beforeFolding_.at(root));
    }
    std::vector<const Node*> candidates;
    for (const Node* other : others->second)
      if (!wanted.empty() && isFree(op, *other) && hasWeights(b_, *other) == hasWeights(a_, op) &&
          weightedRootsOf(b_, *other) == wanted)
        candidates.push_back(other);
    return candidates.size() == 1 ? candidates[0] : onlyUnclaimed(op, candidates);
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

  /// The same across formats, where names say nothing and a residual's other term may come out of
  /// a normalisation that one side spells out.
  const Node* withSameTerm(const Node& op) const {
    const std::vector<Value> terms = sourcesOf(a_, op);
    if (layerKind(op) != "Add" || terms.size() != 2) return nullptr;
    for (const Value term : terms) {
      if (!partners_.contains(term) || usersOf(a_, term, true).size() != 1) continue;
      const std::vector<const Node*> users = usersOf(b_, partners_.at(term), true);
      if (users.size() == 1 && users[0] && isFree(op, *users[0]) &&
          sourcesOf(b_, *users[0]).size() == 2)
        return users[0];
    }
    return nullptr;
  }

  /// Where the only Concat or difference of some tensors takes them in another order.
  const Node* withOperandsInOtherOrder(const Node& op) const {
    std::vector<Value> wanted = a_.activationsOf(op);
    if (!(op.is("Concat") || op.is("Sub") || op.is("Div")) || wanted.size() < 2) return nullptr;
    const auto isOnly = [&](const Layers& layers, Value operand) {
      return std::ranges::count(layers.users(operand), op.op, [](const Node* user) {
               return user ? user->op : std::string();
             }) == 1;
    };
    if (!isOnly(a_, wanted[0])) return nullptr;
    for (Value& value : wanted) {
      if (!partners_.contains(value)) return nullptr;
      value = partners_.at(value);
    }
    for (const Node* other : b_.users(wanted[0]))
      if (other && isOnly(b_, wanted[0]) && isFree(op, *other) &&
          std::ranges::is_permutation(b_.activationsOf(*other), wanted))
        return other;
    return nullptr;
  }

  void match(const Node& op, const Node& other) {
    used_.insert(other.id);
    found_.ops.emplace_back(&op, &other);
    beforeFolding_.emplace(op.result(), other.result());
    for (uint32_t i = 0; i < std::min(op.results.size(), other.results.size()); ++i) {
      if (op.results[i].name.empty() || other.results[i].name.empty()) continue;
      Value ours = op.result(i);
      Value theirs = other.result(i);
      if (hasBias(other) && !hasBias(op)) ours = withNext(a_, ours, "Add1");
      if (hasBias(op) && !hasBias(other)) theirs = withNext(b_, theirs, "Add1");
      const LayerMatch normalised{withNext(a_, ours, "BatchNormalization1"),
                                  withNext(b_, theirs, "BatchNormalization1")};
      if (looksFar_ && hasWeights(a_, op) &&
          (normalised.first == ours) != (normalised.second == theirs))
        std::tie(ours, theirs) = normalised;
      if (const Value end = endOfFolded(a_, ours, rolesOfUsers(b_, theirs, looksFar_), looksFar_)) {
        ours = end;
      } else if (const Value otherEnd =
                     endOfFolded(b_, theirs, rolesOfUsers(a_, ours, looksFar_), looksFar_)) {
        theirs = otherEnd;
      }
      if (partners_.contains(ours) || taken_.contains(theirs)) continue;
      if (looksFar_) {
        ours = withGuard(a_, ours);
        theirs = withGuard(b_, theirs);
      }
      link(ours, theirs);
      if (looksFar_ && mayHoldMask(a_, op)) continue;
      found_.results.emplace_back(ours, theirs);
      if (looksFar_ && hasWeights(a_, op) && !sketchOf(a_, op).resembles(sketchOf(b_, other)) &&
          haveOtherWeights(a_, op, b_, other))
        found_.ofOtherWeights.insert(ours);
    }
  }

  const Layers& a_;
  const Layers& b_;
  bool looksFar_;
  std::unordered_map<Value, Value> partners_;
  /// Also the layers' own results, where `partners_` has what is folded into them.
  std::unordered_map<Value, Value> beforeFolding_;
  mutable std::map<std::pair<const Layers*, NodeId>, WeightSketch> sketches_;
  std::unordered_set<Value> taken_;
  std::unordered_set<NodeId> used_;
  std::unordered_map<std::string, std::vector<const Node*>> byKind_;
  LayerMatches found_;
};

}  // namespace

bool crossFormats(const Module& a, const Module& b) {
  return !a.info().dialect.empty() || !b.info().dialect.empty();
}

LayerMatches matchLayers(const Layers& a, const Layers& b, const std::vector<LayerMatch>& known) {
  return Matcher(a, b, known).run();
}

}  // namespace irscope
