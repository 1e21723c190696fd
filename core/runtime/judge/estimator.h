#pragma once

#include "core/runtime/judge/evaluator.h"
#include "core/runtime/judge/rounding.h"

namespace irscope {

/// The unit roundoff of the coarsest type below f32 in an op's bodies; 0 if they have none. A body
/// is always evaluated as it is written.
double roundoffOfBodies(const Module& module, const Node& op);

/// Gives the results of single ops, with their bounds, for one pass of an `Evaluator`.
class Estimator {
 public:
  Estimator(const Evaluator& evaluator, const EvaluationOptions& options)
      : evaluator_(evaluator), options_(options) {}

  /// `operands` is as `valuesReadBy` lists them. `mayActivate` says that a quantiser's range may
  /// stand in for an activation here.
  std::vector<Estimate> apply(const Node& op, std::span<const Estimate> operands, bool mayActivate);

  /// As meant, a constant stands for any number that its type would have stored so.
  Estimate vague(Estimate estimate) const;

  /// What the ops so far have met with. It has no result.
  const Evaluation& record() const { return record_; }

 private:
  std::vector<Estimate> applyNatively(const Node& op, std::span<const Estimate> operands,
                                      bool mayActivate);
  std::vector<Estimate> applyExpanded(const Node& op, std::vector<Estimate> operands);
  std::vector<Estimate> applyPlain(const Node& op, std::vector<Estimate> operands, DType dtype);
  std::vector<Estimate> applyBySampling(const Node& op, std::span<const Estimate> operands,
                                        bool isDefined);
  Estimate convert(const Node& op, Estimate operand, DType dtype);
  void round(Estimate& result);
  Roundoff roundoffOf(const Estimate& result) const;
  Tensor roundingOnDevice(const Node& op, const Estimate& result) const;

  const Evaluator& evaluator_;
  const EvaluationOptions& options_;
  Evaluation record_;
  bool overflows_ = false;
};

}  // namespace irscope
