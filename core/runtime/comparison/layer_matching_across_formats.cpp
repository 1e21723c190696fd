#include <algorithm>

#include "core/compiler/ops/op_def.h"
#include "core/compiler/ops/window.h"
#include "core/runtime/comparison/layer_matcher.h"

namespace irscope {
namespace {

/// Without those that only measure it.
std::vector<const Node*> usersBehindMoves(const Layers& layers, Value value) {
  std::vector<const Node*> users = layers.users(value);
  for (size_t i = 0; i < users.size();) {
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

/// The layer or input that a value is, but for moves.
Value beforeMoves(const Layers& layers, Value value) {
  const Module& module = layers.module();
  while (onlyMoves(module.producer(value)))
    value = layers.origin(module.throughGroups(module.producer(value).operand(0)));
  return value;
}

/// Its activations `beforeMoves`, without those that inference knows the contents of.
std::vector<Value> sourcesOf(const Layers& layers, const Node& op) {
  std::vector<Value> sources = layers.activationsOf(op);
  std::erase_if(sources,
                [&](Value value) { return layers.module().type(value).contents != nullptr; });
  for (Value& value : sources) value = beforeMoves(layers, value);
  return sources;
}

bool hasWeights(const Layers& layers, const Node& op) {
  return (layerKind(op) == "Conv" || layerKind(op) == "MatMul") &&
         layers.activationsOf(op).size() == 1;
}

/// The layers with weights that an op follows from most nearly, and the inputs with floats.
std::set<Value> weightedRootsOf(const Layers& layers, const Node& op) {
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
  const std::vector<const Node*> users = usersBehindMoves(layers, op.result());
  const auto isSoftmax = [](const Node* user) { return user && user->is("Softmax"); };
  if (op.is("Where") && layers.activationsOf(op).size() == 1) return true;
  const bool masks = op.is("Where") || (op.is("Add") && layers.activationsOf(op).size() == 2);
  return masks && std::ranges::all_of(users, isSoftmax);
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

class CrossFormatMatcher final : public LayerMatcher {
 public:
  using LayerMatcher::LayerMatcher;

 private:
  const Node* findPartner(const Node& op) override {
    const Node* other = likeliest(op, candidatesByOperands(op));
    if (other == nullptr) other = likeliest(op, candidatesBehindMoves(op));
    // The only sibling in sight may be the wrong one, where a Pad stands before the right one.
    if (other == nullptr || !firstWithWeightsOf(op, {other}))
      if (const Node* alike = withSameWeights(op)) other = alike;
    if (other == nullptr) other = withSameRoots(op);
    if (other == nullptr) other = withSameTerm(op);
    if (other != nullptr) return other;
    other = withOperandsInOtherOrder(op);
    if (other != nullptr) found_.reordered.insert(op.id);
    return other;
  }

  const Node* pickByConstants(const Node& op, const Ops& siblings) const override {
    if (const Node* alike = firstWithWeightsOf(op, siblings)) return alike;
    const auto kernelOf = [](const Node* pool) {
      return pool->attributes.integers("kernel_shape");
    };
    if (!hasWeights(a_, op) && !kernelOf(&op).empty() &&
        std::ranges::count(siblings, kernelOf(&op), kernelOf) == 1)
      return *std::ranges::find(siblings, kernelOf(&op), kernelOf);
    const Node* identical = firstIdentical(op, siblings);
    return identical != nullptr ? identical : onlyUnclaimed(op, siblings);
  }

  /// Each format has its own ways to average an image.
  std::string kindIn(const Layers& layers, const Node& op) const override {
    const Dims* image = layers.module().dims(op.operand(0));
    const Dims* result = op.results.empty() ? nullptr : layers.module().dims(op.result());
    const bool averages = op.is("GlobalAveragePool") || op.is("AveragePool") || op.is("ReduceMean");
    const bool isGlobal = averages && image && result && image->size() == 4 &&
                          result->size() >= 2 && (*image)[1] == (*result)[1] &&
                          product(spatial(*result)) == Dim(1);
    return isGlobal ? "GlobalAveragePool" : layerKind(op);
  }

  bool mayBeAlike(const Node& op, const Type& ours, const Type& theirs) const override {
    return LayerMatcher::mayBeAlike(op, ours, theirs) || mayBeLaidOutAnew(op, ours, theirs);
  }

  Ops usersOf(const Layers& layers, Value value) const override {
    return usersBehindMoves(layers, value);
  }

  LayerMatch afterFolding(const Node& op, LayerMatch results) const override {
    const LayerMatch normalised{withNext(a_, results.first, "BatchNormalization1"),
                                withNext(b_, results.second, "BatchNormalization1")};
    const bool isOneSided =
        (normalised.first == results.first) != (normalised.second == results.second);
    return LayerMatcher::afterFolding(op, hasWeights(a_, op) && isOneSided ? normalised : results);
  }

  void record(const Node& op, const Node& other, LayerMatch results) override {
    const Value ours = withGuard(a_, results.first);
    const Value theirs = withGuard(b_, results.second);
    link(ours, theirs);
    if (mayHoldMask(a_, op)) return;
    found_.results.emplace_back(ours, theirs);
    if (hasWeights(a_, op) && !sketchOf(a_, op).resembles(sketchOf(b_, other)) &&
        haveOtherWeights(a_, op, b_, other))
      found_.ofOtherWeights.insert(ours);
  }

  Ops candidatesBehindMoves(const Node& op) const {
    std::vector<Value> wanted = sourcesOf(a_, op);
    for (Value& value : wanted) {
      if (!partners_.contains(value)) return {};
      // An output or a product may have been paired with a moved form.
      value = beforeMoves(b_, partners_.at(value));
    }
    if (wanted.empty() || onlyMoves(op)) return {};
    Ops candidates = usersBehindMoves(b_, wanted[0]);
    std::erase_if(candidates, [&](const Node* other) {
      return other == nullptr || !isFree(op, *other) ||
             !readAlike(op, sourcesOf(b_, *other), wanted);
    });
    return distinct(std::move(candidates));
  }

  /// For a layer whose weights the conversion has spoilt: the one sibling that is no other's.
  const Node* onlyUnclaimed(const Node& op, Ops others) const {
    if (!hasWeights(a_, op)) return nullptr;
    std::erase_if(others, [&](const Node* other) {
      return std::ranges::any_of(a_.schedule().steps, [&](const Step& step) {
        return hasWeights(a_, *step.node) && isFree(*step.node, *other) &&
               sketchOf(a_, *step.node).resembles(sketchOf(b_, *other));
      });
    });
    return others.size() == 1 ? others[0] : nullptr;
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
    Ops candidates;
    for (const Node* other : others->second)
      if (!wanted.empty() && isFree(op, *other) && hasWeights(b_, *other) == hasWeights(a_, op) &&
          weightedRootsOf(b_, *other) == wanted)
        candidates.push_back(other);
    return candidates.size() == 1 ? candidates[0] : onlyUnclaimed(op, candidates);
  }

  /// A sum that is all that a paired tensor is for. Names say nothing here, and a residual's other
  /// term may come out of a normalisation that one side spells out.
  const Node* withSameTerm(const Node& op) const {
    const std::vector<Value> terms = sourcesOf(a_, op);
    if (layerKind(op) != "Add" || terms.size() != 2) return nullptr;
    for (const Value term : terms) {
      if (!partners_.contains(term) || usersBehindMoves(a_, term).size() != 1) continue;
      const Ops users = usersBehindMoves(b_, partners_.at(term));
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
};

}  // namespace

LayerMatches matchAcrossFormats(const Layers& a, const Layers& b,
                                const std::vector<LayerMatch>& known) {
  return CrossFormatMatcher(a, b).run(known);
}

}  // namespace irscope
