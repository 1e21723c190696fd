#include "core/compiler/analysis/inferred_history.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "core/compiler/ir/weights.h"

namespace irscope {
namespace {

/// One of the two stages, cut at the tensors that both have.
struct CutStage {
  const Module& module;
  std::unordered_set<Value> anchors;
  std::unordered_set<NodeId> claimed;

  /// The nodes that compute `value` from other anchors, and that no earlier call has given.
  std::vector<NodeId> claimUpFrom(Value value) {
    std::vector<NodeId> nodes;
    for (std::vector<NodeId> open{value.node}; !open.empty();) {
      const Node& node = module.node(open.back());
      open.pop_back();
      if (node.role == Role::Argument || !claimed.insert(node.id).second) continue;
      nodes.push_back(node.id);
      for (const Value operand : node.operands)
        if (operand && !anchors.contains(operand)) open.push_back(operand.node);
    }
    return nodes;
  }
};

const std::string& meaningOf(const Module& module, const std::string& name) {
  const auto twin = module.info().twins.find(name);
  return twin == module.info().twins.end() ? name : twin->second.original;
}

class HistoryFinder {
 public:
  HistoryFinder(const Module& before, const Module& after, const std::string& rule)
      : before_{before}, after_{after}, rule_(rule) {}

  History run() && {
    for (const Node* function : after_.module.functions())
      if (const Node* earlier = before_.module.find(function->id)) findAnchors(*earlier, *function);
    for (const auto& [earlier, later] : anchors_) explain(earlier, later);
    Rewrite rest{.rule = rule_};
    for (const Node* node : before_.module.allNodes())
      if (node->isOp() && !before_.claimed.contains(node->id) && !after_.module.find(node->id))
        rest.erased.push_back(node->id);
    for (const Node* node : after_.module.allNodes())
      if (node->isOp() && !after_.claimed.contains(node->id) && !before_.module.find(node->id))
        rest.created.push_back(node->id);
    if (!rest.erased.empty() || !rest.created.empty()) history_.rewrites.push_back(std::move(rest));
    return std::move(history_);
  }

 private:
  void findAnchors(const Node& earlier, const Node& function) {
    std::unordered_map<std::string, Value> byName;
    for (const Node* node : before_.module.descendants(earlier))
      for (uint32_t i = 0; i < node->results.size(); ++i)
        if (!node->results[i].name.empty())
          byName.emplace(meaningOf(before_.module, node->results[i].name), node->result(i));
    for (const Node* node : after_.module.descendants(function)) {
      for (uint32_t i = 0; i < node->results.size(); ++i) {
        const auto found = byName.find(meaningOf(after_.module, node->results[i].name));
        if (found == byName.end()) continue;
        // A weight that changed under its name is part of its reader's rewrite.
        if (holdsData(*node) && holdsData(before_.module.producer(found->second)) &&
            found->second.node != node->id)
          continue;
        anchors_.emplace_back(found->second, node->result(i));
        before_.anchors.insert(found->second);
        after_.anchors.insert(node->result(i));
      }
    }
  }

  bool readsAlike(Value earlier, Value later) const {
    if (earlier == later) return true;
    return earlier && later && after_.anchors.contains(later) &&
           meaningOf(before_.module, before_.module.name(earlier)) ==
               meaningOf(after_.module, after_.module.name(later));
  }

  bool isUpdated(const Node& earlier, const Node& later) const {
    const auto alike = [&](Value a, Value b) { return readsAlike(a, b); };
    return earlier.attributes != later.attributes ||
           !std::ranges::equal(earlier.operands, later.operands, alike) ||
           !std::ranges::equal(earlier.results, later.results, {}, &Result::name, &Result::name);
  }

  void explain(Value earlier, Value later) {
    Rewrite rewrite{.rule = rule_};
    for (const NodeId id : before_.claimUpFrom(earlier)) {
      if (!before_.module.node(id).isOp()) continue;
      rewrite.matched.push_back(id);
      if (!after_.module.find(id)) rewrite.erased.push_back(id);
    }
    for (const NodeId id : after_.claimUpFrom(later)) {
      const Node* kept = before_.module.find(id);
      if (kept == nullptr) rewrite.created.push_back(id);
      if (kept && kept->isOp() && isUpdated(*kept, after_.module.node(id)))
        rewrite.updated.push_back(id);
    }
    if (rewrite.created.empty() && rewrite.erased.empty() && rewrite.updated.empty()) return;
    // An op that only converts a twin back comes from the layer whose result that is.
    if (rewrite.matched.empty()) rewrite.matched.push_back(earlier.node);
    if (!rewrite.erased.empty()) noteReplacements(rewrite, earlier, later);
    history_.rewrites.push_back(std::move(rewrite));
  }

  void noteReplacements(Rewrite& rewrite, Value earlier, Value later) const {
    const Node& was = before_.module.producer(earlier);
    const Node& is = after_.module.producer(later);
    const bool isOnlyRewired = was.id == is.id && was.attributes == is.attributes &&
                               was.operands.size() == is.operands.size();
    if (!isOnlyRewired) {
      rewrite.replaced.emplace_back(earlier, later);
      return;
    }
    for (size_t i = 0; i < was.operands.size(); ++i)
      if (was.operands[i] && is.operands[i] && !after_.module.find(was.operands[i].node))
        rewrite.replaced.emplace_back(was.operands[i], is.operands[i]);
  }

  CutStage before_;
  CutStage after_;
  const std::string& rule_;
  /// In the later stage's order.
  std::vector<std::pair<Value, Value>> anchors_;
  History history_;
};

}  // namespace

History inferHistory(const Module& before, const Module& after, const std::string& rule) {
  return HistoryFinder(before, after, rule).run();
}

}  // namespace irscope
