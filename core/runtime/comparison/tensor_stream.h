#pragma once

#include <unordered_map>

#include "core/compiler/ir/schedule.h"
#include "core/runtime/comparison/comparison.h"
#include "core/runtime/comparison/tolerance.h"

namespace irscope {

/// The tensors of one run, on demand. It advances only as far as the one that is asked for, and
/// holds those that it met on the way, so that few are in memory at once.
class TensorStream {
 public:
  TensorStream(const RunSpec& run, int threads, const Progress& progress);
  TensorStream(const TensorStream&) = delete;
  TensorStream& operator=(const TensorStream&) = delete;

  const Engine& engine() const { return *engine_; }
  const Module& module() const { return *module_; }
  /// With the same nodes.
  const ModulePtr& typedModule() const { return typed_; }
  /// In the steps that the engine takes.
  const Schedule& schedule() const { return schedule_; }

  /// The tensors that can be looked at, in order.
  const std::vector<std::string>& names() const { return names_; }
  bool has(const std::string& name) const { return values_.contains(name); }
  Value valueOf(const std::string& name) const { return values_.at(name); }
  const Node& producerOf(const std::string& name) const { return module_->producer(valueOf(name)); }
  Precision precision(const std::string& name) const;

  void start(const NamedTensors& inputs, std::set<std::string> wanted);
  /// Empty if the run ends without it. A sequence comes only if it is an output, and `flattened`.
  Tensor take(const std::string& name, const Progress& progress);
  /// Runs on to the end.
  void finish(const Progress& progress);

 private:
  void offer(const std::string& name, Value value);
  void advance(const Progress& progress);
  void receive(const std::string& name, const Tensor& tensor);

  RunSpec run_;
  int threads_;
  ModulePtr module_;
  ModulePtr typed_;
  Schedule schedule_;
  std::unique_ptr<Engine> engine_;
  std::unordered_map<std::string, Precision> precisions_;
  std::vector<std::string> names_;
  std::unordered_map<std::string, Value> values_;
  std::set<std::string> awaited_;
  NamedTensors arrived_;
  bool running_ = false;
  bool hasRun_ = false;
};

}  // namespace irscope
