#pragma once

#include <map>
#include <memory>
#include <span>

#include "core/compiler/sources/onnx/export.h"
#include "core/runtime/ort/worker.h"

namespace irscope {

/// Runs single nodes on ONNX Runtime, for an engine that has no kernel for them. The worker starts
/// with the first.
class Delegate {
 public:
  Delegate(const Module& module, int threads) : module_(module), threads_(threads) {}

  /// `inputs` is as `valuesReadBy` lists them. Gives one datum for each of the node's results.
  std::vector<Datum> run(const Node& op, std::span<const Datum> inputs, const Progress& progress);

  bool hasRun(const Node& op) const { return nodes_.contains(op.id); }
  std::vector<const Node*> nodes() const;
  double loadMilliseconds() const { return loadMilliseconds_; }

 private:
  OrtWorker::Session sessionFor(const Node& op, std::span<const NodeInput> inputs,
                                const Progress& progress);

  const Module& module_;
  int threads_;
  std::unique_ptr<OrtWorker> worker_;
  /// By node, and what its model says of the inputs.
  std::map<std::pair<NodeId, std::string>, OrtWorker::Session> sessions_;
  std::set<NodeId> nodes_;
  double loadMilliseconds_ = 0;
};

}  // namespace irscope
