#pragma once

#include <unordered_set>

#include "core/compiler/ir/schedule.h"
#include "core/runtime/engine.h"

namespace irscope {

/// Some steps of a schedule, and the one value that they are there to compute.
struct Slice {
  /// Indices, in order.
  std::vector<size_t> steps;
  /// What they read from outside, apart from constants.
  std::vector<Value> inputs;
  Value output;
};

/// Cuts pieces out of one stage of a model. Both arguments must outlive it.
class Slicer {
 public:
  Slicer(const Module& module, const Schedule& schedule);

  /// All that `output` depends on, as far up as the values that `isGiven`.
  Slice upstreamOf(Value output, const std::function<bool(Value)>& isGiven) const;

  /// The slice as a model of its own, whose inputs have the types of `tensors`, by name. With a
  /// `dtype`, its output is cast to that.
  ModulePtr extract(const Slice& slice, const NamedTensors& tensors,
                    DType dtype = DType::Unknown) const;

 private:
  const Module& module_;
  const Schedule& schedule_;
  std::unordered_map<Value, size_t> stepOf_;
};

/// A part of a model as a model of its own.
struct Extract {
  ModulePtr module;
  /// The node that each is a copy of.
  std::unordered_map<NodeId, NodeId> originals;
  /// The places among a block's results that its outputs have.
  std::set<size_t> yields;
};

/// A block of control flow, with an input for each of `tensors` that takes any sizes. `inputNames`
/// says which of those the block reads. Ops that depend on anything else, such as a sequence, are
/// left out; if that is all of them, the module is null. It yields `only` those places, if given.
Extract extractBody(const Module& module, const Block& block,
                    const std::unordered_map<Value, std::string>& inputNames,
                    const NamedTensors& tensors, const std::optional<std::set<size_t>>& only);

}  // namespace irscope
