#include "core/compiler/analysis/idioms.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "core/compiler/analysis/formulas.h"
#include "core/compiler/ir/weights.h"
#include "core/compiler/ops/family.h"
#include "core/compiler/ops/traits.h"
#include "core/compiler/syntax/scanning.h"

namespace irscope {
namespace {

using dumps::isAnyOf;

constexpr size_t kMaxFormulaSteps = 32;
/// Between a Softmax and each of its products.
constexpr size_t kMaxChain = 16;
constexpr size_t kMaxIdiomOps = 400;

class IdiomFinder {
 public:
  IdiomFinder(const Module& module, const UseIndex& uses, std::span<const Node* const> nodes)
      : module_(module),
        uses_(uses),
        nodes_(nodes),
        positions_(module.idLimit(), kNone),
        isTaken_(nodes.size()),
        isFixed_(nodes.size()) {
    for (size_t at = 0; at < nodes.size(); ++at) {
      const Node& node = *nodes[at];
      positions_[indexOf(node.id)] = at;
      isFixed_[at] = node.isOp() && node.regions.empty() &&
                     std::ranges::all_of(node.operands, [&](Value v) { return !v || isFixed(v); });
    }
  }

  std::vector<Idiom> run() && {
    for (const Node* node : nodes_)
      if (node->is("Neg")) findRotation(*node);
    for (const Node* node : nodes_)
      if (node->is("Softmax")) findAttention(*node);
    // From the end, so that x·HardSigmoid(x) is found before its HardSigmoid.
    for (const Node* node : std::views::reverse(nodes_))
      if (node->isOp() && isAnyOf(node->kind, {"Mul", "Div", "Clip"})) findFormula(*node);
    return std::move(idioms_);
  }

 private:
  static constexpr size_t kNone = SIZE_MAX;
  /// By their positions.
  using Members = std::set<size_t>;

  size_t positionOf(const Node& node) const { return positions_[indexOf(node.id)]; }

  /// A constant, or computed from constants alone.
  bool isFixed(Value value) const {
    const Node& node = module_.producer(value);
    return holdsData(node) || (positionOf(node) != kNone && isFixed_[positionOf(node)]);
  }

  /// Null unless it is an op of this block that no idiom has.
  const Node* freeOp(NodeId id) const {
    const size_t at = positions_[indexOf(id)];
    return at != kNone && !isTaken_[at] && nodes_[at]->isOp() ? nodes_[at] : nullptr;
  }

  const Node* soleUserOf(const Node& node) const {
    const std::vector<NodeId>& users = uses_.users(node.id);
    return users.size() == 1 ? freeOp(users[0]) : nullptr;
  }

  bool servesOnly(const Node& node, const Members& members) const {
    return std::ranges::all_of(uses_.users(node.id), [&](NodeId user) {
      return members.contains(positions_[indexOf(user)]);
    });
  }

  /// Takes in what lies on a way from one member to another. False if another idiom has some of it.
  bool close(Members& members) const {
    Members after;
    for (std::vector<size_t> open(members.begin(), members.end()); !open.empty();) {
      const Node& node = *nodes_[open.back()];
      open.pop_back();
      for (const NodeId user : uses_.users(node.id))
        if (const size_t at = positions_[indexOf(user)];
            at < *members.rbegin() && !members.contains(at) && after.insert(at).second)
          open.push_back(at);
      if (after.size() > kMaxIdiomOps) return false;
    }
    for (const size_t at : std::views::reverse(after)) {
      const auto isMember = [&](NodeId user) {
        return members.contains(positions_[indexOf(user)]);
      };
      if (std::ranges::none_of(uses_.users(nodes_[at]->id), isMember)) continue;
      if (isTaken_[at] || !nodes_[at]->isOp()) return false;
      members.insert(at);
    }
    return true;
  }

  void add(std::string_view name, Members members) {
    if (!close(members)) return;
    Idiom& idiom = idioms_.emplace_back(name);
    for (const size_t at : members) {
      isTaken_[at] = true;
      idiom.nodes.push_back(nodes_[at]->id);
    }
  }

