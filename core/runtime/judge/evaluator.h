#pragma once

#include <mutex>

#include "core/runtime/judge/quantisers.h"
#include "core/runtime/judge/slice.h"
#include "core/runtime/reference/interpreter.h"

namespace irscope {

using Estimates = std::unordered_map<Value, Estimate>;

/// An operand of an op's plain form.
using OperandKey = std::pair<NodeId, size_t>;

struct EvaluationOptions {
  Reading reading = Reading::AsWritten;
  /// Without, only the values are computed.
  bool bounds = true;
  /// For saved tensors: the coarsest type that their device computed in. The bounds allow for it.
  DType device = DType::Unknown;
  /// Exact values to use in place of weights.
  std::map<OperandKey, Tensor> weights;
  /// Of the quantisers after a layer.
  Clipping clipping = Clipping::Optional;
};

struct Evaluation {
  Estimate result;
  /// The first op whose result was too large for its type.
  const Node* overflow = nullptr;
  /// The first op that only ONNX Runtime could evaluate.
  const Node* delegated = nullptr;
};

/// Computes slices of one model in f64, with bounds. Any thread may use it.
class Evaluator {
 public:
  /// The module must have its types.
  Evaluator(const ModulePtr& module, const Schedule& schedule, const Progress& progress);

  const Module& module() const { return *module_; }
  /// In order, with fused groups expanded.
  std::vector<const Node*> opsOf(const Slice& slice) const;
  /// Whether it is so long that bounds for the worst case would allow anything. Its bound is then
  /// sampled: each op is disturbed by its own rounding, to see how far that moves the result.
  bool isLong(const Slice& slice) const;

  /// `given` has the slice's inputs. Throws an `Error` if an op refuses its operands.
  Evaluation evaluate(const Slice& slice, const Estimates& given,
                      const EvaluationOptions& options) const;
  /// What each op reads, as far as that follows from `given` and the constants.
  std::vector<std::vector<Estimate>> operandsOf(const Slice& slice, const Estimates& given,
                                                const EvaluationOptions& options) const;

  /// Runs an op on the reference engine. `listener` hears of each run of one of its blocks.
  std::vector<Datum> run(const Node& op, std::span<const Estimate> operands,
                         const Bodies::Listener& listener = {}) const;
  /// Whether `run` had to hand the op to ONNX Runtime.
  bool wasDelegated(const Node& op) const;

 private:
  ModulePtr module_;
  const Schedule& schedule_;
  /// It cancels with the caller, and reports nothing from other threads.
  Progress quiet_;
  mutable std::mutex mutex_;
  mutable std::unique_ptr<Interpreter> interpreter_;
};

}  // namespace irscope
