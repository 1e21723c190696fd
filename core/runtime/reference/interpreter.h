#pragma once

#include <span>
#include <unordered_map>

#include "core/compiler/ir/schedule.h"
#include "core/runtime/ort/delegate.h"
#include "core/runtime/reference/bodies.h"

namespace irscope {

/// Runs a schedule one op at a time, each by its plain definition or else on ONNX Runtime. As it
/// stands it is the `reference` engine; `compiled` leaves to it what no plan covers.
class Interpreter : public Engine {
 public:
  /// With `block`, it runs that and not the entry function: see `BlockEngine`.
  Interpreter(ModulePtr module, FusedGroups groups, int threads, const Block* block = nullptr);

  void start(const NamedTensors& inputs, Observer observer) override;
  bool advance(const Progress& progress) override;
  std::vector<NamedTensor> outputs() const override;
  std::vector<const Node*> delegated() const override { return delegate_->nodes(); }
  double compileMilliseconds() const override;

  const Module& module() const { return *module_; }
  const ModulePtr& sharedModule() const { return module_; }
  Bodies& bodies() { return bodies_; }
  /// So that the bodies of one model use one worker, and report what they hand to it.
  void shareDelegateOf(const Interpreter& outer) { delegate_ = outer.delegate_; }
  /// See `EngineOptions::weights`. Null if the module holds them all.
  void own(std::shared_ptr<Weights> weights) { weights_ = std::move(weights); }
  Weights* ownWeights() const { return weights_.get(); }
  const Schedule& schedule() const { return schedule_; }
  const Observer& observer() const { return observer_; }
  size_t nextStep() const { return nextStep_; }

  /// Empty for an operand that was left out.
  Datum valueOf(Value value) const;
  void define(Value value, Datum datum) { values_[value] = std::move(datum); }
  /// Takes the steps before `end` as done, and lets go of what only they needed.
  void skipTo(size_t end);
  bool isWatched(Value value) const;

  /// `inputs` is as `valuesReadBy` lists them. Gives one datum for each of the node's results.
  std::vector<Datum> apply(const Node& op, std::span<const Datum> inputs, const Progress& progress);
  /// "reference" or "ort".
  std::string_view implementationOf(const Node& op) const;

 private:
  void runOp(const Node& op, const Progress& progress);
  std::optional<std::vector<Datum>> applyNatively(const Node& op, std::span<const Datum> inputs,
                                                  const Progress& progress);

  ModulePtr module_;
  Schedule schedule_;
  std::shared_ptr<Delegate> delegate_;
  std::shared_ptr<Weights> weights_;
  bool isBody_;
  Bodies bodies_;
  Observer observer_;
  std::unordered_map<Value, Datum> values_;
  size_t nextStep_ = 0;
};

}  // namespace irscope