  /// Grows from its last op upwards. The largest that has a single input and a name counts: a
  /// LayerNorm ends with an RMSNorm.
  void findFormula(const Node& last) {
    if (!freeOp(last.id) || !isFormulaStep(last)) return;
    Members members;
    std::set<Value> inputs{last.result()};
    std::pair<std::string_view, Members> largest;
    while (members.size() < kMaxFormulaSteps && takeInLatestStep(inputs, members)) {
      if (inputs.size() > 1 || members.size() < 2) continue;
      std::vector<const Node*> steps;
      steps.reserve(members.size());
      for (const size_t at : members) steps.push_back(nodes_[at]);
      // A cast or a quantiser ahead of it changes no name, and is no part of it.
      const std::string_view name = nameOfFormula(module_, steps, *inputs.begin());
      if (!name.empty() && name != largest.first) largest = {name, members};
    }
    auto& [name, found] = largest;
    if (std::ranges::any_of(found, [&](size_t at) { return nodes_[at]->is("ReduceMean"); }))
      addScaleAndBias(last, found);
    if (!name.empty()) add(name, std::move(found));
  }

  /// Makes a member of the op that gives the latest of `inputs`. False if no formula can hold it.
  bool takeInLatestStep(std::set<Value>& inputs, Members& members) const {
    // What is not of this block comes first, as `kNone` wraps round.
    const Value latest = std::ranges::max(
        inputs, {}, [&](Value value) { return positions_[indexOf(value.node)] + 1; });
    const Node* step = freeOp(latest.node);
    if (!step || !isFormulaStep(*step) || (!members.empty() && !servesOnly(*step, members)))
      return false;
    inputs.erase(latest);
    members.insert(positionOf(*step));
    const bool hasOneOperand = step->is("ReduceMean") || hasTrait(*step, Trait::Quantiser);
    for (const Value operand : step->operands | std::views::take(hasOneOperand ? 1 : 3)) {
      if (!operand || scalarOf(module_, operand)) continue;
      if (isFixed(operand)) return false;
      inputs.insert(operand);
    }
    return !inputs.empty();
  }

  void addScaleAndBias(const Node& last, Members& members) const {
    const Node* end = &last;
    for (const std::string_view kind : {"Cast", "Mul", "Add", "Cast"}) {
      const Node* next = soleUserOf(*end);
      if (!next || !next->is(kind) || !next->operand(0)) continue;
      if (kind != "Cast" &&
          (!next->operand(1) || isFixed(next->operand(0)) == isFixed(next->operand(1))))
        continue;
      members.insert(positionOf(*(end = next)));
    }
  }

  /// x·cos + Concat(−x₂, x₁)·sin, where x₁ and x₂ are parts of x.
  void findRotation(const Node& negation) {
    Members members{positionOf(negation)};
    const auto isView = [](const Node& node) { return node.is("Unsqueeze") || node.is("Reshape"); };
    const auto nextOf = [&](const Node* node, std::string_view kind) -> const Node* {
      for (node = node ? soleUserOf(*node) : nullptr; node; node = soleUserOf(*node)) {
        members.insert(positionOf(*node));
        if (!isView(*node)) break;
      }
      return node && node->is(kind) && node->operands.size() == 2 ? node : nullptr;
    };
    const auto wholeOf = [&](Value part) {
      const Node* node = freeOp(part.node);
      for (; node && (isView(*node) || node->is("Neg")); node = freeOp(node->operand(0).node))
        members.insert(positionOf(*node));
      if (!node || (!node->is("Slice") && !node->is("Split"))) return Value{};
      members.insert(positionOf(*node));
      return node->operand(0);
    };
    const Node* joined = nextOf(&negation, "Concat");
    const Node* sine = nextOf(joined, "Mul");
    const Node* sum = nextOf(sine, "Add");
    if (!sum || !freeOp(negation.id)) return;
    const Value whole = wholeOf(joined->operand(0));
    const Node* cosine = freeOp(sum->operand(sum->operand(0).node == sine->id ? 1 : 0).node);
    if (!whole || whole != wholeOf(joined->operand(1)) || !cosine || !cosine->is("Mul") ||
        std::ranges::count(cosine->operands, whole) == 0)
      return;
    members.insert(positionOf(*cosine));
    addHelpers(members, [&](const Node& node) { return node.id != whole.node; });
    add("rotary embedding", std::move(members));
  }

