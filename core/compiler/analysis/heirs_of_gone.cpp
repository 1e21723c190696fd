#include "core/compiler/analysis/heirs_of_gone.h"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "core/compiler/analysis/heirs_ops.h"
#include "core/compiler/syntax/scanning.h"
#include "core/compiler/syntax/structure.h"

namespace irscope::succession {
namespace {

/// With more unmatched ops around it, those that took their place cannot be told apart.
constexpr size_t kMostStrangers = 12;

class Replacements {
 public:
  explicit Replacements(Pairing& pairing)
      : from_(pairing.from()), to_(pairing.to()), isForward_(pairing.isForward()) {}

  std::pair<NodeList, KnownBy> follow(std::string_view function, const NodeList& gone,
                                      const NodeList& related, bool isAll) {
    if (isAll && isKernel(to_, function) && !isKernel(from_, function)) {
      NodeList calls;
      for (const Node* op : to_.ops)
        if (op->callee == function) calls.push_back(op);
      return {calls, KnownBy::Structure};
    }
    NodeList fresh;
    std::ranges::copy_if(related, std::back_inserter(fresh),
                         [&](const Node* op) { return to_.isFree(*op); });
    NodeList near = inPlaceOf(gone);
    if (!fresh.empty()) {
      std::erase_if(near, [&](const Node* op) { return std::ranges::count(fresh, op) == 0; });
      return {near.empty() ? fresh : near, KnownBy::Location};
    }
    // A new op has the place of the one that it was made for.
    if (!isForward_ && isAll && !related.empty()) return {};
    if (isForward_ && !dumps::contains(function, "_dispatch_") &&
        std::ranges::none_of(near,
                             [&](const Node* heir) { return mayCompute(*heir, *gone.front()); }))
      near.clear();
    if (near.empty() && isAll && isForward_) near = absorbersOf(gone);
    if (near.empty() && isAll) near = acrossCalls(function, gone);
    return {related.empty() || isAll ? near : NodeList(), KnownBy::Structure};
  }

 private:
  static bool isKernel(const Generation& generation, std::string_view name) {
    const Node* function = generation.module.function(name);
    return function && function->op == dumps::kPrimFunc;
  }

  /// False if the body of a `linalg.generic` lacks the arithmetic of `op`.
  bool mayCompute(const Node& heir, const Node& op) const {
    const auto stepsOf = [](const Module& module, const Node& generic) {
      std::multiset<std::string_view> steps;
      for (const Node* step : module.descendants(generic))
        if (step->isOp()) steps.insert(step->op);
      return steps;
    };
    if (heir.op != "linalg.generic") return !heir.op.starts_with("tensor.") || op.regions.empty();
    if (op.op == heir.op)
      return std::ranges::includes(stepsOf(to_.module, heir), stepsOf(from_.module, op));
    return !dumps::isAnyOf(op.kind, {"Add", "Sub", "Mul", "Div"}) ||
           std::ranges::count(to_.module.descendants(heir), op.kind, &Node::kind) > 0;
  }

  NodeList partnersOf(const NodeList& nodes) const {
    NodeList partners;
    for (const Node* node : nodes) partners.push_back(from_.partnerOf(*node, to_));
    return partners;
  }

  /// The new ops between what fed `gone` and what used it.
  NodeList inPlaceOf(const NodeList& gone) {
    const auto [strangersBelow, users] = from_.flood(gone, true);
    const auto [strangersAbove, producers] = from_.flood(gone, false);
    if (strangersBelow.size() + strangersAbove.size() > kMostStrangers) return {};
    const NodeList feeding = to_.flood(partnersOf(users), false).first;
    const NodeList fed = to_.flood(partnersOf(producers), true).first;
    const std::unordered_set<const Node*> isFed(fed.begin(), fed.end());
    NodeList between;
    std::ranges::copy_if(feeding, std::back_inserter(between),
                         [&](const Node* op) { return isFed.contains(op); });
    if (between.empty() && (users.empty() || producers.empty()))
      between = users.empty() ? fed : feeding;
    // Within a kernel it matters little whose op is whose.
    const bool isShared = !(strangersBelow.empty() && strangersAbove.empty()) &&
                          !dumps::contains(from_.functionOf(*gone.front()), "_dispatch_");
    return isShared && isForward_ ? ownAmong(between, *gone.front()) : between;
  }

  /// Of the ops that took the place of `op` and of its neighbours, those that can be told to be
  /// its.
  static NodeList ownAmong(const NodeList& heirs, const Node& op) {
    NodeList own;
    std::ranges::copy_if(heirs, std::back_inserter(own), [&](const Node* heir) {
      return !op.kind.empty() && heir->kind == op.kind;
    });
    if (own.size() > 1)
      std::erase_if(own, [&](const Node* heir) { return shapeOf(*heir) != shapeOf(op); });
    if (own.size() == 1) return own;
    return heirs.size() == 1 ? heirs : NodeList();
  }

  /// A neighbour that now computes more has had it fused in.
  NodeList absorbersOf(const NodeList& gone) {
    for (const bool isDownstream : {true, false}) {
      NodeList changed;
      for (const Node* neighbour : from_.flood(gone, isDownstream).second)
        if (const Node* now = from_.partnerOf(*neighbour, to_);
            now->isOp() && !now->regions.empty() && mayCompute(*now, *gone.front()) &&
            now->body().nodes.size() >
                (neighbour->regions.empty() ? 0 : neighbour->body().nodes.size()))
          changed.push_back(now);
      if (!changed.empty()) return changed;
    }
    return {};
  }

  /// TVM turns a function into a kernel of the same name, and later keeps only the kernels.
  NodeList acrossCalls(std::string_view function, const NodeList& gone) const {
    NodeList found;
    for (const Node* op : to_.ops) {
      const std::string_view its = to_.functionOf(*op);
      if (its == function) return {};
      if (op->callee == function || std::ranges::count(gone, its, &Node::callee) > 0)
        found.push_back(op);
    }
    return found;
  }

  Generation& from_;
  Generation& to_;
  bool isForward_;
};

}  // namespace

std::pair<NodeList, KnownBy> heirsOfGone(Pairing& pairing, std::string_view function,
                                         const NodeList& gone, const NodeList& related,
                                         bool isAll) {
  return Replacements(pairing).follow(function, gone, related, isAll);
}

}  // namespace irscope::succession
