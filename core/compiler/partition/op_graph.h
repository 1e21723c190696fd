#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/compiler/partition/intake.h"

namespace irscope {

/// The ops of one region and the data that flows between them, looking through groups, tuples and
/// aliases. An op with regions is one op, which also reads what its regions capture.
class OpGraph {
 public:
  struct Input {
    Value value;
    /// Empty for an argument, a constant, or a value from outside.
    std::optional<size_t> producer;
    bool isWeight = false;
  };
  struct Op {
    const Node* node = nullptr;
    /// The node's, so that a walk over a large graph need not wait for it.
    NodeId id = NodeId::None;
    std::vector<Input> inputs;
    /// Later ops, each once.
    std::vector<size_t> users;
    /// The nodes that go wherever it goes.
    std::vector<NodeId> companions;
  };

  /// With an `intake`, only the nodes that it keeps are ops. It must outlive the graph.
  OpGraph(const Module& module, const Region& region, const Intake* intake = nullptr);
  /// Of the entry function; empty if there is none.
  static OpGraph ofEntry(const Module& module, const Intake* intake = nullptr);

  const Module& module() const { return module_; }
  const Intake* intake() const { return intake_; }
  /// Each after its producers.
  std::span<const Op> ops() const { return ops_; }
  size_t size() const { return ops_.size(); }
  const Node& node(size_t index) const { return *ops_[index].node; }
  NodeId id(size_t index) const { return ops_[index].id; }
  /// An op's node and its companions.
  std::vector<NodeId> members(size_t index) const;
  /// What the region's terminators read.
  const std::vector<Input>& outputs() const { return outputs_; }

 private:
  const Module& module_;
  const Intake* intake_;
  std::vector<Op> ops_;
  std::vector<Input> outputs_;
};

}  // namespace irscope
