#pragma once

#include <unordered_map>
#include <unordered_set>

#include "core/compiler/ir/schedule.h"
#include "core/runtime/engine.h"
#include "core/runtime/tensors/form.h"

namespace irscope {

/// A model's ops as layers: without the casts and quantisers that a converter puts between them.
class Layers {
 public:
  explicit Layers(const Module& module);

  const Module& module() const { return module_; }
  /// Fused groups are expanded.
  const Schedule& schedule() const { return schedule_; }
  /// No value if there is no such tensor.
  Value find(const std::string& name) const;

  /// The result of a layer, an input or a constant that `value` is another form of.
  Value origin(Value value) const;
  /// Whether it follows from constants alone.
  bool isConstant(Value value) const;
  /// The origins of a layer's operands, apart from the constants.
  std::vector<Value> activationsOf(const Node& op) const;
  /// The ops that read `value` itself.
  const std::vector<const Node*>& readers(Value value) const;
  /// The layers that read it in any form. Null stands for the model's outputs.
  std::vector<const Node*> users(Value value) const;
  bool isOutput(Value value) const;
  /// What the ops that read an integer tensor take it to mean.
  std::optional<Quantisation> quantisationOf(Value value) const;

 private:
  std::optional<Quantisation> quantisationAsRead(Value value) const;

  const Module& module_;
  Schedule schedule_;
  std::unordered_map<std::string, Value> values_;
  std::unordered_map<Value, Value> origins_;
  std::unordered_set<Value> derivedConstants_;
  std::unordered_map<Value, std::vector<const Node*>> readers_;
};

/// Whether the op only changes how its operand is stored.
bool onlyConverts(const Node& op);

/// Whether it only arranges the elements of its first operand, or pads or repeats them.
bool onlyMoves(const Node& op);

/// As the op sees it: dequantised, widened and transposed. Empty if it is no constant.
Tensor constantOperandOf(const Module& module, const Node& op, size_t operand);
/// The largest of `weightsOf`. A matrix has a column for each result.
Tensor mainWeightsOf(const Module& module, const Node& op);

/// "Conv" also for QLinearConv and FusedConv.
std::string layerKind(const Node& op);

/// The constant operands of an op, or of the ops of a group. Quantised ones come as floats.
std::vector<NamedTensor> weightsOf(const Module& module, const Node& node);

}  // namespace irscope
