#pragma once

#include <functional>

#include "core/compiler/codegen/lower_loops.h"
#include "core/compiler/ir/module.h"

namespace irscope {

/// Fills a kernel's node with loops. A statement is a node that carries its own text.
class Statements {
 public:
  Statements(ModuleBuilder& nodes, Node& kernel, std::function<Value(BufferId)> valueOf)
      : nodes_(nodes), kernel_(kernel), valueOf_(std::move(valueOf)), open_{&kernel} {}

  /// With a `result`, the text is what follows "result = ".
  Node& add(std::string_view op, const std::string& text, std::vector<Value> operands = {},
            const std::string& result = {});
  /// Later statements go inside it, until it is closed.
  Node& open(std::string_view op, const std::string& text, const std::string& result = {});
  void close(size_t count = 1) { open_.resize(open_.size() - count); }

  /// The buffer as an operand; none for the kernel's own results.
  std::vector<Value> reading(BufferId id) const;
  /// "%x[i, j]".
  std::string element(BufferId id, std::string_view index) const;

  /// Each statement with the node that holds it.
  const std::vector<std::pair<NodeId, NodeId>>& parents() const { return parents_; }

 private:
  ModuleBuilder& nodes_;
  Node& kernel_;
  std::function<Value(BufferId)> valueOf_;
  std::vector<Node*> open_;
  std::vector<std::pair<NodeId, NodeId>> parents_;
};

/// "4*i + j - 1", from each variable with its factor.
std::string affineText(const std::vector<std::pair<int64_t, std::string>>& terms, int64_t offset);

/// Writes a nest as its machine code runs it. Gives the node that holds it.
NodeId writeNest(Statements& statements, const BoundNest& bound);

/// Writes what a kernel of oneDNN or a gather computes; nothing for other kernels.
void writeLibraryLoops(Statements& statements, const KernelPlan& plan, const Kernel& kernel);

}  // namespace irscope
