#pragma once

#include <span>

#include "core/compiler/timeline/timeline.h"

namespace irscope {

/// The stages of a log, nested as its pipelines and inner compilations were.
class PassTree {
 public:
  /// A stage, or a branch: the stages [first, end).
  struct Row {
    size_t first = 0;
    size_t end = 0;
    int depth = 0;
    /// Of a branch: what its passes ran on.
    std::string title;
    bool isOpen = false;
    /// Of a stage: the branch that holds it already names its function.
    bool isNamedAbove = false;

    bool isBranch() const { return !title.empty(); }
  };

  PassTree() = default;
  explicit PassTree(const std::vector<StageHeader>& headers);

  /// Those that no closed branch hides.
  std::vector<Row> rows() const;
  void toggle(const Row& branch);
  /// Opens the branches around a stage, and tells whether any was closed.
  bool reveal(size_t stage);

 private:
  void add(std::span<const StageHeader> headers, const Row& around, size_t level);

  /// A branch comes ahead of what it holds.
  std::vector<Row> all_;
};

}  // namespace irscope
