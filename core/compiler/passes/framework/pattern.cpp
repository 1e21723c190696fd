#include "core/compiler/passes/framework/pattern.h"

#include <algorithm>
#include <deque>

#include "core/compiler/analysis/validity.h"
#include "core/compiler/ops/op_def.h"
#include "core/support/error.h"

namespace irscope {
namespace {

/// Patterns rely on what the type rules check, so they leave alone a node that failed those.
bool isInvalid(const Rewriter& rewriter, const Node& node) {
  const bool wasChecked = rewriter.info().inferred && rewriter.info().invalidNodes.empty() &&
                          &node == rewriter.base()->find(node.id);
  return !wasChecked && !resultTypesIfValid(rewriter, node);
}

bool applyFirst(Rewriter& rewriter, const std::vector<Pattern>& patterns, const Node& node,
                Match::Declines& declines) {
  const auto suits = [&](const Pattern& p) { return p.root.empty() || node.is(p.root); };
  if (std::ranges::none_of(patterns, suits) || isInvalid(rewriter, node)) return false;
  return std::ranges::any_of(patterns, [&](const Pattern& pattern) {
    return suits(pattern) && pattern.apply(Match(rewriter, pattern.name, node, declines));
  });
}

}  // namespace

void applyPatterns(Rewriter& rewriter, const std::vector<Pattern>& patterns,
                   const Progress& progress) {
  std::deque<NodeId> pending;
  std::vector<bool> isPending;
  const auto enqueue = [&](NodeId id) {
    isPending.resize(rewriter.idLimit());
    if (!isPending[indexOf(id)]) pending.push_back(id);
    isPending[indexOf(id)] = true;
  };
  for (const Node* node : rewriter.base()->descendants(*rewriter.base()->entry()))
    enqueue(node->id);
  for (size_t index = rewriter.base()->idLimit(); index < rewriter.idLimit(); ++index)
    enqueue(static_cast<NodeId>(index));

  const size_t rewriteLimit = 100 * rewriter.idLimit();
  Match::Declines declines;
  for (; !pending.empty(); pending.pop_front()) {
    progress.throwIfCancelled();
    isPending[indexOf(pending.front())] = false;
    const Node* node = rewriter.find(pending.front());
    if (!node || !node->isOp() || node->results.empty() || !node->callee.empty()) continue;
    if (!applyFirst(rewriter, patterns, *node, declines)) continue;

    const Rewrite& last = rewriter.history().rewrites.back();
    if (rewriter.history().rewrites.size() > rewriteLimit)
      fail("the rule ", last.rule, " never settles");
    for (const auto* touched : {&last.created, &last.updated})
      for (const NodeId id : *touched) enqueue(id);
  }
}

const Node* Match::producer(Value value, std::string_view kind) const {
  const Node* node = rewriter_.find(value.node);
  return node && node->is(kind) && !isInvalid(rewriter_, *node) ? node : nullptr;
}

std::optional<std::vector<int64_t>> Match::ints(Value value) const {
  const Tensor* data = rewriter_.constant(value);
  return data && isInteger(data->dtype()) ? std::optional(data->toInts()) : std::nullopt;
}

const Dims* Match::dims(Value value) const { return rewriter_.dims(value); }

bool Match::isNeverEmpty(Dim size) const {
  return lessOrEqual(1, size.within(rewriter_.info().symbolRanges)) == Answer::Yes;
}

Value Match::op(std::string_view kind, std::string_view suffix, std::vector<Value> operands,
                Attributes attributes) const {
  Node node = makeOp(kind, cat(root_.name, suffix), std::move(operands), std::move(attributes));
  // A `?` gets its origin only from inference of the whole graph, after the pass.
  const auto types = rewriter_.info().inferred ? resultTypesIfValid(rewriter_, node) : std::nullopt;
  if (types && !types->front().hasUnknown()) node.results[0].type = types->front();
  return {rewriter_.insert(root_.id, std::move(node)), 0};
}

Value Match::constant(std::string_view suffix, Tensor data) const {
  return rewriter_.insertConstant(root_.id, std::move(data), cat(root_.name, suffix));
}

bool Match::decline(std::string reason) const {
  if (declines_.emplace(rule_, root_.id).second)
    rewriter_.decline(rule_, root_.id, std::move(reason));
  return false;
}

bool Match::replace(std::vector<NodeId> others, const std::function<Value()>& build) const {
  return rewrite(std::move(others), [&] { rewriter_.replace(root_.result(), build()); });
}

bool Match::rewrite(std::vector<NodeId> others, const std::function<void()>& edit) const {
  others.push_back(root_.id);
  rewriter_.transact(rule_, std::move(others), [&] {
    edit();
    rewriter_.eraseIfUnused(root_.id);
    for (const Value operand : root_.operands) rewriter_.eraseIfUnused(operand.node);
  });
  return true;
}

Pattern ofNewOps(Pattern pattern) {
  pattern.apply = [apply = std::move(pattern.apply)](const Match& match) {
    return !match.rewriter().base()->find(match.root().id) && apply(match);
  };
  return pattern;
}

Pass patternPass(std::string name, std::string summary, std::vector<Pattern> patterns) {
  return {std::move(name), std::move(summary),
          [patterns = std::move(patterns)](Rewriter& rewriter, const Progress& progress) {
            applyPatterns(rewriter, patterns, progress);
          }};
}

}  // namespace irscope
