#pragma once

#include <set>

#include "core/compiler/passes/framework/pass.h"

namespace irscope {

/// One attempt of a pattern on one node. A pattern checks first; then it either returns false, or
/// ends in `decline`, `replace` or `rewrite`.
class Match {
 public:
  using Declines = std::set<std::pair<std::string_view, NodeId>>;

  Match(Rewriter& rewriter, std::string_view rule, const Node& root, Declines& declines)
      : rewriter_(rewriter), rule_(rule), root_(root), declines_(declines) {}

  Rewriter& rewriter() const { return rewriter_; }
  const Node& root() const { return root_; }

  /// The op of that kind which defines `value`; else null.
  const Node* producer(Value value, std::string_view kind) const;
  /// The elements of a constant integer tensor.
  std::optional<std::vector<int64_t>> ints(Value value) const;
  /// Null where the rank is unknown.
  const Dims* dims(Value value) const;

  /// Whether a size is at least 1 wherever the model runs.
  bool isNeverEmpty(Dim size) const;

  /// Inside an edit, these add a typed node ahead of the root. `suffix` is added to the root's
  /// name.
  Value op(std::string_view kind, std::string_view suffix, std::vector<Value> operands,
           Attributes attributes = {}) const;
  Value constant(std::string_view suffix, Tensor data) const;

  /// Records why the pattern nearly matched. Gives false.
  bool decline(std::string reason) const;
  /// Replaces the root's result by what `build` gives, and erases what is then unused. `others` are
  /// the matched nodes besides the root. Gives true.
  bool replace(std::vector<NodeId> others, const std::function<Value()>& build) const;
  /// The same for any edit.
  bool rewrite(std::vector<NodeId> others, const std::function<void()>& edit) const;

 private:
  Rewriter& rewriter_;
  std::string_view rule_;
  const Node& root_;
  Declines& declines_;
};

struct Pattern {
  std::string_view name;
  /// The kind of op that it starts from; empty for any.
  std::string_view root;
  std::function<bool(const Match&)> apply;
};

/// The same pattern, for just the ops that the running pass has made.
Pattern ofNewOps(Pattern pattern);

/// Applies patterns, in order, until none matches.
void applyPatterns(Rewriter& rewriter, const std::vector<Pattern>& patterns,
                   const Progress& progress);
/// A pass that does just that.
Pass patternPass(std::string name, std::string summary, std::vector<Pattern> patterns);

}  // namespace irscope
