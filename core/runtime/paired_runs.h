#pragma once

#include <unordered_map>

#include "core/compiler/codegen/schedule.h"
#include "core/runtime/comparison.h"
#include "core/runtime/inputs.h"
#include "core/runtime/tolerance.h"

namespace irscope {

/// The tensors of one run, on demand. It advances only as far as the one that is asked for, and
/// holds those that it met on the way, so that few are in memory at once.
class TensorStream {
 public:
  TensorStream(const RunSpec& run, int threads, const Progress& progress);
  explicit TensorStream(NamedTensors saved);
  TensorStream(const TensorStream&) = delete;
  TensorStream& operator=(const TensorStream&) = delete;

  /// Null for saved tensors, which have no module or producers either.
  const Engine* engine() const { return engine_.get(); }
  const Module& module() const { return *module_; }
  const Schedule& schedule() const { return schedule_; }

  /// The tensors that can be looked at, in order.
  const std::vector<std::string>& names() const { return names_; }
  bool has(const std::string& name) const { return producers_.contains(name); }
  const Node& producerOf(const std::string& name) const { return *producers_.at(name); }
  Accuracy accuracy(const std::string& name) const;

  void start(const NamedTensors& inputs, std::set<std::string> wanted);
  /// Empty if the run ends without it, as for a sequence.
  Tensor take(const std::string& name, const Progress& progress);

 private:
  void offer(const std::string& name, const Node* producer);
  void receive(const std::string& name, const Tensor& tensor);

  ModulePtr module_;
  Schedule schedule_;
  std::unique_ptr<Engine> engine_;
  std::unordered_map<std::string, Accuracy> accuracies_;
  std::vector<std::string> names_;
  std::unordered_map<std::string, const Node*> producers_;
  std::set<std::string> awaited_;
  NamedTensors arrived_;
  bool running_ = false;
};

/// Both runs of a comparison, on the same inputs. Tensors go by their names in A.
class PairedRuns {
 public:
  PairedRuns(const ComparisonRequest& request, const Progress& progress);

  const TensorStream& a() const { return a_; }
  const TensorStream& b() const { return b_; }
  const ModelInputs& inputs() const { return inputs_; }
  bool isPaired(const std::string& name) const { return partners_.contains(name); }
  const std::string& partnerOf(const std::string& name) const { return partners_.at(name); }

  void start(const std::vector<std::string>& wanted);
  TensorPair take(const std::string& name);

 private:
  void pairRenamedOutputs();
  NamedTensors inputsOfB() const;

  const Progress& progress_;
  TensorStream a_;
  TensorStream b_;
  ModelInputs inputs_;
  std::map<std::string, std::string> partners_;
};

}  // namespace irscope