  bool isProductOfActivations(const Node& node) const {
    return isAnyOf(node.kind, {"MatMul", "Einsum"}) && node.operands.size() == 2 &&
           std::ranges::all_of(node.operands, [&](Value v) { return v && !isFixed(v); });
  }

  /// The shortest way from `start` to such a product, through what scales, masks or reshapes.
  Members chainToProduct(const Node& start, bool isUpwards) const {
    std::vector<std::pair<const Node*, size_t>> reached{{&start, 0}};
    for (size_t index = 0; index < reached.size() && index < 4 * kMaxChain; ++index) {
      const Node& node = *reached[index].first;
      if (isProductOfActivations(node)) {
        Members chain;
        for (size_t at = index; at > 0; at = reached[at].second)
          chain.insert(positionOf(*reached[at].first));
        return chain;
      }
      if (index > 0 && !hasTrait(node, Trait::Quantiser) &&
          !isAnyOf(node.kind, {"Add", "Sub", "Mul", "Div", "Max", "Tanh", "Where", "Cast",
                               "Reshape", "Transpose", "Expand", "Identity", "Dropout"}))
        continue;
      std::vector<NodeId> next = uses_.users(node.id);
      if (isUpwards) {
        next.clear();
        for (const Value operand : node.operands) next.push_back(operand.node);
      }
      for (const NodeId id : next)
        if (const Node* op = freeOp(id)) reached.emplace_back(op, index);
    }
    return {};
  }

  void findAttention(const Node& softmax) {
    const Dims* dims = module_.dims(softmax.operand(0));
    const int64_t axis = softmax.attributes.integer("axis", -1);
    if (!freeOp(softmax.id) || (axis != -1 && dims && axis != std::ssize(*dims) - 1)) return;
    Members members = chainToProduct(softmax, true);
    Members weighting = chainToProduct(softmax, false);
    if (members.empty() || weighting.empty()) return;
    members.merge(weighting);
    members.insert(positionOf(softmax));
    for (const Node* next = soleUserOf(*nodes_[*members.rbegin()]);
         next && (next->is("Transpose") || next->is("Reshape")); next = soleUserOf(*next))
      members.insert(positionOf(*next));
    if (!close(members)) return;
    addHelpers(members, [](const Node&) { return true; });
    add("attention", std::move(members));
  }

  bool onlyArranges(const Node& node) const {
    const Family family = familyOf(node);
    const auto isScalar = [&](Value value) {
      const Dims* dims = module_.dims(value);
      return dims && std::ranges::count(*dims, Dim(1)) == std::ssize(*dims);
    };
    if (hasTrait(node, Trait::Quantiser) || node.is("Cast")) return true;
    if (node.is("Mul") || node.is("Div")) return std::ranges::any_of(node.operands, isScalar);
    const bool isOfSizes = !node.results.empty() && node.results[0].type.contents != nullptr;
    // A Gather may be an embedding.
    return isOfSizes || family == Family::Shape ||
           (family == Family::Movement && !node.is("Gather"));
  }

  /// The ops above that only lay out or scale its operands, and serve nothing else.
  void addHelpers(Members& members, const auto& isWelcome) const {
    Members open = members;
    while (!open.empty() && members.size() < kMaxIdiomOps) {
      const size_t at = open.extract(std::prev(open.end())).value();
      const Node& node = *nodes_[at];
      if (!members.contains(at) &&
          (!isWelcome(node) || !onlyArranges(node) || !servesOnly(node, members)))
        continue;
      members.insert(at);
      for (const Value operand : node.operands)
        if (const Node* source = freeOp(operand.node); source && positionOf(*source) < at)
          open.insert(positionOf(*source));
    }
  }

  const Module& module_;
  const UseIndex& uses_;
  std::span<const Node* const> nodes_;
  /// By id.
  std::vector<size_t> positions_;
  /// By position.
  std::vector<bool> isTaken_;
  std::vector<bool> isFixed_;
  std::vector<Idiom> idioms_;
};

}  // namespace

std::vector<Idiom> findIdioms(const Module& module, const UseIndex& uses,
                              std::span<const Node* const> nodes) {
  return IdiomFinder(module, uses, nodes).run();
}

}  // namespace irscope
